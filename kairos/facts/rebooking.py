"""How a new item bears on an earlier event: it is the same again, or it moves or ends it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo
from typing import NamedTuple

from kairos.agenda.events import Event
from kairos.facts.changes import DOUBTFUL, LIKELY, OFF, STAYS, SURE, Message, speaks_of_change
from kairos.facts.cues import compiled, cue
from kairos.facts.mentions import Then
from kairos.facts.noticing import in_local_time, new_times, trip
from kairos.facts.reading import REFERENCES, TRIPS, Fact, Reading
from kairos.text.terms import coverage
from kairos.when.clocks import DAY

_ALIKE = 0.6
_ENOUGH = 2


class Change(NamedTuple):
    chance: float
    old: Event
    new: Event | None
    """None if it is called off."""


def is_twin(one: Event, other: Event) -> bool:
    """The same ticket or notice, as a picture and as a text, or sent by two people."""
    is_alike = max(coverage(one.what, other.what), coverage(other.what, one.what)) >= _ALIKE
    is_booked = one.timed and one.kind != "plan"
    return bool(one.at) and (one.at, one.kind) == (other.at, other.kind) and (is_alike or is_booked)


def changed(reading: Reading, earlier: Mapping[Event, Reading], today: date, zone: tzinfo) -> Change | None:
    """The likeliest change to one of these events, if the message is about any. It may be most unlikely."""
    found = []
    for old, notice in ((each, its) for each, its in earlier.items() if each.at and each.kind != "parcel"):
        leg = next((n for n, each in enumerate(notice.values(old.kind)) if each in old.what), 0)
        # A flight's times are those of its own city, with which its name may end.
        wall = 2 * (old.at or 0) - (in_local_time(old, notice, leg, zone).at or 0)
        then = Then(datetime.fromtimestamp(wall, zone), old.timed, today)
        chance, to = (message := Message(reading, old, notice, then)).likeliest()
        place = "" if old.kind in TRIPS else message.new_place()
        if chance < LIKELY and place not in old.detail:
            found.append(Change(SURE, old, replace(old, detail=place)))
        elif to == OFF:
            found.append(Change(chance, old, None))
        elif to != STAYS:
            at = datetime.fromisoformat(to if ":" in to else f"{to} 09:00").replace(tzinfo=zone).timestamp()
            new = replace(old, at=at, timed=":" in to, lead=max(old.lead, DAY * (":" not in to)))
            if wall != old.at:
                new = in_local_time(replace(new, what=trip(notice, old.kind, leg)), notice, leg, zone)
            until = (old.until + at - wall) * (old.until > 0 and new.timed == old.timed)
            found.append(Change(chance, old, replace(new, until=until, detail=place or old.detail)))
    best, *others = [*sorted(found, key=lambda each: -each.chance), None]
    is_open = best and any(each and each.chance > best.chance - 0.1 for each in others)  # Which is meant?
    return best._replace(chance=min(best.chance, DOUBTFUL)) if best and is_open else best


def delayed(own: Event, reading: Reading, today: date, zone: tzinfo) -> Event:
    """With no earlier event to move, 3点的会推迟半小时 gives its own old time."""
    verb = speaks_of_change(reading) and cue("shift").search(reading.folded)
    named = replace(own, what=own.what.partition(verb[0])[0] or own.what) if verb else None
    change = named and changed(reading, {named: Reading("", ())}, today, zone)
    return change.new if change and change.new and change.chance >= SURE else own


def beside(
    change: Change, found: list[Event], reading: Reading, zone: tzinfo, *, is_done: bool
) -> list[Event]:
    """The events of a message that makes a change. Read by itself, it took the change's days for new ones."""
    old, new = change.old, change.new
    days = {each.means for each in reading.of("day") if new and not re.match(r"\d+\D\d", reading.value(each))}
    days |= {_day(each, zone) for each in (old, new) if each}
    same = [each for each in found if new and each.at == new.at]
    if new and is_done:
        same = [replace(new, detail=next((e.detail for e in same if e.kind == "plan"), "") or new.detail)]
    return [*same, *(each for each in found if _day(each, zone) not in days)]


