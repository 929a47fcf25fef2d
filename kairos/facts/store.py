"""The facts of each item, as they were last read."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    delete,
    insert,
    select,
    true,
)

from kairos import __version__
from kairos.archive import Archive, Item
from kairos.db import Database, metadata
from kairos.facts.cues import table
from kairos.facts.layout import laid_out
from kairos.facts.reading import Fact, Reading, read

LONGEST_READ = 8000
"""Beyond this, facts are read only when a question leads there."""

facts = Table(
    "facts",
    metadata,
    Column("item", Integer, ForeignKey("archive_items.id", ondelete="CASCADE"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("found", JSON, nullable=False),
    Index("ix_facts_by_kind", "kind", "item"),
)
# Beside the kinds of fact and the item's own kind: the text's digest, its reader, and a mark for the model.
_DIGEST, AWAITS_MODEL = "digest", "awaits model"
_CORRECTIONS = "corrections"
"""The owner's own row, which no new reading replaces."""
_WAS_READ = facts.c.kind != _CORRECTIONS
Correction = list[str]
"""What stands before a value, the value as it was read, the right one, and what stands after it."""


@dataclass
class Store:
    _db: Database
    _archive: Archive

    def text(self, item: Item) -> str:
        return self.texts([item])[item.id]

    def texts(self, items: Sequence[Item]) -> dict[int, str]:
        numbers, texts = [each.id for each in items], {}
        contents, made = self._archive.originals.contents(numbers), self._rows(numbers, ~_WAS_READ)
        for item in items:
            is_typed = not (item.file_kind.is_picture or item.suffix in (".pdf", ".ofd"))
            content = contents.get(item.id)
            text = laid_out(content, is_typed=is_typed, is_csv=item.suffix == ".csv") if content else ""
            for head, wrong, right, tail in made[item.id].get(_CORRECTIONS, ()):
                text = text.replace(head + wrong + tail, head + right + tail, 1)
            texts[item.id] = text
        return texts

    def corrections(self, number: int) -> list[Correction]:
        return list(self._rows([number], ~_WAS_READ)[number].get(_CORRECTIONS, ()))

    def set_corrections(self, number: int, made: list[Correction]) -> None:
        row = {"item": number, "kind": _CORRECTIONS, "found": made}
        with self._db.write() as connection:
            connection.execute(insert(facts).prefix_with("OR REPLACE"), row)
            self._archive.originals.index_also(number, [head + right + tail for head, _, right, tail in made])

    def renew(self, item: Item) -> None:
        """After a new reading of its file, or for a new reader of facts. Its events stay as they are."""
        rows = self._rows([item.id], true())[item.id]
        is_stale = _DIGEST in rows and reader() not in rows
        if not (is_stale or rows.get(_CORRECTIONS)):
            return
        with self._db.write(sync=False):
            if made := self.corrections(item.id):
                self.set_corrections(item.id, made)  # A new reading indexes the text alone.
            if is_stale and self.is_current(item):
                old = self.reading(item)
                new = read(old.text, self._archive.browsing.day_of(item, dated=True)).facts
                by_model = [each for each in old.of("field", "event") if each.means]
                self.put(
                    item, Reading(old.text, sorted([*new, *by_model])), awaits_model=AWAITS_MODEL in rows
                )

    def is_current(self, item: Item) -> bool:
        return self._rows([item.id], _WAS_READ)[item.id].get(_DIGEST) == _digest(self.text(item))

    def reading(self, item: Item) -> Reading:
        return self.readings([item], self.texts([item]))[item.id]

    def readings(self, items: Sequence[Item], texts: Mapping[int, str]) -> dict[int, Reading]:
        """As they are stored, if they were read from these very texts."""
        stored, readings = self._rows([each.id for each in items], _WAS_READ), {}
        for item in items:
            rows, text = stored[item.id], texts[item.id][:LONGEST_READ]
            readings[item.id] = (
                Reading(text, sorted(Fact(*each) for found in rows.values() for each in found))
                if rows.pop(_DIGEST, None) == _digest(text)
                else read(text, self._archive.browsing.day_of(item, dated=True))
            )
        return readings

    def _rows(self, numbers: Sequence[int], which: ColumnElement[bool]) -> dict[int, dict[str, Any]]:
        rows: dict[int, dict[str, Any]] = {each: {} for each in numbers}
        with self._db.read() as connection:
            for item, kind, found in connection.execute(
                select(facts).where(facts.c.item.in_(numbers), which)
            ):
                rows[item][kind] = found
        return rows

    def put(self, item: Item, reading: Reading, *, awaits_model: bool) -> None:
        kinds = {
            *(e.kind for e in reading.facts),
            *[AWAITS_MODEL] * awaits_model,
            reader(),
            *([reading.kind.name] if reading.kind else []),
        }
        found = {kind: reading.of(kind) for kind in kinds} | {_DIGEST: _digest(reading.text)}
        with self._db.write() as connection:
            connection.execute(delete(facts).where(facts.c.item == item.id, _WAS_READ))
            connection.execute(
                insert(facts), [{"item": item.id, "kind": k, "found": v} for k, v in found.items()]
            )

    def latest(self, kind: str, most: int) -> list[int]:
        """The newest items that are of a kind, or have a fact of it."""
        newest = select(facts.c.item).where(facts.c.kind == kind).order_by(facts.c.item.desc())
        with self._db.read() as connection:
            return list(connection.scalars(newest.limit(most)))


@cache
def reader() -> str:
    """Differs with each release, and with each change to the shapes of facts."""
    return f"read by {hashlib.sha256(repr([__version__, table('printed')]).encode()).hexdigest()[:8]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text[:LONGEST_READ].encode()).hexdigest()[:16]
