"""Memos: keeping a text, changing it, and asking for what was kept."""

import re

from kairos.plain import intent
from kairos.plain.pointing import MEMO
from kairos.plain.request import Family, Items, PlainRequest, Situation, ask
from kairos.privacy import secrets
from kairos.text.folding import fold, folded_in_place
from kairos.text.sentence import Sentence

_POLITE = r"(?:(?:请|麻烦你?|你|[帮给替]我|帮忙|先|再|顺便|对了|好的|那|嗯)[,\s]*){0,4}"
_THIS = (
    "(?:把?(?:下面|以下|上面|刚才)?的?(?:[这那]一?[段条个些句]|下面|以下|上面)的?(?:话|文字|内容|信息|消息)?)"
)
_NOTING = "记一?下来?|记录一?下"
_SAVING = (
    f"保?存一?下来?|存起来|收藏一?下|[存记写加](?:[到进入成]|一?[个条]){MEMO}里?|新建一?[个条]?{MEMO}|备忘一下"
    f"|(?:{MEMO}|保存|存档)(?=\\s*[:\\n])"
)
_REQUEST = f"{_POLITE}{_THIS}?{_POLITE}(?:(?P<noting>{_NOTING})|{_SAVING})(?:{_THIS}(?=\\s*(?:[:,\\n]|$)))?"
_BEFORE_THE_TEXT = re.compile(rf"\s*{_REQUEST}(?:[吧哈啊呗哦](?![一-鿿]))?(?P<pause>[\s:,。!~]*)")
_AFTER_THE_TEXT = re.compile(rf"(?:[\n,。;!\s]|(?=帮我|{_THIS})){_REQUEST}[吧哈啊呗哦]?(?:,?谢谢)?[\s。!~]*$")
_AROUND_A_VALUE = re.compile(
    rf"{_POLITE}把?(?P<text>.{{4,100}}?){_POLITE}(?:(?P<noting>{_NOTING})|{_SAVING})[吧哈。!]?"
)
_BEFORE_A_VALUE = re.compile(
    rf"{_POLITE}(?:(?P<noting>记录|记个(?:东西|事儿?)?)|保存|存一?个(?:东西)?)[\s:,]*(?P<text>.{{4,100}})"
)
_NAMES_ITS_PLACE = re.compile(
    r"^[到进成为]|待办|提醒|账$|^账|文件|[这那][张份个]|图|\.[a-z]{2,4}\b|[写算查改生]|\d号$"
)
_FARTHEST_REQUEST = 40
_LONGEST_FACT = 100
_QUOTES = ' “”"「」'
_THANKS = re.compile(r"(?:^|[，, ])谢谢[你了啦]?[。！!]?$")
_NOTHING_TO_KEEP = "要记什么？请连内容一起发，比如：记一下：车位 B2-117"
_NO_REMINDER = "只存了便签，没有设提醒。要提醒请单独说一句。"
# 存一下这张图 is about a file, 记下了 is an answer, and 保存一下很麻烦 is a remark.
_NO_TEXT = re.compile(
    r"[了过得]|[没吗么呢]\W*$|[这那][两几]?[张份]|[这那]个?(?:图|文件|照片|链接)|刚[才刚发]|[到进成为]"
    r"|(?:[就也会都]|[好真太很挺]|有点|不)|(?:个|一?条)?(?:待办|提醒)"
)
_POINTS_ELSEWHERE = re.compile("[这那它你]|上面|然后|再|顺便")
_ASKING = re.compile(f"(?:{intent.QUESTION_WORD}).{{0,12}}$|[吗呢?]\\W*$")
_WHICH = rf"(?:{MEMO}\s*#?\d{{1,7}}+号?|#?\d{{1,7}}号?\s*的?{MEMO}|(?:刚才|刚刚)?的?[这那]?[条个]?{MEMO})"
_ADDING = "(?:再|也)?(?:追加|补充|[加补添]上|[加补添](?=一|[:,\\s]))(?:一[句条行下点项])?"
_APPEND = re.compile(
    rf"{_POLITE}(?:[在往给]?{_WHICH}(?:里面?|后面|上)?\s*{_ADDING}|{_ADDING}到{_WHICH}里?)[\s:,]*"
)
_APPEND_IN_VIEW = re.compile(rf"{_POLITE}(?:追加|补充|[加补]一[句条行])(?:一[句条行下点])?[\s:,]+")
_EDIT = re.compile(
    rf"{_POLITE}把?{_WHICH}(?:的内容)?(?:(?:里面?|中)?的?\s*(?P<old>[^\n]{{1,100}}?))??\s*(?:改成|改为|换成)[\s:,]*"
)
_REASON_FOR_A_CHANGE = re.compile(r"[^\n,。]{0,12}[改换变错]了[,。!\s]+")
_NOT_ITS_TEXT = re.compile("标题|名字|分类|备注")
_WHAT = (
    "(?:[是叫](?:什么|啥|哪[天个])|是?(?:多少号?|几[号楼层])"
    "|是(?:几点|什么时候)|是?(?:在|(?<=[放停]))哪[里儿]?|怎么[一-鿿]{1,2}(?=来着))"
)
_NOT_KEPT = "^[记存]一?下|天气|气温|时间|现在|今天|明天|你|[这那它他她]|提醒|待办|分类|意思|等于|[0-9] ?[-+/]"


