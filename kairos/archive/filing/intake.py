"""Taking a file or a link in: its bytes and its row are on disk before anything else happens."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from math import inf
from pathlib import Path, PurePath
from typing import Any

from sqlalchemy import ColumnElement, insert, select

from kairos.archive.filing.dating import own_date
from kairos.archive.filing.receipts import Receipts
from kairos.archive.kinds import KINDS, OTHER, Format, identify
from kairos.archive.kinds.memo import MEMO, memo_bytes
from kairos.archive.kinds.zip import Unpacked
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import LINK, MEMOS, Item, arrivals, items
from kairos.archive.storage.listing import file_stamp, is_there
from kairos.archive.storage.names import LONGEST_TITLE, one_line, storable
from kairos.archive.storage.unpacked import INSIDE
from kairos.db import Database
from kairos.files import checksum
from kairos.owner import Route


@dataclass
class Intake:
    _db: Database
    _catalog: Catalog
    _receipts: Receipts
    _wake: Callable[[], None]
    _zone: tzinfo

    def take_file(
        self,
        data: bytes,
        name: str,
        *,
        key: str,
        route: Route | None,
        received_at: float,
        modified_at: float | None = None,
    ) -> Item:
        """The files in a zip or a mail go first, so that whatever has its own row has been opened whole."""
        found = identify(data, one_line(name, 255))
        for position, (inner, content) in enumerate(Unpacked.of(KINDS[found.kind], data).files):
            own_key = f"{key}{INSIDE}{position}"
            self._take_one(content, inner, identify(content, inner), own_key, route, received_at, None)
        return self._take_one(data, name, found, key, route, received_at, modified_at)

    def _take_one(
        self,
        data: bytes,
        name: str,
        found: Format,
        key: str,
        route: Route | None,
        received_at: float,
        modified_at: float | None,
    ) -> Item:
        name = one_line(name, 255)
        title = one_line(PurePath(name).stem, LONGEST_TITLE) or KINDS[found.kind].noun
        sha256 = hashlib.sha256(data).hexdigest()
        same = (items.c.sha256 == sha256) | (items.c.altered == sha256)
        row = {"kind": found.kind, "suffix": found.suffix, "name": name, "title": title, "sha256": sha256}
        picture = data if KINDS[found.kind].is_picture else None
        dated_at = own_date(picture, name, modified_at, received_at, self._zone)
        return self._take(data, same, key, route, row | {"received_at": received_at, "dated_at": dated_at})

    def take_link(self, url: str, *, key: str, route: Route | None, received_at: float) -> Item:
        """The page is fetched later, in the background."""
        url = storable(url).strip()
        title = one_line(url.partition("://")[2], LONGEST_TITLE) or "链接"
        row = {"kind": "link", "suffix": ".txt", "name": url, "title": title, "received_at": received_at}
        data = f"{url}\n".encode()
        row["sha256"] = hashlib.sha256(data).hexdigest()
        return self._take(data, LINK & (items.c.name == url), key, route, row)

    def take_memo(self, text: str, *, key: str) -> Item:
        """The caller files it, in the same transaction."""
        data = memo_bytes(text)
        sha256 = hashlib.sha256(data).hexdigest()
        row = {"kind": MEMO.name, "suffix": ".md", "name": "", "title": MEMO.noun, "received_at": time.time()}
        return self._take(data, MEMOS & (items.c.sha256 == sha256), key, None, row | {"sha256": sha256})

    def _take(
        self, data: bytes, same: ColumnElement[bool], key: str, route: Route | None, row: dict[str, Any]
    ) -> Item:
        if replayed := self._brought_by(key):
            return replayed
        # Named after the message, so that a replay after a crash leaves no second copy.
        path = self._catalog.files.save(hashlib.sha256(key.encode()).hexdigest()[:24] + row["suffix"], data)
        with self._db.write() as connection:
            if replayed := self._brought_by(key):
                return replayed
            repeated = False
            if known := self._catalog.find(same, limit=1):
                item = known[0]
                changes = self._changes_by_resend(item, path, row["sha256"])
                repeated = not changes
                if (
                    item.file_kind is OTHER and row["kind"] != item.kind
                ):  # An earlier release did not know it.
                    changes |= {"kind": row["kind"], "unread": True}
                # A copy may know the date that the first did not, such as one that kept its file's time.
                if item.dated_at == item.received_at and row.get("dated_at", inf) < item.dated_at:
                    changes["dated_at"] = row["dated_at"]
                item = self._catalog.change(item.id, **changes) if changes else item
            else:
                item = self._catalog.add(path, **row, route=route)
            arrival = {"key": key, "item": item.id, "repeated": repeated, "awaiting": route}
            connection.execute(insert(arrivals), arrival)
            if item.filed_at:
                self._receipts.send(item)
                self._db.after_commit(lambda: self._catalog.files.apply_moves(item.id))
            self._db.after_commit(self._wake)
        return self._catalog.get(item.id)

    def has_taken(self, key: str) -> bool:
        return self._brought_by(key) is not None

    def is_repeat(self, key: str) -> bool:
        """Whether what was taken in under `key` was there already, whole, so that nothing changed."""
        with self._db.read() as connection:
            return bool(connection.scalar(select(arrivals.c.repeated).where(arrivals.c.key == key)))

    def _changes_by_resend(self, item: Item, arrived: Path, sha256: str) -> dict[str, Any]:
        """The bytes that just came are dropped only if the item's own file is there, and whole."""
        changes: dict[str, Any] = {"deleted_at": None} if item.deleted_at else {}
        stored = self._catalog.files.locate(item.id)
        is_address = item.file_kind.is_address
        if checksum(stored) == (item.sha256 if is_address else sha256):
            arrived.unlink()
            if item.missing_at or item.altered:
                # The file is back, or the owner has sent the altered one to say that it is right.
                changes |= {"missing_at": None, "altered": None, "stamp": file_stamp(stored)}
            if item.altered and not is_address:
                changes |= {"sha256": sha256, "unread": True}
        else:
            if is_there(stored):
                kept = self._catalog.files.set_aside(stored)
                changes["remark"] = f"存档里的文件坏了或被改过，已换成这一份。换下来的在 {kept}。"
            changes |= {"path": arrived, "sha256": sha256, "stamp": file_stamp(arrived)}
            changes |= {"missing_at": None, "altered": None, "unread": True}
        if item.read_failed or (is_address and item.problem):
            changes |= {"unread": True, "filed_at": None, "problem": ""}
        return changes

    def _brought_by(self, key: str) -> Item | None:
        with self._db.read() as connection:
            number = connection.scalar(select(arrivals.c.item).where(arrivals.c.key == key))
        return self._catalog.get(number) if number else None
