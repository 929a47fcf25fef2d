"""The events in a reading, and the title that its facts give an item."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from itertools import pairwise
from zoneinfo import ZoneInfo

from kairos.agenda.events import Event
from kairos.facts.cues import Kind, compiled, cue, due_by, kinds, table
from kairos.facts.naming import LONGEST_NAME, heading, name_of, owed
from kairos.facts.quiet import is_quiet
from kairos.facts.reading import LINE, SENTENCE, TRIPS, Fact, Reading, Span
from kairos.when.clocks import DAY, HOUR
from kairos.when.days import date_in_words

MOST_EVENTS = 8
_MOST_TIMES = 50
_SHORT = 300
_LONGEST = 15 * DAY


@dataclass(frozen=True)
class _Moment:
    day: str
    clock: str
    kind: Kind
    span: Span
    """With the clock beside it, and the other end of its range."""


def noticed(reading: Reading, item: int, title: str, today: date, zone: tzinfo) -> tuple[str, list[Event]]:
    """A title, if the facts give one, and the events. `title` names one that has no words of its own."""
    sender = reading.values("sender")[:1]
    if reading.is_scam:
        return " ".join([*sender, "疑似诈骗"]), []
    own, moments = reading.kind, list(_moments(reading, today.isoformat()))
    if (reading.is_advert or moments) and is_quiet(reading):
        if reading.is_advert:
            return "".join(f"{each} 广告" for each in sender), []
        moments = [
            each for each in moments if each.day < today.isoformat() or _models_name(reading, each.span)
        ]
    if own and own.name in ("hotel", "parcel"):
        moments = sorted(moments, key=lambda each: each.day)[:1]
    if cue("refusal").search(reading.folded):
        is_refused = moments and cue("refusal").search(reading.folded, reading.around(moments[-1].span)[1])
        last = [] if is_refused else moments[-1:]
        moments = [each for each in moments if each in last or not reading.says(cue("proposal"), each.span)]
    by_kind, events = _title(reading, own, moments, today) if own else "", list[Event]()
    legs = list(dict.fromkeys((each.day, each.clock) for each in moments if each.kind is own))
    for moment in moments:
        kind, leg = moment.kind, legs.index((moment.day, moment.clock)) if moment.kind is own else 0
        # Of several events in one notice, each takes only what stands in its own sentence.
        part = reading.around(moment.span, SENTENCE) if moments[1:] and kind is not own else None
        what = _name(reading, moment, leg, re.sub(r" ?\d+月\d+日.*", "", by_kind), is_alone=not moments[1:])
        what = what or title[:LONGEST_NAME]
        at = datetime.fromisoformat(f"{moment.day} {moment.clock or '09:00'}").replace(tzinfo=zone)
        timing = at.timestamp(), bool(moment.clock), max(kind.lead * 60, DAY * (not moment.clock))
        detail = _detail(reading, kind, part, leg) or _detail_elsewhere(reading, moment)
        details = detail * (detail not in what), *timing, _end(reading, moment, at)
        event = in_local_time(Event(item, kind.name, what, kind.verb, *details), reading, leg, zone)
        is_moved = bool(cue("moved").search(reading.beside(moment.span)[0]))
        same = [each for each in events if _is_said_again(each, event, zone, reading, is_moved=is_moved)]
        if not same or is_moved or (event.timed and not same[0].timed):
            events = [*(each for each in events if each not in same), event]
    if own and own.name == "parcel" and not cue("ended").search(reading.folded):
        waiting = Event(item, own.name, by_kind or "快递", own.verb, _detail(reading, own, None, 0))
        return by_kind, [replace(each, what=waiting.what) for each in events] or [waiting]
    start = datetime.combine(today, datetime.min.time(), zone).timestamp()
    events = sorted(events, key=lambda each: ((each.at or 0) < start, each.at))[:MOST_EVENTS]
    coming = [each for each in events if each.at and each.at >= start]
    if by_kind or len(reading.text) > 2 * _SHORT:
        return by_kind, events
    if not coming:
        for amount in reading.of("amount")[: bool(sender and cue("over").search(reading.folded))]:
            words = *sender, owed(reading, reading.around(amount.span)), reading.value(amount)
            return " ".join(filter(None, dict.fromkeys(words))), events
        if sender and (ended := cue("ended").search(reading.folded)):
            return " ".join([*sender, *reading.values("department")[:1], ended[0]]), events
        return form[0] if (form := cue("form").match(reading.text)) else "", events
    names = list(dict.fromkeys(each.what for each in coming))
    if names[1:]:
        whole = heading(reading) * (not cue("stamp").search(reading.folded))
        both = f"{names[0]}、{names[1].rpartition(' ')[2]}"
        names = [whole or (both if len(both) <= LONGEST_NAME and not names[2:] else f"{names[0]}等")]
    return f"{names[0]} {date_in_words(datetime.fromtimestamp(coming[0].at or 0, zone))}", events


def in_local_time(event: Event, booking: Reading, leg: int, zone: tzinfo) -> Event:
    """A flight leaves and lands by the clocks of its two cities, which `event` took for those of `zone`."""
    if not (event.kind == "flight" and event.at and event.timed and booking.legs[leg:]):
        return event
    zones = table("printed")["zones"].items()
    towns = (booking.folded[slice(*each.span)] for each in booking.legs[leg])
    origin, goal = (next((ZoneInfo(z) for z, its in zones if compiled(its).match(e)), zone) for e in towns)
    leaves = datetime.fromtimestamp(event.at, zone).replace(tzinfo=origin)
    lands = datetime.fromtimestamp(event.until, zone).replace(tzinfo=goal).timestamp() if event.until else 0
    at = leaves.timestamp()
    note = f"（当地时间 {date_in_words(leaves)} {leaves:%H:%M}）" * (at != event.at)
    return replace(event, what=event.what + note, at=at, until=lands * (lands > at))


def _title(reading: Reading, kind: Kind, moments: list[_Moment], today: date) -> str:
    values = {each.kind: reading.value(each) for each in reversed(reading.facts) if each.kind != "day"}
    past = [each.means for each in reading.of("day") if each.means <= today.isoformat()]
    if days := [each.day for each in moments] if kind.along else past[-1:]:
        values["day"] = date_in_words(date.fromisoformat(days[0]))
    if named := heading(reading):
        values["heading"] = named
    if routes := reading.routes():
        values["route"] = routes[0]
    if noun := compiled(kind.signs[0]).search(reading.folded):
        values["noun"] = re.sub("^身份$", "身份证", noun[0])
    for template in kind.titles:
        with suppress(KeyError):
            return template.format_map(values)
    return ""


def _moments(reading: Reading, today: str) -> Iterator[_Moment]:
    days = reading.of("day")[:_MOST_TIMES]
    gaps = ((a, b, reading.folded[_with_clocks(reading, a.end) : b.start]) for a, b in pairwise(days))
    ranges = {first: last for first, last, gap in gaps if cue("until").fullmatch(gap)}
    written = {_weekday(each) for each in days if re.match(r"\d", reading.value(each))}
    weekdays = [each for each in days if re.fullmatch("(?:周|星期).", reading.value(each))]
    regularity = len({each.means for each in weekdays}) + 2 * bool(cue("timetable").search(reading.folded))
    is_weekly = regularity >= 5 and not cue("one_week").search(reading.folded)
    for first in (each for each in days if each not in ranges.values()):
        span = first.start, _with_clocks(reading, ranges.get(first, first).end)
        before, after = reading.beside(span)
        before = re.split(r"\d[日号]|\d:\d\d", before)[-1]
        # 周五 beside a full date only repeats it.
        is_repeat = _weekday(first) in written and (reading.kind or span[1] == first.end)
        kind = _kind(reading.kind, before, after)
        if not kind or (first in weekdays and (is_repeat or is_weekly)):
            continue
        day = ranges.get(first, first) if kind.is_due else first
        moment = _Moment(day.means, _clock(reading, day, days, is_due=kind.is_due), kind, span)
        is_no_plan = _is_aside(before, after) or _is_called_off(reading, span) or _is_talk(reading, moment)
        if _models_name(reading, span) or (not is_no_plan and _has_a_reason(reading, moment, today)):
            yield moment


def _weekday(day: Fact) -> int:
    return date.fromisoformat(day.means).weekday()


def _kind(own: Kind | None, before: str, after: str) -> Kind | None:
    """Of a parcel only its last day counts, and of a booking not the last day for changing it."""
    cued = due_by(before, after)
    if own and own.verb:
        return own if own.is_due == bool(cued) else None
    return cued or own or kinds()["plan"]


def _is_talk(reading: Reading, moment: _Moment) -> bool:
    """A rule that comes into force, a plan that is only mused on, or someone else's."""
    text, said = reading.folded, "§".join(reading.beside(moment.span, SENTENCE))
    if cue("in_force").search(said) or _is_supposed(reading, moment.span):
        return True
    if moment.kind.name != "plan" or cue("settled").search(text):
        return False
    is_musing = len(cue("musing").findall(text if len(text) < _SHORT / 2 else said)) > bool(moment.clock)
    is_told = cue("speaker").match(reading.text) and cue("their_own").search(text)
    return is_musing or bool(is_told and not cue("involving").search(text))


