"""How bills and their sums are put to the owner."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from kairos.bills.company import Company
from kairos.bills.expenses import Expense, Stage
from kairos.bills.fields import Fields, State
from kairos.bills.ledger import CLAIM, PRIVATE
from kairos.bills.money import YUAN, shown
from kairos.bills.names import short_name
from kairos.bills.query import Query
from kairos.bills.selection import Selection
from kairos.owner.receipts import Receipt
from kairos.when.days import date_in_words, whole_months

MOST_LINES = 15
UNCHECKED = "待核对"
STAGES = {Stage.OPEN: "还没交", Stage.HANDED_IN: "已交", Stage.PAID: "已报销"}


def named(keys: Sequence[str], most: int = 8) -> str:
    return " ".join(f"#{each}" for each in keys[:most]) + " 等" * (len(keys) > most)


def amount_of(fields: Fields) -> str:
    return "" if fields.amount is None else shown(fields.amount, fields.currency)


def route_of(fields: Fields) -> str:
    return "→".join(fields.route.split()[:2])


def name_of(fields: Fields) -> str:
    return (
        short_name(fields.seller) if fields.seller else f"{fields.kind or '票据'} {route_of(fields)}".strip()
    )


def title_of(fields: Fields) -> str:
    return f"{name_of(fields)} {amount_of(fields)}".strip()


def caution(fields: Fields) -> str:
    if fields.amount is None:
        return fields.doubt or "金额没读出来"
    return "" if fields.is_sure else "，".join(filter(None, (f"金额{UNCHECKED}", fields.doubt)))


def differences(expense: Expense) -> list[str]:
    """Why what counts is not what is printed."""
    if expense.state is not State.PAID:
        return [f"{expense.state}，不算支出"]
    refunded, claimed, currency = expense.refunded, expense.claimed, expense.fields.currency
    return [f"已退 {shown(refunded, currency)}"] * bool(refunded) + (
        [f"按 {shown(claimed, currency)} 报"] if claimed is not None and claimed != expense.spent else []
    )


def summary(expense: Expense, opening: str, today: date) -> str:
    day = date_in_words(expense.fields.day, today) if expense.fields.day else ""
    remarks = "，".join(filter(None, (*differences(expense), caution(expense.fields))))
    return f"{opening} {day}".strip() + f"（{remarks}）" * bool(remarks)


def line(expense: Expense, today: date) -> str:
    fields = expense.fields
    day, mark = date_in_words(fields.day, today) if fields.day else "", UNCHECKED * (not fields.is_sure)
    return " ".join(
        filter(None, (f"#{expense.bill.key}", day, title_of(fields), *differences(expense), mark))
    )


def shortened(lines: list[str]) -> list[str]:
    return lines[:MOST_LINES] + [f"……还有 {len(lines) - MOST_LINES} 行"] * (len(lines) > MOST_LINES)


def sum_of(chosen: Selection, among: Sequence[Expense] | None = None) -> str:
    sums = (shown(total, unit) + "（币种不明）" * (not unit) for unit, total in chosen.totals(among).items())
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


def days_of(chosen: Selection) -> str:
    days = [each.fields.day for each in chosen.expenses if each.fields.day]
    return period_of(Query(since=min(days, default=None), until=max(days, default=None)))


def claim_name(query: Query) -> str:
    return query.name or (f"{query.trip}出差" if query.trip else f"{period_of(query)}{' '.join(query.words)}")


def subject_of(query: Query) -> str:
    if query.claim:
        return f"报销单{query.claim}" + f"“{query.name}”" * bool(query.name)
    state = "已报销" if query.reimbursed else "待报销" if query.to_claim else ""
    words = f"“{' '.join(query.words)}”" if query.words else ""
    period = f"{query.trip}出差（{period_of(query)}）" if query.trip else period_of(query)
    return f"{period}{words}{state}的票据".removeprefix("的")


def headline(chosen: Selection) -> str:
    subject, stage = subject_of(chosen.query), f"，{STAGES[chosen.stage]}" * bool(chosen.query.claim)
    return (
        f"{subject}：{len(chosen.expenses)} 张，共 {sum_of(chosen)}{stage}"
        if chosen.expenses
        else f"没有找到{subject}。"
    )


def progress(chosen: Selection, today: date) -> list[str]:
    return [
        f"{line(each, today)}：{'你说了不报' if each.said(PRIVATE) else STAGES[each.stage]}"
        + f"（报销单{each.said(CLAIM)}）" * bool(each.said(CLAIM))
        for each in chosen.expenses
    ] or [headline(chosen), *omissions(chosen)]


def shortfall(chosen: Selection, received: Decimal | None) -> list[str]:
    gap = received - chosen.totals().get(YUAN, received) if received else Decimal()
    return [f"⚠ 到账的钱比报的{'多' if gap > 0 else '少'} {shown(abs(gap), YUAN)}。"] if gap else []


def remarks_on(expense: Expense, key: str, company: Company) -> list[str]:
    """What the receipt of one bill adds: that it is counted once, or that it needs reissuing."""
    members = {each.key: each.fields for each in expense.members}
    papers = [each.key for each in expense.papers]
    lines = []
    if key in papers and (old := [each.key for each in expense.replaced]):
        lines.append(f"车费只算改签后的 #{expense.bill.key}，不算 {named(old)}。")
    elif key in papers and papers[1:] and all(members[e].number or members[e].references for e in papers):
        lines.append(f"和 {named([each for each in papers if each != key])} 是同一张，只算一次。")
    elif members[key].state is State.REFUND and key not in papers:
        lines.append(f"像是 #{expense.bill.key} 的退款，只从那一笔里减一次。不是的话发：#{key} 单独算")
    elif len(members) > 1:
        lines.append(
            f"和 {named([e for e in members if e != key])} 像是同一笔钱，只算一次。不是的话发：#{key} 单独算"
        )
    if lines and expense.stage:
        lines.append(f"⚠ 这一笔已经{'报销过' if expense.stage is Stage.PAID else '交上去'}了。")
    if key in papers and (members[key].amount or 0) < 0:
        lines.append("这是红字发票，合计时会减掉。")
    if objection := company.objection_to(members[key]):
        lines.append(f"⚠ 这张票{objection}。要报销的话，趁早找商家重开。")
    return lines


def statement(chosen: Selection, company: Company, today: date, unread: int) -> Receipt:
    """The sum, then its groups or its bills, then all that makes it less than sure."""
    lines = shortened(
        _groups(chosen) if chosen.query.grouping else [line(each, today) for each in chosen.expenses]
    )
    lines += [*cautions(chosen, company), *omissions(chosen), *elsewhere_note(chosen), *unread_note(unread)]
    return Receipt(
        "", headline(chosen), chosen.ids, "".join(f"\n{each}" for each in lines), foreign=True, marked=False
    )


def elsewhere_note(chosen: Selection) -> list[str]:
    query, count = chosen.query, chosen.unclaimed_elsewhere
    is_month = query.since and (query.since, query.until) == whole_months(query.since)
    where = "其他月份" if is_month else "其他日期"
    return [f"{where}还有 {count} 张没报，发“还有哪些没报”可以看。"] if count else []


def unread_note(unread: int) -> list[str]:
    return [f"还有 {unread} 项没读完，里面要是有票据，还没算上。"] if unread else []


def cautions(chosen: Selection, company: Company) -> list[str]:
    troubles = [
        (trouble, each.bill.key)
        for each in chosen.expenses
        for trouble, applies in {
            f"金额{UNCHECKED}": each.fields.amount is not None and not each.fields.is_sure,
            "金额没读出来": each.fields.amount is None,
            "没有日期": each.fields.day is None,
            "抬头或税号不对": company.objection_to(each.fields),
            "已经报销过": each.stage is Stage.PAID
            and not (chosen.query.reimbursed or (chosen.stage is Stage.PAID and chosen.query.claim)),
        }.items()
        if applies
    ]
    return _counted("其中", troubles)


def omissions(chosen: Selection, *, doubles: bool = True) -> list[str]:
    reasons = [(reason, each.bill.key) for each, reason in chosen.omitted.items()]
    reasons += [("不是票据或已删除", each) for each in chosen.unknown]
    for each in (*chosen.expenses, *chosen.omitted) if doubles else ():
        reasons += [("改签前的票" if bill in each.replaced else "重复", bill.key) for bill in each.copies]
        reasons += [("同一笔的付款或行程单", bill.key) for bill in each.companions]
        reasons += [("已减掉的退款", bill.key) for refund in each.refunds for bill in refund.papers]
    unsure = next((key for reason, key in reasons if reason is State.UNSURE), "")
    return _counted("没算", reasons) + [
        f"没读准的，可以说“#{unsure} 金额是 …”或“#{unsure} 不是票据”。"
    ] * bool(unsure)


def _counted(opening: str, reasons: Sequence[tuple[str, str]]) -> list[str]:
    keys: dict[str, list[str]] = {}
    for reason, key in reasons:
        keys.setdefault(reason, []).append(key)
    parts = [
        f"{len(each)} 张{reason}（{named(each, 30 if reason is State.UNSURE else 8)}）"
        for reason, each in keys.items()
    ]
    return [f"{opening}：{'；'.join(parts)}"] * bool(parts)


def _groups(chosen: Selection) -> list[str]:
    groups = chosen.grouped(chosen.query.grouping)
    if chosen.query.grouping == "category" and len(groups) == 1:  # One line would only repeat the sum.
        groups = chosen.grouped("kind")
    return [f"{name} {len(members)} 张 {sum_of(chosen, members)}" for name, members in groups.items()]


def company_of(company: Company) -> str:
    return "，".join(filter(None, (company.name, company.tax_id and f"税号 {company.tax_id}")))
