"""`kairos service install` and `uninstall`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.context import chosen_home

if TYPE_CHECKING:
    from kairos.upkeep.service import Service

service = typer.Typer(no_args_is_help=True, help="Keep Kairos running across reboots.")
commands = typer.Typer()
commands.add_typer(service, name="service")

Folder = Annotated[
    Path | None, typer.Option(help="Only handle the service's file, in this folder. The system is not told.")
]


@service.command()
def install(context: typer.Context, folder: Folder = None) -> None:
    """Start Kairos now and at each log-in, with systemd, launchd or the Task Scheduler."""
    chosen_home(context).create()
    definition = _definition(context, folder)
    if folder:
        definition.write()
        typer.echo(f"✓ 已写好 {definition.path}，没有启用。")
    else:
        definition.install()
        typer.echo(f"✓ 已装好服务。终端里还开着 kairos run 的话，关掉它，服务会接上。\n{definition.advice}")
    typer.echo("服务启动后，运行 kairos page 可以看到网页链接。")


@service.command()
def uninstall(context: typer.Context, folder: Folder = None) -> None:
    """Stop the service and remove it. The home is not touched."""
    definition = _definition(context, folder)
    if not definition.path.exists():
        typer.echo("没有装过服务。")
        return
    definition.uninstall()
    typer.echo("✓ 已移除服务，存档和记忆都还在。")


def _definition(context: typer.Context, folder: Path | None) -> "Service":
    from kairos.upkeep.service import for_this_system

    definition = for_this_system(chosen_home(context))
    return replace(definition, path=folder / definition.path.name, stop=[]) if folder else definition
