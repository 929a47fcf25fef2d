import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine

from kairos.errors import Refusal
from kairos.gateway.channel import Outcome
from tests.channels.rig import channel_for
from tests.servers.wechaty import free_port
from tests.waiting import until


def code_in(links):
    return until(lambda: re.findall(r"配对码 (\d{6})", "".join(link.hint for link in links)))[-1]


def other_than(code):
    return f"{(int(code) + 1) % 10**6:06}"


@pytest.fixture
def unpaired(wechaty, listen):
    wechaty.log_in()
    return listen(wechaty, owner="")


@pytest.fixture
def paired(unpaired, wechaty):
    wechaty.say(code_in(unpaired.links))
    return unpaired.reaches("online")


@pytest.fixture
def log_in(wechaty, home, monkeypatch):
    """Start `kairos login`'s work. Gives what it shows, and its result to come."""
    monkeypatch.setattr("kairos.channels.wechaty.login.SCAN_TIMEOUT", 30)
    channels = []

    def start(new_owner=False, **settings):
        shown = []
        channels.append(channel_for(wechaty, home, shown.append, **{"owner": ""} | settings))
        result = pool.submit(channels[-1].log_in, new_owner)
        result.add_done_callback(lambda _, channel=channels[-1]: channel.close())
        return shown, result

    with ThreadPoolExecutor() as pool:
        yield start
        for channel in channels:
            channel.close()


def test_nobody_is_obeyed_until_the_code_comes_and_then_only_its_sender(unpaired, wechaty, home, logged):
    code = code_in(unpaired.links)
    assert unpaired.channel.send_text("给谁", "k:1").outcome is Outcome.OFFLINE
    wechaty.say("你好")
    wechaty.say(code, sender="stranger", room="group")
    wechaty.say(code, sender=wechaty.account)
    wechaty.say("配对码： " + "".join(chr(0xFF10 + int(digit)) for digit in code))
    wechaty.say(code, sender="stranger")
    wechaty.say("听我的", sender="stranger")
    assert unpaired.settle() == []
    assert ["配对好了" in notice for notice in unpaired.notices] == [True]
    assert code not in logged() + "".join(unpaired.alarms)
    assert sys.platform == "win32" or (home.secrets / "wechaty-owner.json").stat().st_mode & 0o777 == 0o600


def test_the_fifth_try_counts_and_chatter_costs_none(unpaired, wechaty):
    code = code_in(unpaired.links)
    for text in [other_than(code)] * 4 + ["在吗"] * 5:
        wechaty.say(text, sender="stranger")
    wechaty.say(code)
    assert unpaired.settle() == []


@pytest.mark.parametrize("end", ["five wrong tries", "ten minutes"])
def test_a_spent_code_pairs_nobody_and_is_not_renewed_unasked(unpaired, wechaty, end):
    code = code_in(unpaired.links)
    for number in range(5 if end == "five wrong tries" else 0):
        wechaty.say(other_than(code), sender=f"stranger-{number}")
    with time_machine.travel(time.time() + (601 if end == "ten minutes" else 0)):
        wechaty.say(code)
        wechaty.log_out()  # handled after the code
        until(lambda: "等网关" in unpaired.channel.link().hint)
        wechaty.log_in()
        until(lambda: "新的配对码" in unpaired.channel.link().hint)
    assert unpaired.notices == []


def test_the_pairing_outlives_a_restart_and_a_changed_setting(paired, wechaty, listen):
    paired.stop()
    again = listen(wechaty, owner="stranger").reaches("online")
    wechaty.say("听我的", sender="stranger")
    assert again.settle() == []
    assert "--new-owner" in until(lambda: again.alarms)[0]


def test_a_login_that_may_have_renumbered_the_owner_is_flagged_until_the_owner_writes(paired, wechaty):
    wechaty.account = "@renumbered"
    wechaty.log_in()
    assert "--new-owner" in until(lambda: paired.alarms)[0]
    paired.settle()
    assert paired.channel.link().hint == ""


def test_login_shows_the_qr_code_then_pairs(wechaty, log_in, listen):
    qr = wechaty.offer_code()
    shown, result = log_in()
    assert until(lambda: shown)[0].qr == qr
    wechaty.log_in()
    wechaty.say(code_in(shown))
    assert "配对" in result.result(30)
    rig = listen(wechaty, owner="").reaches("online")
    assert rig.settle() == []
    assert ["没连上微信" in notice for notice in rig.notices] == [True]


def test_login_gives_up_after_five_wrong_tries(wechaty, log_in):
    wechaty.log_in()
    shown, result = log_in()
    for _ in range(5):
        wechaty.say(other_than(code_in(shown)))
    with pytest.raises(Refusal, match="输错 5 次"):
        result.result(30)


def test_login_beside_the_daemon_shows_its_qr_code_and_offers_no_pairing(paired, wechaty, log_in):
    wechaty.log_out()
    qr = wechaty.offer_code()
    until(lambda: paired.links[-1].qr)
    shown, result = log_in()
    until(lambda: shown)
    wechaty.log_in()
    assert (result.result(30), [link.qr for link in shown]) == ("✓ 已登录微信。", [qr])


def test_new_owner_beside_the_daemon_hands_it_over_once_the_code_comes(paired, wechaty, log_in):
    shown, result = log_in(new_owner=True)
    code, old = code_in(shown), wechaty.owner
    assert paired.settle() == []
    wechaty.owner = "heir"
    wechaty.say(code)
    result.result(30)
    wechaty.say("还听我的吗", sender=old)
    assert paired.settle() == []
    assert paired.channel.send_text("你好", "k:1").outcome is Outcome.CONFIRMED
    assert until(lambda: wechaty.texts) == ["你好"]


def test_new_owner_lets_the_setting_take_over_from_a_pairing(paired, wechaty, log_in, listen):
    paired.stop()
    wechaty.owner = "heir"
    rig = listen(wechaty).reaches("online")
    until(lambda: rig.alarms)
    assert log_in(new_owner=True, owner="heir")[1].result(30) == "✓ 已登录微信。"
    assert rig.settle() == []


def test_login_says_at_once_why_it_cannot_work(wechaty, log_in):
    wechaty.log_in()
    for settings, cause in [
        ({"endpoint": f"127.0.0.1:{free_port()}"}, "kairos wechaty"),
        ({"token": "wrong"}, "wechaty.token"),
        ({"owner": wechaty.account}, "另用一个号"),
    ]:
        with pytest.raises(Refusal, match=cause):
            log_in(**settings)[1].result(30)
