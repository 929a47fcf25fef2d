"""The one search behind `/find`, `search_images`, `kairos search` and the page."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, or_, select

from kairos.archive.contents import Contents
from kairos.archive.search import index
from kairos.archive.search.close_matches import CloseMatches, is_empty
from kairos.archive.search.index import any_form, folded, fts
from kairos.archive.search.snippets import Hit, hits_for
from kairos.archive.search.spelling import Term, squeeze
from kairos.archive.storage.catalog import COLLECTION, Catalog
from kairos.archive.storage.items import FILED, KEPT, MAY_LEAVE, TRASHED, items, readings
from kairos.archive.storage.names import storable
from kairos.db import Database
from kairos.errors import Refusal
from kairos.llm.embeddings import LONGEST_TEXT, EmbeddingIndex, fuse
from kairos.llm.endpoint import Endpoint
from kairos.text.patterns import regex

RANKED = 200
"""How many of the newest matches are ranked, and as many again of those that match in their labels."""
LONGEST_QUERY = 500
_SMALL_SCOPE = 2000
_BESIDE_PICTURES = 2
_LEAST_COSINE = 0.35
_PAUSE = regex(r"[\s，、；。？！]|,(?!\d{3})")
_QUOTES = "\"'“”‘’「」《》"


class Search:
    def __init__(
        self, db: Database, catalog: Catalog, contents: Contents, embedding: Endpoint | None
    ) -> None:
        self._db = db
        self._catalog = catalog
        self._contents = contents
        self._hits = partial(hits_for, catalog, contents)
        words = func.printf("%s\n%s\n%s\n%s", items.c.title, items.c.summary, items.c.note, readings.c.text)
        source = (
            select(items.c.id, func.substr(words, 1, LONGEST_TEXT).label("text"))
            .join_from(items, readings, items.c.id == readings.c.id)
            .where(KEPT, items.c.filed_at.is_not(None), MAY_LEAVE)
        )
        self.embeddings = EmbeddingIndex(db, embedding, COLLECTION, source) if embedding else None

    def find(self, query: str, conditions: Sequence[ColumnElement[bool]], limit: int) -> list[Hit]:
        _check_length(query)
        self._upgrade_small_index()
        terms = _terms(query.split())
        ranking = self._by_words(terms, conditions, limit)
        # People quote words and put commas between them. Where no item has those, they meant the words.
        if not ranking and (bare := _bare_terms(query)) != terms:
            terms, ranking = bare, self._by_words(bare, conditions, limit)
        if self.embeddings and terms:
            nearest = self.embeddings.nearest(storable(query), RANKED)
            near = [number for number, cosine in nearest if cosine >= _LEAST_COSINE]
            ranking = fuse(ranking, self._catalog.among(near, KEPT, *conditions)[:limit])
        return self._hits(dict.fromkeys(ranking[:limit], terms))

    def find_close(
        self, query: str, conditions: Sequence[ColumnElement[bool]], limit: int, besides: Collection[int]
    ) -> list[Hit]:
        """The other items that hold part of the query, are of the kind that it names, or look like it."""
        with self._db.read() as connection:
            worded = CloseMatches(connection, query).best(conditions, besides)
        terms = {each.id: each.terms for each in worded}
        # Only the first few by words take turns with the pictures: the rest mostly share one pair by chance.
        ranking = fuse(list(terms)[:_BESIDE_PICTURES], self._by_look(query, conditions, besides))
        ranking = list(dict.fromkeys([*ranking[: 3 * _BESIDE_PICTURES], *terms, *ranking]))[:limit]
        return self._hits({number: terms.get(number, ()) for number in ranking}, close=True)

    def holding(self, words: Sequence[Sequence[str]], limit: int) -> list[int]:
        asked = [" OR ".join(any_form(Term(squeeze(word))) for word in each) for each in words]
        weights: Counter[int] = Counter()
        with self._db.read() as connection:
            found = {f"({each})": index.newest(connection, each, RANKED) for each in asked}
            # Common words are also looked up together, which reaches further back than each does alone.
            if common := " AND ".join(each for each, numbers in found.items() if len(numbers) == RANKED):
                found[common] = index.newest(connection, common, RANKED)
        for numbers in filter(None, found.values()):
            weights.update(dict.fromkeys(numbers, round(10 * math.log(2 + RANKED / len(numbers)))))
        ranking = sorted(weights, key=lambda number: (-weights[number], -number))
        return self._catalog.among(ranking[:RANKED], KEPT)[:limit]

    def find_in_trash(self, query: str, limit: int) -> list[Hit]:
        """Those that hold every word, latest deleted first. The trash is small, so no index is asked."""
        _check_length(query)
        if not (terms := _bare_terms(query)):
            return []
        anywhere = [_holds(folded.c.labels, term) | _holds(folded.c.body, term) for term in terms]
        trashed = select(items.c.id).join(folded, folded.c.id == items.c.id + 0).where(TRASHED, *anywhere)
        with self._db.read() as connection:
            found = connection.scalars(trashed.order_by(items.c.deleted_at.desc()).limit(limit)).all()
        return self._hits(dict.fromkeys(found, terms))

    def _upgrade_small_index(self) -> None:
        """With no daemon, nothing else would. A large one is left to the worker."""
        if index.needs_upgrade(self._db) and self._catalog.count() <= _SMALL_SCOPE:
            while index.upgrade(self._db) == 0:
                pass

    def _by_look(
        self, query: str, conditions: Sequence[ColumnElement[bool]], besides: Collection[int]
    ) -> list[int]:
        if is_empty(query) or not any(map(str.isalpha, query)):
            return []
        seen = [number for number in self._contents.sight.matching(storable(query)) if number not in besides]
        candidates = seen if conditions else seen[:RANKED]
        return self._catalog.among(candidates, KEPT, *conditions) if candidates else []

    def _by_words(
        self, terms: list[Term], conditions: Sequence[ColumnElement[bool]], limit: int
    ) -> list[int]:
        if not terms:
            return []
        most = max(RANKED, limit)
        in_labels = [_holds(folded.c.labels, term) for term in terms]
        anywhere = [each | _holds(folded.c.body, term) for each, term in zip(in_labels, terms, strict=True)]
        with self._db.read() as connection:
            newest = _candidates(connection, conditions)
            matches = [*connection.execute(newest(_all_of(terms)).where(*anywhere).limit(most))]
            if len(matches) == most:
                labelled = newest(_all_of(terms, in_labels=True)).where(*in_labels)
                matches += connection.execute(labelled.limit(most))
        scores = {number: score for number, labels, body in matches if (score := _score(terms, labels, body))}
        return sorted(scores, key=lambda number: (-scores[number], -number))


def _check_length(query: str) -> None:
    if len(query) > LONGEST_QUERY:
        raise Refusal(f"搜索词太长（上限 {LONGEST_QUERY} 字），挑几个关键词就好。")


def _holds(text: ColumnElement[str], term: Term) -> ColumnElement[bool]:
    return or_(*(func.instr(text, form) > 0 for form in term.forms))


def _all_of(terms: Sequence[Term], *, in_labels: bool = False) -> str:
    return " AND ".join(any_form(term, in_labels=in_labels) for term in terms)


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


def _terms(words: list[str]) -> list[Term]:
    return [Term(each) for each in dict.fromkeys(map(squeeze, words)) if each]


def _bare_terms(query: str) -> list[Term]:
    return _terms([word.strip(_QUOTES) for word in _PAUSE.split(query)])


def _score(terms: list[Term], labels: str, body: str) -> float:
    """Like BM25: repeats count less and less, and less in a long text. The title and note count most.

    0 if a term is missing after all, as ¥3,680.00 is from 13680000000.
    """
    title_and_note = "\n".join(labels.split("\n", 2)[:2])
    crowding = 0.5 + math.sqrt(len(body) / 400)
    score = 0.0
    for term in terms:
        repeats, is_label = term.count(body), bool(term.count(labels))
        if not repeats and not is_label:
            return 0.0
        score += (
            repeats / (repeats + crowding) + 0.3 * is_label + (is_label and bool(term.count(title_and_note)))
        )
    phrase = "".join(term.text for term in terms)
    return score + (len(terms) > 1 and (phrase in labels or phrase in body))
