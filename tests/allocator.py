"""Checking a replay against the allocator's own readings, and making traces to replay."""
import random

from harness import METRICS, dump, read_tsv, rows, run

MIB = 1 << 20


def quality(path, *options):
    """The first device's quality and margin."""
    row = rows("snap-peak", *options, path)[0]
    return row["quality"], row["margin"]


def counters(path, *options):
    """The four counters of each device and event, -1 included, and each device's margin."""
    found, margins = {}, {}
    for row in rows("snap-peak", *options, path):
        found.setdefault((row["device"], -1), {})[row["metric"]] = row["opening"]
        margins[row["device"]] = row["margin"]
    table = run("snap-events", *options, "-H", "-c", ",".join(["device", "event", *METRICS]), path).text
    for line in table.splitlines():
        device, event, *values = line.split("\t")
        found[device if device == "host" else int(device), int(event)] = dict(zip(METRICS, map(int, values)))
    return found, margins


def assert_close(got, true, margin, where):
    """The margin covers block sizes only."""
    for metric in METRICS:
        allowed = margin if metric in ("allocated", "active") else 0
        assert abs(got[metric] - int(true[metric])) <= allowed, (where, metric)


def check_readings(path, readings, dropped=0):
    """`dropped` is how many events were cut from the front of the trace since the readings were taken."""
    found, margins = counters(path)
    checked = 0
    for reading in read_tsv(readings):
        device, event = int(reading["device"]), int(reading["event"]) - dropped
        if device not in margins:
            assert reading["reserved"] == "0"
        elif event >= -1:
            assert_close(found[device, event], reading, margins[device], event)
            checked += 1
    assert checked


def late(snapshot, dropped):
    """The snapshot as a wrapped ring would have left it."""
    return dump({**snapshot, "device_traces": [snapshot["device_traces"][0][dropped:]]})


def event(action, address, size, stream=0, function="work", **more):
    frames = [{"filename": "job.py", "line": 1, "name": function}]
    return {"action": action, "addr": address, "size": size, "stream": stream, "frames": frames, **more}


def frees(address, size, stream=0):
    return [event(action, address, size, stream) for action in ("free_requested", "free_completed")]


def segment(address, size, blocks=(), stream=0, **more):
    """`blocks` are its live ones, as (offset, size, request)."""
    listed, offset = [], 0
    for start, block_size, request in [*blocks, (size, 0, 0)]:
        if start > offset:
            listed.append({"size": start - offset, "requested_size": 0, "state": "inactive"})
        if block_size:
            listed.append({"size": block_size, "requested_size": request, "state": "active_allocated"})
        offset = start + block_size
    return {"device": 0, "address": address, "total_size": size, "stream": stream, "blocks": listed,
            "segment_type": "small" if size == 2 * MIB else "large", **more}


def random_requests(seed, operations=300):
    """A snapshot of random requests around every threshold, each in a segment of its own: food for the model."""
    chance = random.Random(seed)
    edges = [512, MIB, 2 * MIB, 10 * MIB, 20 * MIB, 64 * MIB]
    trace, segments, live, waiting, idle, top = [], {}, [], [], [], 1 << 46

    def complete(block):
        trace.append(event("free_completed", *block))
        idle.append(block[0])

    for _ in range(operations):
        roll = chance.random()
        if roll < 0.02:
            while waiting:
                complete(waiting.pop())
            trace += [event("segment_free", address, *segments.pop(address), "empty_cache") for address in idle]
            idle.clear()
        elif roll < 0.1 and waiting:
            complete(waiting.pop(0))
        elif roll < 0.5 and live:
            block = live.pop(chance.randrange(len(live)))
            trace.append(event("free_requested", *block))
            (waiting.append if chance.random() < 0.2 else complete)(block)
        else:
            edge = chance.choice(edges)
            size = chance.choice([chance.randint(1, 2 * edge), edge + chance.choice([-511, -1, 0, 1, 512])])
            top -= 256 * MIB
            segments[top] = -(-size // (2 * MIB)) * 2 * MIB, chance.choice([0, 0, 7])
            live.append((top, size, segments[top][1]))
            trace += [event("segment_alloc", top, *segments[top]), event("alloc", *live[-1])]
    while waiting:
        complete(waiting.pop())
    held = {address: [(0, -(-size // 512) * 512, size)] for address, size, _ in live}
    dumped = [segment(address, size, held.get(address, ()), stream) for address, (size, stream) in segments.items()]
    return {"segments": dumped, "device_traces": [trace]}
