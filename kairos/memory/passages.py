"""Everything that was said, and every episode: the source for extraction and for recall."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Literal

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Float,
    Integer,
    Table,
    Text,
    bindparam,
    func,
    insert,
    select,
    update,
)

from kairos.db import Database, metadata

Speaker = Literal["owner", "kairos", "episode"]


class ExtractionState(StrEnum):
    """How far extraction has got with a passage."""

    OPEN = "open"
    """Its turn is still running."""
    READY = "ready"
    DONE = "done"
    NEVER = "never"


passages = Table(
    "memory_passages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("speaker", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("at", Float, nullable=False, index=True),
    Column("turn", Integer),
    Column("file", Text),
    Column("is_foreign", Boolean, nullable=False),
    Column("withheld", Boolean, nullable=False),
    Column("extraction", Text, nullable=False, index=True),
)
_ADD = insert(passages)
_UNEXTRACTED = passages.c.extraction.in_([ExtractionState.OPEN, ExtractionState.READY])
_OF_TURN = update(passages).where(passages.c.turn == bindparam("number"))
_RELEASE = _OF_TURN.where(passages.c.extraction == ExtractionState.OPEN).values(
    extraction=ExtractionState.READY
)
_ABANDON = _OF_TURN.where(_UNEXTRACTED).values(extraction=ExtractionState.NEVER)
_IS_READY = passages.c.extraction == ExtractionState.READY
_BACKLOG = select(
    func.count().filter(_IS_READY), func.min(passages.c.at).filter(_IS_READY), func.max(passages.c.at)
).where(_UNEXTRACTED)


@dataclass(frozen=True)
class Passage:
    id: int
    speaker: Speaker
    text: str
    at: float
    turn: int | None
    is_foreign: bool


@dataclass(frozen=True)
class Backlog:
    ready: int
    oldest: float
    last_heard: float


class Passages:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self, speaker: Speaker, text: str, at: float, turn: int | None, foreign: bool, file: str | None = None
    ) -> None:
        extraction = ExtractionState.NEVER if foreign or file else ExtractionState.OPEN
        row = {
            "speaker": speaker,
            "text": text,
            "at": at,
            "turn": turn,
            "file": file,
            "extraction": extraction,
        }
        with self._db.write() as connection:
            connection.execute(_ADD, {**row, "is_foreign": foreign, "withheld": False})

    def end_turn(self, turn: int, extract: bool) -> None:
        with self._db.write() as connection:
            connection.execute(_RELEASE if extract else _ABANDON, {"number": turn})

    def withhold(self, turn: int) -> None:
        """Keep a turn that moderation refused from ever being sent to a model again."""
        with self._db.write() as connection:
            connection.execute(
                _OF_TURN.values(withheld=True, extraction=ExtractionState.NEVER), {"number": turn}
            )

    def mark(self, batch: Sequence[Passage], extraction: ExtractionState) -> None:
        chosen = passages.c.id.in_([passage.id for passage in batch])
        with self._db.write() as connection:
            connection.execute(update(passages).where(chosen, _IS_READY).values(extraction=extraction))

    def blank(self, ids: Sequence[int]) -> None:
        """The row stays, since the index knows it by an id that must not be used again."""
        with self._db.write() as connection:
            connection.execute(update(passages).where(passages.c.id.in_(ids)).values(text="", withheld=True))

    def backlog(self) -> Backlog:
        with self._db.read() as connection:
            ready, oldest, last_heard = connection.execute(_BACKLOG).one()
        return Backlog(ready, oldest or 0.0, last_heard or 0.0)

    def unextracted(self, before: float, limit: int | None = None) -> list[Passage]:
        """The owner's messages until then."""
        # `+ 0` keeps SQLite on the index of the few unextracted rows.
        return self.where(
            _UNEXTRACTED, passages.c.speaker == "owner", passages.c.at + 0 <= before, limit=limit
        )

    def ready(self, limit: int) -> list[Passage]:
        return self.where(_IS_READY, limit=limit)

    def where(
        self, *conditions: ColumnElement[bool], limit: int | None = None, newest_first: bool = False
    ) -> list[Passage]:
        query = select(*(passages.c[each.name] for each in fields(Passage)))
        query = query.where(~passages.c.withheld, *conditions).limit(limit)
        with self._db.read() as connection:
            rows = connection.execute(query.order_by(passages.c.at.desc() if newest_first else passages.c.id))
            return [Passage(*row) for row in rows]
