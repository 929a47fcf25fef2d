"""Which memos answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, or_, select

from kairos.archive.contents import Contents
from kairos.archive.search.index import folded
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import KEPT, MEMOS, Item, items
from kairos.db import Database
from kairos.text.folding import fold
from kairos.text.terms import ENOUGH, asked, fit

MOST_COMPARED = 300
MOST_TERMS = 40
MOST_ANSWERS = 3
LONGEST_ANSWER = 300


@dataclass(frozen=True)
class MemoAnswer:
    item: Item
    text: str
    """The memo or, of a long one, the lines that bear on the question."""
    fit: float


@dataclass
class MemoSearch:
    _db: Database
    _catalog: Catalog
    _contents: Contents

    def answers(self, question: str) -> list[MemoAnswer]:
        """Those that fit best, newest first."""
        numbers = self._holding_any(asked(question)[:MOST_TERMS])
        texts = self._contents.texts(numbers)
        found = []
        for item in self._catalog.find(items.c.id.in_(numbers), order=[items.c.id.desc()]):
            text = _excerpt(texts.get(item.id, ""), question)
            found.append(MemoAnswer(item, text, fit(question, f"{item.title}\n{text}")))
        best = max([ENOUGH, *(each.fit for each in found)])
        return [each for each in found if each.fit == best][:MOST_ANSWERS]

    def _holding_any(self, terms: Sequence[str]) -> list[int]:
        if not terms:
            return []
        words = folded.c.labels + folded.c.body  # with wifi beside Wi-Fi
        holding = (
            select(items.c.id)
            .join_from(items, folded, folded.c.id == items.c.id)
            .where(MEMOS, KEPT, or_(*(func.instr(words, term) > 0 for term in terms)))
        )
        with self._db.read() as connection:
            return list(connection.scalars(holding.order_by(items.c.id.desc()).limit(MOST_COMPARED)))


def _excerpt(text: str, question: str) -> str:
    if len(text) <= LONGEST_ANSWER:
        return text
    terms, plain = asked(question), fold(text)
    width = LONGEST_ANSWER
    starts = range(0, len(text), width // 3)
    # Each window is judged by its middle, so that the words around a match come with it.
    best = max(starts, key=lambda start: sum(term in plain[start : start + width // 2] for term in terms))
    start = max(0, best - width // 4)
    return ("…" if start else "") + text[start : start + width] + ("…" if start + width < len(text) else "")
