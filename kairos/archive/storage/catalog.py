"""The items' rows. Every change goes through here, which keeps the index and the files in step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, func, insert, literal, select, update

from kairos.archive.filing.local import STARTER_CATEGORIES, UNSURE
from kairos.archive.search import index
from kairos.archive.storage.files import FileStore
from kairos.archive.storage.items import FILED, Item, arrivals, item_from, items, looks, readings
from kairos.archive.storage.listing import file_stamp, is_file, is_litter
from kairos.archive.storage.names import clean_category, clean_title, same_category
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Hint, Refusal
from kairos.llm.embeddings import drop_vectors
from kairos.privacy.gate import Gate
from kairos.privacy.secrets import values_in

COLLECTION = "archive"
RENAMED = "archive.renamed"
_VERSION = "archive.version"
_LABELS = {"title", "summary", "tags", "note"}
# One step through the index for each name; DISTINCT would visit every item.
_names = select(literal("").label("name")).cte(recursive=True)
_next = select(func.min(items.c.category)).where(FILED, items.c.category > _names.c.name).scalar_subquery()
_names = _names.union_all(select(_next).where(_names.c.name.is_not(None)))
_IN_USE = select(_names.c.name).where(_names.c.name > "")
_BLANK = {
    "category": UNSURE,
    "summary": "",
    "tags": (),
    "note": "",
    "owners_title": False,
    "problem": "",
    "remark": "",
    "unread": True,
    "core": "",
    "second_look": False,
}


class Catalog:
    def __init__(self, home: Home, db: Database) -> None:
        self.home = home
        self._db = db
        self.files = FileStore(home, db)
        self.gate = Gate(db)

    def get(self, number: int) -> Item:
        found = self.find(items.c.id == number, limit=1) if 0 < number < 2**63 else []
        if not found:
            raise Refusal(f"存档里没有 #{number}。", hint=Hint("用 /recent 或 /find 可以查编号。"))
        return found[0]

    def kept(self, number: int) -> Item:
        item = self.get(number)
        if item.deleted_at:
            hint = Hint(f"说“恢复{number}号”可以找回。", "可以在回收站恢复。")
            raise Refusal(f"#{number} 已经删除了。", hint=hint)
        if item.missing_at:
            raise Refusal(f"#{number} 的文件不在存档文件夹里了。把它放回去，或者再发一次，就会恢复。")
        return item

    def find(
        self,
        *conditions: ColumnElement[bool],
        order: Sequence[ColumnElement[Any]] = (items.c.id,),
        limit: int | None = None,
    ) -> list[Item]:
        with self._db.read() as connection:
            rows = connection.execute(select(items).where(*conditions).order_by(*order).limit(limit))
            return [item_from(row, self.home.root) for row in rows]

    def among(self, ids: Sequence[int], *conditions: ColumnElement[bool]) -> list[int]:
        """Those of `ids` that meet the conditions, in their order."""
        # The list is probed by number, however inviting an index on one of the conditions looks.
        meeting = select(items.c.id, and_(*conditions)).where(items.c.id.in_(ids))
        with self._db.read() as connection:
            allowed = {number for number, meets in connection.execute(meeting) if meets}
        return [each for each in dict.fromkeys(ids) if each in allowed]

    def count(self, *conditions: ColumnElement[bool]) -> int:
        with self._db.read() as connection:
            return connection.execute(select(func.count()).select_from(items).where(*conditions)).scalar_one()

    def version(self) -> int:
        """A number that grows with every change."""
        return int(self._db.get(_VERSION, 0))

    def changed_after(self, version: int, limit: int) -> dict[int, int]:
        """The next few items, earliest first, each with the version of its change."""
        later = select(items.c.id, items.c.version).where(items.c.version > version).order_by(items.c.version)
        with self._db.read() as connection:
            return dict(connection.execute(later.limit(limit)).all())

    def categories(self) -> dict[str, int]:
        sizes = select(items.c.category, func.count()).where(FILED).group_by(items.c.category)
        with self._db.read() as connection:
            return dict(connection.execute(sizes.order_by(func.count().desc())).all())

    def choices(self) -> list[str]:
        """The categories in use, and the starters that the owner has not renamed."""
        renamed = self._db.get(RENAMED, {})
        starters = [each for each in STARTER_CATEGORIES if each not in renamed]
        with self._db.read() as connection:
            return list(dict.fromkeys([*starters, *connection.scalars(_IN_USE).all(), UNSURE]))

    def category_for(self, name: str, *, follow_renames: bool = False) -> str:
        """The category that `name` means: a known one if it is near enough, else a new one, or nothing."""
        choices = self.choices()
        if name in choices:
            return name
        clean = clean_category(name)
        if not clean or is_litter(clean) or is_file(self.home.archive / clean):
            return ""
        if known := same_category(clean, choices):
            return known
        renamed: dict[str, str] = self._db.get(RENAMED, {}) if follow_renames else {}
        return renamed.get(same_category(clean, renamed) or "", clean)

    def add(self, path: Path, **values: Any) -> Item:
        return self.add_all({path: {"stamp": file_stamp(path)} | values})[0]

    def add_all(self, files: Mapping[Path, dict[str, Any]]) -> list[Item]:
        """New items, in no particular order. The values of each name the same columns."""
        with self._db.write() as connection:
            rows = [
                _BLANK | values | {"path": self.files.relative(path), "version": version}
                for version, (path, values) in enumerate(files.items(), self.version() + 1)
            ]
            self._db.set(_VERSION, rows[-1]["version"])
            stored = connection.execute(insert(items).returning(items), rows)
            added = [item_from(row, self.home.root) for row in stored]
            index.put_new(connection, {item.id: _labels(item) for item in added})
        return added

    def change(self, number: int, **values: Any) -> Item:
        """Store new values. If they give the file another place, `apply_moves` must follow the commit."""
        with self._db.write() as connection:
            before = self.get(number)
            if _LABELS & values.keys():
                values |= self.without_secrets(replace(before, **values))
            if "note" in values:
                self.gate.learn(values_in(values["note"], wary=before.kind == "memo"))
            after = replace(before, **values)
            if "path" in values:
                values["path"] = self.files.relative(after.path)
            this_item = update(items).where(items.c.id == number)
            self._db.set(_VERSION, version := self.version() + 1)
            connection.execute(this_item.values(**values, version=version))
            if "path" in values or self.files.place_of(before) != self.files.place_of(after):
                self.files.plan(after)
            if _LABELS & values.keys():
                index.put(connection, number, labels=_labels(after))
                drop_vectors(self._db, COLLECTION, [number])
        return after

    def without_secrets(self, item: Item) -> dict[str, Any]:
        """Its labels, which reach lists and file names. What the owner wrote or ruled on stays as it is."""
        if item.marked_secret is not None:
            return {}
        title = item.title if item.owners_title else self.gate.blanked(item.title, "")
        return {
            "title": title
            if title == item.title
            else clean_title(title.strip(" :：=，")) or item.file_kind.noun,
            "summary": self.gate.blanked(item.summary),
            "tags": tuple(each for each in item.tags if not self.gate.stops(each)),
        }

    def mark_checked(self, item: Item, changes: Mapping[str, Any]) -> None:
        with self._db.write() as connection:
            # With no new version, which would make it the owner's latest correction.
            connection.execute(update(items).where(items.c.id == item.id).values(unchecked=False))
            if changes:
                self.change(item.id, **changes)
                self._db.after_commit(lambda: self.files.apply_moves(item.id))

    def erase(self, number: int) -> None:
        with self._db.write() as connection:
            index.drop(connection, number)
            drop_vectors(self._db, COLLECTION, [number])
            for column in (items.c.id, readings.c.id, looks.c.item, arrivals.c.item):
                connection.execute(delete(column.table).where(column == number))


def _labels(item: Item) -> list[str]:
    return [item.title, item.note, *item.tags, item.summary, item.name]
