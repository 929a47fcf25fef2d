"""Where a repeat starts and ends, and the days that it leaves out: 从明天起, 连续7天, 共5次, 周末除外."""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta

from kairos.errors import Refusal
from kairos.when import grammar
from kairos.when.clocks import DAY, LENGTH, Length, read_length
from kairos.when.days import Days, add_months
from kairos.when.future import ParsedTime, fields_of, fields_of_whole, resolved
from kairos.when.numerals import COUNT, SMALL, number
from kairos.when.parts import PhraseFields, every, every_length, workdays
from kairos.when.remainder import CLAUSE_END, CLAUSE_START, CONDITION_END, REMIND, Remainder
from kairos.when.repeats import FURTHEST_REPEAT, Interval, Limited, OnDays, Repeat, Rule, clock_of, rule_of
from kairos.when.resolving import span

MOST_TIMES = 500

_DAY = (
    f"周末|双休日?|(?:法定)?节?假日|放假|非?工作日|休息日|(?:[下这本]个?|每)?{grammar.WEEKDAYS}(?:日|(?<=六)天)?"
    f"|(?:{SMALL}月)?{SMALL}[日号]|{grammar.NAMED_DAY}"
)
_DAYS = f"(?P<days>(?>{_DAY})(?:[和跟及与、]?(?>{_DAY})){{0,6}})"
_NOT = f"(?:不用|不要|不必|不需要|别|不)再?(?:{REMIND}|响|算)我?|除外|跳过"
_OFF = "不用|不要|不需要|休息|暂停|算了|免了"
_EXCEPTIONS = (
    f"(?:但是?|不过)?(?:除[了去开掉]?|不含|不包[括含]|不算|跳过|排除){_DAYS}(?:[以之]?外)?(?:都|的(?=每))?",
    f"(?:但是?|不过)?(?:遇到?|逢)?{_DAYS}(?:[就都也]?(?:{_NOT}){CONDITION_END}|除外|[以之]外的?)",
)
_DAYS_OFF = f"{CLAUSE_START}(?:但是?|不过)?(?:遇到?|逢)?{_DAYS}[就都也]?(?:{_OFF}){CLAUSE_END}"
_ONLY_WORKDAYS = f"{CLAUSE_START}(?:只要|只在|只有|只|仅限?|限)工作日(?:{REMIND}我?)?{CLAUSE_END}"
# Any verb, as in 敷三天.
_DOING = f"(?:{REMIND}我?|[^\\W\\d一两二三四五六七八九十半])"
_IN_A_ROW = "(?:连续|连着|一连|连)"
_TOTAL = f"(?:{_IN_A_ROW}|持续|坚持|[一总]?共计?|为期|重复|先|只)"
_COMING = "(?:接下来|接下去|未来|今后|往后|[之以随]后|后面|最近|这)的?"
_LENGTHS = (
    f"{_IN_A_ROW}{_DOING}?(?P<length>{LENGTH}){CONDITION_END}",
    f"(?<=[点半分天上午我])连续(?P<length>{LENGTH})(?!的)",
    f"(?:{CLAUSE_START}|(?<=[我起始]))[在就只]?{_COMING}(?P<length>{LENGTH})(?:里|之?内)?{CONDITION_END}的?",
    f"(?:{CLAUSE_START}|(?<=[我起始]))(?P<length>{LENGTH})之?内(?=,?每)",
)
_LENGTHS_OF_A_REPEAT = (
    f"{_TOTAL}{_DOING}?(?P<length>{LENGTH}){CONDITION_END}",
    f"(?<=[,;])要?{_DOING}?(?P<length>{LENGTH})(?:[以之]?后(?:停止?|结束))?{CLAUSE_END}",
)
_TIMES = f"(?P<count>{COUNT}) ?(?:次|遍|回|期|节课?)"
_COUNTS = (
    f"(?<=[,;])要?[上还交](?P<count>{COUNT})(?:期|节课?|次课?){CLAUSE_END}",
    f"{_TOTAL}{_DOING}?{_TIMES}(?:为止)?{CONDITION_END}",
    f"(?<=[ ,;])(?:就?(?:{REMIND}|响)我?|(?=.{{1,4}}[次遍回](?:就|为止|后|即可))){_TIMES}"
    f"(?:为止|后(?:停止?|结束))?{CLAUSE_END}",
)
_FROM, _ONWARDS = "[从自]? ?$", " ?(?:开始|起(?![床飞来草诉]))"
_UP_TO = "(?:一直|持续)?(?:直到|截止到?|截至|(?<![改换挪推调延迟])[吃用]?[到至]|[~-]) ?$"
_STOPS = f" ?(?:为止|截止|结束|停止?|止|[以之]?前|[以之]?后就?(?:停止?|{_NOT}|{_OFF}))"

_SPELLED_OUT = {
    "^(?:今明两天|今天[和、]?明天)(?!的)": "到明天为止每天",
    "^(?:明后两?天|明天[和、]?后天)(?!的)": "从明天起到后天为止每天",
    "^今明后三?天(?!的)": "到后天为止每天",
    "(?<=每天)每天": "",
    "(?:(?<=工作日)|(?<=[到至]周.)|(?<=[到至]星期.))[的 ,]?每天": "",
}


