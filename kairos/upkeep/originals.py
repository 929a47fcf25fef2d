"""Opening an item's file, which another process may be moving."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedIOBase

from sqlalchemy import select

from kairos.archive.items import items
from kairos.config import Home
from kairos.db import Database


@dataclass(frozen=True)
class Original:
    file: BufferedIOBase
    sha256: str
    is_intact: bool
    """Whether it is what the index says."""


@contextmanager
def opened(home: Home, db: Database, number: int, path: str, sha256: str) -> Iterator[Original | None]:
    """`path` and `sha256` are what the item's row said a while ago. None if it has no file."""
    file = _open(home, path)
    try:
        if file and digest(file) == sha256:
            yield Original(file, sha256, True)
            return
        if file:
            file.close()
        # While this transaction is open no file moves, and no link is replaced by its page.
        with db.write() as connection:
            row = connection.execute(select(items).where(items.c.id == number)).first()
            file = (_open(home, row.path) or _open(home, row.target)) if row else None
        yield Original(file, (found := digest(file)), found == row.sha256) if file and row else None
    finally:
        if file:
            file.close()


def digest(file: BufferedIOBase) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _open(home: Home, path: str | None) -> BufferedIOBase | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return (home.root / path).open("rb") if path else None
    return None