def _day(event: Event, zone: tzinfo) -> str:
    return f"{datetime.fromtimestamp(event.at or 0, zone):%Y-%m-%d}"


def is_rebooking(reading: Reading) -> bool:
    """A new ticket, a refund, a payment or a pickup notice, which its printed words and numbers decide."""
    is_ticket = reading.of(*TRIPS) and cue("moved").search(reading.folded)
    is_printed = is_ticket or cue("receipt").search(reading.folded) or reading.of("pickup")
    return bool(is_printed) and not (reading.is_scam or reading.is_advert)


def replaced(
    reading: Reading, new: Sequence[Event], earlier: Mapping[Event, Reading], zone: tzinfo
) -> list[Event]:
    """The earlier events that a rebooking, a refund or a second pickup notice speaks of."""
    is_moved = any(each.kind in TRIPS for each in new) and bool(cue("moved").search(reading.folded))
    if not (is_moved or cue("receipt").search(reading.folded)):
        return [event for event, old in earlier.items() if "pickup" in _shared(reading, old)]
    parcels = {event: old for event, old in earlier.items() if event.kind == "parcel"}
    if compiled("<fetched>").search(reading.folded) and not is_moved:
        return _fetched(reading, parcels)
    days, evidence = {each.means for each in reading.of("day")}, {}
    for event, old in earlier.items():
        shared, names = _shared(reading, old), [*cue("happening").findall(event.what), event.what]
        is_that_day = _day(event, zone) in days
        is_named = not is_moved and any(coverage(each, reading.text) >= _ALIKE for each in names)
        if event.kind in TRIPS:  # The way back is another trip.
            is_named = any(all(town in event.what for town in way) for way in _ways(reading) & _ways(old))
        is_named &= event not in parcels  # Every parcel of a depot has much the same name.
        is_other = not shared and any(reading.of(kind) and old.of(kind) for kind in REFERENCES)
        # A refund that names another day is of another ticket, even for the same train.
        is_other_day = days and not is_that_day and (event.kind in TRIPS or not shared)
        if not ((is_other and not is_named) if is_moved else (is_other or is_other_day)):
            evidence[event] = 2 * len(shared) + is_that_day + is_named * (1 + (reading.kind == old.kind))
    best = [event for event, weight in evidence.items() if weight == max(_ENOUGH, *evidence.values())]
    return best[:1] if is_moved else best


def as_resolved(reading: Reading, own: Sequence[Event], zone: tzinfo) -> Reading:
    """Its words for a new time, such as 周五 or 推迟一小时, then mean the time of its stored event."""
    if not (len(own) == 1 and own[0].first and own[0].at and (verb := cue("change").search(reading.folded))):
        return reading
    said = new_times(reading, "day", "clock") or [Fact(*verb.span(), "")]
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
    return replace(new, detail=new.detail or old.detail * (new.kind != "parcel"))


def _fetched(reading: Reading, parcels: Mapping[Event, Reading]) -> list[Event]:
    """Those with its code or number, or else the only one that its carrier and its depot fit."""

    def names(one: Reading, kind: str) -> set[str]:
        return {each[: 2 if kind == "depot" else None].lower() for each in one.values(kind)}

    def fits(old: Reading) -> bool:
        pairs = [(names(reading, kind), names(old, kind)) for kind in ("carrier", "depot", *REFERENCES)]
        said, known = pairs[0] if pairs[0][0] else pairs[1]
        return bool(said & known) and not any(a and b and not a & b for a, b in pairs)

    fitting = [event for event, old in parcels.items() if fits(old)]
    return [event for event, old in parcels.items() if _shared(reading, old)] or fitting * (len(fitting) == 1)


def _shared(one: Reading, other: Reading) -> list[str]:
    return [kind for kind in REFERENCES if {*one.values(kind)} & {*other.values(kind)}]


def _ways(reading: Reading) -> set[tuple[str, ...]]:
    """From town to town, by whichever stations."""
    return {tuple(reading.value(station)[:2] for station in leg) for leg in reading.legs}
