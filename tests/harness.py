"""Running the tools, and finding recordings. A crash never counts as a way to fail."""
import csv
import fcntl
import gzip
import io
import json
import lzma
import os
import pickle
import pty
import shutil
import struct
import subprocess
import termios
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
BIN = BUILD / "bin"
DATA = ROOT / "tests" / "data"
CORPUS = Path(os.environ.get("SNAP_CORPUS", ROOT.parent / "shared" / "snapshots"))
TOOLS = sorted(path.stem for path in (ROOT / "tools").glob("*.c"))
METRICS = ["requested", "allocated", "active", "reserved"]
TIMEOUT = 120


class Result:
    """`stdout` is bytes and `text` the same decoded; `stderr` is decoded."""

    def __init__(self, process):
        self.status = process.returncode
        self.stdout = process.stdout or b""
        self.text = self.stdout.decode(errors="replace")
        self.stderr = process.stderr.decode(errors="replace")


def execute(command, *, input=b"", status=0, env=None, **options):
    """Runs any command and checks its status, which may be a tuple of allowed ones. `env` is added."""
    options = {"stdout": subprocess.PIPE, "timeout": TIMEOUT, **options}
    if "stdin" not in options:
        options["input"] = input.encode() if isinstance(input, str) else input
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    result = Result(subprocess.run(words, stderr=subprocess.PIPE, env=environment, **options))
    allowed = status if isinstance(status, tuple) else (status,)
    assert result.status in allowed, f"{words}: status {result.status}\n{result.text[-1000:]}{result.stderr}"
    return result


def run(tool, *arguments, **options):
    """run("snap-peak", "-H", path, input=b"", status=0)"""
    return execute([BIN / tool, *arguments], **options)


def shell(script, **options):
    """Runs a pipeline in bash, with the tools on PATH."""
    return execute(["bash", "-e", "-c", script], **options)


def refused(tool, *arguments, **options):
    """Checks for status 2, one line on standard error and no output. Returns that line."""
    result = run(tool, *arguments, status=2, **options)
    assert result.stdout == b""
    assert result.stderr.startswith(f"{tool}: ") and result.stderr.count("\n") == 1, result.stderr
    return result.stderr.rstrip("\n")


def rows(tool, *arguments, **options):
    """The tool's table as dicts, through -f json: numbers are numbers, and absent is None."""
    return json.loads(run(tool, *arguments, "-f", "json", **options).stdout)


def read_tsv(text):
    """Dicts of strings, from TSV text or the path of such a file."""
    text = text.read_text() if isinstance(text, Path) else text
    return list(csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))


def describe(tool):
    return json.loads(run(tool, "--describe").stdout)


def terminal(tool, *arguments, status=0, env=None, columns=120, colour=False):
    """What a terminal shows, which is the tool's input, output and standard error."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "" if colour else "1", **(env or {})}
    command = [BIN / tool, *map(str, arguments)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:  # how Linux says that the other side closed
            pass
        os.close(ours)
    text = shown.decode().replace("\r\n", "\n")
    assert process.returncode == status, text
    return text


def recording(name):
    """recording("mlp") is the path of tests/data/mlp.pickle.gz."""
    return DATA / f"{name}.pickle.gz"


def unpacked(path):
    """The bytes of a recording."""
    return gzip.decompress(Path(path).read_bytes())


def load(path):
    """One of our own recordings, as Python sees it."""
    return pickle.loads(unpacked(path))


def dump(snapshot, name="made.pickle", protocol=4):
    """Writes a snapshot into the test's folder, and returns its path."""
    Path(name).write_bytes(pickle.dumps(snapshot, protocol))
    return Path(name).resolve()


def corpus(*folders):
    """For parametrize: every snapshot in these folders of the corpus; recorded and public by default."""
    assert CORPUS.is_dir(), f"{CORPUS} is missing; set SNAP_CORPUS"
    paths = [path for folder in folders or ("recorded", "public")
             for path in sorted((CORPUS / folder).glob("*.pickle.*"))]
    return [pytest.param(path, id=path.name.split(".pickle")[0]) for path in paths]


def corpus_file(name):
    """corpus_file("lm") is a path that the tools can read. Large files are unpacked once, into build/."""
    (path,) = CORPUS.glob(f"*/{name}.pickle.*")
    if path.suffix != ".xz":
        return path
    plain = ROOT / "build" / "corpus" / path.stem
    if not plain.exists():
        plain.parent.mkdir(parents=True, exist_ok=True)
        partial = plain.with_suffix(f".{os.getpid()}")
        with lzma.open(path) as packed, partial.open("wb") as output:
            shutil.copyfileobj(packed, output)
        partial.rename(plain)
    return plain
