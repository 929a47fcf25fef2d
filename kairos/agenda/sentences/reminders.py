"""Reads a whole request for a reminder. Each of its words about time is used or asked about."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from kairos.agenda.sentences import subjects
from kairos.agenda.sentences.conditions import Lead, Nag, take_hours, take_lead, take_nag, take_zone
from kairos.errors import Hint, Refusal
from kairos.text.folding import folded_in_place
from kairos.when import future, grammar
from kairos.when.clocks import HOUR, LENGTH, PERIOD, Length, read_length, usual_clock
from kairos.when.future import PUNCTUATION, ParsedTime, fields_of, fields_of_whole, real_date
from kairos.when.limits import Limits, first_of, implied_rule, limited, take_limits
from kairos.when.parts import PhraseFields, festival, term
from kairos.when.remainder import CLAUSE_END, PAUSE, Remainder
from kairos.when.repeats import OnDays, clock_of, rule_of
from kairos.when.resolving import USUAL_CLOCK
from kairos.when.revising import moved, revised

_POLITE = (
    "(?:请你?|麻烦你?|能不能|可以|能|帮我|帮忙|记得|别忘[了记]|你"
    "|到时候?|一定|务必|要|再|就|先|准时|开始){0,5}"
)
_BRIEFLY = "(?:一[下声次]|下(?![午周个班楼载单月星礼课去车雨]))?"
_VERBS = (
    f"{_POLITE}提醒(?:一?下)?我{_BRIEFLY}",
    f"{_POLITE}(?:(?P<waking>叫醒|喊醒)|(?P<calling>叫|喊)|催催?|通知|告诉)(?:一?下)?我(?![们的妈爸哥姐弟妹]){_BRIEFLY}",
    f"{_POLITE}(?:提醒一下|(?:提醒|(?P<waking>叫醒))下?(?=$|{PAUSE})|(?P<calling>把我叫|[跟和]我说一[声下]))",
)
_SETTING = "(?:请|麻烦|[帮给替]我){0,3}(?:设置|设定|添加|创建|新建|[设定订加建上])一?个?"
_OPENING = (
    "^(?:(?:对了|还有|另外|那个|好的?|嗯)[ ,]+|麻烦你?|请你|请(?=[在于明今后每下周提帮0-9])"
    "|能不能|可以|记得|帮我|别忘了|你(?=[在明今后每帮])){1,4}"
)
_CLOSING = (
    "(?:[ ,]?(?:谢谢你?|谢了|好吗|好不好|可以吗|行吗|(?<![酒网贴书水])吧|[哈呀啊哦])){0,3}[ ,.。!?~]{0,5}$"
)
SHIFT = (
    "再?(?:(?P<earlier>提前|提早|往前[挪推调]?|早)|推迟|推后|延后|延迟|延期|往后[挪推调延]?|晚|迟)"
    f" ?(?P<length>{LENGTH})(?:提醒我?)?{CLAUSE_END}"
)
"""A change by a length of time, such as 提前半小时."""
_AROUND_A_DELAY = (
    "^(?:推迟|推后|延后|延迟)到?|^再?(?:等|过)?(?:一?会儿?|一下|稍后)(?=再|$)|^再(?!过)|^等"
    "|再?(?:提醒|叫|喊|催)我?(?:一[下次])?[吧啊]?$|再说吧?$"
)
_SAME_PERIOD = 3 * HOUR
_EVENING = 18


@dataclass(frozen=True)
class ParsedSentence:
    time: ParsedTime | None
    """When to remind. None if the sentence does not say."""
    subject: str
    event: ParsedTime | None = None
    """When the thing itself is, if the reminder was asked for ahead of it."""
    nag_every: int | None = None
    """Seconds after which it comes again, until it is answered."""


def read_sentence(text: str, now: datetime) -> ParsedSentence:
    rest = Remainder(text)
    if (zone := take_zone(rest)) and zone != now.tzinfo:
        return _in_zone(rest.text, now, zone)
    with real_date(rest.text):
        usual_subject = _take_framing(rest)
        nag, lead, hours = take_nag(rest), take_lead(rest), take_hours(rest, now)
        limits = take_limits(rest, now)
        time, subject, verb_subject = _time_and_subject(rest, now, is_event=bool(lead))
        if time is None and limits.since and limits.since.timed:
            time, limits.since = limits.since, None
        if time is None and (lead or limits or not nag):
            return ParsedSentence(None, subject)
        time = _at_hours(time, hours)
        event = time if lead else None
        if time and lead:
            time = _ahead_of(time, lead, now)
        time, nag_every = _with_conditions(time, limits, nag, now)
    check_subject(subject, time)
    return ParsedSentence(time, subject or verb_subject or usual_subject, event, nag_every)


def read_change(text: str, old: ParsedTime | None, now: datetime) -> ParsedSentence:
    """A new time, new conditions or a new subject. What is not named stays as in `old`."""
    rest = Remainder(text)
    with real_date(rest.text):
        rest.take("^(?:时间)?(?:改|换|挪|调|推迟|推|延后|延|提前)[到成为至]")
        nag, hours = take_nag(rest), take_hours(rest, now)
        limits = take_limits(rest, now, repeats=bool(old and old.repeat))
        time, subject = _changed_time(rest, old, now)
        time = _at_hours(time, hours)
        if time is None and (limits or (nag and old and old.repeat and nag.ends_repeat)):
            time = old
        time, nag_every = _with_conditions(time, limits, nag, now)
    if not time:
        subjects.ask_if_time_trails(subject)
    check_subject(subject, time)
    return ParsedSentence(time, subject, nag_every=nag_every)


def read_time(when: str, now: datetime) -> ParsedTime:
    """For a text that is a time and nothing else."""
    parsed = read_sentence(when, now)
    if parsed.time is None or parsed.subject or parsed.nag_every:
        raise unreadable(when)
    return coming(parsed.time)


def read_delay(when: str, waiting: datetime | None, now: datetime) -> timedelta | datetime:
    """By how much, or until when, a reminder is put off. One that is `waiting` to ring keeps its day."""
    when = re.sub(_AROUND_A_DELAY, "", future.one_line(when).strip(PUNCTUATION)) or "10分钟"
    if length := future.length_of(when):
        return length
    parts = waiting and fields_of_whole(when, now)
    reading = (
        revised(ParsedTime(waiting, True, None, "", ""), parts) if waiting and parts else read_time(when, now)
    )
    if reading.repeat:
        raise Refusal("推迟只能推到某一个时间。", hint=Hint("要改重复的规则，用 /change。"))
    return reading.at


def coming(reading: ParsedTime) -> ParsedTime:
    if not reading.timed and reading.at <= datetime.now(reading.at.tzinfo):
        raise Refusal("今天几点？")
    return reading


def unreadable(when: str) -> Refusal:
    return Refusal(f"看不懂时间“{when[:40]}”。可以写成：明天下午3点、每周五9点、2027-01-06 15:00。")


def check_subject(subject: str, time: ParsedTime | None) -> None:
    rule = rule_of(time.repeat) if time else None
    times_a_day = len(rule.clocks) if isinstance(rule, OnDays) else 0
    subjects.ask_if_unused(subject, repeats=bool(rule), times_a_day=times_a_day)


def _in_zone(text: str, now: datetime, zone: ZoneInfo) -> ParsedSentence:
    # The day is the owner's own: 明天 is not today because it is still yesterday over there.
    parsed = read_sentence(text, now)
    if not parsed.time or parsed.time.repeat or not parsed.time.timed:
        raise Refusal("带时区的提醒只能是某一天的某一刻。请换算成你这里的时间再说一次。")
    time, event = (
        each and replace(each, at=each.at.replace(tzinfo=zone).astimezone(now.tzinfo))
        for each in (parsed.time, parsed.event)
    )
    if time and time.at <= now:
        raise Refusal(f"那就是这里的 {time.at:%H:%M}，已经过了。你指的是什么时候？")
    return replace(parsed, time=time, event=event)


def _take_framing(rest: Remainder) -> str:
    """Cut 帮我定个…的闹钟 and 谢谢. Returns the subject of an alarm that names none."""
    rest.take(_CLOSING)
    if rest.folded.startswith(("能", "可以", "你能")):
        rest.take("[吗么]$")
    rest.take(_OPENING)
    framing = rest.take(f"^{_SETTING}(?:提醒|闹钟|闹铃)[ ,:]*")
    if not framing and re.search(f"{_SETTING}.*(?:提醒|闹钟|闹铃)(?=$|[ ,:])", rest.folded):
        rest.take(f"^{_SETTING}|{_SETTING}(?=提醒|闹)")
        if framing := re.search("的?(?:提醒|闹钟|闹铃)(?=$|[ ,:])", rest.folded):
            rest.cut(*framing.span())
    return "闹钟" if framing and "闹" in framing[0] else ""


def _changed_time(rest: Remainder, old: ParsedTime | None, now: datetime) -> tuple[ParsedTime | None, str]:
    if old and (shift := re.match(SHIFT, rest.folded)):
        time = moved(old, read_length(shift["length"]), -1 if shift["earlier"] else 1, now)
        return time, subjects.joined(rest.text[shift.end() :])
    first = next(grammar.phrases(rest.folded), None)
    if first and not future.is_cron(rest.folded) and subjects.is_in_a_name(first, rest.folded):
        return None, rest.text
    when, subject = future.split(rest.text)
    if not when:
        return None, subjects.joined(subject)
    if parts := fields_of_whole(when, now):
        time = revised(old, parts) if old else future.resolved(parts)
        assert first
        subject = future.around(rest.text, first)[1]
    elif cron := future.read(when, now):
        time = cron
    return time, subjects.joined(re.sub(f"^[ ，,]*{_VERBS[0]}", "", subject))


def _time_and_subject(
    rest: Remainder, now: datetime, *, is_event: bool
) -> tuple[ParsedTime | None, str, str]:
    """The last is the subject that the verb implies: 叫醒我 needs no other."""
    if future.is_cron(rest.folded) and (cron := future.read(rest.text, now)):
        return cron, subjects.joined(re.sub(_VERBS[0], "", cron.after, count=1)), ""
    if not (verb := _find_verb(rest)):
        return *_anywhere(rest, now, None, is_event=is_event), ""
    named = verb.groupdict()
    implied = "起床" if named.get("waking") else "时间到了" if named.get("calling") else ""
    head, tail = Remainder(rest.text[: verb.start()].rstrip(PUNCTUATION)), rest.text[verb.end() :]
    phrases = head.phrases()
    if phrases and not future.around(head.text, phrases[-1])[1] and not is_event:
        return *_before_verb(head, phrases, tail, now), implied
    if not is_event and rest.folded[: verb.start()][-1:] not in PUNCTUATION:
        subjects.ask_if_vague(head.folded)
    rest.cut(*verb.span(), put=" " if head.text else "")
    return *_anywhere(rest, now, verb.start() + bool(head.text), is_event=is_event), implied


def _find_verb(rest: Remainder) -> re.Match[str] | None:
    """提醒我 anywhere. Other verbs count after a pause or a time, and not in 老板叫我."""
    if verb := re.search(_VERBS[0], rest.folded):
        return verb
    ends = {each.end for each in rest.phrases()}
    for pattern in _VERBS[1:]:
        for verb in re.finditer(pattern, rest.folded):
            before = rest.folded[: verb.start()]
            follows_time = verb.start() in ends or re.search("(?:左右|的时候|[前后天])$", before)
            if follows_time or before[-1:] in f"{PUNCTUATION}(" or verb.end() == len(rest.folded):
                return verb
    return None


def _before_verb(
    head: Remainder, phrases: list[grammar.Phrase], tail: str, now: datetime
) -> tuple[ParsedTime, str]:
    """The time right before 提醒我 is the reminder's. Any other is the subject's."""
    *others, phrase = phrases
    parts, before = fields_of(phrase, now), future.around(head.text, phrase)[0]
    if not parts.clocks and (joint := _with_clock_from(tail, phrase, now)):
        return joint[0], subjects.joined(before, joint[1])
    events = [each for each in others if not subjects.is_in_a_name(each, head.folded)]
    is_apart = bool(events) and bool(
        re.search("[^ ,和或到至、][ ,;。]", head.folded[events[-1].end : phrase.start])
    )
    lacks_day = not (parts.names_day or parts.repeats or parts.ahead is not None)
    if lacks_day and (is_apart or (events and _is_a_coming_day(events[-1], now))):
        time = _on_day_of(events[-1], parts, now)
        if time.repeat:
            before = subjects.joined(*future.around(before, events[-1]))
        return time, subjects.joined(before, tail)
    time = future.read_phrase(head.text, phrase, [] if is_apart else phrases, now)
    if not parts.names_time_of_day and not time.timed:
        subjects.ask_if_routine(folded_in_place(tail) + " ")
    _ask_if_stray(Remainder(tail).phrases(), folded_in_place(tail.strip()), time)
    return time, subjects.joined(before, tail)


def _is_a_coming_day(phrase: grammar.Phrase, now: datetime) -> bool:
    """In 周五下班前17:30 the clock is Friday's. In 昨天的快递五点半 it is not yesterday's."""
    parts = fields_of(phrase, now)
    return parts.names_day and not (parts.repeats or parts.is_past or parts.clocks)


def _with_clock_from(tail: str, phrase: grammar.Phrase, now: datetime) -> tuple[ParsedTime, str] | None:
    """明天提醒我下午3点开会 and 晚上提醒我9点吃药 each name one time. 上午提醒我3点开会 names two."""
    rest, own = Remainder(tail.lstrip(PUNCTUATION)), fields_of(phrase, now)
    first = next(grammar.phrases(rest.folded), None)
    if not first or own.interval or own.ahead is not None or future.around(rest.text, first)[0]:
        return None
    if not future.is_time_of_day(first.text) or subjects.is_in_a_name(first, rest.folded):
        return None
    if rest.folded.startswith("的", first.end) or (own.period and re.match(f"{PERIOD}|[早晚]", first.text)):
        return None
    whole = f"{phrase.text} {rest.text[first.start :]}"
    if own.period:
        try:
            parts = fields_of_whole(f"{phrase.text} {first.text}", now)
        except Refusal:
            return None
        if (
            not parts
            or not parts.clocks
            or abs(parts.clocks[0].seconds - usual_clock(own.period).seconds) > _SAME_PERIOD
        ):
            return None
    time = future.read(whole, now)
    return (time, time.after) if time and not time.before else None


def _on_day_of(event_phrase: grammar.Phrase, parts: PhraseFields, now: datetime) -> ParsedTime:
    """For 明天下午3点开会，2点半提醒我."""
    event = future.resolved(fields_of(event_phrase, now))
    time = revised(event, parts)
    # 明天体检，晚上10点提醒我别吃东西 may well mean tonight.
    may_be_eve = time.at > event.at if event.timed else time.at.hour >= _EVENING
    if may_be_eve and not time.repeat and time.at.date() != now.date():
        raise Refusal(f"是哪一天的 {time.at:%H:%M}？请带上日子再说一次。")
    return time


def _anywhere(
    rest: Remainder, now: datetime, start: int | None, *, is_event: bool
) -> tuple[ParsedTime | None, str]:
    """The fullest phrase that is no part of the subject. `start` is where the verb stood."""
    found = [each for each in rest.phrases() if is_event or not subjects.is_in_a_name(each, rest.folded)]
    # 订周五的票 does not say when to book.
    usable = [
        each
        for each in found
        if is_event or each.start in (0, start) or not rest.folded.startswith("的", each.end)
    ]
    if not usable:
        return None, subjects.joined(rest.text)
    phrase = next((each for each in usable if each.start == start), future.fullest(usable, rest.folded))
    # In 2月14号情人节 the festival is the subject.
    neighbours = [
        each for each in found if not (each.start == phrase.end and each.is_made_of(festival, term))
    ]
    time = future.read_phrase(rest.text, phrase, neighbours, now)
    if not time.timed and clock_of(time.at) == USUAL_CLOCK.seconds and not is_event:
        subjects.ask_if_routine(folded_in_place(time.after))
    for other in usable:
        starts_clause = rest.folded[: other.start][-1:] in ",;" and subjects.leads_to_action(
            other, rest.folded
        )
        adds_clock = not time.timed and bool(fields_of(other, now).clocks)
        if (
            other != phrase
            and (starts_clause or adds_clock)
            and not rest.folded.startswith(("的", "截止"), other.end)
        ):
            raise subjects.not_understood(rest.text, other.start)
    subject = subjects.joined(time.before, time.after.removeprefix("的"))
    if is_event and not subject:
        subject = rest.text[phrase.start : phrase.end]
    return time, subject


def _ask_if_stray(found: list[grammar.Phrase], folded: str, time: ParsedTime) -> None:
    """A time that stands alone after the subject, as in 8点提醒我吃药，每天, is meant for the reminder."""
    for each in found:
        is_alone = each.start and folded[each.start - 1] in " ," and folded[each.end : each.end + 1] in " ,"
        if (
            each.text.startswith("每")
            and not time.repeat
            and (is_alone or each.end == len(folded) or folded.startswith(("都", "一次"), each.end))
        ):
            raise subjects.not_understood(folded, each.start)
        if is_alone and not each.is_made_of(festival, term):
            raise subjects.not_understood(folded, each.start)


def _at_hours(time: ParsedTime | None, hours: tuple[int, ...]) -> ParsedTime | None:
    if time and hours and isinstance(time.repeat, OnDays):
        return replace(time, repeat=replace(time.repeat, clocks=hours))
    return time


def _ahead_of(event: ParsedTime, lead: Lead, now: datetime) -> ParsedTime:
    if not lead.time_of_day:
        return moved(event, lead.length, -1, now)
    parts = fields_of_whole(lead.time_of_day, now)
    if not parts or lead.length.seconds:
        raise Refusal("请直接说提醒的时间。")
    day = replace(event, timed=event.timed and lead.length == Length())
    return revised(moved(day, lead.length, -1, now), parts)


def _with_conditions(
    time: ParsedTime | None, limits: Limits, nag: Nag | None, now: datetime
) -> tuple[ParsedTime | None, int | None]:
    nag_every = nag.every if nag else None
    if time is None:
        return None, nag_every
    if nag and nag.ends_repeat and time.repeat:
        limits.until_done, nag_every = True, None
    if limits.count == 1 and not time.repeat:
        limits.count = 0
    if not (time.repeat or limits):
        return time, nag_every
    repeat = limited(time.repeat or implied_rule(time, limits), limits, now)
    return replace(time, at=first_of(repeat, now), repeat=repeat), nag_every
