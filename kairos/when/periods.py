"""The days that a search or a total covers: 上周, 2026-03, 上季度, 10月到12月."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from kairos.errors import Refusal
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.when import past
from kairos.when.days import whole_months
from kairos.when.numerals import number

_MONTH = regex(r"(?<!\d)(\d{4})[-/.](\d\d?)(?![-/.\d])")
_DAY = regex(r"(?<!\d)(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?:[日号]|t[\d:.+z-]*|(?!\d))")
_PART_OF_YEAR = regex(
    r"(?P<year>\d{4}年|今年|去年)?的?(?:第?(?P<quarter>[一二三四1-4])季度|(?<![a-z])q(?P<q>[1-4])(?!\d)"
    r"|(?P<half>[上下])半年)|(?P<which>上|这|本)个?季度"
)
_UNTIL = regex(r"\s*(?:到|至|~|—+|\.\.|(?<=[月日号])-)\s*")
_SHORT_FORMS = {
    r"(\d{4})": r"\1年",
    r"(\d{4})(\d\d)": r"\1-\2",
    r"(\d{4})(\d\d)(\d\d)": r"\1-\2-\3",
    r"(\d\d?)[-/.](\d\d?)": r"\1月\2日",
}
"""Among other words, these may be an amount or an order's number."""


@dataclass(frozen=True)
class Period:
    since: date
    until: date
    """Both days are included."""


def named(text: str, now: datetime) -> Period | None:
    """For a text that is a period and nothing else."""
    text = fold(text[:100]).strip()
    for pattern, spelled in _SHORT_FORMS.items():
        text = re.sub(f"^{pattern}$", spelled, text)
    period, rest = take(text, now)
    return None if rest.strip(" 的份") else period


def take(text: str, now: datetime) -> tuple[Period | None, str]:
    """The period in a folded text, and the other words. One that cannot be is refused."""
    parts = _UNTIL.split(text, 1)
    if len(parts) == 2 and (start := _days(parts[0], now)):
        # In 2024年10月到12月 the year holds for both.
        year = re.search(r"\d{4}年|去年|前年", parts[0])
        end = (year and _days(year[0] + parts[1], now)) if re.match(r"\d\d?月", parts[1]) else None
        if end := end or _days(parts[1], now):
            if end[1] < start[0]:
                raise Refusal("起止日期反了，请带上年份再说一次。")
            return Period(start[0], end[1]), f"{start[2]} {end[2]}"
    found = _days(text, now)
    return (Period(found[0], found[1]), found[2]) if found else (None, text)


def _days(text: str, now: datetime) -> tuple[date, date, str] | None:
    with suppress(ValueError):
        if found := _DAY.search(text):
            day = date(*map(int, found.groups()))
            return day, day, text.replace(found[0], " ")
        if found := _MONTH.search(text):
            return *whole_months(date(int(found[1]), int(found[2]), 1)), text.replace(found[0], " ")
        if found := _PART_OF_YEAR.search(text):
            return *_part_of_year(found, now.date()), text.replace(found[0], " ")
    if span := past.span(text, now):
        rest = past.without_date(text)
        # A second period would otherwise be dropped in silence.
        if rest.count(" ") - text.count(" ") > 1:
            raise Refusal("一次只能看一段时间。连着的几个月可以写成：10月到11月")
        return span[0].date(), span[1].date() - timedelta(1), rest
    if past.without_date(text) != text or _MONTH.search(text):
        raise Refusal("这个日期不存在，或者还没到。")
    return None


def _part_of_year(found: re.Match[str], today: date) -> tuple[date, date]:
    if found["which"]:
        year, quarter = divmod(today.year * 4 + (today.month - 1) // 3 - (found["which"] == "上"), 4)
        return whole_months(date(year, 3 * quarter + 1, 1), 3)
    written = found["year"] or "今年"
    year = {"今年": today.year, "去年": today.year - 1}.get(written) or int(written[:4])
    if found["half"]:
        return whole_months(date(year, 1 if found["half"] == "上" else 7, 1), 6)
    return whole_months(date(year, 3 * number(found["quarter"] or found["q"]) - 2, 1), 3)
