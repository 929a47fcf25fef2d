"""Making and changing memos. No model takes part, so a memo is filed by the time its receipt is written."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import tzinfo

from kairos.archive.contents import Contents
from kairos.archive.dependencies import Dependencies, Description
from kairos.archive.editing import pinned
from kairos.archive.filing.classifiers import Classifiers
from kairos.archive.filing.intake import Intake
from kairos.archive.kinds.memo import MEMO, memo_bytes, memo_text
from kairos.archive.secrecy import IS_SECRET
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.integrity import IF_ALTERED, Integrity
from kairos.archive.storage.items import FiledBy, Item, items
from kairos.archive.storage.listing import file_stamp
from kairos.archive.storage.names import clean_title, one_line, storable
from kairos.archive.storage.trusted_clock import TrustedClock
from kairos.db import Database
from kairos.errors import Hint, Refusal, TemporaryRefusal
from kairos.files import write_atomically
from kairos.owner import Journal, Route
from kairos.owner.journal import Fields, Store
from kairos.owner.receipts import ITEMS, Receipt

LONGEST_MEMO = 100_000
_TITLED_BY_ITS_START = 32
_A_NOTICE = ("【", "@", "各位", "尊敬的", "亲爱的")


@dataclass
class Memos:
    """Every change is an entry in the undo journal, and is safe to repeat."""

    _db: Database
    _catalog: Catalog
    _contents: Contents
    _intake: Intake
    _classifiers: Classifiers
    _integrity: Integrity
    _journal: Journal
    _zone: tzinfo
    _dependencies: Dependencies

    def __post_init__(self) -> None:
        self._journal.keep("memo", Store(self._read, self._store))

    def save(self, text: str, *, key: str, route: Route | None = None, is_dictated: bool = False) -> Receipt:
        """A replay of `key` changes nothing, and the same text again is the same memo.

        With a `route`, the receipt may ask a question. Unless it `is_dictated`, it is filed by its kind.
        """
        text = _checked(self._pinned(text))
        with self._db.write():
            is_replay = self._intake.has_taken(key)
            item = self._intake.take_memo(text, key=key)
            is_known = self._intake.is_repeat(key)
            if not item.filed_at or item.unread:
                item = self._file(item, text, is_dictated=is_dictated)
            described = Description()
            if not (is_replay or is_known):
                self._journal.added(
                    f"记下便签 {ITEMS}", f"memo:{item.id}", {"is_kept": False}, ["digest"], item.id
                )
                described = self._dependencies.describe(item, route)
                if described.title and (len(text) > _TITLED_BY_ITS_START or text.startswith(_A_NOTICE)):
                    item = self._catalog.change(item.id, title=clean_title(described.title))
        receipt = _receipt(f"{'已经记过' if is_known else '已记下'} {item.place}", item, item.secret)
        detail = "\n".join([receipt.detail, *described.remarks])
        return replace(
            receipt, detail=detail, question=described.question, has_remarks=bool(described.remarks)
        )

    def append(self, number: int, text: str) -> Receipt:
        if not (line := self._pinned(text)):
            raise Refusal("要加的内容是空的，没有改。")

        def appended(before: str) -> str:
            return before if f"\n{before}".endswith(f"\n{line}") else f"{before}\n{line}"

        return self._change(number, appended, "补充")

    def replace(self, number: int, old: str, new: str) -> Receipt:
        """`old` must occur exactly once. An empty `new` takes it out."""
        old, new = old.strip(), self._pinned(new)

        def replaced(before: str) -> str:
            # Where the new words hold the old ones, a repeat must not replace those again.
            is_done = new and new in before and old not in before.replace(new, "\0")
            if old and is_done:
                return before
            if not old or old not in before:
                raise Refusal(
                    f"#{number} 里没有要改的那几个字，没有改。", hint=Hint(f"发 /text {number} 看原文。")
                )
            if (count := before.count(old)) > 1:
                raise Refusal(f"要改的那几个字在 #{number} 里有 {count} 处，没有改。请多写几个字。")
            if not new and old in (lines := before.split("\n")):
                return "\n".join(each for each in lines if each != old)
            return before.replace(old, new)

        return self._change(number, replaced, "修改")

    def rewrite(self, number: int, text: str) -> Receipt:
        def rewritten(before: str) -> str:
            kept = set(before.split("\n"))  # In these, 明天 was said on another day.
            return "\n".join(
                each if each in kept else pinned(each, self._zone) for each in _tidy(text).split("\n")
            )

        return self._change(number, rewritten, "修改")

    def _file(self, item: Item, text: str, *, is_dictated: bool) -> Item:
        self._contents.replace_text(item.id, text)
        if item.filed_at:
            return self._catalog.get(item.id)
        label = self._classifiers.for_memo(item, is_dictated=is_dictated).label
        self._db.after_commit(lambda: self._catalog.files.apply_moves(item.id))
        filed = {"category": label.category, "title": label.title, "filed_by": FiledBy.LOCAL}
        return self._catalog.change(item.id, **filed, filed_at=time.time())

    def _change(self, number: int, edit: Callable[[str], str], verb: str) -> Receipt:
        self._integrity.compare(self._memo(number).id)
        with self._db.write():
            was_secret, before = self._memo(number).secret, self._text_in_file(number)
            if (after := _checked(edit(before))) == before:
                return Receipt("label", f"便签 {ITEMS} 已经是这样了", (number,))
            self._journal.change(f"{verb}便签 {ITEMS}", {f"memo:{number}": {"text": after}}, [number])
            item = self._catalog.get(number)
        return _receipt(f"已{verb} {item.place}", item, item.secret and not was_secret)

    def _read(self, number: str) -> Fields | None:
        if not (found := self._catalog.find(items.c.id == int(number))):
            return None
        text = self._text_in_file(int(number))
        return {
            "text": text,
            "digest": hashlib.sha256(text.encode()).hexdigest(),
            "is_kept": not found[0].deleted_at,
        }

    def _store(self, number: str, values: Fields) -> None:
        if "text" in values:
            self._write(int(number), values["text"])
        else:
            self._catalog.change(int(number), deleted_at=TrustedClock(self._db).time_of_deletion())
        self._db.after_commit(lambda: self._catalog.files.apply_moves(int(number)))

    def _memo(self, number: int) -> Item:
        item = self._catalog.kept(number)
        if item.file_kind is not MEMO:
            hint = Hint(f"可以用 /note {number} 给它加备注。")
            raise Refusal(f"#{number} 是{item.file_kind.noun}，不是便签，原件不能改。", hint=hint)
        if item.altered:
            raise Refusal(f"#{number} 的文件和存档时不一样，没有改。{IF_ALTERED}")
        return item

    def _text_in_file(self, number: int) -> str:
        """The file is the truth: the owner may just have edited it by hand."""
        try:
            text = memo_text(self._catalog.files.locate(number).read_bytes())
        except FileNotFoundError:
            raise TemporaryRefusal(f"#{number} 的文件不在存档文件夹里了，没有改。") from None
        if text is None:
            raise Refusal(f"#{number} 的文件已经不是文本了，没有改。")
        return text

    def _write(self, number: int, text: str) -> None:
        """Should the commit not follow, the scan takes the new file for an edit by hand."""
        data, path = memo_bytes(text), self._catalog.files.locate(number)
        self._contents.replace_text(number, text)
        write_atomically(path, data)
        written = {"sha256": hashlib.sha256(data).hexdigest(), "stamp": file_stamp(path), "altered": None}
        self._catalog.change(number, **written)

    def _pinned(self, text: str) -> str:
        return pinned(_tidy(text), self._zone)


def _tidy(text: str) -> str:
    if len(text) > LONGEST_MEMO:
        raise Refusal(f"便签太长（{len(text)} 字，上限 {LONGEST_MEMO}），没有存。存成文件发给我吧。")
    return storable(text).replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").strip()


def _checked(text: str) -> str:
    if not one_line(text := _tidy(text), 1):
        raise Refusal("便签不能是空的。")
    return text


def _receipt(words: str, item: Item, is_newly_secret: bool) -> Receipt:
    detail = f"《{item.title}》" + f"\n{IS_SECRET}" * is_newly_secret
    return Receipt("label", words, (item.id,), detail, category=item.category, foreign=True)
