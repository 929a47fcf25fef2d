"""What the gateway may expect of either WeChat channel."""

import errno
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kairos.errors import Refusal
from kairos.gateway.channel import Outcome
from tests.channels.rig import LIMIT, PNG
from tests.servers.ilink import IlinkServer
from tests.waiting import until


@pytest.fixture(params=["ilink", "wechaty"])
def wechat(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def rig(wechat, home, listen):
    wechat.log_in(home)
    rig = listen(wechat).reaches("online")
    rig.settle()
    return rig


def test_the_owners_texts_arrive_whole_and_in_order(rig, wechat):
    texts = ["明早八点叫我 🌅", "a<b & c\n第二行", "长" * 5000, *map(str, range(25))]
    keys = [wechat.say(text) for text in texts]
    assert [(m.key, m.kind, m.text) for m in rig.settle()] == [
        (key, "text", text) for key, text in zip(keys, texts, strict=True)
    ]


def test_a_redelivery_has_the_same_key_and_a_real_repeat_has_another(rig, wechat):
    first = wechat.say("好")
    wechat.redeliver()
    second = wechat.say("好")
    assert [message.key for message in rig.settle()] == [first, first, second]
    assert first != second


def test_strangers_and_groups_are_neither_passed_on_nor_answered(rig, wechat):
    ilink = isinstance(wechat, IlinkServer)
    for who in [{"from_user_id": "x"}, {"group_id": "g"}] if ilink else [{"sender": "x"}, {"room": "g"}]:
        wechat.say("/undo", **who)
        wechat.send_image(PNG, **who)
    assert rig.settle() == rig.notices == wechat.shown == []


def test_an_unsupported_kind_comes_as_a_line_that_names_it(rig, wechat):
    message = rig.got(wechat.send_unsupported())
    assert message.kind == "unsupported"
    assert ("这种消息" if isinstance(wechat, IlinkServer) else "位置") in message.text


def test_a_video_comes_as_a_file(rig, wechat):
    message = rig.got(wechat.send_video(b"a video"))
    assert message.kind == "file"
    assert rig.channel.download(message.attachment, 100) == b"a video"


@pytest.mark.parametrize("size", [16, 5 * 2**20])
def test_a_file_travels_both_ways_unchanged_and_under_its_name(rig, wechat, tmp_path, size):
    data, path = random.Random(size).randbytes(size), tmp_path / "三月 报销.pdf"
    message = rig.got(wechat.send_file(data, path.name))
    assert (message.kind, message.text) == ("file", path.name)
    path.write_bytes(rig.channel.download(message.attachment, LIMIT))
    assert rig.channel.send_file(path, "k:1").outcome is Outcome.CONFIRMED
    [shown] = until(lambda: wechat.shown)
    assert (shown.kind, shown.text, shown.data == data) == ("file", path.name, True)


def test_an_image_can_be_fetched_after_a_restart(rig, wechat, listen):
    message = rig.got(wechat.send_image(PNG))
    rig.stop()
    again = listen(wechat, cursor=rig.cursor()).reaches("online")
    assert (message.kind, message.text) == ("file", "")
    assert again.channel.download(message.attachment, LIMIT) == PNG


def test_a_download_may_reach_the_limit_and_not_pass_it(rig, wechat):
    attachment = rig.got(wechat.send_image(PNG)).attachment
    assert rig.channel.download(attachment, len(PNG)) == PNG
    for limit in (len(PNG) - 1, 100):
        with pytest.raises(Refusal, match="太大"):
            rig.channel.download(attachment, limit)


def test_a_file_that_wechat_no_longer_has_is_asked_for_again(rig, wechat):
    attachment = rig.got(wechat.send_image(PNG)).attachment
    wechat.blobs.clear() if isinstance(wechat, IlinkServer) else wechat.forget()
    with pytest.raises(Refusal, match="再发一次"):
        rig.channel.download(attachment, LIMIT)


def test_downloads_run_side_by_side(rig, wechat):
    images = [PNG + bytes([number]) for number in range(6)]
    attachments = [rig.got(wechat.send_image(image)).attachment for image in images]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: rig.channel.download(each, LIMIT), attachments)) == images


def test_the_longest_text_is_confirmed_with_the_id_that_the_phone_has(rig, wechat):
    text = "字" * rig.channel.limits.characters
    sent = rig.channel.send_text(text, "k:1")
    [shown] = until(lambda: wechat.shown)
    assert (sent.outcome, sent.message_id, text) == (Outcome.CONFIRMED, shown.message_id, shown.text)


def test_half_an_emoji_does_not_stop_a_message_either_way(rig, wechat):
    assert rig.got(wechat.say("好\ud83d")).text.encode().startswith("好".encode())
    assert rig.channel.send_text("好\ud83d", "k:1").outcome is Outcome.CONFIRMED


def test_a_picture_is_known_by_its_bytes_and_not_its_name(rig, wechat, tmp_path):
    (path := tmp_path / "0009-截图.dat").write_bytes(PNG)
    rig.channel.send_file(path, "k:1")
    assert [(shown.kind, shown.data) for shown in until(lambda: wechat.shown)] == [("image", PNG)]


def test_a_missing_or_empty_file_is_rejected(rig, tmp_path):
    (tmp_path / "empty.txt").touch()
    for name in ("empty.txt", "missing.png"):
        assert rig.channel.send_file(tmp_path / name, "k:1").outcome is Outcome.REJECTED


def test_a_message_is_held_through_a_full_disk_and_the_owner_is_warned_once(rig, wechat):
    rig.store_error = OSError(errno.ENOSPC, "No space left on device")
    keys = [wechat.say("一"), wechat.say("二")]
    until(lambda: rig.alarms)
    rig.store_error = None
    assert [message.key for message in rig.settle()] == keys
    assert ["磁盘满了" in alarm for alarm in rig.alarms] == [True]


def test_an_expired_login_is_announced_and_renewed_with_no_restart_and_no_secret_logged(rig, wechat, logged):
    ilink, tokens = isinstance(wechat, IlinkServer), [wechat.token]
    if ilink:
        wechat.auto_confirm = False
        wechat.revoke()
    else:
        wechat.log_out()
        wechat.offer_code()
    code = until(lambda: rig.channel.link().qr)
    until(lambda: rig.alarms and code in [link.qr for link in rig.links])
    assert ["kairos login" in alarm for alarm in rig.alarms] == [True]
    assert rig.channel.send_text("等着", "k:1").outcome is Outcome.OFFLINE
    rig.channel.typing(True)

    setattr(wechat, "auto_confirm", True) if ilink else wechat.log_in()
    rig.reaches("online").settle()
    assert rig.channel.send_text("等着", "k:1").outcome is Outcome.CONFIRMED
    assert until(lambda: wechat.texts) == ["等着"]
    public = logged() + "".join(rig.alarms + rig.notices + getattr(wechat, "output", []))
    assert not [secret for secret in (code[-30:], wechat.token, *tokens) if secret in public]


def test_a_closed_channel_sends_nothing(rig, wechat):
    rig.stop()
    assert rig.channel.send_text("晚了", "k:1").outcome is Outcome.OFFLINE


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_what_a_channel_keeps_is_private(rig, home):
    rig.stop()
    assert {path.stat().st_mode & 0o777 for path in home.secrets.glob("*-[cp]*.json")} == {0o600}
