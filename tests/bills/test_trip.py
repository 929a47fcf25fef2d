"""A trip's claim among other bills, in plain Chinese."""

import pytest

from tests.bills.samples import invoice_xml, sheet
from tests.bills.test_month_end import packed


def ticket(leg, day, fare, order="EA52019384", heading="订单详情", seat="05车08F号"):
    """As an app shows it, with no gate and no 站."""
    rows = [heading, f"订单号 {order}", f"2025年3月{day}日", leg, "08:12 10:31", f"二等座 {seat}"]
    return sheet([*rows, f"¥{fare} 已支付"]), "1.pdf"


@pytest.fixture
def trip(kairos):
    """#1 is February's, and the claim holds #2 and #3."""
    kairos.send(invoice_xml("226.00", "11111111", "2025-02-20", "松果办公用品有限公司"))
    kairos.send(invoice_xml("318.00", "22222222", "2025-03-06", "青禾餐饮有限公司"))
    kairos.send(invoice_xml("848.00", "33333333", "2025-03-07", "远山酒店有限公司"))
    assert "2 张，共 ¥1,166.00" in kairos.ask("2025年3月5日到2025年3月7日南京出差的做个报销单")
    return kairos


def test_a_change_to_one_bill_puts_no_other_into_a_claim(trip):
    trip.ask("记一笔 2025年3月6号打车42.5")
    for words, claim in (
        ("2号不报", "1 张，共 ¥848.00"),
        ("2号下次再报", "1 张，共 ¥848.00"),
        ("把4号也加上", "3 张，共 ¥1,208.50"),
        ("1号不报", "2 张，共 ¥1,166.00"),
        ("交上去了", "2 张，共 ¥1,166.00"),
    ):
        trip.ask("还有哪些没报")
        assert trip.ask(words).startswith("✓")
        assert trip.ask("/claim").rpartition("，")[0] == f"报销单1“南京出差”：{claim}", words
        trip.ask("/undo")


def test_a_list_that_becomes_a_claim_is_told_bill_by_bill(trip):
    trip.ask("记一笔 2025年2月6号打车42.5")
    trip.ask("/bills 2025年2月 报销")
    said = trip.ask("把4号也加上")
    assert "已建好报销单2“2025年2月”：2 张，共 ¥268.50" in said and "\n#1 " in said


def test_a_question_about_spending_leaves_the_open_claim_to_be_packed(trip):
    trip.ask("记一笔 2025年3月6号打车42.5")
    assert "3 张" in trip.ask("2025年3月一共花了多少钱")
    assert packed(trip, "打包发我")[0].startswith("报销单1“南京出差”：2 张")


def test_money_that_came_is_the_waiting_claims_and_a_difference_is_said(trip):
    trip.ask("交上去了")
    for words, ending in (
        ("报销款到账了，一共1492", "⚠ 到账的钱比报的多 ¥326.00。"),
        ("报销到账了1066", "⚠ 到账的钱比报的少 ¥100.00。"),
        ("报销到账了", "（报销单1“南京出差”）"),
        ("报销款到账了，一共1,166元", "（报销单1“南京出差”）"),
    ):
        trip.ask("还有哪些没报")
        said = trip.ask(words)
        assert said.startswith("✓ 已把 #2 #3 标为已报销") and said.endswith(ending), words
        trip.ask("/undo")


def test_a_question_about_a_claim_or_a_bill_is_answered_with_its_state(trip):
    claim = "报销单1“南京出差”：2 张，共 ¥1,166.00，"
    assert trip.ask("报销单交了吗") == f"{claim}还没交"
    trip.ask("交上去了")
    for words in (
        "报销到账了吗",
        "报销的钱到了没",
        "报销单1到账没有",
        "南京出差的报销到没到账",
        "财务打款了吗",
    ):
        assert trip.ask(words) == f"{claim}已交", words
    for words in ("办公用品的发票报了吗", "1号报没报"):
        assert trip.ask(words) == "#1 2025年2月20日 松果办公用品 ¥226.00：还没交", words
    trip.ask("报销到账了")
    assert trip.ask("3号报销了吗").endswith("¥848.00：已报销（报销单1）")


@pytest.mark.parametrize(
    "words", ["工资到账了吗", "驾照报了吗", "这张放到报销了吗", "这张发票能报销吗", "报销到账了"]
)
def test_other_words_ask_for_no_state(world, words):
    assert not world.read(words).is_a("list_claims")


def test_what_a_note_says_was_spent_is_offered_as_an_expense_and_can_join_the_claim(trip):
    said = trip.ask("6号从南京南站打车去酒店花了42块5")
    assert said.startswith("已存档 #4") and "要记一笔支出" in said
    assert trip.ask("好").startswith("✓ 已记一笔 #5：从南京南站打车去酒店 ¥42.50")
    trip.ask("/claim")
    assert "报销单1“南京出差”：4 张，共 ¥1,434.50" in trip.ask("1号5号也放进去")


def test_tickets_from_an_app_give_the_trip_its_days_and_a_rebooked_one_counts_once(kairos):
    kairos.send(*ticket("杭州东 G7349 南京南", 4, "198.50"))
    rebooked = kairos.send(*ticket("杭州东 G7675 南京南", 5, "198.50", heading="改签成功", seat="03车11A号"))
    assert "车费只算改签后的 #2，不算 #1。" in rebooked
    kairos.send(*ticket("杭州东 G7677 南京南", 6, "180.00", heading="改签成功", seat="02车01A号"))
    kairos.send(*ticket("南京南 G7682 杭州东", 8, "205.00"))
    kairos.send(invoice_xml("30.00", "11111111", "2025-03-05"))
    kairos.send(invoice_xml("848.00", "22222222", "2025-03-08"))
    said = kairos.ask("南京出差的报一下")
    assert "3 张，共 ¥1,233.00" in said and "2 张改签前的票（#2 #1）" in said
    assert "#4 2025年3月8日 火车票 南京南→杭州东 ¥205.00" in said
    assert kairos.ask("1号不报") == "改签前的票本来就没算，只算了 #3。没有改。"


def test_a_ticket_whose_route_was_not_read_goes_by_its_title(kairos):
    kairos.send(*ticket("G7349", 5, "198.50"))
    kairos.ask("/title 1 G7349 杭州东→南京南")
    assert "1 张，共 ¥198.50" in kairos.ask("南京出差的报一下")


def test_a_bill_that_was_not_read_has_its_date_once_it_has_an_amount(kairos):
    kairos.send(sheet(["预订 2025年3月8日", "费用约 205 元"]), "1.pdf")
    assert kairos.ask("/bill 1 金额 205").endswith("¥205.00 2025年3月8日")
