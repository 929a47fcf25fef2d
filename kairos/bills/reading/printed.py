"""Tells from its text what kind of bill something is, if any, and reads it as that kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from kairos.bills.fields import BillKind, Fields, State
from kairos.bills.money import CURRENCY_MARK
from kairos.bills.reading import purchases, tickets
from kairos.bills.reading.codes import InvoiceCode, invoice_codes
from kairos.bills.reading.dates import likeliest_date
from kairos.bills.reading.invoices import read_invoice
from kairos.bills.reading.text import BillText
from kairos.text.patterns import regex

LONGEST_PAGE = 6000
"""Characters. A longer page is a document that speaks of money, and the limit bounds the patterns' time."""
MOST_PAGES = 100
_FIRST_ROWS = (
    regex(r"(?<![字数电子原])发票号码[ :：]*\d{8,20}"),
    regex(r"\d{4}年.{5,9}\d[:：]\d\d ?开"),
)
"""What an invoice and a train ticket print once, near the top."""


@dataclass(frozen=True)
class _Cues:
    cues: str
    """Patterns, separated by spaces."""
    fewest: int
    """How many of the cues it takes."""
    needs: str = ""
    """A pattern that must occur as well."""

    def fit(self, text: BillText) -> int:
        found = text.count(self.cues) if text.has(self.needs) else 0
        return found if found >= self.fewest else 0


@dataclass(frozen=True)
class _Form:
    read: Callable[[BillText, Sequence[InvoiceCode]], Fields]
    signs: _Cues


_INVOICE = _Form(
    read_invoice,
    _Cues(
        r"发票号 发票代码 开票日期 价税合计 识别号 [购销][买售货]?[方单] "
        r"校验码 开票人 发票联 税额 税务局|监制 "
        r"增值税|电子发票|定额发票|机打发票|通用发票|普通发票|电子票据 发票专用章 [大小]写 票据[号代]码 密码",
        fewest=3,
        needs=r"\d{8}",
    ),
)
_TRAIN = _Form(
    tickets.read_train,
    _Cues(
        r"(?<![a-z\d])[gdcztks]\d{1,4}(?!\d) \d:\d\d.?开 "
        r"\d车.{0,5}号|无座 [一二]等座|商务座|[硬软][座卧]|动卧 "
        r"限乘|当日当次 铁路|12306 报销凭证|报销使用 检票|候车 退票|改签 [一-鿿]站 "
        r"\A(?=[\s\S]*\d车.?\d)[\s\S]*(?:订单|已支付|[人童生]票)",
        fewest=4,
        needs=r"¥|\d ?元",
    ),
)
_FLIGHT = _Form(
    tickets.read_flight,
    _Cues(
        r"航空运输 电子客票 燃油 发展基金|机场建设|机建 承运人 "
        r"航班 旅客姓名|乘机人 填开 签注 客票级别|座位等级 保险费",
        fewest=4,
    ),
)
_ITINERARY = _Form(
    tickets.read_itinerary, _Cues(r"[笔单个]行程 上车时间 起点 终点 车型 申请[日时] 里程", 3, "行程.{0,2}单")
)
_TAXI = _Form(
    tickets.read_taxi,
    _Cues(
        r"出租|taxi 上车 下车 里程 等候|候时 车号 单价 证号|工号 燃油|附加费 发票",
        fewest=4,
        needs="出租|taxi|车号|等候|候时",
    ),
)
_BANK_SLIP = _Form(
    purchases.read_bank_slip,
    _Cues(
        r"回单|回执|凭证 付款[人方账户] 收款[人方账户] 开户[行银] 账号 户名 大写 流水号 用途|摘要|附言 银行",
        fewest=5,
        needs="回单|回执|[账款务易]凭证",
    ),
)
_PAYMENT = _Form(
    purchases.read_payment,
    _Cues(
        r"(?:支付|交易|付款|转账|缴费|扣款|充值|还款|退[款票]|收款)成功|已收[钱款]|已存入|退款到账 退款金额 "
        r"账单详情|交易详情|退款详情|全部账单 "
        r"当前状态 (?:支付|付款|交易|退款)方式|[付扣]款账户|交易卡号 (?:支付|转账|交易|创建|收款|退款)时间 "
        r"(?:交易|转账|商户|退款)单号|商家订单号 "
        r"商户全称|收款方|收单机构 商品说明|转账说明 账单分类|账单服务|计入收支 "
        r"^完成$|完成$|返回商家 零钱|花呗|余额宝|储蓄卡 "
        r"^[-¥].?\d[\d,]*\.\d\d$",
        fewest=2,
        needs="成功|到账|已收|已存入|已支付|详情|单号|(?:支付|付款|交易|转账)(?:时间|方式|金额)",
    ),
)
_ORDER = _Form(
    purchases.read_order,
    _Cues(
        r"订单详情|订单信息|确认订单|填写订单 订单编?号 下单时间 "
        r"收货|收件|取餐|自提 配送|运费|快递|物流 包装费|打包费|餐盒 "
        r"商品(?:信息|清单|总[价额]|金额|合计) 共.?\d+.?件 "
        r"实付|应付|需付 提交订单|立即支付|去支付|确认支付|立即付款 "
        r"再来一单|再次购买|申请售后|申请退款|取消订单|联系[商卖骑] "
        r"优惠券|红包|立减 待[付发收][款货]|接单|已完成|已送达 "
        r"入住|离店|起飞|乘机人 预订成功|已出票|出票成功|已确认|确认号",
        fewest=2,
        needs=r"¥|\d\.\d\d|\d元",
    ),
)
_TILL = _Form(
    purchases.read_till_receipt,
    _Cues(
        r"收银|收款员|cashier|server 找[零赎续]|\bchange\b|r.ckgeld|钓り?|お预 "
        r"小票|收据|单据|[结预]账单|签购单|receipt|"
        r"invoice|rechnung|beleg|quittung|facture|领[収收]|请求书|영수증 惠顾|光临|thank|dank|merci|ありがと "
        r"单价|\bprice\b 数量|\bqty\b 实收 应收 现金|\bcash\b|\bbar\b|karte "
        r"信用卡|银联|\bvisa\b|master.?card|debit 会员|积分 "
        r"[机台桌店]号|流水|单号|\btable\b 电话|\btel\b 小计|sub.?total "
        r"\btax\b|\bgst\b|\bvat\b|mwst|\bust\b|\btva\b|税込|消费税|내세|부가세 "
        r"合计|总[计额]|\btotal\b|summe|gesamt|합계 "
        r"amount.(?:due|paid)|zu.zahlen|betrag bill(?:ed)?.to|billing netto|brutto 但し 上记 "
        r"退.?换货|保留|凭.?[票单] 品名|货号|条码 商户编?号|终端",
        fewest=3,
        needs=r"\d\.\d|[¥₩]|\d[元円원]",
    ),
)
_OFFICIAL = (_FLIGHT, _ITINERARY, _TRAIN, _TAXI, _BANK_SLIP, _INVOICE)
"""The first that fits is taken: most tickets also bear the words of an invoice."""
_BY_CODE = {BillKind.INVOICE: _INVOICE, BillKind.TRAIN: _TRAIN, BillKind.FLIGHT: _FLIGHT}

