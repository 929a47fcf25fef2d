"""A question as the kinds of fact that it asks for, and the clues to the thing that it asks about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property, lru_cache
from itertools import accumulate, chain, pairwise
from typing import Literal

from kairos.facts import times
from kairos.facts.cues import table
from kairos.text.folding import fold
from kairos.text.patterns import regex

LONGEST_QUESTION = 100
Role = Literal["own", "names", "same", "hints", "asks", "empty", "last", "next", "every"]
"""`own` words are in no list of `asked.toml`."""

_GROUPS: dict[str, Role] = {"names": "names", "same": "same", "hints": "hints"}
_WHOLE = regex(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*|" + table("asked")["person"].format(table("asked")["surname"]))
_ASKING = regex("多[少久大高重长远宽贵]|[什怎]么|[几哪啥咋谁吗]")
_LONGEST_WORD = 6


@dataclass(frozen=True)
class Clue:
    """A word of the question."""

    role: Role
    word: str
    forms: tuple[str, ...] = ()
    """What an item may say for it."""
    wants: tuple[str, ...] = ()
    rank: int = 0
    """Of two words that want a kind of fact, the one of lower rank counts."""
    tag: str = ""
    """Its part of speech, as jieba writes it: n for a noun, nr for a person's name, v for a verb."""
    at: int = 0
    pairs: tuple[str, ...] = ()
    """With the character before it, and with the one after it."""
    day: str = ""
    end_of_leg: int | None = None
    """Of a town: 0 if the owner leaves it, and 1 if they go there."""

    @property
    def is_subject(self) -> bool:
        return self.role in ("own", "names", "same")

    @property
    def is_exclusive(self) -> bool:
        return self.role == "names" or (len(self.word) > 1 and bool({"@train", "@flight"} & {*self.forms}))


@dataclass(frozen=True)
class Question:
    text: str
    words: list[Clue] = field(default_factory=list)
    wants: tuple[str, ...] = ()

    def has(self, role: Role) -> bool:
        return any(each.role == role for each in self.words)

    @cached_property
    def clues(self) -> list[Clue]:
        """The words that an item may hold."""
        return [each for each in self.words if each.forms or each.day]

    @property
    def asks(self) -> bool:
        """Whether it is more than words to search for."""
        return bool(self.wants or self.has("every") or self.asking)

    @cached_property
    def asking(self) -> re.Match[str] | None:
        return next(reversed(list(_ASKING.finditer(self.text))), None)

    @property
    def want(self) -> str:
        return self.wants[0] if self.wants else ""

    @cached_property
    def forms(self) -> list[str]:
        """How it asks, from the general to the particular."""
        asking, last = self.asking[0] if self.asking else "", self.clues[-1].word if self.clues else ""
        following = self.text[self.asking.end() :][:1] if self.asking else ""
        return [
            f"wants {self.want}",
            f"asks {self.want or asking}",
            f"{asking}+{following}",
            f"last {last}",
            f"ends {last[-1:]}",
        ]

    @cached_property
    def traits(self) -> dict[Clue, tuple[str, str, str, str]]:
        """What each word shares with words that training never saw: its sort and its position."""
        subjects = [each for each in self.clues if each.is_subject]
        asked_at, traits = self.asking.start() if self.asking else len(self.text), {}
        for clue in self.clues:
            end, tag = clue.at + len(clue.word), clue.tag if clue.tag[0] == "n" else clue.tag[0]
            order = "first" * (clue in subjects[:1]) + "last" * (clue in subjects[-1:])
            side = "after" if clue.at > asked_at else "next" if asked_at - end < 2 else "before"
            traits[clue] = (
                f"{clue.role} {min(len(clue.word), 3)}",
                f"{clue.role} {tag} {len(clue.word) > 1}",
                f"{order} {side} {bool(self.wants)} {clue.is_subject}",
                f"{order} {tag[0]} {self.text.startswith('的', end)} {self.text.endswith('的', 0, clue.at)}",
            )
        return traits

    @cached_property
    def unit(self) -> str:
        """The 桶 of 订了几桶."""
        counted = re.search(r"(?:几|多少)[个号]?(\w)", self.text)
        return counted[1] if counted else ""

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
    def lookups(self) -> list[tuple[str, ...]]:
        """For the index: any one word of each will do."""
        words = [
            tuple(e for e in each.forms if e[0] != "@" and (e[1:] or e == each.word)) for each in self.clues
        ]
        own = (e.word for e in self.clues if e.is_subject and not e.word.isascii())
        parts = [*chain(*(each.pairs for each in self.clues if len(each.word) == 1)), *chain(*own)]
        return list(filter(None, dict.fromkeys([*words, *((each,) for each in parts)])))


