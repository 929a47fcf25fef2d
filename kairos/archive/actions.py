"""Changing archive items and memos."""

from typing import Any

from kairos.archive.editing import ERASING
from kairos.archive.facade import Archive
from kairos.archive.rule_sentences import is_about_filing
from kairos.archive.storage.items import FiledBy
from kairos.errors import Refusal
from kairos.owner import Owner, Receipt
from kairos.text.patterns import regex
from kairos.tools.arguments import ItemId, ItemIds, Numbered
from kairos.tools.owner_requests import number_in
from kairos.tools.registry import Call, Done, Request, Slash, covering, tool
from kairos.tools.slash import Mismatch, Typed, in_order

_THIS_ONE = "这张"
_SECONDS_TO_CONFIRM = 600.0
_NAMING_ITEMS = (
    f"每项写一个：给了编号就只写数字；只说这张、它、刚发的，就写“{_THIS_ONE}”；否则写描述它的关键词，如“咖啡”"
)
_DELETING = f"删除存档里的图片或文件。{_NAMING_ITEMS}"
_CLEARING = f"清除或换掉某个存档的备注。{_NAMING_ITEMS}"
_EARLIER_ONES = regex("[之以先]前|原[来先]|已[经有]|[旧老]的|都|全|一起|所有|规则")
_PICKS_ITEMS = regex(r"\d|[这那][一两二三几]?[张份个]")
_ARROW = regex(r"\s*(?:→|->)\s*")
# The 到 of 到期提醒 is part of the name.
_TOWARDS = regex(r"^(?:→|->|[移挪放]?到(?![期货账帐店访站付])|to\s)\s*")
# Any digit or numeral near the start may be a number that was mistyped, which must not move another item.
_STARTS_NUMBERED = regex(r"\W*(?:[#＃]|\D{0,2}\d|第|[一二两三四五六七八九十]+[号张]|[这那][两几些])")
_NUMBERS_LAST = regex(r"([^\d\s#＃]+)\s++([#＃]?\d[\d\s#＃,，、~～号-]*)")


def _items_and_category(archive: Archive, typed: Typed) -> dict[str, Any]:
    if (
        (turned := _NUMBERS_LAST.fullmatch(typed.text))
        and typed.text not in archive.catalog.choices()
        and typed.latest
    ):
        typed = Typed(f"{turned[2]} {turned[1]}")
    if typed.latest and typed.text and not _STARTS_NUMBERED.match(typed.text):
        ids, name = list(typed.latest()), typed.text
    else:
        ids, name = typed.numbers(Numbered(of_items=True))
    if not (ids and name):
        raise Mismatch("编号后面还缺分类。" if ids else "缺少编号。")
    return {"ids": ids, "category": name if name in archive.catalog.choices() else _TOWARDS.sub("", name)}


@tool(
    changes="move",
    model="move_image",
    slash=Slash("move 移动", "[编号…] 分类", "9 代码笔记", split=_items_and_category),
)
def move(archive: Archive, call: Call, ids: ItemIds, category: str) -> Receipt:
    """移到另一个分类，分类不存在会新建。"""
    # Whoever says 之前的都挪过去 has judged no single item, so the next rule may move them again.
    is_wholesale = _EARLIER_ONES.search(call.words) and not _PICKS_ITEMS.search(call.words)
    is_by_rule = is_wholesale and any(is_about_filing(e) for e in archive.core().split("\n") if category in e)
    return archive.edit.move(ids, category, FiledBy.RULE if is_by_rule else FiledBy.OWNER)


@tool(changes="label", model=False, slash=Slash("title 标题", "编号 标题", "9 十二月房租"))
def retitle(archive: Archive, id: ItemId, title: str) -> Receipt:
    """改标题"""
    return archive.edit.retitle(id, title)


@tool(changes="label", model=False, slash=Slash("note 备注", "编号 内容", "9 已报销"))
def annotate(archive: Archive, id: ItemId, note: str) -> Receipt:
    """给存档加备注"""
    return archive.edit.annotate(id, note)


def _clearing(archive: Archive, call: Call, id: int) -> str | None:
    item = archive.get(id)
    if not item.note or _are_requested(archive, call, _CLEARING, [id]):
        return None
    return f"清除 {item.place}的备注：\n{item.note}"


@tool(changes="label", model=False, approval=_clearing)
def replace_note(archive: Archive, id: ItemId, note: str = "") -> Receipt:
    return archive.edit.replace_note(id, note)


@covering(changes="label")
def label_image(
    archive: Archive, id: ItemId, title: str = "", note: str = "", clear_note: bool = False
) -> list[Request]:
    """给存档改标题、加备注；clear_note 先清掉旧备注。"""
    title, note = title.strip(), note.strip()
    if not (title or note or clear_note):
        raise Refusal("title、note 和 clear_note 至少要给一个。")
    titling = [retitle(id=id, title=title)] if title else []
    if clear_note and (archive.get(id).note or not (title or note)):
        return [*titling, replace_note(id=id, note=note)]
    return [*titling, annotate(id=id, note=note)] if note else titling


def _deletion(archive: Archive, call: Call, ids: list[int]) -> str | None:
    places = "、".join(archive.get(number).place for number in ids)
    return None if _are_requested(archive, call, _DELETING, ids) else f"删除 {places}"


@tool(changes="delete", model=False, approval=_deletion, slash=Slash("delete 删除", "编号…", "9"))
def delete(archive: Archive, ids: ItemIds) -> Done:
    """把存档放进回收站"""
    return Done(archive.edit.delete(ids), "要马上彻底清除，得主人自己发 /erase 编号。")


