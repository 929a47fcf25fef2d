"""Messages and the connection, against the real Node gateway."""

import json
import signal
import sys

import pytest

from kairos.channels.wechaty.address import Address
from kairos.config import WechatySettings
from kairos.errors import Refusal
from kairos.gateway.channel import Outcome, Sent
from tests.channels.rig import LIMIT, PNG, channel_for
from tests.servers.wechaty import IMAGE, LINK, RECALLED, VOICE, free_port
from tests.waiting import until


@pytest.fixture
def rig(wechaty, listen):
    wechaty.log_in()
    return listen(wechaty).reaches("online")


@pytest.fixture
def impatient(monkeypatch):
    for name, seconds in {
        "PING_INTERVAL": 0.05,
        "PING_TIMEOUT": 1,
        "CALL_TIMEOUT": 1,
        "LONGEST_SILENCE": 0.3,
    }.items():
        monkeypatch.setattr(f"kairos.channels.wechaty.wire.{name}", seconds)


def test_what_nobody_wrote_passes_in_silence(rig, wechaty):
    for kind in (0, RECALLED, 99):
        wechaty.send(kind, text="你撤回了一条消息")
    wechaty.say("已存档 #1", sender=wechaty.account)
    assert rig.settle() == rig.notices == []


def test_the_gateway_outlives_its_puppets_errors_and_prints_only_their_cause(rig, wechaty):
    wechaty.raise_error()
    assert rig.settle() == rig.notices == []
    until(lambda: len(wechaty.output) >= 2)
    assert [line.split("：")[1] for line in wechaty.output] == ["emitted at /sync\n", "rejected at /sync\n"]


def test_a_voice_note_is_unsupported(rig, wechaty):
    message = rig.got(wechaty.send(VOICE, text="<msg/>"))
    assert (message.kind, "语音" in message.text) == ("unsupported", True)


def test_a_quote_is_parted_from_the_reply(rig, wechaty):
    message = rig.got(wechaty.say(f"「Kairos：已存档 #9：\n《发票》」\n{'- ' * 14}-\n这张放到报销"))
    assert (message.text, message.quoted_text) == ("这张放到报销", "已存档 #9：\n《发票》")


def test_a_shared_article_is_its_address_and_none_of_its_words(rig, wechaty):
    assert rig.got(wechaty.send(LINK, url="https://example.com/a?b=1")).text == "https://example.com/a?b=1"
    assert rig.got(wechaty.send(LINK, url="/undo")).kind == "unsupported"


def test_messages_that_cannot_be_read_are_owned_up_to_once(rig, wechaty):
    wechaty.redeliver("unknown-1")
    wechaty.redeliver("unknown-2")
    assert rig.settle() == []
    assert ["没能读出来" in notice for notice in rig.notices] == [True]


def test_a_download_that_hangs_ends_as_a_file_that_is_gone(impatient, rig, wechaty):
    with pytest.raises(Refusal, match="再发一次"):
        rig.channel.download(rig.got(wechaty.send(IMAGE)).attachment, LIMIT)


def test_a_puppet_that_gives_no_id_still_confirms(rig, wechaty):
    wechaty.sending("no id")
    assert rig.channel.send_text("好", "k:1") == Sent(Outcome.CONFIRMED)


def test_a_puppet_that_throws_refuses_a_text_and_rejects_a_file(rig, wechaty, tmp_path):
    (path := tmp_path / "图.png").write_bytes(PNG)
    wechaty.sending("throw")
    assert rig.channel.send_text("好", "k:1").outcome is Outcome.REFUSED
    assert rig.channel.send_file(path, "k:2").outcome is Outcome.REJECTED


def test_a_send_with_no_answer_is_not_repeated(impatient, rig, wechaty):
    wechaty.sending("hang")
    assert rig.channel.send_text("好", "k:1").outcome is Outcome.UNANSWERED
    assert (until(lambda: wechaty.texts), rig.channel.limits.repeats_show_once) == (["好"], False)


