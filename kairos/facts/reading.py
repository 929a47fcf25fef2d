"""The facts in a text: values that are known by their shape or their label, each with its place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from kairos.facts import times
from kairos.facts.cues import Kind, compiled, cue, kinds, table
from kairos.text.folding import folded_in_place
from kairos.text.patterns import regex

CLAUSE, SENTENCE, LINE = ",。;!?\n", "。;!?\n", "\n"
TRIPS = ("train", "flight")
REFERENCES = ("order", "tracking", "pickup", *TRIPS)
_A_SLIP = 1500
"""What tells an item's kind stands within this many characters of its start."""
_REACH = 200
_FIGURE = regex(
    r"[a-z]*\d(?:[\d.’/a-z-]*[\da-z])?|[一两二三四五六七八九十半][一两二三四五六七八九十百千万半毛块]*"
)

Span = tuple[int, int]


class Fact(NamedTuple):
    """Stored as JSON. Its line and its page follow from `start`."""

    start: int
    end: int
    kind: str
    means: str = ""
    """A day or a clock in ISO form, or a model's name for what it found."""

    @property
    def span(self) -> Span:
        return self.start, self.end

    def overlaps(self, other: "Fact") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Reading:
    text: str
    facts: Sequence[Fact]

    @cached_property
    def folded(self) -> str:
        """A comma within a number ends no clause."""
        return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "’", folded_in_place(self.text))

    @cached_property
    def kind(self) -> Kind | None:
        known = (each for each in kinds().values() if each.signs)
        return next(
            (e for e in known if all(compiled(sign).search(self.folded, 0, _A_SLIP) for sign in e.signs)),
            None,
        )

    @cached_property
    def is_scam(self) -> bool:
        return len(self.text) < 400 and bool(
            cue("scam").search(self.folded) and cue("bait").search(self.folded)
        )

    @property
    def is_advert(self) -> bool:
        return not self.kind and bool(cue("advert").search(self.folded))

    @cached_property
    def clauses(self) -> list[Fact]:
        """Each as a fact of the kind `line`. In a row, a further label begins another."""
        found = re.finditer(rf"(?:(?! [^\s:\d]{{2,8}}:)[^{CLAUSE}])+", self.folded)
        return [Fact(*each.span(), "line") for each in found if re.search(r"\w", each[0])]

    @cached_property
    def figures(self) -> list[Fact]:
        """The numbers that are in no time, phone number or the like, as facts of the kind `figure`."""
        taken = self.of("day", "clock", *(each for each in table("printed")["exact"] if each != "amount"))
        found = (Fact(*each.span(), "figure") for each in _FIGURE.finditer(self.folded))
        return [e for e in found if not any(map(e.overlaps, taken))]

    def of(self, *wanted: str) -> list[Fact]:
        return [each for each in self.facts if each.kind in wanted]

    def value(self, fact: Fact) -> str:
        return self.text[fact.start : fact.end].strip()

    def values(self, *wanted: str) -> list[str]:
        return list(dict.fromkeys(map(self.value, self.of(*wanted))))

    def around(self, span: Span, marks: str = CLAUSE) -> Span:
        """The clause, the sentence or the line that holds a stretch."""
        start, end = span
        low, high = max(0, start - _REACH), min(len(self.text), end + _REACH)
        first = max(low - 1, *(self.folded.rfind(each, low, start) for each in marks)) + 1
        return first, min([high, *(at for each in marks if (at := self.folded.find(each, end, high)) >= 0)])

    def beside(self, span: Span, marks: str = CLAUSE) -> tuple[str, str]:
        """The folded words before and after a stretch."""
        first, last = self.around(span, marks)
        return self.folded[first : span[0]], self.folded[span[1] : last]

    def says(self, pattern: re.Pattern[str], span: Span) -> bool:
        """Whether the clause of a stretch matches, with § in its place."""
        return bool(pattern.search("§".join(self.beside(span))))

    @cached_property
    def legs(self) -> list[tuple[Fact, Fact]]:
        """Each two stations of different towns that follow one another."""
        legs, origin = list[tuple[Fact, Fact]](), None
        for station in self.of("station"):
            is_other = origin and self.value(origin)[:2] != self.value(station)[:2]
            legs += [(origin, station)] if origin and is_other else []
            origin = None if is_other else station
        return legs

    def routes(self) -> list[str]:
        """Or else the only station."""
        legs: Sequence[Sequence[Fact]] = self.legs or [self.of("station")[:1]]
        return [
            "→".join(re.sub("站$|国际|机场| ", "", self.value(each)) for each in leg) for leg in legs if leg
        ]


def read(text: str, arrived: date) -> Reading:
    return Reading(text, sorted(_facts_in(folded_in_place(text), arrived)))


def _facts_in(folded: str, arrived: date) -> Iterator[Fact]:
    def blanked(text: str, facts: Sequence[Fact], blank: str) -> str:
        characters = list(text)
        for each in facts:
            characters[each.start : each.end] = blank * (each.end - each.start)
        return "".join(characters)

    rest = folded
    for kind, shape in table("printed")["exact"].items():
        if found := _shaped(rest, kind, shape):
            rest = blanked(rest, found, "\1")
            yield from found
    days = [Fact(start, end, "day", day) for start, end, day in times.days_in(rest, arrived)]
    # 今晚（1月8日）8点 keeps its 晚.
    rest = re.sub("\0", lambda it: "晚" if folded[it.start()] == "晚" else "\0", blanked(rest, days, "\0"))
    clocks = [Fact(start, end, "clock", clock) for start, end, clock in times.clocks_in(rest)]
    yield from (*days, *clocks)
    rest = blanked(rest, clocks, "\0")
    for kind, shape in table("printed")["loose"].items():
        yield from _shaped(rest if kind in ("price", "quantity", "station") else folded, kind, shape)


def _shaped(text: str, kind: str, shape: str) -> list[Fact]:
    return [Fact(*match.span(match.lastgroup or 0), kind) for match in compiled(shape).finditer(text)]