def memo_of(text: str, *, is_sure: bool = False) -> PlainRequest:
    """Unless `is_sure`, a model may put a short fact into the memory instead, or make a todo of it."""
    before_model = is_sure or "\n" in text or len(text) > _LONGEST_FACT or secrets.holds_secret(text)
    return PlainRequest("save", text, "remember", takes_more=True, before_model=before_model)


def in_whole_message(text: str, situation: Situation, by_clause: list[PlainRequest]) -> list[PlainRequest]:
    """A memo's text may be long and stays as it was typed, so it is not read clause by clause.

    Nothing is returned where `by_clause`, which is that reading, is the better one.
    """
    folded = folded_in_place(text)
    if change := _changing(text, folded, situation):
        return [change]
    if not (found := _text_to_keep(text, folded)):
        return []
    request, kept = found
    if not kept and not (kept := _pointed_at(request[0], situation)):
        return [] if by_clause or situation.topic == "items" else ask(_NOTHING_TO_KEEP, "remember")
    # In 写得不错，存一下 and 保存一下这个脚本 the words are about something else, which a model may know.
    is_the_text = re.search(f":|{_THIS}", request[0]) or _has_a_value(kept) or len(kept) > _FARTHEST_REQUEST
    if not is_the_text and _POINTS_ELSEWHERE.match(fold(kept)):
        return []
    memo = memo_of(kept, is_sure=bool(is_the_text and not request["noting"]) or kept not in text)
    asks_for_reminder = len(kept) <= _LONGEST_FACT and "提醒我" in fold(kept)
    is_set_off = "\n" in text or (":" in request[0] and not asks_for_reminder)
    others = [each for each in by_clause if each.command not in ("", "save")]
    if others and not is_set_off and not any(secrets.holds_secret(each.text) for each in others):
        return []
    return [memo, *(ask(_NO_REMINDER) if asks_for_reminder else [])]


