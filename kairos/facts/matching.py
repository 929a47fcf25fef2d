"""Which texts answer a question, and where: the evidence, weighed as `scripts/train_answers.py` has learnt.

One set of weights chooses among the texts, and a second among the stretches of each. Either may choose none,
so a text about the right thing gives no answer if it lacks what is asked.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from kairos.facts.cues import learnt
from kairos.facts.evidence import Evidence, Text, likeliest
from kairos.facts.questions import Question
from kairos.facts.reading import CLAUSE, LINE, Fact, Reading, Span
from kairos.facts.stretches import stretches

SURE = 0.55
"""How likely an answer must be. At a lower value more questions are answered, and more of them wrongly."""
_WORTH_QUOTING, _CLOSE, _AS_GOOD, _MAY_FOLLOW = 0.25, 0.4, 0.4, 0.05
_SHOWN = 100


@dataclass(frozen=True)
class Match:
    index: int
    """Of its text."""
    facts: list[Fact]
    """The best one, and another that is as good. Of the kind `line` if only the line is certain."""
    odds: float
    """That the text is the one meant, against none being."""
    chance: float
    """That the answer stands around the best fact, if the text is the one."""
    held: tuple[bool, ...]
    is_unlike: bool
    """It lacks a name of the question's, or has another of its sort."""


Verdict = Literal["answer", "perhaps", "close", "none"]
"""`perhaps` if a line is worth reading but may be no answer, and `close` if only its text is."""


def matched(question: Question, texts: Sequence[Text]) -> tuple[Verdict, list[Match]]:
    """`texts` has the newest first. An answer comes with those that fit equally."""
    found = [match for each in likeliest(question, texts) if (match := _match(each))]
    if not found:
        return "none", []
    best = max(found, key=lambda each: each.odds * each.chance)
    if question.has("every") and all(best.held):  # A list needs no one value to be the right one.
        return "answer", [each for each in found if all(each.held)]

    def is_equal(other: Match) -> bool:
        """What is open or newer may have taken the best one's place, so it need not fit as well."""
        may_follow = other.chance > _CLOSE and (texts[other.index].is_open or other.index < best.index)
        least = best.odds * best.chance * (_MAY_FOLLOW if may_follow else _AS_GOOD)
        return other.held == best.held and other.odds * other.chance >= least

    equals = list(filter(is_equal, found))
    is_meant = best.odds / (best.odds + 1 + sum(each.odds for each in found if each not in equals))
    if is_meant * best.chance >= SURE:
        return "answer", equals
    if is_meant * best.chance >= _WORTH_QUOTING and not best.is_unlike:
        return "perhaps", [best]
    return ("close", [best]) if is_meant > _CLOSE else ("none", [])


def _match(evidence: Evidence) -> Match | None:
    def odds(signs: Iterable[tuple[str, float]], of: str) -> float:
        return math.exp(min(40, sum(learnt("answers")[of].get(name, 0) * value for name, value in signs)))

    signs, reading = list(evidence.signs()), evidence.text.reading
    shared = odds(signs, "stretch")
    # Another town, carrier or means of travel is never the one that is asked about.
    is_other = any(e.way == "rival" and clue.is_exclusive for clue, e in evidence.holds.items())
    if is_other or not (
        each_odds := {e: shared * odds(own, "stretch") for e, own in stretches(evidence).items()}
    ):
        return None
    best, *rest = sorted(each_odds, key=lambda each: -each_odds[each])
    start, end = _quoted(reading, best, _SHOWN)
    rivals = (e for e in rest if e.kind == best.kind != "line" and reading.value(e) != reading.value(best))
    facts = [best, *[each for each in rivals if each_odds[each] > 0.6 * each_odds[best]][:1]]
    shown = sum(v for e, v in each_odds.items() if e in facts or (start <= e.start and e.end <= end))
    same = sum(v for e, v in each_odds.items() if e in facts or e.overlaps(best))
    if best.kind == "figure" or same < 0.75 * shown:
        facts = [each._replace(kind="line") for each in facts]
    held = tuple(each.is_whole for each in evidence.holds.values())
    unmet = ((clue, each) for clue, each in evidence.holds.items() if not each.is_whole)
    is_unlike = any(
        e.way == "rival" or clue.role == "names" or (clue.role, clue.tag[:2]) == ("own", "nr")
        for clue, e in unmet
    )
    chance = shown / (1 + sum(each_odds.values()))
    return Match(evidence.index, facts, odds(signs, "text"), chance, held, is_unlike)


def quote(reading: Reading, fact: Fact, longest: int) -> str:
    """The fact with as many whole clauses of its line as fit."""
    start, end = _quoted(reading, fact, longest)
    # The gate knows the part of a secret by the mark of its cut.
    head, tail = ("…" * (a != b) for a, b in zip((start, end), reading.around((start, end)), strict=True))
    return head + " ".join(reading.text[start:end].split()).strip("，,。") + tail


def _quoted(reading: Reading, fact: Fact, longest: int) -> Span:
    start, end = fact.start, min(fact.end, fact.start + longest)
    first, last = reading.around((start, end), LINE)
    if fact.kind == "line":  # A heading, or a question in a chat, leads to the next lines.
        first, last = 0, len(reading.text)
    for marks, step in [(CLAUSE + " ", 0), (CLAUSE, 0), *[(CLAUSE, 1), (CLAUSE, -1)] * 6]:
        low, high = reading.around((max(0, start + min(step, 0)), end + max(step, 0)), marks)
        if min(high, last) - max(low, first) <= longest:
            start, end = max(low, first), min(high, last)
    return start, end
