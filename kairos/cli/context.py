"""What the commands share: the chosen home, and the way to the rest of Kairos."""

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
