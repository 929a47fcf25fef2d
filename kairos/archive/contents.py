"""What is in an item: read once, stored, and indexed."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from typing import Any
from weakref import WeakValueDictionary

from loguru import logger
from sqlalchemy import func, insert, select, update

from kairos.archive.filing.local import Example
from kairos.archive.kinds import OTHER, identify
from kairos.archive.kinds.text import TEXT
from kairos.archive.search import index
from kairos.archive.search.looks import Sight
from kairos.archive.secrecy import check
from kairos.archive.storage.catalog import COLLECTION, Catalog
from kairos.archive.storage.items import CORRECTED, KEPT, MAY_LEAVE, Item, items, readings
from kairos.archive.storage.listing import file_stamp
from kairos.archive.storage.names import LONGEST_TITLE, one_line, storable
from kairos.backoff import Backoff
from kairos.db import Database
from kairos.errors import Refusal, TemporaryRefusal, explain, is_disk_full
from kairos.files import write_atomically
from kairos.llm.embeddings import drop_vectors
from kairos.reading.content import Content, Page, of_text
from kairos.reading.fetch import fetch_page
from kairos.reading.formats import MAX_TEXT
from kairos.reading.reader import Reader

MOST_EXAMPLES = 300
RETRY_PAUSES = (15, 60, 300, 1800, 3 * 3600, 24 * 3600)
_EXAMPLE_CHARACTERS = 4000
_NOTHING = of_text("")


class Closing(Exception):
    """Kairos stopped in mid-read. The item stays unread, and the next start takes it up."""


class Contents:
    def __init__(self, db: Database, catalog: Catalog) -> None:
        self._db = db
        self._catalog = catalog
        self._reader = Reader(cache=catalog.home.models / "ocr")
        self.sight = Sight(db, catalog, self._reader)
        self._closed = False
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()
        self._retries: dict[int, Backoff] = {}

    def stored(self, number: int) -> Content:
        return self.stored_for([number]).get(number, _NOTHING)

    def text(self, number: int) -> str:
        return whole_text(self.stored(number))

    def texts(self, ids: Sequence[int]) -> dict[int, str]:
        return {number: whole_text(each) for number, each in self.stored_for(ids).items()}

    def stored_for(self, ids: Sequence[int]) -> dict[int, Content]:
        with self._db.read() as connection:
            rows = connection.execute(select(readings).where(readings.c.id.in_(ids)))
            return {
                row.id: Content(
                    row.text, tuple(row.codes), row.signals, tuple(Page(*each) for each in row.pages)
                )
                for row in rows
            }

    def partly_read(self) -> list[int]:
        has_text = select(readings.c.id).where(readings.c.id == items.c.id, readings.c.text != "").exists()
        return [each.id for each in self._catalog.find(items.c.problem != "", KEPT, has_text)]

    def read(self, number: int, *, urgent: bool, again: bool = False, outdated: bool = False) -> Content:
        """Read an item unless that is done. One that cannot be read gets a `problem`.

        With `again`, an item whose last reading failed for a passing cause is read too.
        With `outdated`, any item is, and it may turn out to be of a kind that was unknown when it came.
        """
        with self._guard:
            lock = self._locks.setdefault(number, threading.Lock())
        with lock:
            item = self._catalog.get(number)
            if item.unread or outdated or (again and item.read_failed):
                try:
                    self._fetch(item) if item.file_kind.is_address else self._open(item, urgent, outdated)
                except Exception as error:
                    if self._closed:
                        raise Closing from error
                    if is_disk_full(error):
                        raise
                    with self._db.write():
                        if self._is_current(item):
                            self._store_failure(item, error)
                else:
                    self._retries.pop(number, None)
        return self.stored(number)

    def with_look(self, item: Item, reading: Content) -> Content:
        """For the local classifier. It waits for sight, if that is on."""
        return replace(reading, look=self.sight.look_at(item, urgent=item.route is not None))

    def replace_text(self, number: int, text: str) -> None:
        """For a memo, and for a text file or a saved page that was edited by hand."""
        self._store(number, of_text(text))

    def seconds_until_retry(self, number: int) -> float:
        """After a restart, every failed reading is due at once."""
        return retry.remaining() if (retry := self._retries.get(number)) else 0.0

    def _store_failure(self, item: Item, error: Exception) -> None:
        logger.opt(exception=not isinstance(error, Refusal)).warning("#{} was not read", item.id)
        cause = storable(explain(error))
        earlier = self.stored(item.id)
        if item.file_kind.is_address:
            self._store(item.id, _NOTHING, problem=f"只存了链接：{cause}")
        elif isinstance(error, Refusal) and not isinstance(error, TemporaryRefusal):
            self._store(item.id, earlier, problem=f"只存了原件，内容没读出来：{cause}")
        else:
            self._retries.setdefault(item.id, Backoff(RETRY_PAUSES)).fail()
            problem = f"只存了原件，内容还没读出来：{cause}过一会儿我会再读。"
            self._store(item.id, earlier, problem=problem, read_failed=True)

    def _store(self, number: int, reading: Content, **changes: Any) -> None:
        changes = {"problem": storable(reading.problem), "read_failed": False} | changes
        if len(reading.text) > MAX_TEXT:
            changes["problem"] = f"内容很长，只有前 {MAX_TEXT // 10_000} 万字能搜到。"
        text = storable(reading.text[:MAX_TEXT].replace("\0", " "))  # Pages keep their positions.
        codes = [storable(each) for each in reading.codes]
        pages = [astuple(replace(page, name=storable(page.name))) for page in reading.pages]
        row = {"id": number, "text": text, "codes": codes, "signals": reading.signals, "pages": pages}
        with self._db.write() as connection:
            connection.execute(insert(readings).prefix_with("OR REPLACE"), row)
            index.put(connection, number, body=[text, *codes])
            drop_vectors(self._db, COLLECTION, [number])
            connection.execute(update(items).where(items.c.id == number).values(outdated=False))
            item = self._catalog.change(number, unread=False, **changes)
            check(self._catalog, item, whole_text(Content(text, tuple(codes), {})))

    def corrections(self, *, besides: int, for_model: bool = False) -> list[Example]:
        """The items that the owner placed, latest first."""
        beginning = func.substr(readings.c.text, 1, _EXAMPLE_CHARACTERS).label("text")
        latest = (
            select(items.c.id, items.c.category, beginning, readings.c.codes, readings.c.signals)
            .join_from(items, readings, items.c.id == readings.c.id)
            .where(CORRECTED, KEPT, items.c.id != besides, *[MAY_LEAVE] * for_model)
            .order_by(items.c.version.desc())
            .limit(MOST_EXAMPLES)
        )
        with self._db.read() as connection:
            rows = connection.execute(latest).all()
        looks = self.sight.stored([row.id for row in rows])
        return [
            Example(Content(row.text, tuple(row.codes), row.signals, look=looks.get(row.id)), row.category)
            for row in rows
        ]

    def close(self) -> None:
        self._closed = True
        self.sight.close()
        self._reader.close()

    def _open(self, item: Item, urgent: bool, outdated: bool) -> None:
        with self._catalog.files.borrow(item) as path:
            if outdated and item.file_kind in (OTHER, TEXT):
                with suppress(Refusal):
                    kind = identify(path.read_bytes(), item.path.name).kind
                    item = self._catalog.change(item.id, kind=kind)
            reading = item.file_kind.read(self._reader, path, urgent)
        is_blank = not (reading.text or reading.codes or reading.problem)
        if is_blank and not item.file_kind.is_picture:
            reading = replace(reading, problem="只存了原件：里面没有读到文字。")
        with self._db.write():
            if self._is_current(item):
                self._store(item.id, reading)

    def _is_current(self, item: Item) -> bool:
        """False if its file took new content during the reading, which then has to be done again."""
        return self._catalog.get(item.id).sha256 == item.sha256

    def _fetch(self, item: Item) -> None:
        page = fetch_page(item.name)
        data = storable(f"{page.title}\n{item.name}\n\n{page.text}\n").encode()
        with self._db.write():
            self._catalog.files.apply_moves(item.id)
            item = self._catalog.get(item.id)
            write_atomically(item.path, data)
            title = item.title if item.owners_title else one_line(page.title, LONGEST_TITLE) or item.title
            reading = of_text(f"{page.title}\n{page.text}".strip())
            saved = {
                "sha256": hashlib.sha256(data).hexdigest(),
                "stamp": file_stamp(item.path),
                "altered": None,
            }
            self._store(item.id, reading, **saved, title=title)


def whole_text(reading: Content) -> str:
    return "\n".join([reading.text, *(f"二维码：{each}" for each in reading.codes)]).strip()
