"""The archive from the terminal."""

import json
import os
import sys
import time
import uuid
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.context import open_app

if TYPE_CHECKING:
    from kairos.app import App
    from kairos.archive import Archive, Item

commands = typer.Typer()

_POLL_SECONDS = 0.1


def _number(typed: str) -> int:
    if not (digits := typed.strip().lstrip("#＃").rstrip(",，、号")).isdecimal():
        raise typer.BadParameter(f"“{typed}”不是编号。几个编号用空格隔开，带空格的名字要加引号。")
    return int(digits)


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Number = Annotated[int, typer.Argument(parser=_number, metavar="ID")]
Numbers = Annotated[list[int], typer.Argument(parser=_number, metavar="ID...")]
Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A day, which is included.")]


@commands.command()
def add(
    context: typer.Context,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders or links.")],
    as_json: AsJson = False,
) -> None:
    """File images, documents and whole folders, and wait until they are searchable."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from kairos.errors import Refusal, explain

    app = open_app(context)
    app.work()
    sources = [source for given in paths for source in _sources(given)]
    waiting: list[tuple[str, int, bool]] = []
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, redirect_stdout=sys.stdout.isatty()) as progress:
        bar = progress.add_task("存档", total=len(sources))
        for source in sources:
            key = f"add:{uuid.uuid4().hex}"
            try:
                item = _take(app, source, key)
            except (Refusal, OSError) as error:
                console.out(_printable(f"{source}：{explain(error)}"), highlight=False)
                progress.advance(bar)
                continue
            waiting.append((source, item.id, app.archive.is_repeat(key)))
        for source, number, repeated in waiting:
            item = _when_searchable(app, number)
            if trouble := item.problem + ("" if repeated else item.remark):
                console.out(_printable(f"#{item.id} {trouble}"), highlight=False)
            said = f"{'已存档过' if repeated else '已存档'} {item.heading} ← {source}"
            print(_printable(_json(item, source=source) if as_json else said), flush=True)
            progress.advance(bar)
    _warn_of_troubles(app.archive)
    if len(waiting) < len(sources):
        raise typer.Exit(1)


@commands.command(context_settings={"ignore_unknown_options": True})
def search(
    context: typer.Context,
    query: Annotated[list[str], typer.Argument(help="Words that must all occur.")],
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most results to print.")] = 10,
    category: Annotated[str, typer.Option(help="Only this category.")] = "",
    since: Day = None,
    until: Day = None,
    as_json: AsJson = False,
) -> None:
    """Search titles, summaries, tags, notes and the text in images and documents."""
    from kairos.archive import Scope

    archive = open_app(context).archive
    scope = Scope(category, since.date() if since else None, until.date() if until else None)
    hits = archive.search(" ".join(query), scope, limit=limit)
    for hit in hits:
        item = hit.item
        lines = (f"{item.heading} {archive.day_of(item)}", hit.snippet, str(item.path))
        typer.echo(_json(item) if as_json else _printable("\n    ".join(filter(None, lines))))
    if not hits:
        typer.echo("没有找到。", err=True)
    _warn_of_troubles(archive)
    if unread := archive.unread():
        typer.echo(f"还有 {unread} 项没读完，暂时搜不到；kairos run 会接着读。", err=True)


@commands.command()
def move(context: typer.Context, ids: Numbers, category: str, as_json: AsJson = False) -> None:
    """Move items to a category. The classifiers learn from it."""
    archive = open_app(context).archive
    receipt = archive.edit.move(ids, category).text
    typer.echo("\n".join(_json(archive.get(number)) for number in ids) if as_json else receipt)


@commands.command()
def retitle(context: typer.Context, number: Number, title: str) -> None:
    """Give an item another title."""
    typer.echo(open_app(context).archive.edit.retitle(number, title).text)


@commands.command()
def note(context: typer.Context, number: Number, text: str) -> None:
    """Add a line to an item's note."""
    typer.echo(open_app(context).archive.edit.annotate(number, text).text)


@commands.command()
def delete(context: typer.Context, ids: Numbers) -> None:
    """Put items in the trash, which keeps them for 30 days."""
    typer.echo(open_app(context).archive.edit.delete(ids).text)


@commands.command()
def undelete(context: typer.Context, ids: Numbers) -> None:
    """Take items back out of the trash."""
    typer.echo(open_app(context).archive.edit.restore(ids).text)


@commands.command()
def categories(context: typer.Context) -> None:
    """List the categories and their sizes."""
    for name, count in open_app(context).archive.categories().items():
        typer.echo(f"{count:>6}  {name}")


@commands.command()
def rename(context: typer.Context, old: str, new: str) -> None:
    """Rename a category, or merge it into one that exists."""
    typer.echo(open_app(context).archive.edit.rename_category(old, new).text)


def _warn_of_troubles(archive: "Archive") -> None:
    for trouble in archive.troubles():
        typer.echo(f"⚠ {trouble}", err=True)


def _sources(given: str) -> Iterator[str]:
    """The path as given or, for a folder that holds any, the files under it that are no litter.

    A folder inside that cannot be read is listed too, so that it is refused by name.
    """
    from kairos.archive.listing import is_litter

    top = Path(given).expanduser()
    inside: list[Path] = []

    def list_unreadable(error: OSError) -> None:
        inside.append(Path(error.filename))

    if given and top.is_dir():
        for folder, inner, files in os.walk(top, onerror=list_unreadable):
            inner[:] = [name for name in inner if not is_litter(name)]
            inside.extend(Path(folder, name) for name in files if not is_litter(name))
    separator = "" if given.endswith(("/", "\\")) else os.sep
    yield from [f"{given}{separator}{path.relative_to(top)}" for path in sorted(inside)] or [given]


def _take(app: "App", source: str, key: str) -> "Item":
    from kairos.archive.reading.formats import MAX_BYTES
    from kairos.errors import Refusal

    if source.lower().startswith(("http://", "https://")):
        return app.archive.take_link(source, key=key, route=None, received_at=time.time())
    path = Path(source).expanduser()
    if path.is_dir():
        next(path.iterdir(), None)  # It raises for a folder that cannot be read.
        raise Refusal("这个文件夹里没有文件。")
    if not path.is_file():
        raise Refusal("没有这个文件。")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise Refusal(f"文件太大（{size / 2**20:.0f} MB，上限 {MAX_BYTES / 2**20:.0f} MB），没有存档。")
    return app.archive.take_file(path.read_bytes(), path.name, key=key, route=None, received_at=time.time())


def _when_searchable(app: "App", number: int) -> "Item":
    while True:
        item = app.archive.get(number)
        if item.deleted_at or item.missing_at or (item.filed_at and not item.unread):
            return item
        # Should the daemon stop meanwhile, this process takes over.
        app.work()
        time.sleep(_POLL_SECONDS)


def _json(item: "Item", **more: str) -> str:
    fields = {"id": item.id, "category": item.category, "title": item.title, "path": str(item.path)}
    # Escapes read the same in every encoding, such as the GBK of a pipe on Chinese Windows.
    return json.dumps(fields | more, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf"))


def _printable(text: str) -> str:
    """A saved page must not send escape codes to the terminal, nor a file name bytes that are no text."""
    text = text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)
    return "".join(each for each in text if each >= " " or each == "\n")
