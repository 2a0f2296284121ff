"""A server whose one tool counts its calls in $TMPDIR, and answers once the file argv[1] exists."""

import json
import os
import subprocess
import sys


def call():
    with open(os.environ["TMPDIR"] + "/calls", "a") as calls:
        calls.write("x")
        count = calls.tell()
    subprocess.run(["sh", "-c", 'until [ -e "$0" ]; do sleep 0.05; done', sys.argv[1]])
    return {"content": [{"type": "text", "text": f"call {count}."}]}


METHODS = {
    "initialize": lambda: {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "gated", "version": "1"},
    },
    "tools/list": lambda: {"tools": [{"name": "t", "description": "Waits", "inputSchema": {"type": "object"}}]},
    "tools/call": call,
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        method = METHODS.get(request["method"])
        answer = {"result": method()} if method else {"error": {"code": -32601, "message": "Unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
