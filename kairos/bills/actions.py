"""Totals, claims, the pack and corrections. Code does the adding."""

import re
from datetime import datetime
from typing import Any, Literal

from kairos.bills import arguments, wording
from kairos.bills.arguments import Which, corrections_in, expense_in, keys_in
from kairos.bills.company import Company, company_in
from kairos.bills.facade import Bills
from kairos.bills.ledger import APART, CLAIMED, DISMISSED
from kairos.bills.query import Query
from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.tools.registry import Call, Foreign, Request, Slash, covering, tool
from kairos.tools.slash import Mismatch, Typed

_CHANGING: dict[str, Any] = {"changes": "bill", "model": False, "replay": "atomic"}
_DECISIONS: dict[str, dict[str, Any]] = {
    "单独算": {APART: True},
    "不是票据": {DISMISSED: True},
    "是票据": {DISMISSED: None},
}


def _words_or_quote(typed: Typed) -> dict[str, Any]:
    return {"query": typed.text or list(typed.quoted)}


def _slash(names: str, usage: str, verbs: str = "", **given: Any) -> Slash:
    return Slash(names, usage, verbs=verbs, given=given, split=_words_or_quote)


def _on_bills(verbs: str, usage: str = "编号…", **given: Any) -> Slash:
    return _slash("claim 报销单", usage, verbs, **given)


def _which_claim(typed: Typed) -> dict[str, Any]:
    return {"query": "报销单" * (typed.text.isdigit() or not typed.text) + typed.text}


def _on_claim(verbs: str) -> Slash:
    return Slash("claim 报销单", "[单号]", verbs=verbs, split=_which_claim)


@tool(slash=_slash("bills 票据 账单", "[时间] [报销|已报销|种类|商家] [按月|按种类|按商家|按分类]"))
def sum_bills(bills: Bills, call: Call, query: Which = None) -> Receipt | Foreign:
    """票据合计。

    query 如：上月 报销 按种类；南京出差；报销单1"""
    statement = bills.claims.show(bills.claims.select(query or Query()))
    return statement if call.by_owner else Foreign(statement.text)


@tool(changes="send", model=False, slow=True, slash=_slash("pack 打包", "[时间|编号…|报销单N]"))
def pack(bills: Bills, call: Call, query: Which = None) -> Receipt:
    """把票据的表格、原件和打印件打包发来"""
    return bills.send_pack(query, key=call.key, route=call.route)


def _bills_and_values(typed: Typed) -> dict[str, Any]:
    keys, rest = keys_in(typed.text)
    if not (keys or len(typed.quoted) == 1):
        raise Mismatch("要改哪一张？")
    return {"query": keys or list(typed.quoted), **corrections_in(rest)}


@tool(
    **_CHANGING,
    slash=Slash(
        "bill 改票据", f"编号… {'|'.join(arguments.LABELS)} 新的值", "12 金额 1399", split=_bills_and_values
    ),
)
def correct_bill(
    bills: Bills,
    query: Which = None,
    amount: arguments.Amount = None,
    day: arguments.Day = None,
    seller: arguments.Seller = None,
    kind: arguments.Kind = None,
    currency: arguments.Currency = None,
    number: arguments.InvoiceNumber = None,
    state: arguments.Status = None,
    refunded: arguments.Part = None,
    claimed: arguments.Part = None,
    decision: arguments.Decision = "",
) -> list[Receipt]:
    """更正票据；也可以写 没错、单独算、不是票据、是票据"""
    values = {"amount": amount and str(amount[0]), "currency": currency or (amount and amount[1]), "day": day}
    values |= {
        "seller": seller,
        "kind": kind,
        "number": number,
        "state": state,
        "refunded": refunded,
        CLAIMED: claimed,
    }
    given = {name: value for name, value in values.items() if value is not None}
    if not (given or decision):
        raise Refusal("没有改动。金额没错的话，点“金额没错”。")
    keys = bills.claims.keys_of(query).keys
    return bills.corrections.correct(keys, given | _DECISIONS.get(decision, {}), confirm=decision == "没错")


