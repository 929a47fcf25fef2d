"""Ranks the items that hold only part of a query. Rare words count most."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from kairos.archive.filing.local.known_kinds import Kind, kinds_named_in
from kairos.archive.search.index import any_form, expression, folded, newest
from kairos.archive.search.spelling import Term, joined, squeeze
from kairos.archive.storage.items import FILED, KEPT, items
from kairos.text.patterns import regex
from kairos.text.terms import Piece, pieces, subject

LOOKED_UP = 200
"""How many of the newest items are looked up for each piece."""
RANKED = 150
MOST_CLUES = 40
SMALL_SCOPE = 1000
_SINGLE_CHARACTER = 0.25
"""The weight of a shared character, against that of a shared pair."""
_NEAR_THE_BEST = 0.35
_SHARE_BESIDE_EXACT = 0.5
_KIND_WEIGHT = 2 * math.log(10)
"""Being of the kind that is named weighs as much as a pair that one item in ten holds."""
_LONGEST_KIND = 4
_LONG_WORD = 8
_USUAL_LENGTH = 2000

_TEXTS = select(folded, items.c.category, items.c.kind).join_from(folded, items, items.c.id == folded.c.id)
_ANY_ITEM = regex("里面|上面|写着|截图|截屏|图片|照片|文件|东西|内容|[有和跟与把给要去说里]")
"""Beside the words that are empty in any question, these say nothing of an item in the archive."""


@dataclass(frozen=True)
class Clue:
    term: Term
    covers: range
    is_telling: bool
    """Whether an item that shares only this shares anything."""


@dataclass(frozen=True)
class CloseMatch:
    id: int
    score: float
    share: float
    """How much of the query it holds, from 0 to 1."""
    terms: tuple[Term, ...]


class CloseMatches:
    """One query against the index."""

    def __init__(self, connection: Connection, query: str) -> None:
        self._connection = connection
        self._total: int = connection.scalar(select(func.max(folded.c.id))) or 0
        words = " ".join(map(squeeze, query.split()))
        self._clues, self._kinds = _clues_in(words)
        self._length = max((each.covers.stop for each in self._clues), default=0)
        self._holders = {each.term: self._newest(any_form(each.term)) for each in self._clues}

    def best(self, conditions: Sequence[ColumnElement[bool]], besides: Collection[int]) -> list[CloseMatch]:
        """`besides` are the exact matches. Where there are any, only a good part of the query counts."""
        if not self._clues and not self._kinds:
            return []
        wanted = folded.c.id.in_(set(self._candidates(conditions)) - set(besides))
        rows = self._connection.execute(_TEXTS.where(wanted, KEPT, *conditions))
        least_share = _SHARE_BESIDE_EXACT if besides else 0.0
        found = [match for row in rows if (match := self._judge(*row)) and match.share >= least_share]
        found.sort(key=lambda each: (-each.score, -each.id))
        return [each for each in found if each.score >= _NEAR_THE_BEST * found[0].score]

    def _candidates(self, conditions: Sequence[ColumnElement[bool]]) -> list[int]:
        scope = select(items.c.id).where(FILED, *conditions)
        inside = list(self._connection.scalars(scope.limit(SMALL_SCOPE + 1))) if conditions else []
        if conditions and len(inside) <= SMALL_SCOPE:
            return inside
        last = self._connection.scalar(scope.with_only_columns(func.max(items.c.id + 0))) if inside else None
        weights: Counter[int] = Counter()
        for wanted, weight in self._lookups():
            for number in self._newest(wanted, last):
                weights[number] += round(100 * weight)
        if conditions:
            allowed = set(self._connection.scalars(scope.where(items.c.id.in_(weights))))
            weights = Counter({number: weight for number, weight in weights.items() if number in allowed})
        chosen = [number for number, _ in weights.most_common(RANKED)]
        for kind in self._kinds:
            of_kind = items.c.kind == kind.file_kind if kind.file_kind else items.c.category == kind.category
            chosen += self._connection.scalars(
                scope.where(of_kind).order_by(items.c.received_at.desc()).limit(50)
            )
        return chosen

    def _lookups(self) -> Iterator[tuple[str, float]]:
        """Common pieces are also looked up together, which reaches further back than each does alone."""
        held = [each.term for each in self._clues if each.is_telling and self._holders[each.term]]
        for term in dict.fromkeys(held):
            yield any_form(term), self._rarity(term)
        common = [term for term in dict.fromkeys(held) if len(self._holders[term]) == LOOKED_UP]
        if len(common) > 1:
            yield " AND ".join(map(any_form, common)), sum(map(self._rarity, common))
        for kind in self._kinds:
            if kind.signs:
                yield " OR ".join(f"({expression([sign])})" for sign in kind.signs), 1.0

    def _newest(self, wanted: str, last: int | None = None) -> list[int]:
        return newest(self._connection, wanted, LOOKED_UP, last or self._total)

    def _rarity(self, term: Term) -> float:
        """As in BM25. For a common piece, the count is estimated from how densely the newest hold it."""
        holders = self._holders[term]
        count: float = len(holders)
        if count == LOOKED_UP:
            count *= self._total / (self._total - holders[-1] + 1)
        return math.log(1 + (self._total - count + 0.5) / (count + 0.5))

    def _judge(self, number: int, labels: str, body: str, category: str, file_kind: str) -> CloseMatch | None:
        text = f"{labels}\n{body}"
        held = [each for each in self._clues if self._holders[each.term] and each.term.count(text)]
        weights, covered = [0.0] * self._length, set[int]()
        for piece in held:
            weight = self._rarity(piece.term) * (1 if piece.is_telling else _SINGLE_CHARACTER)
            for place in piece.covers:
                weights[place] = max(weights[place], weight * (1.2 if piece.term.count(labels) else 1))
            covered.update(piece.covers if piece.is_telling else ())
        terms = [each.term for each in held if each.is_telling]
        score, share = sum(weights), len(covered) / max(1, self._length)
        for kind in self._kinds:
            signs = [Term(sign) for sign in kind.signs if sign in text]
            if fit := _fit(kind, len(signs), category, file_kind):
                score += fit * _KIND_WEIGHT
                share = max(share, fit if self._length <= _LONGEST_KIND else 0)
                terms += signs
        if not terms and score < sum(weights) + _KIND_WEIGHT:
            return None
        # A long document holds a piece of almost any sentence.
        score /= 1 + 0.3 * math.log(max(1, len(body) / _USUAL_LENGTH))
        return CloseMatch(number, score, share, tuple(dict.fromkeys(terms)))


def is_empty(words: str) -> bool:
    """Whether they say no more than 那些东西."""
    return _clues_in(words) == ([], [])


def _fit(kind: Kind, signs: int, category: str, file_kind: str) -> float:
    """How surely an item is of the kind: its category, and each word that such things bear, say half."""
    if kind.file_kind:
        return float(file_kind == kind.file_kind)
    if not kind.signs:
        return float(category == kind.category)
    evidence = signs + (category == kind.category) if signs else 0
    return min(1.0, evidence / 3) if evidence >= 2 else 0.0


def _clues_in(words: str) -> tuple[list[Clue], list[Kind]]:
    """Also the kinds of thing that the query names. Beside other words, 照片 names none."""
    content = _ANY_ITEM.sub(" ", subject(words))
    found = pieces(content)
    # With nothing longer in the query, one character is all that there is to go by: 有狗的照片.
    is_terse = all(len(each.text) == 1 for each in found)
    clues = dict.fromkeys(clue for piece in found for clue in _clues_of(piece, is_terse))
    return list(clues)[:MOST_CLUES], kinds_named_in(content if found else words)


def _clues_of(piece: Piece, is_terse: bool) -> Iterator[Clue]:
    """The piece and its halves: one misread character leaves half of a pair or of a long word whole."""
    halves: Sequence[str] = piece.text
    if piece.is_word:
        bare = joined(piece.text)
        halves = (bare[: len(bare) // 2], bare[len(bare) // 2 :]) if len(bare) >= _LONG_WORD else ()
    for at, half in zip(piece.places, halves, strict=False):
        yield Clue(Term(half), range(at, at + 1), piece.is_word or is_terse)
    if len(piece.places) > 1:
        # Blanks are not indexed, so a very short word would be found inside any other.
        yield Clue(Term(piece.text), piece.places, not piece.is_word or len(piece.text) > 2)
