"""Every command here would be harmless if its guard failed: it touches only this test's own folders."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from kairos.config import Home
from kairos.errors import Refusal
from kairos.tools.registry import Call, Done, Foreign
from kairos.workspace import process
from tests.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are a POSIX shell's")


@pytest.fixture
def boxed(desk):
    if desk.workspace.sandbox.problem:
        pytest.skip(desk.workspace.sandbox.problem)
    return desk


@pytest.fixture
def bare(desk, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("PATH", str(desk.folder))
        assert desk.workspace.sandbox.problem
    return desk


@pytest.fixture(params=["boxed", "bare"])
def either(request):
    return request.getfixturevalue(request.param)


def inside(desk, command, *, approved):
    """Straight into the sandbox, as if the checks before it had missed the command."""
    line = desk.workspace.sandbox.around(process.in_shell(command), approved=approved)
    return process.run(line, desk.folder, Call("").stopped)


def sleepers(mark):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", mark]]


def test_a_read_only_command_runs_unasked_and_earns_no_receipt(boxed):
    boxed.put("记.txt", "一\n二\n")
    assert boxed.ask("run_shell", command="cat 记.txt | tail -1") is None
    assert boxed.run("run_shell", command="cat 记.txt | tail -1") == Foreign("二")
    assert boxed.run("run_shell", command="false") == Foreign("（没有输出）\n（退出码 1）")


def test_with_no_sandbox_every_command_asks(bare):
    assert bare.workspace.sandbox.problem in bare.ask("run_shell", command="ls")
    with pytest.raises(Refusal, match="要主人同意"):
        bare.run("run_shell", Call("k"), command="ls")


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")
def test_a_bubblewrap_that_cannot_start_counts_as_none(desk, monkeypatch):
    desk.put("bwrap", "#!/bin/sh\nexit 1").chmod(0o755)
    monkeypatch.setenv("PATH", str(desk.folder))
    assert "启动不了" in desk.ask("run_shell", command="ls")


def test_an_approved_command_runs_in_the_workspace_and_its_receipt_is_true(either):
    either.put("a.py", "open('out.txt', 'w').write('1'); print('好')")
    assert either.run("run_shell", command="python3 a.py") == Done(
        "✓ 已运行命令，有变动的是 out.txt", "好", True
    )
    assert (either.folder / "out.txt").exists()
    assert either.run("run_shell", command="exit 3").receipt == "⚠ 命令没有成功（退出码 3）：exit 3"


def test_no_secret_is_in_a_commands_environment(either, monkeypatch):
    monkeypatch.setenv("KAIROS_MODEL__API_KEY", "sk-made-up")
    monkeypatch.setenv("ANYTHING", "sk-made-up")
    shown = either.run("run_shell", command="env").detail
    assert "PATH=" in shown and "sk-made-up" not in shown


def test_long_output_keeps_its_start_and_its_end(either):
    shown = either.run("run_shell", command="seq 200000; exit").detail
    assert shown.startswith("1\n2\n") and shown.endswith("\n200000") and "省略" in shown
    assert len(shown) < 2 * process.KEPT_BYTES + 100


def test_the_time_limit_ends_the_command(either, monkeypatch):
    monkeypatch.setattr(process, "MOST_SECONDS", 0.3)
    assert "已终止" in either.run("run_shell", command="sleep 61.25 & sleep 61.25").receipt
    until(lambda: not sleepers("61.25"))


def test_stop_ends_the_command_and_its_children(either):
    call = Call("k", approved=True)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(either.run, "run_shell", call, command="echo 开始; sleep 62.25 & sleep 62.25")
        until(lambda: len(sleepers("62.25")) >= 2)
        call.stopped.set()
    assert "叫停" in running.result().receipt and running.result().detail == "开始"
    until(lambda: not sleepers("62.25"))


def test_a_background_job_does_not_outlive_its_command(either):
    assert either.run("run_shell", command="sleep 63.25 &").receipt.startswith("✓")
    until(lambda: not sleepers("63.25"))


@pytest.mark.parametrize("approved", [False, True])
def test_only_an_approved_command_writes_or_connects(boxed, approved):
    assert bool(inside(boxed, "touch made", approved=approved).failure) != approved
    assert (boxed.folder / "made").exists() == approved
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert bool(inside(boxed, connect, approved=approved).failure) != approved


def test_the_sandbox_shows_nothing_beyond_its_places(boxed, tmp_path):
    (tmp_path / "outside.txt").write_bytes(b"private")
    (boxed.folder / "link").symlink_to(tmp_path / "outside.txt")
    ending = inside(boxed, "cat link ../../outside.txt; echo x > ../../outside.txt", approved=True)
    assert ending.output.count("No such file") == 2
    assert (tmp_path / "outside.txt").read_bytes() == b"private"


@pytest.mark.parametrize("approved", [False, True])
def test_secrets_and_the_home_stay_covered_inside_a_listed_folder(boxed, desk_with, home, tmp_path, approved):
    desk = desk_with(tmp_path, home.root, home.memory)
    hidden = [".env", "app/.ssh/config", "app/tls.key", "../.env", "../memory/CORE.md", "../../other/.env"]
    files = [desk.put(name, "word hidden") for name in hidden]
    desk.put("open.txt", "word one")
    desk.put("../../beside.txt", "word two")
    found = inside(desk, "grep -rsh word ../.. | sort", approved=approved)
    assert found.output == "word one\nword two"
    for name in hidden:
        assert inside(desk, f"echo x > {name}", approved=approved).failure
    assert all(each.read_bytes() == b"word hidden" for each in files)


def test_the_home_cannot_be_moved_out_from_under_its_cover(boxed, tmp_path, db, owner):
    nested = Home(tmp_path / "listed/a/home").create()
    desk = type(boxed)(nested, db, owner, [tmp_path / "listed"])
    assert "busy" in inside(desk, f"mv {tmp_path}/listed/a {tmp_path}/listed/b", approved=True).output
    assert nested.memory.is_dir()
