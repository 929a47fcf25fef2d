"""The changes that `/undo` takes back, newest first."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Float,
    Integer,
    Row,
    Table,
    Text,
    insert,
    select,
    update,
)

from kairos.db import Database, metadata
from kairos.errors import Refusal, TemporaryRefusal
from kairos.owner.receipts import Receipt, merged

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
    Column("items", JSON),
    Column("request", Text, index=True),
    Column("cause", Text),
)
_STANDING = journal.c.undone_by.is_(None)
_NOTHING = "没有可以撤销的操作。"
_request: ContextVar[str | None] = ContextVar("request", default=None)


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._undoers: dict[str, Callable[[Any], object]] = {}

    def on_undo(self, kind: str, undoer: Callable[[Any], object]) -> None:
        """`undoer` gets an entry's data. After a crash it can run again.

        If it raises `TemporaryRefusal`, the entry stays the next to undo. Any other `Refusal` gives it up.
        """
        self._undoers[kind] = undoer

    @contextmanager
    def request(self, key: str) -> Iterator[None]:
        """The changes that this thread records under one `key` are taken back by one `/undo`."""
        token = _request.set(key)
        try:
            yield
        finally:
            _request.reset(token)

    def record(self, kind: str, summary: str, data: Any, items: Sequence[int] = ()) -> int:
        """`summary` names the change as a receipt's words would, with its `items`. `data` is JSON."""
        row = {"kind": kind, "summary": summary, "data": data, "items": list(items)}
        entry = insert(journal).values(**row, request=_request.get(), created_at=time.time())
        with self._db.write() as connection:
            number: int = connection.execute(entry.returning(journal.c.id)).scalar_one()
        return number

    def holds(self, kind: str, data: Any) -> bool:
        """Whether this very change was recorded, which a replay asks before recording it."""
        with self._db.read() as connection:
            return data in connection.scalars(select(journal.c.data).where(journal.c.kind == kind)).all()

    def latest(self) -> int | None:
        with self._db.read() as connection:
            newest = select(journal.c.id).where(_STANDING).order_by(journal.c.id.desc())
            number: int | None = connection.scalar(newest.limit(1))
        return number

    def next_to_undo(self) -> str:
        """What `take_back` would undo now."""
        with self._db.read() as connection:
            newest = select(journal).where(self._newest_request(connection), _STANDING)
            entries = connection.execute(newest.order_by(journal.c.id)).all()
        if not entries:
            raise Refusal(_NOTHING)
        return _summary(entries)

    def standing(self, kind: str) -> list[int]:
        """The entries of one kind that have not been undone, newest first."""
        wanted = select(journal.c.id).where(_STANDING, journal.c.kind == kind)
        with self._db.read() as connection:
            return list(connection.scalars(wanted.order_by(journal.c.id.desc())))

    def take_back(self, key: str, number: int | None = None) -> Receipt:
        """Undo the newest request, or entry `number` alone. A replay with one `key` undoes no other."""
        if not (entries := self._claim(key, number)):
            raise Refusal(_NOTHING)
        causes: dict[int, str] = {}
        try:
            for entry in entries:
                if cause := (entry.cause if entry.outcome else self._undo(entry)):
                    causes[entry.id] = cause
        except TemporaryRefusal as refusal:
            causes |= {each.id: f"{refusal}弄好后再撤销一次。" for each in entries if each.id <= entry.id}
        finally:
            unfinished = update(journal).where(journal.c.undone_by == key, journal.c.outcome.is_(None))
            with self._db.write() as connection:
                connection.execute(unfinished.values(undone_by=None))
        return _receipt(entries[::-1], causes)

    def _claim(self, key: str, number: int | None) -> Sequence[Row[Any]]:
        claimed = select(journal).where(journal.c.undone_by == key).order_by(journal.c.id.desc())
        with self._db.write() as connection:
            if connection.execute(claimed).first() is None:
                chosen = journal.c.id == number if number else self._newest_request(connection)
                connection.execute(update(journal).where(chosen, _STANDING).values(undone_by=key))
            return connection.execute(claimed).all()

    def _newest_request(self, connection: Connection) -> ColumnElement[bool]:
        newest = journal.c.id == self.latest()
        request = connection.scalar(select(journal.c.request).where(newest))
        return journal.c.request == request if request else newest

    def _undo(self, entry: Row[Any]) -> str | None:
        """Returns why the entry can never be undone, if so."""
        cause = None
        try:
            self._undoers[entry.kind](entry.data)
        except TemporaryRefusal:
            raise
        except Refusal as refusal:
            cause = str(refusal)
        ended = update(journal).values(outcome="refused" if cause else "done", cause=cause)
        with self._db.write() as connection:
            connection.execute(ended.where(journal.c.id == entry.id))
        return cause


def _receipt(entries: Sequence[Row[Any]], causes: dict[int, str]) -> Receipt:
    undone = _summary([each for each in entries if each.id not in causes])
    problems = "\n".join(
        f"没能撤销“{_summary([each for each in entries if causes.get(each.id) == cause])}”：{cause}"
        for cause in dict.fromkeys(causes.values())
    )
    if not undone:
        raise Refusal(problems)
    if problems:
        return Receipt("undo", "只撤销了一部分", detail=f"：{undone}\n{problems}", outcome="failed")
    return Receipt("undo", "已撤销", detail=f"：{undone}")


def _summary(entries: Sequence[Row[Any]]) -> str:
    changes = (Receipt(e.kind, e.summary, tuple(e._mapping["items"] or ()), marked=False) for e in entries)
    return "；".join(each.text for each in merged(changes))
