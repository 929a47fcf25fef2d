"""Search by meaning: vectors for one package's texts, kept up in the background."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import Column, Integer, LargeBinary, Select, Table, Text, delete, insert, select

from kairos.db import Database, metadata
from kairos.llm.endpoint import Endpoint
from kairos.llm.messages import well_formed
from kairos.llm.providers import Fault, ModelError

BATCH = 10  # the most that DashScope takes
LONGEST_TEXT = 1500
QUERY_SECONDS = 3.0
IDLE_SECONDS = 2.0
SECONDS_AFTER_FAILURE = 60.0
SECONDS_POSTPONED = 3600.0
SHORTEST_CUT = 100
_HARMLESS_TEXT = "你好"

vectors = Table(
    "vectors",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("model", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
)


class EmbeddingIndex:
    """`source` selects `id` and `text`. Rows that lack a vector from the present model get one in `step`."""

    def __init__(
        self,
        db: Database,
        endpoint: Endpoint,
        collection: str,
        source: Select[int, str],
        texts_of: Callable[[Sequence[int]], Mapping[int, str]] | None = None,
    ) -> None:
        """`texts_of` gives what is sent of some rows, where that is less than their whole text."""
        self._db, self._texts_of = db, texts_of
        self._endpoint = endpoint
        self._collection = collection
        self._model = endpoint.settings.name
        self._current = (vectors.c.collection == collection) & (vectors.c.model == self._model)
        texts = source.subquery()
        self._missing = select(texts).where(texts.c.id.not_in(select(vectors.c.id).where(self._current)))
        self._id = texts.c.id
        self._not_before = 0.0
        self._postponed: dict[int, float] = {}

    def step(self) -> float:
        """A worker's step."""
        if (wait := self._not_before - time.monotonic()) > 0:
            return wait
        self._postponed = {row: until for row, until in self._postponed.items() if until > time.monotonic()}
        due = self._missing.where(self._id.not_in(self._postponed))
        with self._db.read() as connection:
            batch = connection.execute(due.limit(BATCH)).all()
        if not batch:
            return self._rest(IDLE_SECONDS)
        texts = self._texts_of([row[0] for row in batch]) if self._texts_of else dict(map(tuple, batch))
        try:
            self._index({row[0]: texts.get(row[0], "") for row in batch})
        except ModelError:
            return self._rest(SECONDS_AFTER_FAILURE)
        return 0

    def nearest(self, query: str, limit: int) -> list[tuple[int, float]]:
        """Ids with their cosine, best first. Empty while the model is down: keywords still work."""
        import numpy as np

        try:
            wanted = self._embed([query], QUERY_SECONDS)[0]
        except ModelError:
            return []
        scored: list[tuple[int, float]] = []
        with self._db.read() as connection:
            stored = connection.execute(select(vectors.c.id, vectors.c.vector).where(self._current))
            for part in stored.partitions(2000):
                rows = [row for row in part if len(row.vector) == len(wanted)]
                matrix = np.frombuffer(b"".join(row.vector for row in rows), "<f4").reshape(
                    -1, len(wanted) // 4
                )
                scores = matrix @ np.frombuffer(wanted, "<f4")
                scored += [(rows[i].id, float(scores[i])) for i in np.argsort(-scores)[:limit]]
        return sorted(scored, key=lambda pair: -pair[1])[:limit]

    def _rest(self, seconds: float) -> float:
        self._not_before = time.monotonic() + seconds
        return seconds

    def _index(self, texts: Mapping[int, str]) -> None:
        """One text that fails must not hold up the rest. Raises only if the model takes no text at all."""
        try:
            self._store(dict(zip(texts, self._embed(list(texts.values())), strict=True)))
        except ModelError as error:
            if error.fault not in (Fault.MODERATION, Fault.TOO_LONG):
                self._embed([_HARMLESS_TEXT])  # tells a fault of the texts from one of the model
            for row, text in texts.items():
                if len(texts) > 1:
                    self._index({row: text})
                else:
                    self._after_refusal(row, text[:LONGEST_TEXT], error.fault)

    def _after_refusal(self, row: int, text: str, fault: Fault) -> None:
        if fault in (Fault.TOO_LONG, Fault.REQUEST) and len(text) > SHORTEST_CUT:
            self._index({row: text[: len(text) // 2]})
        elif fault in (Fault.MODERATION, Fault.TOO_LONG, Fault.REQUEST):
            self._store({row: b""})  # an empty vector, which nothing matches
        else:
            self._postponed[row] = time.monotonic() + SECONDS_POSTPONED

    def _store(self, made: Mapping[int, bytes]) -> None:
        rows = [
            {"collection": self._collection, "id": row, "model": self._model, "vector": vector}
            for row, vector in made.items()
        ]
        with self._db.write() as connection:
            connection.execute(insert(vectors).prefix_with("OR REPLACE"), rows)

    def _embed(self, texts: Sequence[str], timeout: float | None = None) -> list[bytes]:
        import numpy as np

        return [
            (np.array(each) / (np.linalg.norm(each) or 1)).astype("<f4").tobytes()
            for each in embed(self._endpoint, texts, timeout)
        ]


def embed(endpoint: Endpoint, texts: Sequence[str], timeout: float | None = None) -> list[list[float]]:
    shortened = well_formed([text[:LONGEST_TEXT].strip() or "-" for text in texts])
    body = {"model": endpoint.settings.name, "input": shortened, "encoding_format": "float"}
    data = endpoint.post("embedding", "/embeddings", body, timeout).get("data") or []
    if len(data) != len(texts) or not all(isinstance(each, dict) and each.get("embedding") for each in data):
        raise ModelError(Fault.BAD_ANSWER, "not one vector for each text")
    return [each["embedding"] for each in sorted(data, key=lambda each: each.get("index") or 0)]


def drop_vectors(db: Database, collection: str, ids: Sequence[int]) -> None:
    """Call when a text changes or goes, whether or not an embedding model is set just now."""
    with db.write() as connection:
        connection.execute(delete(vectors).where(vectors.c.collection == collection, vectors.c.id.in_(ids)))


def fuse(*rankings: Sequence[int]) -> list[int]:
    """Reciprocal rank fusion. The earlier ranking wins a tie."""
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, each in enumerate(ranking):
            scores[each] += 1 / (60 + rank)
    return sorted(scores, key=lambda each: -scores[each])
