"""The changes that `/undo` takes back, newest first.

A change to stored fields goes through `Journal.change`, which keeps each field's value before and after it.
So neither an undo nor an editor that was opened earlier can overwrite a later change.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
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
    type_coerce,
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
_request: ContextVar[tuple[str | None, Mapping[str, str]]] = ContextVar("request", default=(None, {}))

Fields = Mapping[str, Any]
"""Values that JSON can hold, by their names."""


@dataclass(frozen=True)
class Store:
    """Things of one kind, by their keys. Both functions run in the journal's transaction."""

    read: Callable[[str], Fields | None]
    """None for a thing that is gone for good."""
    write: Callable[[str, Fields], object]


class ChangedSince(Refusal):
    pass


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._undoers: dict[str, Callable[[Any], object]] = {"fields": self._restore}
        self._stores = {
            "value": Store(lambda name: {"value": db.get(name)}, lambda name, new: db.set(name, new["value"]))
        }

    def keep(self, name: str, store: Store) -> None:
        """A thing in the store is then known as `name:key`."""
        self._stores[name] = store

    def change(
        self,
        summary: str,
        changes: Mapping[str, Fields],
        items: Sequence[int] = (),
        watching: Sequence[str] = (),
    ) -> bool:
        """Set fields of some things, as one entry. Returns whether any differed.

        The undo is refused once one of those fields has changed again, or one that it is `watching`.
        """
        before, after = {}, {}
        with self._db.write():
            for thing, values in changes.items():
                now = self._read(thing) or {}
                seen = _request.get()[1]
                if any(name in now and str(now[name]).split() != seen[name].split() for name in seen):
                    raise Refusal("这里刚在别处改过，没有保存。点“取消”可以看到新的内容。")
                if any(now.get(name) != value for name, value in values.items()):
                    before[thing] = {name: now.get(name) for name in values}
                    after[thing] = {name: now[name] for name in watching if name in now} | dict(values)
                    self._write(thing, values)
            if before:
                self.record("fields", summary, {"before": before, "after": after}, items)
        return bool(before)

    def set(self, summary: str, name: str, value: Any) -> bool:
        """Like `Database.set`, with an undo."""
        return self.change(summary, {f"value:{name}": {"value": value}})

    def added(self, summary: str, thing: str, removed: Fields, watching: Sequence[str], number: int) -> None:
        """Record a new thing, which an undo gives the fields of one that is `removed`."""
        now = self._read(thing) or {}
        after = {name: now.get(name) for name in (*removed, *watching)}
        self.record("fields", summary, {"before": {thing: removed}, "after": {thing: after}}, [number])

    def on_undo(self, kind: str, undoer: Callable[[Any], object]) -> None:
        """For a change to files, whose `undoer` must itself look for later ones. It gets the entry's data.

        After a crash it can run again. If it raises `TemporaryRefusal`, the entry stays the next to undo.
        Any other `Refusal` gives it up.
        """
        self._undoers[kind] = undoer

    @contextmanager
    def request(self, key: str, seen: Mapping[str, str] | None = None) -> Iterator[None]:
        """The changes that this thread records under one `key` are taken back by one `/undo`.

        `seen` are fields as an editor showed them. A change is refused if they are no longer so.
        """
        token = _request.set((key, seen or {}))
        try:
            yield
        finally:
            _request.reset(token)

    def record(self, kind: str, summary: str, data: Any, items: Sequence[int] = ()) -> int:
        """`summary` names the change as a receipt's words would, with its `items`. `data` is JSON."""
        row = {"kind": kind, "summary": summary, "data": data, "items": list(items)}
        entry = insert(journal).values(**row, request=_request.get()[0], created_at=time.time())
        with self._db.write() as connection:
            number: int = connection.execute(entry.returning(journal.c.id)).scalar_one()
        return number

    def holds(self, kind: str, data: Any) -> bool:
        """Whether this very change was recorded, which a replay asks before recording it."""
        same = select(journal.c.id).where(journal.c.kind == kind, journal.c.data == type_coerce(data, JSON))
        with self._db.read() as connection:
            return connection.scalar(same) is not None

    def latest(self, request: str | None = None) -> int | None:
        """The newest entry that stands, of all or of one request."""
        newest = select(journal.c.id).where(_STANDING).order_by(journal.c.id.desc())
        newest = newest.where(journal.c.request == request) if request else newest
        with self._db.read() as connection:
            number: int | None = connection.scalar(newest.limit(1))
        return number

    def next_to_undo(self) -> str:
        """What `take_back` would undo now."""
        with self._db.read() as connection:
            newest = select(journal).where(self._request_of(connection), _STANDING)
            entries = connection.execute(newest.order_by(journal.c.id)).all()
        if not entries:
            raise Refusal(_NOTHING)
        return _summary(entries)

    def standing(self, kind: str) -> list[int]:
        """The entries of one kind that have not been undone, newest first."""
        wanted = select(journal.c.id).where(_STANDING, journal.c.kind == kind)
        with self._db.read() as connection:
            return list(connection.scalars(wanted.order_by(journal.c.id.desc())))

    def take_back(self, key: str, number: int | None = None, *, alone: bool = False) -> Receipt:
        """Undo the request of entry `number`, or the newest. A replay with one `key` undoes no other."""
        if not (entries := self._claim(key, number, alone)):
            raise Refusal(_NOTHING)
        causes: dict[int, str] = {}
        try:
            for entry in entries:
                if cause := (entry.cause if entry.outcome else self._undo(entry, is_newest=not number)):
                    causes[entry.id] = cause
        except ChangedSince as refusal:
            causes[entry.id] = str(refusal)
        except TemporaryRefusal as refusal:
            causes |= {each.id: f"{refusal}弄好后再撤销一次。" for each in entries if each.id <= entry.id}
        finally:
            unfinished = update(journal).where(journal.c.undone_by == key, journal.c.outcome.is_(None))
            with self._db.write() as connection:
                connection.execute(unfinished.values(undone_by=None))
        return _receipt(entries[::-1], causes)

    def _claim(self, key: str, number: int | None, alone: bool) -> Sequence[Row[Any]]:
        claimed = select(journal).where(journal.c.undone_by == key).order_by(journal.c.id.desc())
        with self._db.write() as connection:
            if connection.execute(claimed).first() is None:
                chosen = journal.c.id == number if alone else self._request_of(connection, number)
                connection.execute(update(journal).where(chosen, _STANDING).values(undone_by=key))
            return connection.execute(claimed).all()

    def _request_of(self, connection: Connection, number: int | None = None) -> ColumnElement[bool]:
        entry = journal.c.id == (number or self.latest())
        request = connection.scalar(select(journal.c.request).where(entry))
        return journal.c.request == request if request else entry

    def _undo(self, entry: Row[Any], *, is_newest: bool) -> str | None:
        """Returns why the entry is given up, if so. An older one stays until what hinders it is undone."""
        cause = None
        try:
            self._undoers[entry.kind](entry.data)
        except Refusal as refusal:
            if isinstance(refusal, TemporaryRefusal) or (isinstance(refusal, ChangedSince) and not is_newest):
                raise
            cause = str(refusal)
        ended = update(journal).values(outcome="refused" if cause else "done", cause=cause)
        with self._db.write() as connection:
            connection.execute(ended.where(journal.c.id == entry.id))
        return cause

    def _restore(self, data: Mapping[str, Mapping[str, Fields]]) -> None:
        with self._db.write():
            left = {thing: now for thing in data["before"] if (now := self._read(thing)) is not None}
            if not left:
                raise Refusal("它已经从回收站里清除了。")
            for thing, now in left.items():
                old, new = data["before"][thing], data["after"].get(thing, {})
                if all(now.get(name) == value for name, value in old.items()):
                    continue
                if any(now.get(name) != value for name, value in new.items()):
                    raise ChangedSince("它在那之后又有变动。")
                self._write(thing, old)

    def _read(self, thing: str) -> Fields | None:
        name, _, key = thing.partition(":")
        return self._stores[name].read(key)

    def _write(self, thing: str, values: Fields) -> None:
        name, _, key = thing.partition(":")
        self._stores[name].write(key, values)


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
