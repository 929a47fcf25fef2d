import json
import os
import shutil
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from kairos.config import load_settings
from tests.daemon import Daemon, command_line, kairos
from tests.pictures import screenshot
from tests.servers.model import call
from tests.servers.push import PushServer
from tests.waiting import until

pytestmark = pytest.mark.usefixtures("cold_start")


@pytest.mark.parametrize("arguments", [["--help"], ["search", "发票"]])
def test_quick_commands_load_neither_the_model_sdk_nor_ocr(assistant, home, arguments):
    assistant.configure()
    line = [sys.executable, "-X", "importtime", *command_line(home, *arguments)[1:]]
    timings = subprocess.run(line, capture_output=True, encoding="utf-8").stderr
    imported = {row.split("|")[-1].strip() for row in timings.splitlines()}
    assert "typer" in imported and not imported & {"openai", "onnxruntime"}


def test_a_bad_setting_is_one_message_and_no_traceback(home):
    home.settings.write_text("[archive]\nworkers = 'many'", "utf-8")
    result = subprocess.run(
        [sys.executable, "-m", "kairos", "run", "--home", home.root], capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 1 and "archive.workers" in result.stderr and "Traceback" not in result.stderr


def test_a_damaged_database_is_one_message_too(home):
    with home.database.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"junk" * 1024 * 60)
    result = kairos(home, "search", "发票")
    assert result.returncode == 1 and "kairos" in result.stderr and "Traceback" not in result.stderr


def test_init_tries_the_model_and_the_second_route_and_keeps_the_keys_private(home, model):
    home.settings.write_text("# 我的备注\n[archive]\nworkers = 2\n", "utf-8")
    model.script(call("add", a=17, b=25), "绿色")
    with PushServer() as phone:
        result = kairos(home, "init", typed=f"{model.url}\n{model.key}\nchat\neyes\n{phone.url}\n")
    settings = load_settings(home)
    assert result.returncode == 0 and phone.texts and model.requests[1].images
    assert (settings.model.name, settings.vision.name, settings.archive.workers) == ("chat", "eyes", 2)
    assert settings.model.api_key.get_secret_value() == model.key
    assert "我的备注" in home.settings.read_text("utf-8") and model.key not in home.settings.read_text(
        "utf-8"
    )
    assert os.name == "nt" or stat.S_IMODE(home.env.stat().st_mode) == 0o600


def test_init_names_a_wrong_key_and_saves_nothing(home, model):
    result = kairos(home, "init", "--provider", model.url, "--name", "chat", typed="sk-wrong\n")
    assert result.returncode == 1 and "API key" in result.stderr
    assert not home.settings.exists() and not home.env.exists()


def test_beside_a_daemon_add_and_chat_work_and_a_second_daemon_is_refused(assistant, home, wechat, tmp_path):
    assistant.configure(vision={"name": "eyes"})
    (image := tmp_path / "一张 图.png").write_bytes(screenshot("invoice 128.50"))
    with Daemon(home):
        assistant.ask("/status")
        second = kairos(home, "run")
        assert second.returncode == 1 and "已经有一个" in second.stderr
        assert json.loads(kairos(home, "add", image, "--json").stdout)["id"] == 1
        assert kairos(home, "chat", typed=f"你好\n'{image}'\n").stdout.startswith("好的。\n已存档过 #1")
    assert len(wechat.shown) == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_sigterm_in_mid_turn_stops_cleanly_and_the_next_start_answers(assistant, home, wechat):
    never = threading.Event()
    assistant.script(lambda request: never.wait(60) and "太晚了。", "来了。")
    assistant.configure()
    with Daemon(home) as daemon:
        wechat.say("在吗")
        until(lambda: assistant.requests("chat"))
        assert daemon.stop() == 0 and "Traceback" not in daemon.output
        daemon.start()
        assert until(lambda: wechat.texts) == ["来了。"]
    never.set()


def test_the_start_script_uses_its_clone_as_the_home_from_any_folder(tmp_path):
    (scripts := tmp_path / "克隆" / "scripts").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "scripts" / "start", scripts)
    installed = f"""
import subprocess, sys
PYTHON, ROOT, install = sys.executable, {str(scripts.parent)!a}, lambda extra: None
become = lambda *arguments: sys.exit(subprocess.call([PYTHON, *arguments]))
"""
    (scripts / "environment.py").write_text(installed, "ascii")
    elsewhere = os.environ | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "KAIROS_HOME": ""}
    subprocess.run([sys.executable, "start", "categories"], cwd=scripts, env=elsewhere, check=True)
    assert list(tmp_path.rglob("kairos.db")) == [scripts.parent / "kairos.db"]
