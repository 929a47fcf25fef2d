"""Finds the bills that stand for the same money, so that it is counted once.

Bills are taken in the order of what they say, so the order in which they came only tells rebookings apart.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import IntEnum
from itertools import groupby, islice
from typing import Any

from kairos.bills.fields import VOUCHERS, BillKind, Fields, State
from kairos.bills.ledger import APART, CLAIMED, HANDED_IN, REIMBURSED, Bill
from kairos.bills.names import are_one_seller
from kairos.bills.query import sells

ORIGINALS = (".xml", ".ofd", ".pdf")
"""Best first, as finance departments rank them. A picture comes after all three."""
DAYS_TO_INVOICE = 60
"""How long after a payment its invoice or its refund may come."""
DAYS_APART = 3
_MOST_TRIED = 20
"""Of the bills with one amount on one day."""
_STATES = list(State)
_NOTHING = Decimal("0.00")


class Stage(IntEnum):
    OPEN, HANDED_IN, PAID = range(3)


@dataclass(eq=False)
class Expense:
    bill: Bill
    """The one that is counted."""
    copies: list[Bill] = field(default_factory=list)
    """The same paper in other files."""
    companions: list[Bill] = field(default_factory=list)
    """Other papers for the same money, such as the payment of an invoice."""
    refunds: list["Expense"] = field(default_factory=list)
    """Papers that show some of it coming back."""

    @property
    def fields(self) -> Fields:
        return self.bill.fields

    @property
    def papers(self) -> list[Bill]:
        return [self.bill, *self.copies]

    @property
    def members(self) -> list[Bill]:
        return [*self.papers, *self.companions, *(bill for each in self.refunds for bill in each.papers)]

    @property
    def replaced(self) -> list[Bill]:
        """The tickets from before a rebooking."""
        new = self.fields
        return [e for e in self.copies if new.is_rebooked and not e.fields.number and e.fields != new]

    @property
    def original(self) -> Bill:
        """The copy to hand in."""
        return min((each for each in self.papers if each not in self.replaced), key=_format_rank)

    def said(self, name: str) -> Any:
        return next(filter(None, (each.said(name) for each in self.members)), None)

    @property
    def state(self) -> State:
        """The owner's word, or else the latest that a copy shows."""
        told = [each for each in self.papers if each.said("state")]
        state = max((each.fields.state for each in told or self.papers), key=_STATES.index)
        is_back = state is State.PAID and self.refunded and self.refunded >= self._largest
        return State.REFUNDED if is_back else state

    @property
    def refunded(self) -> Decimal:
        """A payment that says so and the refund's own paper are the same money."""
        notices = (
            each.fields.amount or _NOTHING for each in self.refunds if each.fields.state is State.REFUND
        )
        return max(self.stated_refund, sum(notices, _NOTHING))

    @property
    def stated_refund(self) -> Decimal:
        papers = (*self.papers, *self.companions)
        told = [each for each in papers if each.said("refunded") or each.said("state")]
        stated = (
            e.fields.amount if e.fields.state is State.REFUNDED else e.fields.refunded for e in told or papers
        )
        return max(filter(None, stated), default=_NOTHING)

    @property
    def spent(self) -> Decimal | None:
        """An invoice may be for what was paid at first, or for what was left after a refund."""
        if self.state is not State.PAID:
            return _NOTHING
        return self.fields.amount and min(self.fields.amount, self._largest - self.refunded)

    @property
    def claimed(self) -> Decimal | None:
        return min(Decimal(said), self.spent) if (said := self.said(CLAIMED)) and self.spent else self.spent

    @property
    def stage(self) -> Stage:
        return (
            Stage.PAID if self.said(REIMBURSED) else Stage.HANDED_IN if self.said(HANDED_IN) else Stage.OPEN
        )

    @property
    def _largest(self) -> Decimal:
        return max(each.fields.amount or _NOTHING for each in (self.bill, *self.companions))


