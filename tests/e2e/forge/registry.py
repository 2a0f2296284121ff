"""An npm registry on loopback, of the archives in one folder. It prints its address."""

import json
import pathlib
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

pages = {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = pages.get(unquote(self.path[1:]))
        self.send_response(200 if page else 404)
        self.send_header("Content-Length", str(len(page or b"")))
        self.end_headers()
        self.wfile.write(page or b"")


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
address = f"http://127.0.0.1:{server.server_port}/"
for archive in pathlib.Path(sys.argv[1]).glob("*.tgz"):
    with tarfile.open(archive) as files:
        package = json.load(files.extractfile("package/package.json"))
    name, version = package["name"], package["version"]
    package["dist"] = {"tarball": address + archive.name}
    index = {"name": name, "dist-tags": {"latest": version}, "versions": {version: package}}
    pages[name], pages[archive.name] = json.dumps(index).encode(), archive.read_bytes()
print(address, flush=True)
server.serve_forever()
