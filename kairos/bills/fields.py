"""What is known of one bill."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from enum import StrEnum

from kairos.bills.money import YUAN


class BillKind(StrEnum):
    INVOICE = "发票"
    TRAIN = "火车票"
    FLIGHT = "机票"
    TAXI = "打车"
    PAYMENT = "支付"
    TILL = "小票"
    ORDER = "订单"
    BANK_SLIP = "回单"


VOUCHERS = (BillKind.INVOICE, BillKind.TRAIN, BillKind.FLIGHT, BillKind.TAXI)
"""What an employer accepts. The other kinds may be private."""


class State(StrEnum):
    """Which way the money went, if it did. Where copies of a bill differ, the later of these holds."""

    UNSURE = "像是票据但没读准"
    UNPAID = "还没付款"
    PAID = "已付款"
    CLOSED = "交易关闭"
    REFUNDED = "已全额退款"
    RECEIVED = "收到的钱"
    REFUND = "退回的钱"


@dataclass(frozen=True)
class Fields:
    """Stored as JSON, so a field is never renamed. What is unknown is None."""

    kind: BillKind | None
    amount: Decimal | None = None
    """With tax. Negative for a red-letter invoice."""
    checked: bool = False
    currency: str | None = YUAN
    day: date | None = None
    seller: str | None = None
    buyer: str | None = None
    buyer_tax_id: str | None = None
    number: str | None = None
    """The invoice number, never that of an order or a ticket."""
    code: str | None = None
    """发票代码, without which a number of eight digits is not unique."""
    references: tuple[str, ...] = ()
    """Ticket, order and transaction numbers, by which copies are found."""
    clock: str = ""
    """The time of day and a ticket's seat, which tell bills with no number apart."""
    is_rebooked: bool = False
    """Of a ticket that stands for an earlier one of its order."""
    is_itinerary: bool = False
    """A list of rides, which goes with an invoice."""
    is_exact: bool = False
    """Its names come from the file's own text, not from OCR."""
    doubt: str = ""
    """Why the amount needs a look, worded for the owner. It quotes nothing."""
    is_clear: bool = False
    """The amount is printed once, but where no other figure could be taken for it."""
    state: State = State.PAID
    refunded: Decimal | None = None
    """The part of the amount that came back."""
    route: str = ""
    """A ticket's places, from the first."""
    travelled: date | None = None
    pages: tuple[int, ...] = ()
    """Counted from 0, in a file of several bills."""

    @property
    def is_sure(self) -> bool:
        return (self.checked or self.is_clear) and not self.doubt

    @property
    def is_incoming(self) -> bool:
        return self.state in (State.RECEIVED, State.REFUND)


_FILLABLE = ("day", "seller", "buyer", "buyer_tax_id", "number", "code", "references", "route", "travelled")


def combined(sources: Iterable[Fields | None]) -> Fields | None:
    """The first source, with its gaps filled from the later ones."""
    found = sorted(filter(None, sources), key=lambda each: each.state is State.UNSURE)
    if not found:
        return None
    best = found[0]
    for other in found[1:]:
        gaps = {name: getattr(other, name) for name in _FILLABLE if not getattr(best, name)}
        if other.state is State.UNSURE:
            break
        if best.amount is None or (other.checked and not best.checked and not best.doubt):
            gaps |= {"amount": other.amount, "checked": other.checked, "doubt": other.doubt}
        best = replace(best, **gaps)
    return best
