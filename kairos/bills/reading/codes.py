"""The QR code of an invoice: `01,type,发票代码,发票号码,amount,date,...`."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from kairos.bills.fields import BillKind
from kairos.bills.money import parse_amount
from kairos.bills.reading.dates import parse_date
from kairos.text.patterns import regex

_SHAPE = regex(r"01,([0-9]{2}),([0-9]{10,12})?,([0-9]{8,20}),([^,]*),([^,]*)(?:,.*)?")
_KINDS = {"51": BillKind.TRAIN, "61": BillKind.FLIGHT}
_WITH_TAX = ("31", "32", "61")


@dataclass(frozen=True)
class InvoiceCode:
    kind: BillKind
    code: str | None
    number: str
    amount: Decimal | None
    includes_tax: bool
    """Only for the types where that is known."""
    day: date | None


def invoice_codes(contents: Iterable[str]) -> list[InvoiceCode]:
    matches = filter(None, (_SHAPE.fullmatch("".join(each.split())) for each in contents))
    return [
        InvoiceCode(
            _KINDS.get(kind, BillKind.INVOICE),
            code,
            number,
            parse_amount(amount),
            kind in _WITH_TAX,
            parse_date(day),
        )
        for kind, code, number, amount, day in (match.groups() for match in matches)
    ]
