"""The actions that find and show archive items. For a model, whatever came out of an item is `Foreign`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from kairos.archive import Archive, Hit, Item, Scope
from kairos.archive.search.exact import LONGEST_QUERY
from kairos.archive.secrecy import is_meant
from kairos.config import Settings
from kairos.errors import Refusal
from kairos.owner import Receipt, Route
from kairos.text.folding import fold
from kairos.tools.arguments import ItemId, ItemIds, Number, Period
from kairos.tools.outputs import Output
from kairos.tools.registry import Call, Foreign, Request, Slash, covering, tool
from kairos.tools.slash import Mismatch, Typed
from kairos.when import periods
from kairos.when.days import date_in_words

_WITHHELD = "（保密。主人没有问到它，内容不给你看；请主人说出编号再问，或者发 /get {}）"
_LONGEST_SECRET = 300
_MOST_LISTED = 30
_MOST_FOUND = 9
_MOST_CLOSE = 5


def _words_and_filters(archive: Archive, settings: Settings, typed: Typed) -> dict[str, Any]:
    """An `@` word that names neither a category nor a period is searched for as it is."""
    if not typed.text:
        raise Mismatch("要找什么？")
    categories = {fold(each).replace(" ", ""): each for each in reversed([*archive.catalog.choices()])}
    filters: dict[str, Any] = {}

    def take(word: re.Match[str]) -> str:
        name = fold(word[1]).strip("【】,。")
        if category := categories.get(name):
            filters["category"] = category
        elif periods.named(name, datetime.now(settings.zone)):
            filters.update(since=name, until=name)
        else:
            return word[0]
        return " "

    # The search refuses a longer one, so its words are not worth reading.
    query = (
        typed.text if len(typed.text) > 2 * LONGEST_QUERY else re.sub(r"[@＠]([^\s@＠]+)", take, typed.text)
    )
    return {"query": query.strip(), **filters}


@tool(
    model="search_images",
    secrets="keep",
    slow=True,
    slash=Slash("find 找 搜索", "关键词 [@分类] [@上周]", "发票 @上周", split=_words_and_filters),
)
def find(
    archive: Archive,
    call: Call,
    query: Annotated[str, Field(description="关键词或描述；留空则列出最近的")] = "",
    category: str = "",
    since: Period = None,
    until: Period = None,
    like: Annotated[int, Field(description="改为找和这个编号类似的")] = 0,
    saved: Annotated[bool, Field(description="按存入日期")] = False,
) -> Output:
    """在存档的图片、文件、网页和便签里搜索。

    日期如 2026-03-15、上周。"""
    scope = Scope(category, since.since if since else None, until.until if until else None, dated=not saved)
    unknown = next((word for word in query.split() if word[0] in "@＠"), "")
    limit = (_MOST_FOUND if call.by_owner or query else _MOST_LISTED) + 1
    hits = (
        archive.similar.find(like) if like else archive.search(query, scope, limit=limit, loose=not unknown)
    )
    if (day := scope.since) and day == scope.until and not (saved or like) and all(e.close for e in hits):
        # 3月15日的纪要 may have been sent on any day.
        written = archive.search(f"{query} {day}".strip(), Scope(category), limit=limit, loose=False)
        hits = [each for each in written if not each.close] or hits
    warnings = [f"⚠ {each}" for each in archive.troubles()]
    if not hits:
        return "\n".join([_nothing_found(archive, call, unknown), *warnings])
    warnings += filter(None, [archive.gaps()]) if query and hits[0].close else []
    if not call.by_owner:
        more = ["（可能还有更多，缩小范围再查）"] * (len(hits) == limit)
        return Foreign("\n".join([*(_for_model(archive, call, hit) for hit in hits), *more, *warnings]))
    exact = [hit for hit in hits if not hit.close]
    shown, rows = [*exact, *[hit for hit in hits if hit.close][:_MOST_CLOSE]][:_MOST_FOUND], []
    for position, hit in enumerate(shown):
        if position == len(exact):
            rows.append("这些只是相近：" if exact else "没有完全对上的，这些比较相近：")
        rows += [_line(archive, hit.item, dated=True), "" if hit.snippet in hit.item.title else hit.snippet]
    if len(exact) > _MOST_FOUND:
        rows.append("还有更多。加个关键词，或者 @分类、@上周，可以缩小范围。")
    return _listing(archive, call, [*rows, *warnings], [hit.item for hit in shown])


@tool(model=False, slow=True, slash=Slash("similar 类似 相似", "编号", "9"))
def similar(archive: Archive, call: Call, id: ItemId) -> Receipt | str:
    """找和它类似的存档"""
    if not (found := [hit.item for hit in archive.similar.find(id, limit=_MOST_FOUND)]):
        return f"没有和 #{id} 类似的。"
    return _listing(
        archive, call, [f"和 #{id} 类似的：", *(_line(archive, e, dated=True) for e in found)], found
    )


@tool(model=False, slash=Slash("recent 最近", "[数量] [分类]"))
def recent(archive: Archive, call: Call, count: Number = 0, category: str = "") -> Receipt | str:
    """最近存的"""
    found = archive.browse(Scope(category.lstrip("@＠")), limit=min(count or _MOST_FOUND, _MOST_LISTED))
    if not found:
        return "这里还没有存档。发一张图给我试试。"
    return _listing(archive, call, [_line(archive, item) for item in found], found)


@tool(model=False, slash="categories 分类")
def categories(archive: Archive) -> str:
    """各分类和数量"""
    lines = [f"【{name}】{count}" for name, count in archive.categories().items()]
    return "\n".join(lines) or "还没有存档。发一张图给我试试。"


def _nothing_more(typed: Typed) -> dict[str, Any]:
    if typed.text or typed.quoted:
        raise Mismatch
    return {}


@tool(model=False, slash=Slash("restore 恢复", split=_nothing_more))
def trash(archive: Archive) -> Receipt:
    """看回收站"""
    trashed = archive.browsing.trash(_MOST_LISTED)
    text = "\n".join(item.heading for item in trashed) or "回收站是空的。"
    return Receipt("", text, tuple(item.id for item in trashed), marked=False)


@tool()
def view_image(
    archive: Archive, call: Call, id: ItemId, question: str = "", pages: str = "", start: int = 0
) -> Foreign:
    """看存档的图片或文件。长文档按 question 给段落，或按 pages（如 3-5）读。"""
    item = archive.secrecy.checked(archive.get(id), may_wait=True)
    if not archive.secrecy.may_be_read(item, call.words, call.pointed_at):
        return Foreign(item.heading + _WITHHELD.format(id))
    # A range is read in order, unless the model itself has a question about it.
    if not question and (item.file_kind.is_picture or not pages):
        question = call.words
    return Foreign(
        archive.view(id, question, pages, start, is_meant=is_meant(item, call.words, call.pointed_at))
    )


@tool(changes="send", model=False, slash=Slash("get 发我", "编号", "9"))
def send_items(archive: Archive, call: Call, ids: ItemIds) -> Receipt:
    """把存档发给我"""
    return archive.display.send(ids, key=call.key, route=call.route)


@covering(changes="send")
def send_image(id: ItemId, others: list[int] | None = None) -> list[Request]:
    """把存档的图片或文件发给主人；有 others 则拼成缩略图。"""
    return [send_items(ids=[id, *(others or ())])]


@tool(model=False, slow=True, slash=Slash("text 文字", "编号", "9"))
def send_text(archive: Archive, call: Call, id: ItemId) -> Receipt:
    """把图片或文件里的文字发给我"""
    return archive.display.send_text(id, key=call.key, route=call.route)


def described(archive: Archive, query: str, scope: Scope, limit: int) -> list[Item]:
    """For a request that acts on what it describes, so nothing that is merely close."""
    hits = archive.search(query, scope, limit=limit)
    if hits or scope.category or len(query) < 2:
        return [hit.item for hit in hits]
    # A screenshot of code does not say 代码, but its category does.
    named = [each for each in archive.categories() if fold(query) in fold(each)]
    return archive.browse(replace(scope, category=named[0]), limit=limit) if len(named) == 1 else []


def _nothing_found(archive: Archive, call: Call, unknown_filter: str) -> str:
    if not call.by_owner:
        known = "、".join(archive.categories()) or "无"
        return f"没有找到。可以换个词或放宽范围。{archive.gaps()}现有分类：{known}"
    advice = f"{unknown_filter} 不是分类，也不是日期。分类见 /categories，日期如 @上周、@12月。"
    return f"没有找到。{advice if unknown_filter else ''}{archive.gaps()}"


def _for_model(archive: Archive, call: Call, hit: Hit) -> str:
    item, shown = archive.secrecy.checked(hit.item), hit.snippet
    if not archive.secrecy.may_be_read(item, call.words, call.pointed_at):
        shown = _WITHHELD.format(item.id)
    elif item.secret:  # A snippet could cut a secret in two.
        text = archive.gate.hidden(archive.text(item.id)[: 10 * _LONGEST_SECRET])
        shown = text[:_LONGEST_SECRET] + "…" * (len(text) > _LONGEST_SECRET)
    return f"{item.heading}{archive.browsing.day_of(item, dated=True)} {'（只是相近）' * hit.close}{shown}"


def _line(archive: Archive, item: Item, *, dated: bool = False) -> str:
    return item.heading + date_in_words(archive.browsing.day_of(item, dated=dated), archive.browsing.today())


def _listing(archive: Archive, call: Call, lines: Sequence[str], found: Sequence[Item]) -> Receipt:
    """The pictures among `found` are sent in one go. If that fails, the list still stands."""
    images = [item.id for item in found if item.file_kind.is_picture]
    try:
        if images and call.route is not Route.TERMINAL:
            archive.display.send(images, key=call.key, route=call.route)
    except Refusal as refusal:
        lines = [*lines, f"图片没发出去：{refusal}"]
    return Receipt("", "\n".join(filter(None, lines)), tuple(item.id for item in found), marked=False)
