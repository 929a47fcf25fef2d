"""How well one text answers a question, and where in it the answer stands."""

import re
from dataclasses import dataclass

from kairos.facts.cues import compiled, cue, due_by, table
from kairos.facts.questions import Clue, Question
from kairos.facts.reading import CLAUSE, LINE, SENTENCE, Fact, Reading, Span

_MOST_LACKING = 0.45
"""Of the weight of the words that a text holds. Beyond that, it is about something else."""
_MOST_PLACES, _MOST_FACTS = 8, 60
_ALL_VOTES = 3.5
_AS_GOOD = 0.15
_FIGURE = re.compile(r"[\d一两二三四五六七八九十半]")
_JOTTED = ("amount", "day", "clock", "place", "seat", "code", "pickup")
"""The kinds that a note may give in a shape of its own."""
_A_NOTE = 120
"""Only in a text this short is whatever follows 在 a place."""
_A_PAGE = 500
"""A longer text holds everyday words by chance."""


@dataclass(frozen=True)
class Match:
    score: float
    facts: list[Fact]
    """The best one, and another that is as good. Of the kind `line` if only the line is certain."""
    is_answer: bool
    """If not, the text is only close."""
    held: float = 0
    is_likely: bool = False
    """It lacks only words that follow the subject, which is enough if no other text holds as much."""
    is_nobodys: bool = False
    """The question says whose, and the text does not."""


def matched(question: Question, reading: Reading, title: Reading, timely: list[Fact]) -> Match | None:
    """`timely` are the times of the item's events, which are likelier to be meant than its other times."""
    places = {each: each.places(reading)[:_MOST_PLACES] for each in question.clues if each.weight}
    titled = {each: max((sure for _, sure in each.places(title)), default=0) for each in places}
    sure = {each: max([titled[each], *(sure for _, sure in found)]) for each, found in places.items()}
    needed = [each for each in places if each.is_needed]
    held, costs = sum(each.weight * sure[each] for each in needed), _costs(needed, sure, reading)
    lacking = sum(costs.values())
    hinted = [sure[e] for e in places if e.role == "hints" and "@end" not in e.forms]
    # With no more than a character to go by, most of the hints must hold too.
    is_vague = held < 1 and (
        2 * sum(map(bool, hinted)) <= len(hinted) if hinted else not (held or question.wants)
    )
    if is_vague or (needed and not held) or _is_about_another([e for e in places if not sure[e]], reading):
        return None
    if (held < 3 and (reading.is_advert or reading.is_scam)) or (held < 1 and len(reading.text) > _A_PAGE):
        return None
    facts = [e for e in _candidates(question, reading) if not _is_misleading(question, reading, title, e)]
    if timely:
        facts = [e for e in facts if e in timely or not (e.means and reading.says(cue("proposal"), e.span))]
    if not facts:
        return Match(held - lacking, [], False, held)

    near = {each: [_nearness(reading, found, fact) for fact in facts] for each, found in places.items()}
    merits = _priors(question, reading, facts, timely)
    # Each word votes for the facts nearest to it. One that names the whole item says little of where to look.
    votes = {
        e: min(e.weight, 2) * (4 if e in question.focus or "谁" in e.word else 0.25 if titled[e] else 1)
        for e in places
        if places[e]
    }
    for clue, weight in votes.items():
        share = weight * min(1, _ALL_VOTES / sum(votes.values())) / max(near[clue]) ** 0.6
        merits = [merit + share * nearness for merit, nearness in zip(merits, near[clue], strict=True)]
    best = merits.index(max(merits))
    equals = (e for e, merit in zip(facts, merits, strict=True) if merits[best] - merit < _AS_GOOD)
    others = [
        e
        for e in equals
        if e.kind == facts[best].kind != "line" and reading.value(e) != reading.value(facts[best])
    ]
    score = sum(e.weight * (0.7 * sure[e] + 0.3 * max(near[e][best], 0.7 * titled[e])) for e in needed)
    has_focus = all(places[e] or e.word in reading.folded for e in question.focus[-1:] if e.is_needed)
    has_focus &= not question.wants_figure or bool(_FIGURE.search(quote(reading, facts[best], 50)))
    last_held = max((at for at, each in enumerate(needed) if sure[each]), default=0)
    remarks = (e for e in needed[last_held:] if e in costs and f"的{e.word}" not in question.text)
    spared = sum(costs[each] * (0.8 if each.role == "own" else 0.3) for each in remarks)
    verdicts = [has_focus and each <= _MOST_LACKING * held for each in (lacking, lacking - spared)]
    score += 0.4 * sum(hinted) - lacking - (facts[best].kind == "code" != question.wants[0])
    is_nobodys = question.whose == "another" and len(reading.text) < _A_NOTE and not reading.of("person")
    is_nobodys &= not re.search(table("asked")["somebody"], f"{title.folded}\n{reading.folded}")
    return Match(score, [facts[best], *others[:1]], verdicts[0], held, verdicts[1], is_nobodys)


