from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from tests.servers.model import Reply, call

WORDS, CLAIM = "周五上午10点提醒我交水费", "好的，已经设好了"


def setting(when="周五上午10点"):
    return call("set_reminder", text="交水费", when=when)


def at(*moment):
    return datetime(2027, 1, *moment, tzinfo=ZoneInfo("Asia/Shanghai"))


@pytest.mark.parametrize("first", [CLAIM, setting("猴年马月")], ids=["no call", "a call that fails"])
def test_a_reminder_that_was_only_promised_is_owned_up_to(assistant, first):
    assistant.start().script(first)
    assistant.roles["chat"] = CLAIM
    reply = assistant.ask("周五上午10点要交水费，别让我误了事")  # words that code cannot act on
    assert "没有" in reply and "设好了" not in reply
    assert not assistant.app.agenda.reminders.pending()
    assistant.script("嗯。")
    assistant.ask("哦")
    assert reply.splitlines()[0] in assistant.requests("chat")[-1].text


def test_a_model_that_is_sent_back_may_make_good(assistant):
    assistant.start().script(CLAIM, setting(), CLAIM)
    assert assistant.ask(WORDS).startswith(f"{CLAIM}\n✓ 提醒 #1")
    assert len(assistant.wechat.shown) == 1


def test_a_receipt_that_the_model_repeats_is_shown_once(assistant):
    assistant.start().script(setting(), lambda request: f"行。\n{request.last}")
    assert assistant.ask(WORDS).count("✓") == 1


@pytest.mark.parametrize("words", [WORDS, "/remind 周五上午10点 交水费"])
def test_an_earlier_reminder_raises_no_warning_even_once_it_has_left_the_prompt(assistant, words):
    assistant.start().script(*([] if words.startswith("/") else [setting()]))
    for each in (words, "哈哈", "/new"):
        assistant.ask(each)
    assistant.script(CLAIM)
    assert assistant.ask("水费的提醒设了吗") == CLAIM


def test_a_read_only_command_backs_having_run_it_and_no_more(assistant):
    if assistant.start().app.workspace.sandbox.problem:
        pytest.skip("with no sandbox every command has a receipt")
    assistant.script(call("run_shell", command="ls"), "已经删掉了。", "我运行了 ls，是空的。")
    assert assistant.ask("看看工作区") == "我运行了 ls，是空的。"


def test_messages_in_quick_succession_get_one_answer(assistant, gate):
    slow = gate("什么事？")
    assistant.start().script(slow, "来了。")
    assistant.wechat.say("在吗")
    slow.wait()
    assistant.wechat.say("问个事")
    status = assistant.ask("/status")
    slow.open()
    assistant.hears("来了")
    assert assistant.wechat.texts == [status, "来了。"]


def test_reasoning_left_in_an_answer_is_neither_shown_nor_judged(assistant):
    assistant.start().script(Reply({"content": "<think>我已经记住了</think>在的。"}))
    assert assistant.ask("在吗") == "在的。"


def test_each_turn_is_told_the_present_date(assistant):
    with time_machine.travel(at(6, 23, 50)) as clock:
        assistant.start().ask("晚安")
        clock.move_to(at(7, 8, 10))
        assistant.script(setting("2027-01-07T07:00"), setting("明天9点"))
        assert "1月8日 周五 09:00" in assistant.ask("明天9点提醒我带体检单")
        assert "现在 2027-01-07 周四 08:10 +08:00" in assistant.requests("chat")[1].last
        assert [each.next_at for each in assistant.app.agenda.reminders.pending()] == [at(8, 9).timestamp()]
