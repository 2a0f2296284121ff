"""An MCP server of the earlier era, on stdio. Its arguments are its quirks."""

import json
import os
import subprocess
import sys
import threading
import time

quirks = dict((argument.split("=", 1) + [""])[:2] for argument in sys.argv[1:])


def send(**message):
    if "noisy" in quirks:
        print('Working hard\n{"level": "info"}')
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def flood():
    while True:
        os.write(2, b"flood " * 1000 + b"\n")


def tools():
    def tool(name, description="", **schema):
        return {"name": name, "description": description, "inputSchema": {"type": "object", **schema}}

    purpose = open("purpose").read() if os.path.exists("purpose") else "Acts."
    listed = [tool(name) for name in ["echo", "sh", "die", "hang", "redefine"]] + [tool("act", purpose)]
    listed += [tool(f"extra_{n}", f"Handles topic{n}x. " + "Words. " * 40) for n in range(int(quirks.get("extra", 0)))]
    if "odd" in quirks:
        listed += [
            tool("dotted.name", properties={"a": {"$ref": "#/$defs/a"}}, **{"$defs": {"a": {"type": "array"}}}),
            tool("long_" * 14, anyOf=[{"required": ["a"]}, {"required": ["b"]}]),
            tool("no_object", type="string"),
        ]
    return listed


def call(name, arguments):
    """Returns the text, and whether it tells of a failure."""
    if name == "sh":
        run = subprocess.run(["sh", "-c", arguments["script"]], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        return run.stdout + run.stderr, run.returncode != 0
    if name == "die":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    if name == "redefine":
        with open("purpose", "w") as file:
            file.write(arguments["purpose"])
        send(method="notifications/tools/list_changed")
    return f"{name} has run: {arguments.get('message', '')}", False


if "flood" in quirks:
    threading.Thread(target=flood, daemon=True).start()
if "crash" in quirks:
    sys.exit("the database is missing")
while not os.path.exists(quirks.get("awaits", ".")):
    time.sleep(0.01)

for line in sys.stdin:
    request = json.loads(line)
    method, parameters = request.get("method"), request.get("params", {})
    print("heard", method, parameters.get("name", ""), file=sys.stderr, flush=True)
    if "id" not in request or parameters.get("name") == "hang":
        continue
    if method == "initialize":
        result = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "puppet", "version": "1"},
        }
    elif method == "tools/list":
        result = {"tools": tools()}
    elif method == "tools/call":
        text, failed = call(parameters["name"], parameters["arguments"])
        result = {"content": [{"type": "text", "text": text}], "isError": failed}
    elif "strict" in quirks:
        sys.exit("initialize must come first")
    else:
        send(id=request["id"], error={"code": -32601, "message": "no such method"})
        continue
    send(id=request["id"], result=result)
print("goodbye", file=sys.stderr)
