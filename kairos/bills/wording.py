"""How bills and their sums are put to the owner."""

from collections.abc import Sequence
from datetime import date

from kairos.bills.company import Company
from kairos.bills.expenses import Expense
from kairos.bills.fields import Fields
from kairos.bills.money import shown
from kairos.bills.names import short_name
from kairos.bills.query import Query
from kairos.bills.selection import Selection, grouped, totals
from kairos.owner.receipts import Receipt, listed
from kairos.when.days import date_in_words, whole_months

MOST_LINES = 15
MOST_NUMBERS = 8
UNCHECKED = "待核对"


def amount_of(fields: Fields) -> str:
    return "" if fields.amount is None else shown(fields.amount, fields.currency)


def name_of(fields: Fields) -> str:
    return short_name(fields.seller) if fields.seller else fields.kind or "票据"


def title_of(fields: Fields) -> str:
    return f"{name_of(fields)} {amount_of(fields)}".strip()


def day_of(day: date | None, today: date) -> str:
    return date_in_words(day, today) if day else ""


def caution(fields: Fields) -> str:
    if fields.amount is None:
        return "金额没读出来"
    return "" if fields.checked else "，".join(filter(None, (f"金额{UNCHECKED}", fields.doubt)))


def sum_of(expenses: Sequence[Expense]) -> str:
    sums = (
        shown(total, currency) + "（币种不明）" * (not currency)
        for currency, total in totals(expenses).items()
    )
    return " + ".join(sums) or "金额不详"


def period_of(query: Query) -> str:
    since, until = query.since, query.until
    if not (since and until):
        return f"{since} 起" if since else f"{until} 止" if until else ""
    if (since, until) == (date(since.year, 1, 1), date(since.year, 12, 31)):
        return f"{since.year}年"
    if (since, until) == whole_months(since):
        return f"{since.year}年{since.month}月"
    return str(since) if since == until else f"{since} 至 {until}"


def subject_of(query: Query) -> str:
    state = "已报销" if query.reimbursed else "待报销" if query.to_claim else ""
    words = f"“{' '.join(query.words)}”" if query.words else ""
    qualifier = f"{period_of(query)}{words}{state}"
    return f"{qualifier}的票据" if qualifier else "票据"


def remarks_on(expense: Expense, number: int, company: Company) -> list[str]:
    """What the receipt of item `number` adds: that it is counted once, or that it needs reissuing."""
    papers = {bill.id: bill for bill in expense.members}
    same_paper = [bill.id for bill in (expense.bill, *expense.copies)]
    others = [each for each in papers if each != number]
    lines = []
    if number in same_paper and len(same_paper) > 1:
        lines.append(f"和 {listed(each for each in same_paper if each != number)} 是同一张，只算一次。")
    elif others:
        lines.append(f"和 {listed(others)} 像是同一笔钱，只算一次。不是的话发：#{number} 单独算")
    if others and expense.is_reimbursed:
        lines.append("⚠ 这一笔已经报销过了。")
    fields = papers[number].fields
    if fields.amount and fields.amount < 0:
        lines.append("这是红字发票，合计时会减掉。")
    if objection := company.objection_to(fields):
        lines.append(f"⚠ 这张票{objection}。要报销的话，趁早找商家重开。")
    return lines


def statement(chosen: Selection, company: Company, today: date, unread: int) -> Receipt:
    """The sum, then its groups or its bills, then all that makes it less than sure."""
    expenses, subject = chosen.expenses, subject_of(chosen.query)
    head = f"{subject}：{len(expenses)} 张，共 {sum_of(expenses)}" if expenses else f"没有{subject}。"
    lines = _groups(chosen) if chosen.query.grouping else [_line(each, today) for each in expenses]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"……还有 {len(lines) - MOST_LINES} 行"]
    lines += [*cautions(chosen, company), *elsewhere_note(chosen), *unread_note(unread)]
    detail = "".join(f"\n{line}" for line in lines)
    return Receipt("", head, tuple(chosen.ids), detail, foreign=True, marked=False)


def elsewhere_note(chosen: Selection) -> list[str]:
    query, count = chosen.query, chosen.unclaimed_elsewhere
    is_month = query.since and (query.since, query.until) == whole_months(query.since)
    where = "其他月份" if is_month else "其他日期"
    return [f"{where}还有 {count} 张没报，发“还有哪些没报”可以看。"] if count else []


def unread_note(unread: int) -> list[str]:
    return [f"还有 {unread} 项没读完，里面要是有票据，还没算上。"] if unread else []


def cautions(chosen: Selection, company: Company) -> list[str]:
    troubles: dict[str, list[int]] = {}
    for each in chosen.expenses:
        fields = each.fields
        found = {
            f"金额{UNCHECKED}": fields.amount is not None and not fields.checked,
            "金额没读出来": fields.amount is None,
            "没有日期": fields.day is None,
            "抬头或税号不对": bool(company.objection_to(fields)),
            "已经报销过": each.is_reimbursed and not chosen.query.reimbursed,
        }
        for trouble in (name for name, applies in found.items() if applies):
            troubles.setdefault(trouble, []).append(each.bill.id)
    parts = (("其中", troubles), ("没算", chosen.left_out))
    return [f"{opening}：{_counted(reasons)}" for opening, reasons in parts if reasons]


def _counted(reasons: dict[str, list[int]]) -> str:
    return "；".join(
        f"{len(ids)} 张{reason}（{listed(ids[:MOST_NUMBERS])}{' 等' * (len(ids) > MOST_NUMBERS)}）"
        for reason, ids in reasons.items()
    )


def _groups(chosen: Selection) -> list[str]:
    groups = grouped(chosen.expenses, chosen.query.grouping)
    if chosen.query.grouping == "category" and len(groups) == 1:  # One line would only repeat the sum.
        groups = grouped(chosen.expenses, "kind")
    return [f"{name} {len(members)} 张 {sum_of(members)}" for name, members in groups.items()]


def _line(expense: Expense, today: date) -> str:
    fields = expense.fields
    mark = UNCHECKED * (not fields.checked)
    return " ".join(filter(None, (f"#{expense.bill.id}", day_of(fields.day, today), title_of(fields), mark)))


def company_of(company: Company) -> str:
    return "，".join(filter(None, (company.name, company.tax_id and f"税号 {company.tax_id}")))
