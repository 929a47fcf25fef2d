"""Commands for the archive. Quoting a receipt or an image stands for its number."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from kairos.archive import Archive, Item, Scope
from kairos.archive.search.exact import LONGEST_QUERY
from kairos.errors import Refusal
from kairos.gateway.commands.registry import MOST_NUMBERS, Request, command
from kairos.owner import Route
from kairos.owner.receipts import Answer, Receipt
from kairos.text.folding import fold
from kairos.when import past

_MOST_LISTED = 30
_MOST_FOUND = 9
_MOST_CLOSE = 5
_PERIOD = re.compile(r"([0-9]{4})年?(?:[-/.]?([0-9]{1,2})月?(?:[-/.]?([0-9]{1,2})[日号]?)?)?")
_YEARLESS = re.compile(r"([0-9]{1,2})(?:月|[-/.](?=[0-9]))(?:[0-9]{1,2}[日号]?)?")
# The 到 of 到期提醒 is part of the name.
_TOWARDS = re.compile(r"^(?:→|->|[移挪放]?到(?![期货账帐店访站付])|to\s)\s*")
# Numbers that run into Chinese, as in `9到报销` or `9,10报销`, but not in `12月账单` or `9 3-5岁绘本`.
_THEN_WORDS = r"号?(?![年月日号元]|[到至]\d)(?=[一-鿿【→])"
_ONE_RUNS_ON = re.compile(rf"^[#＃]?\d+{_THEN_WORDS}")
_MANY_RUN_ON = re.compile(
    rf"^[#＃]?\d+(?:(?:\s*[,，、#＃][\s#＃]*|[~～－到至-][#＃]?)\d+)*{_THEN_WORDS}|^[\s\d]*\d号?(?=到\D)"
)
_RANGE = re.compile(r"([\s\d,，、#＃]*?)(?<!\d)(\d{1,7})[~～－到至-][#＃]?(\d{1,7})(?=$|[\s,，、])")
_LONGEST_RANGE = 500
# Any digit or numeral near the start may be a number that was mistyped, which must not move another item.
_STARTS_NUMBERED = re.compile(r"\W*(?:[#＃]|\D{0,2}\d|第|[一二两三四五六七八九十]+[号张]|[这那][两几些])")


@command("find", "找", "搜索", usage="关键词 [@分类] [@上周]")
def find(archive: Archive, request: Request) -> Answer:
    """搜索存档"""
    if not request.text.strip():
        raise Refusal("要找什么？例如：/find 发票 @上周")
    query, scope = _filters(archive, request.text)
    hits = archive.search(query, scope, limit=_MOST_FOUND + 1, loose=not _unknown_filter(query))
    warnings = [f"⚠ {each}" for each in archive.troubles()]
    if not hits:
        count = max(archive.unread(), archive.sight.state().unseen if archive.sight.is_ready else 0)
        unread = f"还有 {count} 项没读完，稍后再搜一次。" if count else ""
        return "\n".join([f"没有找到。{_advice(query)}{unread}", *warnings])
    exact = [hit for hit in hits if not hit.close]
    shown = [*exact, *[hit for hit in hits if hit.close][:_MOST_CLOSE]][:_MOST_FOUND]
    lines = []
    for position, hit in enumerate(shown):
        if position == len(exact):
            lines.append("这些只是相近：" if exact else "没有完全对上的，这些比较相近：")
        lines += [_line(archive, hit.item, dated=True), "" if hit.snippet in hit.item.title else hit.snippet]
    if len(exact) > _MOST_FOUND:
        lines.append("还有更多。加个关键词，或者 @分类、@上周，可以缩小范围。")
    found = [hit.item for hit in shown]
    return _listing([*lines, *warnings, _show(archive, request, found)], found)


@command("similar", "类似", "相似", usage="编号")
def similar(archive: Archive, request: Request) -> Answer:
    """找和它类似的存档"""
    number, *others = only_numbers(request, "/similar 9")
    if others:
        raise Refusal("一次只能找和一项类似的，如：/similar 9")
    found = [hit.item for hit in archive.similar(number, limit=_MOST_FOUND)]
    if not found:
        return f"没有和 #{number} 类似的。"
    lines = [f"和 #{number} 类似的：", *(_line(archive, item, dated=True) for item in found)]
    return _listing([*lines, _show(archive, request, found)], found)


@command("recent", "最近", usage="[数量] [分类]")
def recent(archive: Archive, request: Request) -> Answer:
    """最近存的"""
    counts, category = request.numbers(1)
    limit = min(counts[0], _MOST_LISTED) if counts and counts[0] else 9
    found = archive.browse(Scope(category.lstrip("@＠")), limit=limit)
    if not found:
        return "这里还没有存档。发一张图给我试试。"
    return _listing([*(_line(archive, item) for item in found), _show(archive, request, found)], found)


@command("categories", "分类")
def categories(archive: Archive) -> str:
    """各分类和数量"""
    lines = [f"【{name}】{count}" for name, count in archive.categories().items()]
    return "\n".join(lines) or "还没有存档。发一张图给我试试。"


@command("get", "发我", usage="编号")
def get(archive: Archive, request: Request) -> Answer:
    """把存档发给我"""
    return archive.send_items(only_numbers(request, "/get 9"), key=request.key, route=request.route)


@command("move", "移动", usage="[编号…] 分类")
def move(archive: Archive, request: Request) -> Answer:
    """移到另一个分类；不带编号就是最新的一项"""
    if (
        request.latest
        and request.text.strip()
        and not request.about
        and not _STARTS_NUMBERED.match(request.text)
    ):
        request = replace(request, about=tuple(request.latest()))
    ids, category = numbers_and_text(request, "/move 9 代码笔记")
    return archive.edit.move(ids, category if category in archive.choices() else _TOWARDS.sub("", category))


@command("title", "标题", usage="编号 标题")
def title(archive: Archive, request: Request) -> Answer:
    """改标题"""
    ids, text = numbers_and_text(request, "/title 9 十二月房租", most=1)
    return archive.edit.retitle(ids[0], text)


@command("note", "备注", usage="编号 内容")
def note(archive: Archive, request: Request) -> Answer:
    """给存档加备注"""
    ids, text = numbers_and_text(request, "/note 9 已报销", most=1)
    return archive.edit.annotate(ids[0], text)


@command("delete", "删除", usage="编号…")
def delete(archive: Archive, request: Request) -> Answer:
    """把存档放进回收站"""
    return archive.edit.delete(only_numbers(request, "/delete 9"))


@command("restore", "恢复", usage="[编号…]")
def restore(archive: Archive, request: Request) -> Answer:
    """从回收站恢复；不带编号则查看回收站"""
    if request.text.strip() or request.about:
        return archive.edit.restore(only_numbers(request, "/restore 9"))
    trashed = archive.trash(_MOST_LISTED)
    return _listing([item.heading for item in trashed] or ["回收站是空的。"], trashed)


@command("rename", "改名", "merge", "合并", usage="旧分类 新分类")
def rename(archive: Archive, request: Request) -> Answer:
    """给分类改名，或并入另一个"""
    names = re.split("→|->", request.text) if re.search("→|->", request.text) else request.text.split()
    if len(names) != 2:
        raise Refusal("写法如：/rename 票据账单 报销。名字里有空格，就用 → 隔开新旧两个。")
    return archive.edit.rename_category(names[0].strip(), names[1].strip())


def matches(archive: Archive, text: str, limit: int) -> list[Item]:
    """For a request that acts on what it describes, so nothing that is merely close."""
    query, scope = _filters(archive, text)
    hits = archive.search(query, scope, limit=limit)
    if hits or scope.category or len(query) < 2:
        return [hit.item for hit in hits]
    # A screenshot of code does not say 代码, but its category does.
    named = [each for each in archive.categories() if fold(query) in fold(each)]
    return archive.browse(replace(scope, category=named[0]), limit=limit) if len(named) == 1 else []


def _listing(lines: Sequence[str], found: Sequence[Item]) -> Receipt:
    return Receipt("", "\n".join(filter(None, lines)), tuple(item.id for item in found), marked=False)


def _line(archive: Archive, item: Item, *, dated: bool = False) -> str:
    day = archive.day_of(item, dated=dated)
    year = "" if day.year == archive.today().year else f"{day.year}年"
    return f"{item.heading}{year}{day.month}月{day.day}日"


def _show(archive: Archive, request: Request, found: Sequence[Item]) -> str:
    """Send the pictures among `found` in one go. Returns why not, if that fails: the list still stands."""
    images = [item.id for item in found if item.file_kind.is_picture]
    try:
        if images and request.route is not Route.TERMINAL:
            archive.send_items(images, key=request.key, route=request.route)
    except Refusal as refusal:
        return f"图片没发出去：{refusal}"
    return ""


def _numbers(request: Request, example: str, most: int | None = None) -> tuple[list[int], str]:
    # Under a quote, digits that run into words are part of them.
    run_on = _ONE_RUNS_ON if most else _MANY_RUN_ON
    text = request.text if request.about else run_on.sub(r"\g<0> ", request.text)
    ids, rest = replace(request, text=text if most else _spelled_out(text)).numbers(most)
    if ids:
        return ids, rest
    if len(request.about) > 1:
        raise Refusal(f"引用的消息里有好几项，请写上编号，如：{example}")
    if not request.about:
        raise Refusal(f"缺少编号。写法如：{example}")
    return list(request.about), rest


def _spelled_out(text: str) -> str:
    """`3-5 报销` as `3 4 5 报销`."""
    pieces: list[str] = []
    position = 0
    # Past `MOST_NUMBERS` the command is refused, so the rest need not be spelled out.
    while len(pieces) <= MOST_NUMBERS and (span := _RANGE.match(text, position)):
        first, last = int(span[2]), int(span[3])
        if not 0 < last - first < _LONGEST_RANGE:
            break
        pieces += [f"{span[1]}{first}", *(f" {number}" for number in range(first + 1, last + 1))]
        position = span.end()
    return "".join(pieces) + text[position:]


def numbers_and_text(request: Request, example: str, most: int | None = None) -> tuple[list[int], str]:
    # Under a quote, `/title 2026 年度账单` is about the quoted item, not about #2026.
    if len(request.about) == 1 and most == 1 and not request.text.lstrip().startswith(("#", "＃")):
        ids, rest = request.numbers(1)
        return list(request.about), rest if tuple(ids) == request.about else request.text
    ids, rest = _numbers(request, example, most)
    if not rest:
        raise Refusal(f"编号后面还缺内容。写法如：{example}")
    return ids, rest


def only_numbers(request: Request, example: str) -> list[int]:
    ids, rest = _numbers(request, example)
    if rest:
        raise Refusal(f"这里只能写编号，如：{example}")
    return ids


def _filters(archive: Archive, text: str) -> tuple[str, Scope]:
    """Take out the `@` words that name a category or a period. Any other is searched for as it is."""
    scope = Scope()
    if len(text) > 2 * LONGEST_QUERY:  # the search refuses it, so its words are not worth reading
        return text, scope
    categories = {fold(each).replace(" ", ""): each for each in reversed([*archive.choices()])}

    def take(word: re.Match[str]) -> str:
        nonlocal scope
        name = fold(word[1]).strip("【】,。")
        if category := categories.get(name):
            scope = replace(scope, category=category)
        elif days := _period(name, archive.today()):
            scope = replace(scope, since=days[0], until=days[1], dated=True)
        else:
            return word[0]
        return " "

    return re.sub(r"[@＠]([^\s@＠]+)", take, text).strip(), scope


def _unknown_filter(query: str) -> str:
    return next((word for word in query.split() if word[0] in "@＠"), "")


def _advice(query: str) -> str:
    if unknown := _unknown_filter(query):
        return f"{unknown} 不是分类，也不是日期。分类见 /categories，日期如 @上周、@12月。"
    return ""


def _period(name: str, today: date) -> tuple[date, date] | None:
    if yearless := _YEARLESS.fullmatch(name):
        name = f"{today.year - (int(yearless[1]) > today.month)}-{name}"
    if not (match := _PERIOD.fullmatch(name)):
        span = None if past.without_date(name).strip() else past.span(name, datetime.combine(today, time()))
        return (span[0].date(), span[1].date() - timedelta(days=1)) if span else None
    year, month = int(match[1]), int(match[2] or 12)
    try:
        last = date(year, month, int(match[3] or calendar.monthrange(year, month)[1]))
    except ValueError:
        return None
    return date(year, int(match[2] or 1), int(match[3] or 1)), last
