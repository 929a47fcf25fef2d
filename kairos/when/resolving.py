"""Turns the parts of a phrase into a time, or into the question that has to be answered first."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta

from kairos.errors import Refusal
from kairos.when.clocks import DAY, HOUR, Clock, usual_clock
from kairos.when.days import Days, date_in_words, weekday_in_words, whole_months
from kairos.when.parts import PhraseFields
from kairos.when.repeats import Interval, OnDays, Rule, clock_of, instant

USUAL_CLOCK = Clock(9 * HOUR)
"""For a day that is named with no time."""
_EARLIEST_MORNING = 7 * HOUR
"""明天9点 is in the morning, but 明天3点 may be either."""
_JUST_MISSED = 6 * HOUR
"""早上8点 is tomorrow's when said at night, but may be a slip when said at nine."""
_FURTHEST_YEARS = 100
SMALL_HOURS = 5
"""Before this hour, the owner may not have slept yet, and then 明天 is the day that has begun."""


def resolve(parts: PhraseFields, now: datetime) -> tuple[float, Rule | None]:
    if parts.interval or parts.ahead is not None:
        if parts.names_day or parts.clocks or parts.period or parts.every or parts.shift:
            raise Refusal(
                "按分钟或小时算的时间不能再带日期或钟点。请直接说几点，或者这样说：工作日9点到18点每小时。"
            )
        if not (seconds := parts.interval or parts.ahead) or seconds > _FURTHEST_YEARS * 366 * DAY:
            raise Refusal("要过多久？请说一个 100 年以内的时长。")
        first = float(int(now.timestamp()) + seconds)
        return first, Interval(seconds, first) if parts.interval else None
    clocks = parts.clocks or [usual_clock(parts.period) if parts.period else USUAL_CLOCK]
    if parts.every:
        return _repeat(parts, clocks, now)
    if len(clocks) > 1 or len(parts.days.days) > 1 or len(parts.days.weekdays) > 1:
        raise Refusal("这里有不止一个时间。请分开设；要重复的话在前面加“每天”“每周”或“每月”。")
    if parts.says_tomorrow and now.hour < SMALL_HOURS:
        if not re.fullmatch("一?大?清?[早晨][上晨间]?", parts.period) or clocks[0].seconds <= clock_of(now):
            today, tomorrow = (date_in_words(parts.today + timedelta(each)) for each in (0, 1))
            raise Refusal(f"现在是凌晨，“明天”是指今天（{today}），还是{tomorrow}？")
        parts.fix(parts.today)
    if parts.zone:
        now = now.astimezone(parts.zone)
    day = _day(parts, clocks[0], now) + timedelta(parts.shift) if parts.names_day else None
    return _moment(parts, day, clocks[0], now), None


def span(parts: PhraseFields, now: datetime) -> tuple[date, date]:
    """The first and last day of 下周, 3月 or 明年. For a single day, that day twice."""
    if parts.days == Days() and not parts.shift and parts.names_day:
        return _window(parts)
    if parts.days.month and parts.days == Days(month=parts.days.month):
        year = parts.year or parts.today.year + (parts.days.month < parts.today.month)
        return whole_months(date(year, parts.days.month, 1))
    # With the day's last second, 到周三为止 is today when it is said on a Wednesday.
    late = Clock(DAY - 1)
    day = _day(replace(parts, clocks=[late]), late, now) + timedelta(parts.shift)
    return day, day


def _day(parts: PhraseFields, clock: Clock, now: datetime) -> date:
    days, today = parts.days, parts.today
    if not (parts.is_fixed or days.days or days.term or days.nth or (days.weekdays and not days.month)):
        raise Refusal("具体是哪一天？")
    if (days.lunar and parts.within) or (days.weekdays and parts.year and not days.month):
        raise Refusal("具体是几月几日？")
    first, last = _window(parts)
    if (last if parts.within else first).year > today.year + _FURTHEST_YEARS or first.year < 1970:
        raise Refusal(f"{first.year} 年太远了，请再看一下年份。")
    if days.lunar and days.month == 12 and days.days == (30,):
        days = replace(days, lenient=True)
    earliest = max(first, today)
    if days.weekdays and not (days.nth or parts.within):
        # Said on a Friday, 周五 is a week away, unless it comes with a time that is still ahead.
        still_ahead = instant(today, clock.seconds, now.tzinfo) > now.timestamp()
        earliest += timedelta(0 if still_ahead and (parts.clocks or parts.period) else 1)
    day = next(days.between(earliest, last), None) or next(days.between(first, min(last, today)), None)
    if day is None:
        raise ValueError("no such day")
    if parts.said_weekdays and day.weekday() not in parts.said_weekdays:
        raise Refusal(f"{date_in_words(day)}是{weekday_in_words(day)}，和你说的对不上。是哪一天？")
    return day


