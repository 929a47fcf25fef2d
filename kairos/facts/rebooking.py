"""How a new item bears on an earlier event: it is the same again, or it moves or ends it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from kairos.agenda.events import Event
from kairos.errors import Refusal
from kairos.facts.cues import compiled, cue
from kairos.facts.noticing import in_local_time, new_times, trip
from kairos.facts.reading import SENTENCE, TRIPS, Fact, Reading
from kairos.text.terms import coverage
from kairos.when.clocks import DAY, LENGTH, PERIOD, read_length
from kairos.when.days import add_months
from kairos.when.grammar import WEEK

_REFERENCES = ("order", "tracking", "pickup", "train", "flight")
_ALIKE = 0.6
_ENOUGH = 2
_LONGEST_SHIFT = 400


def is_twin(one: Event, other: Event) -> bool:
    """The same ticket or notice, as a picture and as a text, or sent by two people."""
    is_alike = max(coverage(one.what, other.what), coverage(other.what, one.what)) >= _ALIKE
    is_booked = one.timed and one.kind != "plan"
    return bool(one.at) and (one.at, one.kind) == (other.at, other.kind) and (is_alike or is_booked)


def changes(reading: Reading) -> list[Fact]:
    """The words for a new time: a day and a clock, or a `shift` (推迟一小时) in months and seconds."""
    found = new_times(reading, "day", "clock")
    for verb in () if found else cue("shift").finditer(reading.folded):
        length, sign = re.compile(LENGTH).match(reading.folded, verb.end()), -1 if verb["earlier"] else 1
        span = verb.start(), (length or verb).end()
        if length and not cue("no_shift").search("§".join(reading.beside(span, SENTENCE))):
            with suppress(Refusal):  # 两三天
                by = read_length(length[0])
                if 30 * by.months + (seconds := by.days * DAY + by.seconds) / DAY < _LONGEST_SHIFT:
                    return [Fact(*span, "shift", f"{sign * by.months} {sign * seconds}")]
    return found


def may_change_events(reading: Reading) -> bool:
    cues = cue("moved").search(reading.folded) or cue("ended").search(reading.folded) or changes(reading)
    return bool(cues or reading.of("pickup")) and not (reading.is_scam or reading.is_advert)


def replaced(
    reading: Reading, new: Sequence[Event | Fact], earlier: Mapping[Event, Reading], zone: tzinfo
) -> list[Event]:
    """The earlier events that a rebooking, a refund or a second pickup notice speaks of."""
    is_moved = bool(new and (cue("moved").search(reading.folded) or changes(reading)))
    if not (is_moved or cue("ended").search(reading.folded)):
        return [event for event, old in earlier.items() if "pickup" in _shared(reading, old)]
    parcels = {event: old for event, old in earlier.items() if event.kind == "parcel"}
    if compiled("<fetched>").search(reading.folded) and not is_moved:
        return _fetched(reading, parcels)
    days, evidence = {each.means for each in reading.of("day")}, {}
    for event, old in earlier.items():
        shared, names = _shared(reading, old), [*cue("happening").findall(event.what), event.what]
        names += event.what.split()[-1:] * is_moved
        is_that_day = event.at is not None and f"{datetime.fromtimestamp(event.at, zone):%Y-%m-%d}" in days
        is_named = any(coverage(each, reading.text) >= _ALIKE for each in names)
        if event.kind in TRIPS:  # The way back is another trip.
            is_named = any(all(town in event.what for town in way) for way in _ways(reading) & _ways(old))
        is_named &= event not in parcels  # Every parcel of a depot has much the same name.
        is_other = not shared and any(reading.of(kind) and old.of(kind) for kind in _REFERENCES)
        # A refund that names another day is of another ticket, even for the same train.
        is_other_day = days and not is_that_day and (event.kind in TRIPS or not shared)
        if not ((is_other and not is_named) if is_moved else (is_other or is_other_day)):
            is_alike = reading.kind == old.kind or (is_moved and not reading.kind)
            evidence[event] = 2 * len(shared) + is_that_day + is_named * (1 + is_alike)
    best = [event for event, weight in evidence.items() if weight == max(_ENOUGH, *evidence.values())]
    return best[:1] if is_moved else best


def retimed(found: list[Event], reading: Reading, old: Event, told: Reading, zone: tzinfo) -> list[Event]:
    """What a notice leaves unsaid of the new time is as it was: the week, the day or the clock.

    `told` is the item that last spoke of the `old` event.
    """
    was, said = datetime.fromtimestamp(old.at or 0, zone), {e.kind: e for e in reversed(changes(reading))}

    def day_of(event: Event) -> str:
        return f"{datetime.fromtimestamp(event.at or 0, zone):%Y-%m-%d}"

    def moved(event: Event, to: datetime) -> Event:
        later = to.timestamp() - (old.at or 0)
        until = old.until and old.until + later
        return replace(event, at=to.timestamp(), timed=old.timed, lead=old.lead, until=until)

    if shift := said.get("shift"):
        months, seconds = map(int, shift.means.split())
        to = datetime.combine(add_months(was.date(), months), was.timetz())
        to += timedelta(seconds=seconds if old.timed else int(seconds / DAY) * DAY)
        # Two people may pass on one delay.
        is_known = told is not reading and [shift.means] == [each.means for each in changes(told)]
        # A flight's name may end with its old local time.
        what = old.what.partition("（" if old.kind == "flight" else reading.value(shift))[0] or old.what
        new = moved(replace(old, what=what), was if is_known and not {*"再又"} & {*reading.text} else to)
        start, end = reading.around(shift.span, SENTENCE)
        its_days = {day_of(old), *(each.means for each in reading.of("day") if start <= each.start < end)}
        return [new, *(each for each in found if day_of(each) not in its_days)]
    if not (day := said.get("day")):
        if found:
            return found
        hour, minute = map(int, said["clock"].means.split(":"))
        at = was.replace(hour=hour, minute=minute).timestamp()
        # A bare 8点 is the one nearer to its old time.
        is_bare = not {*":：午早晨"} & {*reading.value(said["clock"])}
        return [
            replace(old, at=at + DAY / 2 * (was.timestamp() - at > DAY / 4 and is_bare), timed=True, until=0)
        ]

    def on_its_day(new: Event) -> Event:
        to = datetime.fromtimestamp(new.at or 0, zone)
        if re.match(WEEK, reading.value(day)):  # 改到周五 means the Friday of the event's own week.
            to = max(to, to + (was.date() - to.date()) + timedelta(to.weekday() - was.weekday()))
        is_open = re.search(f"{PERIOD}|[早晚]|待定|另[行定]", reading.beside(day.span, SENTENCE)[1])
        if not (new.timed or is_open or new.kind in TRIPS):
            return moved(new, datetime.combine(to, was.timetz()))
        return replace(new, at=to.timestamp(), until=new.until and new.until + to.timestamp() - (new.at or 0))

    return [on_its_day(each) if day_of(each) == day.means else each for each in found]


def as_resolved(reading: Reading, own: Sequence[Event], zone: tzinfo) -> Reading:
    """Its words for a new time, such as 周五 or 推迟一小时, then mean the time of its stored event."""
    if not (len(own) == 1 and own[0].first and own[0].at and (said := changes(reading))):
        return reading
    at, facts = datetime.fromtimestamp(own[0].at, zone), [each for each in reading.facts if each != said[0]]
    times = {"day": f"{at:%Y-%m-%d}", "clock": f"{at:%H:%M}" * own[0].timed}
    known = {"", *(each.means for each in facts)}
    facts += [Fact(*said[0].span, kind, means) for kind, means in times.items() if means not in known]
    return Reading(reading.text, sorted(facts))


def completed(new: Event, reading: Reading, old: Event, booking: Reading, zone: tzinfo) -> Event:
    """A notice of a new time seldom repeats the route or the place. Another train has another seat."""
    if new.kind in TRIPS:
        if new.kind not in _shared(reading, booking) or abs((new.at or 0) - (old.at or 0)) >= DAY:
            return new
        is_same_terminal = {*reading.values("terminal")} <= {*booking.values("terminal")}
        if is_same_terminal and _ways(reading) <= _ways(booking):
            leg = next(n for n, e in enumerate(booking.values(new.kind)) if e in reading.values(new.kind))
            named = replace(new, what=trip(booking, new.kind, leg))
            local = in_local_time(named, booking, leg, zone)
            # With a route of its own, it is in local time already.
            new = new if reading.legs and local.at != new.at else local
    elif new.kind == "plan" and coverage(new.what, old.what) >= _ALIKE:
        new = replace(new, kind=old.kind, what=old.what, verb=old.verb)
    return replace(new, detail=new.detail or old.detail * (new.kind != "parcel"))


def _fetched(reading: Reading, parcels: Mapping[Event, Reading]) -> list[Event]:
    """Those with its code or number, or else the only one that its carrier and its depot fit."""

    def names(one: Reading, kind: str) -> set[str]:
        return {each[: 2 if kind == "depot" else None].lower() for each in one.values(kind)}

    def fits(old: Reading) -> bool:
        pairs = [(names(reading, kind), names(old, kind)) for kind in ("carrier", "depot", *_REFERENCES)]
        said, known = pairs[0] if pairs[0][0] else pairs[1]
        return bool(said & known) and not any(a and b and not a & b for a, b in pairs)

    fitting = [event for event, old in parcels.items() if fits(old)]
    return [event for event, old in parcels.items() if _shared(reading, old)] or fitting * (len(fitting) == 1)


def _shared(one: Reading, other: Reading) -> list[str]:
    return [kind for kind in _REFERENCES if {*one.values(kind)} & {*other.values(kind)}]


def _ways(reading: Reading) -> set[tuple[str, ...]]:
    """From town to town, by whichever stations."""
    return {tuple(reading.value(station)[:2] for station in leg) for leg in reading.legs}
