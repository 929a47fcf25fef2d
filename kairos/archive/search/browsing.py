"""Listing items by category and date."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, tuple_
from sqlalchemy.sql.elements import KeyedColumnElement

from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import FILED, KEPT, TRASHED, Item, items
from kairos.archive.storage.names import LONGEST_TITLE, one_line
from kairos.errors import Refusal


@dataclass(frozen=True)
class Scope:
    """A part of the archive. Days are the owner's, and both ends count."""

    category: str = ""
    since: date | None = None
    until: date | None = None
    dated: bool = False
    """Whether the days, and the order of a listing, go by the items' own dates instead of their arrival."""


EVERYTHING = Scope()
Position = tuple[float, int]
"""The time and the number with which a page ended. The item itself may since have got another date."""


class Browsing:
    def __init__(self, catalog: Catalog, zone: ZoneInfo) -> None:
        self._catalog = catalog
        self._zone = zone

    def conditions(self, scope: Scope) -> list[ColumnElement[bool]]:
        conditions = []
        if scope.category:
            category = self._catalog.category_for(scope.category, follow_renames=True)
            if category not in self._catalog.choices():
                named = one_line(scope.category, LONGEST_TITLE)
                raise Refusal(
                    f"没有【{named}】这个分类。现有：{'、'.join(self._catalog.categories()) or '无'}。"
                )
            conditions.append(items.c.category == category)
        if scope.since:
            conditions.append(_time_column(scope) >= self._moment(scope.since, time.min))
        if scope.until:
            conditions.append(_time_column(scope) <= self._moment(scope.until, time.max))
        return conditions

    def today(self) -> date:
        return datetime.now(self._zone).date()

    def day_of(self, item: Item, *, dated: bool = False) -> date:
        """The day that it arrived or, with `dated`, the day that it is from."""
        return datetime.fromtimestamp(item.dated_at if dated else item.received_at, self._zone).date()

    def browse(
        self, scope: Scope = EVERYTHING, *, after: Position | None = None, limit: int = 60
    ) -> list[Item]:
        conditions, when = self.conditions(scope), _time_column(scope)
        if after:
            conditions.append(tuple_(when, items.c.id) < after)
        return self._catalog.find(FILED, *conditions, order=_newest_first(scope), limit=limit)

    def months(self, category: str = "", *, dated: bool = False) -> dict[date, int]:
        """The first day of each month that has items, newest first, with their number."""
        within = [FILED, *self.conditions(Scope(category))]
        months: dict[date, int] = {}
        earlier = Scope(dated=dated)
        order = _newest_first(earlier)
        while newest := self._catalog.find(*within, *self.conditions(earlier), order=order, limit=1):
            first = self.day_of(newest[0], dated=dated).replace(day=1)
            months[first] = self._catalog.count(*within, *self.conditions(replace(earlier, since=first)))
            earlier = replace(earlier, until=first - timedelta(days=1))
        return months

    def filed_between(self, start: float, end: float) -> list[Item]:
        return self._catalog.find(KEPT, items.c.filed_at >= start, items.c.filed_at < end)

    def trash(self, limit: int = 60, *, after: Position | None = None) -> list[Item]:
        conditions: list[ColumnElement[bool]] = [TRASHED]
        if after:
            conditions.append(tuple_(items.c.deleted_at, items.c.id) < after)
        order = (items.c.deleted_at.desc(), items.c.id.desc())
        return self._catalog.find(*conditions, order=order, limit=limit)

    def changed_since(self, marker: int, limit: int = 200) -> list[Item]:
        """Items added, changed or deleted since then, latest first."""
        return self._catalog.find(items.c.version > marker, order=[items.c.version.desc()], limit=limit)

    def _moment(self, day: date, clock: time) -> float:
        return datetime.combine(day, clock, self._zone).timestamp()


def _time_column(scope: Scope) -> KeyedColumnElement[Any]:
    return items.c.dated_at if scope.dated else items.c.received_at


def _newest_first(scope: Scope) -> list[ColumnElement[Any]]:
    return [_time_column(scope).desc(), items.c.id.desc()]
