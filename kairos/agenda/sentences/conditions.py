"""How a reminder is to come: ahead of its event, until it is answered, or all through a day."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from kairos.errors import Refusal
from kairos.when import grammar
from kairos.when.clocks import DAY, HOUR, LENGTH, PERIOD, UNNAMED_CLOCK, Length, read_length
from kairos.when.future import fields_of_whole
from kairos.when.parts import PhraseFields, nothing
from kairos.when.remainder import CLAUSE_END, CLAUSE_START, REMIND, Remainder
from kairos.when.resolving import certain

USUAL_NAG = 30 * 60
MOST_IN_A_DAY = 48

_TIME_OF_DAY = f"(?:(?:{PERIOD}|[早晚]) ?{UNNAMED_CLOCK}|{PERIOD}|{UNNAMED_CLOCK})"
_ASKING = f"(?=[就再先]?(?:记得|给我)?(?:{REMIND}|[跟和]我说|告诉我))"
_LEAD = f"(?P<length>{LENGTH})(?:左右)?的?(?P<clock>{_TIME_OF_DAY})?"
_LEADS = (
    f"(?:请|要|记得)?(?:提前|提早|{CLAUSE_START}早)个? ?{_LEAD}(?:{_ASKING}|{CLAUSE_END})",
    f"(?:(?<=[,;])在?[^ ,;]{{0,4}}?)?之?[前头]{_LEAD}{_ASKING}",
    f"(?<=[,;])(?P<length>{LENGTH})[之以]?前(?P<clock>){_ASKING}",
)
_EVE = f"(?<=[,;])(?:前|头)一?晚上?(?P<clock>{UNNAMED_CLOCK})?{_ASKING}"
_SAME_DAY = f"(?<=[,;])(?:当天|那天|当日)(?P<clock>{_TIME_OF_DAY})?{_ASKING}"

_WORDS = "[^ ,.。;!]"
_KEEP = "(?:一直|反复|不停地?|不断地?|持续|使劲)"
_ANSWERED = f"(?:我{_WORDS}{{1,12}}?|{_WORDS}{{0,8}}?(?:[了完好醒]|完成|确认|回复|起床|起来))"
_UNTIL_DONE = f"(?:一直到|直到|直至){_ANSWERED}(?:为止|才停)?{CLAUSE_END}|到{_ANSWERED}为止"
_NAGS = (
    f"(?:要|就)?{_KEEP}?(?:{REMIND}|响)我?直?到{_ANSWERED}(?:为止|{CLAUSE_END})",
    f"{CLAUSE_START}(?:如果|要是)?我?还?[没不]{_WORDS}{{1,8}}?(?:{_KEEP}|继续|接着|就再){REMIND}着?我?{CLAUSE_END}",
    f"{CLAUSE_START}(?:如果|要是)?我?还?[没不]{_WORDS}{{1,8}}?就(?=每?隔?{LENGTH}再?{REMIND}|每)",
    f"{CLAUSE_START}(?:记得|要)?(?:{_KEEP}{REMIND}着?我?|多{REMIND}我?几[次遍下]|催紧一?点){CLAUSE_END}",
    f"{CLAUSE_START}我?[没不]{_WORDS}{{1,4}}?就?(?:别|不要|不许)停{CLAUSE_END}",
    f"{_KEEP}(?={REMIND}我)",
)
_PACE = f"(?:然后|之后|以后)?(?:每隔?|隔|每过)(?P<length>{LENGTH}|个?小时|分钟)"
_ONCE_EACH = "(?:一[次下遍回])"
_ZONES = {
    "北京|中国|国内|香港|台北|新加坡": "Asia/Shanghai",
    "东京|日本|首尔|韩国": "Asia/Tokyo",
    "悉尼|墨尔本": "Australia/Sydney",
    "伦敦|英国": "Europe/London",
    "巴黎|柏林|法国|德国|中欧": "Europe/Paris",
    "纽约|美东|波士顿|多伦多": "America/New_York",
    "芝加哥": "America/Chicago",
    "洛杉矶|旧金山|西雅图|温哥华|美西|加州|太平洋": "America/Los_Angeles",
}
_WHICH_HOURS = "从几点到几点？例如：工作日9点到18点每小时。"


@dataclass(frozen=True)
class Lead:
    length: Length
    time_of_day: str = ""
    """As in 前一天晚上8点."""


@dataclass(frozen=True)
class Nag:
    every: int = USUAL_NAG
    ends_repeat: bool = False
    """每天催我，直到我交了 is over once it is done. 每天8点吃药，催到我吃了为止 starts anew each day."""


def take_zone(rest: Remainder) -> ZoneInfo | None:
    """The 纽约时间 that a time is given in."""
    match = rest.take(f"(?:按照?|是)?({'|'.join(_ZONES)})的?(?:当地)?时间")
    return (
        ZoneInfo(next(zone for names, zone in _ZONES.items() if re.fullmatch(names, match[1])))
        if match
        else None
    )


def take_lead(rest: Remainder) -> Lead | None:
    if match := rest.take(_EVE):
        return Lead(Length(days=1), f"晚上{match['clock'] or ''}")
    if match := rest.take(_SAME_DAY):
        return Lead(Length(), match["clock"] or "早上")
    inside = {place for each in rest.phrases() for place in range(each.start + 1, each.end)}
    inside -= {pause.end() for pause in re.finditer("[,;]", rest.folded)}
    for pattern in _LEADS:
        # 国庆节前一天 is a day of its own.
        if match := rest.take(pattern, lambda each: "提" in each[0] or each.start() not in inside):
            return Lead(read_length(match["length"]), match["clock"] or "")
    return None


def take_nag(rest: Remainder) -> Nag | None:
    is_the_repeat = bool(re.search(f"(?:每|天天){_WORDS}{{0,12}}催我", rest.folded))
    insists = [match for pattern in _NAGS if (match := rest.take(pattern))]
    until_done = rest.take(_UNTIL_DONE)
    if insists or until_done:
        pace = rest.take(f"{_PACE}(?:[就再]?{REMIND}我?)?{_ONCE_EACH}?", _is_within_a_day)
    elif not (pace := rest.take(f"(?<=[,;]){_PACE}[就再]?催我?{_ONCE_EACH}?{CLAUSE_END}", _is_within_a_day)):
        return None
    if pace:
        return Nag(_seconds(pace))
    return Nag(ends_repeat=is_the_repeat or not insists)


def take_hours(rest: Remainder, now: datetime) -> tuple[int, ...]:
    """The times of day in 9点到18点每小时. The sentence is left with a repeat at the first of them."""
    if not any(_range_end(each) for each in rest.phrases()):
        return ()
    if not (pace := rest.take(f"(?:之间|期间)?,?{_PACE}{_ONCE_EACH}?", _is_within_a_day)):
        return ()
    rest.take("从(?=.{0,8}[点:].{0,3}[到至~-])")
    phrase = next((each for each in rest.phrases() if _range_end(each)), None)
    if not phrase or not (ending := _range_end(phrase)):
        raise Refusal(_WHICH_HOURS)
    start, end = fields_of_whole(phrase.text, now), fields_of_whole(ending[0][1:], now)
    if not (start and end and start.clocks and end.clocks):
        raise Refusal(_WHICH_HOURS)
    if start.names_day and not start.repeats:
        raise Refusal("只在那一天的话，请这样说：从明天9点开始每小时，到18点为止。")
    rest.cut(*ending.span())
    if not start.repeats:
        rest.cut(phrase.start, phrase.start, "每天")
    return _hours(start, end, _seconds(pace))


def _range_end(phrase: grammar.Phrase) -> re.Match[str] | None:
    return next((match for reader, match in phrase.steps if reader is nothing), None)


def _hours(start: PhraseFields, end: PhraseFields, step: int) -> tuple[int, ...]:
    first, last = certain(start.clocks[0]), end.clocks[0]
    while last.seconds <= first:
        last = replace(last, seconds=last.seconds + (12 * HOUR if last.open else DAY))
    hours = range(first, last.seconds + 1, step)
    if len(hours) > MOST_IN_A_DAY:
        raise Refusal(f"这样一天要提醒 {len(hours)} 次，最多 {MOST_IN_A_DAY} 次。请把间隔放长些。")
    return tuple(hours)


def _length(pace: re.Match[str]) -> Length:
    written = pace["length"]
    return read_length(written if re.fullmatch(LENGTH, written) else f"一{written}")


def _is_within_a_day(pace: re.Match[str]) -> bool:
    length = _length(pace)
    return not (length.days or length.months)


def _seconds(pace: re.Match[str]) -> int:
    if (seconds := _length(pace).seconds) < 60:
        raise Refusal("重复的间隔最短是 1 分钟。")
    return seconds
