"""The `kairos` command. Its modules import the rest of Kairos only when a command runs."""

import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos import __version__
from kairos.cli import archive, bills, chat, eval, init, login, mcp, memory, run, service, sight, upkeep
from kairos.errors import Refusal, explain, is_damage, is_disk_full

program = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (run, init, login, chat, archive, bills, memory, upkeep, service, mcp, eval):
    program.add_typer(module.commands)
program.add_typer(sight.commands, name="sight")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"kairos {__version__}")
        raise typer.Exit


@program.callback()
def kairos(
    home: Annotated[Path | None, typer.Option(help="The folder that holds all that Kairos stores.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A personal assistant in your WeChat."""


def main() -> None:
    gc.set_threshold(30_000)  # at the default, a fifth of start-up goes to collecting while importing
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8-sig" if stream is sys.stdin else "utf-8", errors="replace")
    try:
        program(_home_first(sys.argv[1:]), prog_name="kairos")
    except Exception as error:
        if isinstance(error, Refusal | PermissionError) or is_disk_full(error) or is_damage(error):
            sys.exit(explain(error))
        if isinstance(error, OSError):
            sys.exit(f"读写出错：{error}")
        raise


def _home_first(arguments: list[str]) -> list[str]:
    """People put `--home` after the command as often as before it."""
    for at, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument.partition("=")[0] == "--home":
            end = at + (1 if "=" in argument else 2)
            return arguments[at:end] + arguments[:at] + arguments[end:]
    return arguments