_LISTS = (
    _Cues(r"购物车 全选 结算 凑单|移入收藏|编辑|管理", 3),
    _Cues(r"加入购物车 立即购买|马上抢 销量|月售|已售 人付款|人评价|好评 筛选 起送", 2),
    _Cues(r"待付款|待支付 待发货 待收货 待评价 全部订单|我的订单", 3),
    _Cues(r"总支出|共支出|月支出|支出.?¥ 总收入|月收入|收入.?¥ 结余|预算 统计|排行|趋势|对比|构成", 2),
)
"""Screens that show prices and are not one payment: a cart, goods, a list of orders, a month's spending."""
_NEAR_MISS = _Cues(
    r"合计|总[计额价]|金额|[房车]费|费用|total|summe|betrag|amount 订单|预订|booking|order "
    r"支付|付款|缴费|paid|payment "
    r"收据|发票|账单|领[収收]|请求书|영수증|quittung|recibo|"
    r"receipt|invoice|rechnung|factur 入住|航班|乘客|check.?in",
    fewest=2,
    needs=rf"{CURRENCY_MARK} ?\d|\d ?[元円€]",
)
"""What speaks of one sum of money, and fits no form. A total names it."""
_ASKS_FOR_MONEY = (
    r"\A(?:.*\n){0,2}.*(?:(?:[报询估]价|预算)[单函表书]|(?:缴费|付款|交费)通知[单书]|催[缴款]|形式发票|见积"
    r"|\b(?:quotation|quote|estimate|pro.?forma|angebot|kostenvoranschlag|devis)\b)"
)
"""The heading of a paper that comes before any payment."""


