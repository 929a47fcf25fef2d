"""What the commands share: the chosen home, and the way to the rest of Kairos."""

import sys
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from kairos.app import App
    from kairos.config import Home


def chosen_home(context: typer.Context) -> "Home":
    from kairos.config import Home

    return Home.find(context.find_root().params["home"])


def open_app(context: typer.Context) -> "App":
    """Kairos on the chosen home, closed when the command ends. Each part loads when it is first used."""
    from kairos.app import App

    app = App(chosen_home(context))
    context.call_on_close(app.close)
    return app


def printable(text: str) -> str:
    """A saved page must not send escape codes to the terminal, nor a file name bytes that are no text."""
    text = text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)
    return "".join(each for each in text if each >= " " or each == "\n")
