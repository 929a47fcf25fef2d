"""The stretches of a text that could be the answer, and the signs for and against each."""

import re
from bisect import bisect
from collections.abc import Iterable
from itertools import pairwise

from kairos.facts.cues import compiled, cue, table
from kairos.facts.evidence import A_NOTE, Evidence, Signs, steps
from kairos.facts.questions import Question, parts_of_speech
from kairos.facts.reading import LINE, SENTENCE, Fact, Reading, Span

_MOST_FACTS, _MOST_OTHERS = 30, 20
_NAMING = ("nr", "ns", "nt", "nz", "eng", "m")
"""The parts of speech of names and numbers."""


def stretches(evidence: Evidence) -> dict[Fact, list[tuple[str, float]]]:
    question, reading, facts = evidence.question, evidence.text.reading, _candidates(evidence)
    signs = {each: [*_looks(question, reading, each), *_marks(evidence, each, facts)] for each in facts}
    sorts = {e: "fact" if e.kind in question.wants else e.kind + "?" * bool(question.wants) for e in facts}
    near = dict.fromkeys(facts, 0.0)
    for clue, found in evidence.holds.items():
        placed = {e: max(_where(reading, span, e) for span in found.places) for e in facts if found.places}
        closest = {
            sorts[each]: closeness for each, (closeness, _) in sorted(placed.items(), key=lambda e: e[1])
        }
        (sort_of_word, _, position, _), weight = question.traits[clue], evidence.weight(clue) * found.sure
        for fact, (closeness, where) in placed.items():
            nearest = f"nearest {closeness == closest[sorts[fact]]} {sorts[fact]}"
            names = (
                f"{where} {sorts[fact]} {sort_of_word}",
                f"{where} {sorts[fact]} {position}",
                f"{nearest} {position}",
            )
            signs[fact] += [*((name, found.sure) for name in names), (nearest, weight)]
            near[fact] += weight * closeness
            # A word that stands once, as a row's name does, says more of where to look than one in every row.
            signs[fact].append((f"{nearest} of {min(len(found.places), 3)} {closeness > 0.6}", weight))
    for fact in facts:
        signs[fact] += [
            (sorts[fact], 1),
            *steps(f"near {sorts[fact]}", near[fact], (0.2, 0.5, 0.9, 1.4, 2, 3)),
        ]
    return signs


def _candidates(evidence: Evidence) -> list[Fact]:
    """The facts of the kinds asked for, and the clauses or bare figures that are nearest to the words."""
    question, reading, listed = evidence.question, evidence.text.reading, table("asked")
    facts = {e.span: e for kind in reversed(question.wants) for e in reading.of(kind)}
    # Only in a note is whatever follows 在 a place.
    wanted = [e for e in facts.values() if e.kind != "whereabouts" or len(reading.text) < A_NOTE]
    others = reading.clauses * (not question.wants or question.want in listed["worded"].split())
    if question.wants:
        least = 5 if question.want in listed["long"].split() else 1
        figures = (e for e in reading.figures if not compiled(listed["counted"]).match(reading.folded, e.end))
        taken = reading.of("quantity", "address", "place") * ("amount" in question.wants)
        others += _apart((each for each in figures if each.end - each.start >= least), taken)
    elif question.unit or "多" in question.text:
        others += reading.figures
    places = [(span, evidence.weight(c) * e.sure) for c, e in evidence.holds.items() for span in e.places]

    def distance(fact: Fact) -> float:
        return min(
            ((5 + max(a - fact.end, fact.start - b, 0)) / weight for (a, b), weight in places), default=0
        )

    nearest = sorted(wanted, key=distance)[:_MOST_FACTS]
    nearest += _apart(sorted(others, key=distance)[: 2 * _MOST_OTHERS], wanted)[:_MOST_OTHERS]
    return [each for each in sorted(nearest) if not _is_misleading(evidence, each)]


def _apart(facts: Iterable[Fact], taken: list[Fact]) -> list[Fact]:
    return [each for each in facts if not any(map(each.overlaps, taken))]


def _is_misleading(evidence: Evidence, fact: Fact) -> bool:
    """By the words of its clause or, asked for one's own, by who was last named before it."""
    question, reading = evidence.question, evidence.text.reading
    if question.whose == "own":
        start = reading.around(fact.span, LINE)[0] if len(reading.text) > A_NOTE else 0
        before = f"{evidence.text.title.folded}\n{reading.folded[start : fact.end]}"
        named = re.finditer("{somebody}|{me}".format_map(table("asked")), before)
        if ["我", *(each[0] for each in named)][-1] != "我":
            return True
    return any(reading.says(compiled(each), fact.span) for each in question.misleading.get(fact.kind, ()))


