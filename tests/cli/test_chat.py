import os
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from tests.assistant import Roles
from tests.daemon import command_line, configure, kairos
from tests.servers.model import Failure, call
from tests.waiting import until

CTRL_C = "\x03"
needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminal module")


class Terminal:
    """`kairos chat` in a real pseudo-terminal."""

    def __init__(self, home):
        self._master, slave = os.openpty()
        env = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.process = subprocess.Popen(command_line(home, "chat"), env=env, **streams)
        os.close(slave)
        self._printed = b""
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        self.shows("\x1b[?2004h")  # the prompt has put the terminal in raw mode
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        assert b"Traceback" not in self._printed

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self._master, 4096):
                self._printed += chunk

    def type(self, keys):
        os.write(self._master, keys.encode())

    def shows(self, text, times=1):
        until(lambda: self._printed.count(text.encode()) >= times)


@pytest.fixture
def roles(home, model):
    configure(home, model=model.section())
    model.answer = Roles(planner={"steps": ["甲", "乙"]})
    return model.answer


@pytest.fixture
def hanging():
    """An answer that never comes. Each request for it is noted."""
    over = threading.Event()

    def hang(request):
        hang.requests.append(request)
        over.wait(60)
        return "迟到了。"

    hang.requests = []
    yield hang
    over.set()


@needs_pty
def test_one_ctrl_c_pauses_two_exit_and_the_checkpoint_is_kept(home, roles, hanging):
    roles.scripted.extend([call("todo", action="add", text="买菜"), "甲好了。", hanging, hanging, "全做完。"])
    with Terminal(home) as terminal:
        terminal.type("/plan 两步\r")
        terminal.shows("/yes 1")
        terminal.type("y\r")
        until(lambda: hanging.requests)
        terminal.type(CTRL_C)
        for offer in ("继续 / 放弃", "就退出", "做完了 1/2 步"):
            terminal.shows(offer)
        terminal.type("继续\r")
        until(lambda: len(hanging.requests) == 2)
        terminal.type(CTRL_C * 2)
        assert terminal.process.wait(10) == 0
    run = kairos(home, "chat", typed="/yes 3\n/todo\n")
    assert "做完了 1/2 步" in run.stdout and "全做完。" in run.stdout
    assert "#1" in run.stdout and "#2" not in run.stdout


@needs_pty
def test_quit_extracts_memory_and_keeps_the_task_for_next_time(home, roles, hanging):
    found = {"kind": "insight", "text": "主人对花生过敏", "quote": "我对花生过敏", "confidence": 1}
    roles["extraction"] = {"items": [found]}
    roles.scripted.extend(["了解。", hanging])
    with Terminal(home) as terminal:
        terminal.type("我对花生过敏\r")
        terminal.shows("了解。")
        terminal.type("帮我想想菜单\r")
        until(lambda: hanging.requests)
        terminal.type("QUIT\r")
        assert terminal.process.wait(20) == 0
    assert "花生" in (home.memory / "profile.json").read_text("utf-8")
    with Terminal(home) as terminal:
        terminal.shows("继续 / 放弃")
        terminal.type("放弃\r")
        terminal.shows("放弃了")


def test_piped_words_outlast_an_outage_and_are_answered_at_the_next_start(home, roles):
    roles["chat"] = Failure.saying(503, "busy")
    assert "暂时连不上" in kairos(home, "chat", typed="我养了只猫\n").stdout
    roles["chat"] = lambda request: "猫很好。\x1b[2J" if "我养了只猫" in request.text else "什么？"
    run = kairos(home, "chat")
    assert run.stdout.strip() == "猫很好。[2J"


def test_trace_names_a_turn_that_does_not_exist(home):
    run = kairos(home, "trace", 7)
    assert run.returncode == 1 and "没有第 7 轮" in run.stderr
