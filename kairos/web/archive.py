"""The grid: browsing, searching, and keeping it up to date."""

import calendar
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field
from starlette.responses import JSONResponse, Response

from kairos.archive import Archive, Hit, Item, Scope
from kairos.archive.editing import TRASH_DAYS
from kairos.archive.search.browsing import Position
from kairos.bills import wording
from kairos.bills.expenses import Stage
from kairos.errors import Refusal
from kairos.tools.arguments import Number
from kairos.web.backend import Backend
from kairos.web.items import MOST_AT_ONCE
from kairos.web.rendering import fragment, page

PAGE = 60
MOST_FOUND = 120
MOST_SIMILAR = 30
MOST_NEWS = 200
DAYS_AHEAD = 7


def _month(text: str) -> date:
    try:
        return datetime.strptime(text, "%Y-%m").date()
    except ValueError:
        raise Refusal(f"看不懂月份“{text[:20]}”，写法如 2025-03。") from None


@dataclass
class Filter:
    words: Annotated[str, Field(alias="q"), AfterValidator(str.strip)] = ""
    category: str = ""
    month: Annotated[date | None, BeforeValidator(_month)] = None
    trash: bool = False
    like: Number = 0
    """The item whose like are wanted."""

    def __post_init__(self) -> None:
        if self.trash or self.like:
            self.category, self.month = "", None
            self.words, self.like = (self.words, 0) if self.trash else ("", self.like)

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


def show(backend: Backend, wanted: Filter) -> Response:
    return page(backend, "archive", wanted=wanted, most_at_once=MOST_AT_ONCE, today=_today(backend))


def cards(backend: Backend, wanted: Filter, at: float = 0, id: Number = 0, known: str = "") -> Response:
    """The page after `at` and `id`. The first comes with the counts, unless `known` is still the marker."""
    marker, after = backend.archive.catalog.version(), (at, id) if id else None
    hits = _listing(backend.archive, wanted, after)
    last = hits[-1].item if len(hits) == PAGE and not wanted.words else None
    answer = {
        "cards": fragment(backend, "cards", hits=hits, wanted=wanted),
        "next": last and {"at": last.deleted_at or last.dated_at, "id": last.id},
        "cut": len(hits) == MOST_FOUND,
        "notes": "" if after else _notes(backend, wanted, hits),
        "marker": marker,
    }
    is_known = after or known == str(marker)
    return JSONResponse(answer if is_known else answer | _filters(backend, wanted))


def news(backend: Backend, wanted: Filter, since: Annotated[Number, Field(alias="marker")]) -> Response:
    """What changed since a marker: the cards that now belong in the grid, and every changed number."""
    archive = backend.archive
    if (marker := archive.catalog.version()) == since:
        return JSONResponse({"marker": marker})
    changed = archive.browsing.changed_since(since, MOST_NEWS)
    hits = [
        Hit(item, "", ())
        for item in changed
        if wanted.admits(item, archive.browsing.day_of(item, dated=True))
    ]
    answer = {
        "marker": marker,
        "changed": [item.id for item in changed],
        "cards": fragment(backend, "cards", hits=hits, wanted=wanted),
        "cut": len(changed) == MOST_NEWS,
    }
    return JSONResponse(answer | _filters(backend, wanted))


def _today(backend: Backend) -> dict[str, object]:
    agenda, archive, today = backend.agenda, backend.archive, backend.archive.browsing.today()
    coming = agenda.events.coming()

    def is_within(moment: float | None, days: int = 0) -> bool:
        return moment is not None and (agenda.wording.local(moment).date() - today).days <= days

    reminders = (each for each in agenda.reminders.current() if each.kind == "remind")
    return {
        "events": [each for each in coming if each.kind != "parcel" and is_within(each.at, DAYS_AHEAD)],
        "parcels": [each for each in coming if each.kind == "parcel"],
        "reminders": [each for each in reminders if is_within(each.next_at or each.fired_at)],
        "todos": [each for each in agenda.todos.pending() if is_within(each.due_at)],
        "claims": [each for each in backend.bills.claims.all() if each.stage < Stage.PAID],
        # The other new items lead the grid.
        "backdated": [e for e in archive.browse(Scope(since=today), limit=3) if is_within(e.dated_at, -1)],
        "say": wording,
    }


def _listing(archive: Archive, wanted: Filter, after: Position | None) -> list[Hit]:
    if wanted.trash and wanted.words:
        return archive.exact_search.find_in_trash(wanted.words, limit=MOST_FOUND)
    if wanted.trash:
        return [Hit(item, "", ()) for item in archive.browsing.trash(PAGE, after=after)]
    # A category ends with its last item, which the owner may just have moved out.
    if wanted.category and wanted.category not in archive.catalog.choices():
        return []
    if wanted.like:
        return archive.similar.find(wanted.like, limit=MOST_SIMILAR)
    if wanted.words:
        return archive.search(wanted.words, wanted.scope, limit=MOST_FOUND, loose=True)
    return [Hit(item, "", ()) for item in archive.browse(wanted.scope, after=after, limit=PAGE)]


def _notes(backend: Backend, wanted: Filter, hits: list[Hit]) -> str:
    gaps = backend.archive.gaps() if wanted.words and all(hit.close for hit in hits) else ""
    values = {"is_cut": len(hits) == MOST_FOUND, "gaps": gaps, "trash_days": TRASH_DAYS}
    is_asked = not (wanted.trash or wanted.category or wanted.month) and backend.facts.is_question(
        wanted.words
    )
    answer = backend.facts.answer(wanted.words, lambda item: True) if is_asked else None
    link = backend.counters.link()
    is_set_up = link and link.state != "login"
    return fragment(
        backend, "search_notes", wanted=wanted, hits=hits, answer=answer, is_set_up=is_set_up, **values
    )


def _filters(backend: Backend, wanted: Filter) -> dict[str, object]:
    archive = backend.archive
    sizes = archive.categories()
    months = archive.browsing.months(wanted.category, dated=True) if wanted.category in ("", *sizes) else {}
    choices = list(dict.fromkeys([*sizes, *archive.catalog.choices()]))
    values = {"wanted": wanted, "sizes": sizes, "months": months, "choices": choices}
    return {"regions": fragment(backend, "regions", filing=archive.backlog(), **values)}
