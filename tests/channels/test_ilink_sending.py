import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.channels.ilink.markdown import showable
from kairos.gateway.channel import Outcome
from tests.channels.rig import PNG
from tests.servers.ilink import HANG_UP, STALE
from tests.servers.ilink_wire import visible

CONFIRMED, REFUSED = Outcome.CONFIRMED, Outcome.REFUSED


@pytest.fixture
def unspoken(ilink, home, listen):
    """Logged in, before the owner's first message."""
    ilink.log_in(home)
    return listen(ilink).reaches("online")


@pytest.fixture
def rig(unspoken):
    unspoken.settle()
    return unspoken


@pytest.fixture
def picture(tmp_path):
    (path := tmp_path / "图.png").write_bytes(PNG)
    return path


def send(rig, text="好的"):
    """One send, which must be one request: retrying is the gateway's decision."""
    before = rig.wechat.calls["sendmessage"]
    outcome = rig.channel.send_text(text, f"k:{before}").outcome
    assert rig.wechat.calls["sendmessage"] == before + 1
    return outcome


@pytest.mark.parametrize("window", [24 * 3600, 15 * 3600, 120])
def test_a_closed_window_refuses_until_the_owner_writes(unspoken, ilink, window):
    now = [0]
    ilink.window, ilink.clock = window, lambda: now[0]
    unspoken.settle()
    now[0] = window
    assert send(unspoken) is CONFIRMED
    now[0] += 1
    assert send(unspoken) is REFUSED
    unspoken.settle()
    assert send(unspoken) is CONFIRMED


def test_the_declared_number_of_sends_passes_and_the_next_is_refused(rig):
    sends = rig.channel.limits.sends
    assert [send(rig) for _ in range(sends + 1)] == [CONFIRMED] * sends + [REFUSED]


def test_a_block_after_a_burst_outlasts_the_owners_next_message(rig, ilink):
    ilink.burst = (3, 60)
    assert [send(rig) for _ in range(3)] == [CONFIRMED, CONFIRMED, REFUSED]
    rig.settle()
    assert send(rig) is REFUSED


def test_a_send_accepted_with_no_id_is_unconfirmed(rig, ilink):
    ilink.mute = True
    assert (send(rig), ilink.shown) == (Outcome.UNCONFIRMED, [])


def test_an_overlong_text_is_refused(rig):
    assert send(rig, "长" * 7337) is REFUSED


@pytest.mark.parametrize(
    ("server", "outcome"), [("deliver", CONFIRMED), ("refuse", REFUSED), ("drop", Outcome.UNCONFIRMED)]
)
def test_each_answer_to_a_send_with_no_context_token_is_understood(unspoken, ilink, server, outcome):
    ilink.without_token = server
    unspoken.got(ilink.say("在吗", context_token=None))
    assert send(unspoken) is outcome


def test_the_newest_context_token_outlives_a_redelivery_a_stranger_and_a_restart(unspoken, ilink, listen):
    old = ilink.say("一", context_token="old", create_time_ms=1000)
    unspoken.got(ilink.say("二", context_token="new", create_time_ms=2000))
    ilink.redeliver(old)
    ilink.say("三", context_token="foreign", from_user_id="x")
    unspoken.got(ilink.say("四", context_token=None))
    unspoken.stop()
    send(listen(ilink, cursor=unspoken.cursor()))
    assert ilink.attempts[-1].context_token == "new"


