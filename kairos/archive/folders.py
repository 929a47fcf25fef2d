"""Following the folders: what the owner moves, renames, drops in or removes there, and a lost database."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import func, select

from kairos.archive.catalog import Catalog
from kairos.archive.items import KEPT, MOVING, FiledBy, Item, items
from kairos.archive.kinds import identify
from kairos.archive.names import LONGEST_TITLE, one_line, read_stem, storable
from kairos.archive.reading.formats import MAX_BYTES
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Refusal, explain
from kairos.owner import Kind, Outbox

QUIET_SECONDS = 2.0
"""A file that was written more recently may still be growing."""
_INDEXED = "archive.indexed"
_LITTER = ("thumbs.db", "desktop.ini", ".tmp", ".part", ".crdownload", ".download")


class Folders:
    def __init__(self, home: Home, db: Database, catalog: Catalog, outbox: Outbox) -> None:
        self._home = home
        self._db = db
        self._catalog = catalog
        self._files = catalog.files
        self._outbox = outbox
        self._seen: dict[str, dict[Path, int | None]] = {}

    def rebuild_if_lost(self) -> None:
        """Before a new database gives out a number, it takes over the numbers in the folders."""
        if self._db.get(_INDEXED):
            return
        with FileLock(self._home.database.with_name("kairos.db.rebuilding")):
            if self._db.get(_INDEXED):
                return
            folders = [self._home.archive / name for name in self._categories()]
            files = [Path(path) for folder in (*folders, self._files.trash) for path in walk(folder)[0]]
            # Numbered files go first, so that no other is given one of their numbers.
            for path in sorted(files, key=lambda path: (read_stem(path.stem)[0] is None, path)):
                self._take_in(path, rebuilding=True)
            for path in map(Path, walk(self._files.incoming)[0]):
                self._take_in(path, rebuilding=True)
            self._db.set(_INDEXED, True)

    def scan(self, *, thorough: bool = False) -> None:
        """Compare the folders that changed with the catalog; if `thorough`, all, however fresh a file is."""
        present = self._categories()
        if thorough or not self._seen:
            self._seen = {name: {} for name in (*present, *self._catalog.categories())}
        changed = [name for name in {*present, *self._seen} if self._has_changed(name)]
        found: set[str] = set()
        expected: dict[str, int] = {}
        stamps = {}
        outside = len(str(self._home.archive)) - len(self._home.archive.name)
        for name in changed:
            files, stamps[name] = walk(self._home.archive / name)
            found.update(each[outside:].replace(os.sep, "/") for each in files)
            expected |= self._expected_in(name)
        strays = sorted(self._home.root / each for each in found - expected.keys())
        if not thorough and any(abs(time.time() - _changed_at(each)) < QUIET_SECONDS for each in strays):
            return
        for path in strays:
            self._take_in(path, spare_numbers=len(strays) + 100)
        for relative in expected.keys() - found:
            self._let_go(expected[relative])
        self._seen |= stamps

    def _categories(self) -> list[str]:
        with os.scandir(self._home.archive) as entries:
            return [each.name for each in entries if each.is_dir() and _is_plain(each.name)]

    def _has_changed(self, category: str) -> bool:
        stamps = self._seen.get(category)
        return not stamps or any(_stamp(folder) != stamp for folder, stamp in stamps.items())

    def _expected_in(self, category: str) -> dict[str, int]:
        folder = self._files.relative(self._home.archive / category)
        # "0" is the character after "/".
        inside = select(items.c.path, items.c.id).where(
            KEPT, items.c.path.between(f"{folder}/", f"{folder}0")
        )
        with self._db.read() as connection:
            return dict(connection.execute(inside).all())

    def _take_in(self, path: Path, *, rebuilding: bool = False, spare_numbers: int = 0) -> None:
        relative = self._files.relative(path)
        try:
            if path.stat().st_size > MAX_BYTES:
                raise Refusal(f"文件太大（上限 {MAX_BYTES // 2**20} MB）。")
            data = path.read_bytes()
            sha256 = hashlib.sha256(data).hexdigest()
            twins = self._catalog.find(items.c.sha256 == sha256)
            found = None if twins and not rebuilding else identify(data, path.name)
            with self._db.write():
                listed = self._catalog.count(items.c.path == relative, *([] if rebuilding else [KEPT]))
                if listed or self._catalog.count(MOVING, items.c.target == relative) or not path.exists():
                    return
                if found is None:
                    number = self._follow(path, [self._catalog.get(each.id) for each in twins])
                else:
                    row = {"kind": found.kind, "suffix": found.suffix, "sha256": sha256}
                    number = self._add(path, row, rebuilding, spare_numbers)
            if number:
                self._files.apply_moves(number)
        except FileNotFoundError:
            return
        except (Refusal, PermissionError) as error:
            text = f"{relative} 没有收进存档：{explain(error)}"
            self._outbox.send(text, kind=Kind.ASIDE, key=f"archive:refused:{relative}")

    def _follow(self, path: Path, twins: list[Item]) -> int | None:
        """A known file in a new place. A mere copy is left alone."""
        moving = self._files.moving()
        gone = [each for each in twins if each.path == path or not each.path.exists() or each.deleted_at]
        item = next((each for each in gone if each.id not in moving), None)
        if item is None:
            return None
        changes: dict[str, Any] = {"path": path, "deleted_at": None}
        if (category := path.relative_to(self._home.archive).parts[0]) != item.category:
            changes |= {"category": category, "filed_by": FiledBy.OWNER, "second_look": False}
        number, title = read_stem(path.stem)
        title = one_line(title if number == item.id else path.stem, LONGEST_TITLE)
        if title and path.stem != item.path.stem:
            changes |= {"title": title, "owners_title": True}
        if item.path.is_relative_to(self._files.trash):
            self._db.after_commit(lambda: item.path.unlink(missing_ok=True))
        return self._catalog.change(item.id, **changes).id

    def _add(self, path: Path, row: dict[str, Any], rebuilding: bool, spare_numbers: int) -> int:
        number, title = read_stem(path.stem)
        with self._db.read() as connection:
            highest = connection.scalar(select(func.max(items.c.id))) or 0
        # Numbers just past the highest are ours, filed after the snapshot that the database came from.
        is_ours = number and (rebuilding or highest < number <= highest + spare_numbers)
        if is_ours and not self._catalog.count(items.c.id == number):
            row["id"] = number
        else:
            title = path.stem
        received_at = min(path.stat().st_mtime, time.time())
        row |= {"name": "" if "id" in row else path.name, "received_at": received_at}
        row["title"] = one_line(title, LONGEST_TITLE) or "文件"
        if path.parent != self._files.incoming:
            row["category"] = path.relative_to(self._home.archive).parts[0]
            row |= {"filed_by": FiledBy.FOLDER if "id" in row else FiledBy.OWNER, "filed_at": received_at}
        if path.is_relative_to(self._files.trash):
            row |= {"category": path.parent.name.lstrip("."), "deleted_at": time.time()}
        item = self._catalog.add(path, **row)
        self._files.plan(item)
        return item.id

    def _let_go(self, number: int) -> None:
        """A file that was removed by hand leaves the search. If it comes back, so does its item."""
        with self._db.write():
            item = self._catalog.get(number)
            if not (item.deleted_at or item.path.exists() or number in self._files.moving()):
                self._catalog.change(number, deleted_at=time.time())
                self._files.apply_moves(number)


def walk(folder: Path) -> tuple[list[str], dict[Path, int | None]]:
    """The files under a folder, and each folder's stamp from before it was listed.

    The files are strings, since making 100,000 `Path` objects takes seconds.
    """
    files: list[str] = []
    stamps = {folder: _stamp(folder)}
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            if not _is_plain(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                inner_files, inner_stamps = walk(Path(entry))
                files += inner_files
                stamps |= inner_stamps
            elif entry.is_file(follow_symlinks=False) and not entry.name.lower().endswith(_LITTER):
                files.append(entry.path)
    return files, stamps


def _is_plain(name: str) -> bool:
    return not name.startswith((".", "~$", "@eaDir")) and storable(name) == name


def _stamp(folder: Path) -> int | None:
    with suppress(FileNotFoundError):
        return folder.stat().st_mtime_ns
    return None


def _changed_at(path: Path) -> float:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime
    return 0.0
