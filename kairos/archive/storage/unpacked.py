"""Which items came inside a zip or a mail. The keys of their arrivals say so."""

from sqlalchemy import ColumnElement, select

from kairos.archive.storage.items import arrivals, items
from kairos.db import Database

INSIDE = "/inside/"
"""Stands between the message's key and the file's position."""

_inner = arrivals.alias("inner")
_FILES = select(_inner.c.item, _inner.c.repeated).where(
    _inner.c.key.between(arrivals.c.key + INSIDE, arrivals.c.key + f"{INSIDE}~")
)
WAS_UNPACKED: ColumnElement[bool] = _FILES.where(arrivals.c.item == items.c.id).exists()


def unpacked_from(db: Database, key: str) -> list[tuple[int, bool]]:
    """The items that came inside what `key` brought, and whether each was there already."""
    with db.read() as connection:
        return sorted(map(tuple, connection.execute(_FILES.where(arrivals.c.key == key))))
