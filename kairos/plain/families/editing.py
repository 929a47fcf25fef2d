"""Moving, retitling, annotating, deleting and restoring archive items."""

import re

from kairos.archive.rule_sentences import PLACING, PLACING_BRIEFLY, category_in
from kairos.plain.intent import QUESTION_WORD
from kairos.plain.pointing import items_in
from kairos.plain.request import Family, Items, PlainRequest, Situation, ask
from kairos.text.folding import fold
from kairos.text.sentence import Match, Sentence

LONGEST_NEW_CATEGORY = 6
"""With no commas, more than this is likely a name that runs into the next clause."""

_ITEMS = "[把将给]?(?P<items>.{0,60}?)"
_PLEASE = "(?:你|帮我|给我|麻烦|请|能不能|可以|能|也|就|还是|应该|要|得|重新|先|把它们?|给它?){0,4}"
_ASIDE = (
    "(?:[放分归存]的?错(?:地方|类)?了|[放分归]?[得的]?不对|(?:不是|不该[放在]|不属于|别放|不要放|从).{2,8}?"
    "|[挪移]一下|[换改]一?[个下]分类|是.{1,10}?"
    "(?=帮我|把它|[放存归挪移][到进]))?"
)
_DELETE = "(?:删除|删|清除|(?:[扔丢放移][到进]回收站))(?:一?下|[掉了]{0,2})"
_USELESS = "(?:[发传存]错了|没用了?|重复了|不要了|不需要了|用不[着上到]了)"
_TITLE = "(?:标题|名字|名称|文件名)"
_TO = "(?:一?下)?(?:[成为做作叫]|叫做)"


def move(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    surely = sentence.match(
        f"{_ITEMS}{_ASIDE}{_PLEASE}{PLACING}(?P<place>.+)",
        f"{_ITEMS}的?(?:分类|类别){_PLEASE}[改换][成为到](?P<place>.+)",
        "(?:移动|挪|移|放)(?P<items>.{1,60}?)到(?P<place>[^0-9#].*)",
    )
    perhaps = sentence.match(
        f"{_ITEMS}{_ASIDE}(?:{_PLEASE}(?:{PLACING_BRIEFLY}|[改换][成到为]|属于)|(?:其实|应该)?是(?=.+的$)|"
        "(?:其实|应该)是)"
        "(?P<place>.+?)的?"
    )
    if creating := sentence.match(
        "新?建一?个(?:分类|文件夹)叫?(?P<place>.+?)(?:然后)?把(?P<items>.+?)[放挪移][进过]去"
    ):
        surely = creating
    for match in filter(None, (surely, perhaps)):
        items, named = items_in(match["items"], situation), category_in(match["place"])
        if not items:
            continue
        name, is_marked = named or ("", False)
        known = _known(match["place"].typed, situation) or _known(name, situation)
        if known or is_marked or (match is surely and _is_new_name(name, situation)):
            return [_request("move", known or name, "move", items, match)]
        is_a_place = not (match["place"].has(f"{QUESTION_WORD}|了$") or match["place"].pauses())
        if match is surely and is_a_place and match["items"].words:
            return ask("放到哪个分类？比如：这张放到报销", "move")
    return []


def retitle(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"{_ITEMS}{_PLEASE}(?:[改起取换]一?[个下]?(?:{_TITLE}|名)|重命名|命名)(?:[改就]?{_TO})?(?P<text>.+)",
        f"{_ITEMS}的?{_TITLE}{_PLEASE}(?:(?:修改|[改换写设]){_TO}|[改就]?叫|写)(?P<text>.+)",
        f"(?:修改|改|重命名)一?下?(?P<items>.{{1,30}}?)的?{_TITLE}?改?[成为](?P<text>.+)",
        f"{_ITEMS}(?:改|就)叫(?P<text>.+)",
    )
    return _labelling("title", match, situation)


def rename_category(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"[把将]?(?P<old>.+?)(?:这个)?(?:分类|文件夹)?的?(?:(?:改名字?|重命名|名字改){_TO}|合?并[到入进])"
        "(?P<new>.+)"
    )
    old = _known(match["old"].typed, situation) if match else ""
    if not (match and old and (named := category_in(match["new"]))):
        return []
    return [PlainRequest("rename", f"{old}→{named[0]}", "move")]


def annotate(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"{_ITEMS}的?{_PLEASE}(?:添加|[加写])?一?[个条上下]?备注(?:一?下|上)?(?:[为成是]|写上?)?(?P<text>.+)"
    )
    return _labelling("note", match, situation)


def delete(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"{_ITEMS}{_USELESS}?{_PLEASE}{_DELETE}",
        f"{_USELESS}?{_DELETE}(?P<items>.{{1,60}}?)",
        f"{_ITEMS}我?不要了",
    )
    if not match or not (items := items_in(match["items"], situation)):
        return []
    if sentence.has("不要了$") and not match["items"].has("[张号#图]"):
        return []
    return [_request("delete", "", "delete", items, match)]


def restore(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        "(?:从回收站里?)?(?:恢复|还原|找回)(?:一?下)?(?P<items>.{1,60})",
        f"{_ITEMS}(?:删错了)?{_PLEASE}(?:从回收站里?)?(?:恢复|还原|找回)(?:一?下|回?来)?",
    )
    if not match:
        return []
    if match["items"].has("刚.*删") and situation.last_change == "delete":
        return [PlainRequest("restore", "", "delete", Items(in_view=None))]
    items = items_in(match["items"], situation)
    return [_request("restore", "", "delete", items, match)] if items and not items.query else []


def _labelling(command: str, match: Match | None, situation: Situation) -> list[PlainRequest]:
    if not match or not (items := items_in(match["items"], situation)):
        return []
    text = match["text"]
    if text.has(f"^(?:{QUESTION_WORD}|[了的得错不])") or len(text.words) < 2:
        return []
    if command == "note" and text.has("^(?:给我?)?(?:删|去掉|清|改|取消|发我)"):
        return []
    if command == "title" and re.search("[，,。；;]", text.typed):
        return []
    return [_request(command, text.typed, "label", items, match)]


def _request(command: str, text: str, change: str, items: Items, match: Match) -> PlainRequest:
    is_named = not match["items"].match("|它们?")
    return PlainRequest(command, text, change, items, stands_alone=is_named)


def _known(name: str, situation: Situation) -> str:
    return next((each for each in situation.categories if fold(each) == fold(name)), "")


def _is_new_name(name: str, situation: Situation) -> bool:
    runs_on = any(name.startswith(each) and len(name) > len(each) + 2 for each in situation.categories)
    width = len(name.encode()) / 3
    return 0 < width <= LONGEST_NEW_CATEGORY and not runs_on and name != "回收站"


FAMILY = Family(
    (delete, restore, rename_category, retitle, annotate, move),
    "[放挪移归][到进]|删|标题|分类",
    "这张放到报销",
    (annotate,),
)
