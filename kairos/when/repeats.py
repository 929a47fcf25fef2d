"""Repeating schedules. Each gives its first occurrence after a timestamp, or None if it has no more."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, Literal

from kairos.when.days import Days, monday_of

Unit = Literal["day", "week", "month", "year"]
_CRON_WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
_YEAR = timedelta(366)


def instant(day: date, seconds: int, zone: tzinfo | None) -> float:
    """A wall time. One that daylight saving repeats is its first; one that it skips comes an hour later."""
    return (datetime.combine(day, time(), zone) + timedelta(seconds=seconds)).timestamp()


@dataclass(frozen=True)
class OnDays:
    days: Days
    clocks: tuple[int, ...]
    """Seconds after the day's start, ascending. 晚上1点 lies past its end."""
    start: date
    unit: Unit = "day"
    step: int = 1
    """Every `step`-th `unit`, counted from `start`."""
    shift: int = 0
    """Days added to each, as in 月底前两天."""
    kind: Literal["days"] = "days"

    def after(self, moment: float, zone: tzinfo | None) -> float | None:
        shift = timedelta(self.shift)
        first = max(self.start, datetime.fromtimestamp(moment, zone).date() - shift - timedelta(1))
        for day in self.days.between(first, first + 10 * _YEAR):
            if (self._ordinal(day) - self._ordinal(self.start)) % self.step == 0:
                instants = [instant(day + shift, clock, zone) for clock in self.clocks]
                if ahead := [each for each in instants if each > moment]:
                    return min(ahead)
        return None

    def _ordinal(self, day: date) -> int:
        return {
            "day": day.toordinal(),
            "week": monday_of(day).toordinal() // 7,
            "month": day.year * 12 + day.month,
            "year": day.year,
        }[self.unit]


@dataclass(frozen=True)
class Interval:
    seconds: int
    start: float
    kind: Literal["interval"] = "interval"

    def after(self, moment: float, zone: tzinfo | None) -> float | None:
        from apscheduler.triggers.interval import IntervalTrigger

        start = datetime.fromtimestamp(self.start, UTC)
        return _next(IntervalTrigger(seconds=self.seconds, start_date=start, timezone=UTC), moment)


@dataclass(frozen=True)
class Cron:
    expression: str
    kind: Literal["cron"] = "cron"

    def after(self, moment: float, zone: tzinfo | None) -> float | None:
        """Raises ValueError for a malformed expression."""
        # The triggers step through wall time, posing as UTC, so that daylight saving repeats and skips none.
        triggers = self._triggers()
        wall = datetime.fromtimestamp(moment, zone).replace(tzinfo=UTC).timestamp()
        while ahead := [each for trigger in triggers if (each := _next(trigger, wall))]:
            wall = min(ahead)
            if (found := datetime.fromtimestamp(wall, UTC).replace(tzinfo=zone).timestamp()) > moment:
                return found
        return None

    def _triggers(self) -> list[Any]:
        from apscheduler.triggers.cron import CronTrigger

        minute, hour, day, month, weekday = self.expression.replace("?", "*").split()
        # Cron takes a day that matches either field when both are set; APScheduler wants both.
        either = "*" not in (day[0], weekday[0])
        days = [(day, "*"), ("*", weekday)] if either else [(day, weekday)]
        fixed = {"minute": minute, "hour": hour, "month": month, "timezone": UTC, "end_date": "2200-01-01"}
        return [
            CronTrigger(day="last" if day == "l" else day, day_of_week=_weekday_names(weekday), **fixed)
            for day, weekday in days
        ]


Repeat = OnDays | Interval | Cron


def _next(trigger: Any, moment: float) -> float | None:
    found = trigger.get_next_fire_time(None, datetime.fromtimestamp(int(moment) + 1, UTC))
    return float(found.timestamp()) if found else None


def _weekday_names(field: str) -> str:
    """Cron's 0 and 7 are Sunday, while APScheduler's 0 is Monday. Names mean the same to both."""
    for position, name in enumerate(_CRON_WEEKDAYS):
        field = field.replace(name, str(position))
    names = set()
    for part in field.replace("*", "0-6").split(","):
        if not (match := re.fullmatch("([0-7])(?:-([0-7]))?(?:/([1-7]))?", part)):
            raise ValueError(part)
        first, last = int(match[1]), int(match[2] or (7 if match[3] else match[1]))
        days = range(first, last + (8 if last < first else 1), int(match[3] or 1))
        names |= {_CRON_WEEKDAYS[day % 7] for day in days}
    return ",".join(sorted(names))
