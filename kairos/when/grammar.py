"""Finds time phrases. Chinese names a time from coarse to fine, so a phrase is a run of ever finer parts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto

from kairos.text.patterns import regex
from kairos.when import parts as p
from kairos.when.calendars import TERMS
from kairos.when.clocks import CLOCK, LENGTH, PERIOD
from kairos.when.days import FESTIVALS
from kairos.when.numerals import COUNT, NUMERAL, SMALL

Reader = Callable[[p.PhraseFields, re.Match[str]], None]


class Grain(IntEnum):
    EVERY = auto()
    AHEAD = auto()
    YEAR = auto()
    MONTH = auto()
    WEEK = auto()
    DAY = auto()
    WEEKDAY = auto()
    SHIFT = auto()
    PERIOD = auto()
    CLOCK = auto()
    LEAD = auto()


WEEK = "(?:周|星期|礼拜)"
_NO_HOUR = "(?!(?:二?十[一二三四五六七八九]?|[一二三四五六七八九]|[0-9]{1,2})[点时:])"
_WEEKDAY = "(?:[一二三四五六日天](?!次)|[1-7](?![点时:次])(?![0-9][点时:]))"
# 周一三五: ascending, so that the words after a weekday (周五一起, 周五日报) are not taken for more of them.
_ASCENDING = "".join(
    f"(?:(?<=[{'一二三四五'[:position]}]){_NO_HOUR}{day})?" for position, day in enumerate("二三四五六", 1)
)
WEEKDAYS = (
    f"{WEEK}{_WEEKDAY}{_ASCENDING}(?:(?<=六)日)?"
    f"(?:(?:[、,和及与跟到至~-] ?每?{WEEK}|[、和及至到~-]{_NO_HOUR}|,(?=.(?:$|[ ,早上中下晚]))|{WEEK})"
    f"{_WEEKDAY}){{0,6}}"
)
_WHICH = "(?<![一早晚马])(下{1,3}|上{1,3}|这|本)一?个?"
_AND = "[、,和及与] ?"
_DATE = f"{SMALL} ?(?:日|号(?![楼线房门床院口馆厅位柜]))"
_LUNAR_DAY = "(?:初(?:[一二三四五六七八九十]|[1-9](?![0-9]))(?![点时:])|廿[一二三四五六七八九]?|卅)"
_NTH = f"(?:第(?P<nth>{SMALL})|倒数第(?P<back>{SMALL})|最后一)"
FESTIVAL = "|".join(sorted(FESTIVALS, key=len, reverse=True))
NAMED_DAY = "|".join(p.NAMED_DAYS)
_ISO = "[0-9]{4}-[0-9]{2}-[0-9]{2}(?:t| (?=[0-9:.]+[z+]))[0-9:.]{5,18}(?:z|[-+][0-9]{2}(?::?[0-9]{2})?)?"
_END = "(?![0-9:点])"

# A part may follow only a coarser one. Its grains are its coarsest and its finest.
_PARTS: list[tuple[Grain, Grain, str, Reader]] = [
    (Grain.EVERY, Grain.EVERY, f"每(?:隔|过)?(?P<length>{LENGTH}|个?小时|个?钟头|分钟)", p.every_length),
    (
        Grain.EVERY,
        Grain.EVERY,
        f"(?P<word>每个?(?:天|日|年|月|{WEEK}(?!{_WEEKDAY}|末))|天天|隔天(?=一次)|隔{WEEK}(?!{_WEEKDAY})"
        f"|隔(?={WEEK})|(?:每(?:逢|个|到)?|逢(?={WEEK}))(?={WEEK}|工作日|休息日|节假日|[早晚]))",
        p.every,
    ),
    (
        Grain.AHEAD,
        Grain.AHEAD,
        f"(?P<length>{LENGTH}) ?[以之过]?(?:后|内(?![容部存]))|再?过(?P<after>{LENGTH})",
        p.ahead,
    ),
    (Grain.AHEAD, Grain.DAY, f"(?:(?P<count>{COUNT})个工作日[以之]?后|下一?个工作日)", p.workdays_ahead),
    (Grain.YEAR, Grain.YEAR, "(?P<year>[0-9]{4}|[2-9][0-9]|二[零〇][零〇一二三四五六七八九]{2}) ?年", p.year),
    (Grain.YEAR, Grain.YEAR, f"(?P<word>{'|'.join(p.NAMED_YEARS)})", p.named_year),
    (Grain.MONTH, Grain.MONTH, f"(?P<leap>闰)?(?P<month>{SMALL}|[正腊冬元]) ?月份?|大年(?=初)", p.month),
    (Grain.MONTH, Grain.MONTH, f"{_NTH}个月", p.nth_month),
    (Grain.MONTH, Grain.MONTH, f"{_WHICH}月|(次)月", p.relative_month),
    (Grain.WEEK, Grain.WEEK, f"{_WHICH}(?:(?={WEEK}(?:{_WEEKDAY}|末))|{WEEK})", p.relative_week),
    (
        Grain.YEAR,
        Grain.DAY,
        f"(?P<year>[0-9]{{4}})[-/.](?P<month>[0-9]{{1,2}})[-/.](?P<day>[0-9]{{1,2}}){_END}[日号]?",
        p.numeric_date,
    ),
    (
        Grain.YEAR,
        Grain.DAY,
        f"(?P<year>20[0-9]{{2}})(?P<month>0[1-9]|1[0-2])(?P<day>[0-3][0-9]){_END}",
        p.numeric_date,
    ),
    (
        Grain.YEAR,
        Grain.DAY,
        f"(?P<month>[0-9]{{1,2}})[-/](?P<day>[0-9]{{1,2}})[-/](?P<year>[0-9]{{4}}){_END}",
        p.numeric_date,
    ),
    (
        Grain.MONTH,
        Grain.DAY,
        f"(?P<month>1[0-2]|0?[1-9])[-/.](?P<day>[0-9]{{1,2}}){_END}"
        "(?:[日号]|(?![-/.a-z%个小分秒天周月年倍折元块斤米万]))",
        p.numeric_date,
    ),
    (Grain.AHEAD, Grain.DAY, f"(?!(?<=[往以今之])后天天)(?P<word>{NAMED_DAY})", p.named_day),
    (
        Grain.AHEAD,
        Grain.DAY,
        "(?P<word>[今明昨当后])(?:(?=[早晚夜])|(?<=[今明])朝(?=[早上中下晚夜]))",
        p.named_day,
    ),
    (
        Grain.MONTH,
        Grain.DAY,
        f"(?:三八|五一|五四|六一|七一|八一|十一)?(?:国际|世界)?(?P<name>{FESTIVAL})(?![点时:月号])(?:佳?节)?(?:当天|那天)?",
        p.festival,
    ),
    (Grain.MONTH, Grain.DAY, f"(?P<name>{TERMS})节?(?:当天|那天)?", p.term),
    (Grain.DAY, Grain.DAY, f"(?:{SMALL}[、和])*{_DATE}(?:{_AND}(?:{SMALL}[、和])*{_DATE})*", p.days),
    (Grain.DAY, Grain.DAY, f"(?<=月){SMALL}(?![点时:个次日号])", p.bare_day),
    (Grain.DAY, Grain.DAY, f"{_LUNAR_DAY}日?(?:(?:{_AND})?(?:{_LUNAR_DAY}|十五(?![点时:])))*", p.lunar_days),
    (Grain.DAY, Grain.DAY, "(?:月|(?<=月))(?P<edge>底|末|初|中(?![午旬]))(?:最后一天)?", p.edge_of_month),
    (Grain.MONTH, Grain.DAY, "(?:年|(?<=年))(?P<edge>底|末|初(?![一二三四五六七八九十]))", p.edge_of_year),
    (Grain.DAY, Grain.DAY, f"{_NTH}天", p.nth_day),
    (Grain.DAY, Grain.WEEKDAY, f"{_NTH}个(?:{WEEK}(?P<weekday>{_WEEKDAY})|工作日)", p.nth_weekday),
    (Grain.DAY, Grain.WEEKDAY, "(?:法定)?(?P<kind>非?工作日|休息日|节假日)", p.workdays),
    (Grain.WEEKDAY, Grain.WEEKDAY, rf"\(?(?P<list>{WEEKDAYS}|{WEEK}末)\)?", p.weekdays),
    (
        Grain.SHIFT,
        Grain.SHIFT,
        f"(?:[之以提]?(?P<way>[前后])的?第?(?P<count>{COUNT})(?P<unit>天|个?{WEEK})|前夕|(?P<next>次日|第二天))",
        p.shift,
    ),
    (
        Grain.PERIOD,
        Grain.PERIOD,
        f"{PERIOD}|(?<=[今明昨当后每])[早晚夜]|[早晚夜](?!一点)(?={SMALL}[点时:])",
        p.period,
    ),
    (
        Grain.CLOCK,
        Grain.CLOCK,
        f"(?:(?<![早晚快慢多少好有这那买吃喝带])|(?<=[今明每]晚))(?=一点){CLOCK}",
        p.clock,
    ),
    (Grain.PERIOD, Grain.PERIOD, "(?<=[天日号一二三四五六末])[早晚](?=$|[ ,]|提醒)", p.period),
    (Grain.PERIOD, Grain.CLOCK, f"(?<=[天日])早晚各?{CLOCK}", p.morning_and_evening),
    (Grain.PERIOD, Grain.CLOCK, "这个?时[候间]|这个点儿?|此时", p.same_clock),
    (Grain.CLOCK, Grain.CLOCK, f"(?!一点){CLOCK}", p.clock),
    (
        Grain.LEAD,
        Grain.CLOCK,
        f"(?:[、和及与]|,? ?(?={PERIOD}))(?P<period>{PERIOD}|[早晚])?(?>{CLOCK})(?!的)",
        p.another_clock,
    ),
    (Grain.LEAD, Grain.CLOCK, f"[到至~-](?:{PERIOD})?{CLOCK}", p.nothing),
    (Grain.YEAR, Grain.CLOCK, _ISO, p.iso),
    (Grain.LEAD, Grain.LEAD, f"[之提]?前的?(?P<length>{LENGTH})", p.lead),
]
_PATTERNS = [(coarsest, finest, regex(pattern), reader) for coarsest, finest, pattern, reader in _PARTS]
_CALENDAR = regex("(?:[农阴旧公阳]历)(?!新年)的? ?")
_GLUE = regex("(?:[那这当]天)? ?[的,]? ?")
_GLUE_OVER_VERB = regex(f"{_GLUE.pattern}(?:(?:提醒|叫)我(?=.{{0,5}}[点:]))?")
_MID_NUMBER = regex(rf"(?<={NUMERAL}){NUMERAL}|(?<=[a-z#第])[0-9]|(?<=[0-9][-/.:])[0-9]|(?<=[0-9]){NUMERAL}")
_NEVER_FIRST = {p.nth_month, p.bare_day, p.shift, p.lead, p.same_clock, p.another_clock, p.nothing}


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    steps: tuple[tuple[Reader, re.Match[str]], ...]

    @property
    def text(self) -> str:
        """Folded."""
        return self.steps[0][1].string[self.start : self.end]

    def is_made_of(self, *readers: Reader) -> bool:
        return all(reader in readers for reader, _ in self.steps)


def phrases(text: str) -> Iterator[Phrase]:
    """`text` is folded."""
    position = 0
    while position < len(text):
        if not _MID_NUMBER.match(text, position) and (phrase := _phrase_at(text, position)):
            yield phrase
            position = phrase.end
        else:
            position += 1


def _phrase_at(text: str, start: int) -> Phrase | None:
    steps: list[tuple[Reader, re.Match[str]]] = []
    position = end = start
    grain = 0
    while True:
        named = _CALENDAR.match(text, position)
        found = [
            (match, finest, reader)
            for coarsest, finest, pattern, reader in _PATTERNS
            if coarsest > grain and (steps or reader not in _NEVER_FIRST)
            if (match := pattern.match(text, named.end() if named else position))
        ]
        if not found:
            return Phrase(start, end, tuple(steps)) if steps else None
        match, grain, reader = max(found, key=lambda each: each[0].end())
        steps += [(p.calendar, named), (reader, match)] if named else [(reader, match)]
        end = match.end()
        # 明天提醒我下午3点开会 names one time, and 明天上午提醒我下午3点开会 two.
        glue = (_GLUE_OVER_VERB if grain < Grain.PERIOD else _GLUE).match(text, end)
        position = glue.end() if glue else end
