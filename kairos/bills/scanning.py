"""Keeps the table in step with the archive: reads each item that is new, changed or not read yet."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from loguru import logger
from sqlalchemy import true

from kairos.archive import Archive, Item
from kairos.bills.expenses import ORIGINALS
from kairos.bills.fields import Fields, State, combined
from kairos.bills.ledger import BILL_WORDS, Bill, Ledger, LedgerRow
from kairos.bills.ledger import bills as table
from kairos.bills.reading import documents
from kairos.bills.reading.asking import with_models_answer
from kairos.bills.reading.printed import LONGEST_PAGE, MOST_PAGES, read_pages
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
_FIRST_PAGES = 30
_WORTH_OPENING = "发票|客票|行程|回单|回执|收据|合计|invoice|receipt"


@dataclass
class Scanner:
    _db: Database
    _ledger: Ledger
    _archive: Archive
    _child: Reader
    _text_model: Model | None
    _vision_model: Model | None
    _tell: Callable[[list[Bill]], None]
    """Gets the bills whose receipt said less."""

    def __post_init__(self) -> None:
        self._originals = self._archive.originals
        self._lock = threading.Lock()
        self._has_started = False
        # The stored marker moves only once these are done, so a crash loses none of them.
        self._waiting: list[int] = []
        self._reached = 0

    def note_filed(self, item: Item) -> None:
        """Runs in the item's transaction."""
        if _can_be_a_bill(item) and (item.unread or self._text_model or self._vision_model):
            self._ledger.change(item.id, is_new=True)

    def unread(self) -> int:
        return self._archive.unread() + len(self._waiting)

    def step(self) -> float | None:
        for item in self._originals.kept(self._ledger.numbers(table.c.is_new == true())):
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

    def read(self, item: Item) -> list[Bill]:
        """Reads it unless that is done, and returns its bills."""
        if _can_be_a_bill(item):
            content, entry = self._originals.content(item.id), self._ledger.entry(item.id)
            digest = hashlib.sha256(repr((item.sha256, content.text, content.codes)).encode()).hexdigest()[
                :16
            ]
            if digest != entry.digest:
                self._read_anew(item, content, entry, digest)
        return [each for each in self._ledger.of_item(item.id) if each.fields.state is not State.UNSURE]

    def _read_anew(self, item: Item, content: Content, entry: LedgerRow, digest: str) -> None:
        try:
            readings = self._from_file(item, content)
        except TemporaryRefusal:  # The next start tries again.
            if self._ledger.of_item(item.id):
                self._ledger.change(item.id, digest="")
                return
            readings, digest = _from_text(content), ""
        except Exception as error:
            if is_disk_full(error):
                raise
            logger.exception("#{} was not read as a bill", item.id)
            return
        if not entry.digest and len(readings) < 2:  # The reading before may be a model's.
            readings = list(filter(None, [combined([*readings, entry.reading])]))
        if readings or not digest or self._ledger.entries(item.id):
            self._ledger.store(item.id, readings, digest)

    def _find_changes(self) -> bool:
        marker, self._reached = self._db.get(_MARKER, 0), self._archive.catalog.version()
        changed = self._archive.browsing.changed_since(marker, _EVERY_ITEM) if self._reached != marker else []
        if not self._has_started:
            self._has_started = True
            changed += self._originals.kept(self._ledger.numbers(table.c.digest == ""))
        # One that is still unread changes again when it has been read.
        self._waiting = sorted({each.id for each in changed if _can_be_a_bill(each) and not each.unread})
        if not self._waiting and self._reached != marker:
            self._db.set(_MARKER, self._reached)
        return bool(self._waiting)

    def _from_file(self, item: Item, content: Content) -> list[Fields]:
        """The best source first: the file's data, its text by position, then what the archive read."""
        searchable = _from_text(content)
        is_likely = item.suffix != ".pdf" or BillText(content.text[:LONGEST_PAGE]).has(_WORTH_OPENING)
        if item.suffix not in ORIGINALS or not (searchable or is_likely or not content.text):
            return searchable
        try:
            with self._originals.borrow(item) as path:
                most = MOST_PAGES + 1 if searchable or "发票" in content.text[:LONGEST_PAGE] else _FIRST_PAGES
                values, pages = self._child.call(documents.open_document, str(path), most)
        except TemporaryRefusal:
            raise
        except Refusal:  # The item's own `problem` says that it is broken.
            return searchable
        placed = [
            replace(each, is_exact=bool(each.buyer))
            for each in read_pages(pages, content.codes)
            if any(pages)
        ]
        if len(most_found := max(placed, searchable, key=len)) > 1 or any(
            e.doubt and not e.number for e in placed
        ):
            return most_found  # Its data would be of one invoice among several.
        return list(filter(None, [combined([read_values(values), *placed, *searchable])]))

    def _finish(self, item: Item) -> None:
        """Asks a model where code is unsure, and tells the owner what the receipt could not."""
        before = [each.fields for each in self.read(item)]
        entry = self._ledger.entry(item.id)
        is_settled = len(before) > 1 or any(each.checked for each in before)
        reading = entry.reading if is_settled else self._ask_model(item, entry.reading)
        with self._db.write():
            if reading and reading != entry.reading:
                self._ledger.store(item.id, [reading], entry.digest)
            bills, entry = self._ledger.of_item(item.id), self._ledger.entry(item.id)
            bills = [each for each in bills if each.fields.state is not State.UNSURE]
            if bills and not (
                entry.is_told and [e.amount for e in before] == [e.fields.amount for e in bills]
            ):
                self._tell(bills)
            self._ledger.change(item.id, is_new=False, is_told=True)
            if not (bills or entry.reading or entry.corrections) and entry.digest:
                self._ledger.drop(item.id)

    def _ask_model(self, item: Item, own: Fields | None) -> Fields | None:
        text = self._originals.content(item.id).text
        can_look = bool(self._vision_model) and item.file_kind.is_picture
        model = self._vision_model if can_look else self._text_model
        is_filed_as_bill = any(word in item.category for word in BILL_WORDS)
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


def _from_text(content: Content) -> list[Fields]:
    return read_pages(content.page_texts() or [content.text], content.codes)
