"""Taking a file or a link in: its bytes and its row are on disk before anything else happens."""

import hashlib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from sqlalchemy import ColumnElement, insert, select

from kairos.archive.catalog import Catalog
from kairos.archive.items import LINK, Item, arrivals, items
from kairos.archive.kinds import KINDS, identify
from kairos.archive.names import LONGEST_TITLE, one_line, storable
from kairos.archive.receipts import Receipts
from kairos.db import Database
from kairos.owner import Route


class Intake:
    def __init__(self, db: Database, catalog: Catalog, receipts: Receipts, wake: Callable[[], None]) -> None:
        self._db = db
        self._catalog = catalog
        self._receipts = receipts
        self._wake = wake

    def take_file(self, data: bytes, name: str, *, key: str, route: Route | None, received_at: float) -> Item:
        name = one_line(name, 255)
        found = identify(data, name)
        title = one_line(PurePath(name).stem, LONGEST_TITLE) or KINDS[found.kind].noun
        same = items.c.sha256 == hashlib.sha256(data).hexdigest()
        row = {"kind": found.kind, "suffix": found.suffix, "name": name, "title": title}
        return self._take(data, same, key, route, row | {"received_at": received_at})

    def take_link(self, url: str, *, key: str, route: Route | None, received_at: float) -> Item:
        url = storable(url).strip()
        title = one_line(url.partition("://")[2], LONGEST_TITLE) or "链接"
        row = {"kind": "link", "suffix": ".txt", "name": url, "title": title, "received_at": received_at}
        return self._take(f"{url}\n".encode(), LINK & (items.c.name == url), key, route, row)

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
            if not (known := self._catalog.find(same, limit=1)):
                item = self._catalog.add(path, **row, sha256=hashlib.sha256(data).hexdigest(), route=route)
            else:
                item = known[0]
                changes: dict[str, Any] = {"deleted_at": None} if item.deleted_at else {}
                if not item.path.exists() and item.id not in self._catalog.files.moving():
                    changes |= {"path": path, "sha256": hashlib.sha256(data).hexdigest(), "unread": True}
                else:
                    path.unlink()
                if item.read_failed or (item.file_kind.is_address and item.problem):
                    changes |= {"unread": True, "filed_at": None, "problem": ""}
                repeated = not changes
                item = self._catalog.change(item.id, **changes) if changes else item
            arrival = {"key": key, "item": item.id, "repeated": repeated, "awaiting": route}
            connection.execute(insert(arrivals), arrival)
            if item.filed_at:
                self._receipts.send(item)
                self._db.after_commit(lambda: self._catalog.files.apply_moves(item.id))
            self._db.after_commit(self._wake)
        return self._catalog.get(item.id)

    def _brought_by(self, key: str) -> Item | None:
        with self._db.read() as connection:
            number = connection.scalar(select(arrivals.c.item).where(arrivals.c.key == key))
        return self._catalog.get(number) if number else None
