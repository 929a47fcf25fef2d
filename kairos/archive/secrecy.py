"""Which items hold a secret, and when a model may read one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from kairos.archive.filing.local.memos import SECRET_MEMO, memo_title
from kairos.archive.kinds.memo import MEMO
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import UNCHECKED, UNREAD, Item, items
from kairos.db import Database
from kairos.owner.journal import Fields, Journal, Store
from kairos.owner.receipts import ITEMS, Receipt
from kairos.privacy import secrets
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.text.terms import ENOUGH, fit

if TYPE_CHECKING:
    from kairos.archive.contents import Contents

IS_SECRET = "里面像是有密码或号码，已标为保密：你问到它时，才会给模型看。"
_BATCH = 20
_SHORTEST_LABEL = 4
_NAMED_FOR_SECRETS = regex(
    r"(?:密码[本表]?|密钥|助记词|passwords?|身份证|护照|银行卡)(?:大全|清单|备份|汇总|[正反背]面|照片|扫描件)?[\W\d_]*$"
)
_LAST_IN_LINE = regex(r"(?<=\S)(?:[:：=] *|[ \t]+)([^\s:：=]{3,}) *$", re.MULTILINE)
_POINTING = regex("[这那][条个张份]|它|便签|刚|[上里]面|图|照片|文件")


def check(catalog: Catalog, item: Item, text: str) -> None:
    """Tell the gate what is secret in an item with this text, and keep that out of its labels."""
    is_memo, name = item.file_kind is MEMO, "" if item.file_kind.is_address else PurePath(item.name).stem
    is_named = bool(_NAMED_FOR_SECRETS.search(fold(name)))
    # A page that anyone can fetch holds no secret of the owner's.
    whole = "" if item.file_kind.is_address else f"{name}。\n{text}" if name else text
    values = secrets.values_in(whole, wary=is_memo or is_named)
    if is_named and secrets.speaks_of_password(name) and len(text) <= secrets.SHORT_LIST:
        values += _LAST_IN_LINE.findall(text)  # In a list of passwords, one may be any words.
    catalog.gate.learn(secrets.values_in(item.note, wary=is_memo))
    is_secret = bool(values or is_named) if item.marked_secret is None else item.marked_secret
    if is_secret:
        catalog.gate.learn(values + (_all_that_tells(item, text) if item.marked_secret else []))
    elif item.marked_secret is False:
        catalog.gate.unlearn(values)
    changes: dict[str, Any] = {"secret": is_secret}
    if is_secret:
        changes |= catalog.without_secrets(item)
    if is_memo and not item.owners_title and (item.marked_secret or not item.unchecked):
        changes["title"] = SECRET_MEMO if item.marked_secret else memo_title(text)
    catalog.mark_checked(item, {key: value for key, value in changes.items() if getattr(item, key) != value})


def _all_that_tells(item: Item, text: str) -> list[str]:
    """Of an item that the owner marked: what may turn up in a list, or in the conversation."""
    if item.file_kind is MEMO:
        return [line for each in text.splitlines() if len(line := each.strip()) > 1]
    return [each for each in (item.title, item.summary) if len(each) >= _SHORTEST_LABEL]


def is_meant(item: Item, words: str, pointed_at: Sequence[int]) -> bool:
    """Whether the owner's words name this very item. Neither a model nor a page can ask for it."""
    number = rf"(?:#|便签|图片?|文件){item.id}(?!\d)|(?<![\d月]){item.id}号"
    is_pointed_at = item.id in pointed_at and _POINTING.search(fold(words))
    return bool(is_pointed_at or re.search(number, fold(words).replace(" ", "")))


@dataclass
class Secrecy:
    _db: Database
    _catalog: Catalog
    _contents: "Contents"
    _journal: Journal
    details_of: Callable[[int], list[str]] = lambda number: []
    """What other parts have read out of an item and show in their lists, such as a bill's seller."""

    def __post_init__(self) -> None:
        self._journal.keep("secrecy", Store(self._read, self._write))

    def mark(self, ids: Sequence[int], on: bool) -> Receipt:
        words = f"把 {ITEMS} 标为保密" if on else f"取消 {ITEMS} 的保密"
        with self._db.write():
            numbers = tuple(self._catalog.kept(number).id for number in dict.fromkeys(ids))
            self._journal.change(words, {f"secrecy:{each}": {"marked": on} for each in numbers}, numbers)
        return Receipt("label", f"已{words}", numbers, "：你点名问它时，才会给模型看。" * on)

    def checked(self, item: Item, *, may_wait: bool = False) -> Item:
        """Without `may_wait`, an item that is not read yet stays unchecked."""
        if item.unread and may_wait:
            self._contents.read(item.id, urgent=True)
        elif item.unchecked and not item.unread:
            self._check(item.id)
        return self._catalog.get(item.id) if item.stays_home else item

    def may_be_read(self, item: Item, words: str, pointed_at: Sequence[int]) -> bool:
        """Whether a model may have its text, in which the gate still hides what it knows to be secret."""
        if not item.secret or is_meant(item, words, pointed_at):
            return True
        is_covered = item.file_kind is MEMO or not item.marked_secret
        return is_covered and fit(words, f"{item.title}\n{self._contents.text(item.id)}") >= ENOUGH

    def hide_details(self, number: int) -> None:
        """To be called when they change."""
        if self._catalog.get(number).marked_secret:
            self._catalog.gate.learn(self._details(number))

    def step(self) -> float | None:
        """For the items that an earlier release filed, newest first."""
        waiting = self._catalog.find(UNCHECKED, ~UNREAD, order=[items.c.id.desc()], limit=_BATCH)
        for item in waiting:
            self._check(item.id)
        return 0 if waiting else None

    def _check(self, number: int) -> None:
        with self._db.write(sync=False):
            check(self._catalog, self._catalog.get(number), self._contents.text(number))
            self.hide_details(number)

    def _details(self, number: int) -> list[str]:
        return [each for each in self.details_of(number) if len(each) >= _SHORTEST_LABEL]

    def _read(self, number: str) -> Fields | None:
        found = self._catalog.find(items.c.id == int(number))
        return {"marked": found[0].marked_secret} if found else None

    def _write(self, number: str, values: Fields) -> None:
        if (item := self._catalog.get(int(number))).marked_secret:
            self._catalog.gate.unlearn(
                _all_that_tells(item, self._contents.text(item.id)) + self._details(item.id)
            )
        self._catalog.change(item.id, marked_secret=values["marked"])
        self._check(item.id)