@pytest.mark.parametrize("fault", ["lose_answers", "lose_requests"])
def test_an_unanswered_send_repeated_under_its_client_id_shows_once(rig, ilink, fault):
    setattr(ilink, fault, 1)
    assert rig.channel.send_text("提醒", "k:1").outcome is Outcome.UNANSWERED
    again = rig.channel.send_text("提醒", "k:1")
    assert [(shown.text, shown.message_id) for shown in ilink.shown] == [("提醒", again.message_id)]
    assert rig.channel.limits.repeats_show_once


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({"ret": 0, "message_id": "7500000000000000456"}, CONFIRMED),
        ({"ret": 0, "message_id": 0}, Outcome.UNCONFIRMED),
        ({"errcode": -2}, REFUSED),
        (STALE, Outcome.OFFLINE),
        ({"ret": -14}, Outcome.OFFLINE),
        (404, Outcome.OFFLINE),
        (502, Outcome.UNANSWERED),
        (b"<html>", Outcome.UNANSWERED),
    ],
)
def test_each_shape_of_answer_has_its_outcome(rig, ilink, answer, outcome):
    ilink.auto_confirm, ilink.scripted["sendmessage"] = False, [answer]
    assert send(rig) is outcome


def test_before_the_first_message_the_owner_is_asked_to_write(unspoken, ilink):
    unspoken.channel.typing(True)
    assert (send(unspoken), ilink.calls["getconfig"]) == (REFUSED, 0)
    assert "先在微信里" in unspoken.channel.link().hint
    unspoken.settle()
    assert unspoken.channel.link().hint == ""


def test_typing_is_repeated_and_cancelled_on_one_ticket_and_never_raises(rig, ilink):
    for on, ilink.typing_fails in ((True, False), (True, True), (False, False)):
        rig.channel.typing(on)
    assert (ilink.typing, ilink.calls["getconfig"]) == ([True, True, False], 1)


@pytest.mark.parametrize("form", ["full", "param"])
def test_an_image_is_no_grey_box_by_either_upload_address(rig, ilink, picture, form):
    ilink.upload_form, ilink.scripted["upload"] = form, [500, 200]
    assert rig.channel.send_file(picture, "k:1").outcome is CONFIRMED
    assert [(shown.kind, shown.data) for shown in ilink.shown] == [("image", PNG)]


@pytest.mark.parametrize(
    ("call", "answer", "outcome"),
    [
        ("getuploadurl", {"ret": -1}, Outcome.REJECTED),
        ("getuploadurl", {"ret": -2}, Outcome.REJECTED),
        ("getuploadurl", {}, Outcome.REJECTED),
        ("upload", 413, Outcome.REJECTED),
        ("upload", HANG_UP, Outcome.OFFLINE),
        ("sendmessage", {"ret": -2, "errmsg": "invalid arguments"}, Outcome.REJECTED),
    ],
)
def test_a_failed_upload_leaves_text_working(rig, ilink, picture, call, answer, outcome):
    ilink.scripted[call] = [answer]
    assert rig.channel.send_file(picture, "k:file").outcome is outcome
    assert (send(rig), len(ilink.shown)) == (CONFIRMED, 1)


def test_audio_goes_as_a_file_since_a_voice_note_is_never_shown(rig, ilink, tmp_path):
    (path := tmp_path / "录音.silk").write_bytes(b"\x02#!SILK_V3")
    rig.channel.send_file(path, "k:1")
    assert [(shown.kind, shown.text) for shown in ilink.shown] == [("file", "录音.silk")]


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("**a<b** 而且 c>d", "**a＜b** 而且 c>d"),
        ("```c\nif (a < b) {}\n```\nx<y", "```c\nif (a < b) {}\n```\nx＜y"),
        ("```\n没关上 a<b", "```\n没关上 a＜b"),
        ("##### 小标题\n*强调* ***很重要*** *em*", "小标题\n强调 **很重要** *em*"),
        ("单价*数量*折扣 发票_三月_1.png", "单价*数量*折扣 发票_三月_1.png"),
        ("![图](a.png)", "[图](a.png)"),
    ],
)
def test_the_owner_sees_all_of_a_text(rig, ilink, written, seen):
    send(rig, written)
    assert ilink.texts == [seen]


@given(
    st.lists(st.sampled_from(["<", "字", "\n", "```", "\n```\n", "`", "*", "_", " ", "##### "])).map("".join)
)
def test_no_text_grows_or_loses_a_word_on_the_phone(text):
    assert len(showable(text)) <= len(text)
    assert visible(showable(text)).count("字") == text.count("字")
