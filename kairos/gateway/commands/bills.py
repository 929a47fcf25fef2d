"""Bills: totals, the pack, corrections and what has been reimbursed."""

from kairos.bills import wording
from kairos.bills.facade import Bills
from kairos.errors import Refusal
from kairos.gateway.commands.registry import Deferred, Request, command
from kairos.owner import Receipt

_NOT_YET = "取消"


@command("bills", "票据", "账单", usage="[时间] [报销|已报销|种类|商家] [按月|按种类|按商家|按分类]")
def bills(every: Bills, request: Request) -> Receipt:
    """票据合计"""
    return every.show(every.query(_named(request.text, request)))


@command("pack", "打包", usage="[时间|编号…]")
def pack(every: Bills, request: Request) -> Deferred:
    """把票据的表格、原件和打印件打包发来"""
    return Deferred(every.start_pack(_named(request.text, request), key=request.key, route=request.route))


@command("bill", "改票据", usage="编号 金额|日期|商家|种类|币种|号码 新的值", atomic=True)
def bill(every: Bills, request: Request) -> Receipt:
    """更正一张票据；也可以写 没错、单独算、不是票据"""
    numbers, change = request.numbers(1)
    if len(meant := numbers or request.about) != 1:
        raise Refusal("要改哪一张？比如：/bill 12 金额 1399")
    return every.correct(meant[0], change)


@command("reimbursed", "已报销", usage="[取消] [时间|编号…]", atomic=True)
def reimbursed(every: Bills, request: Request) -> Receipt:
    """把票据标为已报销"""
    text = _named(request.text.replace(_NOT_YET, " "), request)
    return every.mark(text, reimbursed=_NOT_YET not in request.text)


@command("company", "抬头", usage="[名称] [税号]", atomic=True)
def company(every: Bills, request: Request) -> Receipt | str:
    """看或设置公司抬头；发票开错了会提醒"""
    if request.text.strip():
        return every.set_company(request.text)
    return wording.company_of(every.company()) or "还没有公司抬头。可以说：公司抬头是某某有限公司，税号 91…"


def _named(text: str, request: Request) -> str:
    return text.strip() or " ".join(f"#{each}" for each in request.about)
