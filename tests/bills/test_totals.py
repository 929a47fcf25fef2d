"""A total is what was spent, whatever the order in which its papers came."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import permutations
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.bills.expenses import expenses_of
from kairos.bills.fields import BillKind, Fields, State
from kairos.bills.ledger import Bill, LedgerRow
from kairos.bills.query import Query
from kairos.bills.selection import select
from tests.bills.samples import invoice_rows, invoice_xml, payment, pdf, refund, sheet, zipped
from tests.bills.test_reading import read

DAY = date(2025, 3, 5)
SHOPS = ("青禾餐饮", "街角花店", "远山酒店", "松果数码", "木棉家居", "泊安停车")
STORIES = ("paid", "invoiced", "closed", "received", "refunded", "part", "part, invoiced", "refunded, red")


def papers_of(number, story, shop, amount, day):
    """The papers of one purchase, and what it cost."""
    back = amount if "refunded" in story else Decimal(5) if "part" in story else 0
    paid = Fields(BillKind.PAYMENT, amount, day=day, seller=shop, references=(f"P{number}",))
    invoice = Fields(
        BillKind.INVOICE,
        amount,
        True,
        day=day + timedelta(2),
        seller=f"南京{shop}有限公司",
        number=f"I{number}",
    )
    if story in ("closed", "received"):
        return [replace(paid, state=State[story.upper()])], 0
    papers = [paid, *[invoice] * ("invoiced" in story or "red" in story)]
    if back:
        later = replace(paid, state=State.REFUNDED) if back == amount else replace(paid, refunded=back)
        notice = replace(
            paid, amount=back, state=State.REFUND, day=day + timedelta(3), references=(f"R{number}",)
        )
        papers += [[later], [notice], [later, notice]][number % 3]
    if "red" in story:
        papers.append(replace(invoice, amount=-amount, number=f"N{number}", day=day + timedelta(4)))
    return papers, amount - back


def total(papers, query=Query()):  # noqa: B008
    items = (SimpleNamespace(id=at, suffix=".png", kind="image", category="") for at in range(len(papers)))
    bills = [Bill(item, LedgerRow(reading=each)) for item, each in zip(items, papers, strict=True)]
    return select(expenses_of(bills), query, ()).totals().get("CNY", 0)


def purchases(**options):
    amounts = st.sampled_from([Decimal("19.90"), Decimal("38.00"), Decimal("120.50")])
    days = st.integers(-8, 8).map(lambda each: DAY + timedelta(each))
    return st.lists(
        st.tuples(st.sampled_from(STORIES), st.sampled_from(SHOPS), amounts, days), min_size=1, **options
    )


@given(purchases(max_size=14), st.data())
def test_the_order_and_the_repetition_of_sending_never_change_a_total(bought, data):
    papers = [paper for number, each in enumerate(bought) for paper in papers_of(number, *each)[0]]
    sent = data.draw(st.permutations(papers + data.draw(st.lists(st.sampled_from(papers)))))
    for query in (Query(), Query(since=DAY), Query(to_claim=True)):
        assert total(sent, query) == total(papers, query)


@given(purchases(unique_by=lambda each: each[1]), st.integers(0, 2))
def test_a_total_is_what_was_spent(bought, start):
    told = [papers_of(number, *each) for number, each in enumerate(bought, start)]
    assert total([paper for papers, _ in told for paper in papers]) == sum(cost for _, cost in told)


@pytest.mark.parametrize(("amount", "payee", "times"), [("19.90", "街角花店", 2), ("86.37", "美团", 1)])
def test_another_payee_is_the_same_money_only_for_an_odd_amount(amount, payee, times):
    paid = Fields(BillKind.PAYMENT, Decimal(amount), day=DAY, seller=payee)
    invoice = replace(paid, kind=BillKind.INVOICE, day=DAY + timedelta(2), seller="南京青禾餐饮有限公司")
    assert total([paid, invoice]) == times * Decimal(amount)


@pytest.mark.parametrize(
    ("marks", "times"),
    [
        (["", ""], 1),
        (["时间 2025-03-05 09:18", "时间 2025-03-05 09:18:07", ""], 1),
        (["单号 A250305-0037", "单号 A250305-0037 时间 09:18", "时间 09:18"], 1),
        (["单号 2025030500371 09:18:07", "单号 2025030500377 09:18:07"], 1),
        (["时间 09:18", "时间 15:40", ""], 2),
        (["单号 A250305-0037 时间 09:18", "单号 A250305-0038 时间 09:18", ""], 2),
    ],
)
def test_pictures_of_one_bill_count_once_unless_a_number_or_a_time_parts_them(marks, times):
    papers = [read(f"青禾超市|收银小票|2025-03-05|{each}|合计 37.50|现金 37.50") for each in marks]
    assert {total(each) for each in permutations(papers)} == {total(papers * 2)} == {times * Decimal("37.50")}


def test_two_seats_on_one_train_are_two_tickets():
    ticket = "杭州东站 G7502 上海虹桥站|2025年01月02日08:05开 05车{}号|￥73.0元 二等座|限乘当日当次车"
    assert total([read(ticket.format(each)) for each in ("12A", "12B", "12A")]) == 146


def test_only_what_was_spent_is_added_and_the_rest_is_named(kairos):
    assert "（退回的钱，不算支出）" in kairos.send(sheet(refund("300.00", "松果数码", "2025-03-09")), "1.pdf")
    assert "（已全额退款，不算支出）" in kairos.send(
        sheet(payment("300.00", "松果数码", status="已全额退款")), "1.pdf"
    )
    assert "（已退 ¥15.00）" in kairos.send(
        sheet(payment("60.00", "鲜果园", status="已退款(¥15.00)")), "1.pdf"
    )
    kairos.send(sheet(payment("70.00", "木棉家居", status="交易关闭")), "1.pdf")
    kairos.send(sheet(payment("23.00", "滴滴出行")), "1.pdf")
    assert kairos.ask("/bills").splitlines() == [
        "票据：2 张，共 ¥68.00",
        "#3 2025年3月4日 鲜果园 ¥60.00 已退 ¥15.00",
        "#5 2025年3月4日 滴滴出行 ¥23.00",
        "没算：1 张交易关闭（#4）；1 张已全额退款（#2）；1 张已减掉的退款（#1）",
    ]
    assert "1 张，共 ¥23.00" in kairos.ask("/bills 2025年3月 打车")
    kairos.ask("/bill 3 金额 45")
    kairos.ask("/bill 4 状态 付过了")
    assert "3 张，共 ¥138.00" in kairos.ask("/bills")


def test_invoices_count_once_alone_merged_and_zipped(kairos):
    first, second = (
        invoice_rows(),
        invoice_rows("25312000000000000002", "¥50.00", "¥3.00", "伍拾叁圆整", "¥53.00"),
    )
    kairos.send(pdf(first), "1.pdf")
    receipt = kairos.send(pdf(first, second), "2.pdf").splitlines()
    assert "《2 张票据》" in receipt[0] and receipt[1].startswith("#2.1 ") and "和 #1 是同一张" in receipt[1]
    assert "2 张，共 ¥159.00" in kairos.ask("/bills")
    assert "2.1 或 2.2" in kairos.ask("/bill 2 金额 50") and "已更正 #2.2" in kairos.ask("/bill 2.2 金额 50")
    kairos.wechat.send_file(
        zipped(("a.xml", invoice_xml()), ("b.xml", invoice_xml("7", "12345678"))), "发票.zip"
    )
    kairos.hears("已存档 #5"), kairos.hears("已存档 #4"), kairos.hears("已存档 #3")
    assert kairos.ask("/bills").splitlines()[::4] == ["票据：3 张，共 ¥163.00", "没算：2 张重复（#1 #2.1）"]


def test_a_total_names_what_only_looks_like_a_bill_until_the_owner_decides(kairos):
    kairos.send("住了两晚".encode(), "1.txt")
    kairos.send(b"Rar!\x1a\x07\0\xff\xfe\x80", "十二月发票.rar")
    kairos.send("别的事".encode(), "2.txt")
    kairos.ask("/move 1 报销")
    assert "没算：2 张像是票据但没读准（#1 #2）" in kairos.ask("/bills 报销")
    kairos.ask("/bill 1 金额 916")
    kairos.ask("/bill 2 不是票据")
    assert "没算" not in (said := kairos.ask("/bills 报销")) and "共 ¥916.00" in said
    kairos.ask("/bill 2 是票据")
    assert "没读准（#2）" in kairos.ask("/bills")


def test_a_receipt_loads_no_more_bills_among_many_than_among_few(kairos):
    kairos.send(invoice_xml())
    ledger = kairos.app.bills.ledger
    [bill] = ledger.of_item(1)
    with kairos.app.db.write():
        for number in range(2, 120):
            item = kairos.app.archive.memos.save(str(number), key=str(number)).items[0]
            ledger.store(
                item, [replace(bill.fields, number=str(number), day=DAY + timedelta(number - 60))], "x"
            )
    assert 20 < len(ledger.around(bill)) <= 41


TICKET = (
    "订单号：E582910374|杭州东 {} 厦门北|发车时间：2027年01月0{}日 检票口12B|二等座 05车08F号 {}|改签 退票"
)
FLIGHT = "1月15日 厦门-成都|厦门航空 MF8401|乘机人 王小明|票号 731-2285736190|"


@pytest.mark.parametrize(
    ("texts", "spent"),
    [
        ([TICKET.format("G7535", 6, "¥412.5"), "改签成功|" + TICKET.format("D3111", 7, "¥356.0")], 356),
        (
            [TICKET.format("G7535", 6, "¥412.5"), "退票成功|" + TICKET.format("G7535", 6, "退款金额 ¥392.5")],
            20,
        ),
        (
            [f"出票成功|{FLIGHT}订单总额 ¥980|下单时间 2026-12-28 21:14", f"退票成功|{FLIGHT}退款金额 ¥780"],
            200,
        ),
    ],
)
def test_a_ticket_that_was_rebooked_or_refunded_costs_what_was_left(texts, spent):
    for papers in permutations(map(read, texts)):
        assert total(papers) == spent
