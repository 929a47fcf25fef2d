import pytest

from kairos.errors import Refusal
from kairos.tools.registry import Call
from tests.when.test_future import table

REMINDERS = """
每天晚上10点半 | 11点 | 每天 23:00（
每天早上8点 | 改到9点 | 每天 09:00（
每天晚上10点半 | 提前半小时 | 每天 22:00（
每天晚上10点半 | 每周五 | 每周五 22:30（
每天晚上10点半 | 周末除外 | 每天 22:30，周六、日除外（
每天晚上10点半，共5次 | 11点 | 每天 23:00，共5次（
每天晚上10点半，共5次 | 到月底为止 | 每天 22:30，到1月31日为止（
30 22 * * 5 | 11点 | 每周五 23:00（
明天下午3点 | 后天4点 | 1月8日 周五 16:00
明天上午9点 | 3点 | 1月7日 周四 15:00
今晚12点 | 11点半 | 1月6日 周三 23:30
"""
TODOS = """
下周三 | 下午5点 | （1月13日 周三 17:00 截止）
明天下午3点 | 后天 | （1月8日 周五 15:00 截止）
明天下午3点 | 4点 | （1月7日 周四 16:00 截止）
明天下午3点 | 推迟两天 | （1月9日 周六 15:00 截止）
明天 | 周五 | （1月8日 周五 截止）
明天 | 无 |
明天 | 去掉截止时间 |
"""


@pytest.mark.parametrize(("old", "change", "new"), table(REMINDERS))
def test_a_changed_reminder_keeps_the_rest_by_command_and_by_tool(desk, old, change, new):
    desk.type(f"/remind {old} 吃药")
    by_command = desk.type(f"/change 1 {change}")
    desk.undo()
    by_tool = desk.tools.use("change_reminder", {"id": 1, "action": "edit", "when": change}, Call("key"))
    assert by_command == by_tool.text
    assert by_command.startswith(f"✓ 已修改提醒 #1：{new}") and by_command.endswith(" 吃药")


@pytest.mark.parametrize(("old", "change", "new"), table(TODOS))
def test_a_changed_todo_keeps_the_rest_by_command_and_by_tool(desk, old, change, new):
    desk.type(f"/todo {old} 交报告")
    by_command = desk.type(f"/todo change 1 {change}")
    desk.undo()
    by_tool = desk.tools.use("todo", {"id": 1, "action": "edit", "due": change}, Call("key"))
    assert by_command == by_tool.text == f"✓ 已修改待办 #1：交报告{new}"


def test_a_changed_repeat_goes_on_with_the_times_that_are_left(desk):
    desk.type("/remind 每天8点 吃药，共3次")
    desk.at("2027-01-07 08:00")
    desk.go("2027-01-07 12:00")
    assert "共2次" in desk.type("/change 1 9点")
    assert [day for day in range(8, 12) if desk.at(f"2027-01-{day:02} 09:00")] == [8, 9]


def test_one_new_time_does_not_replace_two(desk):
    desk.type("/remind 每天8点和20点 吃药")
    with pytest.raises(Refusal, match="说全"):
        desk.type("/change 1 9点")


def test_words_from_its_text_name_a_reminder_or_a_todo(desk):
    for typed in ("/remind 每天8点 吃药", "/remind 明天9点 买药", "/todo 买猫粮"):
        desk.type(typed)
    with pytest.raises(Refusal, match="有 2 个"):
        desk.type("/cancel 药")
    assert desk.type("/cancel 吃药的提醒") == "✓ 已取消提醒 #1：吃药"
    assert desk.type("/done 猫粮") == "✓ 已完成待办 #1：买猫粮"


def test_a_time_inside_a_new_text_is_asked_about(desk):
    desk.type("/remind 每天8点 吃药")
    desk.type("/todo 交报告")
    for typed in ("/change 1 吃药改到9点", "/todo change 1 交周报 周五"):
        with pytest.raises(Refusal, match="写在最前面"):
            desk.type(typed)
    with pytest.raises(Refusal, match="周末除外"):
        desk.tools.use("change_reminder", {"id": 1, "action": "edit", "text": "吃药，周末除外"})