def save(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    """For a clause beside other requests."""
    match = sentence.match("保?存一?下来?(?P<text>.{3,})")
    if not match or _NO_TEXT.match(match["text"].words) or _is_a_question(sentence.words):
        return []
    text = match["text"].typed
    if _POINTS_ELSEWHERE.match(match["text"].words) and not _has_a_value(text):
        return []
    return [memo_of(text, is_sure=_has_a_value(text))]


def ask_for(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"(?:告诉我|查一?下|看一?下)?(?P<what>.{{2,20}}?){_WHAT}(?:了|来着|呢){{0,2}}",
        "(?:告诉我|查一?下|查查)(?P<what>我.{2,16}|.{1,12}(?:密码|门禁|号码|电话|卡号|地址))",
        "(?P<what>.{0,12}(?:密码|门禁|卡号|电话|车位))(?:呢|发给?我)",
    )
    if not match or match["what"].has(f"{_NOT_KEPT}|{intent.QUESTION_WORD}") or match["what"].pauses()[2:]:
        return []
    return [PlainRequest("lookup", match["what"].typed, stands_alone=False)]


def _text_to_keep(text: str, folded: str) -> tuple[re.Match[str], str] | None:
    """The words that ask to keep a text, and that text. It is empty if it is in another message."""
    if match := _BEFORE_THE_TEXT.match(folded):
        is_set_off = re.search("[:\n]", match["pause"])
        is_about_more = not match["pause"] and _NO_TEXT.match(folded, match.end())
        if is_about_more or (not is_set_off and _is_a_question(folded)):
            return None
        return match, _THANKS.sub("", text[match.end() :].strip())
    if match := _AFTER_THE_TEXT.search(folded, max(0, len(folded) - _FARTHEST_REQUEST)):
        kept = text[: match.start()].strip().rstrip("，,")
        return (match, kept) if _is_a_text(fold(kept), pointed_at=bool(re.search(_THIS, match[0]))) else None
    # Around a value, looser words will do.
    match = _AROUND_A_VALUE.fullmatch(folded) or _BEFORE_A_VALUE.fullmatch(folded)
    if match and _has_a_value(match["text"]) and not _NAMES_ITS_PLACE.search(match["text"]):
        return match, text[match.start("text") : match.end("text")].strip()
    return None


def _pointed_at(request: str, situation: Situation) -> str:
    means_previous = re.search("上面|刚才|[这那]一?[段条句]", request) and not re.search("下面|以下", request)
    return situation.quoted or (situation.previous if means_previous else "")


def _changing(text: str, folded: str, situation: Situation) -> PlainRequest | None:
    """A whole message that adds to a memo or edits it, perhaps after a reason such as 门禁换了."""
    if reason := _REASON_FOR_A_CHANGE.match(folded):
        text, folded = text[reason.end() :], folded[reason.end() :]
    in_view = _APPEND_IN_VIEW.match(folded) if situation.is_memo_in_view else None
    match = _APPEND.match(folded) or in_view or _EDIT.match(folded)
    if not match or not (words := text[match.end() :].strip()) or _is_a_question(folded):
        return None
    naming = match[0]
    if match.re is _EDIT and match["old"]:
        if _NOT_ITS_TEXT.fullmatch(match["old"]):
            return None
        naming, old = folded[: match.start("old")], text[match.start("old") : match.end("old")]
        words = f"{old.strip(_QUOTES)} → {words.strip(_QUOTES + '。')}"
    items = Items(numbers=tuple(map(int, re.findall(r"\d+", naming))))
    command = "edit" if match.re is _EDIT else "append"
    return PlainRequest(command, words, "label", items, takes_more=True, before_model=True)


def _has_a_value(text: str) -> bool:
    return secrets.holds_code(text) and any(map(str.isnumeric, text))


def _is_a_question(folded: str) -> bool:
    return (
        len(folded) < _FARTHEST_REQUEST and bool(_ASKING.search(folded)) and not secrets.holds_secret(folded)
    )


def _is_a_text(folded: str, *, pointed_at: bool) -> bool:
    """In 写个总结，存一下 the first words are a request of their own."""
    if secrets.holds_secret(folded) or pointed_at:
        return len(folded) > 3
    return len(folded) > 3 and not re.match(
        rf"{_POLITE}(?:[把将写查搜找算做改翻总整看读]|生成|列|[这那][张份个])|.*提醒我", folded[:200]
    )


FAMILY = Family((save, ask_for), f"{MEMO}|存一下|记一下", "记一下：车位 B2-117", (save,))
