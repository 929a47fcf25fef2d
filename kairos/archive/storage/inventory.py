"""The archive's files beside their rows, for checks, backups and exports. Files may move meanwhile."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields
from io import BufferedIOBase
from pathlib import Path

from sqlalchemy import func, select, update

from kairos.archive.storage.folders import INDEXED
from kairos.archive.storage.items import MOVING, TRASHED, Item, item_from, items, readings
from kairos.archive.storage.listing import file_stamp, from_home, walk
from kairos.config import Home
from kairos.db import Database

_ARRIVING_SECONDS = 3600
_BATCH = 500


@dataclass(frozen=True)
class Listed:
    """An item's file as its row names it. Paths are relative to the home."""

    id: int
    path: str
    target: str | None
    """Where it is about to move."""
    sha256: str
    deleted_at: float | None
    missing_at: float | None = None
    altered: str | None = None


@dataclass(frozen=True)
class Original:
    file: BufferedIOBase
    sha256: str
    is_intact: bool
    """Whether it is what the index says."""


_LISTED = select(*(items.c[each.name] for each in fields(Listed)))


def every_file(db: Database) -> Iterator[Listed]:
    """In batches: one long read would hold every row in memory, or keep the write-ahead log growing."""
    after = 0
    while True:
        with db.read() as connection:
            batch = connection.execute(
                _LISTED.where(items.c.id > after).order_by(items.c.id).limit(_BATCH)
            ).all()
        if not batch:
            return
        yield from (Listed(*row) for row in batch)
        after = batch[-1].id


def file_count(db: Database) -> int:
    with db.read() as connection:
        return connection.execute(select(func.count()).select_from(items)).scalar_one()


def with_checksum(db: Database, sha256: str) -> list[Listed]:
    with db.read() as connection:
        return [Listed(*row) for row in connection.execute(_LISTED.where(items.c.sha256 == sha256))]


def note_altered(db: Database, row: Listed, sha256: str | None) -> None:
    """Record damage that changed neither size nor time, which the scan cannot see, or that it is mended."""
    is_unwritten = items.c.stamp == (file_stamp(db.path.parent / row.path) or "")
    with db.write() as connection:
        connection.execute(update(items).where(items.c.id == row.id, is_unwritten).values(altered=sha256))


def items_with_text(db: Database) -> Iterator[tuple[Item, str]]:
    """All but the trash, by number."""
    rows = select(items, readings.c.text).outerjoin(readings, readings.c.id == items.c.id).where(~TRASHED)
    with db.read() as connection:
        for row in connection.execute(rows.order_by(items.c.id)):
            yield item_from(row, db.path.parent), row.text or ""


def unlisted(home: Home, db: Database, unreadable: list[Path] | None = None) -> Iterator[str]:
    """The files in the archive's folders that no row names."""
    arriving = home.archive / ".incoming"
    with db.read() as connection:
        known = set(connection.scalars(select(items.c.path)))
    for name in from_home(home.archive, [*walk(home.archive, unreadable)[0], *walk(arriving)[0]]):
        if name in known:
            continue
        path = home.root / name
        # It may have moved just then. While this transaction is open, it cannot.
        with db.write():
            if _is_listed(db, name) or not path.exists():
                continue
            # An arriving file is saved a moment before its row.
            if path.parent == arriving and path.stat().st_mtime > time.time() - _ARRIVING_SECONDS:
                continue
        yield name


def _is_listed(db: Database, name: str) -> bool:
    counted = select(func.count()).select_from(items)
    with db.read() as connection:
        return bool(
            connection.scalar(counted.where(items.c.path == name))
            or connection.scalar(counted.where(MOVING, items.c.target == name))
        )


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


# A copy of the database, in a backup, is read as it is: it may be of an earlier release.


def files_in_copy(copy: sqlite3.Connection) -> list[Listed]:
    """The trash comes last."""
    columns = "SELECT id, path, target, sha256, deleted_at FROM archive_items"
    return [Listed(*row) for row in copy.execute(f"{columns} ORDER BY deleted_at IS NOT NULL, id")]


def set_checksum_in_copy(copy: sqlite3.Connection, number: int, sha256: str) -> None:
    copy.execute("UPDATE archive_items SET sha256 = ? WHERE id = ?", (sha256, number))


def highest_number_in(database: Path) -> int:
    """The highest that a database has given, or 0 if it cannot say. The file is left as it is."""
    address = f"{database.absolute().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, uri=True)) as connection:
        found = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'archive_items'").fetchone()
        return int(found[0]) if found else 0
    return 0


def prepare_copy(copy: sqlite3.Connection, highest_number: int, *, has_files: bool) -> None:
    """Before a copy replaces a later database, whose numbers it must not give again.

    One that comes without its files catches up with the folders when it is first opened.
    """
    with copy:
        (own,) = copy.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'archive_items'").fetchone()
        copy.execute("DELETE FROM sqlite_sequence WHERE name = 'archive_items'")
        copy.execute(
            "INSERT INTO sqlite_sequence VALUES ('archive_items', ?)", (max(own or 0, highest_number),)
        )
        if not has_files:
            copy.execute("INSERT OR REPLACE INTO state VALUES (?, 'false')", (INDEXED,))
