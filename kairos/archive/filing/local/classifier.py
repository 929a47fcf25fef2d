"""Weighs what an item says and shows against what the owner did with others like it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from kairos.archive.filing.local.categories import STARTER_CATEGORIES, UNSURE, likeliest, scores
from kairos.archive.filing.local.evidence import evidence_in
from kairos.archive.filing.local.similarity import CHANCE, CLOSE, Example, ranked
from kairos.archive.filing.local.titles import summary_of, title_of
from kairos.reading.content import Content

_PULL = 5.0
_NEIGHBOURS = 3
_HABIT = 3
"""This many different items of one kind, all put in the same place, show where that kind goes."""
_SAMPLE = 8
_MOST_HABITS = 12
_TAGS = 5


@dataclass(frozen=True)
class Label:
    category: str
    title: str
    summary: str
    tags: tuple[str, ...]


def classify(
    reading: Content, name: str, examples: Sequence[Example], day: date | None = None, noun: str = "图片"
) -> Label:
    """`examples` come latest first, so that the owner's last word wins a tie.

    `day` is the item's own, and `noun` names its kind of file.
    """
    fits = scores(reading, name)
    kind = likeliest(fits)
    words = evidence_in(reading.text)[kind].words if kind != UNSURE else ()
    category = _corrected(fits, ranked(reading, examples))
    return Label(category, title_of(reading, name, kind, day, noun), summary_of(reading), words[:_TAGS])


def _corrected(fits: dict[str, float], neighbours: list[tuple[float, Example]]) -> str:
    if neighbours and neighbours[0][0] >= CLOSE:
        return neighbours[0][1].category
    likenesses: defaultdict[str, list[float]] = defaultdict(list)
    members: defaultdict[str, list[Example]] = defaultdict(list)
    for likeness, example in neighbours:
        likenesses[example.category].append(likeness)
        members[example.category].append(example)
    kind, total = likeliest(fits), dict(fits)
    if kind != UNSURE and kind not in members and (heir := _owners_name_for(kind, members)):
        total[heir] = total.pop(kind)
    for category, each in likenesses.items():
        pulls = [max(0, likeness - CHANCE) / (1 + rank) for rank, likeness in enumerate(each[:_NEIGHBOURS])]
        total[category] = total.get(category, 0) + _PULL * sum(pulls)
    return likeliest(total)


def _owners_name_for(kind: str, members: dict[str, list[Example]]) -> str | None:
    """A category of the owner's that is mostly varied items of this kind. Ten taxi receipts count as one."""
    own = [name for name in members if name not in (*STARTER_CATEGORIES, UNSURE)]
    for category in [name for name in own if len(members[name]) >= _HABIT][:_MOST_HABITS]:
        sample = members[category][:_SAMPLE]
        of_kind = [each for each in sample if likeliest(scores(each.reading)) == kind]
        varied: list[Example] = []
        for each in of_kind:
            if all(likeness < CLOSE / 2 for likeness, _ in ranked(each.reading, varied)):
                varied.append(each)
        if len(varied) >= _HABIT and 2 * len(of_kind) >= len(sample):
            return category
    return None
