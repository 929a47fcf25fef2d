"""Whether each item's file is there and whole. Nothing here deletes an item or touches a file."""

import hashlib
import time
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from typing import Any

from sqlalchemy import ColumnElement, select, update

from kairos.archive.contents import Contents
from kairos.archive.kinds import identify
from kairos.archive.kinds.memo import MEMO, memo_text
from kairos.archive.kinds.text import TEXT
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.files import AWAY
from kairos.archive.storage.items import ALTERED, KEPT, MISSING, MOVING, READ_FAILED, Item, items
from kairos.archive.storage.listing import file_stamp, is_there, size_in, was_written_within
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Kind, Outbox
from kairos.owner.receipts import listed
from kairos.reading.formats import MAX_BYTES
from kairos.text.charsets import decode_text

BATCH = 500
QUIET_SECONDS = 2.0
"""A file that was written more recently may still be growing."""
EMPTIED = (
    "存档文件夹里的文件全都不见了，可能是磁盘没接上，或者被网盘收走了。编号和备注都还在，文件回来就恢复。"
)
IF_MISSING = "放回去或者再发一次就会恢复；不要了就发 /delete 编号。"
IF_ALTERED = "把原件再发一次就能换回来；是你有意改的，就把改过的发一次。"
_COMPARED_CHARACTERS = 20_000


