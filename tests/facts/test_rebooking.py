"""Notices that move an event, and how forwarded texts and their events are filed and worded."""

import icalendar
import pytest

from tests.facts.test_in_chat import NOTICE, PARCELS, TRAIN, ringing
from tests.pictures import screenshot
from tests.waiting import until

FLIGHT = "【东方航空】您预订的1月18日MU5211航班，杭州萧山T3 07:45起飞，10:05抵达广州白云T1"


@pytest.fixture
def meeting(chat):
    chat.ask(NOTICE)
    chat.ask("只要家长会")
    assert ringing(chat) == ["01-08 13:00"]
    return chat


@pytest.mark.parametrize(
    "change",
    [
        "航班变动：您1月18日MU5211航班起飞时间由07:45调整为09:20，预计11:40抵达",
        "您原定1月18日07:45起飞的MU5211航班，现推迟到09:20起飞",
    ],
)
def test_a_delayed_flight_takes_its_reminder_along_and_the_receipt_gives_the_old_time(chat, change):
    chat.ask(FLIGHT)
    chat.ask("好")
    receipt = chat.ask(f"【东方航空】{change}")
    assert "09:20 MU5211 杭州萧山T3→广州白云T1 起飞（原来是 1月18日 周一 07:45，#1）" in receipt
    assert ringing(chat) == ["01-18 06:20"]


def test_words_that_an_event_has_moved_are_filed_and_move_it_with_its_reminder(meeting):
    for words, rings in (
        ("家长会改到1月11日下午4点了，地点不变，请各位家长知悉。", "01-11 15:00"),
        ("老师说家长会推迟到7点", "01-11 18:00"),
        ("把家长会改到1月13日上午9点", "01-13 08:00"),
    ):
        receipt = meeting.ask(words)
        assert "已存档" in receipt
        assert "已改期" in receipt
        assert ringing(meeting) == [rings]
    assert "1月13日 周三 09:00，开家长会，三楼礼堂（#4）" in meeting.ask("1月13日有啥安排")
    assert "家长会" not in meeting.ask("1月8日有啥安排")
    meeting.ask("撤销")
    assert ringing(meeting) == ["01-11 18:00"]


def test_words_about_the_reminder_move_only_it_and_its_day_lists_it(meeting):
    assert "已修改提醒" in meeting.ask("把家长会的提醒改到1月7日晚上8点")
    assert ringing(meeting) == ["01-07 20:00"]
    assert "20:00 #1 1月8日 周五 14:00" in meeting.ask("1月7日有啥安排")
    assert meeting.ask("1月8日有啥安排").count("家长会") == 1


def test_a_button_for_changing_the_station_moves_no_other_ticket(chat):
    chat.ask(TRAIN)
    assert "已改期" not in chat.ask("/save 1月9日G15次 北京南站11:00开 上海虹桥站 二等座\n退票 变更到站")
    assert len(chat.app.agenda.events.coming()) == 2


def test_a_pictures_facts_win_over_a_latin_name_and_over_its_price(chat):
    lines = ["预订成功", "1月5日 周二", "北京南 G13 上海虹桥", "09:00 开", "二等座 7车12A", "票价 ¥662.00"]
    chat.wechat.send_file(screenshot(lines), "train.png")
    assert "《G13 北京南→上海虹桥》" in chat.hears("已存档").text


def test_a_forwarded_text_is_filed_by_its_kind_and_titled_by_its_subject(chat):
    for text, filed in (
        ("各位家长：1月14日下午2点在学校礼堂举行迎新汇演，请准时参加。", "【通知】《迎新汇演 1月14日》"),
        (
            "@所有人 各位业主：近期有人高空抛物，请大家相互提醒，共同维护小区环境。",
            "【通知】《近期有人高空抛物",
        ),
        ("【市口腔医院】林悦，您预约的1月4日14:30正畸科因故停诊。", "【医疗】《市口腔医院 正畸科 停诊》"),
        ("【招商银行】您尾号6621的信用卡12月账单应还3582.40元，到期还款日1月13日。", "【票据账单】"),
        ("记一下：各位家长都说1月20日要停水，请知悉", "【便签】"),
    ):
        assert filed in chat.ask(text)
    assert "3,582" not in chat.ask("/bills")


