"""The expenses that a query means, what it leaves out, and their sums."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal

from kairos.bills.expenses import Expense, Stage
from kairos.bills.fields import VOUCHERS, State
from kairos.bills.ledger import CLAIM, PRIVATE, numbers_in
from kairos.bills.money import YUAN
from kairos.bills.names import letters
from kairos.bills.query import Grouping, Query, kind_named, sells
from kairos.errors import Refusal
from kairos.text.patterns import regex

TAKEN = "已经交上去或报销过"
NO_BILL = "0"
"""The key that stands for an empty list, since a query without keys means every bill."""
LONGEST_TRIP = timedelta(31)
_CLAIMS_CATEGORY = regex("(?<![已不])报销(?![过完了])")


@dataclass
class Selection:
    query: Query
    expenses: list[Expense]
    omitted: dict[Expense, str] = field(default_factory=dict)
    """What the owner might expect, with the reason why it is not counted."""
    unknown: Sequence[str] = ()
    """Keys that name no bill."""
    unclaimed_elsewhere: int = 0
    """How many more it would have to claim but for its period."""

    @property
    def keys(self) -> list[str]:
        return [each.bill.key for each in self.expenses]

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(each.bill.id for each in self.expenses))

    @property
    def stage(self) -> Stage:
        return min((each.stage for each in self.expenses), default=Stage.OPEN)

    def keep(self, test: Callable[[Expense], object], reason: str) -> None:
        self.omitted |= {each: reason for each in self.expenses if not test(each)}
        self.expenses = [each for each in self.expenses if each not in self.omitted]

    def amount(self, expense: Expense) -> Decimal | None:
        is_claim = self.query.to_claim or self.query.claim or self.query.reimbursed
        return expense.claimed if is_claim else expense.spent

    def totals(self, among: Iterable[Expense] | None = None) -> dict[str | None, Decimal]:
        """By currency, yuan first."""
        sums: defaultdict[str | None, Decimal] = defaultdict(Decimal)
        for each in self.expenses if among is None else among:
            if (amount := self.amount(each)) is not None:
                sums[each.fields.currency] += amount
        return dict(sorted(sums.items(), key=lambda pair: (pair[0] != YUAN, pair[0] or "~")))

    def grouped(self, grouping: Grouping) -> dict[str, list[Expense]]:
        """Months in order, and anything else by its sum in yuan."""
        groups: defaultdict[str, list[Expense]] = defaultdict(list)
        for each in self.expenses:
            fields = each.fields
            names = {
                "month": f"{fields.day.year}年{fields.day.month}月" if fields.day else "没有日期",
                "seller": fields.seller or fields.kind or "商家不详",
                "category": each.bill.item.category,
            }
            groups[names.get(grouping) or fields.kind or "其他"].append(each)
        if grouping == "month":
            return dict(groups)
        return dict(sorted(groups.items(), key=lambda pair: -self.totals(pair[1]).get(YUAN, 0)))


def select(expenses: Sequence[Expense], query: Query, categories: Collection[str]) -> Selection:
    """`categories` are those in use in the archive."""
    if query.trip:
        query = _with_days_of_trip(expenses, query)
    if query.claim:
        chosen = Selection(query, [each for each in expenses if each.said(CLAIM) == query.claim])
    elif query.keys:
        keys = frozenset(query.keys)
        chosen = Selection(
            query, [each for each in expenses if any(bill.is_among(keys) for bill in each.members)]
        )
        found = {key for each in chosen.expenses for bill in each.members for key in (bill.key, str(bill.id))}
        chosen.unknown = sorted(keys - found - {NO_BILL}, key=numbers_in)
    else:
        chosen = Selection(query, [each for each in expenses if _fits(each, query)])
    states = {each: each.state for each in chosen.expenses}
    for state in (each for each in State if each is not State.PAID):
        chosen.keep(lambda each, state=state: states[each] is not state, state)  # type: ignore[misc]
    if query.to_claim and not query.is_named:
        chosen.keep(lambda each: not each.said(PRIVATE), "你说了不报")
    if query.claim and not chosen.stage:
        chosen.keep(lambda each: not each.stage, TAKEN)
    if query.claim or query.keys:
        return chosen
    if query.to_claim:
        chosen.keep(lambda each: each.stage < Stage.PAID, "已报销")
        chosen.keep(lambda each: each.stage < Stage.HANDED_IN, "已经交上去了")
        by_category = any(map(_CLAIMS_CATEGORY.search, categories)) and not query.trip
        chosen.keep(
            lambda each: (
                each.said(CLAIM) or is_filed_to_claim(each) or (is_voucher(each) and not by_category)
            ),
            "不在报销分类" if by_category else "不是发票或车票",
        )
    chosen.keep(lambda each: any(map(query.covers, _days(each, query))), "没有日期")
    if query.to_claim and (query.since or query.until):
        ever = select(expenses, replace(query, since=None, until=None, trip=""), categories).expenses
        chosen.unclaimed_elsewhere = len(set(ever) - {*chosen.expenses, *chosen.omitted})
    return chosen


def is_voucher(expense: Expense) -> bool:
    return expense.fields.kind in VOUCHERS and expense.bill.item.kind != "memo"


def is_filed_to_claim(expense: Expense) -> bool:
    return any(_CLAIMS_CATEGORY.search(each.item.category) for each in expense.members)


def _fits_words(expense: Expense, words: Sequence[str]) -> bool:
    """Any of the kinds that are named, and each of the other words."""
    if not words:
        return True
    named = " ".join(
        f"{each.fields.seller or ''} {each.item.title} {each.item.note}" for each in expense.members
    )
    kinds, own = set(filter(None, map(kind_named, words))), {each.fields.kind for each in expense.members}
    if kinds and not (kinds & own or any(sells(named, each) for each in kinds)):
        return False
    known = letters(named + "".join(each.item.category for each in expense.members))
    return all(
        not is_voucher(expense)
        if re.fullmatch("[没无]有?开?发?票", word)
        else kind_named(word) or letters(word) in known or sells(named, word)
        for word in words
    )


def _fits(expense: Expense, query: Query) -> bool:
    days = _days(expense, query)
    if days == [None] and expense.state is State.UNSURE:  # No bill is from after its arrival.
        is_in_time = not query.since or date.fromtimestamp(expense.bill.item.received_at) >= query.since
    else:
        is_in_time = days == [None] or any(map(query.covers, days))
    return (
        is_in_time
        and (not query.reimbursed or expense.stage is Stage.PAID)
        and _fits_words(expense, query.words)
    )


def _days(expense: Expense, query: Query) -> list[date | None]:
    """On a trip, an invoice that was issued later goes by the day of the ride or the payment."""
    days = [each.fields.travelled or each.fields.day for each in expense.members] if query.trip else []
    return [each for each in days if each] or [expense.fields.day]


def _with_days_of_trip(expenses: Sequence[Expense], query: Query) -> Query:
    """From the last ticket that names the city, back to the one that arrived there. A title may name it."""
    paid = (bill for e in expenses if e.state is State.PAID for bill in {*e.papers} - {*e.replaced})
    legs = sorted(
        (day, bool(re.search(rf"^{query.trip}|{query.trip}\w*→", route)))
        for each, route in ((e.fields, e.fields.route or e.item.title * ("→" in e.item.title)) for e in paid)
        if query.trip in route and (day := each.travelled or each.day) and query.covers(day)
    )
    if not legs and query.since and query.until:
        return query
    if not legs:
        raise Refusal(f"没找到去{query.trip}的车票或机票。请带上日期，比如：12月5日到12月8日{query.trip}出差")
    last = legs[-1][0]
    first = max((day for day, leaves in legs if not leaves and last - day <= LONGEST_TRIP), default=last)
    is_given = query.since and query.until and (query.until - query.since).days < 27
    return query if is_given else replace(query, since=first, until=last)
