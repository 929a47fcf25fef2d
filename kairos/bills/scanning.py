"""Keeps the table in step with the archive: reads each item that is new, changed or not read yet."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import replace

from loguru import logger

from kairos.archive import Archive, Item
from kairos.archive.originals import Originals
from kairos.bills.expenses import ORIGINALS
from kairos.bills.fields import Fields, combined
from kairos.bills.ledger import Ledger
from kairos.bills.reading import documents
from kairos.bills.reading.asking import with_models_answer
from kairos.bills.reading.printed import LONGEST_PAGE, read_pages
from kairos.bills.reading.structured import read_values
from kairos.bills.reading.text import BillText
from kairos.db import Database
from kairos.errors import Refusal, TemporaryRefusal, is_disk_full
from kairos.llm.client import Model
from kairos.llm.providers import ModelError
from kairos.reading.content import Content
from kairos.reading.pictures import for_model
from kairos.reading.reader import Reader

_MARKER = "bills.marker"
_EVERY_ITEM = 2**31
_MOST_TILES = 2
_WORTH_OPENING = "发票|客票|行程|回单|回执|收据|合计|invoice|receipt"


class Scanner:
    def __init__(
        self,
        db: Database,
        ledger: Ledger,
        archive: Archive,
        originals: Originals,
        child: Reader,
        models: tuple[Model | None, Model | None],
        tell: Callable[[Item], None],
    ) -> None:
        """`models` are the text and the vision model. `tell` gets an item whose receipt said less."""
        self._db = db
        self._ledger = ledger
        self._archive = archive
        self._originals = originals
        self._child = child
        self._text_model, self._vision_model = models
        self._tell = tell
        self._lock = threading.Lock()
        self._has_started = False
        # The stored marker moves only once these are done, so a crash loses none of them.
        self._waiting: list[int] = []
        self._reached = 0

    def note_filed(self, item: Item) -> None:
        """Runs in the item's transaction."""
        if _can_be_a_bill(item) and (item.unread or self._text_model or self._vision_model):
            self._ledger.change(item.id, is_new=True)

    def backlog(self) -> int:
        return len(self._waiting)

    def step(self) -> float | None:
        for item in self._originals.kept(self._ledger.new()):
            if not item.unread:
                self._finish(item)
                return 0
        return 0 if self.read_next() else None

    def read_next(self) -> bool:
        """Reads one changed item, with no model. False if there is none."""
        with self._lock:
            if not self._waiting and not self._find_changes():
                return False
            for item in self._originals.kept(self._waiting[-1:]):
                self.read(item)
            self._waiting.pop()
            if not self._waiting:
                self._db.set(_MARKER, self._reached)
        return True

    def read(self, item: Item) -> Fields | None:
        """Reads it unless that is done, and returns its fields with the owner's corrections."""
        entry = self._ledger.entry(item.id)
        if not _can_be_a_bill(item):
            return entry.fields
        content = self._originals.content(item.id)
        digest = hashlib.sha256(repr((item.sha256, content.text, content.codes)).encode()).hexdigest()[:16]
        if digest == entry.digest:
            return entry.fields
        try:
            reading = self._from_file(item, content)
        except TemporaryRefusal:  # The next start tries again.
            reading, digest = entry.reading or _from_text(content), ""
        except Exception as error:
            if is_disk_full(error):
                raise
            logger.exception("#{} was not read as a bill", item.id)
            return entry.fields
        if reading or not digest or self._ledger.has(item.id):
            self._ledger.store_reading(item.id, reading, digest)
        return self._ledger.entry(item.id).fields

    def _find_changes(self) -> bool:
        marker, self._reached = self._db.get(_MARKER, 0), self._archive.marker()
        changed = self._archive.changed_since(marker, _EVERY_ITEM) if self._reached != marker else []
        if not self._has_started:
            self._has_started = True
            self._drop_erased()
            changed += self._originals.kept(self._ledger.unfinished())
        # One that is still unread changes again when it has been read.
        self._waiting = sorted({each.id for each in changed if _can_be_a_bill(each) and not each.unread})
        if not self._waiting and self._reached != marker:
            self._db.set(_MARKER, self._reached)
        return bool(self._waiting)

    def _drop_erased(self) -> None:
        numbers = self._ledger.numbers()
        for number in set(numbers) - {each.id for each in self._originals.kept(numbers)}:
            try:
                self._archive.get(number)
            except Refusal:
                self._ledger.drop(number)

    def _from_file(self, item: Item, content: Content) -> Fields | None:
        """The best source first: the file's data, its text by position, then what the archive read."""
        searchable = _from_text(content)
        is_likely = item.suffix != ".pdf" or BillText(content.text[:LONGEST_PAGE]).has(_WORTH_OPENING)
        if item.suffix not in ORIGINALS or not (searchable or is_likely or not content.text):
            return searchable
        try:
            with self._originals.borrow(item) as path:
                values, pages = self._child.call(documents.open_document, str(path))
        except TemporaryRefusal:
            raise
        except Refusal:  # The item's own `problem` says that it is broken.
            return searchable
        placed = read_pages(pages, content.codes) if any(pages) else None
        if placed and placed.doubt and not placed.number:  # Its data would be of one invoice among several.
            return placed
        exact = placed and replace(placed, is_exact=bool(placed.buyer))
        return combined([read_values(values), exact, searchable])

    def _finish(self, item: Item) -> None:
        """Asks a model where code is unsure, and tells the owner what the receipt could not."""
        before = self.read(item)
        entry = self._ledger.entry(item.id)
        reading = entry.reading if before and before.checked else self._ask_model(item, entry.reading)
        with self._db.write():
            if reading != entry.reading:
                self._ledger.store_reading(item.id, reading, entry.digest)
            after = self._ledger.entry(item.id)
            if after.fields and not (after.is_told and before and before.amount == after.fields.amount):
                self._tell(item)
            self._ledger.change(item.id, is_new=False, is_told=True)
            if not (after.reading or after.corrections) and after.digest:
                self._ledger.drop(item.id)

    def _ask_model(self, item: Item, own: Fields | None) -> Fields | None:
        text = self._originals.content(item.id).text
        can_look = bool(self._vision_model) and item.file_kind.is_picture
        model = self._vision_model if can_look else self._text_model
        is_filed_as_bill = any(word in item.category for word in ("票据", "账单", "报销"))
        if (
            item.stays_home
            or not model
            or not (own or (is_filed_as_bill and BillText(text[:LONGEST_PAGE]).prices()))
        ):
            return own
        try:
            with self._originals.borrow(item) as path:
                tiles = for_model(path)[:_MOST_TILES] if can_look else []
            return with_models_answer(own, model, text, tiles)
        except (ModelError, Refusal) as error:
            logger.info("no model read #{} as a bill: {}", item.id, error)
            return own


def _can_be_a_bill(item: Item) -> bool:
    return item.file_kind.is_picture or item.suffix in ORIGINALS


def _from_text(content: Content) -> Fields | None:
    return read_pages(content.page_texts() or [content.text], content.codes)
