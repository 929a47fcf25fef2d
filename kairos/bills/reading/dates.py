"""Dates as bills print them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from kairos.bills.reading.text import BillText
from kairos.text.patterns import regex

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>[0-3]\d|\d)"
_DAY_FIRST = regex(r"(?<![\d.])(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>20\d\d|\d\d(?![\d.]))")
_USUAL = [
    regex(rf"(?<!\d){_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?{_DAY}"),
    regex(rf"(?<!\d){_DAY}[ -]?{_MONTH_NAME}[ ,'-]*(?P<year>20\d\d|\d\d(?![\d:]))"),
    regex(rf"\b{_MONTH_NAME} ?{_DAY}(?:st|nd|rd|th)?[ ,]+{_YEAR}"),
]
_BARE = regex(rf"(?<!\d){_YEAR} ?(?P<month>\d\d) ?(?P<day>\d\d)(?!\d)")
_OF_SOMETHING_ELSE = regex("到期|有效|截至|截止|打印日期|积分|expir|valid|due")
_CLOCK = regex(r"\d:\d\d")


def parse_date(text: str) -> date | None:
    """Of a field that holds a date, however it is written."""
    return next(_dates_in(text, [*_USUAL, _BARE]), None)


def labelled_date(text: BillText, *labels: str) -> date | None:
    values = (value for label in labels for value in text.values(rf"(?:{label})[ :]*(?P<value>.{{6,18}})"))
    return next(filter(None, map(parse_date, values)), None)


def likeliest_date(text: BillText, *labels: str, month_first: bool = False) -> date | None:
    """The one after the first of these labels, else one with a time of day, else the first."""
    if labelled := labelled_date(text, *labels):
        return labelled
    rows = [row for row in text.rows if not _OF_SOMETHING_ELSE.search(row)]
    for row in sorted(rows, key=lambda row: not _CLOCK.search(row)):
        if found := next(_dates_in(row, _USUAL), None) or _year_last(row, month_first):
            return found
    return None


def _dates_in(row: str, patterns: list[re.Pattern[str]]) -> Iterator[date]:
    for match in (match for pattern in patterns for match in pattern.finditer(row)):
        if found := _date(match["year"], match["month"], match["day"]):
            yield found


def _year_last(row: str, month_first: bool) -> date | None:
    if not (match := _DAY_FIRST.search(row)):
        return None
    day, month = (match["month"], match["day"]) if month_first else (match["day"], match["month"])
    if len(match["year"]) == 2 and re.search("[一-鿿]", row):  # Chinese tills print 24-03-05 year first.
        return _date(match["day"], match["month"], match["year"])
    return _date(match["year"], month, day) or _date(match["year"], day, month)


def _date(year: str, month: str, day: str) -> date | None:
    number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
    with suppress(ValueError):
        return date(int(year) + 2000 * (len(year) < 4), number, int(day))
    return None