class Integrity:
    def __init__(
        self, home: Home, db: Database, catalog: Catalog, contents: Contents, outbox: Outbox
    ) -> None:
        self._root = home.root
        self._db = db
        self._catalog = catalog
        self._files = catalog.files
        self._contents = contents
        self._outbox = outbox
        self._checked_up_to = 0

    def troubles(self) -> list[str]:
        """What is wrong with the files, worded for the owner."""
        lines = [EMPTIED] if self._files.is_away() else []
        for condition, words in (
            (MISSING, f"的文件不见了。{IF_MISSING}"),
            (ALTERED, f"的文件和存档时不一样。{IF_ALTERED}"),
            (MOVING & items.c.path.like("spool/%"), "还在 spool/incoming 里，存档文件夹写不进去。"),
            (READ_FAILED & KEPT, "的内容还没读出来，我会再读。"),
        ):
            if numbers := self._numbers(condition):
                lines.append(f"{listed(numbers)} {words}")
        if stuck := self._files.stuck():
            lines.append(f"{listed(stuck)} 的文件还没挪过去，可能是文件夹只读或文件正开着。我会接着试。")
        return lines

    def is_emptied(self) -> bool:
        """Tells the owner when the files all go, and when they return. Their items stay as they are."""
        if self._files.looks_emptied() == bool(self._db.get(AWAY)):
            return bool(self._db.get(AWAY))
        # A file may have been moving. While this transaction is open, none does.
        with self._db.write():
            is_emptied = self._files.looks_emptied()
            if is_emptied != bool(self._db.get(AWAY)):
                self._db.set(AWAY, is_emptied)
                if is_emptied:
                    self._outbox.send(EMPTIED)
                elif self._catalog.find(KEPT, limit=1):
                    self._outbox.send("存档文件夹里又有文件了。", kind=Kind.ASIDE)
        return is_emptied

    def mark_missing(self, numbers: Collection[int]) -> None:
        ordered, lost = sorted(numbers), []
        for start in range(0, len(ordered), BATCH):
            with self._db.write():
                for item in self._catalog.find(items.c.id.in_(ordered[start : start + BATCH]), KEPT):
                    if not is_there(self._files.locate(item.id)):
                        lost.append(self._catalog.change(item.id, missing_at=time.time()).id)
        if lost:
            self._outbox.send(f"{listed(lost)} 的文件不见了，暂时搜不到。{IF_MISSING}")

    def check(self, *, thorough: bool) -> set[int]:
        """Compare the files that were written to, of the next batch or of all. Returns those not found."""
        absent: set[int] = set()
        if thorough:
            self._checked_up_to = 0
        while True:
            columns = select(items.c.id, items.c.path, items.c.stamp).order_by(items.c.id).limit(BATCH)
            with self._db.read() as connection:
                batch = connection.execute(columns.where(KEPT, items.c.id > self._checked_up_to)).all()
            for number, path, known in batch:
                if (stamp := file_stamp(f"{self._root}/{path}")) is None:
                    absent.add(number)
                elif stamp != known and (
                    thorough or not was_written_within(QUIET_SECONDS, self._root / path)
                ):
                    self.compare(number)
            self._checked_up_to = batch[-1].id if len(batch) == BATCH else 0
            if not (thorough and self._checked_up_to):
                return absent

    def compare(self, number: int) -> None:
        """Decide whether an item's file is as it was, was edited or completed, or is damaged."""
        item = self._catalog.get(number)
        stamp = file_stamp(item.path)
        try:
            with item.path.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                file.seek(0)
                is_known = sha256 == (item.altered or item.sha256)
                data = b"" if is_known else file.read(MAX_BYTES + 1)
        except OSError:
            return
        changes, text = ({}, None) if is_known else self._judge(item, data, sha256)
        with self._db.write() as connection:
            if self._catalog.get(number) != item or file_stamp(item.path) != stamp:
                return  # It changed meanwhile, and the next check sees it again.
            connection.execute(update(items).where(items.c.id == number).values(stamp=stamp))
            if changes:
                self._catalog.change(number, **changes)
            if text is not None:
                self._contents.replace_text(number, text)
            if changes.get("altered") and not item.altered:
                self._outbox.send(f"#{number} 的文件和存档时不一样了。{IF_ALTERED}", about=[number])

    def is_edit_of(self, item: Item, data: bytes) -> bool:
        """Whether these bytes are the item's text, with at least half of it kept."""
        if (text := _text_in(item, data)) is None:
            return False
        before = set(pairwise(self._contents.stored(item.id).text[:_COMPARED_CHARACTERS]))
        return 2 * len(before & set(pairwise(text[:_COMPARED_CHARACTERS]))) >= len(before) > 0

    def _judge(self, item: Item, data: bytes, sha256: str) -> tuple[dict[str, Any], str | None]:
        """The changes to its row, and its new text if it has one."""
        text = _text_in(item, data)
        if sha256 == item.sha256:
            return {"altered": None}, text
        if text is not None and len(data) <= MAX_BYTES:
            before = self._contents.stored(item.id).text
            if len(text) < len(before) and before.startswith(text):
                return {"altered": sha256}, None  # Cut short. The index may hold the only whole copy.
            if self._is_completed(item, data) or self.is_edit_of(item, data):
                return {"sha256": sha256, "altered": None}, text
            return {"altered": sha256}, text
        if self._is_completed(item, data) and not item.file_kind.is_address:
            with suppress(Refusal):
                found = identify(data, item.path.name)
                format = {"kind": found.kind, "suffix": found.suffix}
                return format | {"sha256": sha256, "altered": None, "unread": True}, None
        return {"altered": sha256}, None

    def _is_completed(self, item: Item, data: bytes) -> bool:
        """Whether a stalled copy went on: the file grew at its end, or could not be read and is filled in."""
        if item.stamp is None or item.altered or len(data) < (size := size_in(item.stamp)):
            return False
        if item.problem and item.file_kind.read_page and not self._contents.stored(item.id).text:
            return True
        return hashlib.sha256(data[:size]).hexdigest() == item.sha256

    def _numbers(self, condition: ColumnElement[bool]) -> list[int]:
        with self._db.read() as connection:
            return sorted(connection.scalars(select(items.c.id).where(condition)))


def _text_in(item: Item, data: bytes) -> str | None:
    """As the index holds it. None for an item of another kind, and for bytes that are no text."""
    if item.file_kind is MEMO:
        return memo_text(data)
    if not (item.kind == TEXT.name or item.file_kind.is_address) or not (decoded := decode_text(data)):
        return None
    text = decoded.plain
    return (text.replace(f"{item.name}\n\n", "", 1) if item.file_kind.is_address else text).strip()
