"""The database and the memory as they were at one instant, kept daily and before each migration."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from kairos.config import Home
from kairos.db.schema import is_emptied, refuse_unless_damage
from kairos.text.charsets import well_formed
from kairos.upkeep.bundle import DATABASE, Bundle, names_under, writing

Occasion = Literal["daily", "upgrade"]
KEPT: dict[Occasion, int] = {"daily": 7, "upgrade": 3}


def freeze(home: Home, bundle: Bundle) -> Path:
    """Put the memory in the bundle, and return a copy of the database from the same instant."""
    copy = bundle.scratch / DATABASE
    with closing(_connect(home.database)) as reader, closing(_connect(copy)) as written:
        # Kairos edits memory only inside a transaction. Writers wait for these few files, not for the copy.
        with closing(_connect(home.database)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM sqlite_master").fetchone()
            for name in names_under(home, "memory", follow_links=True):
                if "/." not in name and well_formed(name) == name:
                    with suppress(FileNotFoundError):
                        bundle.add_file(name, home.root / name)
        reader.backup(written)
    return copy


def take(home: Home, occasion: Occasion) -> None:
    with writing(folder(home) / new_name(occasion), "snapshot") as bundle:
        bundle.add_file(DATABASE, freeze(home, bundle))
    prune(home)


def folder(home: Home) -> Path:
    return home.backups / "snapshots"


def new_name(occasion: Occasion) -> str:
    return f"{_now()}-{occasion}.zip"


def newest(home: Home) -> Path | None:
    return newest_in(folder(home))


def newest_in(place: Path) -> Path | None:
    return max(place.glob("[0-9]*Z-*.zip"), key=_age_order, default=None)


def expired_in(place: Path) -> list[Path]:
    return [
        path
        for each, kept in KEPT.items()
        for path in sorted(place.glob(f"[0-9]*Z-{each}.zip"), key=_age_order)[:-kept]
    ]


def prune(home: Home) -> None:
    for path in expired_in(folder(home)):
        path.unlink(missing_ok=True)


def damage(database: Path) -> str:
    """SQLite's first complaint about the file, or nothing. A cause that passes is a `Refusal`."""
    if not database.exists() or is_emptied(database):
        return "文件是空的或不见了"
    try:
        with closing(_connect(database)) as connection:
            verdict: str = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        refuse_unless_damage(database, error)
        return str(error)
    return "" if verdict == "ok" else verdict.splitlines()[-1]


def _now() -> str:
    """In UTC, so that the names sort by age wherever the machine travels."""
    return time.strftime("%Y%m%d-%H%M%SZ", time.gmtime())


def _age_order(snapshot: Path) -> tuple[bool, str]:
    """Oldest first. One from the future was taken under a wrong clock, and must not pass for the newest."""
    return snapshot.name[: len(now := _now())] <= now, snapshot.name


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=30, isolation_level=None)
