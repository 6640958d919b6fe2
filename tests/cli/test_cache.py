"""snap-cache, and --cache in the other tools."""
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from harness import BIN, TOOLS, describe, recording, refused, rows, run, shell, unpacked


@pytest.fixture
def folder():
    return Path(os.environ["SNAP_CACHE_DIR"])


@pytest.fixture
def x():
    Path("x.pickle").write_bytes(unpacked(recording("lm")))
    return Path("x.pickle")


def replayed(path, *options):
    return run("snap-replay", *options, path).stdout


def sources():
    return [row["source"] for row in rows("snap-cache", "--list")]


def test_a_miss_and_a_hit_print_the_replayed_stream(x, folder):
    assert run("snap-cache", x).stdout == replayed(x)
    (entry,) = folder.iterdir()
    inode = entry.stat().st_ino
    assert run("snap-cache", x).stdout == replayed(x)
    assert run("snap-cache", "-f", "text", x).stdout == replayed(x, "-f", "text")
    assert entry.stat().st_ino == inode


def test_a_hit_comes_from_the_entry_under_the_current_name(x, folder):
    run("snap-cache", x)
    (entry,) = folder.iterdir()
    entry.write_bytes(replayed(recording("mlp")))
    shutil.copy(x, "copy.pickle")
    expected = [{**row, "source": "copy.pickle"} for row in rows("snap-peak", recording("mlp"))]
    assert rows("snap-peak", "--cache", "copy.pickle") == expected


def test_a_change_in_the_last_bytes_misses(x):
    before, status = run("snap-cache", x).stdout, x.stat()
    data = x.read_bytes()
    at = data.rindex(b"\x8a\x07") + 2  # in the time of the last annotation
    assert len(data) - at < 32
    x.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1:])
    os.utime(x, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run("snap-cache", x).stdout == replayed(x) != before


def test_pad_is_part_of_the_key(x):
    run("snap-cache", x)
    assert run("snap-cache", "--pad", 32, x).stdout == replayed(x, "--pad", 32) != replayed(x)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:len(data) // 2],
                                    lambda data: data[:9000] + bytes([data[9000] ^ 4]) + data[9001:]])
@pytest.mark.parametrize("command", [["snap-peak"], ["snap-sqlite", "--query", "memory_peak"]])
def test_a_damaged_entry_is_rebuilt(x, folder, damage, command):
    expected = run(*command, "--cache", x).text
    entries = {entry: entry.read_bytes() for entry in folder.iterdir()}
    for entry, data in entries.items():
        entry.write_bytes(damage(data))
    result = run(*command, "--cache", x)
    assert (result.text, result.stderr) == (expected, "")
    assert {entry: entry.read_bytes() for entry in folder.iterdir()} == entries


def test_concurrent_runs(x, folder):
    jobs = [subprocess.Popen([BIN / "snap-cache", x, "-o", f"{number}.snap"]) for number in range(8)]
    assert [job.wait() for job in jobs] == [0] * 8
    assert {Path(f"{number}.snap").read_bytes() for number in range(8)} == {replayed(x)}
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize("command", [["snap-peak"], ["snap-sqlite", "--query", "memory_peak"]])
def test_a_cache_that_cannot_be_written_does_not_stop_the_answer(x, command):
    result = run(*command, "--cache", x, env={"SNAP_CACHE_DIR": "x.pickle/cache"})
    assert result.text == run(*command, x).text
    assert "not cached" in result.stderr and result.stderr.count("\n") == 1


def test_a_full_disk_leaves_no_entry(x, folder):
    assert shell("ulimit -f 8; snap-peak --cache x.pickle").text == run("snap-peak", x).text
    assert not list(folder.iterdir())


@pytest.mark.parametrize("variable, place", [("XDG_CACHE_HOME", "snaptools"), ("HOME", ".cache/snaptools")])
def test_the_usual_folders_are_private(x, variable, place):
    base = Path("base").resolve()
    run("snap-cache", x, env={"SNAP_CACHE_DIR": "", "XDG_CACHE_HOME": "", variable: base}, umask=0)
    (entry,) = (base / place).iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry.parent, entry)] == [0o700, 0o600]


def test_the_cap_evicts_what_was_used_longest_ago():
    a, b, c = (recording(f"ranks/rank{number}") for number in range(3))
    cap = {"SNAP_CACHE_SIZE": len(replayed(a)) * 5 // 2}
    for path in a, b, a, c:
        run("snap-cache", path, env=cap)
    assert sources() == [c.name, a.name]
    assert "SNAP_CACHE_SIZE" in run("snap-cache", recording("lm"), env={"SNAP_CACHE_SIZE": 1000}).stderr
    assert sources() == [c.name, a.name]


def test_clear_removes_only_entries(x, folder):
    assert sources() == []
    run("snap-sqlite", "--cache", "--query", "ooms", x)
    assert [row["kind"] for row in rows("snap-cache", "--list")] == ["database", "stream"]
    (folder / "notes.stream").write_text("mine")
    run("snap-cache", "--clear")
    assert [path.name for path in folder.iterdir()] == ["notes.stream"]
    assert "leave out the file" in refused("snap-cache", "--clear", x)


def test_pipes_and_streams_pass_by(x):
    run("snap-unpickle", x, "-o", "raw.snap")
    assert run("snap-cache", "raw.snap").stdout == replayed(x)
    assert run("snap-cache", input=x.read_bytes()).stdout == run("snap-replay", input=x.read_bytes()).stdout
    assert sources() == []


def test_bad_input_is_refused_and_not_kept(x):
    x.write_bytes(x.read_bytes()[:5000])
    assert "x.pickle" in refused("snap-cache", x)
    assert sources() == []


def test_every_tool_that_replays_has_the_option():
    for tool in TOOLS:
        names = [option["name"] for option in describe(tool)["options"]]
        assert ("cache" in names) == ("pad" in names), tool
