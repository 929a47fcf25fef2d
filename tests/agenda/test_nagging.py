"""Reminders that come again until they are answered."""

import time

import pytest
from sqlalchemy import update

from kairos.agenda.rows import reminders
from kairos.owner.outbox import State
from kairos.tools.registry import Call
from tests.servers.push import PushServer
from tests.waiting import until


@pytest.mark.parametrize("answer", ["/done", "/cancel"])
def test_it_comes_again_through_a_restart_until_it_is_answered(desk, answer):
    assert "每30分钟催一次" in desk.type("/remind 13:00提醒我交报告，催到我交了为止")
    assert "别催了" in desk.at("2027-01-06 13:00")[0]
    assert desk.at("2027-01-06 13:29") == []
    desk.start()
    assert len(desk.at("2027-01-06 13:30")) == len(desk.at("2027-01-06 14:00")) == 1
    desk.type(answer)
    assert desk.at("2027-01-06 14:30") == desk.agenda.reminders.pending() == []


def test_a_snooze_pauses_it(desk):
    desk.type("/remind 13:00催我交报告，每10分钟催一次，直到我交了")
    desk.at("2027-01-06 13:00")
    desk.type("/snooze 过一小时再催我")
    assert desk.at("2027-01-06 13:50") == []
    assert len(desk.at("2027-01-06 14:00")) == len(desk.at("2027-01-06 14:10")) == 1


def test_it_keeps_quiet_at_night(desk):
    desk.type("/remind 晚上8点提醒我交报告，催到我交了为止")
    assert desk.at("2027-01-06 20:00") and desk.at("2027-01-06 22:45")
    assert desk.at("2027-01-07 07:59") == []
    assert len(desk.at("2027-01-07 08:00")) == 1


def test_it_can_be_asked_for_once_a_reminder_has_fired(desk):
    desk.type("/remind 13:00 交报告")
    desk.at("2027-01-06 13:00")
    desk.type("/remind 催到我交了为止")
    assert len(desk.at("2027-01-06 13:30")) == 1


def test_messages_that_cannot_be_sent_do_not_pile_up(desk):
    desk.type("/remind 13:00提醒我交报告，催到我交了为止")
    for hour in range(13, 20):
        desk.go(f"2027-01-06 {hour}:00")
        desk.work()
    assert len(desk.sent()) == 1


@pytest.mark.parametrize(("answer", "tomorrow"), [("done", 1), ("/cancel", 1), ("cancel", 0)])
def test_finishing_this_occurrence_differs_from_ending_the_repeat(desk, answer, tomorrow):
    desk.type("/remind 每天13:00提醒我吃药，不吃就一直催")
    assert desk.at("2027-01-06 13:00") and desk.at("2027-01-06 13:30")
    if answer.startswith("/"):
        desk.type(answer)
    else:
        desk.tools.use("change_reminder", {"id": 1, "action": answer}, Call("key"))
    assert desk.at("2027-01-06 14:00") == []
    assert len(desk.at("2027-01-07 13:00")) == len(desk.at("2027-01-07 13:30")) == tomorrow


def test_a_repeat_that_lasts_until_it_is_done_ends_then(desk):
    desk.type("/remind 每天13:00催我交报告，直到我交了为止")
    assert desk.at("2027-01-06 13:00") and not desk.at("2027-01-06 18:00") and desk.at("2027-01-07 13:00")
    desk.type("/done")
    assert desk.agenda.reminders.pending() == []


def bring_forward(assistant, number, column):
    """Returns once it has fired and its message has gone one way or another."""
    before = assistant.app.agenda.reminders.get(number).fired_at
    with assistant.app.db.write() as connection:
        connection.execute(update(reminders).where(reminders.c.id == number).values({column: time.time()}))
    until(lambda: assistant.app.agenda.reminders.get(number).fired_at != before)
    until(lambda: not assistant.app.owner.outbox.messages(State.WAITING, State.SENDING))


def test_it_leaves_the_last_sends_to_other_reminders_and_takes_the_second_route(assistant):
    with PushServer() as push:
        assistant.start(push={"url": push.url}).ask("/remind 2小时后 吃药")
        assistant.ask("/remind 1小时后提醒我交报告，催到我交了为止")
        bring_forward(assistant, 2, "due_at")
        for _ in range(7):
            bring_forward(assistant, 2, "again_at")
        assert "交报告" in until(lambda: push.texts)[0]
        bring_forward(assistant, 1, "due_at")
        assistant.hears("⏰ 提醒 #1：吃药")
        assert sum("⏰ 提醒 #2" in each for each in assistant.wechat.texts) == 7


def test_one_that_waited_for_wechat_is_not_sent_after_the_answer(assistant):
    assistant.start().ask("/remind 1小时后提醒我交报告，催到我交了为止")
    bring_forward(assistant, 1, "due_at")
    for _ in range(7):
        bring_forward(assistant, 1, "again_at")
    assert assistant.app.owner.outbox.messages(State.HELD)
    assert assistant.ask("/done") == "✓ 已完成提醒 #1：交报告"
