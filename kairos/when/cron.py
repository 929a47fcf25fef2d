"""What the five fields of a cron expression stand for."""

import re
from typing import NamedTuple

WEEKDAY_NAMES = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
LAST_DAY = -1


class CronFields(NamedTuple):
    minutes: list[int]
    hours: list[int]
    days: list[int]
    months: list[int]
    weekdays: list[int]
    """Sunday is 0."""
    either: bool
    """Cron takes a day that matches `days` or `weekdays` when both are set, and else one that fits both."""


def expand(expression: str) -> CronFields:
    """Raises ValueError for a malformed expression."""
    minute, hour, day, month, weekday = expression.replace("?", "*").split()
    return CronFields(
        minutes=_values(minute, 0, 59),
        hours=_values(hour, 0, 23),
        days=[LAST_DAY] if day == "l" else _values(day, 1, 31),
        months=_values(_numbered(month, _MONTH_NAMES, 1), 1, 12),
        weekdays=_values(_numbered(weekday, WEEKDAY_NAMES, 0), 0, 7, size=7),
        either="*" not in (day[0], weekday[0]),
    )


def _numbered(field: str, names: tuple[str, ...], first: int) -> str:
    return re.sub("[a-z]+", lambda name: str(names.index(name[0]) + first), field)


def _values(field: str, lowest: int, highest: int, size: int = 0) -> list[int]:
    """`size` is how many values differ: for weekdays, 7 is 0 again."""
    size = size or highest - lowest + 1
    values: set[int] = set()
    for part in field.replace("*", f"{lowest}-{highest}").split(","):
        if not (match := re.fullmatch("([0-9]{1,2})(?:-([0-9]{1,2}))?(?:/([0-9]{1,2}))?", part)):
            raise ValueError(part)
        first, step = int(match[1]), int(match[3] or 1)
        last = int(match[2] or (highest if match[3] else first))
        # A longer step, such as */90 minutes, would not mean what it seems to.
        if not (lowest <= first <= highest and lowest <= last <= highest and 1 <= step <= size):
            raise ValueError(part)
        if last < first:
            last += size
        values.update((each - lowest) % size + lowest for each in range(first, last + 1, step))
    return sorted(values)
