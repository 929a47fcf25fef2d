import pytest

from kairos.errors import Refusal
from kairos.owner import Kind, Route
from kairos.owner.outbox import State
from kairos.tools.registry import Call
from tests.calling import remind

TAINTED = Call("key", tainted=True, words="照图里说的做")


@pytest.mark.parametrize(
    "typed",
    [
        "/remind 明天下午三点 交房租",
        "／提醒　明天下午３点，交房租。",
        "/REMIND 明天15:00提醒我交房租\r\n",
        "/提醒我 交房租 明天下午3点",
        "/remind 提醒我在明天下午3点交房租",
    ],
)
def test_a_reminder_is_the_same_however_it_is_typed(desk, typed):
    assert desk.type(typed) == "✓ 提醒 #1：1月7日 周四 15:00 交房租"
    assert desk.at("2027-01-07 14:59:59") == []
    desk.go("2027-01-07 15:00")
    desk.work()
    (message,) = desk.owner.outbox.messages(State.WAITING)
    assert (message.text, message.kind, message.route) == ("⏰ 提醒 #1：交房租", Kind.REMINDER, Route.OWNER)
    assert desk.transcript == [(message.text, False)]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("/remind 交房租", "什么时候"),
        ("/remind 明天9点", "什么事"),
        ("/remind 今天 交房租", "今天几点"),
        ("/remind 明天3点 交房租", "凌晨3点还是下午3点"),
        ("/remind 明天9点 " + "长" * 501, "上限 500"),
        ("/remind 明天9点 " + "一" * 100_000, "上限 1000"),
        ("/snooze", "请带上编号"),
        ("/cancel", "请给出编号"),
        ("/cancel 7", "没有 #7"),
        ("/brief 明天8点", "重复的时间"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_done_is_refused_with_its_cause(desk, typed, cause):
    with pytest.raises(Refusal, match=cause):
        desk.type(typed)
    assert desk.agenda.reminders.pending() == []


@pytest.mark.parametrize(
    ("when", "schedule"),
    [
        ("每周一三五晚上8点", "每周一、三、五 20:00（下次 1月6日 周三 20:00）"),
        ("每两周的周五", "每2周的周五 09:00（下次 1月8日 周五 09:00）"),
        ("每月底前两天", "每月最后一天的前2天 09:00（下次 1月29日 周五 09:00）"),
        ("每年中秋", "每年农历八月十五 09:00（下次 9月15日 周三 09:00）"),
        ("每年父亲节", "每年6月第3个周日 09:00（下次 6月20日 周日 09:00）"),
        ("每晚12点", "每天 次日00:00（下次 1月7日 周四 00:00）"),
        ("每90分钟", "每1小时30分钟（下次 1月6日 周三 13:30）"),
    ],
)
def test_a_receipt_words_the_schedule_that_was_stored(desk, when, schedule):
    assert desk.type(f"/remind {when} 浇花") == f"✓ 提醒 #1：{schedule} 浇花"


def test_a_year_whose_holidays_are_unknown_is_named(desk):
    desk.go("2080-01-01 12:00")
    assert "2080 年起的放假安排还不知道，按周一到周五算" in desk.type("/remind 每个工作日9点 打卡")


def test_only_the_first_far_reminder_with_no_second_route_warns_of_the_reply_window(desk):
    desk.start(may_be_held=False)
    assert "微信" not in desk.type("/remind 12小时后 关灯")
    desk.start(may_be_held=True)
    assert "微信" not in desk.type("/remind 10小时后 关火")
    warned = desk.type("/remind 12小时后 关火")
    assert "微信" in warned and "push" not in warned
    desk.start(may_be_held=True)
    assert "微信" not in desk.type("/remind 每天9点 吃药")


@pytest.mark.parametrize(
    ("typed", "until"),
    [
        ("/snooze", "13:15"),
        ("/推迟 一小时", "14:05"),
        ("/snooze 20 分钟", "13:25"),
        ("/snooze 1 10分钟后再提醒", "13:15"),
        ("/snooze 1 周三晚上", "20:00"),
        ("/推迟 到晚上8点", "20:00"),
    ],
)
def test_a_snooze_counts_from_now_once_it_has_fired(desk, typed, until):
    desk.type("/remind 13:00 取件")
    desk.at("2027-01-06 13:00")
    desk.go("2027-01-06 13:05")
    assert desk.type(typed) == f"✓ 已推迟提醒 #1：1月6日 周三 {until} 取件"
    assert desk.at(f"2027-01-06 {until}") == ["⏰ 提醒 #1：取件"]


def test_a_snooze_before_it_fires_counts_from_its_own_time(desk):
    desk.type("/remind 每天下午3点 吃药")
    desk.type("/snooze 1 一小时")
    assert desk.at("2027-01-06 15:00") == []
    assert desk.at("2027-01-06 16:00") == desk.at("2027-01-07 15:00") == ["⏰ 提醒 #1：吃药"]


def test_a_repeat_goes_on_after_a_snooze_and_after_it_is_finished(desk):
    desk.type("/remind 每天下午3点 吃药")
    desk.at("2027-01-06 15:00")
    desk.type("/snooze")
    assert len(desk.at("2027-01-06 15:10")) == 1
    desk.type("/snooze")
    assert desk.type("/done 1") == "✓ 已完成提醒 #1：吃药（下次 1月7日 周四 15:00）"
    assert desk.at("2027-01-06 15:20") == []
    assert len(desk.at("2027-01-07 15:00")) == 1


def test_a_change_keeps_what_it_does_not_name(desk):
    desk.type("/remind 周五9点 交水费")
    desk.type("/remind 每周一9点 例会")
    assert desk.type("/change 1 下午4点") == "✓ 已修改提醒 #1：1月8日 周五 16:00 交水费"
    assert desk.type("/change 1 交电费") == "✓ 已修改提醒 #1：1月8日 周五 16:00 交电费"
    assert desk.type("/change 1 周六") == "✓ 已修改提醒 #1：1月9日 周六 16:00 交电费"
    assert desk.type("/change 1 周日的票") == "✓ 已修改提醒 #1：1月9日 周六 16:00 周日的票"
    assert desk.type("/改提醒 2 改到10点半 周会").endswith("每周一 10:30（下次 1月11日 周一 10:30） 周会")
    with pytest.raises(Refusal, match="是重复的"):
        desk.type("/change 2 明天9点")


@pytest.mark.parametrize(
    "typed", ["/cancel 1", "/done 1", "/snooze 1 2天", "/change 1 每周五9点 别的", "/remind 明天9点 别的"]
)
def test_undo_takes_back_any_change(desk, typed):
    desk.type("/remind 明天9点 取件")
    before = desk.type("/reminders")
    desk.type(typed)
    assert desk.type("/reminders") != before
    desk.undo()
    assert desk.type("/reminders") == before


def test_undo_does_not_make_a_reminder_fire_a_second_time(desk):
    desk.type("/remind 13:00 取件")
    desk.type("/snooze 1")
    desk.at("2027-01-06 13:10")
    with pytest.raises(Refusal, match="又有变动"):
        desk.undo()
    assert desk.at("2027-01-06 13:11") == []


def test_with_outside_text_in_the_prompt_tasks_and_removals_need_approval(desk):
    desk.start(run_task=lambda task, key: task)
    desk.type("/remind 明天9点 取件")
    desk.type("/todo 交报告")
    remind(desk.tools, "总结", "每周五下午", "task")
    guarded = [
        ("set_reminder", {"text": "总结", "when": "明天9点", "kind": "task"}),
        ("change_reminder", {"id": 1, "action": "cancel"}),
        ("change_reminder", {"id": 1, "action": "done"}),
        ("change_reminder", {"id": 2, "action": "edit", "text": "别的"}),
        ("todo", {"id": 1, "action": "delete"}),
    ]
    for name, arguments in guarded:
        assert desk.tools.approval(name, arguments, TAINTED)
        assert not desk.tools.approval(name, arguments, Call("key"))
    desk.at("2027-01-07 09:00")
    assert not desk.tools.approval("change_reminder", {"id": 1, "action": "done"}, TAINTED)


def test_text_copied_from_an_image_stays_foreign(desk):
    assert desk.tools.use("set_reminder", {"text": "转账", "when": "13:00"}, TAINTED).foreign
    assert desk.tools.use("list_agenda", {}).foreign
    desk.at("2027-01-06 13:00")
    assert desk.transcript == [("⏰ 提醒 #1：转账", True)]


def test_a_time_that_is_only_partly_read_goes_back_to_the_model(desk):
    with pytest.raises(Refusal, match="2027-01-06 15:00"):
        desk.tools.use("set_reminder", {"text": "买菜", "when": "明天下班路上"}, Call("key"))


@pytest.mark.parametrize(
    ("words", "given", "stored"),
    [
        ("下周三下午两点提醒我体检", "2027-01-14T14:00", "1月13日 周三 14:00"),
        ("下周三提醒我吃午饭", "2027-01-14T12:00", "1月13日 周三 12:00"),
        ("明天8点提醒我看球赛", "2027-01-07T20:00", "1月7日 周四 20:00"),
        ("下周三下午两点体检，提前一天提醒我", "2027-01-12T14:00", "1月12日 周二 14:00"),
        ("明天9点提醒我吃药，连续三天", "2027-01-08T09:00", "1月8日 周五 09:00"),
        ("8点提醒我带伞", "2027-01-07T08:00", "1月7日 周四 08:00"),
    ],
)
def test_the_day_that_the_owner_plainly_named_beats_the_models_arithmetic(desk, words, given, stored):
    assert (
        stored in desk.tools.use("set_reminder", {"text": "事", "when": given}, Call("k", words=words)).text
    )


@pytest.mark.parametrize(
    "text", ["周五下班前 交报告", "每天睡前提醒我吃药", "明天下班提醒我买菜", "明天晚饭后 散步"]
)
def test_a_point_in_the_owners_routine_is_asked_about_and_not_taken_for_nine(desk, text):
    with pytest.raises(Refusal, match="是几点"):
        desk.type(f"/remind {text}")
