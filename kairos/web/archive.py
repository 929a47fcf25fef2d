"""The grid: browsing, searching, and keeping it up to date."""

import calendar
from dataclasses import dataclass
from datetime import date, datetime

from starlette.responses import JSONResponse, Response

from kairos.archive import Archive, Hit, Item, Scope
from kairos.archive.editing import TRASH_DAYS
from kairos.errors import Refusal
from kairos.web.backend import Backend
from kairos.web.rendering import fragment, page
from kairos.web.routing import MOST_AT_ONCE, Fields

PAGE = 60
MOST_FOUND = 120
MOST_SIMILAR = 30
MOST_NEWS = 200


@dataclass(frozen=True)
class Filter:
    words: str
    category: str
    month: date | None
    trash: bool
    like: int = 0
    """The item whose like are wanted."""

    @classmethod
    def of(cls, fields: Fields) -> "Filter":
        if fields["trash"]:
            return cls(fields["q"].strip(), "", None, True)
        if fields["like"]:
            return cls("", "", None, False, fields.number("like"))
        return cls(fields["q"].strip(), fields["category"], _month(fields["month"]), False)

    @property
    def scope(self) -> Scope:
        if not (first := self.month):
            return Scope(self.category, dated=True)
        last = first.replace(day=calendar.monthrange(first.year, first.month)[1])
        return Scope(self.category, first, last, dated=True)

    def admits(self, item: Item, day: date) -> bool:
        if self.trash or item.deleted_at or item.missing_at:
            return self.trash and bool(item.deleted_at)
        is_in_month = self.month in (None, day.replace(day=1))
        return bool(item.filed_by) and self.category in ("", item.category) and is_in_month


def show(backend: Backend, fields: Fields) -> Response:
    return page(backend, "archive", wanted=Filter.of(fields), most_at_once=MOST_AT_ONCE)


def cards(backend: Backend, fields: Fields) -> Response:
    """One page. The first comes with the categories and months, unless `known` is still the marker."""
    wanted, marker = Filter.of(fields), backend.archive.marker()
    after = fields.number("after") if fields["after"] else None
    hits = _listing(backend.archive, wanted, after)
    answer = {
        "cards": fragment(backend, "cards", hits=hits, wanted=wanted),
        "next": hits[-1].item.id if len(hits) == PAGE and not wanted.words else None,
        "cut": len(hits) == MOST_FOUND,
        "notes": "" if after else _notes(backend, wanted, hits),
        "marker": marker,
    }
    is_known = after or fields["known"] == str(marker)
    return JSONResponse(answer if is_known else answer | _filters(backend, wanted))


def news(backend: Backend, fields: Fields) -> Response:
    """What changed since `marker`: the cards that now belong in the grid, and every changed number."""
    archive, wanted = backend.archive, Filter.of(fields)
    if (marker := archive.marker()) == fields.number("marker"):
        return JSONResponse({"marker": marker})
    changed = archive.changed_since(fields.number("marker"), MOST_NEWS)
    hits = [Hit(item, "", ()) for item in changed if wanted.admits(item, archive.day_of(item, dated=True))]
    answer = {
        "marker": marker,
        "changed": [item.id for item in changed],
        "cards": fragment(backend, "cards", hits=hits, wanted=wanted),
        "cut": len(changed) == MOST_NEWS,
    }
    return JSONResponse(answer | _filters(backend, wanted))


def _listing(archive: Archive, wanted: Filter, after: int | None) -> list[Hit]:
    if wanted.trash and wanted.words:
        return archive.search_trash(wanted.words, limit=MOST_FOUND)
    if wanted.trash:
        return [Hit(item, "", ()) for item in archive.trash(PAGE, after=after)]
    # A category ends with its last item, which the owner may just have moved out.
    if wanted.category and wanted.category not in archive.choices():
        return []
    if wanted.like:
        return archive.similar(wanted.like, limit=MOST_SIMILAR)
    if wanted.words:
        return archive.search(wanted.words, wanted.scope, limit=MOST_FOUND, loose=True)
    return [Hit(item, "", ()) for item in archive.browse(wanted.scope, after=after, limit=PAGE)]


def _notes(backend: Backend, wanted: Filter, hits: list[Hit]) -> str:
    unread = backend.archive.unread() if wanted.words and not hits else 0
    values = {"is_cut": len(hits) == MOST_FOUND, "unread": unread, "trash_days": TRASH_DAYS}
    return fragment(backend, "search_notes", wanted=wanted, hits=hits, **values)


def _filters(backend: Backend, wanted: Filter) -> dict[str, object]:
    archive = backend.archive
    sizes = archive.categories()
    months = archive.months(wanted.category, dated=True) if wanted.category in ("", *sizes) else {}
    choices = list(dict.fromkeys([*sizes, *archive.choices()]))
    values = {"wanted": wanted, "sizes": sizes, "months": months, "choices": choices}
    return {"regions": fragment(backend, "regions", filing=archive.backlog(), **values)}


def _month(text: str) -> date | None:
    try:
        return datetime.strptime(text, "%Y-%m").date() if text else None
    except ValueError:
        raise Refusal(f"看不懂月份“{text[:20]}”，写法如 2025-03。") from None
