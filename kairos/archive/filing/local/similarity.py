"""How alike two items are: by their words and their look. Without sight, colours stand in for few words."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from zlib import crc32

from kairos.reading.content import Content
from kairos.text.folding import fold
from kairos.text.patterns import regex

_LONGEST = 1000
_FEW_TERMS = 12
_UNLIKE_COLOURS = 40  # root mean square, of 255
CHANCE = 0.08
"""The likeness that unrelated items reach through everyday words."""
CLOSE = 0.35
"""From here on, an item goes where its example went, whatever it seems to be."""
# The cosines that few unrelated pairs pass. Any two pictures of text look much alike.
_UNRELATED_PICTURES, _UNRELATED_TEXTS = 0.7, 0.82
_TERMS = regex(r"[a-z]{2,}"), regex(r"(?=([一-鿿]{2}))")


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
    scored = zip(likenesses(reading, [each.reading for each in examples]), examples, strict=True)
    return sorted(scored, key=lambda pair: -pair[0])


def likenesses(reading: Content, others: Sequence[Content]) -> list[float]:
    own = set(_terms(reading.text[:_LONGEST]))
    theirs = [_terms(other.text[:_LONGEST]) for other in others]
    # The added ten keep a handful of examples from making their shared words look commonplace.
    weights = {
        term: math.log((len(others) + 20) / (count + 10)) ** 2
        for term, count in Counter(chain(own, *theirs)).items()
    }

    def weigh(terms: "set[int] | array[int]") -> float:
        return sum(map(weights.__getitem__, terms))

    own_weight = weigh(own)
    found = []
    for other, terms in zip(others, theirs, strict=True):
        by_words = weigh(own.intersection(terms)) / (math.sqrt(own_weight * weigh(terms)) or 1)
        if max(len(own), len(terms)) < _FEW_TERMS:
            found.append(max(by_words, _without_words(reading, other)))
        else:
            found.append(max(by_words, _by_layout(reading, other)))
    return found


def terms_in(text: str) -> list[str]:
    """Latin words and pairs of Chinese characters, from its beginning. Numbers say nothing."""
    folded = fold(text[:_LONGEST])
    return list(dict.fromkeys(term for pattern in _TERMS for term in pattern.findall(folded)))


def has_few_words(reading: Content) -> bool:
    return len(_terms(reading.text[:_LONGEST])) < _FEW_TERMS


def unrelated_cosine(reading: Content) -> float:
    return _UNRELATED_PICTURES if has_few_words(reading) else _UNRELATED_TEXTS


@lru_cache(maxsize=2048)
def _terms(text: str) -> "array[int]":
    """Hashed, to keep the cache small."""
    return array("I", {crc32(term.encode()) for term in terms_in(text)})


def _without_words(one: Content, other: Content) -> float:
    """Two cats are alike, however their poses differ."""
    if not (one.look and other.look):
        return _by_colours(one, other)
    likeness = _beyond(one.look.cosine(other.look), _UNRELATED_PICTURES)
    is_same_thing = likeness > 0 and one.look.subject() == other.look.subject() != ""
    return (1 + likeness) / 2 if is_same_thing else likeness


def _by_layout(one: Content, other: Content) -> float:
    """Two screens of one app may be about anything, so their look alone never makes them `CLOSE`."""
    return CLOSE * _beyond(one.look.cosine(other.look), _UNRELATED_TEXTS) if one.look and other.look else 0


def _beyond(cosine: float, unrelated: float) -> float:
    return max(0, cosine - unrelated) / (1 - unrelated)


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
