import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.channels.ilink import messages
from kairos.errors import Refusal
from tests.channels.rig import LIMIT, PNG
from tests.servers.ilink import HANG_UP
from tests.waiting import until

KEY = bytes(range(16))
BIG_ID = 7500000000000000123


@pytest.fixture
def rig(ilink, home, listen):
    ilink.log_in(home)
    return listen(ilink).reaches("online")


def fetch(rig, item):
    return rig.channel.download(rig.got(rig.wechat.send_items([item])).attachment, LIMIT)


@pytest.mark.parametrize("replay", [True, False])
def test_a_restart_goes_on_from_the_stored_cursor(rig, ilink, listen, replay):
    ilink.replay = replay
    rig.got(ilink.say("之前"))
    rig.stop()
    ilink.down = True
    ilink.send_items([], from_user_id="x")  # ends the poll that the stopped channel left open
    key = ilink.say("关机时发的")
    again = listen(ilink, cursor=rig.cursor())
    until(lambda: ilink.calls["notifystart"] > 1)
    ilink.down = False
    assert [message.key for message in again.settle()] == [key]


def test_the_cursor_stays_until_the_batch_is_stored(rig, ilink):
    rig.settle()
    before, rig.store_error, ilink.replay = rig.cursor(), RuntimeError(), False
    key = ilink.say("只给一次")
    until(lambda: rig.alarms)
    polls = ilink.calls["getupdates"]
    assert (rig.cursor(), polls) == (before, 2)
    rig.store_error = None
    rig.got(key)
    assert rig.cursor() != before


def test_a_cursor_that_the_server_disowns_is_dropped(ilink, home, listen):
    ilink.log_in(home)
    rig = listen(ilink, cursor=f"{ilink.bot_id} {base64.b64encode(b'other/3').decode()}")
    assert rig.got(ilink.say("在吗")).text == "在吗"


def test_polling_outlives_every_kind_of_bad_answer(ilink, home, listen):
    odd = [{"msgs": None}, {"msgs": [1, None]}]
    ilink.scripted["getupdates"] = [HANG_UP, 502, 404, b"<html>", b"[]", {"ret": -1}, *odd]
    ilink.log_in(home)
    rig = listen(ilink)
    assert rig.got(ilink.say("在吗")).text == "在吗"
    assert not rig.alarms


def test_a_poll_that_times_out_is_an_empty_one(ilink, home, listen, monkeypatch):
    monkeypatch.setattr("kairos.channels.ilink.polling.MARGIN", 0.05)
    ilink.scripted["getupdates"] = [{"msgs": [], "longpolling_timeout_ms": 50}]
    ilink.log_in(home)
    rig = listen(ilink)
    until(lambda: ilink.calls["getupdates"] > 3)
    assert rig.got(ilink.say("在吗")).text == "在吗"
    assert ilink.calls["notifystart"] == 1


def test_the_server_hears_of_the_start_and_the_stop(rig, ilink):
    rig.stop()
    assert ilink.calls["notifystart"] == ilink.calls["notifystop"] == 1


def test_an_echo_under_a_new_id_is_left_to_the_gateway_with_a_short_window(rig, ilink):
    ilink.say("好")
    ilink.redeliver(new_id=True)
    assert len({message.key for message in rig.settle()}) == 2
    assert rig.channel.limits.echo_seconds == 5


@pytest.mark.parametrize("item_id", ["v1:42", ""])
def test_a_message_with_no_id_gets_a_key_that_survives_a_new_token(rig, ilink, item_id):
    item = {"type": 1, "text_item": {"text": "好"}, "msg_id": item_id}
    ilink.send_items([item], message_id=None)
    ilink.redeliver(new_token=True)
    ilink.send_items([item | {"msg_id": item_id and "v1:43"}], message_id=None)
    first, repeat, other = [message.key for message in rig.settle()]
    assert first == repeat != other


def test_the_bots_own_messages_are_not_the_owners(rig, ilink):
    ilink.say("回声", message_type=2)
    assert rig.settle() == []


