"""Where a text holds a word of a question, and in what way."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from kairos.facts.cues import table
from kairos.facts.questions import Clue
from kairos.facts.reading import CLAUSE, TRIPS, Fact, Reading, Span

_MOST_PLACES = 8
_NUMERAL = r"[\d一二三四五六七八九]"
_WAYS = {
    "joined": 1.3,
    "same": 1.0,
    "alike": 0.9,
    "kind": 0.8,
    "apart": 0.7,
    "pair": 0.6,
    "last": 0.4,
    "first": 0.4,
    "middle": 0.3,
}
"""How surely each way shows the word."""


class Held(NamedTuple):
    way: str = "none"
    """One of `_WAYS`, or `rival` if the text has another of the word's sort instead."""
    places: tuple[Span, ...] = ()
    part: str = ""
    """The character, if it holds no more of the word."""

    @property
    def sure(self) -> float:
        return _WAYS.get(self.way, 0)

    @property
    def is_whole(self) -> bool:
        return self.sure > 0.5


def held(clue: Clue, reading: Reading) -> Held:
    text, word = reading.folded, clue.word
    if clue.day:
        days = tuple(each.span for each in reading.of("day") if each.means.endswith(clue.day))
        return Held("same" if days else "none", days)
    if clue.end_of_leg is not None and (legs := _legs(word, clue.end_of_leg, reading)):
        return legs
    kinds = [each[1:] for each in clue.forms if each[0] == "@"]
    if reading.kind and reading.kind.name in {*TRIPS} - {*kinds} and {*TRIPS} & {*kinds}:
        return Held("rival")
    # A model may have labelled a value that the text does not.
    labelled = tuple(e.span for e in reading.of("field") if e.means and any(f in e.means for f in clue.forms))
    if joined := tuple(each for pair in clue.pairs for each in _places(pair, text)):
        return Held("joined", joined[:_MOST_PLACES])
    same = labelled + _places(word, text)
    alike = tuple(e for form in clue.forms if form != word and form[0] != "@" for e in _places(form, text))
    shaped = tuple(each.span for each in reading.of(*kinds) if each.kind not in TRIPS) if kinds else ()
    if same or alike:
        return Held("same" if same else "alike", (same + alike + shaped)[:_MOST_PLACES])
    if shaped or (kinds and reading.kind and reading.kind.name in kinds):
        return Held("kind", shaped[:_MOST_PLACES])
    if clue.role == "asks":
        return Held()
    if _rivals(word).search(text):
        return Held("rival")
    for way, part in _parts(word) if not word.isascii() and any(each in text for each in word) else ():
        if places := tuple(each.span() for each in part.finditer(text)):
            return Held(way, places[:_MOST_PLACES], part.pattern * (len(part.pattern) == 1))
    return Held()


def _legs(town: str, end: int, reading: Reading) -> Held | None:
    """The stretches of a ticket whose trips have the town at that end. None if no trip names it."""
    ends = [[town in reading.value(each) for each in leg] for leg in reading.legs]
    if not (reading.kind and reading.kind.name in TRIPS and any(map(any, ends))):
        return None
    cuts = [0, *(_between(reading, a[1], b[0]) for a, b in pairwise(reading.legs)), len(reading.text)]
    places = tuple(span for span, is_there in zip(pairwise(cuts), ends, strict=True) if is_there[end])
    return Held("same" if places else "rival", places)


def _between(reading: Reading, arrival: Fact, departure: Fact) -> int:
    """Where a further leg begins: at its number, or else with the clause of its first station."""
    numbers = (each.start for each in reading.of(*TRIPS) if arrival.end <= each.start < departure.start)
    start = next(numbers, departure.start)
    return max(arrival.end, reading.around((start, start), CLAUSE + " ")[0])


def _places(form: str, text: str) -> tuple[Span, ...]:
    is_possible = all(each in text for each in form)  # Far cheaper than a search.
    return tuple(each.span() for each in _pattern(form).finditer(text)) if is_possible else ()


@lru_cache(2048)
def _pattern(form: str) -> re.Pattern[str]:
    """OCR adds blanks. A number or a short Latin word must stand whole."""
    edge = r"\d" if form.isdigit() else "[a-z]" if form.isascii() and len(form) < 4 and form.isalpha() else ""
    body = r"\s?".join(map(re.escape, form))
    return re.compile(f"(?<!{edge})0?{body}(?!{edge})" if edge else body)


@lru_cache(512)
def _parts(word: str) -> list[tuple[str, re.Pattern[str]]]:
    """北医三院 is short for a longer name, and 面粉 may be 高筋面."""
    plain = [re.escape(each) for each in word]
    parts = {
        "apart": "[一-鿿]{0,3}".join(plain) + "|" + "".join(reversed(plain)),
        "pair": "|".join(a + b for a, b in pairwise(plain)),
        "last": plain[-1] * (word[-1] not in "子儿的"),
        "first": plain[0] * (word[0] not in "老小阿大一"),
        "middle": "".join(plain[1:2] * (len(word) > 2)),
    }
    return [(way, re.compile(part)) for way, part in parts.items() if part]


@lru_cache(512)
def _rivals(word: str) -> re.Pattern[str]:
    """The others of its sort, or the word with another number in it: 科目三 for 科四."""
    others = [re.escape(each) for sort in _sorts() if word in sort for each in sort]
    if re.search(_NUMERAL, word) and re.sub(_NUMERAL, "", word) and word[0] != "一":
        others.append(re.sub(f"{_NUMERAL}+", lambda it: f"目?(?!{it[0]}){_NUMERAL}+", re.escape(word)))
    return re.compile("|".join(others) or "(?!)")


@cache
def _sorts() -> list[frozenset[str]]:
    lines = [*table("asked")["contrasts"].strip().splitlines(), table("printed")["parts"]["city"]]
    return [frozenset(re.findall(r"\w+", each)) for each in lines]