def test_a_last_day_follows_its_thing_and_an_undo_says_what_it_takes_back(meeting):
    assert "1月6日 周三，交餐费 截止，360元（#1）" in meeting.ask("1月6日有啥安排")
    meeting.ask(PARCELS[0])
    meeting.ask("取了")
    assert meeting.ask("撤销") == "✓ 已撤销：把 #2 记为取了"


def test_a_calendar_file_has_each_events_place_even_after_a_move(meeting):
    meeting.ask("家长会改到1月11日下午4点了")
    meeting.ask(TRAIN)
    app = meeting.app
    file = app.agenda.events.calendar({each: app.facts.place(each) for each in app.agenda.events.coming()})
    places = [each.get("location") for each in icalendar.Calendar.from_ical(file).events]
    assert places == ["北京南站", None, "三楼礼堂", None]


def test_a_bare_weekday_is_of_the_events_own_week(chat):
    chat.ask("学校通知：1月8日周五下午3点在三年二班教室开家长会。")
    assert "已改期：1月8日 周五 16:00" in chat.ask("家长会改到周五下午4点")
    assert chat.ask("家长会是哪天").removeprefix("已改期：").startswith("1月8日 周五 16:00")


@pytest.mark.parametrize(
    ("words", "when", "rings"),
    [
        ("【学校】家长会改到周四，请相互转告。", "1月7日 周四 14:00", "01-07 13:00"),
        ("家长会改到1月11日了", "1月11日 周一 14:00", "01-11 13:00"),
        ("【学校】家长会推迟一小时，请相互转告。", "1月8日 周五 15:00", "01-08 14:00"),
        ("各位家长：1月8日下午2点的家长会提前半小时开始。", "1月8日 周五 13:30", "01-08 12:30"),
        ("通知：家长会顺延一天。", "1月9日 周六 14:00", "01-09 13:00"),
    ],
)
def test_what_a_change_leaves_unsaid_stays_and_reminder_and_answer_agree(meeting, words, when, rings):
    assert f"已改期：{when}" in meeting.ask(words)
    assert when in meeting.ask("家长会几点")
    meeting.app.archive.memos.append(2, "带上笔")
    until(lambda: meeting.app.facts.scanner.step() is None)
    assert ringing(meeting) == [rings]
    assert sum("家长会" in each.what for each in meeting.app.agenda.events.coming()) == 1


def test_advice_a_possibility_and_the_same_delay_again_move_nothing(meeting):
    meeting.ask("【学校】家长会推迟一小时，请相互转告。")
    for words in (
        "老师说家长会推迟1个小时",
        "【学校】参加家长会请提前半小时。",
        "【学校】家长会提前十分钟签到。",
        "【学校】如遇大雪，家长会顺延一天。",
        "【学校】家长会推迟两三天。",
        "【学校】家长会推迟9999年。",
    ):
        assert "已改期" not in meeting.ask(words)
        assert ringing(meeting) == ["01-08 14:00"]
    assert "已改期：1月8日 周五 16:00" in meeting.ask("家长会再推迟一小时")


def test_a_new_day_with_another_part_of_the_day_does_not_keep_the_old_clock(meeting):
    assert "已改期：1月11日 周一 开家长会" in meeting.ask("【学校】家长会改到1月11日上午，请知悉。")


def test_a_delay_of_an_unknown_event_counts_from_the_time_that_it_gives(chat):
    assert "1月1日 周五 15:30 物业 业主大会。" in chat.ask(
        "【物业】明天下午3点的业主大会推迟半小时召开，请知悉。"
    )


@pytest.mark.parametrize(
    ("words", "rings"),
    [
        ("家长会提前到6号了哈，还是老时间", "01-06 13:00"),
        ("家长会改四点了", "01-08 15:00"),
        ("家长会推迟1小时40分钟", "01-08 14:40"),
        ("家长会改到那周的周三", "01-06 13:00"),
        ("老王说家长会改到1月14日上午10点", "01-14 09:00"),
    ],
)
def test_a_new_time_counts_from_the_events_own_and_the_event_keeps_its_name(meeting, words, rings):
    if "要把" in meeting.ask(words):
        meeting.ask("好")
    assert ringing(meeting) == [rings]
    assert [e.what for e in meeting.app.agenda.events.coming() if "家长会" in e.what] == ["开家长会"]