def expenses_of(bills: Sequence[Bill]) -> list[Expense]:
    """By date, with the undated last."""
    every = sorted(_with_copies(bills), key=lambda each: (each.refunded, _content(each.bill)))
    free = [each for each in every if each.fields.amount and not each.said(APART)]
    paid = [
        each for each in free if each.state in (State.PAID, State.REFUNDED) and (each.fields.amount or 0) > 0
    ]
    kept: list[Expense] = []
    merged: set[Expense] = set()
    for _, group in groupby(sorted(paid, key=_paper_rank), _paper_rank):
        papers = list(group)
        for paper, expense in _pairs(
            papers, kept, _goes_with, lambda each: {each.fields.amount, each.spent} - {0}
        ):
            expense.companions += paper.papers
            merged.add(paper)
        kept += [each for each in papers if each not in merged]
    # A refund goes first to a payment that shows it, then to one of its amount, then to any of its seller's.
    notices = [each for each in free if each.state is State.REFUND]
    red_letters = [each for each in free if (each.fields.amount or 0) < 0]
    rounds: list[tuple[list[Expense], Callable[[Expense], Iterable[object]]]] = [
        (notices, lambda each: [each.fields.amount if each.fields.is_incoming else each.stated_refund]),
        (notices, lambda each: [each.fields.amount]),
        *[(notices, lambda each: [None])] * 5,
        (red_letters, lambda each: [each.refunded or -(each.fields.amount or 0)]),
    ]
    for papers, amounts in rounds:
        for paper, expense in _pairs(
            [each for each in papers if each not in merged], kept, _is_refund_of, amounts
        ):
            expense.refunds.append(paper)
            merged.add(paper)
    left = (each for each in every if each not in merged)
    return sorted(left, key=lambda each: (each.fields.day or date.max, each.bill.id, each.bill.entry.part))


def _with_copies(bills: Sequence[Bill]) -> list[Expense]:
    expenses: list[Expense] = []
    by_mark: defaultdict[object, list[Expense]] = defaultdict(list)
    for bill in sorted(bills, key=_trust_rank):
        fields = bill.fields
        marks: list[object] = [*filter(None, (fields.number, *fields.references))]
        if fields.kind and bill.item.kind != "memo":
            marks += [(each, fields.day) for each in sorted(_amounts(bill))]
        keys = [(each, fields.is_incoming) for each in marks if not bill.said(APART)]
        candidates = (each for key in keys for each in by_mark[key][-_MOST_TRIED:])
        if expense := next((each for each in candidates if _is_copy(each, bill)), None):
            expense.copies.append(bill)
        else:
            expenses.append(expense := Expense(bill))
        for key in keys:
            by_mark[key].append(expense)
    return expenses


def _amounts(bill: Bill) -> set[Decimal]:
    """What was read counts too, so that correcting one copy does not part it from the other."""
    return {each.amount for each in (bill.fields, bill.entry.reading) if each and each.amount is not None}


def _is_copy(expense: Expense, other: Bill) -> bool:
    """Numbers repeat between invoice books, so more must agree."""
    one, two = expense.fields, other.fields
    if one.is_rebooked and one.kind == two.kind and _share_a_reference(one, two):
        return not _differ(one.route[:2], two.route[:2])  # One order may hold the way back too.
    same_amount = bool(_amounts(expense.bill) & _amounts(other))
    same_seller = are_one_seller(one.seller, two.seller)
    other_seller = bool(one.seller and two.seller) and not same_seller
    other_day, other_code = _differ(one.day, two.day), _differ(one.code, two.code)
    if not (one.number and one.number == two.number):
        if one.kind != two.kind or not same_amount or other_day:
            return False
        if any(_share_a_reference(each.fields, two) for each in expense.papers):
            return True
        is_known = same_seller or (not other_seller and bool(one.day or one.clock))
        return is_known and not any(_are_told_apart(each.fields, two) for each in expense.papers)
    if one.is_exact and two.is_exact and (other_code or other_day):
        return False
    same_day, same_code = (bool(one.day and one.day == two.day), bool(one.code and one.code == two.code))
    if same_amount:
        return same_day + same_code + same_seller >= other_day + other_code + other_seller
    return not two.checked and same_day and (same_seller or same_code)


def _share_a_reference(one: Fields, other: Fields) -> bool:
    return not set(one.references).isdisjoint(other.references)


def _are_told_apart(one: Fields, other: Fields) -> bool:
    """OCR may misread a long number, so one second of payment outweighs two numbers."""
    if _differ(one.number, other.number) or not all(
        a == b for a, b in zip(one.clock, other.clock, strict=False)
    ):
        return True
    return (
        bool(one.references and other.references) and not one.clock.count(":") == other.clock.count(":") == 2
    )


