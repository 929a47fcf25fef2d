"""The owner's changes to items. Each is an entry in the undo journal, and is safe to repeat."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from sqlalchemy import true

from kairos.archive.filing.local.categories import BILL
from kairos.archive.kinds.memo import MEMO
from kairos.archive.storage.catalog import RENAMED, Catalog
from kairos.archive.storage.items import FILED, MOVING, TRASHED, FiledBy, Item, items
from kairos.archive.storage.listing import is_there
from kairos.archive.storage.names import (
    LONGEST_CATEGORY,
    LONGEST_TITLE,
    clean_category,
    clean_title,
    one_line,
    same_category,
    storable,
)
from kairos.archive.storage.trusted_clock import TrustedClock
from kairos.db import Database
from kairos.errors import Hint, Refusal
from kairos.owner import Journal
from kairos.owner.journal import Fields, Store
from kairos.owner.receipts import ITEMS, MOST_TITLED, Receipt, listed
from kairos.privacy import secrets
from kairos.when.pinning import pin_days

TRASH_DAYS = 30
LONGEST_NOTE = 5000
ERASING = "archive.erase"
"""The kind of question whose yes erases items."""

Changes = Mapping[int, Mapping[str, Any]]


class Editor:
    def __init__(self, db: Database, catalog: Catalog, journal: Journal, zone: tzinfo | None = None) -> None:
        self._db = db
        self._catalog = catalog
        self._journal = journal
        self._zone = zone
        self._clock = TrustedClock(db)
        self.effects_of_erasing: Callable[[Sequence[int]], list[str]] = lambda ids: []
        """A line for the owner on each thing that other parts would lose with these items."""
        journal.keep("item", Store(self._read, self._write))

    def move(self, ids: Sequence[int], category: str, by: FiledBy = FiledBy.OWNER) -> Receipt:
        with self._db.write():
            numbers = self._kept(ids)
            category = self._category(category)
            placed = {"category": category, "filed_by": by, "second_look": False}
            self.apply(f"移动 {ITEMS} →【{category}】", dict.fromkeys(numbers, placed))
        return self.moved(numbers, category)

    def retitle(self, number: int, title: str) -> Receipt:
        _check_length("标题", title, LONGEST_TITLE)
        if not (title := clean_title(title)):
            raise Refusal("新标题是空的，没有改。")
        item = self._catalog.kept(number)
        is_secret_memo = item.secret and item.file_kind is MEMO
        if (is_secret_memo and secrets.holds_code(title)) or self._catalog.gate.stops(title):
            raise Refusal("标题会出现在文件名、简报和推送里，不能有密码或号码。没有改，可以写在备注里。")
        self.apply(f"修改 {ITEMS} 的标题", {number: {"title": title, "owners_title": True}})
        return Receipt("label", f"已把 {ITEMS} 改名为", (number,), f"《{title}》")

    def annotate(self, number: int, note: str) -> Receipt:
        """Add a line to the item's note."""
        if not note.strip():
            raise Refusal("备注是空的，没有加。")
        with self._db.write():
            noted = _with_line(self._catalog.kept(number).note, self._pinned(note))
            self._set_note(number, noted, f"给 {ITEMS} 加备注")
        return self._receipt("label", f"已给 {ITEMS} 加上备注", [number], detail=_shown(note))

    def replace_note(self, number: int, note: str) -> Receipt:
        """An empty one clears it."""
        _check_length("备注", note, LONGEST_NOTE)
        lines = storable(note).strip().splitlines()
        verb = "修改" if lines else "清除"
        with self._db.write():
            kept = self._catalog.kept(number).note.splitlines()  # In these, 明天 was said on another day.
            if not (lines or kept):
                raise Refusal(f"#{number} 本来就没有备注。")
            noted = "\n".join(each if each in kept else self._pinned(each) for each in lines)
            self._set_note(number, noted, f"{verb} {ITEMS} 的备注")
        return self._receipt("label", f"已{verb} {ITEMS} 的备注", [number], detail=_shown(note) * bool(lines))

    def describe(self, number: int, text: str, category: str) -> Receipt:
        """The owner says what it is. That is its note, and betters what a classifier made of it."""
        with self._db.write():
            item = self._catalog.kept(number)
            changes: dict[str, Any] = {"note": _with_line(item.note, self._pinned(text))[:LONGEST_NOTE]}
            # A bill's title holds its amount.
            if not (item.owners_title or item.category == BILL or secrets.holds_secret(text)):
                changes |= {"title": clean_title(text) or item.title, "owners_title": True}
            if category and item.filed_by != FiledBy.OWNER:
                changes |= {"category": self._category(category), "filed_by": FiledBy.RULE}
            self.apply(f"给 {ITEMS} 加说明", {number: changes})
            after = self._catalog.get(number)
        detail = f"《{after.title}》" + _shown(text) * (after.title != text)
        return Receipt("label", f"已把这句话记到 {after.place}", (number,), detail, category=after.category)

    def delete(self, ids: Sequence[int]) -> Receipt:
        with self._db.write():
            numbers = _some(ids)
            kept = [number for number in numbers if not self._catalog.get(number).deleted_at]
            now = self._clock.time_of_deletion()
            self.apply(f"删除 {ITEMS}", {number: {"deleted_at": now} for number in kept})
        within = f"，{TRASH_DAYS} 天内可以"
        say = "比如说" if len(numbers) > 1 else "说"
        hint = Hint(f"{within}找回，{say}“恢复{numbers[0]}号”", f"{within}在回收站恢复")
        return self._receipt("delete", f"已删除 {ITEMS}", numbers, hint=hint)

    def restore(self, ids: Sequence[int]) -> Receipt:
        with self._db.write():
            numbers = _some(ids)
            for item in map(self._catalog.get, numbers):
                if (item.deleted_at or item.missing_at) and not is_there(item.path):
                    raise Refusal(f"#{item.id} 的文件已经不在了，恢复不了。再发一次原文件就能找回它。")
            self.apply(f"恢复 {ITEMS}", {number: {"deleted_at": None} for number in numbers})
        return self._receipt("delete", f"已恢复 {ITEMS}", numbers)

    def erase(self, ids: Sequence[int]) -> Receipt:
        """For good, from the trash or not. They pass through it, so that `/undo` says why it cannot help."""
        if self._catalog.files.is_away():
            raise Refusal("存档文件夹现在不在，没有清除。接上后再试。")
        if left := self._catalog.among(ids, true()):  # A replay finds none.
            self.delete(left)
        with self._db.write():
            if stuck := self._catalog.among(left, MOVING):
                raise Refusal(f"{listed(stuck)} 的文件现在动不了，还在回收站里，没有清除。请稍后再试。")
            self._erase(self._catalog.find(TRASHED, items.c.id.in_(left)))
        return Receipt("delete", f"已彻底清除 {ITEMS}", tuple(ids))

    def rename_category(self, old: str, new: str) -> Receipt:
        """Rename a category, or merge it into one that exists. Classifiers follow the new name."""
        with self._db.write():
            in_use = self._catalog.categories()
            renamed: dict[str, str] = self._db.get(RENAMED, {})
            source = same_category(old, in_use) or same_category(clean_category(old), in_use)
            if source is None:
                former = same_category(old, renamed)
                if former and renamed[former] == self._category(new):
                    return Receipt("move", f"【{former}】已经改成【{renamed[former]}】")
                raise Refusal(f"没有【{one_line(old, LONGEST_TITLE)}】这个分类。发 /categories 看看有哪些。")
            target = self._category(new)
            if target == source:
                target = clean_category(new)
            if target == source:
                raise Refusal(f"【{source}】已经叫这个名字了。")
            summary = f"把【{source}】{'并入' if target in in_use else '改名为'}【{target}】"
            members = self._catalog.find(FILED, items.c.category == source)
            onward = {
                name: target if now == source else now for name, now in renamed.items() if name != target
            }
            changes: dict[str, Fields] = {f"item:{each.id}": {"category": target} for each in members}
            changes[f"value:{RENAMED}"] = {"value": onward | {source: target}}
            self._journal.change(summary, changes, [each.id for each in members])
        return Receipt("move", f"已{summary}（{len(members)} 项）", category=target)

    def apply(self, summary: str, changes: Changes) -> None:
        """Make changes to items as one entry in the journal."""
        self._journal.change(
            summary, {f"item:{key}": values for key, values in changes.items()}, list(changes)
        )

    def moved(self, ids: Sequence[int], category: str) -> Receipt:
        return self._receipt("move", f"已移动 {ITEMS} →【{category}】", ids, category=category)

    def empty_trash(self) -> None:
        """Erase what has lain in the trash for its full time."""
        now = self._clock.now()
        if now is None or self._catalog.files.is_away():
            return
        expired = items.c.deleted_at < now - TRASH_DAYS * 86400
        while self._catalog.count(TRASHED, expired):
            with self._db.write():
                self._erase(self._catalog.find(TRASHED, expired, order=(), limit=20))

    def _erase(self, trashed: Sequence[Item]) -> None:
        for item in trashed:
            if item.path.is_relative_to(self._catalog.files.trash):
                item.path.unlink(missing_ok=True)
            self._catalog.erase(item.id)

    def _read(self, number: str) -> Fields | None:
        return next(map(vars, self._catalog.find(items.c.id == int(number))), None)

    def _write(self, number: str, values: Fields) -> None:
        is_unfiled = values.get("filed_by", "") is None  # It was moved before any classifier had its say.
        self._catalog.change(int(number), **values, **({"filed_at": None} if is_unfiled else {}))
        self._db.after_commit(lambda: self._catalog.files.apply_moves(int(number)))

    def _receipt(self, change: str, words: str, ids: Sequence[int], **more: Any) -> Receipt:
        titles = tuple(self._catalog.get(number).title for number in ids) if len(ids) <= MOST_TITLED else ()
        return Receipt(change, words, tuple(ids), titles=titles, **more)

    def _set_note(self, number: int, note: str, summary: str) -> None:
        if len(note) > LONGEST_NOTE:
            raise Refusal(f"备注太长（每项上限 {LONGEST_NOTE} 字），没有保存。")
        self.apply(summary, {number: {"note": note}})

    def _pinned(self, text: str) -> str:
        return pinned(text[:LONGEST_NOTE], self._zone) + text[LONGEST_NOTE:]

    def _kept(self, ids: Sequence[int]) -> list[int]:
        return [self._catalog.kept(number).id for number in _some(ids)]

    def _category(self, name: str) -> str:
        if not (category := self._catalog.category_for(name)):
            raise Refusal(f"“{one_line(name, LONGEST_TITLE)}”当不了分类名，换一个吧。")
        if len(category) == LONGEST_CATEGORY and category not in self._catalog.choices():
            _check_length("分类名", name, LONGEST_CATEGORY)
        return category


def _shown(note: str) -> str:
    return "" if secrets.holds_secret(note) else f"：{one_line(note, 60)}{'…' * (len(note) > 60)}"


def pinned(text: str, zone: tzinfo | None) -> str:
    """With the date after each word such as 明天. A password such as 今天真好 must stay as it is."""
    now, values = datetime.now(zone), iter(secrets.values_in(text := text.replace("\0", " "), wary=True))
    around = secrets.replaced(text, secrets.find(text, wary=True), lambda value: "\0").split("\0")
    return "".join(pin_days(each, now) + next(values, "") for each in around)


def _check_length(what: str, text: str, longest: int) -> None:
    """A classifier's names are cut to fit. The owner's are not, since the owner can choose what to drop."""
    if (length := len(one_line(text, len(text)))) > longest:
        raise Refusal(f"{what}太长（{length} 字，上限 {longest} 字），没有改。")


def _some(ids: Sequence[int]) -> list[int]:
    if not ids:
        raise Refusal("没有给出编号。")
    return list(dict.fromkeys(ids))


def _with_line(note: str, line: str) -> str:
    line = storable(line).strip()
    return note if f"\n{line}\n" in f"\n{note}\n" else f"{note}\n{line}".strip()
