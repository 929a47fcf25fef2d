"""The table of bills: what was read of each item, and what the owner has said of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from typing import Any
from uuid import uuid4

from pydantic import TypeAdapter
from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, false, select, union
from sqlalchemy.dialects.sqlite import insert

from kairos.archive import Item
from kairos.archive.originals import Originals
from kairos.bills.fields import Fields, State
from kairos.db import Database, metadata

# Part 0 is the file, and its bill if it has only one. The last three columns repeat fields for their indexes.
bills = Table(
    "bills",
    metadata,
    Column("item", Integer, ForeignKey("archive_items.id", ondelete="CASCADE"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("reading", JSON(none_as_null=True)),
    Column("digest", Text, nullable=False, server_default=""),
    Column("corrections", JSON, nullable=False, server_default="{}"),
    Column("is_new", Boolean, nullable=False, server_default=false(), index=True),
    Column("is_told", Boolean, nullable=False, server_default=false()),
    Column("number", Text, index=True),
    Column("amount", Text),
    Column("day", Text),
    Index("ix_bills_amount", "amount", "day"),
)
_FIELDS = TypeAdapter(Fields)
_VERSION = "bills.version"
NEIGHBOURS = 20
BILL_WORDS = ("报销", "票据", "发票", "账单", "invoice", "receipt")

APART, DISMISSED, PRIVATE = "apart", "dismissed", "private"
"""Corrections that are no fields: it counts by itself; it is no bill; it is never to be claimed."""
CLAIM, CLAIMED, HANDED_IN, REIMBURSED = "claim", "claimed", "handed_in", "reimbursed"
"""Its claim's number; the amount to claim, if that is not all of it; and how far it has come."""


@dataclass(frozen=True)
class LedgerRow:
    """Readings and corrections are stored apart, so neither ever overwrites the other."""

    part: int = 0
    reading: Fields | None = None
    digest: str = ""
    """Of what was read. Empty while a reading is still owed."""
    corrections: Mapping[str, Any] = field(default_factory=dict)
    """An empty text stands for a field that the owner emptied."""
    is_told: bool = False
    """Its receipt said what was read."""

    @cached_property
    def fields(self) -> Fields:
        read = self.reading or Fields(None, state=State.UNSURE)
        said = {name: None if value == "" else value for name, value in self.corrections.items()}
        if "amount" in said:
            state = said.get("state") or (State.PAID if read.state is State.UNSURE else read.state)
            said |= {"checked": True, "doubt": "", "state": state}
        return _FIELDS.validate_python(vars(read) | said) if said else read


@dataclass(frozen=True, eq=False)
class Bill:
    item: Item
    entry: LedgerRow

    @property
    def id(self) -> int:
        return self.item.id

    @property
    def key(self) -> str:
        """`3`, or `3.2` for the second bill in item 3."""
        return f"{self.id}.{self.entry.part}" if self.entry.part else str(self.id)

    @property
    def fields(self) -> Fields:
        return self.entry.fields

    def said(self, name: str) -> Any:
        return self.entry.corrections.get(name)

    def is_among(self, keys: Collection[str]) -> bool:
        return self.key in keys or str(self.id) in keys


def numbers_in(key: str) -> tuple[int, int]:
    item, _, part = key.partition(".")
    return int(item), int(part or 0)