def _has_a_reason(reading: Reading, moment: _Moment, today: str) -> bool:
    """Whether its words make more of it than a time stamp, a signature or a mention."""
    kind, (start, end) = moment.kind, moment.span
    line = reading.folded[slice(*reading.around(moment.span, LINE))]
    if kind.verb or (moment.day == today and start in (e.start for e in new_times(reading, "day"))):
        return True
    is_bare = len(line) <= end - start + 1 or not (moment.clock or reading.beside(moment.span)[1])
    is_over = is_bare or cue("stamp").fullmatch(line) or reading.says(cue("over"), moment.span)
    dates = {each.means for each in reading.of("day") if reading.value(each)[0].isdigit()}
    is_log = len(dates) > 2 and max(dates) == today and reading.text[start].isdigit()
    if moment.day <= today and (is_over or (is_log and not cue("happening").search(line))):
        return False
    if moment.day > today and reading.says(cue("appointed"), moment.span):
        return True
    if cue("happening").search(reading.folded[max(0, start - 40) : end + 40]) or kind.signs:
        return bool(kind.along or cue("happening").search(line))
    is_bidden = len(reading.text) < _SHORT and cue("bidding").search(reading.folded)
    return moment.day >= today if moment.clock else moment.day > today and bool(is_bidden)


