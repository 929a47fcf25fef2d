"""What the commands share: the chosen home, and the way to the rest of Kairos."""

import json
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

import typer

from kairos.text.charsets import without_controls

if TYPE_CHECKING:
    from kairos.app import App
    from kairos.config import Home
    from kairos.tools.registry import Request


def chosen_home(context: typer.Context) -> "Home":
    from kairos.config import Home

    return Home.find(context.find_root().params["home"])


def open_app(context: typer.Context) -> "App":
    """Kairos on the chosen home, closed when the command ends. Each part loads when it is first used."""
    from kairos.app import App

    app = App(chosen_home(context))
    context.call_on_close(app.close)
    return app


def carry_out(context: typer.Context, request: "Request") -> None:
    from kairos.owner.receipts import text_of

    say(text_of(open_app(context).executor.for_owner(request)))


def json_line(values: Mapping[str, object]) -> str:
    """Escapes read the same in every encoding, such as the GBK of a pipe on Chinese Windows."""
    line = json.dumps(values, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf"))
    return line.encode(errors="backslashreplace").decode()  # a file's name may hold bytes that are no text


def printable(text: str) -> str:
    """A saved page must not send escape codes to the terminal, nor a file name bytes that are no text."""
    encoding = sys.stdout.encoding
    return without_controls(text.encode(encoding, "backslashreplace").decode(encoding))


def say(text: str, *, err: bool = False) -> None:
    typer.echo(printable(text), err=err)
