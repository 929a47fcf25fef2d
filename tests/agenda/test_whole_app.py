"""The agenda between the loopback servers."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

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


def test_a_scheduled_task_can_look_but_not_write(assistant):
    writing = call("write_file", path="a.md", content="x")
    assistant.roles["scheduled_task"] = lambda request: "这周没有新笔记。" if request.after_tool else writing
    assistant.start().script(call("set_reminder", text="总结笔记", when="每周五下午", kind="task"))
    assert "✓ 定时任务 #1" in assistant.ask("每周五下午总结笔记")
    come_due(assistant)
    assert assistant.hears("⏰").text == "⏰ 定时任务 #1：总结笔记\n这周没有新笔记。"
    assert not list(assistant.home.root.rglob("a.md"))


def test_a_call_made_twice_sets_one_reminder_and_one_todo(assistant):
    made = [
        ("set_reminder", {"text": "取件", "when": "后天十点"}),
        ("todo", {"action": "add", "text": "买菜"}),
    ]
    assistant.start().script(calls(*made, *made))
    assistant.ask("后天十点提醒我取件，待办加上买菜")
    assert len(assistant.app.agenda.reminders.pending()) == len(assistant.app.agenda.todos.pending()) == 1
