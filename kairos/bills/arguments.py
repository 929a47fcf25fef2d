"""What the owner or a model writes of bills, read into values."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import PlainValidator, ValidationInfo

from kairos.bills.fields import BillKind, Fields, State
from kairos.bills.money import FIGURE, YUAN, currency_in, parse_amount
from kairos.bills.query import CURRENT, Grouping, Query, kind_named
from kairos.bills.reading.dates import parse_date
from kairos.bills.reading.text import LONGEST_NAME
from kairos.errors import Refusal
from kairos.text.folding import fold, folded_in_place
from kairos.text.patterns import regex
from kairos.tools.arguments import leading_numbers, now_in
from kairos.when import periods

LONGEST_QUERY = 200
LABELS = {
    "金额": "amount",
    "日期": "day",
    "商家": "seller",
    "种类": "kind",
    "币种": "currency",
    "号码": "number",
}
LABELS |= {"状态": "state", "退款": "refunded", "报销额": "claimed"}
_STATES = {
    State.UNPAID: "没付|未付|待付",
    State.CLOSED: "关闭|取消",
    State.REFUND: "退回",
    State.REFUNDED: "退",
    State.RECEIVED: "收",
    State.PAID: "付",
}
_NONE = ("", "无", "清除", "没有")
_TRIP = (
    "的?(?:[这那上][次趟回])?[去到在]?([一-鿿]{2,6}?)(?:(?:[这那][次趟])?的?(?:出差|之行)|[这那]趟)"
    "|出差去?([一-鿿]{2,3})"
)
_PART = regex(r"(?<![\d.])#?(\d{1,9}\.[1-9]\d{0,2})号?(?![\d.])")
_GROUPINGS: dict[Grouping, str] = {
    "month": "月份?",
    "kind": "种类|类型|票种",
    "seller": "商家|商户|卖家|销售方|店铺?|公司",
    "category": "分类|类别",
}
_LABELLED = regex(rf"(?:^|[\s,，;；]+|(?<=\d))(?:发票)?({'|'.join(LABELS)})(?:应该是|改[成为]|[是为:：=\s])*")


def keys_in(text: str) -> tuple[list[str], str]:
    """The bills that a text starts with, such as `4号5号`, `3-5` or `7.2`, and what follows them."""
    keys: list[str] = []
    text = re.sub(
        r"^[\d\s号#＃和跟与、,，.]+(?<=[\d号])", lambda run: re.sub("号?[和跟与]|号(?=.)", " ", run[0]), text
    )
    while True:
        text = text.lstrip(" ,，、")
        if part := _PART.match(folded_in_place(text)):
            found, text = [part[1]], text[part.end() :]
        else:
            numbers, text = leading_numbers(text, may_run_on=True)
            found = list(map(str, numbers))
        if not found:
            return list(dict.fromkeys(keys)), text
        keys += found


def query_in(text: str, now: datetime) -> Query:
    """From words such as `上月 报销 按类别`, `南京出差` or `报销单2`, or from numbers."""
    text = re.sub(r"(?<![\d#])(?<!\d )\b(20\d\d)(?! \d|\S)", r"\1年", fold(text).strip())
    if not re.match(r"20\d\d[-/.]", text) and (found := keys_in(text))[0] and not found[1]:
        return Query(tuple(found[0]))
    if len(text) > LONGEST_QUERY:
        raise Refusal(f"条件太长（上限 {LONGEST_QUERY} 字）。比如：/bills 上月 报销")
    grouping: Grouping = ""
    for name, words in _GROUPINGS.items():
        text, count = re.subn(f"[按分]照?(?:{words})", " ", text)
        grouping = name if count else grouping
    if claim := re.fullmatch(r"\s*(?:(\d{1,9})号)?报销单\s*#?(\d{1,9})?号?\s*", text):
        return Query(claim=int(claim[1] or claim[2] or CURRENT), grouping=grouping)
    text, reimbursed = re.subn("已经?报销?过?|(?<![没未])(?<!没有)报销?过", " ", text)
    text, to_claim = re.subn("还?[没未待]有?报销?过?|报销单?", " ", text)
    period, text = periods.take(text, now)
    since, until = (period.since, period.until) if period else (None, None)
    trip = re.search(_TRIP, text)
    terms = re.findall(r"[^\s,、@]+", re.sub(f"{_TRIP}|全部|所有|票据|出差|(?<!\\S)的|的(?!\\S)", " ", text))
    city = trip[1] or trip[2] if trip else ""
    return Query((), since, until, bool(to_claim), bool(reimbursed), tuple(terms), grouping, city)


def corrections_in(text: str) -> dict[str, str]:
    """The arguments in `金额 1399 日期 10月6日`, or in `不是票据`."""
    text = re.sub("^(?:金额)?都?(?:没错|确认|对的?|正确)$", "没错", text.strip(" 。.！!,，;；"))
    if text in get_args(Decision):
        return {"decision": text}
    before, *pairs = _LABELLED.split(text[:500])
    if before or not pairs:
        choices = f"可以改{'、'.join(LABELS)}，或者说“没错”“单独算”“不是票据”"
        raise Refusal(f"没看懂要改什么，没有改。{choices}。比如：#12 金额是 1399")
    return {LABELS[label]: value or "？" for label, value in zip(pairs[::2], pairs[1::2], strict=True)}


def expense_in(text: str, now: datetime) -> Fields:
    """From words such as `12月30号打车35`. With no day, it is today's."""
    if bare := re.match(r"\d\d?(?=[号日](?![线楼]))", text := fold(text[:LONGEST_QUERY])):
        text = f"{'这' if int(bare[0]) <= now.day else '上'}个月{text}"
    period, rest = periods.take(text, now)
    figures = list(re.finditer(rf"[¥$]?{FIGURE}(?:块钱?\d{{0,2}}|元)?(?![\d个次人杯份张号晚天])", rest))
    if not figures or (period and period.since != period.until):
        raise Refusal("没看懂是哪天、花了多少，没有记。比如：记一笔 12月30号打车35")
    currency = currency_in(rest)
    what = rest.replace(figures[-1][0], " ").replace(currency[0] if currency else "\0", " ")
    what = " ".join(re.sub("花了|用了|付了|一共|[,。:]", " ", what).split())[:LONGEST_NAME]
    code = currency.lastgroup if currency else "USD" if "$" in rest else YUAN
    day = period.since if period else now.date()
    return Fields(kind_named(what), _money(figures[-1][0].lstrip("$"))[0], True, code, day, what or "支出")


