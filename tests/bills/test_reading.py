"""From the text of a bill to its fields."""

from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.bills.money import capitals_in
from kairos.bills.reading.printed import read_pages
from tests.bills.samples import BUYER, NUMBER, SELLER, TAX_ID, as_text, invoice_rows, payment


def read(text, *codes):
    [found] = read_pages([text.replace("|", "\n")], codes) or [None]
    return found


def invoice(*codes, **parts):
    return read(as_text(invoice_rows(**parts)), *codes)


def in_capitals(cents):
    digits = "零壹贰叁肆伍陆柒捌玖"

    def group(number):
        spelt = "".join(
            digits[int(digit)] + unit if digit != "0" else "零"
            for digit, unit in zip(f"{number:04}", ("仟", "佰", "拾", ""), strict=True)
        )
        return spelt.replace("零零零", "零").replace("零零", "零").rstrip("零")

    high, low = divmod(cents // 100, 10_000)
    yuan = ((group(high) + "万" if high else "") + group(low)).lstrip("零")
    jiao, fen = divmod(cents % 100, 10)
    small = (f"{digits[jiao]}角" if jiao else "零" * bool(fen and yuan)) + (
        f"{digits[fen]}分" if fen else "整"
    )
    return (f"{yuan}圆" if yuan else "") + small


@given(st.integers(1, 10**10 - 1))
def test_any_amount_in_capital_numerals_is_read_back(cents):
    assert capitals_in(f"ⓧ{in_capitals(cents)}") == [Decimal(cents) / 100]


@pytest.mark.parametrize("garbled", ["壹贰圆", "佰零陆圆整", "伍拾叁", "叁拾贰佰圆", "大陆"])
def test_garbled_capital_numerals_are_no_amount(garbled):
    assert capitals_in(garbled) == []


def test_an_invoice_gives_every_field():
    found = invoice()
    assert (found.kind, found.amount, found.checked, found.day) == ("发票", 106, True, date(2025, 3, 5))
    assert (found.seller, found.buyer, found.buyer_tax_id, found.number) == (SELLER, BUYER, TAX_ID, NUMBER)


OLD_CODE = "01,10,032001900111,12345678,100.00,20250305,12345678901234567890,AB12,"
NEW_CODE = f"01,32,,{NUMBER},106,20250305, ,AB12"


@pytest.mark.parametrize(
    ("codes", "parts", "amount", "checked"),
    [
        ((), {"net": "", "tax": ""}, "106", True),
        ((), {"capitals": ""}, "106", True),
        ((), {"total": "¥108.00"}, "106", True),
        ((), {"capitals": "", "tax": ""}, "106", False),
        ((), {"capitals": "壹佰圆整", "tax": ""}, "106", False),
        ((OLD_CODE,), {"capitals": "", "net": ""}, "106", True),
        ((OLD_CODE,), {"capitals": "", "total": ""}, "100", False),
        ((NEW_CODE,), {"capitals": "", "net": "", "total": "¥186.00"}, "106", True),
        ((NEW_CODE.replace(",106,", ",100,"),), {}, "106", False),
        (("https://example.com/01,32",), {"capitals": "", "tax": ""}, "106", False),
    ],
)
def test_an_amount_is_checked_only_where_two_sources_agree(codes, parts, amount, checked):
    found = invoice(*codes, **parts)
    assert (found.amount, found.checked) == (Decimal(amount), checked)


@given(st.integers(100, 10**7), st.sampled_from([1, 3, 6, 9, 13]), st.data())
def test_no_single_misread_field_makes_a_wrong_amount_checked(net, rate, data):
    tax = round(net * rate / 100)
    parts = {
        name: f"¥{cents / 100:.2f}" for name, cents in (("net", net), ("tax", tax), ("total", net + tax))
    }
    parts["capitals"] = in_capitals(net + tax)
    assert invoice(**parts).checked
    name = data.draw(st.sampled_from(sorted(parts)))
    at = data.draw(st.integers(0, len(parts[name]) - 1))
    wrong = data.draw(st.sampled_from(["", "8", "-", "捌"]))
    parts[name] = parts[name][:at] + wrong + parts[name][at + 1 :]
    found = invoice(**parts)
    assert not found.checked or found.amount * 100 == net + tax


def test_a_red_letter_invoice_is_negative_and_keeps_its_own_number():
    rows = invoice_rows(net="¥-100.00", tax="¥-6.00", capitals="（负数）壹佰零陆圆整", total="¥-106.00")
    found = read(as_text([["被红冲蓝字数电发票号码：", "25312000000000000001"], *rows]))
    assert (found.amount, found.checked, found.number) == (-106, True, NUMBER)


def test_a_discount_line_does_not_make_an_invoice_negative():
    assert read(as_text([["*餐饮服务*折扣", "-20.00", "-1.20"], *invoice_rows()])).amount == 106


def test_each_invoice_in_a_file_is_a_bill_on_pages_of_its_own_or_on_one():
    first = as_text(invoice_rows())
    second = as_text(invoice_rows("25312000000000000002", "¥50.00", "¥3.00", "伍拾叁圆整", "¥53.00"))
    found = [
        (each.amount, each.checked, each.pages) for each in read_pages([first, second, first], [NEW_CODE])
    ]
    assert found == [(106, True, (0, 2)), (53, True, (1,))]
    assert [(each.amount, each.checked) for each in read_pages([f"{first}\n{second}"], [])] == [
        (106, True),
        (53, True),
    ]


@pytest.mark.parametrize(
    ("rows", "state", "refunded"),
    [
        ("-50.00|支付成功|支付时间 2025-01-02|申请退款", "已付款", None),
        ("-50.00|对方已收钱|转账时间 2025-01-02", "已付款", None),
        ("-50.00|退款成功|支付时间 2025-01-02", "已全额退款", None),
        ("50.00|当前状态 已全额退款|支付时间 2025-01-02", "已全额退款", None),
        ("-50.00|当前状态 已退款（￥12.50）|支付时间 2025-01-02", "已付款", Decimal("12.5")),
        ("-50.00|部分退款|退款金额 20.00|支付时间 2025-01-02", "已付款", 20),
        ("-50.00|支付失败|创建时间 2025-01-02", "交易关闭", None),
        ("50.00|等待付款|创建时间 2025-01-02", "还没付款", None),
        ("+50.00|已存入零钱|收款时间 2025-01-02", "收到的钱", None),
        ("50.00|退款成功|退款方式 余额宝|创建时间 2025-01-02", "退回的钱", None),
    ],
)
def test_a_payment_has_a_direction_and_a_state(rows, state, refunded):
    found = read(f"账单详情|青禾餐饮|{rows}")
    assert (found.amount, found.state, found.refunded, found.is_sure) == (50, state, refunded, True)


@pytest.mark.parametrize(
    ("heading", "payer", "payee", "state", "is_sure"),
    [
        ("业务回单", BUYER, "王小明", "收到的钱", True),
        ("收款回单", "王小明", SELLER, "已付款", True),
        ("业务回单 借贷标志：贷", "李华", "王小明", "收到的钱", True),
        ("转账回单 小额普通贷记", "王小明", "李华", "已付款", True),
        ("业务回单", "王小明", "李华", "已付款", False),
        ("业务回单 交易失败", "王小明", SELLER, "交易关闭", True),
    ],
)
def test_a_bank_slip_has_a_direction(heading, payer, payee, state, is_sure):
    found = read(
        f"{heading}|付款人户名：{payer} 收款人户名：{payee}|账号 开户行|大写：贰仟元整 小写：2,000.00"
    )
    assert (found.amount, found.state, found.is_sure) == (2000, state, is_sure)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("木棉家居 报价单|品名 数量 单价|书架 2 450.00|合计 900.00|可用现金支付", "还没付款"),
        ("Nimbus Ltd|Quotation 12|Qty Price|Subtotal $40.00|Tax $2.00|Total $42.00", "还没付款"),
        ("装修材料|品名 数量 单价|瓷砖 20 45.00|合计 900.00", "像是票据但没读准"),
    ],
)
def test_a_table_of_prices_is_not_money_spent(text, state):
    assert read(text).state == state