def _is_misleading(question: Question, reading: Reading, title: Reading, fact: Fact) -> bool:
    """By the words of its clause or, asked for one's own, by who was last named before it."""
    if question.whose == "own":
        start = reading.around(fact.span, LINE)[0] if len(reading.text) > _A_NOTE else 0
        before = f"{title.folded}\n{reading.folded[start : fact.end]}"
        named = re.finditer("{somebody}|{me}".format_map(table("asked")), before)
        if ["我", *(each[0] for each in named)][-1] != "我":
            return True
    return any(reading.says(compiled(each), fact.span) for each in question.misleading.get(fact.kind, ()))


def _costs(needed: list[Clue], sure: dict[Clue, float], reading: Reading) -> dict[Clue, float]:
    """How much each word that a text lacks speaks against it."""
    costs = {}
    for at, clue in ((at, each) for at, each in enumerate(needed) if not sure[each]):
        beside = [e for e in needed[max(0, at - 1) : at + 2] if e != clue and {*e.forms} & {*clue.forms}]
        if clue.weight < 1:  # Before the subject it is likely half of a name, as in 全季酒店.
            costs[clue] = 1.2 if clue.forms[1:] and any(map(sure.get, needed[at:])) else 0.2
        elif clue.role == "own" and (clue.word in reading.folded or all(map(sure.get, beside or [clue]))):
            costs[clue] = clue.weight / 2  # The 费 of 费用 in a text with 缴费, or the 见 of 见客户.
        else:
            costs[clue] = clue.weight
    return costs


def _is_about_another(unmet: list[Clue], reading: Reading) -> bool:
    """It lacks a name, or it is a note about 爸爸 where the question says 妈妈."""
    words = {each.word for each in unmet if each.role == "hints" and len(reading.text) < _A_NOTE / 2}
    rivals = (e for group in table("asked")["contrasts"] if words & {*group.split()} for e in group.split())
    return any(each.role == "names" for each in unmet) or any(each in reading.folded for each in rivals)


def quote(reading: Reading, fact: Fact, longest: int) -> str:
    """The fact with as many whole clauses of its line as fit."""
    start, end = fact.start, min(fact.end, fact.start + longest)
    first, last = reading.around((start, end), LINE)
    if fact.kind == "line":  # A heading, or a question in a chat, leads to the next lines.
        last = len(reading.text)
    for marks, step in [(CLAUSE + " ", 0), (CLAUSE, 0), *[(CLAUSE, 1), (CLAUSE, -1)] * 6]:
        low, high = reading.around((max(0, start + min(step, 0)), end + max(step, 0)), marks)
        if min(high, last) - max(low, first) <= longest:
            start, end = max(low, first), min(high, last)
    # The gate knows the part of a secret by the mark of its cut.
    head, tail = ("…" * (a != b) for a, b in zip((start, end), reading.around((start, end)), strict=True))
    return head + " ".join(reading.text[start:end].split()).strip("，,。") + tail


