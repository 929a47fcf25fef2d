"""Which bills are meant, and how they are grouped, from words such as `上月 报销 按类别`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from kairos.bills.fields import BillKind
from kairos.errors import Refusal
from kairos.text.folding import fold
from kairos.when import past
from kairos.when.days import whole_months
from kairos.when.numerals import number

LONGEST_QUERY = 200
Grouping = Literal["", "month", "kind", "seller", "category"]
GROUPINGS: dict[Grouping, str] = {
    "month": "月份?",
    "kind": "种类|类型|票种",
    "seller": "商家|商户|卖家|销售方|店铺?|公司",
    "category": "分类|类别",
}
_KIND_NAMES = {kind.value: kind for kind in BillKind} | {
    "高铁票": BillKind.TRAIN,
    "高铁": BillKind.TRAIN,
    "火车": BillKind.TRAIN,
    "飞机票": BillKind.FLIGHT,
    "出租车": BillKind.TAXI,
    "付款": BillKind.PAYMENT,
    "收据": BillKind.TILL,
}
_NUMBERS = re.compile(r"(?:#?\d{1,15}号?(?:[\s,、]+|(?=#)|$))+")
_MONTH = re.compile(r"(?<!\d)(\d{4})[-/.](\d\d?)(?![-/.\d])")
_PART_OF_YEAR = re.compile(
    r"(?P<year>\d{4}年|今年|去年)?的?(?:第?(?P<quarter>[一二三四1-4])季度|q(?P<q>[1-4])|(?P<half>[上下])半年)"
    r"|(?P<which>上|这|本)个?季度"
)
_UNTIL = re.compile(r"\s*(?:到|至|~|—+|\.\.|(?<=[月日号])-)\s*")


@dataclass(frozen=True)
class Query:
    """With no field set, every bill."""

    ids: tuple[int, ...] = ()
    since: date | None = None
    until: date | None = None
    """Both days are included."""
    to_claim: bool = False
    """Only what goes to an employer and has not been reimbursed."""
    reimbursed: bool = False
    words: tuple[str, ...] = ()
    """Each names a kind, a category or a seller."""
    grouping: Grouping = ""

    def covers(self, day: date | None) -> bool:
        if day is None:
            return not (self.since or self.until)
        return (self.since or day) <= day <= (self.until or day)


def kind_named(word: str) -> BillKind | None:
    return _KIND_NAMES.get(word)


def parse_query(text: str, now: datetime) -> Query:
    text = fold(text).strip()
    if _NUMBERS.fullmatch(text) and not re.fullmatch(r"20\d\d", text):
        return Query(ids=tuple(dict.fromkeys(map(int, re.findall(r"\d+", text)))))
    if len(text) > LONGEST_QUERY:
        raise Refusal(f"条件太长（上限 {LONGEST_QUERY} 字）。比如：/bills 上月 报销")
    grouping: Grouping = ""
    for name, words in GROUPINGS.items():
        text, found = re.subn(f"[按分]照?(?:{words})", " ", text)
        grouping = name if found else grouping
    text, reimbursed = re.subn("已经?报销?过?|(?<![没未])(?<!没有)报销?过", " ", text)
    text, to_claim = re.subn("还?[没未待]有?报销?过?|报销", " ", text)
    since, until, text = _period(text, now)
    terms = re.findall(r"[^\s,、@]+", re.sub("全部|所有|票据|(?<!\\S)的|的(?!\\S)", " ", text))
    return Query((), since, until, bool(to_claim), bool(reimbursed), tuple(terms), grouping)


def _period(text: str, now: datetime) -> tuple[date | None, date | None, str]:
    """The first and the last day, and the text without them."""
    parts = _UNTIL.split(text, 1)
    if len(parts) == 2 and (start := _days(parts[0], now)):
        # In 2024年10月到12月 the year holds for both.
        year = re.search(r"\d{4}年|去年|前年", parts[0])
        end = (year and _days(year[0] + parts[1], now)) if re.match(r"\d\d?月", parts[1]) else None
        if end := end or _days(parts[1], now):
            if end[1] < start[0]:
                raise Refusal("起止日期反了，请带上年份再说一次。")
            return start[0], end[1], f"{start[2]} {end[2]}"
    return _days(text, now) or (None, None, text)


def _days(text: str, now: datetime) -> tuple[date, date, str] | None:
    text = re.sub(r"(?<!\S)(20\d\d)(?!\S)", r"\1年", text)
    with suppress(ValueError):
        if found := _MONTH.search(text):
            return *whole_months(date(int(found[1]), int(found[2]), 1)), text.replace(found[0], " ")
        if found := _PART_OF_YEAR.search(text):
            return *_part_of_year(found, now.date()), text.replace(found[0], " ")
    if span := past.span(text, now):
        rest = past.without_date(text)
        # A second period would otherwise be dropped in silence.
        if rest.count(" ") - text.count(" ") > 1:
            raise Refusal("一次只能算一段时间。连着的几个月可以写成：10月到11月")
        return span[0].date(), span[1].date() - timedelta(1), rest
    if past.without_date(text) != text or _MONTH.search(text):
        raise Refusal("这个日期不存在，或者还没到。比如：/bills 上月")
    return None


def _part_of_year(found: re.Match[str], today: date) -> tuple[date, date]:
    if found["which"]:
        year, quarter = divmod(today.year * 4 + (today.month - 1) // 3 - (found["which"] == "上"), 4)
        return whole_months(date(year, 3 * quarter + 1, 1), 3)
    written = found["year"] or "今年"
    year = {"今年": today.year, "去年": today.year - 1}.get(written) or int(written[:4])
    if found["half"]:
        return whole_months(date(year, 1 if found["half"] == "上" else 7, 1), 6)
    return whole_months(date(year, 3 * number(found["quarter"] or found["q"]) - 2, 1), 3)
