"""The changes that `/undo` takes back, newest first."""

import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import JSON, Column, Float, Integer, Table, Text, insert, select, update

from kairos.db import Database, metadata
from kairos.errors import Refusal

journal = Table(
    "undo_journal",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("data", JSON, nullable=False),
    Column("undone_by", Text, index=True),
    Column("outcome", Text),
    Column("created_at", Float, nullable=False),
)


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._undoers: dict[str, Callable[[Any], object]] = {}

    def on_undo(self, kind: str, undoer: Callable[[Any], object]) -> None:
        """`undoer` gets an entry's data. It may raise `Refusal`, and after a crash it can run again."""
        self._undoers[kind] = undoer

    def record(self, kind: str, summary: str, data: Any) -> int:
        """`summary` completes the receipt `✓ 已撤销：…`; `data` is JSON."""
        entry = insert(journal).values(kind=kind, summary=summary, data=data, created_at=time.time())
        with self._db.write() as connection:
            number: int = connection.execute(entry.returning(journal.c.id)).scalar_one()
        return number

    def holds(self, kind: str, data: Any) -> bool:
        """Whether this very change was recorded, which a replay asks before recording it."""
        with self._db.read() as connection:
            return data in connection.scalars(select(journal.c.data).where(journal.c.kind == kind)).all()

    def latest(self) -> int | None:
        with self._db.read() as connection:
            newest = select(journal.c.id).where(journal.c.undone_by.is_(None)).order_by(journal.c.id.desc())
            number: int | None = connection.scalar(newest.limit(1))
        return number

    def undo(self, key: str, number: int | None = None) -> str:
        """Take back the newest change, or entry `number`. A replay with one `key` takes back no other."""
        with self._db.write() as connection:
            claimed = select(journal).where(journal.c.undone_by == key)
            if connection.execute(claimed).first() is None:
                claim = update(journal).where(journal.c.id == (number or self.latest()))
                connection.execute(claim.where(journal.c.undone_by.is_(None)).values(undone_by=key))
            entry = connection.execute(claimed).first()
        if entry is None:
            raise Refusal("没有可以撤销的操作。")
        if entry.outcome:
            return str(entry.outcome)
        this_entry = update(journal).where(journal.c.id == entry.id)
        # An unexpected failure leaves the entry for another try.
        outcome: dict[str, str | None] = {"undone_by": None}
        try:
            self._undoers[entry.kind](entry.data)
            outcome = {"outcome": f"✓ 已撤销：{entry.summary}"}
        except Refusal as refusal:
            outcome = {"outcome": f"没能撤销“{entry.summary}”：{refusal}"}
            raise Refusal(outcome["outcome"]) from refusal
        finally:
            with self._db.write() as connection:
                connection.execute(this_entry.values(outcome))
        return str(outcome["outcome"])
