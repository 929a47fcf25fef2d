"""Tells from its text what kind of bill something is, if any, and reads it as that kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from kairos.bills.fields import BillKind, Fields, combined
from kairos.bills.reading import purchases, tickets
from kairos.bills.reading.codes import InvoiceCode, invoice_codes
from kairos.bills.reading.invoices import read_invoice
from kairos.bills.reading.text import BillText

LONGEST_PAGE = 6000
"""Characters. A longer page is a document that speaks of money, and the limit bounds the patterns' time."""
MOST_PAGES = 30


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
        r"限乘|当日当次 铁路|12306 报销凭证|报销使用 检票|候车 退票|改签 [一-鿿]站",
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
        r"(?:支付|交易|付款|转账|缴费|扣款|充值|还款)成功|已收[钱款]|已存入 账单详情|交易详情|全部账单 "
        r"当前状态 (?:支付|付款|交易)方式|[付扣]款账户|交易卡号 (?:支付|转账|交易|创建|收款)时间 "
        r"(?:交易|转账|商户)单号|商家订单号 "
        r"商户全称|收款方|收单机构 商品说明|转账说明 账单分类|账单服务|计入收支 "
        r"^完成$|完成$|返回商家 零钱|花呗|余额宝|储蓄卡 "
        r"^[-¥].?\d[\d,]*\.\d\d$",
        fewest=2,
        needs="成功|已收|已存入|已支付|详情|单号|(?:支付|付款|交易|转账)(?:时间|方式|金额)",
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
        r"优惠券|红包|立减 待[付发收][款货]|接单|已完成|已送达",
        fewest=2,
        needs=r"¥|\d\.\d\d|\d元",
    ),
)
_TILL = _Form(
    purchases.read_till_receipt,
    _Cues(
        r"收银|收款员|cashier|server 找[零赎续]|\bchange\b "
        r"小票|收据|单据|[结预]账单|签购单|receipt 惠顾|光临|thank "
        r"单价|\bprice\b 数量|\bqty\b 实收 应收 现金|\bcash\b "
        r"信用卡|银联|\bvisa\b|master.?card|debit 会员|积分 "
        r"[机台桌店]号|流水|单号|\btable\b 电话|\btel\b 小计|sub.?total "
        r"\btax\b|\bgst\b|\bvat\b 合计|总[计额]|\btotal\b "
        r"退.?换货|保留|凭.?[票单] 品名|货号|条码 商户编?号|终端",
        fewest=3,
        needs=r"\d\.\d|¥|\d元",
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


def read_pages(pages: Sequence[str], qr_codes: Sequence[str]) -> Fields | None:
    """A file is a bill if its first page is one. Later pages may continue it, or be further invoices."""
    codes = invoice_codes(qr_codes)
    if len(pages) == 1:
        return read_text(pages[0], codes)
    if not pages or (not (first := read_text(pages[0], [])) and not codes):
        return None
    read = [first, *(read_text(page, []) for page in pages[1:MOST_PAGES])]
    numbered: dict[str, Fields | None] = {}
    for each in read:
        if each and each.number:
            numbered[each.number] = combined([numbered.get(each.number), each])
    if len(numbered) > 1:
        return _added_up([each for each in numbered.values() if each], len(pages))
    whole = read_text("\n".join(pages), codes) or combined([read_text(pages[0], codes), *numbered.values()])
    if whole and len(pages) > MOST_PAGES:
        return replace(whole, checked=False, doubt=f"只读了前 {MOST_PAGES} 页")
    return whole or first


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
    return fields if fields and (fields.amount is not None or fields.number) else None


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


def _added_up(invoices: Sequence[Fields], pages: int) -> Fields:

    sellers = {each.seller for each in invoices}
    unread = f"，只读了前 {MOST_PAGES} 页" * (pages > MOST_PAGES)
    return replace(
        invoices[0],
        amount=sum(filter(None, (each.amount for each in invoices)), Decimal("0.00")),
        checked=False,
        seller=invoices[0].seller if len(sellers) == 1 else None,
        number=None,
        code=None,
        doubt=f"里面有 {len(invoices)} 张票，金额是它们的和{unread}",
    )
