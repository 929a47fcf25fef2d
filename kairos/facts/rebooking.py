"""How a new item bears on an earlier event: it is the same again, or it moves or ends it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from kairos.agenda.events import Event
from kairos.facts.cues import compiled, cue
from kairos.facts.noticing import in_local_time, new_times, trip
from kairos.facts.reading import TRIPS, Fact, Reading
from kairos.text.terms import coverage
from kairos.when.clocks import DAY
from kairos.when.grammar import WEEK

_REFERENCES = ("order", "tracking", "pickup", "train", "flight")
_ALIKE = 0.6
_ENOUGH = 2


def is_twin(one: Event, other: Event) -> bool:
    """The same ticket or notice, as a picture and as a text, or sent by two people."""
    is_alike = max(coverage(one.what, other.what), coverage(other.what, one.what)) >= _ALIKE
    is_booked = one.timed and one.kind != "plan"
    return bool(one.at) and (one.at, one.kind) == (other.at, other.kind) and (is_alike or is_booked)


def may_change_events(reading: Reading) -> bool:
    cues = cue("moved").search(reading.folded) or cue("ended").search(reading.folded)
    return bool(cues or reading.of("pickup")) and not (reading.is_scam or reading.is_advert)


def replaced(
    reading: Reading, new: Sequence[Event | Fact], earlier: Mapping[Event, Reading], zone: tzinfo
) -> list[Event]:
    """The earlier events that a rebooking, a refund or a second pickup notice speaks of."""
    is_moved = bool(new and cue("moved").search(reading.folded))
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


def at_clock(old: Event, clock: Fact, reading: Reading, zone: tzinfo) -> Event:
    """On its own day. A bare 8点 is the one nearer to its old time."""
    was, (hour, minute) = old.at or 0, map(int, clock.means.split(":"))
    at = datetime.fromtimestamp(was, zone).replace(hour=hour, minute=minute).timestamp()
    at += DAY / 2 * (was - at > DAY / 4 and not {*":：午早晨"} & {*reading.value(clock)})
    return replace(old, at=at, timed=True, until=0)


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
    # 改到周五 means the Friday of the event's own week.
    if new.at and old.at and any(re.match(WEEK, reading.value(each)) for each in new_times(reading, "day")):
        days = (datetime.fromtimestamp(each, zone).date() for each in (old.at, new.at))
        was, now = (each.toordinal() - each.weekday() for each in days)
        new = replace(new, at=new.at + max(0, was - now) * DAY, until=0)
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
