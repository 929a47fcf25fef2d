"""What the owner or a model writes of bills, read into values."""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from kairos.bills.fields import BillKind
from kairos.bills.money import CURRENCY_NAMES, parse_amount
from kairos.bills.query import Grouping, Query, kind_named
from kairos.bills.reading.dates import parse_date
from kairos.bills.reading.text import as_name
from kairos.errors import Refusal
from kairos.text.folding import fold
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
DECISIONS = ("没错", "单独算", "不是票据")
_GROUPINGS: dict[Grouping, str] = {
    "month": "月份?",
    "kind": "种类|类型|票种",
    "seller": "商家|商户|卖家|销售方|店铺?|公司",
    "category": "分类|类别",
}
_LABELLED = re.compile(
    rf"(?:^|[\s,，;；]+|(?<=\d))(?:发票)?({'|'.join(LABELS)})(?:应该是|改[成为]|[是为:：=\s])*"
)


def query_in(text: str, now: datetime) -> Query:
    """From words such as `上月 报销 按类别`, or from numbers."""
    text = re.sub(r"(?<!\S)(20\d\d)(?!\S)", r"\1年", fold(text).strip())
    if not re.search(r"\d{4}[-/.]", text) and (found := leading_numbers(text))[0] and not found[1]:
        return Query(ids=tuple(dict.fromkeys(found[0])))
    if len(text) > LONGEST_QUERY:
        raise Refusal(f"条件太长（上限 {LONGEST_QUERY} 字）。比如：/bills 上月 报销")
    grouping: Grouping = ""
    for name, words in _GROUPINGS.items():
        text, count = re.subn(f"[按分]照?(?:{words})", " ", text)
        grouping = name if count else grouping
    text, reimbursed = re.subn("已经?报销?过?|(?<![没未])(?<!没有)报销?过", " ", text)
    text, to_claim = re.subn("还?[没未待]有?报销?过?|报销", " ", text)
    period, text = periods.take(text, now)
    since, until = (period.since, period.until) if period else (None, None)
    terms = re.findall(r"[^\s,、@]+", re.sub("全部|所有|票据|(?<!\\S)的|的(?!\\S)", " ", text))
    return Query((), since, until, bool(to_claim), bool(reimbursed), tuple(terms), grouping)


def corrections_in(text: str) -> dict[str, str]:
    """The arguments in `金额 1399 日期 10月6日`, or in `不是票据`."""
    text = re.sub("^(?:金额)?(?:没错|确认|对的?|正确)$", "没错", text.strip(" 。.！!"))
    if text in DECISIONS:
        return {"decision": text}
    before, *pairs = _LABELLED.split(text[:500])
    if before or not pairs:
        raise Refusal(
            "没看懂要改什么，没有改。可以改金额、日期、商家、种类、币种、号码，"
            "或者说“没错”“单独算”“不是票据”。比如：#12 金额是 1399"
        )
    return {LABELS[label]: value for label, value in zip(pairs[::2], pairs[1::2], strict=True)}


def _query(value: Any, info: ValidationInfo) -> Query | None:
    if isinstance(value, list | tuple):
        return Query(ids=tuple(value)) if value else None
    return query_in(str(value), now_in(info)) if str(value).strip() else None


def _money(value: Any) -> tuple[Decimal, str | None]:
    folded = fold(str(value).strip())
    currency = _currency_in(folded)
    figure = re.sub(f"{'|'.join(CURRENCY_NAMES.values())}|[a-z]{{3}}", "", folded) if currency else folded
    amount = parse_amount(re.sub(r"(?<=\d)块钱?(?=\d)", ".", figure).removesuffix("钱"))
    if amount is None:
        raise Refusal(f"“{str(value)[:20]}”不是金额，没有改。请写成 1399 或 1399.50。")
    return amount, currency


def _currency_in(folded: str) -> str | None:
    return next(
        (code for code, name in CURRENCY_NAMES.items() if name in folded or code.lower() in folded), None
    )


def _day_in(folded: str, now: datetime) -> date | None:
    with suppress(Refusal):
        if not parse_date(folded) and (period := periods.named(folded, now)) and period.since == period.until:
            return period.since
    return parse_date(folded)


def _parsed(label: str, example: str, parse: Any) -> PlainValidator:
    def read(value: Any, info: ValidationInfo) -> Any:
        if not (parsed := parse(text := str(value).strip(), now_in(info))):
            raise Refusal(f"“{text[:20]}”当不了{label}，没有改。比如：{example}")
        return parsed

    return PlainValidator(read)


Which = Annotated[Query | None, PlainValidator(_query, json_schema_input_type=str)]
Amount = Annotated[tuple[Decimal, str | None] | None, PlainValidator(_money)]
"""With its currency, if that was written."""
Day = Annotated[date | None, _parsed("日期", "2024-10-06", lambda text, now: _day_in(fold(text), now))]
Seller = Annotated[str | None, _parsed("商家", "金陵饭店", lambda text, now: as_name(text))]
Kind = Annotated[
    BillKind | None, _parsed("种类", "、".join(BillKind), lambda text, now: kind_named(fold(text)))
]
Currency = Annotated[str | None, _parsed("币种", "美元、HKD", lambda text, now: _currency_in(fold(text)))]
InvoiceNumber = Annotated[
    str | None,
    _parsed(
        "号码", "8 或 20 位数字", lambda text, now: re.fullmatch("[0-9]{8,20}", fold(text)) and fold(text)
    ),
]
