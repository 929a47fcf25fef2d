"""The table of bills: what was read of each item, and what the owner has said of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import JSON, Boolean, Column, Integer, Table, Text, delete, false, select
from sqlalchemy.dialects.sqlite import insert

from kairos.archive import Item
from kairos.archive.originals import Originals
from kairos.bills.fields import Fields
from kairos.db import Database, metadata

bills = Table(
    "bills",
    metadata,
    Column("item", Integer, primary_key=True),
    Column("reading", JSON(none_as_null=True)),
    Column("digest", Text, nullable=False, server_default=""),
    Column("corrections", JSON, nullable=False, server_default="{}"),
    Column("is_new", Boolean, nullable=False, server_default=false()),
    Column("is_told", Boolean, nullable=False, server_default=false()),
)
_FIELDS = TypeAdapter(Fields)

REIMBURSED, APART, DISMISSED = "reimbursed", "apart", "dismissed"
"""Corrections that are no fields: it was paid back; it counts by itself; it is no bill."""


@dataclass(frozen=True)
class LedgerRow:
    """A row. Readings and corrections are stored apart, so neither ever overwrites the other."""

    reading: Fields | None = None
    digest: str = ""
    """Of what was read. Empty while a reading is still owed."""
    corrections: Mapping[str, Any] = field(default_factory=dict)
    is_new: bool = False
    """It was filed, and the worker has not seen it since."""
    is_told: bool = False
    """Its receipt said what was read."""

    @property
    def fields(self) -> Fields | None:
        if self.corrections.get(DISMISSED) or not (self.reading or "amount" in self.corrections):
            return None
        if not self.corrections:
            return self.reading
        confirmed = {"checked": True, "doubt": ""} if "amount" in self.corrections else {}
        return _FIELDS.validate_python(
            {**_as_json(self.reading or Fields(None)), **self.corrections, **confirmed}
        )


@dataclass(frozen=True)
class Bill:
    item: Item
    fields: Fields
    entry: LedgerRow

    @property
    def id(self) -> int:
        return self.item.id

    @property
    def is_confirmed(self) -> bool:
        return "amount" in self.entry.corrections


class Ledger:
    def __init__(self, db: Database, originals: Originals, zone: tzinfo) -> None:
        self._db = db
        self._originals = originals
        self._zone = zone

    def bills(self) -> list[Bill]:
        """All but those whose items are in the trash or absent."""
        entries = self._entries()
        return [
            Bill(item, fields, entries[item.id])
            for item in self._originals.kept(list(entries))
            if (fields := entries[item.id].fields)
        ]

    def entry(self, number: int) -> LedgerRow:
        return self._entries(bills.c.item == number).get(number, LedgerRow())

    def has(self, number: int) -> bool:
        return bool(self.numbers(bills.c.item == number))

    def numbers(self, *conditions: Any) -> list[int]:
        with self._db.read() as connection:
            return list(connection.scalars(select(bills.c.item).where(*conditions)))

    def new(self) -> list[int]:
        return self.numbers(bills.c.is_new)

    def unfinished(self) -> list[int]:
        return self.numbers(bills.c.digest == "")

    def store_reading(self, number: int, reading: Fields | None, digest: str) -> None:
        self.change(number, reading=reading and _as_json(reading), digest=digest)

    def change(self, number: int, **values: Any) -> None:
        upsert = insert(bills).values(item=number, **values)
        with self._db.write() as connection:
            connection.execute(upsert.on_conflict_do_update(index_elements=["item"], set_=values))
            if (fields := self.entry(number).fields) and fields.day:
                self._originals.set_own_day(number, fields.day, self._zone)

    def drop(self, number: int) -> None:
        with self._db.write() as connection:
            connection.execute(delete(bills).where(bills.c.item == number))

    def _entries(self, *conditions: Any) -> dict[int, LedgerRow]:
        with self._db.read() as connection:
            return {
                row.item: LedgerRow(
                    row.reading and _FIELDS.validate_python(row.reading),
                    row.digest,
                    row.corrections,
                    row.is_new,
                    row.is_told,
                )
                for row in connection.execute(select(bills).where(*conditions))
            }


def _as_json(fields: Fields) -> dict[str, Any]:
    return dict(_FIELDS.dump_python(fields, mode="json"))
