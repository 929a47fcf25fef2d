"""What speaks for or against a text as the one that is asked about. Training gives each sign its weight."""

import math
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kairos.facts.holding import Held, held
from kairos.facts.questions import Clue, Question
from kairos.facts.reading import Fact, Reading

A_NOTE = 120
_MOST_TEXTS, _MOST_LISTED = 4, 200
_WEIGHTS = {"names": 1.5, "own": 1, "same": 1, "hints": 0.5, "asks": 0.4}

Signs = Iterator[tuple[str, float]]
"""Each is a name, which only has to stay the same from training to use, and how strongly it holds."""


@dataclass(frozen=True)
class Text:
    reading: Reading
    title: Reading
    timely: Sequence[Fact] = ()
    """The times of its events, which are likelier to be meant than its other times."""
    is_open: bool = False
    """One of them is still to come."""

    def holds(self, clue: Clue) -> Held:
        """A word of the title has no place in the text."""
        own = held(clue, self.reading)
        titled = held(clue, self.title) if own.sure < 0.9 and own.way != "rival" else own
        return titled._replace(places=own.places) if titled.sure > own.sure else own

    @cached_property
    def shape(self) -> str:
        """The same for notes that differ only in their figures. Twenty of them make no word a common one."""
        return re.sub(r"[\W\d]", "", self.reading.folded[:A_NOTE])


@dataclass(frozen=True)
class Evidence:
    question: Question
    text: Text
    index: int
    """Of the text, among those that were compared."""
    holds: dict[Clue, Held]
    holders: dict[Clue | str, int]
    """How many of the compared texts hold each word, and each part of one."""
    behind: float = 0
    """By how much another text holds more."""

    def weight(self, clue: Clue) -> float:
        """Long, rare nouns count most."""
        size = min(len(clue.word), 2.5) * (0.6 if clue.tag[0] in "vrdmpcuq" else 1)
        return _WEIGHTS[clue.role] * size / (1 + math.log(max(1, self._alike(clue))) / 2)

    @cached_property
    def worth(self) -> float:
        has_wanted = bool(self.text.reading.of(*self.question.wants[:2]))
        worth = sum(self.weight(clue) * each.sure for clue, each in self.holds.items()) + 0.5 * has_wanted
        return worth / (1 + len(self.text.reading.text) // 200 / 20)

    def signs(self) -> Signs:
        question, reading = self.question, self.text.reading
        for clue, found in self.holds.items():
            rough = "has" if found.is_whole else "part" if found.places else "lacks"
            holders, alike = bisect((1, 2, 4), self.holders[clue]), bisect((2, 3, 5, 9), self._alike(clue))
            for trait in question.traits[clue]:
                yield f"{found.way} {trait}", 1
                yield f"{rough} {trait} in {holders}", 1
            yield f"{found.way} {clue.is_subject} {len(clue.word) > 1} like {alike} {holders > 0}", 1
            yield (
                f"{found.way} {clue.is_subject} {len(clue.word) > 1} long {len(reading.text) > 2 * A_NOTE}",
                1,
            )
            yield f"{rough} ={clue.word}", 1
            yield from ((f"{rough} ~{each}", 1 / len(clue.word)) for each in clue.word)
        subjects = [(self.weight(clue), each.sure) for clue, each in self.holds.items() if clue.is_subject]
        has, total = sum(weight * sure for weight, sure in subjects), sum(weight for weight, _ in subjects)
        lacking = max((weight * (1 - sure) for weight, sure in subjects), default=0)
        yield from steps("share", has / total if total else 0.5, (0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95))
        yield from steps("has", has, (0.3, 0.7, 1.2, 1.8, 2.5, 3.5, 5))
        yield from steps("lacks", lacking, (0.5, 1, 1.5, 1.9, 2.2, 2.8))
        yield from steps("behind", self.behind, (-1.5, -0.7, -0.2, 0.01, 0.3, 0.8, 1.5))
        yield from steps("size", len(reading.text), (40, 120, 300, 800))
        kind = reading.kind.name if reading.kind else "advert" if reading.is_advert or reading.is_scam else ""
        unmet = sum(not each.is_whole for clue, each in self.holds.items() if not clue.wants)
        yield f"{question.want} unmet {min(unmet, 2)} {bool(subjects)}", 1
        yield f"{question.want} of {kind}", 1
        yield f"{question.want} is there {bool(reading.of(*question.wants))}", 1
        yield f"kind {kind}", 1

    def _alike(self, clue: Clue) -> int:
        return self.holders[self.holds[clue].part or clue]


def likeliest(question: Question, texts: Sequence[Text]) -> list[Evidence]:
    """Those that hold the most of its words. Of equal ones, the first. Two that are open always count."""
    holds = [{clue: text.holds(clue) for clue in question.clues} for text in texts]
    holders: dict[Clue | str, int] = {
        clue: len({text.shape for text, own in zip(texts, holds, strict=True) if own[clue].is_whole})
        for clue in question.clues
    }
    for part in {each.part for own in holds for each in own.values()}:
        holders[part] = len({each.shape for each in texts if part in each.reading.folded})
    found = (Evidence(question, text, at, holds[at], holders) for at, text in enumerate(texts))
    best = sorted((each for each in found if each.worth), key=lambda each: -each.worth)
    most = _MOST_LISTED if question.has("every") else _MOST_TEXTS
    best[most:] = [each for each in best[most:] if each.text.is_open][:2]
    first, second = [*(each.worth for each in best), 0, 0][:2]
    return [replace(each, behind=(first if at else second) - each.worth) for at, each in enumerate(best)]


def named_by(question: Question, text: Text) -> float:
    """How well words that ask nothing name a text, or 0. What stands only in its title counts less."""
    subjects = [each for each in question.clues if each.is_subject] or question.clues
    unmet = [each for each in subjects if not text.holds(each).is_whole]
    if any(each.role == "names" for each in unmet) or 3 * _size(unmet) > _size(subjects):
        return 0
    parts = (text.title, text.reading, text.reading)
    return sum(len(each.word) * held(each, part).sure for each in question.clues for part in parts)


def _size(clues: Iterable[Clue]) -> int:
    return sum(len(each.word) for each in clues)


def steps(name: str, value: float, limits: Sequence[float]) -> Signs:
    return ((f"{name} over {each}", 1) for each in limits if value > each)