def _candidates(question: Question, reading: Reading) -> list[Fact]:
    """The facts of the kinds asked for, or a value with the very label. With no kind, every clause."""
    if not question.wants:
        ends = [at for at, each in enumerate(reading.folded + "\n") if each in CLAUSE]
        clauses = (Fact(start + 1, end, "line") for start, end in zip([-1, *ends], ends, strict=False))
        return [each for each in clauses if reading.value(each)]
    facts = [e for e in reading.of(*question.wants) if e.kind != "whereabouts" or len(reading.text) < _A_NOTE]
    if question.wants[0] != "code":  # A code of no known kind is the last resort.
        facts = [each for each in facts if each.kind != "code"] or facts
    asked = [each.word for each in question.clues if each.wants == question.wants]
    labels = ((each, reading.beside(each.span, CLAUSE + " ")[0] + each.means) for each in reading.of("field"))
    facts = facts[:_MOST_FACTS] or [each for each, label in labels if any(word in label for word in asked)]
    if "amount" in question.wants:  # In a table, the row of the thing may hold bare numbers.
        spans = (span for each in question.clues if each.is_needed for span, _ in each.places(reading))
        rows = (Fact(*row, "line") for row in dict.fromkeys(reading.around(each, LINE) for each in spans))
        facts += [each for each in rows if re.search(r" (?:\d+ \d+|\d+\.\d\d)$", reading.value(each))]
    is_short = len(reading.text) < _A_NOTE / 3 and not reading.of("sender", "day", "amount", "phone")
    figure = re.compile("[月号点周]|星期") if "day" in question.wants else _FIGURE
    named = [e for e in question.clues if e.is_needed]
    is_jotted = is_short and named and figure.search(reading.folded) and question.wants[0] in _JOTTED
    return facts or [Fact(0, len(reading.text), "line")] * bool(is_jotted)


def _priors(question: Question, reading: Reading, facts: list[Fact], timely: list[Fact]) -> list[float]:
    """What speaks for each fact, wherever the question's words stand."""
    is_due = any(due_by(*reading.beside(each.span)) for each in timely)
    if any("@end" in each.forms for each in question.clues) and not is_due:
        timely = [next((e for e in reading.of(fact.kind) if e.start > fact.start), fact) for fact in timely]
    subject = "".join(each.word for each in question.clues if each.is_needed)

    def prior(fact: Fact) -> float:
        value = reading.folded[fact.start : fact.end]
        if fact.kind not in question.wants:
            return 0.5 * bool((question.wants_figure or question.wants) and re.search(r"\d", value))
        before = reading.beside(fact.span)[0]
        is_aside = cue("aside_before" if fact.means else "minor").search(before)
        is_likely = (fact in timely) + 2 * (fact.kind == "place" and before.rstrip().endswith(":"))
        # A place that only repeats the question's words answers nothing.
        repeated = sum(each in subject for each in value) / len(value) * (fact.kind == "venue")
        is_total = fact.kind == "amount" and cue("total").search(before)
        likely = 0.7 * is_likely + 0.35 * bool(is_total)
        return likely - 0.3 * bool(is_aside) - 0.4 * question.wants.index(fact.kind) - 5 * repeated

    return list(map(prior, facts))


def _nearness(reading: Reading, places: list[tuple[Span, float]], fact: Fact) -> float:
    """1 for a word in the fact or just before it, and less with each clause and line between them."""
    nearest = 0.0
    for (start, end), sure in places:
        is_before = start < fact.end
        between = reading.folded[end : fact.start] if is_before else reading.folded[fact.end : start]
        breaks = between.count(",") + 2 * sum(map(between.count, SENTENCE)) + between.count(" ") / 2
        if "\n" in between:  # A word goes with the value in its own row, if that has one.
            first, last = reading.around((start, end), LINE)
            breaks += 6 * any(first <= each.start < last for each in reading.of(fact.kind))
        nearest = max(nearest, sure / (1 + (0.3 * breaks + len(between) / 40) * (1 if is_before else 2)))
    return nearest
