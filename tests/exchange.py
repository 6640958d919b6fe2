"""What must hold for any snapshot that is exported, sliced or imported. The corpus tests run these too."""
import json
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import METRICS, load, read_tsv, rows, run

PEAK_COLUMNS = "device,metric,bytes,event,seconds,quality,margin,opening"


def tables(source):
    """What the tools say of a snapshot, apart from its name."""
    return [run("snap-peak", "-c", PEAK_COLUMNS, source).text, run("snap-events", source).text,
            run("snap-stacks", "--by", "site,category", source).text]


def events(source):
    return read_tsv(run("snap-events", source).text)


def counters(table):
    return [[row[name] for name in ("device", "action", "address", *METRICS)] for row in table]


def live_blocks(snapshot):
    found = []
    for segment in snapshot["segments"]:
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] != "inactive":
                found.append((segment["device"], address, block["size"], block["requested_size"],
                              block["state"].replace("awaiting", "pending")))
            address += block["size"]
    return sorted(found)


def segments(snapshot):
    keys = "device", "address", "total_size", "allocated_size", "active_size", "stream", "segment_type"
    return sorted([segment[key] for key in keys] for segment in snapshot["segments"])


def check_pickle(source):
    run("snap-export", "-f", "pickle", source, "-o", "out.pickle")
    original, exported = load(source), pickle.loads(Path("out.pickle").read_bytes())
    original = {"segments": original} if isinstance(original, list) else original
    for key in original.keys() - {"segments"}:
        assert exported[key] == original[key], key
    assert live_blocks(exported) == live_blocks(original)
    assert segments(exported) == segments(original)
    assert tables("out.pickle") == tables(source)


def check_json(source):
    run("snap-export", "-f", "json", source, "-o", "out.json")
    run("snap-unjson", "out.json", "-o", "back.snap")
    Path("out.json").unlink()
    assert tables("back.snap") == tables(source)


def check_parts(source, *options):
    whole = events(source)
    for form in "binary", "pickle":
        run("snap-slice", *options, "-f", form, "-o", form, source)
        manifest = json.loads(Path(form, "manifest.json").read_text())
        found = [row for part in manifest["parts"] for row in events(Path(form, part["file"]))]
        found.sort(key=lambda row: row["device"])
        assert found == whole if form == "binary" else counters(found) == counters(whole)


def check_database(source):
    run("snap-sqlite", source, "-o", "x.db")
    expected = rows("snap-events", source)
    columns = [name for name in (expected[0] if expected else ["event"]) if name != "seconds"]
    with closing(sqlite3.connect("x.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        found = database.execute(f"SELECT {','.join(columns)} FROM events ORDER BY device, event").fetchall()
    assert found == [tuple(row[name] for name in columns) for row in expected]
    peaks = {row["device"]: row for row in rows("snap-sqlite", "x.db", "--query", "memory_peak")}
    assert rows("snap-sqlite", "x.db", "--query", "memory_peak", "--param", "start_id=-1") == list(peaks.values())
    for row in rows("snap-peak", source):
        if row["metric"] != "requested":
            assert peaks[row["device"]][f"peak_{row['metric']}"] == row["bytes"]
            assert row["event"] in (None, peaks[row["device"]][f"peak_{row['metric']}_event_id"])