def _query(value: Any, info: ValidationInfo) -> Query | None:
    if isinstance(value, Query):
        return value
    if isinstance(value, list | tuple | int):
        value = " ".join(f"#{each}" for each in ([value] if isinstance(value, int) else value))
    return query_in(str(value), now_in(info)) if str(value).strip() else None


def _money(value: Any) -> tuple[Decimal, str | None]:
    currency = currency_in(folded := fold(str(value).strip()))
    figure = folded.replace(currency[0], "") if currency else folded
    amount = parse_amount(re.sub(r"(?<=\d)块钱?(?=\d)", ".", figure).removesuffix("钱"))
    if amount is None:
        raise Refusal(f"“{str(value)[:20]}”不是金额，没有改。请写成 1399 或 1399.50。")
    return amount, currency and currency.lastgroup


def _day_in(folded: str, now: datetime) -> date | None:
    """A ticket may be for a day to come, but not for one years away."""
    day = parse_date(folded)
    with suppress(Refusal):
        if not day and (period := periods.named(folded, now)) and period.since == period.until:
            day = period.since
    return day if day and (day - now.date()).days <= 366 else None


def _parsed(
    label: str, example: str, parse: Callable[[str, datetime], object], *, may_be_empty: bool = True
) -> PlainValidator:
    """Gives the value as it is stored."""

    def read(value: Any, info: ValidationInfo) -> str:
        if (text := str(value).strip()) in _NONE and may_be_empty:
            return ""
        if (parsed := parse(text, now_in(info))) in (None, ""):
            raise Refusal(f"“{text[:20]}”当不了{label}，没有改。比如：{example}")
        return str(parsed)

    return PlainValidator(read)


def _name(text: str, now: datetime) -> str | None:
    return "".join(filter(str.isprintable, text))[:LONGEST_NAME] if any(map(str.isalnum, text)) else None


def _state(text: str, now: datetime) -> State | None:
    return next((state for state, words in _STATES.items() if re.search(words, text)), None)


Which = Annotated[Query | None, PlainValidator(_query, json_schema_input_type=str)]
Amount = Annotated[tuple[Decimal, str | None] | None, PlainValidator(_money)]
"""With its currency, if that was written."""
Part = Annotated[str | None, _parsed("金额", "900", lambda text, now: _money(text)[0])]
Day = Annotated[str | None, _parsed("日期", "2024-10-06", lambda text, now: _day_in(fold(text), now))]
Seller = Annotated[str | None, _parsed("商家", "金陵饭店", _name)]
Kind = Annotated[str | None, _parsed("种类", "、".join(BillKind), lambda text, now: kind_named(fold(text)))]
Status = Annotated[str | None, _parsed("状态", "已付款、还没付款、已全额退款", _state, may_be_empty=False)]
Currency = Annotated[
    str | None,
    _parsed(
        "币种",
        "美元、HKD",
        lambda text, now: (e := currency_in(fold(text))) and e.lastgroup,
        may_be_empty=False,
    ),
]
InvoiceNumber = Annotated[
    str | None,
    _parsed(
        "号码", "8 或 20 位数字", lambda text, now: (e := re.fullmatch("[0-9]{8,20}", fold(text))) and e[0]
    ),
]
Decision = Literal["", "没错", "单独算", "不是票据", "是票据"]
