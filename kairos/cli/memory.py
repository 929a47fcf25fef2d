"""`kairos memory`."""

from typing import Annotated
from uuid import uuid4

import typer

from kairos.cli.context import carry_out, open_app

commands = typer.Typer()
memory = typer.Typer()
commands.add_typer(memory, name="memory")

Words = Annotated[list[str], typer.Argument(metavar="TEXT")]


@memory.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """List what Kairos remembers, or trace and change it."""
    if context.invoked_subcommand is None:
        typer.echo(open_app(context).memory.listing())


@memory.command()
def why(context: typer.Context, text: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Show when a line was stored, and from which words."""
    typer.echo(open_app(context).memory.why(" ".join(text or [])))


@memory.command()
def remember(
    context: typer.Context,
    text: Words,
    replaces: Annotated[str, typer.Option(help="The line that this one takes the place of.")] = "",
) -> None:
    """Add a line to the core memory."""
    from kairos.memory import actions

    carry_out(context, actions.remember(text=" ".join(text), replaces=replaces))


@memory.command()
def forget(context: typer.Context, text: Words) -> None:
    """Forget the line that holds these words."""
    from kairos.memory import actions

    carry_out(context, actions.forget(text=" ".join(text)))


@memory.command()
def undo(context: typer.Context) -> None:
    """Take back the newest change to the memory."""
    typer.echo(open_app(context).memory.edit.undo(uuid4().hex).text)
