from types import SimpleNamespace

import pytest

from kairos.errors import Refusal
from kairos.tools.registry import Call
from tests.servers.model import Failure

RULE = "以后简报里别提购物的事"


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("/todo 周五 交报告", "交报告（1月8日 周五 截止）"),
        ("／待办　周五前交报告", "交报告（1月8日 周五 截止）"),
        ("/todo add 交报告 明天下午3点", "交报告（1月7日 周四 15:00 截止）"),
        ("/todo 今天 交报告", "交报告（1月6日 周三 截止）"),
        ("/todo 订周五的票", "订周五的票"),
        ("/todo 整理上个月的发票", "整理上个月的发票"),
        ("/todo 完成3份报告", "完成3份报告"),
    ],
)
def test_a_todo_takes_a_due_date_only_where_one_is_meant(desk, typed, listed):
    assert desk.type(typed) == f"✓ 待办 #1：{listed}"


def test_todos_are_listed_by_due_date_finished_and_brought_back(desk):
    desk.type("/todo 换灯泡")
    desk.tools.use("todo", {"action": "add", "text": "交报告", "due": "周五"}, Call("key"))
    desk.go("2027-01-09 08:00")
    assert desk.type("/todo") == "待办 #2：交报告（1月8日 周五 已逾期）\n待办 #1：换灯泡"
    assert desk.type("/待办 完成 ＃２") == "✓ 已完成待办 #2：交报告"
    desk.type("/todo DEL 1")
    assert desk.agenda.todos.pending() == []
    assert desk.undo() == "✓ 已撤销：删除待办 #1"
    assert desk.type("/todo") == "待办 #1：换灯泡"


def test_a_number_that_is_both_a_todo_and_a_reminder_is_asked_about(desk):
    desk.type("/todo 换灯泡")
    desk.type("/remind 明天9点 取件")
    with pytest.raises(Refusal, match="都有 #1"):
        desk.type("/done 1")
    assert desk.type("/remind done 1") == "✓ 已完成提醒 #1：取件"
    assert desk.type("/done 1") == "✓ 已完成待办 #1：换灯泡"


def order(desk):
    desk.work()
    return [each.id for each in desk.agenda.todos.pending()]


def test_the_todo_job_asks_once_per_change_and_carries_the_owners_instructions(desk, model):
    desk.start(model=model)
    for text in ("买鞋", "交报告", "换灯泡"):
        desk.type(f"/todo {text}")
    model.script({"order": [3, 99, 3, 1]}, {"order": [2, 3, 1]})
    assert order(desk) == order(desk) == [3, 1, 2]
    desk.core = RULE
    assert order(desk) == [2, 3, 1]
    desk.type("/todo done 2")
    assert order(desk) == [3, 1]
    assert [RULE in request.system for request in model.requests] == [False, True]


def test_a_failing_model_leaves_the_todos_as_they_are_and_is_left_alone(desk, model):
    desk.start(model=model)
    model.answer = lambda request: Failure.saying(401, "no")
    desk.type("/todo 买鞋")
    desk.type("/todo 明天 交报告")
    assert order(desk) == order(desk) == [2, 1]
    assert len(model.requests) == 1


def test_the_brief_is_off_until_a_time_is_set_and_needs_no_model(desk):
    desk.type("/remind 周五下午3点 取件")
    desk.type("/remind 周六9点 爬山")
    desk.type("/todo 换灯泡")
    desk.filed, desk.unsorted = [SimpleNamespace(id=9, category="购物", title="跑鞋")], 2
    assert desk.at("2027-01-07 12:00") == []
    desk.type("/brief 7点")
    assert desk.type("/简报 早上8点") == "✓ 已修改简报 #3：每天 08:00（下次 1月8日 周五 08:00）"
    assert desk.at("2027-01-08 08:00") == [
        "⏰ 简报 #3\n1月8日 周五\n今天的提醒：\n15:00 #1 取件\n待办：\n#1：换灯泡\n"
        "这一天存档的：\n#9【购物】跑鞋\n【待整理】里还有 2 项。"
    ]
    assert desk.transcript[-1][1]
    assert desk.type("/brief OFF") == "✓ 已取消简报 #3"
    assert not any("简报" in text for text in desk.at("2027-01-09 08:00"))


def test_the_briefs_request_carries_the_owners_instructions(desk, model):
    desk.start(model=model)
    desk.tools.use("set_reminder", {"text": "简报", "when": "每天8点", "kind": "brief"}, Call("key"))
    desk.core = RULE
    model.script("今天没事。", Failure.saying(401, "no"))
    assert desk.at("2027-01-07 08:00") == ["⏰ 简报 #1\n今天没事。"]
    assert RULE in model.requests[0].system
    assert "今天没有提醒，也没有待办。\n（这份没有经过模型整理" in desk.at("2027-01-08 08:00")[0]


def test_another_day_lists_only_what_falls_on_it(desk):
    for line in ("每天20点 吃药", "明天9点 开会", "今天15点 取件", "周日10点 爬山"):
        desk.type(f"/remind {line}")
    for line in ("明天 交报告", "下周一 交房租", "买盐"):
        desk.type(f"/todo {line}")
    assert desk.type("/reminders 明天").splitlines() == [
        "1月7日 周四",
        "提醒：",
        "1月7日 周四 09:00 #2 开会",
        "1月7日 周四 20:00 #1 吃药（重复）",
        "到期的待办：",
        "#1：交报告（1月7日 周四 截止）",
        "另有 2 条待办，说“看看待办”可以看到。",
    ]
    weekend = desk.type("/reminders 周末")
    assert weekend.startswith("1月9日 周六 至 1月10日 周日") and "爬山" in weekend and "开会" not in weekend
    assert "交房租" in desk.type("/reminders 下周")
    assert desk.type("/reminders 全部") == desk.type("/reminders")
    for when in ("昨天", "2月30日"):
        with pytest.raises(Refusal):
            desk.type(f"/reminders {when}")
