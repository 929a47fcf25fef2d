"""Finds the bills that stand for the same money, so that it is counted once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from kairos.bills.fields import VOUCHERS, BillKind, Fields
from kairos.bills.ledger import APART, REIMBURSED, Bill
from kairos.bills.names import are_one_seller

ORIGINALS = (".xml", ".ofd", ".pdf")
"""Best first, as finance departments rank them. A picture comes after all three."""
DAYS_TO_INVOICE = 60
"""How long after a payment its invoice may be issued."""
DAYS_APART = 3


@dataclass
class Expense:
    bill: Bill
    """The one that is counted."""
    copies: list[Bill] = field(default_factory=list)
    """The same paper in other files."""
    companions: list[Bill] = field(default_factory=list)
    """Other papers for the same money, such as the payment of an invoice."""

    @property
    def fields(self) -> Fields:
        return self.bill.fields

    @property
    def members(self) -> list[Bill]:
        return [self.bill, *self.copies, *self.companions]

    @property
    def original(self) -> Bill:
        """The copy to hand in."""
        return min([self.bill, *self.copies], key=_format_rank)

    @property
    def is_reimbursed(self) -> bool:
        return any(each.entry.corrections.get(REIMBURSED) for each in self.members)


def expenses_of(bills: Sequence[Bill]) -> list[Expense]:
    """By date, with the undated last."""
    merged = _with_companions(_with_copies(bills))
    return sorted(merged, key=lambda each: (each.fields.day or date.max, each.bill.id))


def _with_copies(bills: Sequence[Bill]) -> list[Expense]:
    expenses: list[Expense] = []
    by_number: defaultdict[str, list[Expense]] = defaultdict(list)
    for bill in sorted(bills, key=_trust_rank):
        numbers = [] if _is_apart(bill) else list(filter(None, (bill.fields.number, *bill.fields.references)))
        candidates = (each for number in numbers for each in by_number[number])
        if expense := next((each for each in candidates if _is_copy(each.bill, bill)), None):
            expense.copies.append(bill)
        else:
            expenses.append(expense := Expense(bill))
        for number in numbers:
            by_number[number].append(expense)
    return expenses


def _is_copy(trusted: Bill, other: Bill) -> bool:
    """Of two bills that share a number. Numbers repeat between invoice books, so more must agree."""
    one, two = trusted.fields, other.fields
    if not (one.number and one.number == two.number):
        return one.kind == two.kind and _share_an_amount(trusted, other) and not _differ(one.day, two.day)
    if one.is_exact and two.is_exact and (_differ(one.code, two.code) or _differ(one.day, two.day)):
        return False
    same_day, same_code = (bool(one.day and one.day == two.day), bool(one.code and one.code == two.code))
    same_seller = bool(one.seller and two.seller and are_one_seller(one.seller, two.seller))
    if _share_an_amount(trusted, other):
        other_seller = bool(one.seller and two.seller) and not same_seller
        agreeing = same_day + same_code + same_seller
        return agreeing >= _differ(one.day, two.day) + _differ(one.code, two.code) + other_seller
    return not two.checked and same_day and (same_seller or same_code)


def _with_companions(expenses: Sequence[Expense]) -> list[Expense]:
    kept: list[Expense] = []
    by_amount: defaultdict[tuple[Decimal | None, str | None], list[Expense]] = defaultdict(list)
    for expense in sorted(expenses, key=lambda each: (_paper_rank(each.fields), each.bill.id)):
        fields = expense.fields
        if not fields.amount or _is_apart(expense.bill):
            kept.append(expense)
            continue
        same_amount = by_amount[fields.amount, fields.currency]
        if fitting := [each for each in same_amount if _goes_with(each, fields)]:
            nearest = min(fitting, key=lambda each: abs(_days_between(fields, each.fields) or 0))
            nearest.companions += expense.members
        else:
            same_amount.append(expense)
            kept.append(expense)
    return kept


def _goes_with(expense: Expense, paper: Fields) -> bool:
    """For a paper of the same amount. An invoice takes one of each kind, so two equal payments stay two."""
    main = expense.fields
    if _paper_rank(paper) in [_paper_rank(each.fields) for each in expense.members]:
        return False
    if set(main.references) & set(paper.references):
        return True
    days = _days_between(paper, main)
    same_seller = bool(main.seller and paper.seller and are_one_seller(main.seller, paper.seller))
    if main.kind not in VOUCHERS:
        return same_seller and days == 0
    if days is None:
        return same_seller
    # The payee is often not the seller's legal name. An amount with cents is seldom a coincidence.
    is_telling = bool(paper.amount and paper.amount % 1)
    if same_seller or (paper.is_itinerary and is_telling):
        return -DAYS_TO_INVOICE * paper.is_itinerary - DAYS_APART <= days <= DAYS_TO_INVOICE
    is_unnamed = not (main.seller and paper.seller) and main.kind is BillKind.INVOICE
    return (is_telling or is_unnamed) and abs(days) <= DAYS_APART


def _days_between(earlier: Fields, later: Fields) -> int | None:
    return (later.day - earlier.day).days if earlier.day and later.day else None


def _share_an_amount(one: Bill, other: Bill) -> bool:
    """What was read counts too, so that correcting one copy does not part it from the other."""
    first, second = (
        {each.amount for each in (bill.fields, bill.entry.reading) if each} - {None} for bill in (one, other)
    )
    return bool(first & second)


def _differ(one: object, other: object) -> bool:
    return bool(one and other and one != other)


def _is_apart(bill: Bill) -> bool:
    return bool(bill.entry.corrections.get(APART))


def _format_rank(bill: Bill) -> int:
    return ORIGINALS.index(bill.item.suffix) if bill.item.suffix in ORIGINALS else len(ORIGINALS)


def _trust_rank(bill: Bill) -> tuple[bool, bool, int, int]:
    return not bill.is_confirmed, not bill.fields.checked, _format_rank(bill), bill.id


def _paper_rank(fields: Fields) -> int:
    """Which of the papers for one expense is counted: an invoice or a ticket before all others."""
    if fields.kind in VOUCHERS:
        return 1 if fields.is_itinerary else 0
    return 2 + [BillKind.TILL, BillKind.BANK_SLIP, BillKind.PAYMENT, BillKind.ORDER, None].index(fields.kind)