@pytest.mark.parametrize(
    ("quote", "quoted_id", "quoted_text"),
    [
        ({"title": "摘要", "message_item": {"type": 1, "text_item": {"text": "早先"}}}, "", "早先"),
        ({"title": "[图片]", "message_item": {"type": 2, "image_item": {}}}, "", "[图片]"),
        ({"message_item": {"type": 0, "msg_id": str(BIG_ID)}}, str(BIG_ID), ""),
        ({"svr_id": BIG_ID, "message_item": {"msg_id": "1"}}, str(BIG_ID), ""),
        ({"svr_id": BIG_ID, "partial_text": {"start": "早", "end": "先"}}, str(BIG_ID), ""),
        ({"message_item": {"type": 8, "create_time_ms": 1}}, "", messages.UNKNOWN_QUOTE),
    ],
)
def test_every_form_of_quote_is_read_beside_text_or_voice(rig, ilink, quote, quoted_id, quoted_text):
    for key in (ilink.say("这张", quote=quote), ilink.send_voice("这张", quote=quote)):
        message = rig.got(key)
        assert (message.kind, message.text) == ("text", "这张")
        assert (message.quoted_id, message.quoted_text) == (quoted_id, quoted_text)


def test_a_voice_note_with_no_transcript_asks_for_words(rig, ilink):
    message = rig.got(ilink.send_voice(" "))
    assert (message.kind, "打字" in message.text) == ("unsupported", True)


@pytest.mark.parametrize("items", [[{"type": 99, "new_item": {}}], [{"type": 1, "text_item": "?"}], []])
def test_a_strange_message_is_unsupported_and_holds_up_nothing(rig, ilink, items):
    ilink.send_items(items)
    assert [message.kind for message in rig.settle()] == ["unsupported"]


def test_each_item_of_one_message_has_its_own_key(rig, ilink):
    image = {"type": 2, "image_item": {"media": ilink.media(PNG)}}
    ilink.send_items([image, {"type": 1, "text_item": {"text": "放到报销"}}])
    first, second = rig.settle()
    assert (first.kind, second.text, first.key != second.key) == ("file", "放到报销", True)


@pytest.mark.parametrize("form", ["full", "param"])
def test_a_recompressed_image_comes_before_its_caption_by_either_address(rig, ilink, form):
    ilink.download_form, ilink.recompress = form, lambda data: data[:999]
    ilink.send_image(PNG)
    ilink.say("这个报错什么意思")
    image, caption = rig.settle()
    assert (rig.channel.download(image.attachment, LIMIT), caption.kind) == (PNG[:999], "text")


@pytest.mark.parametrize("key", ["AAECAwQFBgcICQoLDA0ODw==", "MDAwMTAyMDMwNDA1MDYwNzA4MDkwYTBiMGMwZDBlMGY="])
def test_a_known_ciphertext_opens_with_either_encoding_of_its_key(rig, ilink, key):
    ilink.blobs["p"] = bytes.fromhex("8b705b8b3eccfbb855e34fd5c6a88953")
    media = {"encrypt_query_param": "p", "aes_key": key}
    assert fetch(rig, {"type": 4, "file_item": {"media": media}}) == b"kairos"


def test_an_images_own_key_wins_and_with_none_it_is_plain(rig, ilink):
    media = ilink.media(PNG, KEY) | {"aes_key": base64.b64encode(bytes(16)).decode()}
    assert fetch(rig, {"type": 2, "image_item": {"media": media, "aeskey": KEY.hex()}}) == PNG
    ilink.blobs["plain"] = PNG
    assert fetch(rig, {"type": 2, "image_item": {"media": {"encrypt_query_param": "plain"}}}) == PNG


@pytest.mark.parametrize("key", ["", "!", "c2hvcnQ=", base64.b64encode(bytes(16)).decode()])
def test_a_file_with_a_wrong_key_is_called_damaged(rig, ilink, key):
    with pytest.raises(Refusal, match="损坏"):
        fetch(rig, {"type": 4, "file_item": {"media": ilink.media(PNG, KEY) | {"aes_key": key}}})


@pytest.mark.parametrize("answer", [503, 429, HANG_UP])
def test_a_cdn_outage_is_worth_another_try(rig, ilink, answer):
    attachment, ilink.scripted["download"] = rig.got(ilink.send_image(PNG)).attachment, [answer]
    with pytest.raises(ConnectionError):
        rig.channel.download(attachment, LIMIT)
    assert rig.channel.download(attachment, LIMIT) == PNG


FIELDS = "type text_item image_item voice_item text media aeskey ref_msg message_item msg_id svr_id"
ANYTHING = st.recursive(
    st.none() | st.integers(0, 6) | st.floats() | st.sampled_from(["", "好", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=8,
)


@given(ANYTHING, st.lists(ANYTHING, max_size=3))
def test_any_json_gives_storable_messages_with_distinct_keys(message_id, items):
    read = messages.read({"message_id": message_id, "item_list": items})
    assert len({each.key.encode() for each in read}) == len(read) > 0
    assert all((each.text + each.attachment + each.quoted_text).encode() for each in read)