@tool(**_CHANGING, slash=Slash("spent 记一笔", "[日期] 事由 金额", "昨天打车35"))
def add_expense(bills: Bills, call: Call, text: str) -> Receipt:
    """记一笔没有票据的支出"""
    return bills.add_expense(expense_in(text, datetime.now(bills.zone)), key=call.key)


@tool(model=False, slash="claim 报销单")
def list_claims(bills: Bills, *, query: Which = None) -> str:
    """看有哪些报销单"""
    lines = wording.shortened(bills.claims.progress(query))
    return "\n".join(lines) or "还没有报销单。可以说：这个月的做个报销单"


@tool(**_CHANGING, slash=_on_bills("", "时间|某地出差|编号…"))
def start_claim(bills: Bills, query: Which = None, *, name: str = "") -> Receipt:
    """建一张报销单"""
    return bills.claims.start(query, name)


@tool(**_CHANGING, slash=_on_bills("加上 add"))
def add_to_claim(bills: Bills, query: Which = None, *, claim: int = 0) -> Receipt:
    """把票据加进报销单"""
    return bills.claims.add(query, claim)


@tool(**_CHANGING, slash=[_on_bills("不报"), _on_bills("去掉 remove", for_good=False)])
def leave_out(bills: Bills, query: Which = None, for_good: bool = True) -> Receipt:
    """这张不报；“去掉”的留到下次"""
    return bills.claims.leave_out(query, for_good=for_good)


@tool(**_CHANGING, slash=Slash("claim 报销单", "名字", verbs="改名 rename"))
def rename_claim(bills: Bills, name: str, *, query: Which = None) -> Receipt:
    """给报销单改名"""
    return bills.claims.rename(name, query)


@tool(**_CHANGING, slash=_on_claim("已交 交了"))
def hand_in(bills: Bills, query: Which = None) -> Receipt:
    """把报销单标为已交"""
    return bills.claims.hand_in(query)


@tool(**_CHANGING, slash=[_slash("reimbursed 已报销", "[时间|编号…|报销单N]"), _on_claim("到账")])
def mark_reimbursed(bills: Bills, query: Which = None, *, received: arguments.Amount = None) -> Receipt:
    """把票据标为已报销"""
    return bills.claims.mark_paid(query, received[0] if received else None)


@tool(
    **_CHANGING, slash=[_slash("reimbursed 已报销", "[时间|编号…|报销单N]", "取消"), _on_claim("重开 reopen")]
)
def unmark_reimbursed(bills: Bills, query: Which = None) -> Receipt:
    """改回未报销"""
    return bills.claims.reopen(query)


@tool(model=False, slash="company 抬头")
def show_company(bills: Bills) -> str:
    """看公司抬头"""
    shown = wording.company_of(bills.corrections.company())
    return shown or "还没有公司抬头。可以说：公司抬头是某某有限公司，税号 91…"


@tool(**_CHANGING, slash=Slash("company 抬头", "[名称] [税号]"))
def set_company(bills: Bills, company: str = "") -> Receipt:
    """设置公司抬头；发票开错了会提醒"""
    return bills.set_company(Company() if company.strip() in ("", "无", "清除") else company_in(company))


@covering(changes="bill")
def handle_bills(
    action: Literal[
        "打包", "建报销单", "加上", "不报", "已交", "已报销", "未报销", "更正", "记一笔", "抬头", "列报销单"
    ],
    text: str = "",
) -> list[Request]:
    """text：时间、某地出差、编号或报销单N，空为刚列出的；更正如“12 金额 99；3 报销额 80”；抬头是名称和税号"""
    if action == "更正":
        each_bill = re.split(r"[;；\n](?=\s*#?\d)|(?<=\d)[\s,，]+(?=\d+号)", text)
        return [correct_bill(**_bills_and_values(Typed(each.strip()))) for each in each_bill if each.strip()]
    if action == "抬头":
        return [set_company(company=text) if text.strip() else show_company()]
    others = {
        "打包": pack,
        "建报销单": start_claim,
        "加上": add_to_claim,
        "不报": leave_out,
        "已交": hand_in,
        "列报销单": list_claims,
    }
    others |= {"已报销": mark_reimbursed, "未报销": unmark_reimbursed, "记一笔": add_expense}
    return [others[action](query=text, text=text)]
