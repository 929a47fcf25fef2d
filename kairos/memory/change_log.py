"""Every change to a memory file is a row first, with its source. So it can be replayed, traced and undone."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import JSON, Column, ColumnElement, Float, Integer, Row, Table, Text, insert, select, update

from kairos.db import Database, metadata
from kairos.errors import Refusal
from kairos.memory.entries import Edit, HiddenPassage, LineVersion, MemoryLine, Part, Place, Plan, Source
from kairos.memory.folder import Folder
from kairos.owner import Kind, Owner, Receipt
from kairos.privacy.secrets import holds_credential

changes = Table(
    "memory_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("source", Text, nullable=False),
    Column("words", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("edits", JSON, nullable=False),
    Column("forgotten", JSON(none_as_null=True), index=True),
    Column("state", Text, nullable=False, index=True),
    Column("undo", Integer),
    Column("at", Float, nullable=False),
    Column("verb", Text, nullable=False, server_default=""),
    Column("hidden", JSON),
    Column("kept", JSON),
    Column("loose_until", Integer, nullable=False, server_default="0"),
)


@dataclass(frozen=True)
class Change:
    id: int
    source: Source
    words: str
    plan: Plan
    at: float
    loose_until: int = 0
    """For a forgetting made by 0.1.0: the last passage that it hides for merely sharing its words."""

    @property
    def edits(self) -> Sequence[Edit]:
        return self.plan.edits


class ChangeLog:
    """Files are edited inside a transaction, which keeps threads and processes out of each other's way."""

    def __init__(self, db: Database, owner: Owner, folder: Folder) -> None:
        self._db = db
        self._owner = owner
        self._folder = folder
        owner.journal.on_undo("memory", self._take_back)

    def intend(self, key: str, source: Source, words: str, plan: Plan) -> None:
        """Record a change, which `apply_pending` makes once this has been committed."""
        row = {
            "key": key,
            "source": source,
            "words": "" if holds_credential(words) else words,
            "verb": plan.verb,
            "summary": plan.subject,
            "edits": [asdict(edit) for edit in plan.edits],
            "forgotten": list(plan.forgotten) or None,
            "hidden": [asdict(each) for each in plan.hidden],
            "kept": list(plan.kept),
            "state": "pending",
            "at": time.time(),
        }
        with self._db.write() as connection:
            connection.execute(insert(changes), row)

    def apply_pending(self) -> None:
        """Make the recorded changes. One whose file is broken waits until the owner has mended it."""
        for change in self.pending():
            try:
                self._folder.check(change.edits)
            except Refusal:
                continue
            with self._db.write():
                if self._where(changes.c.id == change.id, changes.c.state == "pending"):
                    self._make(change)

    def pending(self) -> list[Change]:
        return self._where(changes.c.state == "pending")

    def with_key(self, key: str) -> Change | None:
        return next(iter(self._where(changes.c.key == key)), None)

    def since(self, at: float) -> list[Change]:
        """Undone changes too."""
        return self._where(changes.c.at >= at)

    def forgettings(self) -> list[Change]:
        return self._where(changes.c.forgotten > "", changes.c.state != "undone")

    def histories(self, entries: Sequence[MemoryLine]) -> list[list[LineVersion]]:
        """For each entry, the changes that wrote it and its earlier versions, newest first."""
        writers: dict[MemoryLine | None, list[Change]] = {}
        for change in self._where(changes.c.state == "done"):
            for edit in change.edits:
                writers.setdefault(edit.new, []).append(change)
        return [_history(entry, writers) for entry in entries]

    def undo_latest(self, key: str) -> Receipt:
        if not (standing := self._owner.journal.standing("memory")):
            raise Refusal("没有可以撤销的记忆改动。")
        return self._owner.journal.take_back(key, standing[0], alone=True)

    def _make(self, change: Change) -> None:
        made = []
        for edit in change.edits:
            made.append(replace(edit, place=self._folder.place_of(edit.old) if edit.old else None))
            self._folder.apply(edit)
        parts = {Part.of(edit.file) for edit in change.edits}
        in_background = change.source == "extraction"
        # The day's diary must not stand between /undo and what the owner just did.
        is_diary = in_background and parts == {Part.EPISODE}
        undo = None if is_diary else self._owner.journal.record("memory", change.plan.summary, change.id)
        if in_background and parts & {Part.CORE, Part.RULE}:
            self._owner.outbox.send(
                f"{change.plan.receipt.text}（从聊天里整理的，不对就发 /undo）", kind=Kind.ASIDE
            )
        self._mark(change, state="done", undo=undo, edits=[asdict(edit) for edit in made])

    def _take_back(self, number: int) -> None:
        with self._db.write():
            for change in self._where(changes.c.id == number, changes.c.state == "done"):
                self._folder.check(change.edits)
                for edit in change.edits:
                    present = self._folder.read(edit.file).entries
                    if edit.old and edit.new and edit.new not in present and edit.old not in present:
                        raise Refusal("那一条后来又改过了。")
                for edit in reversed(change.edits):
                    self._folder.apply(edit.reversed())
                self._mark(change, state="undone")

    def _mark(self, change: Change, **values: object) -> None:
        with self._db.write() as connection:
            connection.execute(update(changes).where(changes.c.id == change.id).values(values))

    def _where(self, *conditions: ColumnElement[bool]) -> list[Change]:
        with self._db.read() as connection:
            rows = connection.execute(select(changes).where(*conditions)).all()
        return [
            Change(row.id, row.source, row.words, _plan_in(row), row.at, row.loose_until)
            for row in sorted(rows, key=lambda row: row.id)
        ]


def _plan_in(row: Row[Any]) -> Plan:
    hidden = [HiddenPassage(**each) for each in row.hidden or []]
    return Plan(row.verb, row.summary, edits_in(row.edits), row.forgotten or [], hidden, row.kept or [])


def edits_in(stored: list[dict[str, Any]]) -> list[Edit]:
    return [
        Edit(
            each["old"] and MemoryLine(**each["old"]),
            each["new"] and MemoryLine(**each["new"]),
            Place(**each["place"]) if each.get("place") else None,
        )
        for each in stored
    ]


def _history(entry: MemoryLine, writers: Mapping[MemoryLine | None, list[Change]]) -> list[LineVersion]:
    events, wanted, before = [], [entry], math.inf
    while earlier := [change for each in wanted for change in writers.get(each, ()) if change.id < before]:
        change = max(earlier, key=lambda each: each.id)
        written = next(edit.new for edit in change.edits if edit.new and edit.new in wanted)
        olds = [edit.old for edit in change.edits if edit.old]
        events.append(
            LineVersion(change.at, change.source, change.words, written.text, tuple(o.text for o in olds))
        )
        wanted, before = [each for each in wanted if each != written] + olds, change.id
    return events
