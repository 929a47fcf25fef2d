"""Finds things the way that people ask for them: exact matches first, then close ones."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from kairos.archive.search.browsing import Browsing, Scope
from kairos.archive.search.close_matches import is_empty
from kairos.archive.search.exact import Search
from kairos.archive.search.snippets import Hit
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import KEPT, items
from kairos.errors import Refusal
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.when import periods
from kairos.when.days import date_in_words

_WITHIN = r"(?:(?:分类|文件夹|[里下中]面?)+的?|的|\s+(?=\S))"
_NUMBER = regex(r"(?:#|编号) ?(\d{1,15})号?|第?(\d{1,15}) ?号")
_LOOSE_ENDS = regex(r"^(?:[\s的,]|[存发拍]的|那[张个些份]|找一?下)+|[\s的,]+$")


@dataclass
class LooseSearch:
    _search: Search
    _browsing: Browsing
    _catalog: Catalog
    _zone: ZoneInfo

    def find(self, query: str, scope: Scope, limit: int) -> list[Hit]:
        """A period or a category in the query narrows it, but an item that holds those very words counts."""
        exact = self._search.find(query, self._browsing.conditions(scope), limit)
        if numbered := self._numbered(fold(query).strip(), scope):
            return _joined(numbered, exact)[:limit]
        hits = _joined(exact, self._of_category(fold(query).strip(" 【】"), scope, limit))
        words, in_period = self._with_period(fold(query), scope)
        rest, narrowed = self._with_category(words, in_period)
        if narrowed != scope:
            hits = _joined(hits, self._exact(rest, narrowed, limit))
        hits = self._with_close(hits, rest, narrowed, limit)
        if not hits and narrowed != in_period:  # The name may not have meant the category.
            hits = self._with_close(hits, words, in_period, limit)
        if not hits and in_period != scope:
            hits = self._bearing_the_day(words, in_period, scope, limit)
        if not hits and narrowed.dated and not is_empty(rest):
            # 昨天那张发票 may have been sent yesterday, and issued long before.
            by_arrival = self._exact(rest, replace(narrowed, dated=False), limit)
            hits = [replace(hit, close=True) for hit in by_arrival]
        return hits[:limit]

    def _numbered(self, words: str, scope: Scope) -> list[Hit]:
        if not (match := _NUMBER.fullmatch(words)):
            return []
        named = items.c.id == int(match[1] or match[2])
        found = self._catalog.find(KEPT, named, *self._browsing.conditions(scope))
        return [Hit(item, item.summary, ()) for item in found]

    def _of_category(self, words: str, scope: Scope, limit: int) -> list[Hit]:
        name = next((each for each in self._catalog.categories() if fold(each) == words), None)
        return (
            self._exact("", replace(scope, category=name), limit)
            if name and scope.category in ("", name)
            else []
        )

    def _exact(self, words: str, scope: Scope, limit: int) -> list[Hit]:
        if is_empty(words):
            return [Hit(item, item.summary, ()) for item in self._browsing.browse(scope, limit=limit)]
        return self._search.find(words, self._browsing.conditions(scope), limit)

    def _with_close(self, exact: list[Hit], words: str, scope: Scope, limit: int) -> list[Hit]:
        if len(exact) >= limit:
            return exact
        conditions, found = self._browsing.conditions(scope), [hit.item.id for hit in exact]
        return [*exact, *self._search.find_close(words, conditions, limit - len(exact), found)]

    def _bearing_the_day(self, words: str, period: Scope, scope: Scope, limit: int) -> list[Hit]:
        """5月3号的车票 may mean the day that is printed on the ticket."""
        if (day := period.since) is None or day != period.until:
            return []
        bearing = self._search.find(date_in_words(day), self._browsing.conditions(scope), 150)
        dated = {hit.item.id for hit in bearing}
        return [hit for hit in self._with_close([], words, scope, 50) if hit.item.id in dated][:limit]

    def _with_period(self, words: str, scope: Scope) -> tuple[str, Scope]:
        if not (scope.since or scope.until):
            with suppress(Refusal):  # Then they are only words.
                period, rest = periods.take(words, datetime.now(self._zone))
                if period:
                    return _trimmed(rest), replace(scope, since=period.since, until=period.until, dated=True)
        return words, scope

    def _with_category(self, words: str, scope: Scope) -> tuple[str, Scope]:
        """Only a name that stands before other words, as in 报销里的发票 or 出行 酒店."""
        for name in () if scope.category else sorted(self._catalog.choices(), key=len, reverse=True):
            if match := re.search(rf"(?:^|(?<=[\s的在从]))【?{re.escape(fold(name))}】?{_WITHIN}", words):
                rest = f"{words[: match.start()].rstrip('在从')} {words[match.end() :]}"
                return _trimmed(rest), replace(scope, category=name)
        return words, scope


def _trimmed(words: str) -> str:
    return _LOOSE_ENDS.sub("", words)


def _joined(first: Sequence[Hit], then: Sequence[Hit]) -> list[Hit]:
    found = {hit.item.id for hit in first}
    return [*first, *(hit for hit in then if hit.item.id not in found)]
