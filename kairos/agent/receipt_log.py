"""Every receipt that the conversation knows of: those of its own calls, of commands and of filing."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from sqlalchemy import JSON, Boolean, Column, Integer, Select, Table, bindparam, insert, select, update

from kairos.db import Database, metadata
from kairos.errors import Hint
from kairos.owner import Receipt

RECEIPTS_RECALLED = 400

receipts = Table(
    "receipts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("turn", Integer, index=True),
    Column("receipt", JSON, nullable=False),
    Column("told", Boolean, nullable=False),
)
_ADD = insert(receipts)
_OF_TURN = select(receipts.c.receipt).where(receipts.c.turn == bindparam("turn")).order_by(receipts.c.id)
_UNTOLD = _OF_TURN.where(~receipts.c.told)
_LATEST = select(receipts.c.receipt).order_by(receipts.c.id.desc()).limit(RECEIPTS_RECALLED)


class ReceiptLog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, made: Iterable[Receipt], turn: int | None = None) -> None:
        """A turn's receipts wait to be sent with its reply. The owner has been sent any other."""
        if rows := [{"turn": turn, "receipt": asdict(each), "told": turn is None} for each in made]:
            with self._db.write() as connection:
                connection.execute(_ADD, rows)

    def of(self, turn: int) -> list[Receipt]:
        return self._read(_OF_TURN, turn=turn)

    def latest(self) -> list[Receipt]:
        """The changes that were made, even those that have left the prompt."""
        return [each for each in self._read(_LATEST) if each.outcome == "done"]

    def newest(self) -> list[Receipt]:
        """The last one, if there is any."""
        return self._read(_LATEST.limit(1))

    def take_untold(self, turn: int) -> list[Receipt]:
        """The caller sends them in the same transaction."""
        with self._db.write() as connection:
            if untold := self._read(_UNTOLD, turn=turn):
                connection.execute(update(receipts).where(receipts.c.turn == turn).values(told=True))
        return untold

    def _read(self, query: Select[Any], **values: int) -> list[Receipt]:
        with self._db.read() as connection:
            return [receipt_from(each) for each in connection.scalars(query, values)]


def receipt_from(stored: dict[str, Any]) -> Receipt:
    nested: dict[str, Any] = {"items": tuple(stored["items"]), "hint": Hint(**stored.get("hint", {}))}
    return Receipt(**stored | nested)