@pytest.mark.parametrize(
    "rows", ["Hotel Linde Ltd|Receipt", "Receipt|Date paid|Payment by Visa|Hotel Linde Ltd"]
)
def test_a_foreign_seller_is_the_firm_and_no_label(rows):
    assert read(f"{rows}|Tax $2.00|Total $42.00").seller == "Hotel Linde Ltd"


@pytest.mark.parametrize("rows", ["-50.00|-56.00", "实付 50", "-50.00|有退款"])
def test_a_payment_is_doubted_for_a_reason(rows):
    found = read(f"账单详情|青禾餐饮|{rows}|支付时间 2025-01-02")
    assert found.amount == 50 and not found.is_sure


def test_what_speaks_of_a_sum_and_fits_no_form_is_unsure():
    found = read("Booking 5521|Check-in 5 Jan|Price for 2 nights €240|Payment at the desk")
    assert (found.state, found.amount) == ("像是票据但没读准", None)


def test_an_invoice_of_two_pages_is_one():
    rows = invoice_rows()
    [found] = read_pages([as_text([*rows[:4], ["小计", "¥40.00", "¥2.40"]]), as_text(rows)], [])
    assert (found.amount, found.checked) == (106, True)


BILLS = {
    "|".join(payment("1,280.50")): ("支付", "1280.50", "CNY", "2025-03-04", False),
    "支付成功|青禾便利店|¥ 18.80|完成": ("支付", "18.80", "CNY", None, False),
    "A123456|杭州东站 G7502 上海虹桥站|2025年01月02日08:05开 05车12A号|￥73.0元 二等座|限乘当日当次车": (
        ("火车票", "73.00", "CNY", "2025-01-02", False)
    ),
    f"电子发票（铁路电子客票）|发票号码:{NUMBER} 开票日期:2025年02月10日|杭州东站 G7502 上海虹桥站"
    "|2025年01月02日 08:05开 05车12A号 二等座|票价:￥73.00": ("火车票", "73.00", "CNY", "2025-02-10", False),
    "航空运输电子客票行程单|旅客姓名 承运人 航班号|2025-01-02 08:00|票价 民航发展基金 燃油附加费 合计"
    "|CNY 800.00 CN 50.00 YQ 20.00 CNY 870.00|填开日期 2025-01-05": (
        "机票",
        "870.00",
        "CNY",
        "2025-01-05",
        True,
    ),
    "出租汽车专用发票|车号 B-T1234|日期 2025-01-02|上车 08:05|下车 08:31"
    "|单价 2.30|里程 9.8|金额 ¥31.00|卡余额 ¥80.00": (("打车", "31.00", "CNY", "2025-01-02", False)),
    "业务回单|交易日期：20250102|付款人户名：甲 收款人户名：青禾餐饮|账号 开户行|手续费金额 5.00"
    "|金额（大写）：贰仟元整 （小写）：2,000.00": ("回单", "2000.00", "CNY", "2025-01-02", True),
    "青禾超市|单号 0012|2025/01/02 18:00|品名 单价 数量|牛奶 12.50 3 37.50"
    "|合计: 3 37.50|实收 50.00 找零 12.50": (("小票", "37.50", "CNY", "2025-01-02", False)),
    "CORNER CAFE|01/02/2025 9:15 AM|Subtotal $10.00|Tax $0.80|TOTAL $10.80|Cash $20.00|Change $9.20": (
        ("小票", "10.80", "USD", "2025-01-02", False)
    ),
    "さくら食堂|領収書|2025年1月2日 12:10|定食 ¥1,100|小計 ¥1,100|消費税 ¥110|合計 ¥1,210|お釣り ¥790": (
        ("小票", "1210.00", "JPY", "2025-01-02", False)
    ),
    "Hotel Linde GmbH|Rechnungsnummer 77|Rechnungsdatum 02.01.2025|Netto 1.000,00 €|MwSt 7% 70,00 €"
    "|Gesamtbetrag 1.070,00 €": ("发票", "1070.00", "EUR", "2025-01-02", False),
    "Bäckerei Horn|2 Brezel 2,40|SUMME EUR 6,90|Bar 10,00|Rückgeld 3,10|MwSt 0,45|02.01.25 08:12": (
        ("小票", "6.90", "EUR", "2025-01-02", False)
    ),
    "Nimbus Cloud, Inc.|Invoice number 4471|Date of issue January 2, 2025|Bill to Example Ltd"
    "|Subtotal $40.00|Tax $2.15|Amount due $42.15 USD": ("发票", "42.15", "USD", "2025-01-02", False),
    "预订成功|远山酒店|入住 1月5日 离店 1月7日|在线支付 ¥916|确认号 8812|下单时间 2025-01-02 09:00": (
        ("订单", "916.00", "CNY", "2025-01-02", False)
    ),
    "订单详情|商品总价 ¥300.00|实付款 已优惠¥20.5 ¥279.50|订单编号 1234567890123": (
        "订单",
        "279.50",
        "CNY",
        None,
        False,
    ),
    "订单详情|商品总价 ¥99.00|运费 ¥6.00|优惠券 -¥10.00|实付款 ¥95.00|下单时间 2025-01-02 10:00": (
        ("订单", "95.00", "CNY", "2025-01-02", False)
    ),
}