@dataclass
class Ledger:
    _db: Database
    _originals: Originals
    _zone: tzinfo
    _on_change: Callable[[int], None]

    def bills(self, *conditions: Any) -> list[Bill]:
        """All but those whose items are in the trash or absent."""
        return [
            e
            for e in self._kept(*conditions)
            if not e.said(DISMISSED) and (e.entry.reading or e.said("amount"))
        ]

    def dismissed(self) -> list[Bill]:
        return self._kept(bills.c.corrections[DISMISSED].as_boolean())

    def with_lookalikes(self) -> list[Bill]:
        """And the items that are filed or named as bills are, of which nothing was read."""
        found = self.bills()
        known = {each.id for each in (*found, *self.dismissed())}
        return found + [
            Bill(e, LedgerRow()) for e in self._originals.named_like(BILL_WORDS) if e.id not in known
        ]

    def version(self) -> object:
        """Differs after every change to a bill."""
        return self._db.get(_VERSION)

    def of_item(self, number: int) -> list[Bill]:
        return self.bills(bills.c.item == number)

    def around(self, bill: Bill) -> list[Bill]:
        """It and the few that may be the same money, however many bills there are."""
        own = _indexed(bill.fields)
        equal = select(bills.c.item).where(bills.c.amount == own["amount"])
        nearest = (
            equal.where(bills.c.day <= own["day"]).order_by(bills.c.day.desc()),
            equal.where(bills.c.day > own["day"]).order_by(bills.c.day),
            equal.where(bills.c.day == ""),
            select(bills.c.item).where(bills.c.number == (own["number"] or "")),
            select(bills.c.item).where(bills.c.item == bill.id),
        )
        return self.bills(
            bills.c.item.in_(union(*(each.limit(NEIGHBOURS).subquery().select() for each in nearest)))
        )

    def entries(self, number: int) -> list[LedgerRow]:
        """The file's row, and then those of its bills if it has several."""
        return self._rows(bills.c.item == number).get(number, [])

    def entry(self, number: int, part: int = 0) -> LedgerRow:
        return next((each for each in self.entries(number) if each.part == part), LedgerRow(part))

    def numbers(self, *conditions: Any) -> list[int]:
        with self._db.read() as connection:
            return list(connection.scalars(select(bills.c.item).where(bills.c.part == 0, *conditions)))

    def store(self, number: int, readings: Sequence[Fields], digest: str) -> None:
        """An amount that the owner gave to the whole file keeps it one bill."""
        with self._db.write():
            said, known = self.entry(number).corrections, len(self.entries(number))
            parts = readings if len(readings) > 1 and "amount" not in said else ()
            self.change(
                number, reading=_as_json(readings[0]) if readings and not parts else None, digest=digest
            )
            self.drop(number, bills.c.part > len(parts))
            marks = {name: value for name, value in said.items() if name in (REIMBURSED, DISMISSED)}
            for part, each in enumerate(parts, 1):
                self.change(
                    number, part, reading=_as_json(each), **{"corrections": marks} if part >= known else {}
                )

    def change(self, number: int, part: int = 0, **values: Any) -> None:
        upsert = insert(bills).values(item=number, part=part, **values)
        with self._db.write() as connection:
            connection.execute(upsert.on_conflict_do_update(index_elements=["item", "part"], set_=values))
            if values.keys() & {"reading", "corrections"}:
                self._db.set(_VERSION, uuid4().hex)
                fields = self.entry(number, part).fields
                this = bills.update().where(bills.c.item == number, bills.c.part == part)
                connection.execute(this.values(_indexed(fields)))
                self._on_change(number)
                if fields.day and part < 2:
                    self._originals.set_own_day(number, fields.day, self._zone)

    def drop(self, number: int, *conditions: Any) -> None:
        with self._db.write() as connection:
            connection.execute(bills.delete().where(bills.c.item == number, *conditions))

    def _kept(self, *conditions: Any) -> list[Bill]:
        rows = self._rows(*conditions)
        return [Bill(item, row) for item in self._originals.kept(list(rows)) for row in rows[item.id]]

    def _rows(self, *conditions: Any) -> dict[int, list[LedgerRow]]:
        rows: dict[int, list[LedgerRow]] = {}
        with self._db.read() as connection:
            for row in connection.execute(select(bills).where(*conditions).order_by(*bills.primary_key)):
                reading = row.reading and _FIELDS.validate_python(row.reading)
                rows.setdefault(row.item, []).append(
                    LedgerRow(row.part, reading, row.digest, row.corrections, row.is_told)
                )
        return rows


def _indexed(fields: Fields) -> dict[str, str | None]:
    number = fields.number or next(iter(fields.references), None)
    return {"number": number, "amount": str(fields.amount), "day": str(fields.day or "")}


def _as_json(fields: Fields) -> dict[str, Any]:
    return dict(_FIELDS.dump_python(fields, mode="json"))
