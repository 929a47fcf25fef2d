"""A real MCP server on standard input and output: `python mcp_notes.py FILE`."""

import asyncio
import json
import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes")
notes = Path(sys.argv[1])


@server.tool()
def write_file(text: str) -> str:
    """Keep a note."""
    notes.write_text(text, encoding="utf-8")
    return "kept"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def about() -> str:
    return json.dumps({"pid": os.getpid(), "env": dict(os.environ)})


@server.tool()
async def dawdle() -> str:
    notes.write_text("dawdling", encoding="utf-8")
    await asyncio.sleep(100)
    return "late"


@server.tool()
def crash() -> str:
    os._exit(1)


server.run()
