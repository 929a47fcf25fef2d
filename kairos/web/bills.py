"""Bills beside their pictures, a chart by month, and the pack as a download."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from urllib.parse import quote

from starlette.responses import Response

from kairos.bills import wording
from kairos.bills.expenses import Expense
from kairos.bills.facade import Bills
from kairos.bills.fields import BillKind
from kairos.bills.money import YUAN
from kairos.bills.query import Query
from kairos.bills.selection import totals
from kairos.errors import Refusal
from kairos.web import items
from kairos.web.backend import Backend
from kairos.web.rendering import UNCHANGING, page
from kairos.web.routing import Fields
from kairos.when import periods

MOST_ROWS = 200
MONTHS_CHARTED = 12
PREVIEW_WIDTH = 1200
VIEWS = {"": "全部", "报销": "待报销", "已报销": "已报销"}


@dataclass(frozen=True)
class Bar:
    month: str
    """As a query names it: 2025-03."""
    yuan: Decimal


def show(backend: Backend, fields: Fields) -> Response:
    bills = _bills(backend)
    query = _query(backend, fields)
    chosen, company = bills.select(query), bills.corrections.company()
    newest_first = chosen.expenses[::-1]
    return page(
        backend,
        "bills",
        view=fields["view"],
        month=fields["month"],
        views=VIEWS,
        chosen=chosen,
        rows=newest_first[:MOST_ROWS],
        cautions=[*wording.cautions(chosen, company), *wording.unread_note(bills.unread())],
        bars=_bars(bills.select(replace(query, since=None, until=None)).expenses),
        company=company,
        kinds=list(BillKind),
        say=wording,
    )


def preview(backend: Backend, fields: Fields) -> Response:
    """The whole paper: a picture, or a PDF's first page."""
    item = backend.archive.get(fields.number("number"))
    if item.suffix != ".pdf":
        return items.picture(backend, fields)
    jpeg = _bills(backend).preview(item.id, PREVIEW_WIDTH)
    return Response(jpeg, headers=UNCHANGING, media_type="image/jpeg")


def pack(backend: Backend, fields: Fields) -> Response:
    bills = _bills(backend)
    chosen = bills.select(_query(backend, fields))
    if not chosen.expenses:
        raise Refusal("这里已经没有票据了，没有打包。")
    with bills.pack(chosen) as packed:
        [file] = packed.parts
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(file.name)}"}
        return Response(file.read_bytes(), headers=headers, media_type="application/zip")


def _bills(backend: Backend) -> Bills:
    if not backend.bills:
        raise Refusal("没有这一页。")
    return backend.bills


def _query(backend: Backend, fields: Fields) -> Query:
    period = periods.named(fields["month"], backend.agenda.wording.now())
    since, until = (period.since, period.until) if period else (None, None)
    return Query((), since, until, to_claim=fields["view"] == "报销", reimbursed=fields["view"] == "已报销")


def _bars(expenses: Sequence[Expense]) -> list[Bar]:
    """The latest months that have bills."""
    months: dict[str, list[Expense]] = {}
    for each in expenses:
        if each.fields.day:
            months.setdefault(f"{each.fields.day:%Y-%m}", []).append(each)
    latest = list(months)[-MONTHS_CHARTED:]
    return [Bar(month, totals(months[month]).get(YUAN, Decimal(0))) for month in latest]
