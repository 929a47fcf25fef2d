"""Repeating schedules. Each gives its first occurrence after a timestamp, or None if it has no more."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from math import inf
from typing import Any, Literal

from kairos.when import cron
from kairos.when.clocks import DAY, HOUR
from kairos.when.days import Days, monday_of

Unit = Literal["day", "week", "month", "year"]
FURTHEST_REPEAT = 10 * 366 * DAY
_MOST_SKIPPED = 400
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
        triggers = _triggers(self.expression)
        wall = datetime.fromtimestamp(moment, zone).replace(tzinfo=UTC).timestamp()
        while ahead := [each for trigger in triggers if (each := _next(trigger, wall))]:
            wall = min(ahead)
            if (found := datetime.fromtimestamp(wall, UTC).replace(tzinfo=zone).timestamp()) > moment:
                return found
        return None


Rule = OnDays | Interval | Cron


@dataclass(frozen=True)
class Limited:
    """A rule that starts later, ends, or leaves days out."""

    rule: Rule
    since: float = 0
    last_day: date | None = None
    until: float | None = None
    count: int = 0
    """How many times were asked for. `until` then lies between the last of them and the next."""
    skipped: tuple[Days, ...] = ()
    skipped_dates: tuple[date, ...] = ()
    until_done: bool = False
    """Whether finishing one occurrence ends them all."""
    kind: Literal["limited"] = "limited"

    def after(self, moment: float, zone: tzinfo | None) -> float | None:
        moment = max(moment, self.since - 1)
        horizon = min(self.until or inf, moment + FURTHEST_REPEAT)
        for _ in range(_MOST_SKIPPED):
            if (found := self.rule.after(moment, zone)) is None or found > horizon:
                return None
            day = self.day_of(found, zone)
            if self.last_day and day > self.last_day:
                return None
            if day not in self.skipped_dates and not any(each.holds(day) for each in self.skipped):
                return found
            moment = max(found, instant(day, DAY, zone) - 1)
        return None

    def day_of(self, moment: float, zone: tzinfo | None) -> date:
        """Friday's 晚上12点 counts as Friday."""
        local = datetime.fromtimestamp(moment, zone)
        is_night = isinstance(self.rule, OnDays) and clock_of(local) + DAY in self.rule.clocks
        return local.date() - timedelta(is_night)


Repeat = Rule | Limited


def rule_of(repeat: Repeat | None) -> Rule | None:
    return repeat.rule if isinstance(repeat, Limited) else repeat


def clock_of(moment: datetime) -> int:
    """Seconds after the day's start."""
    return moment.hour * HOUR + moment.minute * 60 + moment.second


@lru_cache(maxsize=64)
def _triggers(expression: str) -> list[Any]:
    from apscheduler.triggers.cron import CronTrigger

    fields = cron.expand(expression)
    day = "last" if fields.days == [cron.LAST_DAY] else _listed(fields.days)
    # Cron's 0 is Sunday, while APScheduler's is Monday. Names mean the same to both.
    weekday = ",".join(cron.WEEKDAY_NAMES[each] for each in fields.weekdays)
    # APScheduler wants both fields to match.
    days = [(day, "*"), ("*", weekday)] if fields.either else [(day, weekday)]
    return [
        CronTrigger(
            minute=_listed(fields.minutes),
            hour=_listed(fields.hours),
            day=day,
            month=_listed(fields.months),
            day_of_week=weekday,
            timezone=UTC,
            end_date="2200-01-01",
        )
        for day, weekday in days
    ]


def _next(trigger: Any, moment: float) -> float | None:
    found = trigger.get_next_fire_time(None, datetime.fromtimestamp(int(moment) + 1, UTC))
    return float(found.timestamp()) if found else None


def _listed(values: list[int]) -> str:
    return ",".join(map(str, values))
