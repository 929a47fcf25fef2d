"""Weighs what an item says and shows against what the owner did with others like it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from kairos.archive.local.kinds import UNSURE, scores
from kairos.archive.local.likeness import Example, ranked
from kairos.archive.local.titles import summary_of, title_of
from kairos.archive.local.wording import evidence_in
from kairos.archive.reading.reader import Reading

_LEAST_FIT = 0.55
_CHANCE = 0.05
"""The likeness that unrelated items reach through everyday words."""
_CLOSE = 0.35
"""From here on, an item goes where its example went, whatever it seems to be."""
_PULL = 6.0
_NEIGHBOURS = 3
_TAGS = 5


@dataclass(frozen=True)
class Label:
    category: str
    title: str
    summary: str
    tags: tuple[str, ...]


def classify(reading: Reading, name: str, examples: Sequence[Example]) -> Label:
    """`examples` come latest first, so that the owner's last word wins a tie."""
    fits = scores(reading, name)
    kind = _best(fits)
    words = evidence_in(reading.text)[kind].words if kind != UNSURE else ()
    category = _corrected(fits, ranked(reading, examples))
    return Label(category, title_of(reading, name, kind), summary_of(reading), words[:_TAGS])


def _best(fits: dict[str, float]) -> str:
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] >= _LEAST_FIT else UNSURE


def _corrected(fits: dict[str, float], neighbours: list[tuple[float, Example]]) -> str:
    if neighbours and neighbours[0][0] >= _CLOSE:
        return neighbours[0][1].category
    by_category: defaultdict[str, list[tuple[float, Example]]] = defaultdict(list)
    for likeness, example in neighbours:
        by_category[example.category].append((likeness, example))
    total = dict(fits)
    for category, members in by_category.items():
        closest = [likeness for likeness, _ in members[:_NEIGHBOURS]]
        pull = _PULL * sum(max(0, likeness - _CHANCE) / (1 + n) for n, likeness in enumerate(closest))
        total[category] = pull + (fits[category] if category in fits else 0)
    return _best(total)
