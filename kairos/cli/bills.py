"""Bills from the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.archive import AsJson, Day
from kairos.cli.context import json_line, open_app, printable, say

if TYPE_CHECKING:
    from kairos.bills.expenses import Expense
    from kairos.bills.ledger import Bill

commands = typer.Typer()
Words = Annotated[list[str], typer.Argument(help="As in the chat.")]


@commands.command()
def bills(
    context: typer.Context,
    since: Day = None,
    until: Day = None,
    as_json: AsJson = False,
    claim: Annotated[int, typer.Option(min=0, help="Only the bills of this claim.")] = 0,
    pack: Annotated[
        Path | None, typer.Option(metavar="FILE.zip", dir_okay=False, help="Pack the bills that are listed.")
    ] = None,
) -> None:
    """List bills by their own dates, add them up, and pack them for reimbursement."""
    from kairos.bills import wording
    from kairos.bills.fields import State
    from kairos.bills.query import Query
    from kairos.errors import Refusal
    from kairos.files import write_atomically

    if since and until and since > until:
        raise Refusal("--since 比 --until 还晚。")
    every = open_app(context).bills
    every.catch_up()
    query = Query(since=since.date() if since else None, until=until.date() if until else None, claim=claim)
    for expense in (each for each in every.claims.expenses() if each.state is not State.UNSURE):
        for bill in (
            each
            for each in expense.members
            if query.covers(each.fields.day) and claim in (0, expense.said("claim"))
        ):
            typer.echo(_json(bill, expense) if as_json else printable(_line(bill, expense)))
    chosen = every.claims.select(query)
    summary = [wording.headline(chosen), *wording.cautions(chosen, every.corrections.company())]
    say(
        "\n".join([*summary, *wording.omissions(chosen), *wording.unread_note(every.scanner.unread())]),
        err=as_json,
    )
    if pack:
        with every.pack(chosen) as packed:
            write_atomically(pack.expanduser(), packed.parts[0].read_bytes())
        say("\n".join([f"已打包到 {pack}", *packed.remarks]), err=as_json)


@commands.command(context_settings={"ignore_unknown_options": True})
def bill(context: typer.Context, words: Words) -> None:
    """Correct bills, as /bill does: 12 金额 1399."""
    _as_in_chat(context, "/bill", words)


@commands.command()
def claim(
    context: typer.Context, words: Annotated[list[str] | None, typer.Argument(help="As in the chat.")] = None
) -> None:
    """List, start and change claims, as /claim does: 上月, 不报 7, 已交."""
    _as_in_chat(context, "/claim", words or [])


@commands.command()
def spent(context: typer.Context, words: Words) -> None:
    """Note an expense that has no document, as /spent does: 昨天打车35."""
    _as_in_chat(context, "/spent", words)


def _as_in_chat(context: typer.Context, command: str, words: list[str]) -> None:
    from kairos.owner.receipts import text_of
    from kairos.tools.slash import Typed

    app = open_app(context)
    app.bills.catch_up()
    request = app.commands.read(Typed(" ".join([command, *words])))
    assert request
    say(text_of(app.executor.for_owner(request)))


def _line(bill: "Bill", expense: "Expense") -> str:
    from kairos.bills import wording

    fields = bill.fields
    own = [*wording.differences(expense), wording.caution(fields)]
    remark = "，".join(filter(None, own)) if bill is expense.bill else f"算在 #{expense.bill.key} 里"
    parts = (
        f"#{bill.key:<4}",
        str(fields.day or "日期不详  "),
        fields.kind,
        wording.amount_of(fields),
        fields.seller,
    )
    return "  ".join(filter(None, parts)) + f"（{remark}）" * bool(remark)


def _json(bill: "Bill", expense: "Expense") -> str:
    fields, is_counted = bill.fields, bill is expense.bill
    amounts = {"amount": expense.spent if is_counted else fields.amount, "printed": fields.amount}
    values = {
        "id": bill.id,
        "part": bill.entry.part or None,
        "kind": fields.kind,
        **{name: None if each is None else f"{each:.2f}" for name, each in amounts.items()},
        "currency": fields.currency,
        "state": (expense.state if is_counted else fields.state).name.lower(),
        "date": fields.day and fields.day.isoformat(),
        "seller": fields.seller,
        "number": fields.number,
        "checked": fields.checked,
        "doubtful": not fields.is_sure,
        "claim": expense.said("claim"),
        "duplicate_of": None if is_counted else expense.bill.id,
    }
    return json_line(values)