def _window(parts: PhraseFields) -> tuple[date, date]:
    if parts.within:
        return parts.within
    if not parts.year:
        # A given leap month can be decades away; eight years always hold a 29 February.
        return parts.today, parts.today + timedelta(366 * (20 if parts.days.leap else 9))
    if parts.days.lunar and parts.days.month >= 11:
        # A lunar year ends in the next Gregorian one, yet 2027年除夕 is the one early in 2027.
        early = parts.is_festival or parts.year == parts.today.year
        return date(parts.year, 1 if early else 3, 1), date(parts.year + 1, 2, 28)
    return date(parts.year, 1, 1), date(parts.year, 12, 31)


def _moment(parts: PhraseFields, day: date | None, clock: Clock, now: datetime) -> float:
    today, present = now.date(), now.timestamp()

    def on(day: date, seconds: int) -> float:
        return instant(day, seconds, now.tzinfo) - parts.lead

    if day is None or day == today:
        # In the small hours, 今晚1点 is still the night that began yesterday.
        last_night = [on(today - timedelta(1), clock.seconds)] if not parts.days.days else []
        readings = [
            *last_night,
            on(today, clock.seconds),
            *[on(today, clock.seconds + 12 * HOUR)] * clock.open,
        ]
        if ahead := [each for each in readings if each > present]:
            return ahead[0]
        if day is None and present - on(today, clock.seconds) > _JUST_MISSED:
            return on(today + timedelta(1), certain(clock))
        if not parts.clocks:
            return on(today, clock.seconds)
    elif day > today and (moment := on(day, certain(clock))) > present:
        return moment
    passed = datetime.fromtimestamp(on(day or today, clock.seconds), now.tzinfo)
    time = f" {passed:%H:%M} " if parts.clocks else ""
    raise Refusal(f"{date_in_words(passed, today)}{time}已经过了。你指的是什么时候？")


def certain(clock: Clock) -> int:
    """Its seconds. An hour that may as well be in the afternoon is asked about."""
    if clock.open and clock.seconds < _EARLIEST_MORNING:
        hour = clock.seconds // HOUR
        raise Refusal(f"是{'早上' if hour > 4 else '凌晨'}{hour}点还是下午{hour}点？请带上再说一次。")
    return clock.seconds


def _repeat(parts: PhraseFields, clocks: list[Clock], now: datetime) -> tuple[float, Rule]:
    assert parts.every
    days = replace(parts.days, lenient=True)
    if parts.within or parts.year or parts.said_weekdays or parts.zone:
        raise Refusal("重复的时间不能再带具体的日期或时区。例如：每周五下午3点、每月15号。")
    if parts.every == "week" and parts.step > 1 and days == Days(lenient=True):
        days = replace(days, weekdays=(parts.today.weekday(),))
    if question := _what_is_missing(parts.every, days):
        raise Refusal(question)
    seconds = tuple(sorted({certain(clock) - parts.lead for clock in clocks}))
    repeat = OnDays(days, seconds, parts.today - timedelta(max(0, parts.shift)), parts.every, 1, parts.shift)
    if (first := repeat.after(now.timestamp(), now.tzinfo)) is None:
        raise ValueError("no such day")
    if parts.step > 1:
        start = datetime.fromtimestamp(first - seconds[0] // DAY * DAY, now.tzinfo).date()
        repeat = replace(repeat, start=start - timedelta(parts.shift), step=parts.step)
    return first, repeat


def _what_is_missing(unit: str, days: Days) -> str | None:
    if days.month and days.days:
        # A leap year, so that only a day which never comes is refused.
        date(2000, 1 if days.lunar else days.month, max(1, *days.days))
    if unit == "week" and not (days.weekdays or days.working is not None):
        return "每周的周几？"
    if unit == "month" and not (days.days or days.nth):
        return "每月的几号？"
    if unit == "year" and not (days.term or (days.month and (days.days or days.nth))):
        return "每年的几月几日？"
    return None
