"""Tools for bills. Code does the adding; a seller's name is outside text."""

from typing import Literal

from kairos.bills.facade import Bills
from kairos.errors import Refusal
from kairos.tools.registry import Call, Done, Foreign, tool


@tool()
def sum_bills(bills: Bills, query: str = "") -> Foreign:
    """票据合计。query 如：上月 报销 按种类"""
    return Foreign(bills.show(bills.query(query)).text)


@tool(changes="bill")
def handle_bills(
    bills: Bills, call: Call, action: Literal["打包", "已报销", "未报销", "更正", "抬头"], text: str = ""
) -> Done:
    """text：时间或编号，空为刚列出的；更正如“12 金额 99”；抬头是名称和税号"""
    if action == "打包":
        return Done(bills.start_pack(text, key=call.key, route=call.route)())
    if action == "抬头":
        return Done(bills.set_company(text))
    if action != "更正":
        return Done(bills.mark(text, reimbursed=action == "已报销"))
    number, _, change = text.strip().lstrip("#").partition(" ")
    if not number.isdecimal():
        raise Refusal("text 要以编号开头，比如：12 金额 99")
    return Done(bills.correct(int(number[:15]), change), foreign=True)
