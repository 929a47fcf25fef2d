"""The days, clocks and lengths in a message, each with all that it can mean for an event's time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from kairos.errors import Refusal
from kairos.facts.cues import compiled, cue
from kairos.facts.reading import Fact, Reading
from kairos.facts.times import A_CLOCK
from kairos.text.patterns import regex
from kairos.when.clocks import DAY, HOUR, LENGTH, PERIOD, read_clock, read_length, usual_clock
from kairos.when.days import WEEKDAY_NUMERALS, add_months
from kairos.when.numerals import number

_LENGTH, _PERIOD = regex(f"(?!十分[^钟]){LENGTH}"), regex(f"{PERIOD}|待定|另[行定]|再定")
_FURTHEST = timedelta(400)
NO_CLOCK = -1


class Mention(NamedTuple):
    start: int
    end: int
    kind: str
    """D is a day, C a clock and L a length. A small letter may be the event's own."""
    means: dict[int, list[str]]
    """With the signs of each: seconds after the day's start for a clock, or else by which the event moves."""


@dataclass(frozen=True)
class Then:
    """The event's time, on the clock of its place."""

    at: datetime
    timed: bool
    today: date

    @property
    def clock(self) -> int:
        return self.at.hour * HOUR + self.at.minute * 60 if self.timed else NO_CLOCK

    @property
    def written(self) -> str:
        return f"{self.at:%Y-%m-%d %H:%M}"[: None if self.timed else 10]

    def moved(self, by: int | None, clock: int) -> str:
        """Nothing for what is no new time."""
        is_overnight = by is None and 0 <= clock < min(5 * HOUR, self.clock - DAY / 2)
        seconds = (by or DAY * is_overnight) + max(0, clock)
        to = datetime.combine(self.at, time()) + timedelta(seconds=seconds)
        is_whole = not (by or 0) % DAY or clock == self.clock != NO_CLOCK
        written = Then(to, clock != NO_CLOCK, self.today).written
        return written * (is_whole and to.date() >= self.today and written != self.written)


def mentions(reading: Reading, then: Then) -> Iterator[Mention]:
    rest = reading.folded
    for finder in (_days, _clocks, _lengths, _periods):
        for each in list(finder(reading, rest, then)):
            rest = rest[: each.start] + "\0" * (each.end - each.start) + rest[each.end :]
            yield each


def _days(reading: Reading, text: str, then: Then) -> Iterator[Mention]:
    was, facts = then.at.date(), reading.of("day")

    def mention(start: int, end: int, form: str, days: dict[str, date]) -> Mention:
        means: dict[int, list[str]] = {}
        for how, day in days.items():
            far = f"{how} by {min(5, abs(day - was).days.bit_length())}"
            means.setdefault((day - was).days * DAY, []).extend([f"{form} {how}", far])
        kind = "L" if form.startswith(("eve", "morrow")) else "D" if means.pop(0, None) is None else "d"
        return Mention(start, end, kind, means)

    for found in cue("loose_day").finditer(text):
        within = [each for each in facts if each.overlaps(Fact(*found.span(), ""))]
        which = found["week"] or found["month"] or ""
        is_dated = found["weekday"] and not which and any("月" in reading.value(each) for each in within)
        if is_dated or any(each.start < found.start() for each in within):
            continue
        facts, ahead = [each for each in facts if each not in within], len(re.findall("[下次]", which))
        days = {"today": date.fromisoformat(within[0].means)} if within and which else {}
        if found["number"]:
            months = (add_months(was.replace(day=1), n) for n in ([ahead] if which else (-1, 0, 1)))
            named = [each + timedelta(number(found["number"]) - 1) for each in months]
            named = [each for each in named if each.day == number(found["number"]) and each >= then.today]
            days |= zip(("event", "other"), sorted(named, key=lambda e: abs(e - was)), strict=False)
        elif found["weekday"]:
            step = WEEKDAY_NUMERALS.index(found["weekday"].replace("天", "日")) - was.weekday()
            days["event"] = was + timedelta(step + 7 * (ahead - ("上" in which or "前" in which)))
            days |= {} if which else {"other": was + timedelta(step - 7 * ((step > 0) - (step < 0)))}
            days = days if which or step else {"event": was}
        else:
            days["event"] = was + timedelta(-1 if found["eve"] else 1 if found["morrow"] else 7)
        end = max(each.span[1] for each in (Fact(*found.span(), ""), *within))
        yield mention(found.start(), end, f"{found.lastgroup} {which}", days)
    yield from (mention(*each.span, "", {"written": date.fromisoformat(each.means)}) for each in facts)


def _clocks(reading: Reading, text: str, then: Then) -> Iterator[Mention]:
    for found in A_CLOCK.finditer(text):
        with suppress(Refusal):
            if re.fullmatch("[早晚]?一[点时]", found[0]) and not cue("before_one").search(
                text[: found.start()]
            ):
                continue
            clock = read_clock(found, found["period"] or "")
            both = {clock.seconds, (clock.seconds + DAY // 2 * clock.open) % (DAY if clock.open else 2 * DAY)}
            periods = re.findall(
                f"(?!凌晨|临晨)(?:{PERIOD})|(?<=[今明])[早晚]", reading.folded[: found.start()]
            )
            hints = {"old": then.clock} | ({"period": usual_clock(periods[-1]).seconds} if periods else {})
            means = {each: [f"hour {each // HOUR // 3}"] * clock.open for each in both}
            for how, hint in hints.items():
                for each in both if clock.open else ():
                    means[each].append(f"near {how} {len(hints)} {abs(each - hint) <= DAY / 4}")
            is_an_end = re.search(r"[\d点分半] ?[-~至到]+ ?$", text[: found.start()])
            kind = "p" if is_an_end else "c" if then.clock in both else "C"
            yield Mention(*found.span(), kind, means if kind == "C" else {})


def _lengths(reading: Reading, text: str, then: Then) -> Iterator[Mention]:
    """The nearest word such as 提前 or 推迟 says which way."""
    ways = list(compiled("(?P<earlier><earlier>)|<later>").finditer(text))
    for found in _LENGTH.finditer(text) if ways else ():
        sign = -1 if min(ways, key=lambda each: abs(each.end() - found.start()))["earlier"] else 1
        with suppress(Refusal, ValueError, OverflowError):  # 两三天
            length, was = read_length(found[0]), then.at.date()
            by = add_months(was, sign * length.months) - was + sign * timedelta(length.days, length.seconds)
            if abs(by) < _FURTHEST:
                yield Mention(*found.span(), "L", {int(by.total_seconds()): [f"days {not by.seconds}"]})


def _periods(reading: Reading, text: str, then: Then) -> Iterator[Mention]:
    """With another part of the day, or a clock that is yet to be fixed, the old clock no longer holds."""
    for found in _PERIOD.finditer(text) if then.timed else ():
        with suppress(Refusal):
            is_period = bool(re.fullmatch(PERIOD, found[0]))
            is_own = is_period and abs(usual_clock(found[0]).seconds - then.clock) < 3 * HOUR
            yield Mention(*found.span(), *(("p", {}) if is_own else ("C", {NO_CLOCK: [f"open {is_period}"]})))
