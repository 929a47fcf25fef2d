"""Reminders and todos as they are stored, and changes to them that can be undone."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Float,
    Integer,
    Table,
    Text,
    insert,
    select,
    update,
)

from kairos.db import Database, metadata
from kairos.errors import Refusal
from kairos.owner import Journal
from kairos.owner.journal import Fields, Store
from kairos.owner.receipts import ITEMS
from kairos.when.repeats import Repeat

Purpose = Literal["remind", "task", "brief"]
State = Literal["open", "done", "cancelled"]
LONGEST_TEXT = 500

OF_EVENT = "event:"
"""How the key of an event's reminder begins."""

reminders = Table(
    "reminders",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, unique=True),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("foreign", Boolean, nullable=False),
    Column("state", Text, nullable=False, index=True, default="open"),
    Column("repeat", JSON),
    Column("due_at", Float),
    Column("again_at", Float),
    Column("firings", Integer, nullable=False, default=0),
    Column("fired_at", Float),
    Column("fired_for", Float),
    Column("unanswered", Boolean, nullable=False, default=False),
    Column("heading", Text),
    Column("run_at", Float),
    Column("nag_every", Integer),
)
IS_OPEN = reminders.c.state == "open"

todos = Table(
    "todos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("foreign", Boolean, nullable=False),
    Column("state", Text, nullable=False, index=True, default="open"),
    Column("due_at", Float),
    Column("timed", Boolean, nullable=False),
    Column("rank", Integer),
)


@dataclass(frozen=True)
class Reminder:
    """Also a scheduled task or the brief: all three come due in the same way."""

    id: int
    key: str | None
    kind: Purpose
    text: str
    foreign: bool
    """Whether `text` may have come from an image or a page."""
    state: State
    repeat: Repeat | None
    due_at: float | None
    again_at: float | None
    """A snooze, which leaves a repeat's own schedule alone."""
    firings: int
    fired_at: float | None
    fired_for: float | None
    """When the last firing was due."""
    unanswered: bool
    """It has fired, and has been neither finished nor snoozed since."""
    heading: str | None
    """Set while a task's or the brief's message is still owed: its first line."""
    run_at: float | None
    """When work on that message may start."""
    nag_every: int | None = None
    """Seconds after which it comes again while it is unanswered. `again_at` holds the next such time."""

    @property
    def is_nagging(self) -> bool:
        return bool(self.nag_every and self.unanswered and self.again_at)

    @property
    def next_at(self) -> float | None:
        return min(filter(None, (self.due_at, self.again_at)), default=None) if self.state == "open" else None


@dataclass(frozen=True)
class Todo:
    id: int
    text: str
    foreign: bool
    state: State
    due_at: float | None
    timed: bool
    """Whether it is due at that very time, not just on that day."""
    rank: int | None


@dataclass(frozen=True)
class Notice:
    """What the agenda sends when something is due."""

    text: str
    foreign: bool = False
    items: tuple[int, ...] = ()
    """The archive items that it lists."""


def storable(text: str) -> str:
    line = " ".join(text.encode(errors="ignore").decode().replace("\0", "").split())
    if len(line) > LONGEST_TEXT:
        raise Refusal(f"内容太长了（{len(line)} 字，上限 {LONGEST_TEXT} 字），没有记。")
    return line


def stored(repeat: Repeat | None) -> dict[str, Any] | None:
    return _repeats().dump_python(repeat, mode="json") if repeat else None


@cache
def _repeats() -> TypeAdapter[Repeat]:
    return TypeAdapter(Repeat)


class Rows:
    def __init__(self, db: Database, journal: Journal) -> None:
        self.db = db
        self._journal = journal
        self.keep(reminders)
        self.keep(todos)

    def keep(self, table: Table) -> None:
        self._journal.keep(table.name, Store(partial(self._read, table), partial(self._write, table)))

    def reminders(self, *conditions: ColumnElement[bool]) -> list[Reminder]:
        with self.db.read() as connection:
            rows = connection.execute(select(reminders).where(*conditions).order_by(reminders.c.id)).all()
        return [
            Reminder(**{**row._asdict(), "repeat": row.repeat and _repeats().validate_python(row.repeat)})
            for row in rows
        ]

    def todos(self, *conditions: ColumnElement[bool]) -> list[Todo]:
        order = (todos.c.rank.nulls_last(), todos.c.due_at.nulls_last(), todos.c.id)
        with self.db.read() as connection:
            rows = connection.execute(select(todos).where(*conditions).order_by(*order))
            return [Todo(**row._asdict()) for row in rows]

    def add(self, table: Table, summary: str, **values: Any) -> int:
        with self.db.write() as connection:
            number: int = connection.execute(insert(table).values(values).returning(table.c.id)).scalar_one()
            removed, watching = {"state": "cancelled"}, ("text", "repeat", "planned")
            self._journal.added(f"{summary} {ITEMS}", f"{table.name}:{number}", removed, watching, number)
        return number

    def change(self, table: Table, number: int, summary: str, **values: Any) -> None:
        """A change by the owner, which `/undo` takes back."""
        watching = ["firings"] if values.keys() & {"due_at", "again_at"} else []
        self._journal.change(f"{summary} {ITEMS}", {f"{table.name}:{number}": values}, [number], watching)

    def set(self, table: Table, number: int, **values: Any) -> None:
        with self.db.write() as connection:
            connection.execute(update(table).where(table.c.id == number).values(values))

    def _read(self, table: Table, number: str) -> Fields | None:
        with self.db.read() as connection:
            if not (found := connection.execute(select(table).where(table.c.id == int(number))).first()):
                return None
        row = found._asdict()
        # Unlike `due_at`, this stays as it is when the reminder rings.
        return row | {"planned": None if row.get("repeat") else row.get("due_at") or row.get("fired_for")}

    def _write(self, table: Table, number: str, values: Fields) -> None:
        self.set(table, int(number), **values)
