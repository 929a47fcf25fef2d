"""The expenses that a query means, what it leaves out, and their sums."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from kairos.bills.expenses import Expense
from kairos.bills.fields import VOUCHERS
from kairos.bills.money import YUAN
from kairos.bills.names import letters
from kairos.bills.query import Grouping, Query, kind_named

_CLAIMS_CATEGORY = re.compile("(?<![已不])报销(?![过完了])")


@dataclass
class Selection:
    query: Query
    expenses: list[Expense]
    left_out: dict[str, list[int]] = field(default_factory=dict)
    """Items that the owner might expect, by the reason why they are not counted."""
    unclaimed_elsewhere: int = 0
    """How many more it would have to claim but for its period."""

    @property
    def ids(self) -> list[int]:
        return [each.bill.id for each in self.expenses]

    def keep(self, test: Callable[[Expense], bool], reason: str) -> None:
        self.leave_out(reason, (each.bill.id for each in self.expenses if not test(each)))
        self.expenses = list(filter(test, self.expenses))

    def leave_out(self, reason: str, ids: Iterable[int]) -> None:
        if numbers := list(ids):
            self.left_out[reason] = numbers


def select(expenses: Sequence[Expense], query: Query, categories: Collection[str]) -> Selection:
    """`categories` are those in use in the archive."""
    if query.ids:
        return _named(expenses, query)
    meant = [
        each
        for each in expenses
        if (each.fields.day is None or query.covers(each.fields.day))
        and (each.is_reimbursed or not query.reimbursed)
        and _fits_words(each, query.words)
    ]
    chosen = Selection(query, meant)
    if query.to_claim:
        chosen.keep(lambda each: not each.is_reimbursed, "已报销")
        if claims := set(filter(_CLAIMS_CATEGORY.search, categories)):
            chosen.keep(
                lambda each: any(bill.item.category in claims for bill in each.members), "不在报销分类"
            )
        else:
            chosen.keep(lambda each: each.fields.kind in VOUCHERS, "不是发票或车票")
    chosen.keep(lambda each: query.covers(each.fields.day), "没有日期")
    if query.to_claim and (query.since or query.until):
        ever = select(expenses, replace(query, since=None, until=None), categories).expenses
        chosen.unclaimed_elsewhere = sum(
            not query.covers(each.fields.day) for each in ever if each.fields.day
        )
    return _noting_doubles(chosen)


def totals(expenses: Iterable[Expense]) -> dict[str | None, Decimal]:
    """By currency, yuan first."""
    sums: defaultdict[str | None, Decimal] = defaultdict(Decimal)
    for each in expenses:
        if each.fields.amount is not None:
            sums[each.fields.currency] += each.fields.amount
    return dict(sorted(sums.items(), key=lambda pair: (pair[0] != YUAN, pair[0] or "~")))


def grouped(expenses: Sequence[Expense], grouping: Grouping) -> dict[str, list[Expense]]:
    """Months in order, and anything else by its sum in yuan."""
    groups: defaultdict[str, list[Expense]] = defaultdict(list)
    for each in expenses:
        groups[_group_of(each, grouping)].append(each)
    if grouping == "month":
        return dict(groups)
    return dict(sorted(groups.items(), key=lambda pair: -totals(pair[1]).get(YUAN, 0)))


def _group_of(expense: Expense, grouping: Grouping) -> str:
    fields = expense.fields
    if grouping == "month":
        return f"{fields.day.year}年{fields.day.month}月" if fields.day else "没有日期"
    if grouping == "seller":
        return fields.seller or fields.kind or "商家不详"
    return expense.bill.item.category if grouping == "category" else fields.kind or "其他"


def _named(expenses: Sequence[Expense], query: Query) -> Selection:
    named = set(query.ids)
    chosen = Selection(query, [each for each in expenses if named & {bill.id for bill in each.members}])
    found = {bill.id for each in chosen.expenses for bill in each.members}
    chosen.leave_out("不是票据或已删除", (each for each in query.ids if each not in found))
    return _noting_doubles(chosen)


def _noting_doubles(chosen: Selection) -> Selection:
    chosen.leave_out("重复", (bill.id for each in chosen.expenses for bill in each.copies))
    chosen.leave_out(
        "同一笔的付款或行程单", (bill.id for each in chosen.expenses for bill in each.companions)
    )
    return chosen


def _fits_words(expense: Expense, words: Sequence[str]) -> bool:
    """Any of the kinds that are named, and each of the other words."""
    kinds = list(filter(None, map(kind_named, words)))
    if kinds and not any(bill.fields.kind in kinds for bill in expense.members):
        return False
    others = [letters(word) for word in words if not kind_named(word)]
    described = (
        f"{bill.fields.seller or ''}{bill.item.category}{bill.item.title}{bill.item.note}"
        for bill in expense.members
    )
    known = letters("".join(described)) if others else ""
    return all(word in known for word in others)
