"""A short title and a summary, picked from an item's own lines."""

import re
from datetime import date
from pathlib import PurePath

from kairos.archive.filing.local.categories import CHAT, CODE, ERROR, PHOTO, UNSURE
from kairos.archive.filing.local.evidence import evidence_in
from kairos.reading.content import Content
from kairos.text.patterns import regex
from kairos.when.days import date_in_words

_WIDEST = 44  # a Chinese character is two wide
_NARROWEST = 6
_SUMMARY = 100
_CARD = 200
_CHINESE = regex(r"[一-鿿]")
_STATUS_BAR = regex(r"中国(?:移动|联通|电信)|\b(?:[45]G|LTE|VoLTE|Wi-?Fi|[KM]B?/s)\b|^\S{0,2}\d\d?:\d\d\b")
_MENU_BAR = regex(r"File +Edit|文件.{0,5}编辑|https?://|^Traceback")
# What an app writes on every screen of a kind, in its top bar, its tabs and its buttons.
_APP_WORDS = regex(
    "(?:全部|我的|查看|更多)?(?:账单|订单|交易|支付|付款|转账|商品|物流|行程|消息|聊天|动态|评价|文章|笔记)?"
    "(?:详情|明细|列表|记录|信息|正文|成功|完成|管理|中心)?"
    "|返回|关闭|取消|确定|编辑|搜索|分享|设置|首页|推荐|关注|发现|综合|销量|筛选|店铺|客服|购物车(?:\\(\\d+\\))?"
    r"|共\d+件\w*|报表|卡片|微信|通讯录|(?:当前)?状态|(?i:back|done|cancel|edit|search|share|home|settings|details?)"
)
_SUBJECT_FIELD = regex("(?:商品(?:说明|名称)?|商户全称|收款方(?:全称)?|标题|主题)[ :：]+(.{2,})")
_MACHINE_NAME = regex(
    r"screen ?shot|screen|capture|image|photo|picture|img|pic|dsc|pxl|mmexport|wechat|wx|camera|scan|untitled"
    r"|snipaste|clipboard|微信|企业|图片|屏幕|截图|截屏|快照|照片|未命名|[0-9a-f]{8,}",
    re.IGNORECASE,
)
_STAMP = (
    r"(?:[\d年月日/.-]{3,11}|[昨今]天|(?:星期|周).)? ?(?:[上中下]午|[早晚]上|凌晨)? ?\d\d?:\d\d(?::\d\d)?"
)
# What a chat writes above or before a message: when, who, or the group with its size.
_SPEAKER = rf"(?:\[{_STAMP}\] ?)?(?P<who>[^\W\d]{{1,8}})[:：] ?(?!//)"
_HEAD = regex(rf"(?m)^(?:(?:\S{{1,12}}?[:： ]+)?{_STAMP} *$|{_SPEAKER}|.*\(\d+\)$)")
_A_MESSAGE = 14
_KEY_LINES = {
    ERROR: regex(r"\b[\w.]*(?:Error|Exception|ERROR|error|fatal|panic)\b ?:.{4,}|.*(?:错误|失败|无法).*"),
    CODE: regex(r"\b(?:def|class|function|func|fn|struct|interface) \w{3,}"),
}


def title_of(reading: Content, name: str, kind: str, day: date | None = None, noun: str = "图片") -> str:
    """A name that a person gave the file, else what it shows and its most telling line, else its kind."""
    stem = PurePath(name).stem
    if _says_something(_MACHINE_NAME.sub("", stem)):
        return _short(stem)
    if "公民身份号码" in reading.text and len(reading.text) < _CARD:
        return "身份证"  # Its lines are a name and an address.
    shown = reading.look.subject() if reading.look and kind == PHOTO else ""
    if title := f"{shown} {_telling_line(reading, kind)}".strip():
        return _short(title)
    if reading.codes:
        return "二维码"
    noun = noun if kind == UNSURE else kind
    return stem or (f"{date_in_words(day)}的{noun}" if day else noun)


def is_a_chat(text: str) -> bool:
    """Somebody speaks twice, or two messages have their time above them."""
    heads = list(_HEAD.finditer(text))
    speakers = [each["who"] for each in heads if each["who"]]
    stamped = [e for e in heads if not e["who"] and not _HEAD.match(text, e.end() + 1) and text[e.end() :]]
    is_at_the_top = bool(heads) and text.count("\n", 0, heads[0].start()) < 2
    return is_at_the_top and (len({*speakers}) < len(speakers) or len(stamped) > 1)


def first_message(chat: str) -> str:
    """The first one that is longer than a name or a greeting."""
    return next((each for each in _lines(_HEAD.sub("", chat[:4000])) if _width(each) >= _A_MESSAGE), "")


def _telling_line(reading: Content, kind: str) -> str:
    if kind == CHAT and (message := first_message(reading.text)):
        return message
    lines = _lines(reading.text)
    if kind in _KEY_LINES:
        found = [match[0] for line in lines if (match := _KEY_LINES[kind].search(line))]
        if found:
            return found[0]
    if subject := _under_the_top_bar(lines):
        return subject
    candidates = [*_lines("\n".join(reading.signals.get("headings", ()))), *lines[:8]]
    candidates = [line for line in candidates if not _is_an_apps(line)] or candidates
    if not candidates:
        return ""
    if not reading.signals:
        return candidates[0]

    def merit(position: int) -> float:
        line = candidates[position]
        on_topic = kind != UNSURE and bool(evidence_in(line)[kind].words)
        clean = sum(map(str.isalpha, line)) / len(line)
        return on_topic + clean + min(_width(line), 14) / 10 - 0.15 * position

    return candidates[max(range(len(candidates)), key=merit)]


def summary_of(reading: Content) -> str:
    return " ".join(_lines(reading.text))[:_SUMMARY]


def _lines(text: str) -> list[str]:
    lines = [" ".join(line.split()).strip("#*<>《〈〉‹›×…·|-= ") for line in text[:4000].splitlines()]
    return [
        line
        for position, line in enumerate(lines)
        if _says_something(line)
        and not _MENU_BAR.search(line)
        and not (position < 2 and _STATUS_BAR.search(line))
    ]


def _under_the_top_bar(lines: list[str]) -> str:
    """A screen headed 账单详情 names its subject just below, or else in a field."""
    if not lines or not _is_an_apps(lines[0]):
        return ""
    below = [line for line in lines[1:2] if not _is_an_apps(line) and _width(line) >= _NARROWEST]
    fields = [match[1] for line in lines[:20] if (match := _SUBJECT_FIELD.fullmatch(line))]
    return next(iter(below + fields), "")


def _is_an_apps(line: str) -> bool:
    words = line.split()
    own = [word for word in words if not _APP_WORDS.fullmatch(word)]
    return 2 * len(own) <= len(words) and _width("".join(own)) < 14


def _says_something(text: str) -> bool:
    return len(_CHINESE.findall(text)) >= 2 or bool(re.search(r"[^\W\d_]{4}", text))


def _width(text: str) -> int:
    return len(text) + len(_CHINESE.findall(text))


def _short(line: str) -> str:
    kept = line[:_WIDEST]
    while _width(kept) > _WIDEST:
        kept = kept[:-1]
    if kept != line and (whole := re.match(r"(.{8,})[ ，。；！？,]", kept)):
        kept = whole[1]
    return kept.strip(" ，。；：、,:;")
