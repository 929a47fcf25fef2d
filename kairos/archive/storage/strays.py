"""A file in the folders that no item names: a known one in a new place, a mere copy, or a new item."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from kairos.archive.kinds import identify
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.integrity import Integrity
from kairos.archive.storage.items import KEPT, MOVING, FiledBy, Item, items
from kairos.archive.storage.listing import file_stamp, is_there
from kairos.archive.storage.names import LONGEST_TITLE, one_line, read_stem
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Refusal
from kairos.reading.formats import read_within_limit


class Strays:
    def __init__(self, home: Home, db: Database, catalog: Catalog, integrity: Integrity) -> None:
        self._home = home
        self._db = db
        self._catalog = catalog
        self._files = catalog.files
        self._integrity = integrity

    def take_in(self, path: Path, *, spare_numbers: int | None) -> int | None:
        """The number of the item that the file now belongs to, if any. Its move is planned, not made.

        A new file keeps the number in its name if that is free and at most `spare_numbers` past the
        highest; with None, if it is free. Raises `Refusal` or `OSError` for a file that cannot be taken.
        """
        if self._is_listed(path):
            return None
        stamp = file_stamp(path)
        data = read_within_limit(path)
        sha256 = hashlib.sha256(data).hexdigest()
        known = self._catalog.find((items.c.sha256 == sha256) | (items.c.altered == sha256))
        known = known or self._changed_on_the_way(path, data)
        found = None if known else identify(data, path.name)
        with self._db.write():
            if self._is_listed(path) or not path.exists():
                return None
            if found is None:
                return self._follow(path, [self._catalog.get(each.id) for each in known])
            row = {"kind": found.kind, "suffix": found.suffix, "sha256": sha256, "stamp": stamp}
            return self._add(path, row, spare_numbers)

    def take_back(self, paths: Sequence[Path]) -> list[Path]:
        """Add, all at once, the files of a category whose number, content and place no item has.

        That is nearly every file when the index is rebuilt. Returns the others, for `take_in`.
        """
        rows: dict[Path, dict[str, Any]] = {}
        for path in paths:
            number, title = read_stem(path.stem)
            if number and not self._is_arriving(path):
                with suppress(Refusal, OSError):
                    stamp, data = file_stamp(path), read_within_limit(path)
                    found = identify(data, path.name)
                    row = {"id": number, "kind": found.kind, "suffix": found.suffix, "stamp": stamp}
                    rows[path] = self._new_row(
                        path, row | {"sha256": hashlib.sha256(data).hexdigest()}, title
                    )
        with self._db.write():
            new = self._unknown(rows)
            added = self._catalog.add_all(new) if new else []
            misnamed = [item for item in added if self._files.place_of(item) != item.path]
            for item in misnamed:
                self._files.plan(item)
        self._files.apply_moves(*(item.id for item in misnamed))
        return [path for path in paths if path not in new]

    def _unknown(self, rows: dict[Path, dict[str, Any]]) -> dict[Path, dict[str, Any]]:
        """Those that share nothing with an item, or with an earlier one of themselves."""
        marks = {path: (row["id"], row["sha256"], self._files.relative(path)) for path, row in rows.items()}
        numbers, checksums, places = ([each[at] for each in marks.values()] for at in range(3))
        taken: set[object] = set()
        with self._db.read() as connection:
            for column, values in (
                (items.c.id, numbers),
                (items.c.sha256, checksums),
                (items.c.altered, checksums),
                (items.c.path, places),
            ):
                taken.update(connection.scalars(select(column).where(column.in_(values))))
            taken.update(connection.scalars(select(items.c.target).where(MOVING)))
        unknown = {}
        for path, own in marks.items():
            if taken.isdisjoint(own):
                unknown[path] = rows[path]
            taken.update(own)
        return unknown

    def _is_listed(self, path: Path) -> bool:
        relative = self._files.relative(path)
        in_place = [] if path.is_relative_to(self._files.trash) else [KEPT]
        return bool(
            self._catalog.count(items.c.path == relative, *in_place)
            or self._catalog.count(MOVING, (items.c.target == relative) | (items.c.path == relative))
        )

    def _changed_on_the_way(self, path: Path, data: bytes) -> list[Item]:
        """The item whose number is in the file's name, if its own file has gone and this is clearly it."""
        return [
            item
            for item in self._catalog.find(items.c.id == (read_stem(path.stem)[0] or 0))
            if (item.path == path or not is_there(item.path))
            and (item.path.name == path.name or self._integrity.is_edit_of(item, data))
        ]

    def _follow(self, path: Path, known: list[Item]) -> int | None:
        """A known file in a new place. A mere copy is left alone."""
        item = next((each for each in known if self._has_moved(each, path)), None)
        if item is None or self._is_arriving(path):
            return None
        changes: dict[str, Any] = {"path": path, "missing_at": None}
        if path.is_relative_to(self._files.trash):  # Deleted after the snapshot that the database came from.
            changes["deleted_at"] = item.deleted_at or time.time()
        elif item.path.is_relative_to(self._files.trash):
            changes["deleted_at"] = None
        if path.parent != item.path.parent and (category := self._category_of(path)) != item.category:
            changes |= {"category": category, "filed_by": FiledBy.OWNER, "second_look": False}
        number, title = read_stem(path.stem)
        title = one_line(title if number == item.id else path.stem, LONGEST_TITLE)
        if title and path.stem != item.path.stem:
            changes |= {"title": title, "owners_title": True}
        return self._catalog.change(item.id, **changes).id

    def _add(self, path: Path, row: dict[str, Any], spare_numbers: int | None) -> int | None:
        number, title = read_stem(path.stem)
        if number and self._is_ours(number, spare_numbers):
            row["id"] = number
        elif path.is_relative_to(self._files.trash):
            return None  # Kairos did not put it there, so it must not expire.
        else:
            title = path.stem
        item = self._catalog.add(path, **self._new_row(path, row, title))
        self._files.plan(item)
        return item.id

    def _new_row(self, path: Path, row: dict[str, Any], title: str) -> dict[str, Any]:
        received_at = min(path.stat().st_mtime, time.time())
        row |= {"name": "" if "id" in row else path.name, "received_at": received_at, "undated": True}
        row["title"] = one_line(title, LONGEST_TITLE) or "文件"
        row["deleted_at"] = time.time() if path.is_relative_to(self._files.trash) else None
        if not self._is_arriving(path):
            row["category"] = self._category_of(path)
            row |= {"filed_by": FiledBy.FOLDER if "id" in row else FiledBy.OWNER, "filed_at": received_at}
        return row

    def _is_ours(self, number: int, spare_numbers: int | None) -> bool:
        if spare_numbers is None:
            return not self._catalog.count(items.c.id == number)
        with self._db.read() as connection:
            highest: int = connection.scalar(select(func.max(items.c.id))) or 0
        # Numbers just past the highest were given after the snapshot that the database came from.
        return highest < number <= highest + spare_numbers

    def _is_arriving(self, path: Path) -> bool:
        return path.parent in (self._files.incoming, self._files.held)

    def _category_of(self, path: Path) -> str:
        if path.is_relative_to(self._files.trash):
            return path.parent.name.lstrip(".")
        return path.relative_to(self._home.archive).parts[0]

    def _has_moved(self, item: Item, path: Path) -> bool:
        """A deleted item is followed only under its own name, so that no copy of it brings it back."""
        has_left = item.path == path or not is_there(self._files.locate(item.id))
        return has_left and (not item.deleted_at or item.path.name == path.name)