@dataclass
class Limits:
    since: ParsedTime | None = None
    last_day: date | None = None
    until: float | None = None
    length: Length | None = None
    count: int = 0
    skipped: list[Days] = field(default_factory=list)
    skipped_dates: list[date] = field(default_factory=list)
    until_done: bool = False

    def __bool__(self) -> bool:
        return self != Limits()


def take_limits(rest: Remainder, now: datetime, *, repeats: bool = False) -> Limits:
    """Cut them from the sentence. `repeats` says that they are for a repeat which it need not name."""
    limits = Limits()
    _spell_out(rest)
    may_repeat = repeats or bool(re.search("每|天天|工作日|隔[天周]|周.[到至]", rest.folded))
    if may_repeat and rest.take(_ONLY_WORKDAYS):
        limits.skipped.append(Days(working=False))
    for pattern in (*_EXCEPTIONS, *[_DAYS_OFF] * may_repeat):
        if match := rest.take(pattern):
            _skip(limits, match["days"], now)
    for pattern in _COUNTS:
        if not limits.count and (match := rest.take(pattern)):
            limits.count = number(match["count"])
            if not 1 <= limits.count <= MOST_TIMES:
                raise Refusal(f"次数要在 1 到 {MOST_TIMES} 之间。更久的可以说到哪天为止。")
    repeats = repeats or any(_is_repeat(each, now) for each in rest.phrases())
    is_hourly = bool(re.search("每[^ ,]{0,6}(?:小时|分钟|钟头)", rest.folded))
    for pattern in (*_LENGTHS, *(_LENGTHS_OF_A_REPEAT if repeats else ())):
        # In 每天8点跑步，持续30分钟 the length is the run's.
        match = rest.take(pattern, lambda each: is_hourly or not read_length(each["length"]).seconds)
        if match:
            limits.length = read_length(match["length"])
            break
    if repeats or limits:
        _take_dates(rest, limits, now)
    return limits


def _spell_out(rest: Remainder) -> None:
    """Rewrites short ways of naming several days into those that are read below."""
    for pattern, words in _SPELLED_OUT.items():
        if match := re.search(pattern, rest.folded):
            rest.cut(*match.span(), put=words)


def _is_repeat(phrase: grammar.Phrase, now: datetime) -> bool:
    if phrase.steps[0][0] in (every, every_length, workdays):
        return True
    try:
        return fields_of(phrase, now).repeats
    except Refusal:
        return False


def _skip(limits: Limits, words: str, now: datetime) -> None:
    for written in re.findall(_DAY, words):
        if re.fullmatch("周末|双休日?", written):
            limits.skipped.append(Days(weekdays=(5, 6)))
        elif "假" in written:
            limits.skipped.append(Days(working=False))
        elif not (parts := fields_of_whole(re.sub("(?<=六)天", "日", written), now)):
            raise Refusal(f"看不懂要跳过的“{written}”。")
        elif parts.within and len(parts.days.weekdays) > 1:
            limits.skipped_dates += parts.days.between(*parts.within)
        elif parts.within or parts.days.days:
            limits.skipped_dates.append(span(parts, now)[0])
        else:
            limits.skipped.append(parts.days)


def _take_dates(rest: Remainder, limits: Limits, now: datetime) -> None:
    """A start, an end, or a stretch that is both, as in 下周每天8点."""
    text, cuts = rest.folded, []
    for phrase in rest.phrases():
        if _is_repeat(phrase, now):
            continue
        before, after = text[max(0, phrase.start - 8) : phrase.start], text[phrase.end :]
        up_to, stops = re.search(_UP_TO, before), re.match(f"(?:{_STOPS}){CONDITION_END}的?", after)
        if stops and "截止" in stops[0] and not up_to:
            # In 每月10号缴费，15号截止 it may be the fee's date.
            continue
        if opening := re.match(
            f"{_ONWARDS}|(?= ?(?:到|至|[~-]) ?[0-9一二三四五六七八九十下这本月周明后])", after
        ):
            _start(limits, fields_of(phrase, now), now)
            cuts.append((phrase.start - len(re.findall(_FROM, before)[0]), phrase.end + opening.end()))
        elif stops or (up_to and re.match(f"{CONDITION_END}|期间|之间", after)):
            _end(limits, phrase, now)
            ending = stops or re.match(f"(?:期间|之间)?(?:{CLAUSE_END})?", after)
            cuts.append(
                (phrase.start - len(up_to[0] if up_to else ""), phrase.end + (ending.end() if ending else 0))
            )
        elif stretch := re.match("(?:里|内|整月)?[ ,]?(?=每|天天)", after):
            parts = fields_of(phrase, now)
            if parts.names_day and not parts.names_time_of_day:
                _start(limits, parts, now)
                limits.last_day = span(parts, now)[1]
                cuts.append((phrase.start, phrase.end + stretch.end()))
    for start, end in reversed(cuts):
        rest.cut(start, end)
    rest.take("从?现在(?:开始|起)|从今[以往]后|^以后(?=每)")