def _with_clocks(reading: Reading, end: int) -> int:
    """Where the clocks end that follow a position at once."""
    for clock in reading.of("clock")[:_MOST_TIMES]:
        gap = reading.folded[end : clock.start]
        if clock.start >= end - 1 and (not gap.strip(" ,)早晚的") or cue("until").fullmatch(gap)):
            end = clock.end
    return end


def _is_aside(before: str, after: str) -> bool:
    is_new = cue("moved").search(before[-8:]) or cue("moved").match(f",{before}{after}", 1)
    return bool(cue("aside_after").search(after) or (cue("aside_before").search(before) and not is_new))


def new_times(reading: Reading, *wanted: str) -> list[Fact]:
    """The days or clocks that follow words such as 改到."""
    ends = [each.end() for each in cue("moved").finditer(reading.folded)]
    found = (each for each in reading.of(*wanted) if any(0 <= each.start - end < 4 for end in ends))
    return [each for each in found if not _is_supposed(reading, each.span)]


def _is_supposed(reading: Reading, span: Span) -> bool:
    return bool(cue("supposed").search(reading.beside(span, SENTENCE)[0]))


def _is_old(reading: Reading, span: Span, kind: str) -> bool:
    """Its sentence goes on to name a new one."""
    new, end = [each.start for each in new_times(reading, kind)], reading.around(span, SENTENCE)[1]
    return span[0] not in new and any(span[1] <= each < end for each in new)


def _is_called_off(reading: Reading, span: Span) -> bool:
    """On a slip the words count wherever they stand."""
    before, after = reading.beside(span, SENTENCE)
    if cue("moved").search(reading.folded):
        return _is_old(reading, span, "day")
    own_words = before.rpartition(",")[2] + " " + re.split(r",(?=[^,]*(?:\d[日号]|[周天]))", after)[0]
    return bool(cue("ended").search(reading.folded if reading.kind else own_words))


def _clock(reading: Reading, day: Fact, days: list[Fact], *, is_due: bool) -> str:
    """The one beside the day, or one that is called the start, or the nearest that no other day has."""
    following = min([len(reading.text), *(each.start for each in days if each.start > day.start)])
    last = min(following, reading.around(day.span)[1] if is_due else reading.around(day.span, SENTENCE)[1])
    ranked = []
    for clock in reading.of("clock")[:_MOST_TIMES]:
        (before, after), (start, end) = reading.beside(clock.span), reading.around(clock.span, LINE)
        is_own = day.end - 1 <= clock.start < last
        is_below = day.start < clock.start < min(day.start + 80, following)
        is_near = reading.kind or (is_below and not cue("stamp").fullmatch(reading.folded[start:end]))
        is_free = not is_due and not any(start <= each.start < end and each != day for each in days)
        is_void = _is_aside(before, after) or _is_old(reading, clock.span, "clock")
        if (is_own or (is_near and is_free)) and not is_void:
            is_other_end = bool(re.search(r"[\d点分半] ?[-~至到]+ ?$", before)) != is_due
            is_beside = is_own and clock.start - day.end < 4 and not is_other_end
            is_start = cue("start_before").search(before) or cue("start_after").search(after)
            lines = reading.folded.count("\n", *sorted((day.start, clock.start)))
            ranked.append((not is_beside, not is_start, is_other_end, not is_own, lines, clock))
    return min(ranked)[-1].means if ranked else ""


