"""snap-diff."""
import pytest
from harness import dump, load, recording, refused, rows, run, terminal
from jobs import Job, frames

LM, LIGHT = recording("lm"), recording("lm-checkpointing")


def made(name, sizes):
    """From {"file:line:function": multiples of 512 bytes}."""
    job = Job()
    for site, size in sizes.items():
        job.alloc(512 * size, frames(site))
    return job.dump(name)


def changes(old, new, *options):
    table = rows("snap-diff", *options, made("old", old), made("new", new))
    return {row["key"]: row["delta"] // 512 for row in table if row["delta"]}


def holders(snapshot):
    """All that has frames."""
    blocks = [block for segment in snapshot["segments"] for block in segment["blocks"]]
    return snapshot["segments"] + blocks + snapshot["device_traces"][0]


def rewritten(change):
    snapshot = load(LM)
    for holder in holders(snapshot):
        holder["frames"] = [{**frame, **change(frame)} for frame in holder["frames"]]
    return dump(snapshot)


@pytest.mark.parametrize("options", [[], ["--by", "stack"], ["--by", "category,pool"], ["--top", "1"]])
@pytest.mark.parametrize("metric", ["allocated", "reserved"])
def test_rows_sum_to_the_counters(metric, options):
    table = rows("snap-diff", "-m", metric, *options, LM, LIGHT)
    old, new = (row["bytes"] for row in rows("snap-peak", "-m", metric, LM, LIGHT))
    assert [sum(row[column] for row in table) for column in ("old", "new", "delta")] == [old, new, new - old]
    assert list(table[0])[:5] == ["device", "key", "old", "new", "delta"]


def test_checkpointing_shrinks_the_activations():
    first = rows("snap-diff", "--by", "category", LM, LIGHT)[0]
    assert first["key"] == "activation" and first["new"] < first["old"] / 2


@pytest.mark.parametrize("by", ["site", "stack", "function", "file"])
@pytest.mark.parametrize("change", [
    lambda frame: {"line": frame["line"] + 6},
    lambda frame: {"filename": frame["filename"].replace("/srv/train/.venv", "/opt/env").replace("/srv/", "/ci/7/")},
    lambda frame: {"line": 2 * frame["line"], "filename": "D:" + frame["filename"].replace("/", "\\")},
], ids=["lines", "paths", "both"])
def test_runs_match_after_code_moved(change, by):
    assert not any(row["delta"] for row in rows("snap-diff", "--by", by, "--frames", "all", LM, rewritten(change)))


def test_lines_that_moved_onto_each_other():
    old = {"/a.py:10:f": 1, "/a.py:11:f": 20, "/a.py:12:f": 300}
    assert changes(old, {"/a.py:11:f": 1, "/a.py:12:f": 25, "/a.py:13:f": 300}) == {"/a.py:12:f": 5}
    assert changes(old, {"/a.py:10:f": 1, "/a.py:11:f": 7, "/a.py:12:f": 20, "/a.py:13:f": 300}) == {"/a.py:11:f": 7}


def test_sizes_that_changed_onto_each_other():
    assert changes({"/a.py:10:f": 4, "/a.py:20:f": 8}, {"/a.py:10:f": 8, "/a.py:20:f": 16}) == \
        {"/a.py:10:f": 4, "/a.py:20:f": 8}


def test_a_long_function():
    old = {f"/a.py:{line}:f": 1 + line % 7 for line in range(200)}
    assert changes(old, {f"/a.py:{line + 1000}:f": size for line, size in enumerate(old.values())}) == {}
    assert changes(old, {**{site: 2 * size for site, size in old.items()}, "/a.py:999:f": 50}) == \
        {**old, "/a.py:999:f": 50}


def test_a_renamed_file_pairs_and_another_function_does_not():
    assert changes({"/a.py:1:f": 4, "/a.py:5:g": 2}, {"/b.py:3:f": 4, "/b.py:5:h": 2}) == \
        {"/a.py:5:g": -2, "/b.py:5:h": 2}


def test_cpp_frames_in_one_run_change_nothing():
    snapshot = load(recording("torch2.1-mlp"))
    for holder in holders(snapshot):
        holder["frames"] = [frame for frame in holder["frames"] if frame["filename"].endswith(".py")]
    table = rows("snap-diff", recording("torch2.1-mlp"), dump(snapshot))
    assert len(table) > 2 and not any(row["delta"] or row["op"] for row in table)


@pytest.mark.parametrize("limit, status", [("10%", 0), ("9.9%", 1), ("5K", 0), ("5119", 1)])
def test_the_gate(limit, status):
    old, new = made("old", {"/a.py:1:f": 60, "/a.py:2:g": 40}), made("new", {"/a.py:1:f": 55, "/a.py:2:g": 55})
    result = run("snap-diff", "--by", "pool", "--fail-above", limit, old, new, status=status)
    assert ("/a.py:2:g (+7.5 KiB)" in result.stderr) == bool(status) and "/a.py:1:f" not in result.stderr
    run("snap-diff", "--fail-above", "0", new, old)


def test_a_device_that_only_one_run_has():
    table = rows("snap-diff", "--by", "stream", recording("mlp"), recording("pipeline"))
    assert [(row["device"], row["old"] > 0, row["new"] > 0) for row in table] == \
        [(0, True, False), (1, False, True), (2, False, True)]
    run("snap-diff", "--fail-above", "500%", recording("mlp"), recording("pipeline"), status=1)


def test_a_job_that_moved_to_another_gpu():
    snapshot = load(recording("mlp"))
    snapshot["device_traces"].insert(0, [])
    for segment in snapshot["segments"]:
        segment["device"] = 1
    assert {(row["device"], row["delta"]) for row in rows("snap-diff", recording("mlp"), dump(snapshot))} == {(1, 0)}


def test_a_baseline_slice_matches_its_source():
    run("snap-slice", "--at", "peak", LM, "-o", "baseline")
    assert not any(row["delta"] for row in rows("snap-diff", "baseline", LM))


def test_refusals():
    assert "state-only" in refused("snap-diff", "--fail-above", "5%", LM, recording("mlp-state-only"))
    assert "missing" in refused("snap-diff", LM, "missing")
    assert "mlp.pickle.gz" in refused("snap-diff", "--at", "step:3", LM, recording("mlp"))


def test_people_get_the_changes_and_the_total():
    shown = terminal("snap-diff", "--by", "category", LM, LIGHT)
    assert "(unchanged)" in shown and "parameter" not in shown and "from 3,341.9 MiB to 2,256.5 MiB" in shown
