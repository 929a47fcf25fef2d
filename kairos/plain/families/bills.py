"""Bills: totals, the pack, what has been reimbursed, corrections and the company's name."""

import re

from kairos.plain.intent import QUESTION_WORD
from kairos.plain.pointing import items_in
from kairos.plain.request import Family, Items, PlainRequest, Situation
from kairos.text.sentence import Sentence
from kairos.when import past

_KINDS = "发票|火车票|高铁票|机票|打车|出租车|小票|收据|回单|订单"
_SUBJECT = f"报销|票据|账单|{_KINDS}|花了|花销|开销|开支|支出|消费"
_SUM = (
    "(?:一共|总共|合计|总计|加起来|加一起)?(?:是|有|要|能|可以)?(?:花了|用了|报销?)?了?(?:多少[钱张]?|几张)|合计|总[计额数]|总金额"
    "|汇总|统计|算一?算|算(?=一?下)|加一下|加起来"
)
_PACK = "打[个成]?(?:压缩)?包|压缩包|导出|(?:做|整理|弄|出|生成)[成个张份一]*(?:报销单|表格?|excel)"
_UNCLAIMED = "(?:还有|还剩)?(?:哪些|什么|啥|多少钱?|几张)?是?(?:还没有?|没有?|未|待)报销?过?(?![名到警告])"
_CLAIMED = "已经?报销?[了过]?|报销?过"
_GROUPING = "[按分]照?(?:月份?|种类|类型|商家|商户|分类|类别)"
_PERIOD = (
    "[0-9]{4}[-/.][0-9]{1,2}(?![-/.0-9])"
    "|(?:[0-9]{4}年|今年|去年)?(?:第?[一二三四1-4]季度|[上下]半年)|[上这本]个?季度"
)
_FILLER = (
    "[帮给替]我|我们?|你|麻烦|请|[把将]|[发传]给?我|发过来|发来|一?下|看看?|查查?|列[出一]?|整理|分别|各|都|全部"
    "|所有|一共|总共|一起|一并|[和跟与及]|还有|还|然后|再|顺便|并且?"
    "|原[图件]|图片|明细|清单|表格?|票据|账单|金额|费用?|花了|花销|开销|开支|支出"
    "|消费|需?要|能|可以|哪些|[的了有是呢吗钱票共好 ]"
)
_ITEMS = "[把将]?(?P<items>.{0,60}?)"
_FIELD = "(?:金额|日期|商家|种类|币种|发票号码|号码)"


