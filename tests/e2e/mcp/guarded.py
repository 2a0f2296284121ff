"""An MCP server that wants a token, and its own authorization server, whose tokens rotate."""

import base64
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlparse

CLIENT = "Basic " + base64.b64encode(b"client:secret").decode()
issued, valid = 0, {"Bearer fixed"}


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() if body else b"")

    def do_GET(self):
        url = urlparse(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/resource":
            self.reply(200, {"resource": f"{origin}/mcp", "authorization_servers": [origin]})
        elif url.path == "/.well-known/oauth-authorization-server":
            endpoints = {f"{name}_endpoint": f"{origin}/{name}" for name in ["authorization", "token", "registration"]}
            self.reply(200, {"issuer": origin, "code_challenge_methods_supported": ["S256"], **endpoints})
        elif url.path == "/authorization":
            self.reply(302, Location=query["redirect_uri"] + "?" + urlencode({"code": "c", "state": query["state"]}))
        elif url.path == "/expire":
            valid.clear()
            self.reply(200)
        else:
            self.reply(405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/registration":
            self.reply(201, {"client_id": "client", "client_secret": "secret", **json.loads(body)})
        elif self.path == "/token":
            self.grant(dict(parse_qsl(body)))
        elif self.path == "/moved":
            self.reply(307, Location="/mcp")
        elif self.path == "/away":
            self.reply(307, Location=f"http://localhost:{server.server_port}/elsewhere")
        elif self.headers["Authorization"] not in valid:
            self.reply(401, WWW_Authenticate=f'Bearer resource_metadata="{origin}/resource"')
        else:
            self.answer(json.loads(body))

    def grant(self, form):
        global issued
        if self.headers["Authorization"] != CLIENT or form.get("refresh_token", f"r{issued}") != f"r{issued}":
            return self.reply(400, {"error": "invalid_grant"})
        issued += 1
        valid.add(f"Bearer a{issued}")
        print("granted", form["grant_type"])
        self.reply(200, {"token_type": "Bearer", "access_token": f"a{issued}", "refresh_token": f"r{issued}"})

    def answer(self, request):
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "guarded", "version": "1"}}
        result = {
            "initialize": {"protocolVersion": "2025-06-18", **about},
            "tools/list": {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": "echoed"}]},
        }.get(request["method"])
        if result:
            self.reply(200, {"jsonrpc": "2.0", "id": request["id"], "result": result})
        else:
            # As some do, it fails outright at a request that it does not know.
            self.reply(500 if "id" in request else 202)

    def log_message(self, *_):
        print(self.command, self.path)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
origin = f"http://127.0.0.1:{server.server_port}"
print(server.server_port)
server.serve_forever()
