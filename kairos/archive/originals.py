"""Items with their files and contents, for a part that reads more out of them, as `bills` does."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from pathlib import Path

from sqlalchemy import func, or_, select, update

from kairos.archive.contents import Contents
from kairos.archive.search import index
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import FILED, KEPT, MEMOS, UNREAD, Item, arrivals, items
from kairos.archive.storage.names import clean_title
from kairos.archive.storage.unpacked import WAS_UNPACKED
from kairos.db import Database
from kairos.reading.content import Content

OWN_WORK = "made:"
"""Starts the key under which a file that Kairos made is taken in."""


@dataclass
class Originals:
    _db: Database
    _catalog: Catalog
    _contents: Contents

    def get(self, number: int) -> Item:
        """An item, even one in the trash."""
        return self._catalog.get(number)

    def kept(self, ids: Sequence[int]) -> list[Item]:
        """Those of these items that are neither in the trash nor absent."""
        # As one value, since SQLite limits the number of parameters.
        numbers = func.json_each(json.dumps(list(ids))).table_valued("value")
        return self._catalog.find(items.c.id.in_(select(numbers.c.value)), KEPT) if ids else []

    def named_like(self, words: Sequence[str]) -> list[Item]:
        """Files with one of these words in their category or, if they could not be read, in their name.

        A zip or a mail is left out if its files have become items.
        """
        is_unread = (items.c.problem != "") | ~WAS_UNPACKED
        filed = [each for each in self._catalog.choices() if any(word in each for word in words)]
        by_name = (items.c.problem != "") & or_(*map(items.c.name.icontains, words))
        return self._catalog.find(items.c.category.in_(filed) | by_name, FILED, ~MEMOS, ~UNREAD, is_unread)

    def content(self, number: int) -> Content:
        """What has been read of it so far."""
        return self._contents.stored(number)

    def contents(self, ids: Sequence[int]) -> dict[int, Content]:
        return self._contents.stored_for(ids)

    def is_own_work(self, number: int) -> bool:
        """Whether Kairos made the file."""
        made = select(arrivals.c.key).where(arrivals.c.item == number, arrivals.c.key.startswith(OWN_WORK))
        with self._db.read() as connection:
            return connection.scalar(made) is not None

    def borrow(self, item: Item) -> AbstractContextManager[Path]:
        """A copy of its file, since the original can move at any moment."""
        return self._catalog.files.borrow(item)

    def set_own_day(self, number: int, day: date, zone: tzinfo) -> None:
        """The day that is printed on it. One after its arrival, as on a ticket, is not where it is from."""
        start = datetime.combine(day, time.min, zone).timestamp()
        with self._db.write() as connection:
            for item in self.kept([number]):
                if (
                    0 < start <= item.received_at
                    and datetime.fromtimestamp(item.dated_at, zone).date() != day
                ):
                    # Not through the catalog: a new version would make it an owner's latest correction.
                    this_item = update(items).where(items.c.id == number)
                    connection.execute(this_item.values(dated_at=start, undated=False))

    def index_also(self, number: int, words: Sequence[str]) -> None:
        """A search finds it by these too, in place of any that were given before."""
        with self._db.write() as connection:
            content = self.content(number)
            index.put(connection, number, body=[content.text, *content.codes, *words])

    def replace_title(self, number: int, old: str, new: str) -> None:
        """For a title that code gave. Any other stays."""
        with self._db.write():
            for item in self.kept([number]):
                if old != new and item.title == clean_title(old) and not item.owners_title:
                    self._catalog.change(number, title=clean_title(new))
                    self._db.after_commit(lambda: self._catalog.files.apply_moves(number))
