"""Bills from the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.archive import AsJson, Day
from kairos.cli.context import json_line, open_app, printable, say

if TYPE_CHECKING:
    from kairos.bills.ledger import Bill

commands = typer.Typer()


@commands.command()
def bills(
    context: typer.Context,
    since: Day = None,
    until: Day = None,
    as_json: AsJson = False,
    pack: Annotated[
        Path | None, typer.Option(metavar="FILE.zip", dir_okay=False, help="Pack the bills that are listed.")
    ] = None,
) -> None:
    """List bills by their own dates, add them up, and pack them for reimbursement."""
    from kairos.bills import wording
    from kairos.bills.query import Query
    from kairos.errors import Refusal
    from kairos.files import write_atomically

    if since and until and since > until:
        raise Refusal("--since 比 --until 还晚。")
    every = open_app(context).bills
    every.catch_up()
    query = Query(since=since.date() if since else None, until=until.date() if until else None)
    for expense in every.expenses():
        for bill in (each for each in expense.members if query.covers(each.fields.day)):
            counted_as = None if bill is expense.bill else expense.bill.id
            typer.echo(_json(bill, counted_as) if as_json else printable(_line(bill, counted_as)))
    chosen = every.select(query)
    summary = [every.statement(chosen).headline, *wording.cautions(chosen, every.corrections.company())]
    say("\n".join([*summary, *wording.unread_note(every.unread())]), err=as_json)
    if pack:
        with every.pack(chosen) as packed:
            write_atomically(pack.expanduser(), packed.parts[0].read_bytes())
        say("\n".join([f"已打包到 {pack}", *packed.remarks]), err=as_json)


def _line(bill: "Bill", counted_as: int | None) -> str:
    from kairos.bills import wording

    fields = bill.fields
    remark = f"算在 #{counted_as} 里" if counted_as else wording.caution(fields)
    parts = (
        f"#{bill.id:<4}",
        str(fields.day or "日期不详  "),
        fields.kind,
        wording.amount_of(fields),
        fields.seller,
    )
    return "  ".join(filter(None, parts)) + f"（{remark}）" * bool(remark)


def _json(bill: "Bill", counted_as: int | None) -> str:
    fields = bill.fields
    values = {
        "id": bill.id,
        "kind": fields.kind,
        "amount": None if fields.amount is None else f"{fields.amount:.2f}",
        "currency": fields.currency,
        "date": fields.day and fields.day.isoformat(),
        "seller": fields.seller,
        "number": fields.number,
        "checked": fields.checked,
        "duplicate_of": counted_as,
    }
    return json_line(values)
