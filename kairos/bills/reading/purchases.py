"""Payment screenshots, bank slips, orders and till receipts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from kairos.bills.fields import BillKind, Fields, State
from kairos.bills.money import YUAN, capitals_in, currency_in
from kairos.bills.reading.codes import InvoiceCode
from kairos.bills.reading.dates import likeliest_date
from kairos.bills.reading.text import AMOUNT, BillText, as_name, is_price, signed
from kairos.text.patterns import regex

ALONE_IN_ITS_ROW = rf"^(?:[^\d\s¥$+-] )?(?P<plus>\+ ?)?{AMOUNT} ?元?(?: ?[>〉])?$"
PAID = "实付款?|实付金额|实付合计|实际支付|实际付款|实际支付金额|已支付|已付款?|合计支付|合计实付|在线支?付"
DUE = "(?:应付|需付|待付|待支付|需支付|应支付)(?:款|金额|总额|合计)?|还需支付"
_SUM = "(?<![品惠扣量数])(?:合计|总计|共计|总额|总金额|总价)(?:金额)?"
_FOREIGN_TOTALS = (
    "grand total|nett? total|rounded total|total payable|amount paid|total ttc|请求金?额|领収金?额|합계"
    "|zu zahlen|(?:gesamt|rechnungs|end|zahl|brutto)(?:betrag|summe)",
    "total (?:amount )?due(?: on [a-z]+ \\d+ ?, ?\\d{4})?|amount due|balance due"
    "|total for this invoice|total amount",
    r"\b(?:summe|gesamt|totale|totaal)(?: brutto)?",
    r"(?<![a-z])(?<!sub )(?<!sub-)(?<!tax )(?<!gst )total(?: sales)?(?: ?\(?incl[a-z .]*\)?)?",
)
_WHEN_PAID = (
    "支付时间|付款时间|转账时间|交易时间|交易日期",
    "下单时间|创建时间|结账时间|销售时间",
    "日期|时间",
)
_REFERENCE = (
    "(?:单号|订单编?号|流水号|交易号|回单编?号|(?<!发)票号)[ :]*"
    r"(?P<value>(?:[a-z]{1,6}[a-z\d]\d{3}|\d{5}|\d{3}-\d\d)[\d-]{4,}\d)"
)
_SCREEN_WORDS = regex(
    "账单|详情|成功|完成|返回|支付$|付款|交易|中国(?:移动|联通|电信)|\\d:\\d\\d|[45]g|欢迎|welcome|小票|收据|receipt"
    "|invoice|rechnung|beleg|领収|领收|退款成功|金额|[结预]账单|[客户存根]联|单号|电话|\\btel|\\bdat[eu]|payment"
)
_FOREIGN_INVOICE = "bill(?:ed)? to|billing|due date|invoice (?:date|number)|rechnungs|facture|请求书"
# A status ends its phrase. In 订单取消后 and 申请退款, the words are a rule or a button.
_REFUNDED = "(?:已全额退款|全额退款成功|退[款票]成功|已退款|退款已?到账|退款完成|已退[回还])(?![一-鿿])"
_PARTLY_REFUNDED = "(?:部分退款(?:成功)?|有退款|退款中)(?![一-鿿])"
_CLOSED = "(?:(?:交易|订单)(?:关闭|取消)|已关闭|已取消|已撤销|(?:支付|交易|付款)失败)(?![一-鿿])"
_UNPAID = "待付款|待支付|等待(?:买家)?付款|未支付|未付款|立即[支付][付款]|去支付|确认支付|提交订单|到店支?付"
_WAS_PAID = "(?:支付|付款|转账)(?:时间|成功)|交易成功|已支付|已付款"
_AT_A_TILL = r"收[银款据讫]|找[零赎续]|实[收付]|应收|小票|[结预]账|签购|现金|支付|微信|卡|惠顾|光临|\d:\d\d"
_CREDITED = (
    "(?<!普通)贷记(?![卡业往])|来账|(?<![付出])(?:收款|入账|收账)(?:回单|通知)"
    "|(?:标志|方向|类型)[ :]*(?:贷|收入|转入)"
)
_DEBITED = "借记(?!卡)|往账|(?:付款|转账|汇款)(?:电子)?(?:回单|凭证)|(?:标志|方向|类型)[ :]*(?:借|支出|转出)"
_ACCOUNT = "(?:人|方|单位|账户)?(?:名称|户名|姓名|全称)"
_PERSON = regex(r"(?!.*(?:公司|[店局行社院厂部所]$))[一-鿿*]{2,3}")


def read_payment(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    """What was paid is in large print in a row of its own, under the payee."""
    headlines = list(filter(is_price, text.matches(ALONE_IN_ITS_ROW)))
    headline = next(iter(headlines), None)
    labelled = text.first_amount(PAID, "(?:支付|付款|交易|转账|消费|扣款|缴费|收款|退款)金额", "金额|成功")
    amount = signed(headline) if headline else labelled or next(iter(text.marked_amounts()), None)
    above = text.printed[: headline.start()].splitlines()[-1:] if headline else []
    payee = _first_name(above) or text.name_after(
        "收款方全称|商户全称|收款方|收款人|商[户家]名称|收款商户|商户"
    )
    fields = Fields(
        BillKind.PAYMENT,
        abs(amount) if amount else None,
        currency=YUAN if text.has("¥|零钱|花呗|余额宝|储蓄卡") else currency_of(text),
        day=likeliest_date(text, *_WHEN_PAID),
        seller=payee and re.sub("^(?:扫二维码付款|转账|退款)[-—]+[给至到]?|[-—]退款$", "", payee),
        references=references_in(text),
        is_clear=len({signed(each) for each in headlines}) == 1 and headlines[0]["figure"][-3:-2] == ".",
    )
    is_plus, is_unsigned = bool(headline and headline["plus"]), not amount or amount > 0
    if text.has(f"{_REFUNDED}|退款(?:单号|时间|方式)") and (
        is_plus or (is_unsigned and not text.has(_WAS_PAID))
    ):
        return replace(fields, state=State.REFUND)
    if is_plus or (is_unsigned and text.has("已存入零钱|你已收款|收款成功|收款到账")):
        return replace(fields, state=State.RECEIVED)
    return _with_state(fields, text)


def _with_state(fields: Fields, text: BillText) -> Fields:
    refunds = text.amounts_after(r"(?:已退款?|退款成功|退款总?金?额|部分退款|有退款) ?\(?")
    refunded = max(map(abs, refunds), default=None)
    is_part = text.has(_PARTLY_REFUNDED)
    if refunded and refunded < (fields.amount or 0) and (is_part or text.has(f"{_REFUNDED}|已退 ?¥")):
        doubt = "像是退了不止一次" * (len(set(map(abs, refunds))) > 1)
        return replace(fields, refunded=refunded, doubt=doubt)
    if is_part:
        return replace(fields, doubt="有退款，没读出退了多少")
    if text.has(_REFUNDED):
        return replace(fields, state=State.REFUNDED)
    if text.has(_CLOSED):
        return replace(fields, state=State.CLOSED)
    return replace(fields, state=State.UNPAID) if text.has(_UNPAID) and not text.has(_WAS_PAID) else fields


def read_bank_slip(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    capitals = capitals_in(text.folded)
    labelled = text.first_amount("小写(?:金额)?", "(?:交易|转账|汇款|付款)金额|发生额", "(?<!费)金额")
    agreed = [each for each in capitals if each == labelled or (not labelled and each in text.prices())]
    guesses = [*agreed, labelled, *capitals, *text.marked_amounts(), *text.prices()]
    names = [as_name(each) for each in text.values(r"(?:户名|全称)[ :]*(?P<value>[^\s:]+)")]
    payer, payee = names if len(names) == 2 else (None, None)
    if text.has(r"\A[^付]*收款[人方]"):
        payer, payee = payee, payer
    payer = text.name_after(f"付款{_ACCOUNT}") or payer
    payee = text.name_after(f"收款{_ACCOUNT}") or payee or text.name_after("收款[人方]")
    fields = Fields(
        BillKind.BANK_SLIP,
        next((abs(each) for each in guesses if each), None),
        checked=bool(agreed) and len(capitals) == 1,
        currency=currency_of(text),
        day=likeliest_date(text, "交易日期|交易时间|记账日期|转账日期", "(?<!印)日期"),
        seller=payee,
        references=references_in(text),
    )
    # The owner is a person, so a slip between a person and a firm is theirs, whichever side printed it.
    from_person, to_person = (bool(_PERSON.fullmatch(each or "")) for each in (payer, payee))
    is_with_a_firm = payer and payee and from_person != to_person
    if to_person if is_with_a_firm else text.has(_CREDITED):
        return replace(fields, state=State.RECEIVED, seller=payer)
    is_open = not is_with_a_firm and (to_person or not payee) and not text.has(_DEBITED)
    return _with_state(replace(fields, doubt="看不出是付出还是收到" * is_open), text)


def read_order(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    amount = text.first_amount(PAID, DUE, "支付金额|付款金额", _SUM, "订单金额|总价|金额|小计|支付|房费")
    shop = text.value(r"(?P<value>[^\s:]{2,20}(?:旗舰店|专营店|专卖店|自营店?|店\)|酒店|宾馆|航空))")
    fields = Fields(
        BillKind.ORDER,
        abs(amount) if amount else None,
        currency=currency_of(text),
        day=likeliest_date(text, *_WHEN_PAID),
        seller=text.name_after("商家名称|店铺名称|门店名称|门店|卖家") or as_name(shop),
        references=references_in(text),
        is_clear=set(text.amounts_after(PAID)) == {amount} and amount in text.marked_amounts(),
    )
    return _with_state(fields, text)


def read_till_receipt(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    """A table of goods and prices with no sign of a till may be a price list or a plan."""
    amount, currency = _till_total(text), currency_of(text)
    is_bare_table = currency == YUAN and text.has("[合总]计") and not text.has(_AT_A_TILL)
    firms = text.values(r"^(?!bill)(?P<value>[^\d:\n]+\b(?:inc|ltd|llc|gmbh)\.?)$")
    return Fields(
        BillKind.INVOICE if text.has(_FOREIGN_INVOICE) else BillKind.TILL,
        amount,
        checked=capitals_in(text.folded) == [amount] and amount in text.prices(),
        currency=currency,
        day=likeliest_date(text, *_WHEN_PAID, month_first=currency == "USD"),
        seller=text.name_after("商户名称?|店名") or _first_name([*text.printed.splitlines()[:3], *firms]),
        references=references_in(text),
        state=State.UNSURE if is_bare_table else State.PAID,
    )


def _till_total(text: BillText) -> Decimal | None:
    """实收 is what was handed over, so the change comes off it."""
    due = text.first_amount(DUE, "应收(?:金额|合计|款)?|折后(?:总额|金额|合计)")
    tendered = text.first_amount(PAID, "实收(?:金额|款)?")
    change = text.first_amount("找零|找回|找赎|找续|change")
    if tendered and not change and not (due and tendered > due):
        return tendered
    if tendered and change and tendered - change > 0 and not due:
        return tendered - change
    total = due or text.first_amount(
        _FOREIGN_TOTALS[0], _SUM, *_FOREIGN_TOTALS[1:], "消费金额|交易金额|总数", "小计|金额|amount"
    )
    prices = [each for each in text.prices() if each > 0]
    if total and (total in prices or not prices):
        return total
    # 合计 may be followed by the number of items. The total is the figure that is printed again as payment.
    was_paid = text.has("收银|找零|现金|实收|cash|change")
    repeated = [price for price, times in Counter(prices).items() if times > 1 and was_paid]
    in_its_row = text.values(rf"(?:{_SUM}|total).* [¥$]?(?P<value>\d+\.\d\d)元?$")
    guesses = [*map(Decimal, in_its_row), total, *capitals_in(text.folded), max(repeated, default=None)]
    return next(filter(None, guesses), None)


def currency_of(text: BillText) -> str | None:
    """None for a foreign receipt that names none."""
    if named := currency_in(text.folded):
        return named.lastgroup
    if text.has("mwst|summe"):
        return "EUR"
    is_chinese = len(re.findall("[一-鿿]", text.folded)) > 5
    if text.has(r"\$ ?\d") and not text.has("¥"):
        return "HKD" if is_chinese else "USD"
    return YUAN if is_chinese or text.has("¥") else None


def references_in(text: BillText) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.upper() for each in text.values(_REFERENCE)))


def _first_name(rows: Sequence[str]) -> str | None:
    rows = [re.sub("^欢迎光临|欢迎您$", "", row) for row in rows]
    return next(filter(None, (as_name(row) for row in rows if not _SCREEN_WORDS.search(row.lower()))), None)
