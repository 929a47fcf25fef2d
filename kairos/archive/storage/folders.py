"""Following the folders: what the owner moves, renames, drops in or removes there, and a lost database."""

import math
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from filelock import FileLock
from sqlalchemy import select

from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.integrity import QUIET_SECONDS, Integrity
from kairos.archive.storage.items import KEPT, items
from kairos.archive.storage.listing import (
    file_stamp,
    folder_stamp,
    from_home,
    subfolders,
    walk,
    was_written_within,
)
from kairos.archive.storage.names import read_stem
from kairos.archive.storage.strays import Strays
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Refusal, explain, is_disk_full
from kairos.owner import Kind, Outbox
from kairos.progress import with_progress

SETTLED_SECONDS = 20.0
"""A copy can stall for a while. Until this long after its last write, a file is not renamed or refused."""
_REBUILD_BATCH = 200
INDEXED = "archive.indexed"
REBUILT = (
    "数据库是新建的：存档按文件夹重建了索引，但以前的提醒、待办、备注和对话都不在里面。"
    "要找回它们，停掉 Kairos，用 kairos restore --force 恢复 backups/ 里的快照或备份。"
)


class Folders:
    def __init__(
        self, home: Home, db: Database, catalog: Catalog, outbox: Outbox, integrity: Integrity
    ) -> None:
        self._home = home
        self._db = db
        self._catalog = catalog
        self._files = catalog.files
        self._outbox = outbox
        self._integrity = integrity
        self._strays = Strays(home, db, catalog, integrity)
        self._seen: dict[str, dict[Path, int | None]] = {}
        self._watched: dict[Path, str | None] = {}
        """Files that were not taken in, each with its stamp then, or None to look again in any case."""
        self._settling: dict[int, Path] = {}
        """New items whose files are not renamed yet."""

    def rebuild_if_lost(self) -> None:
        """Before a new or restored database gives out a number, it takes over the numbers in the folders."""
        if self._db.get(INDEXED) or self._files.is_away():
            return
        with FileLock(self._home.database.with_name("kairos.db.rebuilding")):
            if self._db.get(INDEXED):
                return
            is_new = self._db.get(INDEXED) is None
            folders = [
                *(self._home.archive / name for name in subfolders(self._home.archive)),
                self._files.trash,
            ]
            files = _by_number(Path(path) for folder in folders for path in walk(folder)[0])
            was_used = any(read_stem(each.stem)[0] for each in files) or any(
                self._home.backups.glob("snapshots/*-daily.zip")
            )
            files += map(Path, [*walk(self._files.incoming)[0], *walk(self._files.held)[0]])
            self._take_back(files)
            with self._db.write():
                self._db.set(INDEXED, True)
                if is_new and was_used:
                    self._outbox.send(REBUILT)

    def scan(self, *, thorough: bool = False) -> None:
        """Compare the folders that changed with the catalog; if `thorough`, all, however fresh a file is."""
        if self._integrity.is_emptied():
            self._seen = {}
            return
        self.rebuild_if_lost()
        absent = self._integrity.check(thorough=thorough)
        found, expected, stamps = self._list_changed(thorough)
        absent |= {expected[each] for each in expected.keys() - found}
        strays = {self._home.root / each for each in found - expected.keys()}
        strays |= {path for path, stamp in self._watched.items() if not stamp or stamp != file_stamp(path)}
        for path in with_progress(_by_number(strays), len(strays), "收进文件"):
            if not thorough and was_written_within(QUIET_SECONDS, path):
                self._watched[path] = None
                absent.discard(read_stem(path.stem)[0] or 0)
            else:
                self._take_in(path, spare_numbers=len(strays) + 100, at_once=thorough)
        if absent and self._integrity.is_emptied():  # The drive went during this scan.
            self._seen = {}
            return
        self._integrity.mark_missing(absent)
        self._seen |= stamps

    def finish_moves(self) -> None:
        """Those that a crash cut off, that could not be made, or that waited for a copy to end."""
        self._settling = {
            number: path
            for number, path in self._settling.items()
            if was_written_within(SETTLED_SECONDS, path)
        }
        if due := [each for each in self._files.moving() if each not in self._settling]:
            self._files.apply_moves(*due)

    def _take_back(self, files: list[Path]) -> None:
        """A restored database, or one whose rebuilding was cut off, has most of them already."""
        with self._db.read() as connection:
            listed = set(connection.scalars(select(items.c.path).where(KEPT)))
        if listed:
            files = [each for each in files if self._files.relative(each) not in listed]
        waiting = with_progress(files, len(files), "重建索引")
        others = []
        while batch := list(islice(waiting, _REBUILD_BATCH)):
            others += self._strays.take_back(batch)
        # These come last, since one that needs a new number must not be given that of a later file.
        for path in with_progress(others, len(others), "收进文件"):
            self._take_in(path, spare_numbers=None, at_once=True)

    def _list_changed(
        self, thorough: bool
    ) -> tuple[set[str], dict[str, int], dict[str, dict[Path, int | None]]]:
        """Of the categories that changed: the files in them, those expected there, and their new stamps."""
        present = subfolders(self._home.archive)
        if thorough or not self._seen:
            self._seen = {name: {} for name in (*present, *self._catalog.categories())}
        found: set[str] = set()
        expected: dict[str, int] = {}
        stamps = {}
        for name in filter(self._has_changed, {*present, *self._seen}):
            files, stamps[name] = walk(self._home.archive / name)
            found.update(from_home(self._home.archive, files))
            expected |= self._expected_in(name)
        return found, expected, stamps

    def _has_changed(self, category: str) -> bool:
        stamps = self._seen.get(category)
        return not stamps or any(folder_stamp(folder) != stamp for folder, stamp in stamps.items())

    def _expected_in(self, category: str) -> dict[str, int]:
        folder = self._files.relative(self._home.archive / category)
        # "0" is the character after "/".
        inside = select(items.c.path, items.c.id).where(
            KEPT, items.c.path.between(f"{folder}/", f"{folder}0")
        )
        with self._db.read() as connection:
            return dict(connection.execute(inside).all())

    def _take_in(self, path: Path, *, spare_numbers: int | None, at_once: bool) -> None:
        self._watched.pop(path, None)
        stamp = file_stamp(path)
        is_settled = at_once or not was_written_within(SETTLED_SECONDS, path)
        try:
            number = self._strays.take_in(path, spare_numbers=spare_numbers)
        except FileNotFoundError:
            return
        except (Refusal, OSError) as error:
            if is_disk_full(error):
                raise
            self._watched[path] = stamp if is_settled and isinstance(error, Refusal) else None
            if is_settled:
                relative = self._files.relative(path)
                text = f"{relative} 没有收进存档：{explain(error)}"
                self._outbox.send(text, kind=Kind.ASIDE, key=f"archive:refused:{relative}")
            return
        if number is None:
            return
        if self._catalog.get(number).stamp != stamp:
            self._integrity.compare(number)
        if is_settled:
            self._files.apply_moves(number)
        else:
            self._settling[number] = path


def _by_number(paths: Iterable[Path]) -> list[Path]:
    """Numbered files go first, so that no other is given one of their numbers; a copy's name is longer."""

    def order(path: Path) -> tuple[float, int, Path]:
        number = read_stem(path.stem)[0]
        return (number, len(path.name), path) if number else (math.inf, 0, path)

    return sorted(paths, key=order)
