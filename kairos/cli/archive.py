"""The archive from the terminal."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.context import carry_out, json_line, open_app, printable

if TYPE_CHECKING:
    from kairos.archive import Archive, Hit, Item

commands = typer.Typer()


def _number(typed: str) -> int:
    from kairos.tools.arguments import leading_numbers

    numbers, rest = leading_numbers(typed, 1)
    if rest or not numbers:
        raise typer.BadParameter(f"“{typed}”不是编号。几个编号用空格隔开，带空格的名字要加引号。")
    return numbers[0]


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
    """File images, documents and whole folders, and wait until they are searchable.

    Ctrl-C stops it, and the same command continues it.
    """
    from kairos.cli.importing import Import

    app = open_app(context)

    def show(source: str, item: "Item", repeated: bool) -> None:
        said = f"{'已存档过' if repeated else '已存档'} {item.heading} ← {source}"
        print(_json(app.archive, item, source=source) if as_json else printable(said), flush=True)

    is_whole = Import(app, paths, show).run()
    _warn_of_troubles(app.archive)
    if not is_whole:
        raise typer.Exit(1)


@commands.command(context_settings={"ignore_unknown_options": True})
def search(
    context: typer.Context,
    query: Annotated[list[str], typer.Argument(help="Words, or a sentence.")],
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most results to print.")] = 10,
    category: Annotated[str, typer.Option(help="Only this category.")] = "",
    since: Day = None,
    until: Day = None,
    as_json: AsJson = False,
    dated: Annotated[
        bool, typer.Option("--dated", help="--since and --until mean an item's own date, not its arrival.")
    ] = False,
    loose: Annotated[
        bool, typer.Option("--loose", help="With --json, add the close matches, each with `close` true.")
    ] = False,
) -> None:
    """Search titles, summaries, tags, notes and the text in images and documents."""
    from kairos.archive import Scope

    archive = open_app(context).archive
    scope = Scope(category, since.date() if since else None, until.date() if until else None, dated)
    if dated:
        archive.finish_dating()
    hits = archive.search(" ".join(query), scope, limit=limit, loose=loose or not as_json)
    for hit in hits:
        close = {"close": hit.close} if loose else {}
        typer.echo(
            _json(archive, hit.item, with_date=True, **close) if as_json else _lines(archive, hit, dated)
        )
    if not hits:
        typer.echo("没有找到。", err=True)
    _warn_of_troubles(archive)
    if (unread := archive.unread()) or (all(hit.close for hit in hits) and archive.gaps()):
        typer.echo(archive.gaps() + "没读完的，kairos run 会接着读。" * bool(unread), err=True)


@commands.command()
def similar(
    context: typer.Context,
    number: Number,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most results to print.")] = 10,
    as_json: AsJson = False,
) -> None:
    """List the items that are like this one, by their words and, with sight, by their look."""
    archive = open_app(context).archive
    hits = archive.similar.find(number, limit=limit)
    for hit in hits:
        typer.echo(_json(archive, hit.item, with_date=True) if as_json else _lines(archive, hit, dated=False))
    if not hits:
        typer.echo(f"没有和 #{number} 类似的。", err=True)


@commands.command()
def move(context: typer.Context, ids: Numbers, category: str, as_json: AsJson = False) -> None:
    """Move items to a category. The classifiers learn from it."""
    from kairos.archive import actions

    if not as_json:
        carry_out(context, actions.move(ids=ids, category=category))
        return
    app = open_app(context)
    app.executor.for_owner(actions.move(ids=ids, category=category))
    typer.echo("\n".join(_json(app.archive, app.archive.get(number)) for number in ids))


@commands.command()
def retitle(context: typer.Context, number: Number, title: str) -> None:
    """Give an item another title."""
    from kairos.archive import actions

    carry_out(context, actions.retitle(id=number, title=title))


@commands.command()
def note(context: typer.Context, number: Number, text: str) -> None:
    """Add a line to an item's note."""
    from kairos.archive import actions

    carry_out(context, actions.annotate(id=number, note=text))


@commands.command()
def delete(context: typer.Context, ids: Numbers) -> None:
    """Put items in the trash, which keeps them for 30 days."""
    from kairos.archive import actions

    carry_out(context, actions.delete(ids=ids))


@commands.command()
def undelete(context: typer.Context, ids: Numbers) -> None:
    """Take items back out of the trash."""
    from kairos.archive import actions

    carry_out(context, actions.restore(ids=ids))


@commands.command()
def categories(context: typer.Context) -> None:
    """List the categories and their sizes."""
    for name, count in open_app(context).archive.categories().items():
        typer.echo(f"{count:>6}  {name}")


@commands.command()
def rename(context: typer.Context, old: str, new: str) -> None:
    """Rename a category, or merge it into one that exists."""
    from kairos.archive import actions

    carry_out(context, actions.rename_category(old=old, new=new))


def _warn_of_troubles(archive: "Archive") -> None:
    for trouble in archive.troubles():
        typer.echo(f"⚠ {trouble}", err=True)


def _lines(archive: "Archive", hit: "Hit", dated: bool) -> str:
    heading = f"{hit.item.heading} {archive.browsing.day_of(hit.item, dated=dated)}{'（相近）' * hit.close}"
    return printable("\n    ".join(filter(None, (heading, hit.snippet, str(hit.item.path)))))


def _json(archive: "Archive", item: "Item", *, with_date: bool = False, **more: object) -> str:
    if item.undated:
        archive.finish_dating([item.id])
        item = archive.get(item.id)
    fields = {"id": item.id, "category": item.category, "title": item.title, "path": str(item.path), **more}
    # `add` and `move` print a date only where it is not the day of arrival.
    if (day := archive.browsing.day_of(item, dated=True)) != archive.browsing.day_of(item) or with_date:
        fields["date"] = day.isoformat()
    return json_line(fields)
