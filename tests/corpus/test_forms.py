"""Each way through the pipeline gives the same bytes, on every snapshot."""
import pytest
from harness import corpus, corpus_file, rows, run, shell


@pytest.mark.parametrize("path", corpus())
def test_every_form_agrees(path):
    raw = run("snap-unpickle", "-f", "text", path).stdout
    assert run("snap-unpickle", "-f", "text", path, env={"SNAP_NO_SHORTCUTS": 1}).stdout == raw
    assert run("snap-unpickle", "-f", "text", input=run("snap-unpickle", input=raw).stdout).stdout == raw
    replayed = run("snap-replay", "-f", "text", input=raw).stdout
    assert run("snap-replay", "-f", "text", path).stdout == replayed
    assert (
        run(
            "snap-events", "-f", "text", input=run("snap-events", "-f", "binary", input=replayed).stdout
        ).stdout
        == replayed
    )
    assert shell(f"snap-unpickle {path} | snap-replay | snap-peak").stdout == run("snap-peak", path).stdout


@pytest.mark.parametrize("name", ["large-generate", "large-train"])
def test_large_files(name):
    path = corpus_file(name)
    stream = run("snap-replay", path).stdout
    assert run("snap-replay", path, env={"SNAP_NO_SHORTCUTS": 1}).stdout == stream
    assert shell(f"snap-unpickle {path} | snap-replay").stdout == stream
    assert len(stream) < 24 * rows("snap-events", "--from", "end", input=stream)[-1]["event"]