@lru_cache(8)  # Whether words are a question is asked just before or after they are answered.
def understood(question: str, today: date) -> Question:
    text = re.sub(r"(\w)[不没]\1", r"\1吗", _without_asides(fold(question[:LONGEST_QUESTION]))).strip("?!。 ")
    for pattern, put in table("asked")["rewrites"].items():
        text = re.sub(pattern, put, text)
    words = []
    for start, end, day in times.days_in(text, today):
        # 昨天 is as often when a thing was sent, and 1月5日 is of any year.
        role: Role = "names" if re.search("[月/-]", text[start:end]) else "hints"
        words.append(Clue(role, text[start:end], tag="Day", at=start, day=day[-5:]))
        text = text[:start] + " " * (end - start) + text[end:]
    words = sorted([*words, *_clues(text)], key=lambda each: each.at)
    asking = min((each for each in words if each.wants), key=lambda each: each.rank, default=None)
    return Question(text, words, asking.wants if asking else ())


def _without_asides(text: str) -> str:
    """A clause that asks nothing and only tells why, as 马上检票了, says nothing of what is sought."""
    clauses = re.split("[,。;!? ]+", text)
    kept = [e for e in clauses if _ASKING.search(e) or not re.search(table("asked")["aside"], e)]
    return " ".join(kept if any(map(_ASKING.search, kept)) else clauses)


def _clues(text: str) -> Iterator[Clue]:
    words = _cut(text)
    tags, guessed = (
        [tag for word, tag in parts_of_speech(text, guess=e) for _ in word] for e in (False, True)
    )
    for at, word in words.items():
        end = at + len(word)
        is_name = _WHOLE.fullmatch(word) and re.match(r"[a-z]+\d\d|[一-鿿]", word)
        clue = _lexicon().get(word) or Clue("names" if is_name else "own", word, (word,))
        if word in _cities() or tags[at] == "ns":
            is_left = text[:at].endswith("从") or re.match(".?(?:出发|起飞|[到去回飞])", text[end:])
            is_reached = re.search("[去到回飞往]$", text[:at])
            clue = replace(clue, end_of_leg=1 if is_reached else 0 if is_left else None)
        longer = (text[max(0, at - 1) : end], text[at : end + 1])
        pairs = tuple(
            each
            for each in longer
            if each != word and not re.search(r"^[\W的了是在]|[\W的了是在几多]$", each)
        )
        # A lone character may be a part of a name that the dictionary lacks.
        is_named = len(word) == 1 and guessed[at] in ("nr", "nrt", "nz", "ns")
        yield replace(clue, at=at, pairs=pairs, tag=guessed[at] if is_named else tags[end - 1])


def _cut(text: str) -> dict[int, str]:
    """The longest listed words that split none of a dictionary's, and then the dictionary's, by position."""
    lexicon = _lexicon()
    edges = {0, *accumulate(len(word) for word, _ in parts_of_speech(text, guess=False))}
    edges |= {at for each in re.finditer("几|多少|哪|啥|什么", text) for at in each.span()}
    # The 单一 of 那单一共 is no word.
    edges |= {
        at for at in range(2, len(text) - 1) if {text[at - 2 : at], text[at : at + 2]} <= lexicon.keys()
    }
    words = {each.start(): each[0] for each in _WHOLE.finditer(text)}
    rest = _WHOLE.sub(lambda it: " " * len(it[0]), text)
    for size in range(_LONGEST_WORD, 1, -1):
        for at in range(len(rest) - size + 1):
            clue = lexicon.get(word := rest[at : at + size])
            if clue and len({at, at + size} & edges) > (size < 3 and not clue.wants):
                words[at], rest = word, rest[:at] + " " * size + rest[at + size :]
    for start, end in pairwise(sorted(edges)):
        words |= {start + each.start(): each[0] for each in re.finditer(r"\w+", rest[start:end])}
    return words


def parts_of_speech(text: str, *, guess: bool = True) -> list[tuple[str, str]]:
    """Each word with its tag. With `guess`, characters that the dictionary leaves over may form words."""
    import rjieba  # Its dictionary takes 40 MB, which only a question needs.

    return list(rjieba.tag(text, hmm=guess))


@cache
def _cities() -> frozenset[str]:
    return frozenset(re.findall(r"\w+", table("printed")["parts"]["city"]))


@cache
def _lexicon() -> dict[str, Clue]:
    listed, clues = table("asked"), {}
    for rank, (words, answers) in enumerate(listed["asks"].items()):
        wants, _, beside = answers.partition(">")
        for word in words.split():
            clues[word] = Clue("asks", word, (word, *beside.split()), tuple(wants.split()), rank)
    for name, role in _GROUPS.items():
        for group in listed[name].strip().splitlines():
            for word in group.partition(">")[0].split():
                known = clues.get(word, Clue(role, word, (word,)))
                clues[word] = replace(
                    known, forms=(*dict.fromkeys([*known.forms, *group.replace(">", "").split()]),)
                )
    clues |= {each: Clue("names", each, (each,)) for each in _cities() if each not in clues}
    clues |= {each: Clue("same", each, (each,)) for each in listed["things"].split() if each not in clues}
    for other in ("last", "next", "every", "empty"):
        clues |= {each: Clue(other, each) for each in listed[other].split() if each not in clues}
    return clues
