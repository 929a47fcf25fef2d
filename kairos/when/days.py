"""A set of days, such as 周五, 农历八月十五 or 每月最后一个工作日. A single date is the next of its set."""

import calendar
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from kairos.when.calendars import Month, is_workday, lunar_month, solar_term

WEEKDAY_NUMERALS = "一二三四五六日"


@dataclass(frozen=True)
class Days:
    """Repeating reminders store these fields by name."""

    month: int = 0
    days: tuple[int, ...] = ()
    """Days of the month; -1 is the last."""
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    working: bool | None = None
    nth: int = 0
    """Which of the month's matching weekdays or working days; -1 is the last."""
    lunar: bool = False
    leap: bool = False
    term: str = ""
    lenient: bool = False
    """Whether a month's last day stands in for one it lacks, and a plain month for a missing leap one."""

    def between(self, first: date, last: date) -> Iterator[date]:
        span = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
        return (day for day in span if self.holds(day))

    def holds(self, day: date) -> bool:
        if self.term:
            return day == solar_term(self.term, day.year)
        month = lunar_month(day) if self.lunar else _solar_month(day)
        if self.month and not self._is_month(month):
            return False
        if self.days and (day - month.first).days + 1 not in (self._place(each, month) for each in self.days):
            return False
        if not self._is_kind(day):
            return False
        if not self.nth:
            return True
        alike = list(filter(self._is_kind, (month.first + timedelta(each) for each in range(month.length))))
        return self.nth in (alike.index(day) + 1, alike.index(day) - len(alike))

    def _is_month(self, month: Month) -> bool:
        stands_in = self.lenient and self.leap and not month.doubled
        return month.number == self.month and (month.leap == self.leap or stands_in)

    def _place(self, day: int, month: Month) -> int:
        if day < 0:
            return month.length + 1 + day
        return min(day, month.length) if self.lenient else day

    def _is_kind(self, day: date) -> bool:
        if self.weekdays and day.weekday() not in self.weekdays:
            return False
        return self.working is None or is_workday(day) == self.working


def _solar_month(day: date) -> Month:
    return Month(day.replace(day=1), day.month, calendar.monthrange(day.year, day.month)[1])


def add_months(day: date, count: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    first = date(year, month + 1, 1)
    return first.replace(day=min(day.day, _solar_month(first).length))


def whole_months(first: date, count: int = 1) -> tuple[date, date]:
    """The first and the last day of `count` months, from the one that holds `first`."""
    first = first.replace(day=1)
    return first, add_months(first, count) - timedelta(1)


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def date_in_words(day: date, today: date | None = None) -> str:
    """As in 3月5日. Given `today`, a day of another year names it."""
    year = f"{day.year}年" if today and day.year != today.year else ""
    return f"{year}{day.month}月{day.day}日"


def weekday_in_words(day: date) -> str:
    return f"周{WEEKDAY_NUMERALS[day.weekday()]}"


_SOLAR = {
    "元旦|新年": (1, 1),
    "情人节": (2, 14),
    "女生节": (3, 7),
    "妇女节|女神节|三八节": (3, 8),
    "植树节": (3, 12),
    "白色情人节": (3, 14),
    "消费者权益日": (3, 15),
    "愚人节": (4, 1),
    "地球日": (4, 22),
    "读书日": (4, 23),
    "劳动节|五一": (5, 1),
    "青年节": (5, 4),
    "护士节": (5, 12),
    "儿童节|六一": (6, 1),
    "环境日": (6, 5),
    "建党节": (7, 1),
    "建军节": (8, 1),
    "教师节": (9, 10),
    "国庆": (10, 1),
    "程序员节": (10, 24),
    "万圣节|万圣夜": (10, 31),
    "记者节": (11, 8),
    "光棍节|双十一|双11": (11, 11),
    "双十二|双12": (12, 12),
    "平安夜|圣诞夜": (12, 24),
    "圣诞": (12, 25),
    "跨年夜": (12, 31),
}
_LUNAR = {
    "春节|过年|农历新年": (1, 1),
    "元宵|上元节": (1, 15),
    "龙抬头": (2, 2),
    "上巳节": (3, 3),
    "端午|端阳节": (5, 5),
    "七夕|七夕情人节|乞巧节": (7, 7),
    "中元节": (7, 15),
    "中秋": (8, 15),
    "重阳": (9, 9),
    "寒衣节": (10, 1),
    "下元节": (10, 15),
    "腊八": (12, 8),
    "小年|北方小年": (12, 23),
    "南方小年": (12, 24),
    "除夕|除夕夜|大年三十|年三十|大年夜": (12, -1),
}
FESTIVALS = {
    name: Days(month, (day,), lunar=table is _LUNAR)
    for table in (_SOLAR, _LUNAR)
    for names, (month, day) in table.items()
    for name in names.split("|")
} | {
    "母亲节": Days(5, weekdays=(6,), nth=2),
    "父亲节": Days(6, weekdays=(6,), nth=3),
    "感恩节": Days(11, weekdays=(3,), nth=4),
}
