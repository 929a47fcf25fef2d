import json
import sys
from contextlib import closing

import pytest

from kairos.errors import Refusal
from kairos.gateway.channel import Outcome
from tests.channels.rig import channel_for
from tests.servers.ilink import HANG_UP, IlinkServer
from tests.waiting import until


@pytest.fixture
def shown():
    return []


@pytest.fixture
def log_in(ilink, home, shown):
    def log_in(new_owner=False):
        with closing(channel_for(ilink, home, shown.append)) as channel:
            return channel.log_in(new_owner)

    return log_in


def stored(home):
    return json.loads((home.secrets / "ilink-login.json").read_text("utf-8"))


def test_a_scan_stores_a_private_login_and_logs_no_secret(ilink, home, log_in, shown, logged):
    ilink.scripted["get_qrcode_status"] = [HANG_UP, 502]
    ilink.scan.extend(["wait", "brand_new_status", "scaned"])
    assert "已登录" in log_in()
    assert [link.qr for link in shown] == ilink.codes
    assert (stored(home)["token"], stored(home)["owner_id"]) == (ilink.token, ilink.owner)
    assert sys.platform == "win32" or (home.secrets / "ilink-login.json").stat().st_mode & 0o777 == 0o600
    assert ilink.token not in logged()
    assert ilink.codes[0].split("=")[1][:32] not in logged()


def test_an_expired_code_is_replaced_twice_and_no_more(ilink, log_in):
    ilink.scan.extend(["expired", "verify_code_blocked", "expired"])
    with pytest.raises(Refusal, match="重新运行"):
        log_in()
    assert len(ilink.codes) == 3


def test_wrong_digits_are_asked_for_again(ilink, home, log_in, shown, monkeypatch):
    ilink.pin = "2468"
    monkeypatch.setattr("kairos.channels.qr.read_pin", iter(["1111", "2468"]).__next__)
    log_in()
    assert ["不对" in link.hint for link in shown[1:]] == [False, True]
    assert stored(home)["token"] == ilink.token


def test_a_redirect_moves_the_login_to_the_other_host(ilink, home, log_in):
    with IlinkServer() as other:
        confirmed = {"bot_token": "t", "ilink_bot_id": "b", "ilink_user_id": "u", "baseurl": other.url}
        other.scripted["get_qrcode_status"] = [{"status": "confirmed"} | confirmed]
        ilink.scan.append({"status": "scaned_but_redirect", "redirect_host": other.url.split("//")[1]})
        log_in()
    assert stored(home)["base_url"] == other.url


def test_already_bound_keeps_the_old_login(ilink, home, log_in):
    ilink.log_in(home)
    before = stored(home)
    ilink.scan.append("binded_redirect")
    assert "已登录" in log_in()
    assert stored(home) == before


@pytest.mark.parametrize(
    ("call", "answer", "cause"),
    [
        ("get_bot_qrcode", HANG_UP, "检查网络"),
        ("get_bot_qrcode", {}, "没有给出登录二维码"),
        ("get_qrcode_status", {"status": "binded_redirect"}, "解除绑定"),
        ("get_qrcode_status", {"status": "confirmed", "bot_token": "t"}, "凭据不全"),
    ],
)
def test_a_failed_login_names_its_cause_and_stores_nothing(ilink, home, log_in, call, answer, cause):
    ilink.scripted[call] = [answer]
    with pytest.raises(Refusal, match=cause):
        log_in()
    assert not list(home.secrets.iterdir())


def test_only_new_owner_lets_another_account_in(ilink, home, log_in):
    log_in()
    first, ilink.owner = ilink.owner, "other@im.wechat"
    with pytest.raises(Refusal, match="--new-owner"):
        log_in()
    assert stored(home)["owner_id"] == first
    log_in(new_owner=True)
    assert stored(home)["owner_id"] == "other@im.wechat"


def test_a_stranger_who_scans_the_daemons_code_does_not_become_the_owner(ilink, home, listen):
    ilink.log_in(home)
    rig, first = listen(ilink).reaches("online"), ilink.owner
    ilink.owner = "other@im.wechat"
    ilink.revoke()
    until(lambda: any("--new-owner" in link.hint for link in rig.links))
    assert (stored(home)["owner_id"], rig.channel.link().state) == (first, "login")


def test_the_daemon_logs_in_by_itself_on_its_first_start(ilink, listen):
    rig = listen(ilink).reaches("online")
    assert rig.links[0].qr == ilink.codes[0]
    assert rig.got(ilink.say("你好")).text == "你好"


def test_a_login_beside_the_daemon_is_picked_up_without_the_old_bots_token(ilink, home, listen):
    ilink.log_in(home)
    rig = listen(ilink)
    rig.settle()
    ilink.auto_confirm = False
    ilink.revoke()
    rig.reaches("login")
    ilink.log_in(home)
    rig.reaches("online").channel.send_text("早了", "k:1")
    assert ilink.attempts[-1].context_token == ""
    rig.settle()
    assert rig.channel.send_text("好了", "k:2").outcome is Outcome.CONFIRMED


def test_a_damaged_login_file_is_named(ilink, home):
    (home.secrets / "ilink-login.json").write_text("{", encoding="utf-8")
    assert "ilink-login.json 损坏了" in channel_for(ilink, home, print).link().hint
