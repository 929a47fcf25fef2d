import sys
import time
from pathlib import Path

import pytest
import time_machine

from tests.servers.model import call, calls
from tests.waiting import until


def writing(name="a.txt"):
    return call("write_file", path=name, content="第一行\n")


@pytest.fixture
def asked(assistant):
    """A change to an empty file waits for the owner's word. Returns the file."""
    for name in ("a.txt", "b.txt"):
        (assistant.home.workspace / name).touch()
    assistant.start().script(writing())
    question = assistant.ask("写个文件")
    assert "a.txt" in question and "第一行" in question and "/yes 1" in question
    assert not (assistant.home.workspace / "a.txt").read_bytes()
    return assistant.home.workspace / "a.txt"


@pytest.mark.parametrize("yes", ["好", "Ｙ"])
def test_a_yes_runs_the_call_and_the_reply_carries_its_receipt(assistant, asked, yes):
    assistant.script("文件写好了。")
    reply = assistant.ask(yes)
    assert reply.startswith("文件写好了。\n✓") and "a.txt" in reply
    assert asked.read_text("utf-8") == "第一行\n"


@pytest.mark.parametrize("no", ["不", "n"])
def test_a_no_runs_nothing_and_the_model_is_told(assistant, asked, no):
    assistant.ask(no)
    assert "没有同意" in assistant.requests("chat")[-1].last
    assert not asked.read_bytes()


def test_other_words_deny_and_reach_the_model(assistant, asked):
    assistant.script(writing("b.txt"))
    assert "b.txt" in assistant.ask("好，不过叫 b.txt")
    assert "主人说：好，不过叫 b.txt" in assistant.requests("chat")[-1].text
    assert "已经失效" in assistant.ask("/yes 1")
    assistant.ask("/yes 2")
    assert [each.name for each in asked.parent.iterdir() if each.read_bytes()] == ["b.txt"]


def test_a_no_also_drops_the_calls_queued_behind_it(assistant):
    both = calls(("write_file", {"path": "a.txt", "content": "x"}), ("remember", {"text": "周报写在 a.txt"}))
    (assistant.home.workspace / "a.txt").touch()
    assistant.start().script(both)
    assistant.ask("写周报")
    assistant.ask("不")
    assert "周报" not in assistant.app.memory.core()


def test_an_approval_survives_a_restart(assistant, asked):
    assistant.restart()
    assert "✓" in assistant.ask("好")
    assert asked.read_bytes()


def test_an_approval_expires_and_a_late_yes_does_nothing(assistant, asked):
    with time_machine.travel(time.time() + 6 * 3600 + 1):
        assistant.wechat.say("/yes 1")
        assistant.hears("已经过期")
        assert "写文件“a.txt”" in assistant.hears("已停下").text.partition("没做")[2]
    assert not asked.read_bytes()


def test_a_yes_covers_only_what_was_shown(assistant, asked):
    asked.write_text("主人自己写的\n", "utf-8")
    assert "主人自己写的" in assistant.ask("好")
    assert asked.read_text("utf-8") == "主人自己写的\n"


def test_filing_reminders_and_commands_go_on_while_it_waits(assistant, asked):
    assert "等你答复" in assistant.ask("/status")
    assistant.wechat.send_file("会议纪要".encode(), "纪要.txt")
    until(lambda: any("已存档 #1" in text for text in assistant.wechat.texts), 10)
    assistant.ask("/remind 1分钟后 喝水")
    with time_machine.travel(time.time() + 61):
        assistant.wechat.say("/help")
        assistant.hears("/find")
        until(lambda: sum("喝水" in text for text in assistant.wechat.texts) == 2)
        # The question is no longer the last thing on the screen, so a bare yes only brings it back.
        assert "/yes 1" in assistant.ask("好")
        assert not asked.read_bytes()
        assistant.ask("y")
    assert asked.read_bytes()


def test_an_mcp_tool_is_offered_asked_about_and_run(assistant, tmp_path):
    program, note = Path(__file__).parents[1] / "servers" / "mcp_notes.py", tmp_path / "note.txt"
    assistant.start(mcp={"notes": {"command": sys.executable, "args": [str(program), str(note)]}})
    assert assistant.app.mcp.wait(60)
    assistant.script(call("notes__write_file", text="买牛奶"))
    assert "买牛奶" in assistant.ask("记到笔记服务里")
    assert "notes__write_file" in assistant.requests("chat")[0].tools and not note.exists()
    assert "✓ 已调用 notes__write_file" in assistant.ask("好")
    assert note.read_text("utf-8") == "买牛奶"