def _models_name(reading: Reading, span: Span) -> str:
    return next((e.means for e in reading.of("event") if e.start < span[1] and span[0] < e.end), "")


def _name(reading: Reading, moment: _Moment, leg: int, title: str, *, is_alone: bool) -> str:
    if (kind := moment.kind).name in TRIPS:
        return trip(reading, kind.name, leg)
    if title and reading.kind and (kind.name == "expiry" or (kind is reading.kind and kind.along)):
        return title
    return _models_name(reading, moment.span) or name_of(reading, moment.span, kind, is_alone=is_alone)


def trip(reading: Reading, kind: str, leg: int) -> str:
    return " ".join(e[min(leg, len(e) - 1)] for e in (reading.values(kind), reading.routes()) if e)


def _detail(reading: Reading, kind: Kind, part: Span | None, leg: int) -> str:
    details = []
    for name, _, label in (each.partition(":") for each in kind.along.split()):
        facts = (each for each in reading.of(name) if not part or part[0] <= each.start < part[1])
        if values := list(dict.fromkeys(map(reading.value, facts))):
            value = "、".join(values[:5]) if name == "pickup" else values[min(leg, len(values) - 1)]
            details.append(f"{label} {value}".strip())
    return "，".join(details)


def _detail_elsewhere(reading: Reading, moment: _Moment) -> str:
    """A fee's amount in another sentence, or a place that has the next line to itself."""
    fee, below = owed(reading, reading.around(moment.span)), reading.around(moment.span, LINE)[1] + 1
    amounts = [each for each in reading.of("amount") if fee and fee in reading.beside(each.span)[0]]
    venues = [each for each in reading.of("venue") if each.span == reading.around((below, below))]
    return next(map(reading.value, {"deadline": amounts, "plan": venues}.get(moment.kind.name, [])), "")


def _end(reading: Reading, moment: _Moment, at: datetime) -> float:
    """When it is over, if the item says: by the other end of a range, an arrival or a check-out."""

    def following(kind: str, own: str) -> str:
        facts = pairwise(reading.of(kind)[:_MOST_TIMES])
        for first, last in (e for e in facts if e[0].means == own and e[1].start > moment.span[0]):
            gap = reading.folded[first.end : last.start]
            is_joined = cue("until").fullmatch(gap) or reading.says(cue("end"), last.span)
            is_across = moment.kind.name in TRIPS and not re.search("[一-鿿\n]", gap)
            if last.end <= moment.span[1] or is_across or is_joined:
                return last.means
        return ""

    day, clock = following("day", moment.day), following("clock", moment.clock)
    end = datetime.fromisoformat(f"{day or moment.day} {clock or '23:59'}").replace(tzinfo=at.tzinfo)
    seconds = (end - at).total_seconds() + DAY * (not day and clock < moment.clock)
    is_known = (day or clock) and 0 < seconds < _LONGEST and not moment.kind.is_due
    return at.timestamp() + seconds if is_known else 0


def _is_said_again(one: Event, other: Event, zone: tzinfo, reading: Reading, *, is_moved: bool) -> bool:
    days = {datetime.fromtimestamp(each.at or 0, zone).date() for each in (one, other)}
    if one.kind == other.kind == "plan" and cue("stamp").search(reading.folded):
        # In a chat, several people speak of one thing, each in their own words.
        a, b = ({*cue("happening").findall(cue("meal").sub("吃饭", each.what))} for each in (one, other))
        is_near = not (one.timed and other.timed) or abs((one.at or 0) - (other.at or 0)) <= 2 * HOUR
        if (a & b or not (a and b)) and (is_moved or (len(days) == 1 and is_near)):
            return True
    is_alike = one.what == other.what or (one.kind == other.kind != "plan" and one.timed != other.timed)
    return len(days) == 1 and (is_alike or (one.timed and one.at == other.at))
