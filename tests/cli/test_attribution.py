"""Steps, marks and categories, on jobs whose answers are known."""
from pathlib import Path

import pytest
from harness import dump, load, recording, refused, rows
from jobs import Job, frames

LM = recording("lm")
WEIGHTS = 2110692  # of the network in data/habits/record.py
LM_WEIGHTS = 214861824


def categories(path, *options, at="end"):
    table = rows("snap-stacks", "--by", "category", "--at", at, "-m", "requested", *options, path)
    return {row["key"]: row["bytes"] for row in table}


def spans(path, *options, by="step"):
    return rows("snap-peak", "--by", by, "-m", "allocated", *options, path)


def steps(path, *options):
    return sum(row["span"] != "rest" for row in spans(path, *options))


def test_a_language_model_after_backward():
    held = categories(LM, at="mark:## backward ##:4")
    assert held["parameter"] == held["gradient"] == held["optimizer"] // 2 == LM_WEIGHTS
    assert held["workspace"] == 2 * 8519680 + (1 << 20)


def test_a_late_start_gives_its_model_away():
    held = categories(recording("lm-late-start"))
    assert (held["parameter"], held["optimizer"]) == (LM_WEIGHTS, 2 * LM_WEIGHTS)


@pytest.mark.parametrize("name", ["late", "late-in-place", "late-average", "loader", "checkpoint-kept", "prefetch"])
def test_parameters_gradients_and_adams_state(name):
    held = categories(recording(f"habits/{name}"))
    assert (held["parameter"], held["gradient"], held["optimizer"]) == (WEIGHTS, WEIGHTS, 2 * WEIGHTS)
    assert held.get("kept", 0) == (WEIGHTS if name == "checkpoint-kept" else 0)


def test_gradients_from_before_the_trace():
    assert categories(recording("habits/late"), at="start")["gradient"] == WEIGHTS


def test_weights_of_a_custom_loader_without_training():
    assert categories(recording("habits/loader-inference"))["parameter"] == WEIGHTS


def test_a_kv_cache_without_a_name():
    assert categories(recording("habits/decode"))["kv-cache"] == 3 * 10 * 64 * 4
    assert "kv-cache" not in categories(recording("habits/leak-outputs"))


def test_a_tensor_of_a_workspaces_size_is_none():
    job = Job()
    job.alloc(1 << 20, frames("/a.py:1:<module>"))
    assert categories(job.dump()) == {"kept": 1 << 20}


def test_stacks_only_in_the_dumped_state_are_not_backward():
    snapshot = load(recording("mlp"))
    for event in snapshot["device_traces"][0]:
        event["frames"] = []
    assert "gradient" not in categories(dump(snapshot), at="peak")


@pytest.mark.parametrize("name, count", [
    ("lm", 4), ("mlp-no-frames", 3), ("torch2.1-mlp", 3), ("mlp-state-only", 0), ("odd-text", 0),
    ("habits/accumulation", 4), ("habits/accumulation-by-hand", 4), ("habits/prefetch", 4), ("habits/decode", 2),
    ("habits/loader-inference", 4), ("habits/leak-outputs", 6)])
def test_steps(name, count):
    assert steps(recording(name)) == count


@pytest.mark.parametrize("name", ["lm", "lm-checkpointing", "lm-late-start", "pipeline", "loop-leak-graph"])
def test_stacks_give_the_same_steps_as_annotations(name):
    snapshot = load(recording(name))
    del snapshot["external_annotations"]
    assert spans(dump(snapshot), "-c", "span,bytes,event,opening") == \
        spans(recording(name), "-c", "span,bytes,event,opening")


def test_a_step_mark_may_be_numbered():
    job = Job()
    for step in range(5):
        job.mark("START", f"ProfilerStep#{step}")
        job.free(job.alloc(512, []))
        job.mark("END", f"ProfilerStep#{step}")
    assert steps(job.dump(), "--step-mark", "ProfilerStep") == 5
    assert "ProfilerStep#0, " in refused("snap-leaks", "--step-mark", "Profiler", job.dump())


def test_marks_nest_and_may_lack_an_end():
    job = Job()
    job.alloc(512, [])
    job.mark("END", "older")
    job.mark("START", "same")
    job.free(job.alloc(4096, []))
    job.mark("START", "same")
    job.free(job.alloc(1024, []))
    job.mark("END", "same")
    job.mark("END", "same")
    job.mark("START", "unfinished")
    job.alloc(2048, [])
    assert [(row["span"], row["bytes"]) for row in spans(job.dump(), by="mark")] == \
        [("older", 512), ("same", 4608), ("same", 1536), ("unfinished", 2560)]


@pytest.mark.parametrize("text", [
    "loss loss_utils\\.py\nweights ^_apply$\nlate loss_utils\n",
    "\ufeff# mine\r\n\r\n  loss:\tloss_utils\\.py  \r\nweights = ^_apply$\r\n",
    "loss,loss_utils.py:[0-9]+:\rweights\t^_apply$"])
def test_rules_add_categories(text):
    Path("rules").write_bytes(text.encode())
    held = categories(LM, "--rules", "rules", at="peak")
    assert held["weights"] == LM_WEIGHTS and held["loss"] > 500e6 and not {"parameter", "late"} & set(held)
    assert categories(LM, "--rules", "rules", "--category", "weights") == {"weights": LM_WEIGHTS}


@pytest.mark.parametrize("text, words", [
    (b"a b\n\nlonely\n", "line 3: 'lonely' is not a rule"), (b"a (\n", "line 1: bad regular expression"),
    ("a b".encode("utf-16"), "save it as UTF-8"), (b"#" * (2 << 20), "too large"),
    (b"".join(b"c%d x\n" % number for number in range(300)), "more than 255 categories")], ids=range(5))
def test_bad_rules(text, words):
    Path("rules").write_bytes(text)
    assert words in refused("snap-stacks", "--rules", "rules", LM)


def updates(order, marks):
    """A letter for each update. Each has its own line for backward(), or else its own class of optimizer."""
    job = Job()
    for letter in order:
        line = 1 if marks == "classes" else ord(letter)
        for inner in "/a.py:9:loss", "/site-packages/torch/autograd/__init__.py:1:backward", \
                "/site-packages/torch/optim/adam.py:1:step":
            job.free(job.alloc(512, frames(f"/a.py:{line}:<module>", inner)))
        if marks:
            job.mark("END", f"Optimizer.step#{letter if marks == 'classes' else 'Adam'}.step")
    return job.dump()


@pytest.mark.parametrize("marks", ["classes", "alike", None])
@pytest.mark.parametrize("order, expected", [
    ("DG" * 5, 5), ("DG" * 5 + "D", 5), ("DDDG" * 4, 4), ("DGDGDGR" * 3, 9), ("AAAABBBB", 8), ("WBBBB", 5),
    (("A" * 20 + "B") * 2, 42)])
def test_optimizers_that_take_turns_share_a_step(order, expected, marks):
    assert steps(updates(order, marks)) == expected
