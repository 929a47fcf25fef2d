"""The first WeChat message, through the whole app with no model."""

import re

import pytest

from kairos.gateway.welcome import DECIDED, WELCOME
from tests.assistant import Assistant
from tests.pictures import screenshot
from tests.waiting import until


@pytest.fixture
def start(home, db, model, request):
    """Starts Kairos on one of the channels, in a home that has greeted nobody yet."""

    def start(channel):
        db.set(DECIDED, None)
        wechat = request.getfixturevalue(channel)
        assistant = Assistant(home, wechat, model)
        request.addfinalizer(assistant.close)
        assistant.start(**{"channel": channel, "model": None, "ilink": None, channel: wechat.section()})
        until(lambda: assistant.app.gateway.link().state == "online")
        return assistant

    return start


@pytest.mark.parametrize("channel", ["ilink", "wechaty"])
def test_the_first_message_is_handled_and_one_send_holds_its_answer_and_the_welcome(start, channel):
    assistant = start(channel)
    first = assistant.ask("加个待办 买猫粮")
    assert first.startswith("✓") and "买猫粮" in first and first.endswith(WELCOME)
    assert len(assistant.wechat.shown) == 1
    assistant.restart()
    until(lambda: assistant.app.gateway.link().state == "online")
    assistant.wechat.say("看看待办")
    until(lambda: len([each for each in assistant.wechat.shown if "买猫粮" in each.text]) == 2)
    assert sum("初次见面" in each.text for each in assistant.wechat.shown) == 1


def test_all_that_the_welcome_suggests_works_with_no_model(start):
    assistant = start("ilink")
    assistant.wechat.send_image(screenshot(["def main(): return 0"]))
    assert assistant.hears("已存档 #1").text.endswith(WELCOME)
    reminder, memo, question, more = map(assistant.ask, re.findall("“(.+?)”", WELCOME))
    assert reminder.startswith("✓") and [each.text for each in assistant.app.agenda.reminders.pending()] == [
        "喝水"
    ]
    assert memo.startswith("✓ 已记下 #2") and "地下二层" in question and "【提醒" in more


def test_an_owner_who_wrote_before_there_was_a_welcome_gets_none(start, db):
    assistant = start("ilink")
    assistant.ask("/status")
    db.set(DECIDED, None)
    assert "初次见面" not in assistant.ask("/usage")


def test_a_first_greeting_gets_no_examples_beside_those_of_the_welcome(start):
    assistant = start("ilink")
    assert assistant.ask("你好") == f"你好！\n\n{WELCOME}"
    assert "也可以说" in assistant.ask("在吗")
