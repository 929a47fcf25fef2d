"""`kairos login`, `kairos wechaty` and `kairos run` over Wechaty, as processes."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.channels.rig import Rig
from tests.daemon import Daemon, command_line, configure
from tests.pictures import screenshot
from tests.servers.wechaty import MOCK, SHIPPED, WechatyServer, node_modules
from tests.waiting import until


def command(home, *arguments, **settings):
    configure(home, **settings)
    return command_line(home, *arguments)


def run(arguments, typed="", **environment):
    environment = os.environ | environment
    return subprocess.run(arguments, input=typed, capture_output=True, encoding="utf-8", env=environment)


def test_ilink_login_draws_the_code_and_reads_digits_as_they_are_typed(ilink, home):
    ilink.pin = "2468"
    done = run(command(home, "login", ilink=ilink.section()), typed="\r\n２４ ６８\r\n")
    assert done.returncode == 0, done.stderr
    assert all(part in done.stdout for part in ("█", ilink.codes[0], "已登录"))
    assert not [log for log in home.logs.iterdir() if "qrcode" in log.read_text("utf-8")]


def test_ilink_login_says_when_it_has_no_way_to_read_the_digits(ilink, home):
    ilink.pin = "2468"
    done = run(command(home, "login", ilink=ilink.section()))
    assert (done.returncode, "读不到输入" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_wechaty_login_draws_the_code_and_ends_once_it_is_scanned(wechaty, home):
    code = wechaty.offer_code()
    arguments = command(home, "login", channel="wechaty", wechaty=wechaty.section())
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, encoding="utf-8") as login:
        assert any(code in line for line in login.stdout)
        wechaty.log_in()
        assert "已登录" in login.stdout.read()
    assert login.returncode == 0


def test_the_daemon_pairs_answers_a_text_and_files_an_image_over_wechaty(wechaty, home):
    configure(home, channel="wechaty", wechaty=wechaty.section() | {"owner": ""})
    qr, image = wechaty.offer_code(), screenshot(["def main():", "    return 42"])
    with Daemon(home) as daemon:
        until(lambda: qr in daemon.output)
        wechaty.log_in()
        [code] = until(lambda: re.findall(r"配对码 (\d{6})", daemon.output))
        wechaty.say(code)
        until(lambda: "配对好了" in "".join(wechaty.texts))
        wechaty.say("帮助")
        until(lambda: "kairos init" in "".join(wechaty.texts))  # the answer of a Kairos with no model
        wechaty.send_image(image)
        until(lambda: "已存档 #1" in "".join(wechaty.texts), 90)
    assert [path.read_bytes() for path in home.archive.glob("*/0001-*")] == [image]
    log = (home.logs / "kairos.log").read_text("utf-8")
    assert not [secret for secret in (qr, f"配对码 {code}", wechaty.token) if secret in log]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_the_bundled_gateway_and_the_channel_agree_on_a_token_with_no_setting(home):
    # Marked as installed; the packages themselves are found through NODE_PATH.
    (modules := home.root / "wechaty" / "node_modules").mkdir(parents=True)
    shutil.copy(SHIPPED / "package.json", modules / ".installed")
    server = WechatyServer()
    server.command = command(home, "wechaty", wechaty={"endpoint": server.endpoint})
    with server:
        server.log_in()
        rig = Rig(server, home, token="")
        try:
            assert rig.reaches("online").got(server.say("你好")).text == "你好"
        finally:
            rig.stop()
    for name in ("wechaty-token.json", "wechaty.memory-card.json"):
        assert (home.secrets / name).stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Node is a shell script")
def test_the_gateway_gets_no_proxy(home, tmp_path):
    (modules := home.root / "wechaty" / "node_modules").mkdir(parents=True)
    shutil.copy(SHIPPED / "package.json", modules / ".installed")
    (node := tmp_path / "node").write_text("#!/bin/sh\nexport\n", "utf-8")
    node.chmod(0o700)
    proxies = {"https_proxy": "http://127.0.0.1:7890", "ALL_PROXY": "socks://127.0.0.1:7890"}
    printed = run(command(home, "wechaty"), PATH=str(tmp_path), **proxies).stdout
    assert "GATEWAY_TOKEN" in printed and "127.0.0.1:7890" not in printed


def test_ilink_login_works_under_a_socks_proxy(ilink, home):
    done = run(command(home, "login", ilink=ilink.section()), ALL_PROXY="socks://127.0.0.1:7890", NO_PROXY="")
    assert (done.returncode, "已登录" in done.stdout) == (0, True), done.stderr


def test_the_gateway_command_names_a_missing_node(home):
    done = run(command(home, "wechaty"), PATH=str(home.workspace))
    assert (done.returncode, "Node.js" in done.stderr) == (1, True)


def test_the_default_puppet_loads_and_a_port_in_use_is_named(wechaty):
    # With no client, the puppet is never started, so it contacts nobody.
    place = {"GATEWAY_ENDPOINT": wechaty.endpoint, "GATEWAY_TOKEN": "t", "NODE_PATH": str(node_modules())}
    done = run(["node", str(SHIPPED / "gateway.cjs")], **place, WECHATY_PUPPET="wechaty-puppet-wechat4u")
    assert (done.returncode, "EADDRINUSE" in done.stderr) == (1, True), done.stderr


def test_the_tests_run_the_versions_that_the_gateway_installs():
    shipped, tested = (json.loads((each / "package.json").read_bytes()) for each in (SHIPPED, MOCK))
    assert shipped["dependencies"].items() <= tested["dependencies"].items()
