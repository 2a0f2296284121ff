# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp==2.4.1", "httpx2==2.18.4"]
# ///
import os
from typing import Annotated
from urllib.parse import quote

import httpx2  # It has the API of httpx.
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

BASE_URL = os.environ.get("SAMPLE_URL", "https://api.example.com")

server = MCPServer("{{name}}")


@server.tool()
async def sample(item: Annotated[str, Field(description="The item's id, such as 42")]) -> str:
    """Describe one item. This shows how a tool is written: replace it."""
    try:
        async with httpx2.AsyncClient(base_url=BASE_URL, timeout=20) as client:
            response = await client.get(f"/items/{quote(item, safe='')}")
    except httpx2.HTTPError as error:
        # The caller sees the text of a ToolError, and of no other exception.
        raise ToolError(f"The service cannot be reached: {error}") from error
    if response.is_error:
        raise ToolError(f"The service answered {response.status_code} for the item {item}.")
    return response.text


if __name__ == "__main__":
    {{serve}}