def read_pages(pages: Sequence[str], qr_codes: Sequence[str]) -> list[Fields]:
    """A file holds bills if its first page is one. A later page continues a bill, or starts another."""
    codes = invoice_codes(qr_codes)
    if not pages or not (codes or read_text(pages[0], [])):
        first = BillText("".join(pages[:1])[:LONGEST_PAGE])
        is_near = _NEAR_MISS.fit(first) and not (_is_prose(first) or any(each.fit(first) for each in _LISTS))
        has_invoice = any(_FIRST_ROWS[0].search(each) for each in pages[1:MOST_PAGES])
        return [Fields(None, day=likeliest_date(first), state=State.UNSURE)] if is_near or has_invoice else []
    papers: dict[object, list[tuple[int, str]]] = {}
    for number, page in enumerate(pages[:MOST_PAGES]):
        for sheet in _sheets(page):
            key = _identity(read_text(sheet, []), len(papers)) or next(reversed(papers), None)
            papers.setdefault(key, []).append((number, sheet))
    bills = []
    for key, sheets in papers.items():
        own = codes if len(papers) == 1 else [each for each in codes if each.number == key]
        if fields := read_text("\n".join(text for _, text in sheets), own) or read_text(sheets[0][1], own):
            bills.append(replace(fields, pages=tuple(dict(sheets))) if len(papers) > 1 else fields)
    unread = Fields(None, state=State.UNSURE, doubt=f"只读了前 {MOST_PAGES} 页")
    return bills + [unread] * (len(pages) > MOST_PAGES)


def _sheets(page: str) -> list[str]:
    """The bills that stand one above another on a page. Each has as many rows on top as the first."""
    rows = page[: 2 * LONGEST_PAGE].splitlines()
    for pattern in _FIRST_ROWS:
        found = {
            match[0]: at for at, row in reversed(list(enumerate(rows))) if (match := pattern.search(row))
        }
        if len(starts := sorted(found.values())) > 1:
            edges = [0, *(max(0, each - min(starts[0], 3)) for each in starts[1:]), len(rows)]
            sheets = ["\n".join(rows[start:end]) for start, end in pairwise(edges)]
            if all((fields := read_text(each, [])) and fields.amount for each in sheets):
                return sheets
    return [page]


def _identity(fields: Fields | None, position: int) -> object:
    """Nothing for a page that may be the rest of the bill before it, as one with a subtotal is."""
    if not fields:
        return None
    is_whole = fields.kind not in (BillKind.INVOICE, BillKind.TILL, BillKind.ORDER)
    second = fields.clock.count(":") == 2 and fields.clock
    return fields.number or fields.references or second or (is_whole and position + 1)


def read_text(page: str, codes: Sequence[InvoiceCode]) -> Fields | None:
    if len(page) > LONGEST_PAGE and not codes:
        return None
    text = BillText(page[:LONGEST_PAGE])
    if codes:
        return _BY_CODE[codes[0].kind].read(text, codes)
    if _is_prose(text):
        return None
    form = _official_form(text) or _everyday_form(text)
    fields = form.read(text, codes) if form else None
    if not fields or (fields.amount is None and not fields.number):
        return None
    if not fields.number and form in (_TILL, _ORDER, _INVOICE) and text.has(_ASKS_FOR_MONEY):
        fields = replace(fields, state=State.UNPAID)
    return replace(fields, clock=_clock(text, fields))


def _clock(text: BillText, fields: Fields) -> str:
    """The time in a phone's status bar is that of the screenshot, and counts only where there is no date."""
    before = r"(?:[-/.月]\d\d?日?|时间|上车)[ :]*" if fields.day else ""
    clock = text.value(r"(?P<value>\d\d:\d\d:\d\d)") or text.value(rf"{before}(?P<value>\d?\d:\d\d)")
    return (clock or "").replace("：", ":") + (text.value(r"(?P<value>\d\d车\d+[a-f]?)号") or "").upper()


def _official_form(text: BillText) -> _Form | None:
    # An invoice for a ride or a flight names trains, taxis and airlines among its goods.
    if text.has("价税合计") and _INVOICE.signs.fit(text):
        return _INVOICE
    return next((form for form in _OFFICIAL if form.signs.fit(text)), None)


def _everyday_form(text: BillText) -> _Form | None:
    best = max((_PAYMENT, _ORDER, _TILL), key=lambda form: form.signs.fit(text))
    if not best.signs.fit(text):
        return None
    # The details of one payment or order often have advertisements for goods under them.
    is_detailed = text.has("(?:交易|转账|商户)单号|订单编号|(?:支付|下单|付款)时间|收银|找零")
    is_statement = len(text.values(r"(?P<value>(?<![\d¥])[-+] ?¥?[\d,]+\.\d\d)$")) > 3
    if not is_detailed and (any(each.fit(text) for each in _LISTS) or (is_statement and best is _PAYMENT)):
        return None
    return best


def _is_prose(text: BillText) -> bool:
    """An article, a contract or a chat may use every word of a bill, but in sentences."""
    sentences = [row for row in text.rows if len(row) > 24 and "。" in row]
    return len(sentences) > 3 and len(sentences) > len(text.rows) / 8
