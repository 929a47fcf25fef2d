"""Tools for the archive. Whatever came out of an image is `Foreign`; receipts hold none of it."""

from datetime import date
from typing import Annotated

from pydantic import Field

from kairos.archive import Archive, Hit, Scope
from kairos.archive.search.memos import LONGEST_ANSWER
from kairos.errors import Refusal
from kairos.tools.memos import disclosed
from kairos.tools.owner_requests import number_in
from kairos.tools.registry import Call, Done, Foreign, tool

Day = Annotated[str, Field(description="YYYY-MM-DD")]

_THIS_ONE = "这张"
_NAMING_ITEMS = (
    f"每项写一个：给了编号就只写数字；只说这张、它、刚发的，就写“{_THIS_ONE}”；否则写描述它的关键词，如“咖啡”"
)
_DELETING = f"删除存档里的图片或文件。{_NAMING_ITEMS}"
_CLEARING = f"清除或换掉某个存档的备注。{_NAMING_ITEMS}"


@tool()
def search_images(
    archive: Archive,
    call: Call,
    query: Annotated[str, Field(description="关键词或描述；留空则列出最近的")] = "",
    category: str = "",
    since: Day = "",
    until: Day = "",
    like: Annotated[int, Field(description="改为找和这个编号类似的")] = 0,
) -> str | Foreign:
    """在存档的图片、文件、网页和便签里搜索。"""
    scope = Scope(category, _day(since), _day(until), dated=True)
    hits = archive.similar(like) if like else archive.search(query, scope, loose=True)
    warnings = [f"⚠ {each}" for each in archive.troubles()]
    if not hits:
        unread = f"还有 {count} 项没读完，暂时搜不到。" if (count := archive.unread()) else ""
        categories = "、".join(archive.categories()) or "无"
        return "\n".join([f"没有找到。可以换个词或放宽范围。{unread}现有分类：{categories}", *warnings])
    lines = [_line(archive, call, hit) for hit in hits]
    text = "\n".join([*(each.text for each in lines), *warnings])
    return Foreign(text, secret=any(each.secret for each in lines))


def _line(archive: Archive, call: Call, hit: Hit) -> Foreign:
    if hit.item.secret:
        return disclosed(archive, call, hit.item, longest=LONGEST_ANSWER)
    day = archive.day_of(hit.item, dated=True)
    return Foreign(f"{hit.item.heading}{day} {'（只是相近）' * hit.close}{hit.snippet}")


@tool()
def view_image(
    archive: Archive, call: Call, id: int, question: str = "", pages: str = "", start: int = 0
) -> Foreign:
    """按编号查看图片或文件的内容，刚发来的也能看。长文档按 question 给段落，或按 pages（如 3-5）读。"""
    if (item := archive.get(id)).secret and not item.deleted_at:
        return disclosed(archive, call, item)
    # A range is read in order, unless the model itself has a question about it.
    if not question and (item.file_kind.is_picture or not pages):
        question = call.words
    return Foreign(archive.view(id, question, pages, start))


@tool(changes="move")
def move_image(archive: Archive, ids: list[int], category: str) -> Done:
    """把图片移到另一个分类，分类不存在会新建。"""
    return Done(archive.edit.move(ids, category))


@tool(changes="send")
def send_image(archive: Archive, call: Call, id: int, others: list[int] | None = None) -> Done:
    """把存档的图片或文件发给主人；给出 others 则拼成一张带编号的缩略图。"""
    return Done(archive.send_items([id, *(others or ())], key=call.key, route=call.route))


def _labelling(archive: Archive, call: Call, id: int, clear_note: bool) -> str | None:
    item = archive.get(id)
    if not (clear_note and item.note) or _are_requested(archive, call, _CLEARING, [id]):
        return None
    return f"清除 {item.place}的备注：\n{item.note}"


@tool(changes="label", approval=_labelling, replay="atomic")
def label_image(archive: Archive, id: int, title: str = "", note: str = "", clear_note: bool = False) -> Done:
    """给存档改标题、加备注；clear_note 先清掉旧备注。"""
    if not (title.strip() or note.strip() or clear_note):
        raise Refusal("title、note 和 clear_note 至少要给一个。")
    is_only_clearing = not (title.strip() or note.strip())
    receipts = []
    if clear_note and (is_only_clearing or archive.get(id).note):
        receipts.append(archive.edit.replace_note(id, note))
    elif note.strip():
        receipts.append(archive.edit.annotate(id, note))
    receipts += [archive.edit.retitle(id, title)] if title.strip() else []
    return Done(receipts)


def _deletion(archive: Archive, call: Call, ids: list[int], restore: bool) -> str | None:
    places = "、".join(archive.get(number).place for number in ids)
    if restore or not ids or _are_requested(archive, call, _DELETING, ids):
        return None
    return f"删除 {places}"


@tool(changes="delete", approval=_deletion)
def delete_image(archive: Archive, ids: list[int], restore: bool = False) -> Done:
    """把存档放进回收站；restore 为真则从回收站恢复。"""
    return Done(archive.edit.restore(ids) if restore else archive.edit.delete(ids))


@tool(changes="move")
def rename_category(archive: Archive, old: str, new: str) -> Done:
    """给分类改名；新名字已存在就是合并。"""
    return Done(archive.edit.rename_category(old, new))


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


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text.strip()[:10]) if text.strip() else None
    except ValueError:
        raise Refusal(f"看不懂日期“{text}”，要写成 YYYY-MM-DD。") from None
