"""The `kairos` command. Its modules import the rest of Kairos only when a command runs."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos import __version__
from kairos.cli import archive, bills, chat, eval, init, login, mcp, memory, run, service, sight, upkeep
from kairos.cli.context import chosen_home
from kairos.errors import Refusal, explain, is_damage, is_unwritable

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
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="The folder that holds all that Kairos stores.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A personal assistant in your WeChat."""
    chosen = chosen_home(context)
    if context.invoked_subcommand != "restore" and chosen.unfinished_restore.exists():
        source = os.fsdecode(chosen.unfinished_restore.read_bytes())
        again = f'kairos --home "{chosen.root}" restore "{source}"'
        raise Refusal(f"恢复备份还没有做完，主目录里的数据不全。中断了的话，再运行一次：\n{again}")
    # Libraries and child processes look for a proxy in the environment alone.
    taken = {name.upper() for name, value in os.environ.items() if value}
    os.environ.update(each for each in chosen.proxy_variables().items() if each[0].upper() not in taken)


def main() -> None:
    os.umask(0o077)  # Whatever Kairos or a child of it creates, anywhere, is the owner's alone.
    _allow_chinese_file_names()
    gc.set_threshold(30_000)  # at the default, a fifth of start-up goes to collecting while importing
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8-sig" if stream is sys.stdin else "utf-8", errors="replace")
    try:
        program(_home_first(sys.argv[1:]), prog_name="kairos")
    except Exception as error:
        if isinstance(error, Refusal | PermissionError) or is_unwritable(error) or is_damage(error):
            sys.exit(explain(error))
        if isinstance(error, OSError):
            sys.exit(f"读写出错：{error}")
        raise


def _allow_chinese_file_names() -> None:
    """Python chooses their encoding as it starts, and under the C locale may choose ASCII."""
    try:
        os.fsencode("存档")
    except UnicodeError:
        os.execve(
            sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"}
        )


def _home_first(arguments: list[str]) -> list[str]:
    """People put `--home` after the command as often as before it."""
    for at, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument.partition("=")[0] == "--home":
            end = at + (1 if "=" in argument else 2)
            return arguments[at:end] + arguments[:at] + arguments[end:]
    return arguments
