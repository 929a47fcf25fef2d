"""China's calendars: lunar months, solar terms and official working days. Their libraries load on use."""

from datetime import date, timedelta
from functools import cache
from importlib import import_module
from typing import NamedTuple

TERMS = (
    "立春|雨水|惊蛰|春分|清明|谷雨|立夏|小满|芒种|夏至|小暑|大暑|"
    "立秋|处暑|白露|秋分|寒露|霜降|立冬|小雪|大雪|冬至|小寒|大寒"
)


class Month(NamedTuple):
    first: date
    number: int
    length: int
    leap: bool = False
    doubled: bool = False
    """Whether a leap month of the same number follows."""


@cache
def load() -> None:
    """Import the libraries behind every schedule. Call it before a transaction, which would wait for them."""
    for name in ("lunar_python", "apscheduler.triggers.cron", "apscheduler.triggers.interval"):
        import_module(name)
    _arrangements(date.today().year)


def lunar_month(day: date) -> Month:
    return next(month for month in reversed(_lunar_months(day.year)) if month.first <= day)


@cache
def _lunar_months(year: int) -> list[Month]:
    """Every lunar month that touches the Gregorian year."""
    from lunar_python import LunarYear, Solar

    months = []
    for lunar_year in map(LunarYear.fromYear, (year - 1, year)):
        for month in lunar_year.getMonthsInYear():
            first = date.fromisoformat(Solar.fromJulianDay(month.getFirstJulianDay()).toYmd())
            doubled = month.getMonth() == lunar_year.getLeapMonth()
            months.append(Month(first, abs(month.getMonth()), month.getDayCount(), month.isLeap(), doubled))
    return months


@cache
def solar_term(name: str, year: int) -> date:
    from lunar_python import Lunar

    # A year's table starts with the winter before, and spells its own last terms in pinyin.
    table = Lunar.fromYmd(year, 6, 1).getJieQiTable()
    return date.fromisoformat(table["DONG_ZHI" if name == "冬至" else name].toYmd())


def is_workday(day: date) -> bool:
    days_off, made_up = _arrangements(day.year)
    return day in made_up or (day.weekday() < 5 and day not in days_off)


def workdays_known(year: int) -> bool:
    return bool(_arrangements(year)[1])


def add_workdays(day: date, count: int) -> date:
    while count:
        day += timedelta(1)
        count -= is_workday(day)
    return day


@cache
def _arrangements(year: int) -> tuple[frozenset[date], frozenset[date]]:
    """The days off and the weekend days worked. Both are empty until the year's notice is published."""
    import holidays

    calendar = holidays.country_holidays("CN", years=year)
    made_up = frozenset(day for day in calendar.weekend_workdays if day.year == year)
    return frozenset(calendar) if made_up else frozenset(), made_up