def add_up(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    """Every word must be one that it knows, or the shop in 在…花了."""
    is_pack = sentence.has(_PACK)
    asks_which = sentence.has("哪些|什么|啥|列|看") and sentence.has(f"{_UNCLAIMED}|{_CLAIMED}")
    asks_sum = sentence.has(_SUM) and sentence.has(f"{_SUBJECT}|{_UNCLAIMED}|[能要]报")
    asks_list = sentence.has("整理|列|清单|明细") and sentence.has("报销|发票|票据")
    if not (is_pack or asks_which or asks_sum or asks_list or sentence.has(_GROUPING)):
        return []
    rest, terms = _take_period(sentence.words)
    for pattern, term in ((_UNCLAIMED, "报销"), (_CLAIMED, "已报销"), (_GROUPING, None), (_KINDS, None)):
        terms += [term or each for each in re.findall(pattern, rest)]
        rest = re.sub(pattern, " ", rest)
    terms += ["报销"] * bool(re.search("报销|[能要]报", rest))
    if shop := re.search(
        f"在(?!{QUESTION_WORD})([^ ]{{2,12}}?)(?:上面?|那里?)?(?=一共|总共|花|消费|开了)", rest
    ):
        terms.append(shop[1])
        rest = rest.replace(shop[0], " ")
    if re.sub(f"{_PACK}|{_SUM}|报销|{_FILLER}", "", rest):
        return []
    text = " ".join(dict.fromkeys(terms))
    if not is_pack:
        return [PlainRequest("bills", text, takes_more=True, stands_alone=sentence.has(f"{_SUBJECT}|报"))]
    if not (terms or sentence.has(f"打.*包|{_SUBJECT}")):
        return []
    in_view = Items(in_view=None) if not text and situation.topic == "items" else None
    return [PlainRequest("pack", text, "send", in_view, takes_more=True, stands_alone=False)]


def pointed_at(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    """The pack or the sum of bills that are named or in view."""
    if match := sentence.match(
        f"{_ITEMS}(?:一起|帮我|给我)*(?:{_PACK})(?:一?下)?(?:[发传]给?我|发过来|给我)?"
    ):
        return _on_items("pack", "", "send", match["items"], situation)
    match = sentence.match(f"{_ITEMS}(?:一共|总共|合计|加起来)是?有?多少钱?")
    if match and (situation.topic == "items" or match["items"].has("[号#]")):
        return _on_items("bills", "", "", match["items"], situation)
    return []


def mark(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    done = sentence.match(
        f"{_ITEMS}我?(?:全部|都|全|也|已经?)*报销?(?:完|过|掉|好)?[了啦]",
        f"{_ITEMS}(?:都|全部)?(?:标记?|记|设|改)[成为]?已经?报销",
    )
    not_done = sentence.match(
        f"{_ITEMS}(?:其实)?还没有?报销?呢?", f"{_ITEMS}(?:标记?|记|设|改)[成为回]?(?:未|没)报销?"
    )
    if not (match := not_done or done):
        return []
    text, named = "取消" if not_done else "", match["items"]
    rest, period = _take_period(named.words)
    if period and not re.sub("发票|票据|[的票 ]", "", rest):
        return [PlainRequest("reimbursed", f"{text} {period[0]}".strip(), "bill")]
    # A bare 报了 may be about anything.
    if not named.words and (not_done or not (sentence.has("报销") or situation.topic == "items")):
        return []
    return _on_items("reimbursed", text, "bill", named, situation)


def correct(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"{_ITEMS}的?(?P<field>{_FIELD})(?:不对|错了|[读认]错了)?(?:其实|应该)?(?:改[成为]|[是为])?(?P<value>.+)",
        f"{_ITEMS}(?P<whole>单独算|不是票据)",
    )
    if not match or not (items := items_in(match["items"], situation)):
        return []
    value = match["value"]
    if value.has(f"{QUESTION_WORD}|^不?对$|错了$|^[和跟不]"):
        return []
    typed = value.typed
    # The sentence drops a sign that stands before its figure.
    sign = "-" if value.words and re.search("[-−－][¥￥]?$", sentence.text[: value.origins[0]]) else ""
    if value.match("没错|正确|对的|没问题") and match["field"].words == "金额":
        return [PlainRequest("bill", "没错", "bill", items)]
    text = match["whole"].words or f"{match['field'].words} {sign}{typed}"
    return [PlainRequest("bill", text, "bill", items)]


def company(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    subject = "(?:记住(?=.*抬头))?(?:我们?的?)?(?:(?:公司|单位)的?(?:发票)?|发票|开票|报销)"
    if sentence.match(f"{subject}抬头(?:和税号)?是?(?:什么|啥|多少)(?:来着)?"):
        return [PlainRequest("company")]
    match = sentence.match(f"{subject}(?:抬头|税号)(?:改[成为]|[是为])?(?P<value>.{{2,}})")
    if not match or match["value"].has(f"{QUESTION_WORD}|[错不没]|了$"):
        return []
    if not (sentence.has("(?:抬头|税号)(?:改[成为]|[是为])") or match["value"].has("公司|[0-9]{6}")):
        return []
    return [PlainRequest("company", match["value"].typed, "bill", takes_more=True)]


def _on_items(
    command: str, text: str, change: str, named: Sentence, situation: Situation
) -> list[PlainRequest]:
    if named.match("|[这那]些(?:发票|票据?)?|它们") and situation.topic != "items":
        return [
            PlainRequest(command, text, change, stands_alone=False)
        ]  # The command knows what it last listed.
    items = items_in(named, situation) if named.words else Items(in_view=None)
    if not items or (items.query and not named.has("[这那]张")):
        return []
    return [PlainRequest(command, text, change, items, stands_alone=bool(named.words))]


def _take_period(words: str) -> tuple[str, list[str]]:
    """The words without their period, and the period as it is written."""
    marked = past.without_date(re.sub(_PERIOD, " ", words))
    if marked == words:
        return words, []
    start = next(at for at, (one, other) in enumerate(zip(words, marked, strict=False)) if one != other)
    after = re.sub("^ (?:[到至~-] )?", "", marked[start:])
    if not words.endswith(after):
        return words, []
    return f"{words[:start]} {after}".replace(" 份", " "), [words[start : len(words) - len(after)]]


FAMILY = Family(
    (company, correct, add_up, pointed_at, mark),
    "报销|打包|票据|金额|抬头",
    "上个月报销一共多少",
    free_readers=(company,),
)