def _start(limits: Limits, parts: PhraseFields, now: datetime) -> None:
    if limits.since:
        raise Refusal("这里有不止一个开始的时间。从哪天开始？")
    if parts.names_time_of_day or parts.ahead:
        limits.since = replace(resolved(parts), timed=True)
    else:
        limits.since = ParsedTime(
            datetime.combine(span(parts, now)[0], time(), now.tzinfo), False, None, "", ""
        )


def _end(limits: Limits, phrase: grammar.Phrase, now: datetime) -> None:
    if limits.last_day or limits.until:
        raise Refusal("这里有不止一个结束的时间。到哪天为止？")
    parts = fields_of(phrase, now)
    if limits.since and limits.since.at > now and not (parts.within or parts.ahead):
        # In 3月10号到15号, the end is the first 15th after the start.
        parts = fields_of(phrase, limits.since.at)
    if parts.names_time_of_day or parts.ahead:
        limits.until = resolved(parts).at.timestamp()
    else:
        limits.last_day = span(parts, parts.now)[1]


def implied_rule(once: ParsedTime, limits: Limits) -> Rule:
    """明天9点吃药，连续三天 is daily, though it does not say 每天."""
    if limits.count or not (
        limits.skipped or (limits.length and limits.length.days > 0 and not limits.length.months)
    ):
        raise Refusal("多久提醒一次？例如：每天早上8点 吃药，共5次。")
    return OnDays(Days(lenient=True), (clock_of(once.at),), once.at.date())


def limited(repeat: Repeat, limits: Limits, now: datetime) -> Repeat:
    """A new end replaces the one that `repeat` had."""
    if not limits:
        return repeat
    result = repeat if isinstance(repeat, Limited) else Limited(repeat)
    result = replace(
        result,
        skipped=tuple(dict.fromkeys([*result.skipped, *limits.skipped])),
        skipped_dates=tuple(sorted({*result.skipped_dates, *limits.skipped_dates})),
        until_done=result.until_done or limits.until_done,
    )
    if limits.since:
        result = _starting(result, limits.since, now)
    if limits.last_day or limits.until or limits.length or limits.count:
        result = replace(result, last_day=limits.last_day, until=limits.until, count=0)
    if limits.length:
        result = _lasting(result, limits.length, now)
    return _counted(result, limits.count, now) if limits.count else result


def first_of(repeat: Repeat, now: datetime) -> datetime:
    if (first := repeat.after(now.timestamp(), now.tzinfo)) is None:
        raise Refusal("这样一次也提醒不到。请再看一下起止的日子和要跳过的日子。")
    return datetime.fromtimestamp(first, now.tzinfo)


def with_rule(repeat: Repeat | None, new: Repeat, now: datetime) -> Repeat:
    """`new` under the limits of `repeat`. A number of times goes on with those that are left."""
    if not isinstance(repeat, Limited) or not (rule := rule_of(new)):
        return new
    if not repeat.count:
        return replace(repeat, rule=rule)
    left = len(_occurrences(repeat, repeat.count, now))
    return _counted(replace(repeat, rule=rule, until=None), left, now) if left else new


def _starting(repeat: Limited, since: ParsedTime, now: datetime) -> Limited:
    rule, start = repeat.rule, since.at.timestamp()
    if isinstance(rule, Interval) and since.at > now:
        if not since.timed:
            raise Refusal("那天从几点开始？")
        rule = replace(rule, start=start)
    elif isinstance(rule, OnDays) and rule.step > 1:
        # Every second day or week is counted from the first one on or after the start.
        first = first_of(Limited(replace(rule, step=1, start=now.date()), since=start), now)
        rule = replace(rule, start=first.date() - timedelta(rule.shift + rule.clocks[0] // DAY))
    return replace(repeat, rule=rule, since=start)


def _lasting(repeat: Limited, length: Length, now: datetime) -> Limited:
    if length.seconds:
        return replace(repeat, until=max(now.timestamp(), repeat.since) + length.days * DAY + length.seconds)
    first = first_of(repeat, now).timestamp()
    first_day = repeat.day_of(first, now.tzinfo)
    last_day = add_months(first_day, length.months) + timedelta(length.days - 1)
    return replace(repeat, last_day=min(last_day, repeat.last_day or last_day))


def _counted(repeat: Limited, count: int, now: datetime) -> Limited:
    times = _occurrences(repeat, count + 1, now)
    if len(times) < count:
        raise Refusal(f"这样排不下 {count} 次（最多排十年）。次数和结束的日子，说一个就行。")
    # Halfway to the next, so that a change of time zone neither adds nor loses one.
    return replace(repeat, count=count, until=(times[count - 1] + times[-1]) / 2)


def _occurrences(repeat: Repeat, most: int, now: datetime) -> list[float]:
    times = [now.timestamp()]
    while len(times) <= most and (following := repeat.after(times[-1], now.tzinfo)):
        if following > times[0] + FURTHEST_REPEAT:
            break
        times.append(following)
    return times[1:]
