"""What a message does to an event. Code lists each outcome that its words allow, and a model weighs them."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

from kairos.agenda.events import Event
from kairos.facts.cues import compiled, cue, learnt, table
from kairos.facts.mentions import NO_CLOCK, Mention, Then, mentions
from kairos.facts.reading import CLAUSE, REFERENCES, Reading
from kairos.text.patterns import regex

STAYS, OFF, ITS = "stays", "off", "its"
"""Any other outcome is a day in ISO form, with its clock if it has one. `ITS`: the message is about it."""
SURE, LIKELY = 0.85, 0.15
"""From the first chance on a change is made, and from the second the owner is asked."""
DOUBTFUL = 0.7
_LONGEST, _LONGEST_TAUGHT, _MOST_MENTIONS = 1000, 200, 12
_TIMES = "DdCcpL"
_DOUBT = regex(r"[irq!e]|[NMn]k?[.ko]{2,}[VX<>]|Lo|\.\.k?[NM]+[VX<>]|X\.*o|[.NMn]=")
"""No weights make these sure: a condition, a rumour, a question, a denial, another party, a change to
something that goes with the event or has half its name, or a word that something stays."""
_PLAIN_MOVE = regex(r"[^ir!]*[NMn][fkg]*\.?[V<>]+f*[DC]")
"""Whatever the weights say, 家长会改到周五 is worth a question."""

Signs = dict[str, float]
Choices = list[tuple[str, Signs]]


def speaks_of_change(reading: Reading) -> bool:
    is_plain = len(reading.text) < _LONGEST and not (reading.is_scam or reading.is_advert)
    return is_plain and bool(cue("change").search(reading.folded))


@dataclass(frozen=True)
class Message:
    """As it bears on one event. `scripts/train_changes.py` gives its signs their weights."""

    reading: Reading
    event: Event
    notice: Reading
    """The item that last spoke of the event."""
    then: Then

    def likeliest(self, weights: Signs | None = None) -> tuple[float, str]:
        """The change, after its chance."""
        known = weights or learnt("changes")["signs"]
        if (its := _chances(self.links(), known).get(ITS, 0)) < LIKELY:
            return 0, STAYS
        chance, outcome = max((e, to) for to, e in _chances(self.outcomes(), known).items() if to != STAYS)
        if its >= SURE and _PLAIN_MOVE.match(self._shape):
            chance = max(chance, 2 * LIKELY)
        is_doubtful = len(self._shape) > _LONGEST_TAUGHT or _DOUBT.search(re.sub("[fw]", "", self._shape))
        return min(its * chance, DOUBTFUL if is_doubtful else 1), outcome

    def new_place(self) -> str:
        """If it is surely about the event, and says of nothing else that it moves there."""
        if re.search("[irq!]", self._shape):
            return ""
        for each in self.reading.of("place"):
            if re.search(r"(?:^|[,S]|(?<![.Nn])N+k?)[fo]*V+[fk,]?$", self._shape[: each.start]):
                is_its = _chances(self.links(), learnt("changes")["signs"]).get(ITS, 0) >= SURE
                return self.reading.value(each) if is_its else ""
        return ""

    def links(self) -> Choices:
        """Whether it is about this event at all."""
        shape, name = self._shape, self.event.what
        pairs = ((e, self.reading.values(e), self.notice.values(e)) for e in ("sender", "work", *REFERENCES))
        same = dict(
            sorted((e if e == "sender" else "number", bool({*a} & {*b})) for e, a, b in pairs if a and b)
        )
        marks = sorted({*shape} & {*"NMndc"})
        if not (any(same.values()) or marks) or not same.get("number", True):
            return [(STAYS, {})]
        named = "".join(a for a, b in zip(self.reading.folded, shape, strict=True) if b == "N")
        signs = ["", *marks, *(f"{e} {min(4, shape.count(e))}" for e in "NM"), *map(str, same.items())]
        signs += [f"subject {_subject(shape[: e.start()])}" for e in re.finditer("[VX<>]+", shape)]
        # 供应商大会 is not 业主大会.
        signs += [f"ends {name.endswith(named[-2:] or '$')}", *re.findall(r"\.?[NMn]\.?", _outline(shape))]
        return [(STAYS, {}), (ITS, {f"link {each}": 1 for each in signs})]

    def outcomes(self) -> Choices:
        """Several readings may come to one outcome."""
        shape, said, then = self._shape, self._said, self.then
        # Two people may pass on one delay.
        is_again = self.event.first and not {*"再又"} & {*self.reading.text}
        known = [e.means for e in mentions(self.notice, then) if e.kind in "Ld"] if is_again else []
        ends = (
            "X+" if any({*e.means} - {NO_CLOCK} for e in said) else "X+|>++(?!f*[dc])"
        )  # Put off, with no new time.
        listed = [(STAYS, Signs()), (OFF, self._signed(OFF, []))]
        listed += [(OFF, self._signed(OFF, self._around(*e.span(), OFF))) for e in re.finditer(ends, shape)]
        days, clocks = (
            [None, *((e, each) for e in said if e.kind in kinds and e.means not in known for each in e.means)]
            for kinds in ("DdL", "C")
        )
        for day, clock in product(days, clocks):
            if not (to := then.moved(day[1] if day else None, clock[1] if clock else then.clock)):
                continue
            ways = [(to > then.written) == (each == ">") for each in {*shape} & {*"<>"}]
            if day and len(day[0].means) > 1 and ways == [False]:  # 推迟到周一 is not the Monday before.
                continue
            used = [each[0] for each in (day, clock) if each]
            own = [
                "uses " + "".join(e.kind for e in used),
                *(f"leaves {e.kind}" for e in said if e not in used),
            ]
            own += [f"is later {to > then.written}", *(f"goes as said {each}" for each in ways)]
            own += [
                f"{a.kind}{b.kind} {a in used} {b in used}" for a, b in product(said, said) if _meet(a, b)
            ]
            for one, meaning in filter(None, (day, clock)):
                own += [*one.means[meaning], *self._around(one.start, one.end, "time", one.kind)]
            listed.append((to, self._signed("move", own)))
        return listed

    @cached_property
    def _said(self) -> list[Mention]:
        return list(mentions(self.reading, self.then))[:_MOST_MENTIONS]

    @cached_property
    def _shape(self) -> str:
        """A letter for each character: its kind of time, or its class of word in `printed.toml`.

        S is the sender. N stands in the event's name, M only in its notice, and n is a name's short form.
        """
        text, name = self.reading.folded, f"{self.event.what} {self.event.verb}".lower()
        shape = ["," if each in CLAUSE else "." for each in text]

        def mark(start: int, end: int, letter: str, over: str = ".") -> None:
            if all(each in over for each in shape[start:end]):
                shape[start:end] = letter * (end - start)

        for each in (*self._said, *(Mention(*e.span, "S", {}) for e in self.reading.of("sender"))):
            mark(each.start, each.end, each.kind, ".,")
        for letter, words in table("printed")["classes"].items():
            for found in compiled(words).finditer(text):
                mark(*found.span(), letter)
        for letter, source, over in (("N", name, ".Nogswfk"), ("M", self.notice.folded[:_LONGEST], ".M")):
            for found in re.finditer(r"(?=(\w\w))", text):
                mark(
                    *found.span(1),
                    letter,
                    over * (found[1] in source and (letter == "N" or found[1].isalpha())),
                )
        for found in cue("short_name").finditer(text):
            mark(*found.span(), "n", "." * (found[0] in name))
        return "".join(shape)

    @cached_property
    def _text(self) -> str:
        pairs = zip(self._shape, self.reading.folded, strict=True)
        return "".join(letter if letter in f"{_TIMES}NMS" else char for letter, char in pairs)

    def _signed(self, verdict: str, own: list[str]) -> Signs:
        grams, outline = {*self._text, *map("".join, pairwise(self._text))}, _outline(self._shape)
        whole = {*outline, *re.findall("(?=(.=|[NMn].))", outline)}
        plain = [*own, *(f"{role} has {each}" for role in ("change", verdict) for each in whole)]
        wording = {f"{verdict}:{each}": 2 / len(grams) ** 0.5 for each in grams}
        return wording | {each: 0.5 if "=§" in each or "§=" in each else 1 for each in plain}

    def _around(self, start: int, end: int, *roles: str) -> list[str]:
        """A day and its clock have the same surroundings."""
        shape, text = self._shape, self._text
        before, after = _outline(shape[:start].rstrip(_TIMES)), _outline(shape[end:].lstrip(_TIMES))
        (earlier, _, ahead), (behind, _, later) = before.rpartition(","), after.partition(",")
        places = {"ahead": ahead, "behind": behind, "earlier": earlier, "later": later}
        signs = ["", *(f"{each} {where}" for where, part in places.items() for each in {*part})]
        signs += [*(f"{before[-n:]}§" for n in (1, 2, 3)), *(f"§{after[:n]}" for n in (1, 2))]
        signs += [f"{text[:start][-2:]}=§", f"§={text[end : end + 1]}", f"{text[start:end][:3]}=§="]
        subject = f"subject {_subject(shape[:start])}"
        return [subject, *(f"{role} {each}" for role in roles for each in (*signs, subject))]


def _chances(listed: Choices, weights: Signs) -> dict[str, float]:
    odds = [(to, math.exp(sum(weights.get(e, 0) * its[e] for e in its))) for to, its in listed]
    return {one: sum(e for to, e in odds if to == one) / sum(e for _, e in odds) for one, _ in odds}


def _outline(shape: str) -> str:
    return re.sub(r"(.)\1+", r"\1", re.sub("[fsw]", "", re.sub(r"\.{3,}", "…", shape)))


def _subject(shape: str) -> str:
    """What is said to change at its end: the event, something else, or nothing that is named."""
    *earlier, own = re.sub(f"[{_TIMES}]k?|[VX<>OSRg]", "", _outline(shape)).split(",")
    last = re.sub("[Mn]", "N", own.strip(".") or own)[-2:]
    return last or f"as before {bool({*''.join(earlier)} & {*'NMn'})}"


def _meet(one: Mention, other: Mention) -> bool:
    return 0 <= other.start - one.end < 3
