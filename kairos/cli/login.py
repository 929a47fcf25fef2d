"""`kairos login`, and `kairos wechaty` for the gateway that one of the channels needs."""

from contextlib import closing
from typing import Annotated

import typer

from kairos.cli.context import chosen_home

commands = typer.Typer()


@commands.command()
def login(
    context: typer.Context,
    new_owner: Annotated[
        bool, typer.Option("--new-owner", help="Hand Kairos, and all it has stored, to another account.")
    ] = False,
) -> None:
    """Log in to WeChat with a QR code. A running daemon picks the login up."""
    from kairos.channels import open_channel
    from kairos.config import load_settings

    home = chosen_home(context).create()
    with closing(open_channel(home, load_settings(home))) as channel:
        typer.echo(channel.log_in(new_owner))


@commands.command()
def wechaty(context: typer.Context) -> None:
    """Run the bundled Wechaty gateway, installing it on first use. Needs Node.js."""
    from kairos.channels.wechaty.launcher import run_gateway
    from kairos.config import load_settings

    home = chosen_home(context).create()
    run_gateway(home, load_settings(home).wechaty, typer.echo)
