"""Bills beside their pictures, a chart by month, and the pack as a download."""

from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import quote

from starlette.responses import Response

from kairos.bills import packing, wording
from kairos.bills.arguments import query_in
from kairos.bills.expenses import Expense
from kairos.bills.fields import BillKind, State
from kairos.bills.money import YUAN
from kairos.bills.query import Query
from kairos.bills.selection import Selection
from kairos.errors import Refusal
from kairos.tools.arguments import Number
from kairos.web import items
from kairos.web.backend import Backend
from kairos.web.rendering import UNCHANGING, page

MOST_ROWS = 200
MONTHS_CHARTED = 12
PREVIEW_WIDTH = 1200
VIEWS = {"": "全部", "报销": "待报销", "已报销": "已报销"}


@dataclass(frozen=True)
class Bar:
    month: str
    """As a query names it: 2025-03."""
    yuan: Decimal


def show(backend: Backend, view: str = "", month: str = "") -> Response:
    bills = backend.bills
    problem, company = "", bills.corrections.company()
    try:
        chosen = bills.claims.select(_query(backend, view, month))
    except Refusal as refusal:  # The page stays, so that the words can be mended.
        chosen, problem = Selection(Query(), []), refusal.on_page
    query = chosen.query
    ever = bills.claims.select(Query(to_claim=query.to_claim, reimbursed=query.reimbursed))
    return page(
        backend,
        "bills",
        view=view,
        month=month,
        views=VIEWS,
        problem=problem,
        chosen=chosen,
        claims=bills.claims.all(),
        rows=chosen.expenses[::-1][:MOST_ROWS],
        omitted=[each for each in reversed(chosen.omitted) if not each.stage][:MOST_ROWS],
        not_bills=list(map(Expense, bills.not_bills())),
        cautions=[
            *wording.cautions(chosen, company),
            *wording.omissions(chosen),
            *wording.unread_note(bills.unread()),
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


def pack(backend: Backend, view: str = "", month: str = "") -> Response:
    bills = backend.bills
    with bills.pack(bills.claims.select(_query(backend, view, month))) as packed:
        [file] = packed.parts
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(file.name)}"}
        headers["X-Kairos-Remarks"] = quote("\n".join(packed.remarks))
        return Response(file.read_bytes(), headers=headers, media_type="application/zip")


def _query(backend: Backend, view: str, month: str) -> Query:
    words = month if month.startswith("报销单") else f"{month} {view}"
    return query_in(words, backend.agenda.wording.now())


def _bars(chosen: Selection) -> list[Bar]:
    """The latest months that have bills."""
    months = [(day, each) for each in chosen.grouped("month").values() if (day := each[0].fields.day)]
    return [
        Bar(f"{day:%Y-%m}", chosen.totals(each).get(YUAN, Decimal(0)))
        for day, each in months[-MONTHS_CHARTED:]
    ]
