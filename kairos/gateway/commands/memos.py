"""Commands for memos, and for the text of any item."""

import re

from kairos.archive import Archive
from kairos.errors import Refusal
from kairos.gateway.commands.archive import numbers_and_text, only_numbers
from kairos.gateway.commands.registry import Deferred, Request, command
from kairos.memory import Memory
from kairos.owner.receipts import Answer, Receipt
from kairos.text import relevance

_ARROW = re.compile(r"\s*(?:→|->)\s*")


@command("save", "便签", "记一下", "存一下", usage="内容")
def save(archive: Archive, request: Request) -> Answer:
    """记一条便签"""
    if not (text := request.text.strip() or request.quoted):
        raise Refusal("要记什么？比如：记一下：车位 B2-117")
    return archive.memos.save(text, key=request.key)


@command("append", "追加", usage="编号 内容")
def append(archive: Archive, request: Request) -> Answer:
    """往便签里加一行"""
    ids, text = numbers_and_text(request, "/append 9 周五带被子", most=1)
    return archive.memos.append(ids[0], text)


@command("edit", "改便签", usage="编号 [旧字 →] 新内容")
def edit(archive: Archive, request: Request) -> Answer:
    """改便签里的几个字，或换掉全文"""
    ids, text = numbers_and_text(request, "/edit 9 B2-117 → B3-021", most=1)
    parts = _ARROW.split(text, maxsplit=1)
    if len(parts) == 2 and "\n" not in parts[0]:
        return archive.memos.replace(ids[0], *parts)
    return archive.memos.rewrite(ids[0], text)


@command("lookup", "查便签", usage="关键词")
def lookup(archive: Archive, memory: Memory, request: Request) -> Answer:
    """在便签和记忆里查一件事"""
    if not (question := request.text.strip()):
        raise Refusal("要查什么？比如：/lookup 车位")
    memos = archive.memo_search.answers(question)
    lines = memory.lines_about(question)
    best = max([*(each.fit for each in memos), *(relevance.fit(question, each) for each in lines)], default=0)
    memos = [each for each in memos if each.fit == best]
    found = [f"{each.item.place}{each.text}" for each in memos]
    found += [f"记忆：{each}" for each in lines if relevance.fit(question, each) == best]
    if not found:
        raise Refusal(f"便签和记忆里都没有“{question[:30]}”。要在图片和文件里找，用 /find。")
    numbers = tuple(each.item.id for each in memos)
    return Receipt("", "", numbers, "\n".join(found), foreign=True, marked=False)


@command("text", "文字", usage="编号")
def text(archive: Archive, request: Request) -> Answer | Deferred:
    """把图片或文件里的文字发给我"""
    number, *others = only_numbers(request, "/text 9")
    if others:
        raise Refusal("一次只能发一项的文字，如：/text 9")

    def send() -> Answer:
        return archive.send_text(number, key=request.key, route=request.route)

    return Deferred(send) if archive.get(number).unread else send()