@pytest.mark.parametrize(
    "words",
    [
        "如果那天下雪，家长会就顺延到1月15日",
        "家长会结束时间推迟到五点",
        "家长会之后的聚餐改到9号晚上6点",
        "家长会线上直播取消，请到校参加",
        "别的班家长会改到下午4点，咱们班不变",
    ],
)
def test_a_condition_or_a_change_to_something_else_leaves_the_event(meeting, words):
    meeting.ask(words)
    assert ringing(meeting) == ["01-08 13:00"]
    assert "家长会" not in meeting.ask("1月15日有啥安排")


@pytest.mark.parametrize(
    ("words", "question", "rings"),
    [
        ("听说家长会改到1月14日下午3点了", "要把“开家长会”改到 1月14日 周四 15:00 吗？", ["01-14 14:00"]),
        ("【学校】家长会不开了，其他安排另说", "要把“开家长会”从日程里去掉吗？", []),
    ],
)
def test_an_unsure_change_waits_for_a_yes_and_can_be_undone(meeting, words, question, rings):
    before = meeting.app.agenda.events.coming()
    assert question in meeting.ask(words)
    assert ringing(meeting) == ["01-08 13:00"]
    meeting.ask("好")
    assert ringing(meeting) == rings
    assert len(meeting.app.agenda.events.coming()) == 2 + len(rings)
    meeting.ask("撤销")
    assert (meeting.app.agenda.events.coming(), ringing(meeting)) == (before, ["01-08 13:00"])


def test_of_two_events_that_fit_alike_neither_is_moved_unasked(chat):
    chat.ask("【一小】1月8日下午2点开家长会。")
    chat.ask("【二中】1月12日下午3点开家长会。")
    assert "要把" in chat.ask("家长会推迟一小时")


def test_a_flight_from_abroad_moves_by_its_own_clock_when_only_the_clock_is_given(chat):
    chat.ask("【国航】您1月9日CA926航班已出票，东京成田15:15起飞，18:30抵达北京首都。")
    receipt = chat.ask("【国航】您的CA926航班起飞时间调整为17:00。")
    assert "1月9日 周六 16:00 CA926 东京成田→北京首都（当地时间 1月9日 17:00）" in receipt


def test_a_table_of_records_answers_but_makes_no_events(chat):
    rows = "姓名,卡种,到期日\n周敏,私教二十节,2027-11-25\n吴刚,年卡,2027-03-09\n"
    chat.wechat.send_file(rows.encode(), "会员.csv")
    chat.hears("已存档")
    assert not chat.app.agenda.events.coming()
    assert "2027-03-09" in chat.ask("/lookup 吴刚到期日")


def test_a_receipt_with_an_event_does_not_say_that_nothing_was_done(chat):
    receipt = chat.ask("少儿围棋定级赛1月30日上午8:30开赛。")
    assert "提醒你吗" in receipt and "别的没有做" not in receipt


def test_a_new_place_reaches_the_reminder_with_or_without_a_new_time(meeting):
    def rings():
        return [each.text for each in meeting.app.agenda.reminders.pending()]

    assert "要把" in meeting.ask("家长会改到1月11日下午4点，地点改为二楼阶梯教室。")
    assert "已改期" in meeting.ask("好")
    assert rings() == ["1月11日 周一 16:00，开家长会，二楼阶梯教室（#2）"]
    assert "已更新" in meeting.ask("家长会地点改为体育馆，时间不变。")
    assert rings() == ["1月11日 周一 16:00，开家长会，体育馆（#3）"]
    assert "已更新" not in meeting.ask("/save 家长会之后的茶话会地点改为食堂。")
    assert ringing(meeting) == ["01-11 15:00"]
    assert rings() == ["1月11日 周一 16:00，开家长会，体育馆（#3）"]


def test_a_plain_move_is_at_least_asked_about(meeting):
    told = meeting.ask("【学校】因教研活动冲突，家长会调整至1月18日（周一），开始时间和地点不变。")
    assert "1月18日 周一 14:00" in told


def test_words_of_a_move_never_close_the_event(meeting):
    meeting.ask("家长会的礼堂订满了，咱们换30号吧，我已经订好了")
    assert len(ringing(meeting)) == 1
