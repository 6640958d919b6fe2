"""snap-oom: verdicts, remedies, hints and the report."""
import pytest
from allocator import MIB, event, frees, segment
from harness import dump, recording, refused, rows, run, terminal

BASE = 1 << 40


def report(path, *options):
    """On one line."""
    return " ".join(terminal("snap-oom", *options, path).split())


def test_fragmentation():
    assert rows("snap-oom", recording("oom-fragmented")) == [{
        "device": 0, "event": 64, "size": 500 * MIB, "verdict": "fragmentation", "allocated": 800 * MIB,
        "reserved": 1600 * MIB, "device_free": 100 * MIB, "largest_free": 100 * MIB,
        "remedy": "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"}]


@pytest.mark.parametrize("name, verdict, remedy", [("lm-oom", "capacity", "410.2 MiB less"),
                                                   ("lm-oom-capped", "limit", "memory_fraction")])
def test_no_setting_is_offered_that_would_not_help(name, verdict, remedy):
    (row,) = rows("snap-oom", recording(name))
    assert row["verdict"] == verdict and remedy in row["remedy"]
    assert "ALLOC_CONF" not in report(recording(name))


def test_each_offered_setting_serves():
    run("snap-whatif", "--capacity", "2400M", "-o", "small", recording("churn-streams"))
    offered = [row for row in rows("snap-oom", "small") if "=" in row["remedy"]]
    assert offered
    seconds = {row["event"]: row["seconds"] for row in rows("snap-events", "--action", "oom", "small")}
    for row in offered:
        stream = run("snap-whatif", "--conf", row["remedy"], "--capacity", "2400M", "small").stdout
        failures = rows("snap-events", "--action", "oom", input=stream)
        assert seconds[row["event"]] not in [failure["seconds"] for failure in failures]


def test_the_report():
    shown = report(recording("lm-oom"))
    for words in ("ran out of memory at event 413", "750.0 MiB was asked for at /srv/train/train.py:71:train_step",
                  "by category", "activation", "By site", "73.8 MiB", "gaps beside live blocks", "smaller batch"):
        assert words in shown


def test_several_ooms():
    path = recording("allocator/capped")
    found = rows("snap-oom", path)
    assert f"at event {found[-1]['event']} " in report(path) and f"last of {len(found)} OOMs" in report(path)
    assert rows("snap-oom", "--at", "oom:2", path) == found[1:2]
    assert "no OOM at 'start'" in refused("snap-oom", "--at", "start", path)


def test_without_an_oom_it_reports_on_the_peak():
    (peak,) = rows("snap-peak", "-m", "allocated", recording("lm"))
    assert f"has no OOM. Its peak is at event {peak['event']} " in report(recording("lm"))
    result = run("snap-oom", "-H", recording("lm"))
    assert result.text == "" and "no OOM" in result.stderr


def test_text_cannot_move_the_cursor():
    assert not set(terminal("snap-oom", recording("odd-text"))) & set("\x1b\t\r")


def test_hints_of_leaks_and_old_activations():
    shown = report(recording("loop-leak-graph"))
    assert "A leak: /srv/train/train.py:286:habit grows by 9.4 MiB a step" in shown
    assert "Activations outlive their backward pass: 128.4 MiB" in shown
    assert "*" not in report(recording("lm"))


def failing(trace, segments):
    oom = event("oom", 0, 900 * MIB, device_free=0)
    (row,) = rows("snap-oom", "-c", "hints", dump({"segments": segments, "device_traces": [[*trace, oom]]}))
    return row["hints"] or ""


@pytest.mark.parametrize("functions, layers, hinted", [
    (["softmax", "eager_attention"], 1, True), (["softmax", "forward"], 3, True),
    (["softmax", "forward"], 1, False), (["log_softmax", "attention_loss"], 3, False)])
def test_the_hint_of_attention_matrices(functions, layers, hinted):
    size, frames = 64 * MIB, [{"filename": "job.py", "line": 1, "name": name} for name in functions]
    addresses = [BASE + layer * size for layer in range(layers)]
    trace = [{**event(action, address, size), "frames": frames}
             for address in addresses for action in ("segment_alloc", "alloc")]
    hints = failing(trace, [segment(address, size, [(0, size, size)]) for address in addresses])
    assert (f"built in full: {64 * layers}.0 MiB" in hints) == hinted


@pytest.mark.parametrize("steps, hinted", [(4, True), (1, False)])
def test_the_hint_of_empty_cache(steps, hinted):
    size = 64 * MIB
    step = [event("segment_alloc", BASE, size), event("alloc", BASE, size), *frees(BASE, size),
            event("segment_free", BASE, size, function="empty_cache")]
    hints = failing(step * steps, [])
    assert (f"{steps} calls at job.py:1:empty_cache gave back {64 * steps}.0 MiB" in hints) == hinted
