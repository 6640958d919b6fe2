"""snap-slice: windows, moments and parts."""
import json
import pickle
from pathlib import Path

import pytest

from exchange import check_parts, counters, events
from harness import dump, execute, load, recording, refused, rows, run, shell, terminal


def manifest(folder="parts"):
    return json.loads(Path(folder, "manifest.json").read_text())


def definitions(path, kind):
    return [line for line in run("snap-events", "-f", "text", path).text.splitlines() if line.startswith(kind)]


@pytest.mark.parametrize("name", ["lm", "churn-streams", "lm-late-start"])
def test_a_window_has_the_events_and_counters_of_the_whole(name):
    expected = events(recording(name))[700:1201]
    run("snap-slice", "--from", 700, "--to", 1200, recording(name), "-o", "part.snap")
    assert events("part.snap") == expected
    run("snap-export", "-f", "pickle", "part.snap", "-o", "part.pickle")
    assert counters(events("part.pickle")) == counters(expected)
    direct = run("snap-slice", "--from", 700, "--to", 1200, "-f", "pickle", recording(name)).stdout
    assert direct == Path("part.pickle").read_bytes()
    quality = [rows("snap-peak", path)[0]["quality"] for path in (recording(name), "part.snap", "part.pickle")]
    assert len(set(quality)) == 1


def test_a_window_has_only_the_stacks_that_it_uses():
    run("snap-slice", "--to", 5, recording("lm"), "-o", "part.snap")
    stacks = {json.dumps(event["frames"]) for event in load(recording("lm"))["device_traces"][0][:6]}
    assert len(definitions("part.snap", "stack\t")) == len(stacks)
    assert b"adam.py" in run("snap-replay", recording("lm")).stdout
    assert b"adam.py" not in Path("part.snap").read_bytes()


def test_a_step_keeps_its_marks():
    run("snap-slice", "--from", "step:1", "--to", "step:1", recording("lm"), "-o", "part.snap")
    columns = "-m", "allocated", "-c", "span,bytes,event"
    whole = rows("snap-peak", "--by", "mark", *columns, recording("lm"))
    found = rows("snap-peak", "--by", "mark", *columns, "part.snap")
    assert 3 <= len(found) < len(whole) and all(row in whole for row in found)
    step = rows("snap-peak", "--by", "step", *columns, recording("lm"))[1]
    assert rows("snap-peak", "--by", "step", *columns, "part.snap") == [{**step, "span": 0}]


@pytest.mark.parametrize("by", ["site", "stack", "category"])
@pytest.mark.parametrize("name", ["lm", "pipeline", "lm-late-start"])
def test_a_baseline_shows_no_change_against_its_source(name, by):
    run("snap-slice", "--at", "peak", recording(name), "-o", "base.snap")
    assert Path("base.snap").stat().st_size < 64 << 10
    assert events("base.snap") == []
    assert [row for row in rows("snap-diff", "--by", by, "--fail-above", 0, "base.snap", recording(name))
            if row["delta"]] == []


@pytest.mark.parametrize("name, options", [
    ("churn-streams", ["--slices", 9]), ("pipeline", ["--max-events", 100]), ("lm-late-start", ["--slices", 3]),
    ("tricky-no-split", ["--slices", 5]), ("oom-fragmented-expandable", ["--max-events", 2]),
    ("odd-text", ["--max-events", 1]), ("mlp-state-only", ["--slices", 2]), ("mlp-no-history", ["--slices", 2])])
def test_parts_have_the_counters_of_the_whole(name, options):
    check_parts(recording(name), *options)


def test_the_manifest():
    total = len(events(recording("mlp")))
    run("snap-slice", "--max-events", 100, "-o", "parts/", recording("mlp"))
    starts = range(0, total, 100)
    assert json.loads(execute(["jq", ".", "parts/manifest.json"]).stdout) == {
        "version": 1, "source": "mlp.pickle.gz", "format": "binary",
        "parts": [{"file": f"part-{start // 100:03}.snap",
                   "devices": [{"device": 0, "quality": "exact", "events": min(100, total - start),
                                "first_event": start, "last_event": min(start + 100, total) - 1}]}
                  for start in starts]}
    assert len(list(Path("parts").iterdir())) == len(starts) + 1


def test_parts_of_several_devices_follow_time():
    run("snap-slice", "--slices", 5, "-o", "parts", recording("pipeline"))
    times = [sorted(row["seconds"] for row in rows("snap-events", f"parts/{part['file']}"))
             for part in manifest()["parts"]]
    assert sum(times, []) == sorted(sum(times, []))
    assert len(times) == 5 and max(map(len, times)) - min(map(len, times)) <= 1


def test_parts_of_a_filtered_window_in_json():
    options = "--from", 100, "--to", 900, "--min-size", "2M", recording("churn-streams")
    run("snap-slice", "--slices", 3, "-f", "json", "-o", "parts", *options)
    assert sorted(path.name for path in Path("parts").iterdir()) == [
        "manifest.json", "part-000.json", "part-001.json", "part-002.json"]
    found = []
    for part in manifest()["parts"]:
        run("snap-unjson", f"parts/{part['file']}", "-o", "back.snap")
        found += events("back.snap")
    run("snap-slice", *options, "-o", "window.snap")
    assert counters(found) == counters(events("window.snap"))


def test_no_annotation_is_lost_between_parts():
    run("snap-slice", "--slices", 7, "-f", "pickle", "-o", "parts", recording("lm"))
    found = [mark for path in Path("parts").glob("*.pickle")
             for mark in pickle.loads(path.read_bytes())["external_annotations"]]
    assert all(mark in found for mark in load(recording("lm"))["external_annotations"])


def test_a_snapshot_without_devices():
    run("snap-slice", "--slices", 3, "-o", "parts", dump({"segments": []}))
    assert manifest()["parts"] == [{"file": "part-000.snap", "devices": []}]


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("nowhere")])
def test_an_existing_name_is_refused(make):
    make(Path("parts"))
    assert "exists" in refused("snap-slice", "--slices", 2, "-o", "parts", recording("mlp"))
    assert [path.name for path in Path().iterdir()] == ["parts"]


def test_a_failure_leaves_nothing():
    result = shell(f"ulimit -f 40; snap-slice --slices 4 -f pickle -o parts {recording('lm')}", status=2)
    assert "parts" in result.stderr and result.stderr.count("\n") == 1
    assert not list(Path().iterdir())


@pytest.mark.parametrize("options, cause", [
    ([], "say what to cut"), (["--slices", 2], "-o DIR"), (["--slices", 0, "-o", "p"], "--slices"),
    (["--slices", 2, "--max-events", 5, "-o", "p"], "--max-events"), (["--at", "peak", "--to", 5], "--at"),
    (["--from", 9, "--to", 3], "9"), (["--slices", 2, "-o", "no/such"], "no/such")])
def test_usage(options, cause):
    assert cause in refused("snap-slice", *options, recording("mlp"))
    assert not list(Path().iterdir())


def test_no_pickle_on_a_terminal():
    assert "garble" in terminal("snap-slice", "--at", "end", "-f", "pickle", recording("mlp"), status=2)


def test_minus_one_is_a_slices_opening_state():
    part = run("snap-slice", "--from", 100, recording("mlp")).stdout
    assert rows("snap-segments", "--at", -1, input=part) == rows("snap-segments", "--at", 99, recording("mlp"))
