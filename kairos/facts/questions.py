"""A question as the kinds of fact that it asks for, and the clues to the thing that it asks about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import Literal

from kairos.facts import times
from kairos.facts.cues import table
from kairos.facts.reading import CLAUSE, TRIPS, Fact, Reading, Span
from kairos.text.folding import fold

LONGEST_QUESTION = 100
Role = Literal["own", "names", "same", "hints", "asks", "empty", "last", "next", "every"]
"""`own` words are in no list of `asked.toml`."""

_GROUPS: dict[str, tuple[Role, float]] = {
    "names": ("names", 3),
    "papers": ("same", 0.9),
    "same": ("same", 2),
    "hints": ("hints", 1),
}
_LATIN = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
_PERSON = re.compile(table("asked")["person"].format(table("asked")["surname"]))
_ASKING = re.compile("[几多哪什啥怎咋谁吗]")
_LONGEST_WORD = 6
_BY_ANOTHER_WORD = 0.9


@dataclass(frozen=True)
class Clue:
    """A word of the question or, of the Chinese words that no list has, one character."""

    role: Role
    word: str
    forms: tuple[str, ...] = ()
    """What an item may say for it. For a character, the pairs that it makes with its neighbours."""
    weight: float = 1.0
    wants: tuple[str, ...] = ()
    day: str = ""
    end_of_leg: int | None = None
    """Of a town: 0 if the owner leaves it, and 1 if they go there."""

    @property
    def is_needed(self) -> bool:
        return self.role in ("own", "names", "same")

    def places(self, reading: Reading) -> list[tuple[Span, float]]:
        """Where a reading has it, and how surely."""
        if self.day:
            return [((e.start, e.end), 1.0) for e in reading.of("day") if e.means.endswith(self.day)]
        if self.end_of_leg is not None and reading.kind and reading.kind.name in TRIPS:
            ends = [[self.word in reading.value(each) for each in leg] for leg in reading.legs]
            if any(map(any, ends)):
                cuts = [
                    0,
                    *(_between(reading, a[1], b[0]) for a, b in pairwise(reading.legs)),
                    len(reading.text),
                ]
                return [
                    (span, 1.0)
                    for span, is_there in zip(pairwise(cuts), ends, strict=True)
                    if is_there[self.end_of_leg]
                ]
        # A model may have labelled a value that the text does not.
        found = [
            (e.span, 1.0) for e in reading.of("field") if e.means and any(f in e.means for f in self.forms)
        ]
        for form in self.forms:
            if form[0] != "@":
                if not all(each in reading.folded for each in form):  # Far cheaper than a search.
                    continue
                sure = 1.0 if self.word in form else _BY_ANOTHER_WORD if form[1:] else 0.7
                # A lone character says little, but with its neighbour it is a word like any other.
                sure *= 3 if self.role == "own" and self.weight < 1 and len(form) > 1 else 1
                found += [(each.span(), sure) for each in _pattern(form).finditer(reading.folded)]
            elif reading.kind and reading.kind.name == form[1:]:
                found.append(((0, len(reading.text)), 1.0))
            elif form[1:] not in TRIPS:
                found += [((each.start, each.end), _BY_ANOTHER_WORD) for each in reading.of(form[1:])]
        if not found and self.role == "own" and len(self.word) == 1 and self.word in reading.folded:
            # 北医三院 is short for a longer name.
            apart = "|".join(
                f"{a}[一-鿿]{{1,3}}{b}|{b}{a}" for a, b in (map(re.escape, e) for e in self.forms if e[1:])
            )
            found = [(each.span(), 0.7) for each in re.finditer(apart, reading.folded)] if apart else []
        return found


@dataclass(frozen=True)
class Question:
    text: str
    clues: list[Clue] = field(default_factory=list)
    wants: tuple[str, ...] = ()

    def has(self, role: Role) -> bool:
        return any(each.role == role for each in self.clues)

    @property
    def asks(self) -> bool:
        """Whether it is more than words to search for."""
        return bool(self.wants or self.has("every") or _ASKING.search(self.text))

    @property
    def wants_figure(self) -> bool:
        return not self.wants and bool(re.search("多少|多[久大高重长远宽]|几|号$", self.text))

    @cached_property
    def whose(self) -> Literal["own", "another", ""]:
        """Of a thing that everybody has. The 我 of 告诉我 owns nothing."""
        words = table("asked")
        if not (thing := re.search(words["personal"], self.text)):
            return ""
        if re.search(words["somebody"], before := self.text[: thing.start()]):
            return "another"
        return (
            "own" if re.search(f"(?<![帮给诉发替]){words['me']}(?:自己|现在|上次|最近)?的?$", before) else ""
        )

    @cached_property
    def misleading(self) -> dict[str, list[str]]:
        """For each kind of fact, the clauses in which it is no answer."""
        rows = [each for each in table("asked")["misleading"] if re.search(each[1], self.text)]
        return {kind: [clause for kinds, _, clause in rows if kind in kinds.split()] for kind in self.wants}

    @cached_property
    def focus(self) -> list[Clue]:
        """With no kind of fact to go by, the last word is the thing asked for: 血型 in 小满的血型."""
        asking = (
            e
            for e in self.clues
            if e.is_needed
            or f"怎么{e.word}" in self.text
            or re.search(f"{re.escape(e.word)}[什啥]", self.text)
        )
        last = [each for each in asking if each.weight >= 1 and each.role != "names"][-2:] * (not self.wants)
        return last if last and last[-1].role == "own" and len(last[-1].word) == 1 else last[-1:]

    @cached_property
    def lookups(self) -> list[tuple[str, ...]]:
        """For the index: any one word of each will do."""
        pairs = [(form,) for each in self.clues if each.role == "own" for form in each.forms]
        listed = (each.forms for each in self.clues if each.role != "own" and not each.day)
        words = [tuple(e for e in forms if len(e) > 1 and e[0] != "@") for forms in listed]
        return list(filter(None, dict.fromkeys([*pairs, *words])))


def understood(question: str, today: date) -> Question:
    text = re.sub(r"(\w)[不没]\1", r" ", _without_asides(fold(question[:LONGEST_QUESTION]))).strip("?!。 ")
    for pattern, words in table("asked")["rewrites"].items():
        text = re.sub(pattern, words, text)
    clues = []
    for start, end, day in times.days_in(text, today):
        # 昨天 is as often when a thing was sent, and 1月5日 is of any year.
        is_written = bool(re.search("[月/-]", text[start:end]))
        clues.append(Clue("names" if is_written else "hints", text[start:end], (), 3, day=day[-5:]))
        text = text[:start] + " " * (end - start) + text[end:]
    clues += _cut(text)
    order = list(_lexicon().values())
    asks = [each for each in clues if each.wants]
    return Question(text, clues, min(asks, key=order.index).wants if asks else ())


def _without_asides(text: str) -> str:
    """A clause that asks nothing and only tells why, as 马上检票了, says nothing of what is sought."""
    clauses = re.split("[,。;!? ]+", text)
    kept = [e for e in clauses if _ASKING.search(e) or not re.search(table("asked")["aside"], e)]
    return " ".join(kept if any(map(_ASKING.search, kept)) else clauses)


def _cut(text: str) -> Iterator[Clue]:
    """Longer words are taken first, wherever they stand."""
    lexicon, rest = (
        _lexicon(),
        re.sub(f"{_LATIN.pattern}|{_PERSON.pattern}", lambda it: " " * len(it[0]), text),
    )
    persons = {each.start(): each[0] for each in _PERSON.finditer(text)}
    words = {each.start(): each[0] for each in _LATIN.finditer(text)}
    for size in range(_LONGEST_WORD, 0, -1):
        for at in range(len(rest) - size + 1):
            word = rest[at : at + size]
            if (word in lexicon and "@end" not in lexicon[word].forms * bool(_ASKING.search(word))) or (
                size == 1 and word.isalpha()
            ):
                words[at], rest = word, rest[:at] + " " * size + rest[at + size :]
    own = {at for at, word in words.items() if word not in lexicon and not word.isascii()}
    units = {at for at in own if text[at - 1 : at] == "几"}
    yield from (Clue("names", each, (each,), len(each)) for each in persons.values())
    for at, word in sorted(words.items()):
        clue, beside = lexicon.get(word), at not in units and bool({at - 1, at + len(word)} & own - units)
        # The 车 of 电动车 is no train, and 电话手表 asks for no number.
        if at in own or (clue and len(word) == 1 and beside and (clue.role == "same" or word in "号码")):
            pairs = (text[:at].rstrip("的了")[-1:] + word, text[at : at + 2])
            forms = tuple(each for each in pairs if re.fullmatch(r"[^\W的了是在几多]{2}", each))
            yield Clue("own", word, forms if beside else (*forms, word), 1 if beside else 0.4)
        elif clue and clue.wants and {at + len(word), at + len(word) + 1} <= own and not _ASKING.search(word):
            yield Clue("same", word, (word,), 2)
        elif clue and clue.role in ("hints", "same") and words.get(at + len(word)) in ("号", "码"):
            yield Clue("same", word, tuple(word + e for e in ("号", "码", "编号", "序号", "(", ":")), 2)
        elif clue and clue.role == "names":
            is_left = text[:at].endswith("从") or re.match(
                ".?(?:出发|起飞|[到去回飞])", text[at + len(word) :]
            )
            yield replace(
                clue, end_of_leg=1 if re.search("[去到回飞往]$", text[:at]) else 0 if is_left else None
            )
        elif clue:
            yield clue
        else:
            is_code = len(word) > 2 and re.match(r"[a-z]+\d", word)
            yield Clue("names" if is_code else "own", word, (word,), min(len(word), 3))
    # A hint may share a character with another word, as 点到 does in 几点到.
    yield from (
        e
        for word, e in lexicon.items()
        if e.role == "hints" and word[1:] and word in text and word not in words.values()
    )


@cache
def _lexicon() -> dict[str, Clue]:
    listed, clues = table("asked"), {}
    for words, answers in listed["asks"].items():
        wants, _, beside = answers.partition(">")
        for word in words.split():
            clues[word] = Clue("asks", word, (word, *beside.split()), 1, tuple(wants.split()))
    for name, (role, weight) in _GROUPS.items():
        for group in listed[name].strip().splitlines():
            clue = Clue(role, "", tuple(group.replace(">", "").split()), weight)
            clues |= {e: replace(clue, word=e) for e in group.partition(">")[0].split() if e not in clues}
    for role, alone in (
        ("names", table("printed")["parts"]["city"]),
        ("same", listed["things"]),
        ("hints", listed["doings"]),
    ):
        clues |= {
            e: Clue(role, e, (e,), 1 if role == "hints" else 3)
            for e in re.findall(r"\w+", alone)
            if e not in clues
        }
    for other in ("last", "next", "every", "empty"):
        clues |= {each: Clue(other, each, weight=0) for each in listed[other].split() if each not in clues}
    return clues


def _between(reading: Reading, arrival: Fact, departure: Fact) -> int:
    """Where a further leg begins: at its number, or else with the clause of its first station."""
    numbers = (each.start for each in reading.of(*TRIPS) if arrival.end <= each.start < departure.start)
    start = next(numbers, departure.start)
    return max(arrival.end, reading.around((start, start), CLAUSE + " ")[0])


@lru_cache(2048)
def _pattern(form: str) -> re.Pattern[str]:
    """OCR adds blanks. A number or a short Latin word must stand whole."""
    edge = r"\d" if form.isdigit() else "[a-z]" if form.isascii() and len(form) < 4 and form.isalpha() else ""
    body = r"\s?".join(map(re.escape, form))
    return re.compile(f"(?<!{edge})0?{body}(?!{edge})" if edge else body)