def _looks(question: Question, reading: Reading, fact: Fact) -> Signs:
    """What it is and what stands beside it, against the way of asking: 实付 for 花了, a name for 谁."""
    value, (before, after) = reading.folded[fact.start : fact.end], reading.beside(fact.span)
    if fact.kind == "line":
        tags = (tag for word, tag in parts_of_speech(value) if word not in question.text and tag in _NAMING)
        shapes = {"line", *tags, *(e.kind for e in reading.facts if fact.start <= e.start < fact.end)}
        beside, units = {*re.findall("[一-鿿]", value[:20])}, value
        yield from steps("new", sum(each not in question.text for each in value), (2, 4, 8, 16, 30))
    else:
        like = re.sub(
            "[a-z]+", "a", re.sub(r"\d", "0", re.sub(r"\d{5,}", "9", re.sub("[一-鿿]+", "字", value)))
        )
        shapes = {
            f"a {fact.kind}",
            *[f"like {like[:6]}", f"in {after.lstrip()[:1]}"] * (fact.kind == "figure"),
        }
        beside = {*map("".join, pairwise(re.sub(r"[\W\d]", "", before)[-6:])), f"+{after[:1]}"}
        units = before[-3:] + after[:2]
        yield from ((f"={e.word} by {each}", 0.5) for e in question.words if not e.wants for each in beside)
    yield from ((f"{form} > {shape}", 1) for form in question.forms for shape in shapes)
    yield from ((f"{question.forms[1]} by {each}", 0.5) for each in beside)
    if question.unit and not question.wants:
        yield f"unit {question.unit in units} {fact.kind}", 1


def _marks(evidence: Evidence, fact: Fact, facts: list[Fact]) -> Signs:
    """What tells it from the others of its kind."""
    question, reading = evidence.question, evidence.text.reading
    before, same = reading.beside(fact.span)[0], [each for each in facts if each.kind == fact.kind]
    marks = {
        f"{min(same.index(fact), 2)} of {min(len(same), 3)}": True,
        "timely": fact in evidence.text.timely,
        "aside": cue("aside_before" if fact.means else "minor").search(before),
        "end": reading.says(cue("end"), fact.span) or cue("until").fullmatch(before[-1:]),
        "total": cue("total").search(before),
        "repeats": 2 * sum(each in question.text for each in reading.value(fact)) > fact.end - fact.start,
    }
    to_end = any("@end" in each.forms for each in question.clues)
    yield f"{fact.kind} for {question.want} {any(each.is_subject for each in question.clues)}", 1
    for mark in (name for name, is_so in marks.items() if is_so and fact.kind != "line"):
        yield from ((f"{mark} {fact.kind}", 1), (f"{mark} {question.want} {to_end}", 1))
        yield from ((f"{mark} ={each.word}", 0.5) for each in question.words)


def _where(reading: Reading, word: Span, fact: Fact) -> tuple[float, str]:
    """1 for a word in the fact or just before it, and less with each clause and line between them."""
    (start, end), is_before = word, word[0] < fact.end
    if is_before and fact.start < end:
        return 1, "in"
    between = reading.folded[end : fact.start] if is_before else reading.folded[fact.end : start]
    breaks = between.count(",") + 2 * sum(map(between.count, SENTENCE)) + between.count(" ") / 2
    closeness = 1 / (1 + (0.3 * breaks + len(between) / 40) * (1 if is_before else 2))
    if rows := between.count("\n"):
        first, last = reading.around(word, LINE)
        cells = [tuple(e.count(" ") for e in reading.beside((at, at), LINE)) for at in (start, fact.start)]
        if cells[0] == cells[1] and (rows == 1 or (is_before and any(cells[0]))):
            return (0.9, "above") if is_before and rows == 1 else (0.65, f"column {is_before}")
        if any(first <= each.start < last for each in reading.of(fact.kind)):
            return closeness / 3, "other row"  # A word goes with the value in its own row, if that has one.
        if not first:
            return closeness, "top"
    return closeness, f"{is_before} {bisect((1, 2, 3, 6), breaks) if breaks or between[3:] else 'just'}"
