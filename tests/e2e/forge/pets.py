# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp==2.4.1", "httpx2==2.18.4"]
# ///
import os
import sys

import httpx2
from mcp.server import MCPServer

server = MCPServer("pets")


@server.tool()
def legs(dogs: int) -> str:
    """Count the legs of some dogs."""
    print(f"counting {dogs} dogs", file=sys.stderr, flush=True)
    return f"{dogs * 4} legs"


@server.tool()
def pet(number: int) -> str:
    """Give a pet's name."""
    address = os.environ.get("PETS_URL", "https://pets.invalid")
    return httpx2.get(f"{address}/pets/{number}", headers={"x-key": os.environ["PETS_KEY"]}).json()["name"]


server.run()
