"""Totals, the pack, corrections and what has been reimbursed. Code does the adding."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from kairos.bills import wording
from kairos.bills.arguments import Amount, Currency, Day, InvoiceNumber, Kind, Seller, Which, corrections_in
from kairos.bills.company import Company, company_in
from kairos.bills.facade import Bills
from kairos.bills.ledger import APART, DISMISSED
from kairos.bills.query import Query
from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.tools.arguments import ItemId, Numbered
from kairos.tools.registry import Call, Foreign, Request, Slash, covering, tool
from kairos.tools.slash import Mismatch, Typed

_NOT_YET = "取消"


def _words_or_quote(typed: Typed) -> dict[str, Any]:
    return {"query": typed.text or list(typed.quoted)}


@tool(
    slash=Slash(
        "bills 票据 账单", "[时间] [报销|已报销|种类|商家] [按月|按种类|按商家|按分类]", split=_words_or_quote
    )
)
def sum_bills(bills: Bills, call: Call, query: Which = None) -> Receipt | Foreign:
    """票据合计。

    query 如：上月 报销 按种类"""
    statement = bills.show(query or Query())
    return statement if call.by_owner else Foreign(statement.text)


@tool(changes="send", model=False, slow=True, slash=Slash("pack 打包", "[时间|编号…]", split=_words_or_quote))
def pack(bills: Bills, call: Call, query: Which = None) -> Receipt:
    """把票据的表格、原件和打印件打包发来"""
    return bills.send_pack(query, key=call.key, route=call.route)


def _bill_and_values(typed: Typed) -> dict[str, Any]:
    ids, rest = typed.numbers(Numbered(1, of_items=True))
    if not ids:
        raise Mismatch("要改哪一张？")
    return {"id": ids, **corrections_in(rest)}


@tool(
    changes="bill",
    model=False,
    replay="atomic",
    slash=Slash(
        "bill 改票据", "编号 金额|日期|商家|种类|币种|号码 新的值", "12 金额 1399", split=_bill_and_values
    ),
)
def correct_bill(
    bills: Bills,
    id: ItemId,
    amount: Amount = None,
    day: Day = None,
    seller: Seller = None,
    kind: Kind = None,
    currency: Currency = None,
    number: InvoiceNumber = None,
    decision: Literal["", "没错", "单独算", "不是票据"] = "",
) -> Receipt:
    """更正一张票据；也可以写 没错、单独算、不是票据"""
    if decision == "没错" and not amount:
        return bills.corrections.confirm(id)
    if decision in ("单独算", "不是票据"):
        return bills.corrections.correct(id, {APART if decision == "单独算" else DISMISSED: True})
    values = {"day": day and str(day), "seller": seller, "kind": kind, "number": number}
    values |= (
        {"amount": str(amount[0]), "currency": currency or amount[1]} if amount else {"currency": currency}
    )
    if not (given := {name: value for name, value in values.items() if value}):
        raise Refusal("没有改动。金额没错的话，点“金额没错”。")
    return bills.corrections.correct(id, {**given, DISMISSED: False})


def _marking(typed: Typed) -> dict[str, Any]:
    text = typed.text.replace(_NOT_YET, " ").strip()
    return {"query": text or list(typed.quoted), "back": _NOT_YET in typed.text}


@tool(
    changes="bill",
    model=False,
    replay="atomic",
    slash=Slash("reimbursed 已报销", "[取消] [时间|编号…]", split=_marking),
)
def mark_reimbursed(
    bills: Bills, query: Which = None, back: Annotated[bool, BeforeValidator(bool)] = False
) -> Receipt:
    """把票据标为已报销"""
    return bills.mark(query, reimbursed=not back)


@tool(model=False, slash="company 抬头")
def show_company(bills: Bills) -> str:
    """看公司抬头"""
    shown = wording.company_of(bills.corrections.company())
    return shown or "还没有公司抬头。可以说：公司抬头是某某有限公司，税号 91…"


@tool(changes="bill", model=False, replay="atomic", slash=Slash("company 抬头", "[名称] [税号]"))
def set_company(bills: Bills, company: str = "") -> Receipt:
    """设置公司抬头；发票开错了会提醒"""
    return bills.set_company(Company() if company.strip() in ("", "无", "清除") else company_in(company))


@covering(changes="bill")
def handle_bills(
    action: Literal["打包", "已报销", "未报销", "更正", "抬头"], text: str = ""
) -> list[Request]:
    """text：时间或编号，空为刚列出的；更正如“12 金额 99”；抬头是名称和税号"""
    if action == "更正":
        return [correct_bill(**_bill_and_values(Typed(text.strip())))]
    if action == "抬头":
        return [set_company(company=text) if text.strip() else show_company()]
    return [pack(query=text) if action == "打包" else mark_reimbursed(query=text, back=action == "未报销")]
