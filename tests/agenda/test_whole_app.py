"""The agenda between the loopback servers."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from sqlalchemy import update

from kairos.agenda.rows import reminders
from tests.servers.model import call, calls
from tests.servers.push import PushServer
from tests.waiting import until


def day(ahead):
    return datetime.now(ZoneInfo("Asia/Shanghai")).date() + timedelta(ahead)


def come_due(assistant):
    with assistant.app.db.write() as connection:
        connection.execute(update(reminders).values(due_at=time.time()))


def test_a_reminder_survives_a_restart_fires_and_is_snoozed_in_chat(assistant):
    assert assistant.start().ask("/remind 1小时后 关火").startswith("✓ 提醒 #1")
    come_due(assistant.restart())
    assistant.hears("⏰ 提醒 #1：关火")
    assistant.script(call("change_reminder", id=1, action="snooze", when="一小时"))
    assert "✓ 已推迟提醒 #1" in assistant.ask("推迟一小时")
    assert "⏰ 提醒 #1：关火" in assistant.requests("chat")[0].text


def test_a_reminder_that_wechat_refuses_takes_the_second_route(assistant):
    with PushServer() as push:
        assistant.wechat.cap = 1
        assistant.start(push={"url": push.url}).ask("/remind 1小时后 关火")
        come_due(assistant)
        assert until(lambda: push.texts) == ["⏰ 提醒 #1：关火"]


def test_the_brief_and_the_todo_job_carry_a_rule_from_the_chat(assistant):
    assistant.roles["other"] = lambda request: {"order": [2, 1]} if "order" in request.system else "✓ 写报告"
    assistant.start().script(call("remember", text="简报里别提购物的事"))
    for words in ("以后简报里别提购物的事", "/todo 买鞋", "/todo 写报告", "/brief 早上8点"):
        assistant.ask(words)
    until(lambda: assistant.app.agenda.todos.pending()[0].id == 2)
    come_due(assistant)
    assert assistant.hears("⏰").text == "⏰ 简报 #1\n· 写报告"
    assert all("别提购物" in request.system for request in assistant.requests("other"))


def test_a_scheduled_task_makes_and_sends_its_file_each_week_and_changes_nothing_else(assistant):
    def task(request):
        if request.after_tool:
            return "周报发给你了。"
        table = {"path": "周报.xlsx", "content": f"次数\n{len(assistant.model.requests)}"}
        spending = ("handle_bills", {"action": "记一笔", "text": "打车35"})
        return calls(("write_file", table), ("send_file", {"path": "周报.xlsx"}), spending)

    assistant.roles["scheduled_task"] = task
    assistant.start().script(call("set_reminder", text="整理成Excel发我", when="每周五下午5点", kind="task"))
    assert "✓ 定时任务 #1" in assistant.ask("每周五下午5点整理成Excel发我")
    for number in (1, 2):
        with time_machine.travel(assistant.app.agenda.reminders.get(1).next_at + 1):
            assistant.ask("/status")
            report = assistant.hears(f"存档为 #{number}").text
    assert "周报发给你了。\n✓ 已修改 周报.xlsx（Sheet1 2 行）\n✓ 已存档为" in report
    assert report.endswith("⚠ 没做成：处理票据“打车35”")
    assert [each.text for each in assistant.wechat.shown if each.kind == "file"] == ["周报.xlsx"] * 2
    assert not {"delete_image", "remember", "run_shell"} & set(assistant.requests("scheduled_task")[0].tools)


def test_a_scheduled_task_can_pack_bills(assistant):
    packing = call("handle_bills", action="打包", text="#1")
    assistant.roles["scheduled_task"] = lambda request: "打包好了。" if request.after_tool else packing
    assistant.start().ask("/spent 打车35")
    assistant.script(call("set_reminder", text="把票据打包发我", when="每月28号9点", kind="task"))
    assistant.ask("每月28号9点把票据打包发我")
    come_due(assistant)
    assert "打包好了。\n✓ 已打包 1 张" in assistant.hears("⏰").text
    until(lambda: any(each.text.endswith(".zip") for each in assistant.wechat.shown))


def test_a_task_that_could_never_be_done_is_refused_at_once(assistant):
    assistant.roles["requests"] = {"requests": ["把周报用邮件发给老板"]}
    assistant.start().script(call("set_reminder", text="把周报邮件发给老板", when="每周五17点", kind="task"))
    assert "⚠ 没做成" in assistant.ask("每周五17点把周报用邮件发给老板")
    assert "做不了" in assistant.requests("chat")[-1].last and not assistant.app.agenda.reminders.pending()


@pytest.mark.parametrize("ending", ["提醒我", ""])
def test_a_model_may_pass_on_a_time_with_a_reminder_on_its_eve(assistant, ending):
    with time_machine.travel("2027-01-05 10:00 +0800"):
        assistant.start().script(
            call("set_reminder", text="体检", when=f"1月28日上午9点，前一天晚上8点{ending}")
        )
        assert "1月27日 周三 20:00 体检" in assistant.ask("体检约好了，照我说的办")


def test_a_call_made_twice_sets_one_reminder_and_one_todo(assistant):
    made = [
        ("set_reminder", {"text": "取件", "when": "后天十点"}),
        ("todo", {"action": "add", "text": "买菜"}),
    ]
    assistant.start().script(calls(*made, *made))
    assistant.ask("后天十点提醒我取件，待办加上买菜")
    assert len(assistant.app.agenda.reminders.pending()) == len(assistant.app.agenda.todos.pending()) == 1
