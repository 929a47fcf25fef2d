"""The full-text index of passages. It is filled in batches, never while a message is being stored."""

from collections.abc import Sequence

from sqlalchemy import func, select, text

from kairos.db import Database
from kairos.memory.passages import passages
from kairos.text import terms as search_terms

BATCH = 100
MOST_TERMS = 120
LONGEST_PASSAGE = 20_000

_POSITION = "memory.indexed"
_NEWEST = select(func.max(passages.c.id))
_ADD = text("INSERT INTO memory_fts (rowid, terms) VALUES (:id, :terms)")
_MATCH = text(
    "SELECT rowid, -rank FROM memory_fts WHERE memory_fts MATCH :terms AND rowid BETWEEN :first AND :last"
    " ORDER BY rank, rowid DESC LIMIT :limit"
)
_COUNT = text("SELECT count(*) FROM (SELECT 1 FROM memory_fts WHERE memory_fts MATCH :term LIMIT :limit)")


class SearchIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def lag(self) -> int:
        with self._db.read() as connection:
            return int((connection.scalar(_NEWEST) or 0) - self._db.get(_POSITION, 0))

    def add_batch(self) -> None:
        position = self._db.get(_POSITION, 0)
        following = select(passages.c.id, passages.c.text).where(passages.c.id > position)
        with self._db.read() as connection:
            batch = connection.execute(following.order_by(passages.c.id).limit(BATCH)).all()
        rows = [
            {"id": number, "terms": " ".join(search_terms.indexed(said[:LONGEST_PASSAGE]))}
            for number, said in batch
        ]
        with self._db.write() as connection:
            if rows and self._db.get(_POSITION, 0) == position:
                connection.execute(_ADD, rows)
                self._db.set(_POSITION, rows[-1]["id"])

    def scores(
        self, wanted: Sequence[str], limit: int, ids: tuple[int, int] = (0, 2**62)
    ) -> dict[int, float]:
        """BM25 of the best passages that hold any of the terms."""
        if not wanted:
            return {}
        query = " OR ".join(f'"{term}"' for term in wanted[:MOST_TERMS])
        with self._db.read() as connection:
            rows = connection.execute(
                _MATCH, {"terms": query, "limit": limit, "first": ids[0], "last": ids[1]}
            )
            return {row[0]: row[1] for row in rows}

    def count(self, term: str, limit: int) -> int:
        with self._db.read() as connection:
            return int(connection.execute(_COUNT, {"term": f'"{term}"', "limit": limit}).scalar_one())
