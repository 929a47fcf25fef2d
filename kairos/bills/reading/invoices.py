"""A printed invoice, and the checks on its total."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from kairos.bills.fields import BillKind, Fields
from kairos.bills.money import capitals_in
from kairos.bills.reading.codes import InvoiceCode
from kairos.bills.reading.dates import labelled_date, likeliest_date
from kairos.bills.reading.text import BillText, as_name

HIGHEST_TAX_RATE = Decimal("0.171")
"""17%, with room for rounding."""
_MOST_FIGURES = 12
_TOTAL = "小写(?:金额|合计)?|价税合计"
_RED_LETTER = r"被红冲|销项负数|\(负数\)|负数发票|红字发票|对应正数发票"
_NUMBER = r"(?<![字数电子原])发票号码?[ :]*(?P<value>\d{19,20}|\d{8})(?!\d)"
_BUYER = "(?:购买?方|购货单位|付款[单方]位?|客户|交款人)(?:名称)?(?:\\(个人\\))?|抬头"
_SELLER = "(?:销售?方|销货单位|收款[单方]位?|开票单位)(?:名称)?"
_NAME = r"(?:(?<![目务物品])名称|(?<![一-鿿])称) ?: ?(?!名|[销购密] )(?P<value>[^\s:]*)"
_TAX_ID = r"(?:识别号|税号)[ :]*(?P<value>[0-9a-z]{15,20}|)"
_FIRM = r"(?<![^\s:])(?P<value>[一-鿿()a-z]{4,40}(?:公司|商行|[酒饭商药]店|中心|医院|大学|事务所))(?!\S)"


@dataclass(frozen=True)
class Total:
    amount: Decimal | None
    checked: bool = False
    doubt: str = ""


def read_invoice(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    code = codes[0] if codes else None
    total = _signed(_total(text, code), text, code)
    if len(codes) > 1 or len(set(text.values(_NUMBER))) > 1 or len(capitals_in(text.folded)) > 1:
        total = Total(total.amount, doubt="里面像是不止一张发票，只读了一张")
    buyer, seller = _parties(text)
    return Fields(
        BillKind.INVOICE,
        total.amount,
        total.checked,
        day=(code and code.day) or likeliest_date(text, "开票日期", "日期"),
        seller=seller,
        buyer=buyer,
        buyer_tax_id=buyers_tax_id(text),
        number=code.number if code else invoice_number(text),
        code=(code and code.code) or text.value(r"发票代码[ :]*(?P<value>\d{10,12})(?!\d)"),
        doubt=total.doubt,
        travelled=labelled_date(text, "入[住店](?:日期|时间)?"),
    )


def invoice_number(text: BillText) -> str | None:
    return text.value(_NUMBER) or text.value(
        r"(?:(?<![a-z])n[o0°]|№|(?<![一-鿿])号码)[ .:]*(?P<value>\d{8})(?!\d)"
    )


def buyers_tax_id(text: BillText) -> str | None:
    """The buyer's comes first, unless the seller is named first."""
    found = text.values(_TAX_ID)
    is_second = text.has("销售方名称[^购]*购买方名称")
    return found[is_second].upper() or None if len(found) > 1 else None


def _total(text: BillText, code: InvoiceCode | None) -> Total:
    """Without its sign. It is checked only where two sources that are printed apart agree."""
    capitals = capitals_in(text.folded)
    labelled = [abs(each) for each in text.amounts_after(_TOTAL)]
    marked = [abs(each) for each in text.marked_amounts()]
    if code and code.includes_tax and code.amount is not None:
        coded, printed = abs(code.amount), {*labelled, *capitals}
        if coded in printed or not printed:
            return Total(coded, checked=True)
        if set(labelled) & set(capitals):
            return Total(capitals[0], doubt="二维码里的金额和票面不一样")
        # One printed figure against the code is a misreading, unless the code is short by the tax.
        return Total(coded, checked=max(printed) - coded not in marked)
    largest = max(marked, default=None)
    sums = _sums_with_tax(text, code)
    for amount in capitals:
        # 大写 that lost its end can equal the amount without tax, which is never the largest figure.
        if amount in labelled or (amount == largest and not sums) or amount in sums:
            return Total(amount, checked=True)
    for amount in sums:
        if amount in labelled or amount == largest:
            return Total(amount, checked=True)
    if labelled and capitals:
        return Total(labelled[0], doubt="大写和小写对不上")
    by_other_label = text.first_amount("合计金额|金额合计|实收金额|总金额", "合计", "金额")
    guesses = [*labelled, *capitals, *sums, largest, by_other_label, *sorted(text.prices())[-1:]]
    return Total(next((abs(each) for each in guesses if each), None))


def _sums_with_tax(text: BillText, code: InvoiceCode | None) -> list[Decimal]:
    """What the amount without tax and the tax may add up to, if that sum is printed too."""
    figures = [abs(each) for each in text.marked_amounts()[-_MOST_FIGURES:]]
    pairs = list(permutations(figures, 2))
    if code and code.amount:
        net = abs(code.amount)
        pairs = [(net, abs(tax)) for tax in text.prices()]
    printed = {*map(abs, text.prices()), *capitals_in(text.folded)}
    sums = {net + tax for net, tax in pairs if 0 < tax <= net * HIGHEST_TAX_RATE}
    return sorted(sums & printed, reverse=True)


def _signed(total: Total, text: BillText, code: InvoiceCode | None) -> Total:
    """A discount is a negative line on an ordinary invoice, so only the total's own sign counts."""
    if not total.amount:
        return total
    printed = text.amounts_after(_TOTAL) or text.marked_amounts()
    is_negative = -total.amount in printed or text.has("负数?\\)? ?[零壹贰叁肆伍陆柒捌玖]")
    if is_negative or (code and code.amount and code.amount < 0):
        is_sure = bool(code) or text.has(f"{_RED_LETTER}|负") or sum(each < 0 for each in text.prices()) > 1
        return Total(-total.amount, total.checked and is_sure, total.doubt)
    if text.has(_RED_LETTER):
        return Total(total.amount, doubt="提到了红字发票，但金额没有负号")
    return total


def _parties(text: BillText) -> tuple[str | None, str | None]:
    """The buyer and the seller. Where both are labelled 名称, the buyer is above or to the left."""
    buyer, seller = _party(text, _BUYER), _party(text, _SELLER)
    names = [as_name(each) for each in text.values(_NAME)]
    if len(names) >= 2:
        buyer, seller = buyer or names[0], seller or names[1]
    firms = [each for each in text.values(_FIRM) if not any(word in each for word in ("银行", "印"))]
    if seller and (cut_short := next((each for each in firms if each.startswith(seller)), None)):
        seller = cut_short
    others = [each for each in firms if each != buyer]
    if not seller and others and (buyer or len(others) > 1 or not text.has("购")):
        seller = others[-1]
    if seller and seller.endswith("有限公"):  # A narrow roll wraps the name.
        seller += "司"
    return buyer, seller


def _party(text: BillText, label: str) -> str | None:
    """A bare 购买方 is only the box's heading."""
    return as_name(text.value(rf"(?:{label})(?:(?<=称) ?:?| ?:) ?(?P<value>[^\s:]+)(?![^\s:]*:)"))
