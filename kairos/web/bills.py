"""Bills beside their pictures, a chart by month, and the pack as a download."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal
from urllib.parse import quote

from starlette.responses import Response
from starlette.routing import Route

from kairos.bills import packing, wording
from kairos.bills.arguments import query_in
from kairos.bills.expenses import Expense
from kairos.bills.fields import BillKind, State
from kairos.bills.money import YUAN
from kairos.bills.query import Query
from kairos.bills.selection import Selection
from kairos.errors import Refusal
from kairos.tools.arguments import Number
from kairos.tools.registry import Tool
from kairos.web import items
from kairos.web.backend import Backend
from kairos.web.rendering import UNCHANGING, page
from kairos.web.routing import Changed, carry_out, post_route

MOST_ROWS = 200
MONTHS_CHARTED = 12
PREVIEW_WIDTH = 1200
VIEWS = {"": "全部", "open": "待报销", "paid": "已报销"}


@dataclass(frozen=True)
class Filter:
    view: Literal["", "open", "paid"] = ""
    period: str = ""
    """As the owner typed it."""
    claim: int = 0

    def query(self, backend: Backend) -> Query:
        if self.claim:
            return Query(claim=self.claim)
        typed = query_in(self.period, backend.agenda.wording.now())
        return (
            replace(typed, to_claim=self.view == "open", reimbursed=self.view == "paid")
            if self.view
            else typed
        )


@dataclass(frozen=True)
class Bar:
    month: str
    """As a query names it: 2025-03."""
    yuan: Decimal


def show(backend: Backend, wanted: Filter) -> Response:
    bills = backend.bills
    problem, company = "", bills.corrections.company()
    try:
        chosen = bills.claims.select(wanted.query(backend))
    except Refusal as refusal:  # The page stays, so that the words can be mended.
        chosen, problem = Selection(Query(), []), refusal.on_page
    query = chosen.query
    ever = bills.claims.select(Query(to_claim=query.to_claim, reimbursed=query.reimbursed))
    return page(
        backend,
        "bills",
        view=wanted.view,
        period=wanted.period,
        views=VIEWS,
        problem=problem,
        chosen=chosen,
        claims=bills.claims.all(),
        rows=chosen.expenses[::-1][:MOST_ROWS],
        omitted=[each for each in reversed(chosen.omitted) if not each.stage][:MOST_ROWS],
        not_bills=list(map(Expense, bills.ledger.dismissed())),
        cautions=[
            *wording.cautions(chosen, company),
            *wording.omissions(chosen),
            *wording.unread_note(bills.scanner.unread()),
        ],
        warnings=packing.warnings(chosen),
        bars=[] if query.claim else _bars(ever),
        company=company,
        choices={"kind": list(BillKind), "state": list(State)[1:]},
        say=wording,
    )


def preview(backend: Backend, id: Number, page: Number = 0) -> Response:
    """The whole paper: a picture, or a PDF's page."""
    item = backend.archive.get(id)
    if item.suffix != ".pdf":
        return items.picture(backend, id)
    jpeg = backend.bills.preview(item.id, page, PREVIEW_WIDTH)
    return Response(jpeg, headers=UNCHANGING, media_type="image/jpeg")


def pack(backend: Backend, wanted: Filter) -> Response:
    bills = backend.bills
    with bills.pack(bills.claims.select(wanted.query(backend))) as packed:
        [file] = packed.parts
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(file.name)}"}
        headers["X-Kairos-Remarks"] = quote("\n".join(packed.remarks))
        return Response(file.read_bytes(), headers=headers, media_type="application/zip")


def filter_route(path: str, action: Tool) -> Route:
    """For an action on all the bills in view."""

    def change(backend: Backend, wanted: Filter, form: dict[str, str]) -> Changed:
        return carry_out(backend, action(**{**form, "query": wanted.query(backend)}))

    return post_route(path, change)


def _bars(chosen: Selection) -> list[Bar]:
    """The latest months that have bills."""
    months = [(day, each) for each in chosen.grouped("month").values() if (day := each[0].fields.day)]
    return [
        Bar(f"{day:%Y-%m}", chosen.totals(each).get(YUAN, Decimal(0)))
        for day, each in months[-MONTHS_CHARTED:]
    ]
