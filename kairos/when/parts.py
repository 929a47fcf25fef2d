"""What each part of a time phrase says. The functions read the matches of `grammar`'s patterns."""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from kairos.errors import Refusal
from kairos.when.calendars import add_workdays
from kairos.when.clocks import DAY, HOUR, Clock, Length, read_clock, read_length
from kairos.when.days import FESTIVALS, Days, add_months, monday_of, whole_months
from kairos.when.numerals import SMALL, number
from kairos.when.repeats import Unit

Match = re.Match[str]

NAMED_YEARS = {"今年": 0, "本年": 0, "明年": 1, "来年": 1, "大后年": 3, "后年": 2, "去年": -1, "前年": -2}
NAMED_DAYS = {
    "今儿个?|今个儿?|今[天日]|本日": 0,
    "明儿个?|明个儿?|听日|明[天日]|次日": 1,
    "后儿个?|后[天日]": 2,
    "大后[天日儿]": 3,
    "大大后天": 4,
    "昨儿个?|昨[天日]": -1,
    "前天": -2,
    "大前天": -3,
}


@dataclass
class PhraseFields:
    now: datetime
    days: Days = field(default_factory=Days)
    year: int = 0
    within: tuple[date, date] | None = None
    """The first and last day that the phrase allows, as for 下周 or 明天."""
    every: Unit | None = None
    step: int = 1
    interval: int = 0
    ahead: int | None = None
    """Seconds from now."""
    said_weekdays: tuple[int, ...] = ()
    """Named after a date, which has to agree."""
    is_festival: bool = False
    calendar: str = ""
    shift: int = 0
    period: str = ""
    clocks: list[Clock] = field(default_factory=list)
    lead: int = 0
    zone: tzinfo | None = None
    says_tomorrow: bool = False

    def narrow(self, **fields: Any) -> None:
        self.days = replace(self.days, **fields)

    def fix(self, day: date) -> None:
        self.within = (day, day)

    @property
    def today(self) -> date:
        return self.now.date()

    @property
    def is_past(self) -> bool:
        return bool(self.within and self.within[1] < self.today) or 0 < self.year < self.today.year

    @property
    def names_day(self) -> bool:
        return self.days != Days() or bool(self.within or self.year)

    @property
    def names_time_of_day(self) -> bool:
        return bool(self.clocks or self.period)

    @property
    def repeats(self) -> bool:
        return bool(self.every or self.interval)

    @property
    def is_fixed(self) -> bool:
        return self.within is not None and self.within[0] == self.within[1]


def nothing(parts: PhraseFields, match: Match) -> None:
    """The end of a range: a reminder is for its start."""


def calendar(parts: PhraseFields, match: Match) -> None:
    parts.calendar = match[0]
    parts.narrow(lunar=match[0][0] in "农阴旧")


def every(parts: PhraseFields, match: Match) -> None:
    units: dict[Unit, str] = {"year": "年", "month": "月", "week": "隔$|周|星期|礼拜"}
    parts.every = next((unit for unit, sign in units.items() if re.search(sign, match[0])), "day")
    parts.step = 2 if match[0].startswith("隔") else 1


