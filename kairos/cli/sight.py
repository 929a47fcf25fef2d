"""`kairos sight`: the local model that finds and files pictures by what they show."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.context import open_app

if TYPE_CHECKING:
    from kairos.app import App
    from kairos.sight.installing import Progress, Report

commands = typer.Typer(no_args_is_help=True, help="Find and file pictures by what they show, with no key.")

_POLL_SECONDS = 0.5


@commands.command()
def on(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(help="A folder with the model's published files, to download nothing.")
    ] = None,
) -> None:
    """Download the model (1.5 GB, from HF_ENDPOINT if that is set) and start using it. It resumes."""
    app = open_app(context)
    turn_on(app, folder)
    if not (unseen := app.archive.sight.state().unseen):
        return
    if app.work():
        typer.echo(f"正在看以前的 {unseen} 张图。可以按 Ctrl-C 停下，kairos run 会在后台接着看。")
        _wait_for_older_pictures(app, unseen)
    else:
        typer.echo(f"以前的 {unseen} 张图会在后台看完，进度见 /status。")


@commands.command()
def off(
    context: typer.Context,
    delete: Annotated[
        bool, typer.Option("--delete", help="Also delete the model, which frees 390 MB.")
    ] = False,
) -> None:
    """Stop using the model."""
    typer.echo(open_app(context).archive.sight.turn_off(delete_model=delete).text)


def turn_on(app: "App", folder: Path | None = None) -> None:
    try:
        with _bars() as report:
            receipt = app.archive.sight.turn_on(folder, report)
    except KeyboardInterrupt:
        typer.echo("已停下，识图还没有开启。再运行 kairos sight on 就会接着装。", err=True)
        raise
    typer.echo(receipt.text)


def _wait_for_older_pictures(app: "App", total: int) -> None:
    from kairos.errors import Refusal
    from kairos.sight.installing import Progress

    with _bars() as report:
        while True:
            state = app.archive.sight.state()
            report(Progress("看图", total - state.unseen, total))
            if state.problem:
                raise Refusal(state.problem)
            if not state.unseen or app.archive.sight.is_held_up:
                break
            time.sleep(_POLL_SECONDS)
    if state.unseen:
        typer.echo(f"还有 {state.unseen} 张图的文件现在读不到，等能读到了 kairos run 会接着看。")


@contextmanager
def _bars() -> Iterator["Report"]:
    """A bar for each step, as it begins."""
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def report(now: "Progress") -> None:
            if now.step not in tasks:
                tasks[now.step] = bars.add_task(now.step)
            bars.update(tasks[now.step], completed=now.done, total=now.total)

        yield report
