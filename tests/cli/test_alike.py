"""What the tools that name sites have in common."""
import pytest
from harness import DATA, recording, rows, run, terminal

LM, LEAK, OOM = recording("lm"), recording("loop-leak-graph"), recording("lm-oom")
RANKS, FOLDER = DATA / "ranks", "/srv/train/"
PINS = ["snap-segments", "--pins", "--at", "end", recording("lm-checkpointing")]


@pytest.mark.parametrize("command, status", [
    (["snap-stacks", LM], 0), (["snap-blocks", "--top", "3", LM], 0), (["snap-blocks", "--block", "100", LM], 0),
    (["snap-leaks", LEAK], 0), (["snap-leaks", "--check", LEAK], 1), (["snap-oom", OOM], 0), (["snap-oom", LEAK], 0),
    (["snap-diff", "--fail-above", "1%", LEAK, LM], 1), (PINS, 0), (["snap-ranks", RANKS], 0),
    (["snap-ranks", "--sites", RANKS], 0)])
def test_people_see_their_folder_once(command, status):
    shown = terminal(*command, status=status)
    assert "train.py:" in shown and shown.count(FOLDER) == 1 and f"Your files are in {FOLDER}\n" in shown


@pytest.mark.parametrize("command", [PINS, ["snap-ranks", "--sites", RANKS], ["snap-leaks", LEAK]])
def test_programs_see_whole_paths(command):
    assert f"{FOLDER}train.py:" in run(*command).text


@pytest.mark.parametrize("command", [["snap-stacks", LM], ["snap-blocks", "--at", "peak", LM], PINS,
                                     ["snap-diff", LEAK, LM], ["snap-leaks", "--never-freed", LM]])
def test_top_sums_the_others(command):
    whole, (_, other) = rows(*command), rows(*command, "--top", "1")
    size = next(name for name in ("bytes", "size", "new") if name in other)
    assert "(other)" in other.values() and other[size] == sum(row[size] for row in whole[1:])
    assert rows(*command, "--top", "0") == whole


@pytest.mark.parametrize("command", [["snap-stacks"], ["snap-segments", "--map"]])
def test_the_moment_is_named(command):
    (peak,) = rows("snap-peak", "-m", "allocated", LM)
    assert f" at peak (event {peak['event']})." in terminal(*command, LM)
