"""A time that is said against another, from which it takes whatever it leaves unsaid."""

from dataclasses import replace
from datetime import datetime, timedelta

from kairos.errors import Refusal
from kairos.when.clocks import DAY, HOUR, Clock, Length, usual_clock
from kairos.when.days import add_months, date_in_words, monday_of
from kairos.when.future import ParsedTime, resolved
from kairos.when.limits import first_of, with_rule
from kairos.when.parts import PhraseFields
from kairos.when.repeats import Cron, Interval, OnDays, Rule, clock_of, rule_of
from kairos.when.resolving import certain

_DAWN = 5 * HOUR
_EVENING = 18 * HOUR
_NEAR = 3 * HOUR
_UNCLEAR = 5 * HOUR
"""When both readings of 9点 lie further than this from the old time, neither is the likely one."""


def revised(old: ParsedTime, parts: PhraseFields) -> ParsedTime:
    """A new time keeps the days, a new day keeps the time, and 11点 after 晚上10点 is at night."""
    now, rule = parts.now, rule_of(old.repeat)
    keeps_days = not (parts.names_day or parts.repeats or parts.ahead is not None)
    day, clocks = old.at.date(), _clocks_of(old)
    if keeps_days and not rule and clocks and clocks[0] < _NEAR and _may_be_evening(parts):
        day, clocks = day - timedelta(1), (clocks[0] + DAY,)
    if keeps_days and not rule and day >= now.date():
        parts.fix(day)
    # After 下周三, 周四 is that week's.
    is_a_weekday = len(parts.days.weekdays) == 1 and not (
        parts.within or parts.days.nth or parts.repeats or rule
    )
    if is_a_weekday and monday_of(day) > now.date():
        parts.within = (monday_of(day), monday_of(day) + timedelta(6))
    if parts.clocks and len(clocks) == 1:
        is_today = not rule and parts.within == (now.date(), now.date())
        parts.clocks = [_nearest(each, clocks[0], clock_of(now) if is_today else -1) for each in parts.clocks]
    elif not (parts.names_time_of_day or parts.interval or parts.ahead is not None):
        parts.clocks = [Clock(each) for each in clocks]
    if keeps_days and rule:
        return _repeating(old, _at_clocks(rule, parts), now)
    new = resolved(parts)
    return _repeating(old, rule, now) if (rule := rule_of(new.repeat)) else new


def moved(old: ParsedTime, length: Length, sign: int, now: datetime) -> ParsedTime:
    """Earlier for a `sign` of -1, and later for 1."""
    if length.seconds and not old.timed:
        raise Refusal("这件事是几点？带上钟点，我才算得出提前或推后到什么时候。")
    if (rule := rule_of(old.repeat)) is None:
        day = add_months(old.at.date(), sign * length.months) + timedelta(sign * length.days)
        moment = datetime.combine(day, old.at.timetz()).timestamp() + sign * length.seconds
        at = datetime.fromtimestamp(moment, now.tzinfo)
        if at <= now and (old.timed or day < now.date()):
            raise Refusal(f"那就是{date_in_words(at)} {at:%H:%M}，已经过了。要什么时候提醒？")
        return replace(old, at=at)
    if not isinstance(rule, OnDays) or length.months or length.seconds > 12 * HOUR or length.days > 366:
        raise Refusal("请直接说提醒的时间。")
    clocks = tuple(each + sign * length.seconds for each in rule.clocks)
    return _repeating(old, replace(rule, clocks=clocks, shift=rule.shift + sign * length.days), now)


def _repeating(old: ParsedTime, rule: Rule, now: datetime) -> ParsedTime:
    repeat = with_rule(old.repeat, rule, now)
    return replace(old, at=first_of(repeat, now), timed=True, repeat=repeat)


def _clocks_of(old: ParsedTime) -> tuple[int, ...]:
    rule = rule_of(old.repeat)
    if not old.timed or isinstance(rule, Interval):
        return ()
    return rule.clocks if isinstance(rule, OnDays) else (clock_of(old.at),)


def _may_be_evening(parts: PhraseFields) -> bool:
    return any(each.open or each.seconds >= _EVENING for each in parts.clocks)


def _nearest(clock: Clock, old: int, after: int) -> Clock:
    if not clock.open:
        return clock
    readings = [
        each
        for each in (clock.seconds + 12 * HOUR, clock.seconds, clock.seconds + DAY)
        if each > after and (_DAWN <= each <= DAY or abs(each - old) <= _NEAR)
    ]
    if not readings:
        return clock
    nearest = min(readings, key=lambda each: abs(each - old))
    if len(readings) > 1 and abs(nearest - old) > _UNCLEAR:
        hour = clock.seconds // HOUR
        raise Refusal(f"是{hour}点还是{hour + 12}点？请带上上午、下午或晚上再说一次。")
    return Clock(nearest)


def _at_clocks(rule: Rule, parts: PhraseFields) -> Rule:
    clocks = sorted({certain(each) - parts.lead for each in parts.clocks or [usual_clock(parts.period)]})
    if isinstance(rule, OnDays) and (len(clocks) > 1 or len(rule.clocks) == 1):
        return replace(rule, clocks=tuple(clocks))
    if isinstance(rule, Cron) and len(clocks) == 1 and 0 <= clocks[0] < DAY:
        minute, hour, days = rule.expression.split(maxsplit=2)
        if (minute + hour).isdigit():
            return Cron(f"{clocks[0] % HOUR // 60} {clocks[0] // HOUR} {days}")
    raise Refusal("它是重复的，一天不止一次。请把新的时间说全，例如：每天早上9点和晚上8点。")
