"""Repeating schedules. Each gives its first occurrence after a timestamp, or None if it has no more."""

from bisect import bisect
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from math import ceil, inf
from typing import Literal

from kairos.when import cron
from kairos.when.clocks import DAY, HOUR
from kairos.when.days import Days, monday_of

Unit = Literal["day", "week", "month", "year"]
FURTHEST_REPEAT = 10 * 366 * DAY
_MOST_SKIPPED = 400
_YEAR = timedelta(366)
_RAREST_CRON_DAYS = 40 * 366  # 29 February on one weekday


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
        return self.start + self.seconds * max(0, ceil((int(moment) + 1 - self.start) / self.seconds))


@dataclass(frozen=True)
class Cron:
    expression: str
    kind: Literal["cron"] = "cron"

    def after(self, moment: float, zone: tzinfo | None) -> float | None:
        """Raises ValueError for a malformed expression."""
        fields, now = cron.expand(self.expression), datetime.fromtimestamp(moment, zone)
        clocks = fields.clocks
        for day in filter(fields.holds, (now.date() + timedelta(each) for each in range(_RAREST_CRON_DAYS))):
            # By wall time, so that daylight saving repeats and skips none.
            for clock in clocks[bisect(clocks, clock_of(now)) :] if day == now.date() else clocks:
                if (found := instant(day, clock, zone)) > moment:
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