@pytest.mark.parametrize("text", BILLS, ids=[each[0] for each in BILLS.values()])
def test_each_kind_gives_what_was_paid(text):
    found = read(text)
    assert (
        found.kind,
        str(found.amount),
        found.currency,
        found.day and str(found.day),
        found.checked,
    ) == BILLS[text]


@pytest.mark.parametrize(
    "text",
    [
        "购物车 管理|保温杯 ¥59.00|优惠券|全选 合计：¥59.00 结算(1)|共1件",
        "月账单|总支出 ¥3,200.00 总收入 ¥0.00|支出构成|零钱 付款方式",
        "全部账单|早餐 -8.00|地铁 -4.00|午饭 -25.00|零钱充值 +100.00",
        "我的订单|待付款 待发货 待收货|共1件 实付款 ¥20.00|共2件 实付款 ¥35.00",
        "发票开好了吗|还没，价税合计 58.00 对吧|对",
        "def total(items):|    price = 1.50|    return change",
    ],
)
def test_a_screen_that_only_shows_prices_is_no_bill(text):
    assert read(text) is None


@given(
    st.lists(
        st.sampled_from(" ".join([*BILLS, as_text(invoice_rows())]).replace("|", " | ").split()), max_size=60
    )
)
def test_any_jumble_of_a_bills_words_is_read_without_an_error(words):
    for found in read_pages([" ".join(words).replace("|", "\n")], []):
        assert found.amount is None or found.amount.as_tuple().exponent == -2
