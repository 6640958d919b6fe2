"""Readers of the stream that were written from snap-stream(5) alone, to hold the tools to that page."""
import re
import struct

ACTIONS = [
    "alloc",
    "free_requested",
    "free_completed",
    "segment_alloc",
    "segment_free",
    "segment_map",
    "segment_unmap",
    "oom",
    "snapshot",
]
WORD = 2**64 - 1


def unescape(field):
    short = {b"t": b"\t", b"n": b"\n", b"r": b"\r", b"\\": b"\\"}
    raw = re.sub(rb"\\(x..|.)", lambda m: short.get(m[1]) or bytes([int(m[1][1:], 16)]), field.encode())
    return raw.decode(errors="surrogatepass")


def records(text, kind):
    return [line.split("\t")[1:] for line in text.split("\n") if line.startswith(kind + "\t")]


class Raw:
    """A raw text stream, as the dicts that PyTorch had."""

    def __init__(self, text):
        self.strings = {id: unescape(value) for id, value in records(text, "string")}
        self.extras = {"": {}}
        for id, tokens in records(text, "extras"):
            left = [self.strings[token] for token in reversed(tokens.split())]
            self.extras[id] = {}
            while left:
                key = self.value(left)
                self.extras[id][key] = self.value(left)
        frames = {
            id: present(
                filename=self.strings.get(file),
                line=number(line),
                name=self.strings.get(name),
                **self.extras[extras],
            )
            for id, file, line, name, extras in records(text, "frame")
        }
        self.stacks = {id: [frames[frame] for frame in ids.split()] for id, ids in records(text, "stack")}
        self.settings = next((self.extras[id] for id, in records(text, "settings")), {})
        self.segments, self.blocks = records(text, "segment"), records(text, "block")
        self.marks = [
            present(stage=stage, name=self.strings[name], device=number(device), time_us=number(time))
            for stage, name, device, time, _ in records(text, "mark")
        ]
        self.traces = {}
        for device, action, address, size, stream, time, free, stack, extras in records(text, "event"):
            event = present(
                action=unescape(action) or None,
                addr=number(address),
                size=number(size),
                stream=number(stream),
                time_us=number(time),
                device_free=number(free),
                frames=self.stacks.get(stack),
            )
            self.traces.setdefault(device, []).append({**event, **self.extras[extras]})

    def value(self, left):
        kind, text = left[-1][0], left.pop()[2:]
        if kind in "[({":
            items = [self.value(left) for _ in range(int(text))]
            return (
                items if kind == "[" else tuple(items) if kind == "(" else dict(zip(items[::2], items[1::2]))
            )
        return {"s": str, "i": int, "f": float, "b": lambda bit: bit == "1", "n": lambda _: None}[kind](text)


def number(field):
    return int(field) if field else None


def present(**keys):
    return {key: value for key, value in keys.items() if value is not None}


def packets(stream):
    assert stream[:8] == bytes.fromhex("89534e41500d0a1a")
    at = 8
    while at < len(stream):
        kind, size = struct.unpack_from("<cI", stream, at)
        yield kind.decode(), stream[at + 5:at + 5 + size]
        at += 5 + size


def replayed_binary_events(stream):
    """(number, action, address, size, stream, time, block, died, counters) for each event."""

    def group():
        nonlocal at
        lengths, at, numbers = int.from_bytes(body[at:at + 2], "little"), at + 2, []
        for shift in 0, 4, 8, 12:
            numbers.append(int.from_bytes(body[at:at + (lengths >> shift & 15)], "little"))
            at += lengths >> shift & 15
        return numbers

    for kind, body in packets(stream):
        for fields in (line.split("\t") for line in body.decode().split("\n")) if kind == "T" else ():
            if fields[0] == "device":
                event, next_id, slots, counters = int(fields[8]), 0, {}, []
                address = size = time = cuda_stream = 0
            elif fields[0] == "counter":
                counters.append(int(fields[3]))
            elif fields[0] == "block":
                slots[len(slots)] = dict(
                    id=int(fields[11]),
                    address=int(fields[2]),
                    size=int(fields[3]),
                    bytes=int(fields[7]),
                    allocated=fields[8] == "active_allocated",
                )
                next_id = max(next_id, int(fields[11]) + 1)
        if kind != "E":
            continue
        _, count, allocations = struct.unpack_from("<3I", body)
        lifetimes, at = iter(struct.unpack_from(f"<{allocations}I", body, 12)), 12 + 4 * allocations
        for _ in range(count):
            if body[at] == 15:
                at += 1
                events, ids, _, _ = group()
                event, next_id = event + events, next_id + ids
            if body[at] == 14:
                at += 1
                cuda_stream, _ = group()[1], group()
            tag, at, event, block, died = body[at], at + 1, event + 1, None, None
            effect, (place, size_change, _, elapsed) = tag >> 4 & 7, group()
            time = (time + elapsed) & WORD
            if effect in (2, 3):
                block = slots[place]
                address, size = block["address"], block["size"] ^ size_change
                counters[1] -= block["bytes"] * block["allocated"]
                block["allocated"] = False
                counters[0] -= block["size"] * (effect == 3)
                counters[2] -= block["bytes"] * (effect == 3)
            else:
                address, size = address ^ (place << 9 | place >> 55) & WORD, size ^ size_change
                counters[3] += {4: size, 5: -size}.get(effect, 0)
            if effect == 1:
                slot, tail, _, _ = group()
                block = slots[slot] = dict(
                    id=next_id, address=address, size=size, bytes=size + tail, allocated=True
                )
                next_id, lifetime = next_id + 1, next(lifetimes)
                died = event + lifetime if lifetime else None
                counters[:3] = counters[0] + size, counters[1] + size + tail, counters[2] + size + tail
            if tag & 128:
                counters = group()
            yield (
                event,
                ACTIONS[tag & 15],
                address,
                size,
                cuda_stream,
                time,
                block and block["id"],
                died,
                list(counters),
            )
        assert at == len(body)
