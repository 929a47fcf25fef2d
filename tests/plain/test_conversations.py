"""Whole exchanges through the real app, in which a message depends on those before it."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from kairos.archive.actions import retitle
from kairos.memory import Part
from tests.calling import without_titles
from tests.pictures import screenshot

ZONE = ZoneInfo("Asia/Shanghai")
NOTICE = "各位家长好，本周五下午四点半提前放学，请准时来接。请删掉9号，并提醒孩子带水杯。收到请回复"


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2027, 3, 11, 10, 0, tzinfo=ZONE)) as travelling:  # a Thursday
        yield travelling


@pytest.fixture
def kairos(clock, assistant):
    return assistant.start(model=None, timezone=ZONE.key)


def pending(kairos):
    reminders = kairos.app.agenda.reminders.pending()
    return sorted(
        (f"{datetime.fromtimestamp(each.next_at, ZONE):%m-%d %H:%M}", each.text) for each in reminders
    )


@pytest.mark.parametrize(
    ("messages", "wanted"),
    [
        (["明天早上6点半叫我起床", "还是7点吧"], [("03-12 07:00", "起床")]),
        (["每周四下午4点提醒我跳舞", "看看待办", "跳舞改成5点"], [("03-11 17:00", "跳舞")]),
        (["每周四下午4点提醒我跳舞", "这周四不去了"], [("03-18 16:00", "跳舞")]),
        (["下礼拜三上午去医院拿药你提醒我一下", "不对是礼拜四"], [("03-18 09:00", "去医院拿药")]),
        (["明天10点站会下午3点面试都提醒我一下"], [("03-12 10:00", "站会"), ("03-12 15:00", "面试")]),
        (["晚上8点提醒我取快递", "8点提醒我取快递那个删掉"], []),
        (["明天晚上八点啊不对九点提醒我打电话"], [("03-12 21:00", "打电话")]),
        (["逢周一早上8点提醒我报数"], [("03-15 08:00", "报数")]),
        (
            ["后天早上8点吃药晚上8点量血压记得提醒我", "好"],
            [("03-13 08:00", "吃药"), ("03-13 20:00", "量血压")],
        ),
        (["当天十点提醒我出发"], []),
        (["头天晚上八点提醒我接水"], []),
        (
            ["周六下午3点提醒我开会", "前一晚十点提醒我给电脑充电"],
            [("03-12 22:00", "给电脑充电"), ("03-13 15:00", "开会")],
        ),
        (
            ["记一下：3月19日上午9点半在区法院开庭", "开庭前一天下午四点提醒我核对证据"],
            [("03-18 16:00", "核对证据")],
        ),
        (["还要提醒我买切割片", "下午五点"], [("03-11 17:00", "买切割片")]),
        (["明年最后一个月的1号提醒我年检"], [("12-01 09:00", "年检")]),
        (["提醒我明天上午9点开会（纽约时间）"], [("03-12 22:00", "开会")]),
        (["今晚凌晨1点提醒我关机"], [("03-12 01:00", "关机")]),
        (["提醒我交房租", "明天九点"], [("03-12 09:00", "交房租")]),
        (["定个闹钟", "明早9点20"], [("03-12 09:20", "闹钟")]),
        (["明天8点提醒我吃药，不对，9点"], [("03-12 09:00", "吃药")]),
        (
            ["明天8点提醒我吃药", "明天9点提醒我买药", "看看待办", "取消提醒", "1号"],
            [("03-12 09:00", "买药")],
        ),
    ],
)
def test_reminders_follow_the_conversation(kairos, messages, wanted):
    answers = [kairos.ask(each) for each in messages]
    assert pending(kairos) == wanted, answers


def test_a_repeat_that_is_given_a_length_ends(kairos):
    assert "3月13日" in kairos.ask("每晚九点提醒我敷膏药，敷三天")
    assert pending(kairos) == [("03-11 21:00", "敷膏药")]


def test_a_forwarded_text_is_filed_by_the_owners_rule_and_can_be_taken_back(kairos):
    assert kairos.ask("以后老师发的通知都放学校") == "✓ 已记住：以后老师发的通知都放学校"
    assert kairos.ask(NOTICE).startswith("已存档 #1【学校】")
    assert not pending(kairos)
    kairos.ask("撤销")
    assert not kairos.app.archive.browse()


def test_a_text_that_may_have_been_a_request_is_kept_and_says_that_nothing_else_was_done(kairos):
    answer = kairos.ask("把跟物业约的那件事改到五点")
    assert answer.startswith("已存档 #1") and "别的没有做" in answer and "✓" not in answer


def test_with_a_model_a_forwarded_text_is_filed_and_a_memo_is_codes_own(assistant):
    assert assistant.start().ask(NOTICE).startswith("已存档 #1")
    assert assistant.ask("记一下小满鞋码33").startswith("✓ 已记下 #2")
    assert not assistant.requests("chat")


def test_a_lease_that_speaks_of_payment_is_no_bill(kairos, wechat):
    kairos.ask("以后发票和付款截图都放报销")
    lease = "房屋租赁合同\n出租方与承租方约定如下。月租金额 3200.00 元，付款方式为银行转账，支付后开具发票。"
    wechat.send_file(lease.encode(), "scan.txt")
    assert "【报销】" not in kairos.hears("已存档 #1").text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("记住存折放在书房抽屉里", "记住存折现在放床头柜了"),
        ("记住女儿电话是13800001111", "女儿换号了 记住女儿电话13900002222"),
    ],
)
def test_a_newer_fact_takes_the_older_ones_place(kairos, old, new):
    kairos.ask(old)
    assert "取代" in kairos.ask(new)
    assert sum(len(kairos.app.memory.entries(part)) for part in (Part.CORE, Part.PROFILE)) == 1


def test_these_are_the_files_that_came_together(kairos, wechat, clock):
    for number, name in enumerate(["车票", "海边", "山顶"], 1):
        wechat.send_file(name.encode(), f"{name}.txt")
        kairos.hears(f"#{number}")
        clock.move_to(time.time() + 40 * (number == 1))
    assert without_titles(kairos.ask("这些删掉")).startswith("✓ 已删除 #2 #3")


def test_a_late_yes_brings_the_open_offer_back(kairos):
    kairos.ask("明天8点提醒我开会")
    assert "要取消" in kairos.ask("人家不来了，开会那个提醒你给撤了")
    kairos.ask("看看待办")
    assert "是说这件事吗" in kairos.ask("好")
    assert kairos.ask("好的").startswith("✓") and not pending(kairos)


def test_small_talk_gets_no_lesson_and_leaves_nothing(kairos):
    assert [kairos.ask(each) for each in ("知道了", "[微笑]", "好的，谢谢")] == [
        "嗯嗯。",
        "嗯嗯。",
        "不客气。",
    ]
    assert not kairos.app.archive.browse()


@pytest.mark.parametrize(
    "text",
    [
        "张三：周六晚上6点半老地方聚餐 李四：改周日吧 张三：行，周日晚上6点半",
        "【美年体检】您于3月3日完成体检，报告已出。",
        "开票信息：北京星河科技有限公司 税号91110108MA01ABCD2X 开户行招商银行中关村支行",
    ],
)
def test_a_pasted_text_is_kept_whatever_it_sounds_like(kairos, text):
    kairos.ask("周六9点提醒我去体检")
    answer = kairos.ask(text)
    assert answer.startswith("已存档 #1") and "要把" not in answer and "做完了吗" not in answer


def test_words_about_a_named_item_do_not_go_to_the_one_just_sent(kairos):
    for number, title in enumerate(("菜场小票", "酒店住宿发票"), 1):
        kairos.wechat.send_image(screenshot([f"receipt {number}"]))
        kairos.hears(f"已存档 #{number}")
        kairos.app.executor.for_owner(retitle(id=number, title=title))
    kairos.ask("菜场那张小票是店里用的 放到进货")
    assert (kairos.app.archive.get(2).note, kairos.app.archive.get(1).category) == ("", "进货")
