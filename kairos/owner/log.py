"""What has happened, for the conversation to know: every receipt, and notes that wait for its next turn."""

import time
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Integer,
    Select,
    Table,
    Text,
    bindparam,
    delete,
    insert,
    select,
    update,
)

from kairos.db import Database, metadata
from kairos.errors import Hint
from kairos.owner.outbox import Route
from kairos.owner.receipts import Receipt, listed

RECEIPTS_RECALLED = 400
NOTES_KEPT = 500

InputKind = Literal["words", "plan", "note", "foreign", "quote", "title"]
SPOKEN = ("words", "plan")

heard = Table(
    "heard",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("route", Text, nullable=False),
    Column("at", Float, nullable=False),
    Column("understood", JSON(none_as_null=True)),
)
receipts = Table(
    "receipts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("turn", Integer, index=True),
    Column("receipt", JSON, nullable=False),
    Column("told", Boolean, nullable=False),
)
_ADD = insert(receipts)
_HEAR = insert(heard).returning(heard.c.id)
_DROP_NOTES = delete(heard).where(heard.c.id < bindparam("oldest"), heard.c.kind.not_in(SPOKEN))
_OF_TURN = select(receipts.c.receipt).where(receipts.c.turn == bindparam("turn")).order_by(receipts.c.id)
_UNTOLD = _OF_TURN.where(~receipts.c.told)
_LATEST = select(receipts.c.receipt).order_by(receipts.c.id.desc()).limit(RECEIPTS_RECALLED)
_NEWEST = _LATEST.limit(1)


class Log:
    def __init__(self, db: Database) -> None:
        self._db = db

    def hear(
        self,
        kind: InputKind,
        text: str,
        route: Route = Route.OWNER,
        at: float | None = None,
        understood: Any = None,
    ) -> None:
        row = {"kind": kind, "text": text, "route": route, "at": at or time.time(), "understood": understood}
        with self._db.write() as connection:
            if not (number := connection.execute(_HEAR, row).scalar_one()) % NOTES_KEPT:
                # With no model, none is read.
                connection.execute(_DROP_NOTES, {"oldest": number - NOTES_KEPT})

    def note(self, text: str, *, foreign: bool = False) -> None:
        """Tell the model, with the owner's next words, what happened outside the conversation."""
        self.hear("foreign" if foreign else "note", text)

    def announce(self, receipt: Receipt) -> None:
        """Like `note`, for a change that a later reply may speak of."""
        with self._db.write():
            self.add([receipt])
            # What was undone is named in the words of its receipts, which quote no outside text.
            self.note(receipt.headline + receipt.detail * (receipt.change == "undo"))
            if receipt.change == "archive":
                self.hear("title", listed(receipt.items) + receipt.detail)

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
        return self._read(_NEWEST)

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
    nested: dict[str, Any] = {name: tuple(stored.get(name, ())) for name in ("items", "titles")}
    nested["hint"] = Hint(**stored.get("hint", {}))
    return Receipt(**stored | nested)
