"""Times a conversation with snap-mcp about each file: a call's first time, and its least of three more."""
import json
import os
import subprocess
import sys
import tempfile
import time

from bench import BUILD

CALLS = [("focus", {}), ("peak", {}), ("stacks", {}), ("blocks", {"at": "peak"}), ("events", {}),
         ("leaks", {}), ("segments", {}), ("oom", {}), ("sql", {"query": "memory_peak"})]


def milliseconds(server, name, arguments):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call",
               "params": {"name": name, "arguments": arguments}}
    start = time.perf_counter()
    print(json.dumps(request), file=server.stdin, flush=True)
    result = json.loads(server.stdout.readline())["result"]
    return float("nan") if result["isError"] else (time.perf_counter() - start) * 1e3


for path in sys.argv[1:]:
    with tempfile.TemporaryDirectory(dir=BUILD) as cache, subprocess.Popen(
            [BUILD / "bin/snap-mcp", "--root", os.path.dirname(os.path.realpath(path))], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={**os.environ, "SNAP_CACHE_DIR": cache}) as server:
        print(f"{os.path.basename(path)}\n first ms again ms  call")
        for name, arguments in CALLS:
            first, *later = [milliseconds(server, name, {"file": path, **arguments}) for _ in range(4)]
            print(f"{first:9.1f}{min(later):9.1f}  {name} {json.dumps(arguments)}", flush=True)
