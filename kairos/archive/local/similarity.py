"""How alike two items are: by their words, or by their colours where words are few."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from zlib import crc32

from kairos.archive.reading.content import Content
from kairos.db.fulltext import fold

_LONGEST = 1000
_FEW_TERMS = 12
_UNLIKE_COLOURS = 40  # root mean square, of 255
_TERMS = re.compile(r"[a-z]{2,}"), re.compile(r"(?=([一-鿿]{2}))")


@dataclass(frozen=True)
class Example:
    """An item that the owner placed."""

    reading: Content
    category: str


def nearest(reading: Content, examples: Sequence[Example], limit: int) -> list[Example]:
    """The most alike first. One with nothing in common is left out."""
    return [example for likeness, example in ranked(reading, examples)[:limit] if likeness > 0]


def ranked(reading: Content, examples: Sequence[Example]) -> list[tuple[float, Example]]:
    """Each example with its likeness, from 0 to 1. Of equals, the earlier comes first."""
    own = set(_terms(reading.text[:_LONGEST]))
    theirs = [_terms(example.reading.text[:_LONGEST]) for example in examples]
    # The added ten keep a handful of examples from making their shared words look commonplace.
    weights = {
        term: math.log((len(examples) + 20) / (count + 10)) ** 2
        for term, count in Counter(chain(own, *theirs)).items()
    }

    def weigh(terms: "set[int] | array[int]") -> float:
        return sum(map(weights.__getitem__, terms))

    own_weight = weigh(own)
    likenesses = []
    for example, terms in zip(examples, theirs, strict=True):
        likeness = weigh(own.intersection(terms)) / (math.sqrt(own_weight * weigh(terms)) or 1)
        if max(len(own), len(terms)) < _FEW_TERMS:
            likeness = max(likeness, _by_colours(reading, example.reading))
        likenesses.append((likeness, example))
    return sorted(likenesses, key=lambda pair: -pair[0])


@lru_cache(maxsize=2048)
def _terms(text: str) -> "array[int]":
    """Latin words and pairs of Chinese characters, hashed to keep the cache small. Numbers say nothing."""
    folded = fold(text)
    return array("I", {crc32(term.encode()) for pattern in _TERMS for term in pattern.findall(folded)})


def _by_colours(one: Content, other: Content) -> float:
    """Only for pictures: every sparse screenshot is much the same white."""
    grids = [
        bytes.fromhex(each.signals.get("colours", ""))
        for each in (one, other)
        if not each.text or each.signals.get("palette", 1) < 0.9
    ]
    if len(grids) < 2 or not grids[0] or len(grids[0]) != len(grids[1]):
        return 0
    return max(0, 1 - math.dist(*grids) / math.sqrt(len(grids[0])) / _UNLIKE_COLOURS)
