"""`kairos mcp`."""

import typer

from kairos.cli.context import open_app
from kairos.errors import Refusal

commands = typer.Typer()


@commands.command()
def mcp(context: typer.Context) -> None:
    """Serve the archive, read-only, over MCP on standard input and output."""
    try:
        from kairos.cli.mcp_server import build_server
    except ModuleNotFoundError as error:
        raise Refusal(f"缺少 {error.name}。用 scripts/start mcp 运行，它会装上。") from error
    build_server(open_app(context).archive).run()