def _pairs(
    papers: Sequence[Expense],
    expenses: Sequence[Expense],
    fits: Callable[[Fields, Expense], bool],
    amounts: Callable[[Expense], Iterable[object]],
) -> Iterator[tuple[Expense, Expense]]:
    """Each paper with an expense that shares one of its `amounts` and `fits`. No expense is given twice.

    Those that share a number are paired first, then the nearest in time, then the undated.
    """
    index: defaultdict[object, defaultdict[object, dict[Expense, None]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    places: defaultdict[Expense, list[dict[Expense, None]]] = defaultdict(list)
    for each in expenses if papers else ():
        for amount in amounts(each):
            for when in (*each.fields.references, each.fields.day and each.fields.day.toordinal(), "ever"):
                places[each].append(place := index[amount, each.fields.currency][when])
                place[each] = None
    waiting = {
        each: [index[key] for a in amounts(each) if (key := (a, each.fields.currency)) in index]
        for each in papers
    }
    waiting = {each: found for each, found in waiting.items() if found}
    for step in ("number", *sorted(range(-DAYS_TO_INVOICE, DAYS_TO_INVOICE + 1), key=abs), "undated"):
        for paper, tables in list(waiting.items()):
            day = paper.fields.day
            if isinstance(step, int):
                keys: Sequence[object] = [day.toordinal() + step] if day else ()
            else:
                keys = paper.fields.references if step == "number" else [None if day else "ever"]
            near = (e for table in tables for key in keys for e in islice(table.get(key, ()), _MOST_TRIED))
            if found := next((each for each in near if fits(paper.fields, each)), None):
                del waiting[paper]
                for place in places[found]:
                    place.pop(found, None)
                yield paper, found


def _goes_with(paper: Fields, expense: Expense) -> bool:
    """For a paper of the same amount."""
    main = expense.fields
    if _share_a_reference(main, paper):
        return True
    days = _days_between(paper, main)
    same_seller = are_one_seller(main.seller, paper.seller)
    if main.kind not in VOUCHERS:
        return (same_seller or sells(main.seller, paper.kind)) and days == 0
    if days is None:
        return same_seller
    cents = int((paper.amount or 0) * 100) % 100
    if same_seller or (paper.is_itinerary and cents):
        return -DAYS_TO_INVOICE * paper.is_itinerary - DAYS_APART <= days <= DAYS_TO_INVOICE
    # The payee is often not the seller's legal name. 19.90 is any shop's price, and 86.37 no coincidence.
    is_telling = cents % 5 != 0 and cents not in (66, 88, 98, 99)
    is_unnamed = not (main.seller and paper.seller) and main.kind is BillKind.INVOICE
    return (is_telling or is_unnamed or sells(paper.seller, main.kind)) and abs(days) <= DAYS_APART


def _is_refund_of(paper: Fields, expense: Expense) -> bool:
    """A red-letter invoice subtracts by itself, unless its money is known to have come back."""
    own = [each.fields for each in (expense.bill, *expense.companions)]
    earlier = sum(each.fields.amount or 0 for each in expense.refunds)
    if (paper.amount or 0) + earlier > max(each.amount or 0 for each in own):
        return False
    return any(
        _share_a_reference(one, paper)
        or (are_one_seller(one.seller, paper.seller) and (_days_between(one, paper) or 0) >= 0)
        for one in own
    )


def _days_between(earlier: Fields, later: Fields) -> int | None:
    return (later.day - earlier.day).days if earlier.day and later.day else None


def _differ(one: object, other: object) -> bool:
    return bool(one and other and one != other)


def _content(bill: Bill) -> tuple[object, ...]:
    fields = bill.fields
    marks = fields.number or "", fields.references, fields.clock
    return fields.day or date.max, fields.amount or 0, fields.seller or "", marks


def _format_rank(bill: Bill) -> tuple[bool, int]:
    return bool(bill.entry.part), (*ORIGINALS, bill.item.suffix).index(bill.item.suffix)


def _trust_rank(bill: Bill) -> tuple[object, ...]:
    doubts = not bill.said("amount"), not bill.fields.checked, not bill.fields.is_sure
    return -(1 + bill.id) * bill.fields.is_rebooked, doubts, _format_rank(bill), _content(bill), bill.id


def _paper_rank(expense: Expense) -> int:
    """Which of the papers for one expense is counted. Papers of one rank are never the same money."""
    fields = expense.fields
    if fields.kind in VOUCHERS and expense.bill.item.kind != "memo":
        return int(fields.is_itinerary)
    return 2 + (BillKind.TILL, BillKind.BANK_SLIP, BillKind.PAYMENT, BillKind.ORDER, fields.kind).index(
        fields.kind
    )
