import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from kairos.config import McpServer
from kairos.owner.outbox import State
from kairos.tools import mcp, mcp_connection
from kairos.tools.mcp import McpServers
from kairos.tools.registry import Call, Done
from kairos.workspace import files
from tests.waiting import until

PROGRAM = Path(__file__).parents[1] / "servers" / "mcp_notes.py"
CHANGING = PROGRAM.with_name("mcp_changing.py")


@pytest.fixture
def note(tmp_path):
    return tmp_path / "note.txt"


@pytest.fixture
def connect(desk, owner, note):
    started = []

    def connect(**servers):
        usual = {"command": sys.executable, "args": [str(PROGRAM), str(note)]}
        listed = {name: McpServer(**usual | changes) for name, changes in servers.items()}
        started.append(McpServers(listed, desk.toolbox, owner))
        started[-1].start()
        assert started[-1].wait(60)
        return started[-1]

    yield connect
    for each in started:
        each.close()


def told(owner):
    return [message.text for message in owner.outbox.messages(State.WAITING)]


def test_a_servers_tools_ask_first_run_and_end_with_kairos(desk, connect, note, owner, monkeypatch):
    monkeypatch.setenv("KAIROS_MODEL__API_KEY", "sk-made-up")
    servers = connect(notes={"env": {"NOTES_TOKEN": "its-own"}})
    tool = desk.toolbox.called("notes__write_file", {}).action
    assert desk.toolbox.called("write_file", {}).action is files.write_file
    assert (tool.replay, tool.description, tool.schema["required"]) == ("never", "Keep a note.", ["text"])
    assert desk.ask(tool.name, text="买菜") == '调用 notes 的 write_file：\n{"text": "买菜"}'
    assert desk.run(tool.name, text="买菜") == Done("✓ 已调用 notes__write_file", "kept", foreign=True)
    assert note.read_text(encoding="utf-8") == "买菜"
    assert "报错" in desk.run(tool.name).text
    assert desk.ask("notes__about")
    about = json.loads(desk.run("notes__about").text)
    assert about["env"]["NOTES_TOKEN"] == "its-own" and "sk-made-up" not in str(about)
    servers.close()
    assert not psutil.pid_exists(about["pid"]) and not told(owner)


def test_a_trusted_server_runs_unasked_can_be_stopped_and_may_die(desk, connect, note):
    connect(notes={"trusted": True})
    assert desk.ask("notes__write_file", text="x") is None
    assert [each.name for each in desk.toolbox.tools() if "__" in each.name and not each.changes] == [
        "notes__about"
    ]
    call = Call("k")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(desk.run, "notes__dawdle", call)
        until(note.exists)
        call.stopped.set()
    assert "不知道它做了没有" in running.result().text
    assert "pid" in desk.run("notes__about").text
    assert "结果未知" in desk.run("notes__crash").text
    assert "重启" in desk.run("notes__about").text


def test_a_failing_server_is_told_once_and_spares_the_others(desk, connect, owner, tmp_path):
    failing = {"gone": {"command": str(tmp_path / "missing")}, "dies": {"args": ["-c", "print('hello')"]}}
    connect(**failing, 笔记={})
    connect(**failing)
    dies, gone = sorted(told(owner))
    assert "gone 没连上：找不到" in gone and "dies 没连上：它启动失败" in dies
    names = [each.name for each in desk.toolbox.tools()]
    assert all(re.fullmatch(r"[a-zA-Z][\w-]{0,63}", name, re.ASCII) for name in names)
    assert "pid" in desk.run(next(name for name in names if name.endswith("about"))).text


def test_a_server_that_never_answers_is_given_up(connect, owner, monkeypatch):
    monkeypatch.setattr(mcp, "CONNECT_SECONDS", 0.2)
    connect(mute={"args": ["-c", "import sys; sys.stdin.read()"]})
    assert "没有应答" in told(owner)[0]


def test_without_the_extra_the_owner_is_told_how_to_get_it(connect, owner, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    connect(one={}, two={})
    [text] = told(owner)
    assert "kairos[mcp]" in text


@pytest.mark.parametrize("protocol", ["modern", "legacy"])
def test_results_errors_pages_and_changed_tools_arrive_whole(desk, connect, protocol):
    def offered():
        return [each.name.removeprefix("s__") for each in desk.toolbox.tools() if "__" in each.name]

    connect(s={"args": [str(CHANGING), protocol], "trusted": True})
    assert offered() == ["link", "structured", "strict", "broken", "swap", "old"]
    assert desk.run("s__link").detail == "装修计划：file:///notes/plan.md"
    assert desk.run("s__structured", text="").detail == '{"温度": 21}'
    assert desk.run("s__structured", text="21 度").detail == "21 度"
    assert desk.run("s__strict").text == "s__strict 没有执行，参数或工具名不对：city is required"
    assert desk.run("s__broken").text == "s__broken 出错，结果未知：the index is locked"
    desk.run("s__swap")
    until(lambda: offered() == ["link", "structured", "strict", "broken", "swap", "new"])
    assert desk.run("s__new").detail == "ran new"


def test_a_server_that_died_while_idle_is_started_for_the_next_call(desk, connect, note, owner, monkeypatch):
    def kill():
        pid = json.loads(desk.run("notes__about").text)["pid"]
        psutil.Process(pid).kill()
        until(lambda: servers._connections["notes"]._client is None)

    monkeypatch.setattr(mcp_connection, "FIRST_PAUSE", 100)
    program = note.with_name("server.py")
    program.write_bytes(PROGRAM.read_bytes())
    servers = connect(notes={"args": [str(program), str(note)], "trusted": True})
    names = [each.name for each in desk.toolbox.tools()]
    kill()
    assert "重启过" in desk.run("notes__write_file", text="买菜").detail
    assert (note.read_text("utf-8"), [each.name for each in desk.toolbox.tools()]) == ("买菜", names)
    assert not told(owner)
    kill()
    program.unlink()
    assert "没有执行" in desk.run("notes__write_file", text="做饭").text
    assert "没连上" in told(owner)[0]


def test_a_server_that_could_not_start_is_tried_again(desk, connect, note):
    program = note.with_name("server.py")
    connect(notes={"args": [str(program), str(note)]})
    program.write_bytes(PROGRAM.read_bytes())
    until(lambda: "notes__about" in [each.name for each in desk.toolbox.tools()])
