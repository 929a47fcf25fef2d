"""Train, flight and taxi tickets, and lists of rides."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from kairos.bills.fields import BillKind, Fields, State
from kairos.bills.money import FIGURE, decimal
from kairos.bills.reading.codes import InvoiceCode
from kairos.bills.reading.dates import labelled_date, likeliest_date
from kairos.bills.reading.invoices import invoice_number
from kairos.bills.reading.purchases import references_in
from kairos.bills.reading.text import BillText, as_name

_PAID = "实付款?|实付金额|支付金额|订单总额|订单金额|总金额|总额|总价"
_IN_YUAN = rf"(?P<value>{FIGURE}) ?元"
_LEG = r"^([一-鿿]{2,7}?)站? ?(?:[gdcztks]\d{1,4}次?|[-—→]+) ?([一-鿿]{2,7}?)站?$"


def read_train(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    fares = _fares(text)
    amount = text.first_amount(_PAID, "退票费|改签费|票价") or next(filter(None, fares), None)
    # The serial is printed twice: in red, and at the end of the long number at the bottom.
    serials = text.values(r"(?<![a-z]{2})(?P<value>[a-z]\d{6})(?!\d)")
    row = next(text.matches(_LEG), None)
    stations = row.groups() if row else text.values(r"(?P<value>[一-鿿]{2,7})站(?![一-鿿])(?<![车停到发]站)")
    fields = Fields(
        BillKind.TRAIN,
        amount,
        day=likeliest_date(text, "开票日期", "乘车日期|发车时间"),
        references=tuple(dict.fromkeys(each.upper() for each in serials)) or references_in(text),
        is_clear=len(set(fares)) == 1 and text.has(r"¥ ?\d+\.[05](?: ?元|0\b)"),
        route=" ".join(stations),
        is_rebooked=text.has("改签成功"),
        travelled=likeliest_date(BillText("\n".join(text.values(r"(?P<value>.*?)\d?\d:\d\d ?开")))),
        doubt="里面像是不止一张车票，只读了一张" if len(text.values(r"(?P<value>\d:\d\d ?开)")) > 1 else "",
    )
    if text.has("退票成功") and (back := text.first_amount("退款金?额|[应实]退票?款")):
        return replace(fields, amount=back, state=State.REFUND)
    return _as_invoice(fields, text, codes)


def read_flight(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    """The total stands under its heading, at the end of a row of fares and fees."""
    fares = text.prices()
    total = text.first_amount(_PAID, "合计|total") or max(text.marked_amounts() or fares, default=None)
    issuer = text.name_after("填开单位") or as_name(text.value(r"(?P<value>[一-鿿()]{4,30}公司)"))
    fields = Fields(
        BillKind.FLIGHT,
        total,
        checked=_is_sum_of_the_rest(total, fares),
        day=labelled_date(text, "填开日期|开票日期") or _last_date(text),
        seller=issuer,
        route=" ".join(
            text.values(r"(?:^| )(?:[自至]|from|to)(?: ?(?:from|to))?[ :]+(?P<value>[一-鿿]{2,8})")
        ),
        travelled=likeliest_date(text),
        references=tuple(text.values(r"(?<!\d)(?P<value>\d{3}-?\d{10})(?!\d)")[:1]),
    )
    return _as_invoice(fields, text, codes)


def read_taxi(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    fares = _fares(text)
    labelled = text.first_amount("实收金额|实收|实付金额|实付|合计|总计|总金额", "金额|车费|fare")
    # In a tilted photo, 金额 may stand beside the price of a kilometre or the fuel surcharge.
    balances = text.amounts_after("[余原]额")
    largest = max((each for each in fares if each not in balances), default=None)
    is_too_small = labelled and largest and labelled < 5 <= largest
    fields = Fields(
        BillKind.TAXI,
        largest if is_too_small else labelled or largest or max(text.prices(), default=None),
        day=likeliest_date(text, "日期"),
        seller=as_name(text.value(r"(?P<value>[一-鿿]{2,20}(?:出租|汽车|客运)[一-鿿]{0,8}公司)")),
        number=invoice_number(text) or text.value(r"^(?P<value>\d{8})$"),
        code=text.value(r"(?<!\d)(?P<value>[01]\d{11})(?!\d)"),
    )
    return _as_invoice(fields, text, codes)


def read_itinerary(text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    total = text.first_amount("可开票金额合?计?|合计|总计|共计|总金额")
    rides = text.values(r"^(?!.*[合总共]计).* [¥]?(?P<value>\d+\.\d\d)元?(?: \D*)?$")
    platform = text.value(
        r"^(?P<value>[一-鿿a-z0-9]{2,10}?)[ —–一-]*(?:打车[ —–一-]*)?(?:电子)?行程(?:报销)?单"
    )
    return Fields(
        BillKind.TAXI,
        total,
        checked=bool(total) and sum(map(decimal, rides)) == total,
        day=likeliest_date(text, "申请日期|申请时间|开具日期"),
        seller=as_name(platform),
        travelled=labelled_date(text, "行程(?:起止)?(?:日期|时间)"),
        is_itinerary=True,
    )


def _fares(text: BillText) -> list[Decimal]:
    return [*text.marked_amounts(), *map(decimal, text.values(_IN_YUAN))]


def _is_sum_of_the_rest(total: Decimal | None, fares: Sequence[Decimal]) -> bool:
    parts = [each for each in fares if each and each != total]
    return len(parts) > 1 and sum(parts) == total == fares[-1]


def _last_date(text: BillText) -> date | None:
    return next(filter(None, (likeliest_date(BillText(row)) for row in reversed(text.rows))), None)


def _as_invoice(ticket: Fields, text: BillText, codes: Sequence[InvoiceCode]) -> Fields:
    """An electronic ticket is an invoice too, with a number, a buyer and a QR code."""
    ticket = replace(
        ticket,
        buyer=text.name_after("购买方名称"),
        buyer_tax_id=(text.value(r"(?:信用代码|识别号)[ :]*(?P<value>[0-9a-z]{18})") or "").upper() or None,
        number=ticket.number or text.value(r"发票号码[ :]*(?P<value>\d{19,20})(?!\d)"),
    )
    if not codes:
        return ticket
    code = codes[0]
    ticket = replace(ticket, number=code.number, day=code.day or ticket.day)
    if len(codes) > 1:
        return replace(ticket, checked=False, doubt="里面像是不止一张票，只读了一张")
    if code.amount is None or not (code.includes_tax or abs(code.amount) == abs(ticket.amount or 0)):
        return ticket
    is_negative = code.amount < 0 or -code.amount == ticket.amount
    return replace(ticket, amount=-abs(code.amount) if is_negative else code.amount, checked=True)
