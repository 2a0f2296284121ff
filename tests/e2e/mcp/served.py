"""An MCP server over Streamable HTTP, at $HOST and $PORT. Its one tool says where it listens."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST, PORT = os.environ["HOST"], int(os.environ["PORT"])
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "served", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": f"listening on {PORT} in {os.readlink('/proc/self/ns/net')}"}]},
}


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.answer(405)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "id" not in request:
            return self.answer(202)
        result = RESULTS.get(request["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
        self.answer(200, json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}).encode())


print("about to listen", flush=True)
ThreadingHTTPServer((HOST, PORT), Handler).serve_forever()
