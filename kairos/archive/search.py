"""The one search behind `/find`, `search_images`, `kairos search` and the page."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from kairos.archive.catalog import COLLECTION, Catalog
from kairos.archive.contents import Contents, whole_text
from kairos.archive.index import expression, folded, fts, squeeze
from kairos.archive.items import FILED, KEPT, Item, items, readings
from kairos.archive.names import storable
from kairos.archive.reading.content import Content, of_text
from kairos.db import Database
from kairos.errors import Refusal
from kairos.llm.embeddings import LONGEST_TEXT, EmbeddingIndex, fuse
from kairos.llm.endpoint import Endpoint

RANKED = 200
"""How many of the newest matches are ranked, and as many again of those that match in their labels."""
LONGEST_QUERY = 500
_SMALL_SCOPE = 2000
_LEAST_COSINE = 0.35
_BEFORE, _AFTER = 15, 35
_PAUSE = re.compile(r"[\s，、；。？！]|,(?!\d{3})")
_QUOTES = "\"'“”‘’「」《》"


@dataclass(frozen=True)
class Hit:
    item: Item
    snippet: str
    marks: tuple[tuple[int, int], ...]
    """Where the matches start and end in `snippet`."""
    page: int = 0
    """The page, slide, sheet or chapter of the match, from 1, which `snippet` names. 0 if there is none."""


class Search:
    def __init__(
        self, db: Database, catalog: Catalog, contents: Contents, embedding: Endpoint | None
    ) -> None:
        self._db = db
        self._catalog = catalog
        self._contents = contents
        words = func.printf("%s\n%s\n%s\n%s", items.c.title, items.c.summary, items.c.note, readings.c.text)
        source = (
            select(items.c.id, func.substr(words, 1, LONGEST_TEXT).label("text"))
            .join_from(items, readings, items.c.id == readings.c.id)
            .where(KEPT, items.c.filed_at.is_not(None))
        )
        self.embeddings = EmbeddingIndex(db, embedding, COLLECTION, source) if embedding else None

    def find(self, query: str, conditions: Sequence[ColumnElement[bool]], limit: int) -> list[Hit]:
        if len(query) > LONGEST_QUERY:
            raise Refusal(f"搜索词太长（上限 {LONGEST_QUERY} 字），挑几个关键词就好。")
        terms = _terms(query.split())
        ranking = self._by_words(terms, conditions, limit)
        # People quote words and put commas between them. Where no item has those, they meant the words.
        words = [word.strip(_QUOTES) for word in _PAUSE.split(query)]
        if not ranking and (bare := _terms(words)) != terms:
            terms, ranking = bare, self._by_words(bare, conditions, limit)
        if self.embeddings and terms:
            nearest = self.embeddings.nearest(storable(query), RANKED)
            near = [number for number, cosine in nearest if cosine >= _LEAST_COSINE]
            allowed = {each.id for each in self._catalog.find(items.c.id.in_(near), KEPT, *conditions)}
            alike = [number for number in near if number in allowed][:limit]
            ranking = fuse(ranking, alike)
        best = ranking[:limit]
        found = {item.id: item for item in self._catalog.find(items.c.id.in_(best))}
        contents = self._contents.stored_for(best)
        return [_hit(found[each], contents.get(each, of_text("")), terms) for each in best if each in found]

    def _by_words(self, terms: list[str], conditions: Sequence[ColumnElement[bool]], limit: int) -> list[int]:
        if not terms:
            return []
        most = max(RANKED, limit)
        in_labels = [func.instr(folded.c.labels, term) > 0 for term in terms]
        anywhere = [
            each | (func.instr(folded.c.body, term) > 0) for each, term in zip(in_labels, terms, strict=True)
        ]
        with self._db.read() as connection:
            newest = _candidates(connection, conditions)
            matches = [*connection.execute(newest(expression(terms)).where(*anywhere).limit(most))]
            if len(matches) == most:
                labelled = newest(expression(terms, in_labels=True)).where(*in_labels)
                matches += connection.execute(labelled.limit(most))
        scores = {number: _score(terms, labels, body) for number, labels, body in matches}
        return sorted(scores, key=lambda number: (-scores[number], -number))


def _candidates(
    connection: Connection, conditions: Sequence[ColumnElement[bool]]
) -> Callable[[str], Select[*tuple[Any, ...]]]:
    """For an FTS5 expression, the folded texts in scope that may match it, newest first."""
    # `+ 0` keeps SQLite from starting at a filter's index and asking FTS5 once for every row.
    joined = fts.join(folded, folded.c.id == fts.c.rowid + 0).join(items, items.c.id == folded.c.id + 0)
    indexed = select(folded).select_from(joined).where(KEPT, *conditions).order_by(fts.c.rowid.desc())
    if conditions:
        scope = select(items.c.id).where(FILED, *conditions)
        # For a common word, the index would offer most of the archive before a small scope filled up.
        if connection.scalar(scope.offset(_SMALL_SCOPE).limit(1)) is None:
            return lambda _: select(folded).where(folded.c.id.in_(scope)).order_by(folded.c.id.desc())
        last = connection.scalar(scope.with_only_columns(func.max(items.c.id + 0)))
        indexed = indexed.where(fts.c.rowid <= last)
    return lambda wanted: indexed.where(fts.c.archive_fts.match(wanted))


def _terms(words: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(squeeze, words))))


def _score(terms: list[str], labels: str, body: str) -> float:
    """Like BM25: repeats count less and less, and less in a long text. The title and note count most."""
    title, note, *_ = labels.split("\n")
    crowding = 0.5 + math.sqrt(len(body) / 400)
    score = 0.0
    for term in terms:
        repeats = body.count(term)
        score += repeats / (repeats + crowding) + (term in title or term in note) + 0.3 * (term in labels)
    phrase = "".join(terms)
    return score + (len(terms) > 1 and (phrase in labels or phrase in body))


def _hit(item: Item, content: Content, terms: list[str]) -> Hit:
    if _first_match(item.note, terms) is None and (hit := _hit_on_page(item, content, terms)):
        return hit
    text = whole_text(content)
    for field in (item.note, text, item.summary, " ".join(item.tags), item.name, item.title):
        if (start := _first_match(field, terms)) is not None:
            snippet = _snippet(field, start, terms)
            return Hit(item, snippet, _marks(snippet, terms))
    return Hit(item, (item.summary or " ".join(text[:200].split()))[: _BEFORE + _AFTER], ())


def _hit_on_page(item: Item, content: Content, terms: list[str]) -> Hit | None:
    """On the first of the pages that hold the most terms."""
    texts = content.page_texts()
    counts = [sum(term in squeezed for term in terms) for squeezed in map(squeeze, texts)]
    if any(counts):
        number = counts.index(max(counts)) + 1
        text = texts[number - 1].rstrip()
        start = _first_match(text, terms) or 0
    elif texts and (across := _first_match(content.text, terms)) is not None:
        number, text, start = content.page_at(across), content.text, across  # It runs over a page break.
    else:
        return None
    place, snippet = f"{content.pages[number - 1].name}：", _snippet(text, start, terms)
    marks = tuple((len(place) + begin, len(place) + end) for begin, end in _marks(snippet, terms))
    return Hit(item, place + snippet, marks, number)


def _snippet(text: str, start: int, terms: list[str]) -> str:
    begin, end = max(0, start - _BEFORE), start + _AFTER + max(map(len, terms))
    return f"{'…' if begin else ''}{' '.join(text[begin:end].split())}{'…' if end < len(text) else ''}"


def _first_match(text: str, terms: list[str]) -> int | None:
    squeezed = squeeze(text)
    starts = [start for term in terms if (start := squeezed.find(term)) >= 0]
    if not starts:
        return None
    # Folding changes lengths, so the position is counted back: in strides, then by character.
    left, position = min(starts), 0
    for stride in (256, 16, 1):
        while (width := len(squeeze(text[position : position + stride]))) <= left:
            left -= width
            position += stride
    return position


def _marks(text: str, terms: Sequence[str]) -> tuple[tuple[int, int], ...]:
    """The stretches of a short `text` that match any of the squeezed `terms`, in order and apart."""
    origins = [position for position, each in enumerate(text) for _ in squeeze(each)]
    squeezed = squeeze(text)
    spans: list[tuple[int, int]] = []
    for at, origin in enumerate(origins):
        if length := max((len(term) for term in terms if squeezed.startswith(term, at)), default=0):
            start, end = origin, origins[at + length - 1] + 1
            if spans and start <= spans[-1][1]:
                start, earlier_end = spans.pop()
                end = max(end, earlier_end)
            spans.append((start, end))
    return tuple(spans)