@tool(changes="delete", model=False, slash=Slash("restore 恢复", "编号…", "9"))
def restore(archive: Archive, ids: ItemIds) -> Receipt:
    """从回收站恢复"""
    return archive.edit.restore(ids)


@tool(model=False, replay="atomic", slash=Slash("erase 彻底删除", "编号…", "9"))
def erase(archive: Archive, owner: Owner, call: Call, ids: ItemIds) -> Receipt:
    """彻底清除，不留在回收站"""
    lines = [*(archive.get(number).heading for number in ids), *archive.edit.effects_of_erasing(ids)]
    text = "\n".join(["要彻底清除吗？之后找不回来。聊天记录和以前的备份不受影响。", *lines])
    number = owner.questions.open(ERASING, text, ids, route=call.route, lifetime=_SECONDS_TO_CONFIRM)
    detail = f"{text}\n回复 好 / 不（或 /yes {number}、/no {number}）"
    return Receipt("", "", tuple(ids), detail, foreign=True, marked=False, question=number)


@covering(changes="delete")
def delete_image(ids: ItemIds, restore: bool = False) -> list[Request]:
    """把存档放进回收站；restore 为真则从回收站恢复。"""
    return [_DELETIONS[restore](ids=ids)]


_DELETIONS = {False: delete, True: restore}


def _old_and_new(archive: Archive, typed: Typed) -> dict[str, Any]:
    names = _ARROW.split(typed.text) if _ARROW.search(typed.text) else typed.text.split()
    if (item := typed.numbers(Numbered(1)))[0] and names[0] not in archive.catalog.choices():
        raise Refusal(f"这个命令是给分类改名的，没有改。改标题请发：/title {item[0][0]} 新标题")
    if len(names) != 2:
        raise Mismatch("名字里有空格，就用 → 隔开新旧两个。")
    return {"old": names[0], "new": names[1]}


@tool(
    changes="move",
    slash=Slash("rename 改名 merge 合并", "旧分类 新分类", "票据账单 报销", split=_old_and_new),
)
def rename_category(archive: Archive, old: str, new: str) -> Receipt:
    """给分类改名；新名字已存在就是合并。"""
    return archive.edit.rename_category(old, new)


@tool(
    changes="label",
    model=False,
    slash=[
        Slash("secret 保密", "编号…", "9", given={"on": True}),
        Slash("unsecret 不保密 取消保密", "编号…", "9", given={"on": False}),
    ],
)
def keep_secret(archive: Archive, ids: ItemIds, on: bool = True) -> Receipt:
    """标为保密，或取消保密"""
    return archive.secrecy.mark(ids, on)


@tool(changes="label", model=False)
def read_again(archive: Archive, id: ItemId) -> Receipt:
    return archive.read_again(id)


def _text_or_quote(typed: Typed) -> dict[str, Any]:
    return {"text": typed.text or typed.quoted_text}


@tool(changes="label", model=False, slash=Slash("save 便签 记一下 存一下", "内容", split=_text_or_quote))
def add_memo(archive: Archive, call: Call, text: str = "") -> Done:
    """记一条便签"""
    if not text.strip():
        raise Refusal("要记什么？比如：记一下：车位 B2-117")
    return Done(archive.memos.save(text, key=call.key, route=call.route, is_dictated=True))


@tool(changes="label", model=False, slash=Slash("append 追加", "编号 内容", "9 周五带被子"))
def append_memo(archive: Archive, id: ItemId, text: str) -> Receipt:
    """往便签里加一行"""
    return archive.memos.append(id, text)


def _memo_and_words(typed: Typed) -> dict[str, Any]:
    arguments = in_order(edit_memo, typed, {"old": ""})
    parts = _ARROW.split(arguments["text"], maxsplit=1)
    return arguments | ({"old": parts[0], "text": parts[1]} if parts[1:] and "\n" not in parts[0] else {})


@tool(
    changes="label",
    model=False,
    slash=Slash("edit 改便签", "编号 [旧字 →] 新内容", "9 B2-117 → B3-021", split=_memo_and_words),
)
def edit_memo(archive: Archive, id: ItemId, text: str, old: str | None = None) -> Receipt:
    """改便签里的几个字，或换掉全文"""
    memos = archive.memos
    return memos.rewrite(id, text) if old is None else memos.replace(id, old, text)


@covering(changes="label")
def save_memo(text: str, id: int = 0, replaces: str = "") -> list[Request]:
    """把原话存成便签，密码也行；个人事实用 remember。给 id 是追加，再给 replaces 是替换那几个字。"""
    if not id:
        return [add_memo(text=text)]
    return [edit_memo(id=id, text=text, old=replaces) if replaces else append_memo(id=id, text=text)]


def _are_requested(archive: Archive, call: Call, action: str, ids: list[int]) -> bool:
    if not call.tainted:
        return True
    named = {number for request in call.requests(action) for number in _items_meant(archive, call, request)}
    return named.issuperset(ids)


def _items_meant(archive: Archive, call: Call, request: str) -> tuple[int, ...]:
    """A description that fits several items means none of them for sure."""
    if request == _THIS_ONE:
        return call.pointed_at
    if number := number_in(request):
        return (number,)
    hits = archive.search(request, limit=2)
    return (hits[0].item.id,) if len(hits) == 1 else ()