def every_length(parts: PhraseFields, match: Match) -> None:
    written = match["length"]
    length = read_length(written) if re.match("[^个小钟分]", written) else read_length(f"一{written}")
    if length.seconds or not (length.days or length.months):
        parts.interval = length.seconds + length.days * DAY
        if parts.interval < 60 or length.months:
            raise Refusal("重复的间隔最短是 1 分钟，按月重复则要说几号。")
    elif length.months:
        parts.every, parts.step = (
            ("month", length.months) if length.months % 12 else ("year", length.months // 12)
        )
    else:
        in_weeks = re.search("周|星期|礼拜", written) and length.days % 7 == 0
        parts.every, parts.step = ("week", length.days // 7) if in_weeks else ("day", length.days)
    if parts.every and parts.step == 1 and "隔" in match[0]:
        parts.step = 2


def ahead(parts: PhraseFields, match: Match) -> None:
    length = read_length(match["length"] or match["after"])
    day = add_months(parts.today, length.months) + timedelta(length.days)
    if length.seconds or length == Length():
        parts.ahead = (day - parts.today).days * DAY + length.seconds
    else:
        parts.fix(day)


def workdays_ahead(parts: PhraseFields, match: Match) -> None:
    if (count := number(match["count"] or "1")) > 366:
        raise Refusal("工作日最多往后数 366 个，请直接说日期。")
    parts.fix(add_workdays(parts.today, count))


def year(parts: PhraseFields, match: Match) -> None:
    written = number(match["year"])
    parts.year = written + 2000 if written < 100 else written


def named_year(parts: PhraseFields, match: Match) -> None:
    parts.year = parts.today.year + NAMED_YEARS[match["word"]]


def month(parts: PhraseFields, match: Match) -> None:
    written = match["month"] or "正"
    value = {"正": 1, "元": 1, "冬": 11, "腊": 12}.get(written) or number(written)
    if not 1 <= value <= 12:
        raise ValueError(written)
    leap = bool(match["leap"])
    parts.narrow(month=value, leap=leap, lunar=parts.days.lunar or leap or written in "正冬腊")


def _how_far(word: str) -> int:
    return word.count("下") + word.count("次") - word.count("上")


def relative_month(parts: PhraseFields, match: Match) -> None:
    parts.within = whole_months(add_months(parts.today, _how_far(match[0])))


def relative_week(parts: PhraseFields, match: Match) -> None:
    monday = monday_of(parts.today) + timedelta(weeks=_how_far(match[0]))
    parts.within = (monday, monday + timedelta(6))


def numeric_date(parts: PhraseFields, match: Match) -> None:
    if "year" in match.groupdict():
        year(parts, match)
    if not int(match["month"]):
        raise ValueError(match[0])
    parts.narrow(month=int(match["month"]), days=(int(match["day"]),))


def named_day(parts: PhraseFields, match: Match) -> None:
    word = match["word"] if len(match["word"]) > 1 else f"{match['word']}天"
    count = next(count for names, count in NAMED_DAYS.items() if re.fullmatch(names, word))
    parts.fix(parts.today + timedelta(count))
    parts.says_tomorrow = count == 1


def festival(parts: PhraseFields, match: Match) -> None:
    parts.days, parts.is_festival = FESTIVALS[match["name"]], True
    parts.period = (
        "晚上" if match["name"].endswith("夜") and re.match(SMALL, match.string[match.end() :]) else ""
    )


def term(parts: PhraseFields, match: Match) -> None:
    parts.days = Days(term=match["name"])


def days(parts: PhraseFields, match: Match) -> None:
    written = sorted(set(map(number, re.findall(f"廿[一二三四五六七八九]?|卅|{SMALL}", match[0]))))
    if not 1 <= written[0] <= written[-1] <= (30 if parts.days.lunar else 31):
        raise ValueError(match[0])
    parts.narrow(days=tuple(written))


def bare_day(parts: PhraseFields, match: Match) -> None:
    if match[0] == "十五" and parts.days.month in (7, 8) and not (parts.calendar or parts.days.lunar):
        raise Refusal("是农历还是公历？请在日期前面加上“农历”或“公历”。")
    days(parts, match)


def lunar_days(parts: PhraseFields, match: Match) -> None:
    written = re.findall("(?<=初).|廿[一二三四五六七八九]?|卅|十五", match[0])
    parts.narrow(lunar=True, days=tuple(sorted(set(map(number, written)))))


def edge_of_month(parts: PhraseFields, match: Match) -> None:
    parts.narrow(days=({"初": 1, "中": 15}.get(match["edge"], -1),))


def edge_of_year(parts: PhraseFields, match: Match) -> None:
    start = match["edge"] == "初"
    parts.narrow(month=1 if start else 12, days=(1 if start else -1,))


def _nth(match: Match) -> int:
    if not (nth := number(match["nth"]) if match["nth"] else -number(match["back"] or "1")):
        raise ValueError(match[0])
    return nth


def nth_month(parts: PhraseFields, match: Match) -> None:
    if not -12 <= (nth := _nth(match)) <= 12:
        raise ValueError(match[0])
    parts.narrow(month=nth if nth > 0 else 13 + nth)


def nth_day(parts: PhraseFields, match: Match) -> None:
    nth = _nth(match)
    if parts.days.month or parts.every == "month":
        parts.narrow(days=(nth,))
    elif parts.within or parts.year:
        first, last = parts.within or (date(parts.year, 1, 1), date(parts.year, 12, 31))
        parts.fix(first + timedelta(nth - 1) if nth > 0 else last + timedelta(nth + 1))
    else:
        raise Refusal(f"“{match[0]}”是哪一天？请说日期。")


def _weekday(written: str) -> int:
    return 6 if written in "日天" else number(written) - 1


def nth_weekday(parts: PhraseFields, match: Match) -> None:
    if match["weekday"]:
        parts.narrow(nth=_nth(match), weekdays=(_weekday(match["weekday"]),))
    else:
        parts.narrow(nth=_nth(match), working=True)


def workdays(parts: PhraseFields, match: Match) -> None:
    parts.narrow(working=match["kind"] == "工作日")
    parts.every = parts.every or "day"


def weekdays(parts: PhraseFields, match: Match) -> None:
    named: list[int] = []
    for through, written in re.findall("([到至~-])?[ 每周星期礼拜]*([一二三四五六日天1-7])", match["list"]):
        day = _weekday(written)
        while through and (named[-1] + 1) % 7 != day:
            named.append((named[-1] + 1) % 7)
        named.append(day)
    chosen = tuple(sorted(set(named))) or ((5, 6) if parts.every else (5,))
    if parts.is_fixed or parts.days.days or parts.days.term:
        parts.said_weekdays = chosen if named else (5, 6)
        return
    parts.narrow(weekdays=chosen)
    if len(chosen) > 2 and not parts.within:
        parts.every = parts.every or "week"


def shift(parts: PhraseFields, match: Match) -> None:
    count = number(match["count"] or "1") * (1 if match["unit"] in (None, "天") else 7)
    parts.shift = count if match["next"] or match["way"] == "后" else -count


def period(parts: PhraseFields, match: Match) -> None:
    parts.period = match[0]


def clock(parts: PhraseFields, match: Match) -> None:
    parts.clocks.append(read_clock(match, parts.period))


def morning_and_evening(parts: PhraseFields, match: Match) -> None:
    parts.clocks += [read_clock(match, "早"), read_clock(match, "晚")]


def same_clock(parts: PhraseFields, match: Match) -> None:
    parts.clocks.append(Clock(parts.now.hour * HOUR + parts.now.minute * 60))


def another_clock(parts: PhraseFields, match: Match) -> None:
    if match["period"] == "凌晨" and re.search("[晚夜]", parts.period) and not parts.clocks:
        parts.period = "夜里"  # 今晚凌晨1点 is after midnight.
    elif match["period"] or number(match["hour"]) > 12:
        parts.period = match["period"] or ""
    clock(parts, match)


def iso(parts: PhraseFields, match: Match) -> None:
    moment = datetime.fromisoformat(match[0].upper())
    parts.fix(moment.date())
    parts.clocks = [Clock(moment.hour * HOUR + moment.minute * 60 + moment.second)]
    parts.zone = moment.tzinfo


def lead(parts: PhraseFields, match: Match) -> None:
    length = read_length(match["length"])
    if length.months or not (parts.clocks or parts.period):
        raise Refusal(f"“{match[0]}”是从几点算起？请直接说提醒的时间。")
    parts.shift -= length.days
    parts.lead = length.seconds
    if parts.lead > 12 * HOUR and parts.every:
        raise Refusal("请直接说提醒的时间。")