def test_a_killed_gateway_is_rejoined_and_the_gap_told_once(rig, wechaty):
    attachment = rig.got(wechaty.send_image(PNG)).attachment
    wechaty.kill()
    assert "kairos wechaty" in rig.reaches("offline").channel.link().hint
    assert rig.channel.send_text("好", "k:1").outcome is Outcome.OFFLINE
    with pytest.raises(ConnectionError):
        rig.channel.download(attachment, LIMIT)
    wechaty.start()
    wechaty.log_in()
    rig.reaches("online").settle()
    assert ["没连上微信" in notice for notice in rig.notices] == [True]
    assert not rig.alarms


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot suspend a process by a signal")
def test_a_frozen_gateway_is_noticed_and_nothing_is_sent_into_it(impatient, rig, wechaty):
    wechaty.process.send_signal(signal.SIGSTOP)
    try:
        assert rig.channel.send_text("好", "k:1").outcome is Outcome.OFFLINE
        rig.reaches("offline")
    finally:
        wechaty.process.send_signal(signal.SIGCONT)
    until(lambda: rig.notices)
    rig.reaches("online").settle()
    assert not wechaty.shown


def test_a_logout_is_a_gap(rig, wechaty):
    rig.settle()
    wechaty.log_in()
    rig.settle()
    assert ["没连上微信" in notice for notice in rig.notices] == [True]


def test_the_time_kairos_was_off_is_a_gap_and_it_stays_logged_in(rig, wechaty, home, listen):
    rig.settle()
    rig.stop()
    path = home.secrets / "wechaty-presence.json"
    presence = json.loads(path.read_bytes())
    path.write_text(json.dumps(presence | {"heard_at": presence["heard_at"] - 3 * 3600}), encoding="utf-8")
    again = listen(wechaty).reaches("online")
    again.settle()
    assert (rig.notices, ["3 小时" in notice for notice in again.notices]) == ([], [True])


def test_a_wrong_token_is_named_at_once_and_not_logged(wechaty, listen, logged):
    rig = listen(wechaty, token="not-the-token")
    assert "wechaty.token" in until(lambda: rig.alarms)[0]
    assert "Denied" in logged()
    assert "not-the-token" not in logged() + rig.alarms[0]


def test_a_gateway_that_stays_away_raises_an_alarm(wechaty, listen, monkeypatch):
    monkeypatch.setattr("kairos.channels.wechaty.reception.ALARM_AFTER", 0)
    rig = listen(wechaty, endpoint=f"127.0.0.1:{free_port()}")
    until(lambda: rig.alarms)
    assert "连不上" in rig.alarms[0]


def test_a_second_client_waits_its_turn(rig, wechaty, listen):
    second = listen(wechaty)
    until(lambda: "另一个程序" in second.channel.link().hint)
    assert rig.settle() == []
    rig.stop()
    second.reaches("online")


@pytest.mark.parametrize(
    "typed", ["localhost：8788", " http://LocalHost:8788/ ", "grpc://localhost: ８７８８"]
)
def test_an_endpoint_may_be_typed_loosely(home, typed):
    assert str(Address(home, WechatySettings(endpoint=typed))) == "localhost:8788"


@pytest.mark.parametrize("typed", ["", "8788", "localhost", ":1", "a..b:1", "a:99999", "https://localhost:1"])
def test_a_bad_endpoint_is_named(home, typed):
    with pytest.raises(Refusal, match=r"wechaty\.endpoint"):
        Address(home, WechatySettings(endpoint=typed))


def test_a_missing_extra_says_how_to_install_it(wechaty, home, monkeypatch):
    monkeypatch.delitem(sys.modules, "kairos.channels.wechaty.wire", raising=False)
    monkeypatch.setitem(sys.modules, "wechaty_grpc.wechaty", None)
    with pytest.raises(Refusal, match=r"\[wechaty\]"):
        channel_for(wechaty, home, print)
