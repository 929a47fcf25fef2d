"""Bills in plain Chinese, with no model."""

import pytest

from tests.bills.samples import BUYER, TAX_ID, invoice_xml, payment, sheet, train
from tests.bills.test_month_end import packed


@pytest.mark.parametrize(
    ("words", "done"),
    [
        ("麻烦把10月到11月的发票打个包给我", "pack 10月到11月 发票"),
        ("打包发我", "pack"),
        ("把3号和5号打包发给我", "pack [3, 5]"),
        ("上个月花了多少钱？", "sum_bills 上个月"),
        ("今年在盒马一共花了多少", "sum_bills 今年 盒马"),
        ("哪些还没报销", "sum_bills 还没报销"),
        ("这些报销了", "mark_reimbursed"),
        ("12号和13号已经报了", "mark_reimbursed [12, 13]"),
        ("12号其实还没报", "unmark_reimbursed [12]"),
        ("#12 金额是 1399", "correct_bill [12] 1399"),
        ("12号的金额不对，应该是1,399.50元", "correct_bill [12] 1,399.50元"),
        ("#12 日期是10月6日", "correct_bill [12] 10月6日"),
        ("#12 金额没错", "correct_bill [12] 没错"),
        (f"我们公司抬头是{BUYER}，税号{TAX_ID}", f"set_company {BUYER}，税号{TAX_ID}"),
        ("公司抬头是什么", "show_company"),
    ],
)
def test_a_request_about_bills_becomes_its_action(world, words, done):
    assert world.done(words) == done


@pytest.mark.parametrize(
    "words",
    [
        "这些报销了吗",
        "这张发票能报销吗",
        "明天提醒我把发票打包",
        "剩菜打包了",
        "不要打包",
        "同事说这些报销了",
        "这张放到报销",
        "找一下上个月的发票",
        "#12 金额是多少",
        "公司抬头写错了",
        "装修花了多少钱才合适",
        "我报了",
        "上个月除了打车花了多少",
    ],
)
def test_other_words_about_bills_change_none(world, words):
    assert not {"correct_bill", "mark_reimbursed", "set_company"} & {*world.changes(words)}


def test_a_models_mere_yes_does_not_pass_for_marking_a_bill(assistant):
    assistant.start().wechat.send_file(invoice_xml("10", "11111111", "2025-03-05"), "1.xml")
    assistant.hears("已存档 #1")
    assistant.app.bills.catch_up()
    assert assistant.ask("1号报销了").startswith("模型没有动手，我直接办了：\n✓ 已把 #1 标为已报销")


def test_the_month_end_runs_from_the_question_to_the_marking(kairos):
    for amount, number, day in (
        ("10", "11111111", "03-05"),
        ("20", "22222222", "03-06"),
        ("40", "33333333", "04-01"),
    ):
        kairos.send(invoice_xml(amount, number, f"2025-{day}"))
    assert "2 张，共 ¥30.00" in kairos.ask("2025年3月一共花了多少啊")
    assert "2 张，共 ¥30.00" in kairos.ask("2025年3月报销一共多少")
    kairos.ask("#1 金额是 11")
    total, [pack] = packed(kairos, "打包发我")
    assert "2 张，共 ¥31.00" in total and len(pack.namelist()) == 4
    assert kairos.ask("这些报销了").startswith("✓ 已把 #1 #2 标为已报销，共 ¥31.00")
    assert kairos.ask("还有哪些没报").startswith("待报销的票据：1 张，共 ¥40.00")
    total, _ = packed(kairos, "打包发我")
    assert "1 张，共 ¥40.00" in total
    kairos.ask("/undo")
    kairos.ask("/undo")
    assert kairos.ask("还有哪些没报").startswith("待报销的票据：3 张")


def test_a_trips_claim_is_put_together_in_the_owners_own_words(kairos):
    kairos.send(sheet(train("上海虹桥", "南京南", 5, "140.00", 1)), "1.pdf")
    for number, seller in enumerate(
        ("远山酒店", "青禾餐饮", "松果数码", "木棉家居", "泊安停车", "街角花店"), 2
    ):
        kairos.send(invoice_xml(f"{number}0", f"{number}" * 8, "2025-03-06", f"{seller}有限公司"))
    kairos.send(sheet(train("南京南", "上海虹桥", 7, "150.00", 2)), "1.pdf")
    kairos.send(sheet(payment("23.00", "滴滴出行", "2025-03-05")), "1.pdf")
    for words, *answers in (
        ("2号金额916 3号金额1080", "#2：远山酒店 ¥916.00", "#3：青禾餐饮 ¥1,080.00"),
        ("4号5号6号没错", "#4：松果数码 ¥40.00", "#5：木棉家居 ¥50.00", "#6：泊安停车 ¥60.00"),
        ("南京出差的报一下", "报销单1“南京出差”：8 张，共 ¥2,506.00", "火车票 上海虹桥→南京南 ¥140.00"),
        ("7号不报", "7 张，共 ¥2,436.00"),
        ("把9号也加上", "8 张，共 ¥2,459.00"),
        ("酒店那张就按900报", "¥916.00 2025年3月6日（按 ¥900.00 报）"),
    ):
        said = kairos.ask(words)
        assert all(each in said for each in answers), (words, said)
    kairos.send(invoice_xml("31.00", "10101010", "2025-03-06", "街角咖啡有限公司"))
    assert kairos.ask("这个是我自己喝的").startswith("✓ #10 不报。")
    assert "标为已交，共 ¥2,443.00" in kairos.ask("交上去了")
    spent = kairos.ask("记一笔 12月30号打车35")
    assert spent.startswith("✓ 已记一笔 #11：打车 ¥35.00") and spent.endswith("12月30日")


def test_a_months_claim_says_how_many_wait_in_other_months(kairos):
    kairos.send(invoice_xml(day="2025-03-05"))
    others = "其他月份还有 1 张没报，发“还有哪些没报”可以看。"
    none = kairos.ask("这个月报销一共多少")
    assert none.startswith("没有") and none.endswith(others)
    kairos.send(invoice_xml("58.00", number="25312000000000000077", day="2025-04-05"))
    some = kairos.ask("2025年4月报销一共多少")
    assert "1 张，共" in some and some.endswith(others)
    every = kairos.ask("还有哪些没报")
    assert "2 张，共" in every and "其他" not in every
