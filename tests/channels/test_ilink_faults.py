import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.channels.ilink import media, recovery
from kairos.channels.ilink.account import Account
from kairos.channels.ilink.markdown import fence_code, showable
from kairos.gateway.channel import Outcome
from kairos.gateway.splitting import next_piece
from tests.channels.rig import LIMIT
from tests.servers.ilink import ENDLESS_BODY, ENDLESS_HEADERS, STALE
from tests.servers.ilink_wire import visible
from tests.waiting import until


@pytest.fixture
def rig(ilink, home, listen, monkeypatch):
    monkeypatch.setattr(recovery, "PAUSES", (0.02,))
    ilink.auto_confirm, ilink.hold = False, 0.05
    ilink.log_in(home)
    rig = listen(ilink).reaches("online")
    rig.settle()
    return rig


def test_a_token_that_fell_asleep_is_woken_with_no_code_and_no_alarm(rig, ilink):
    for _ in range(2):
        ilink.asleep = True
        until(lambda: not ilink.asleep)
        rig.settle()
    assert ilink.codes == rig.alarms == []


def test_a_send_that_finds_the_token_asleep_wakes_it(rig, ilink):
    ilink.scripted["sendmessage"], started = [STALE], ilink.calls["notifystart"]
    outcomes = [rig.channel.send_text("好", "k:1").outcome for _ in range(2)]
    assert (outcomes, ilink.calls["notifystart"]) == ([Outcome.OFFLINE, Outcome.CONFIRMED], started + 1)


def test_a_dead_token_gets_three_codes_and_is_tried_until_it_works_again(rig, ilink):
    ilink.scan.extend(["expired"] * 50)
    token, ilink.token = ilink.token, "another"
    until(lambda: recovery.NO_MORE_CODES in rig.channel.link().hint)
    tried = ilink.calls["notifystart"]
    until(lambda: ilink.calls["notifystart"] > tried + 3)
    assert (len(ilink.codes), len(rig.alarms), rig.channel.link().state) == (3, 1, "login")
    ilink.token = token
    assert rig.got(ilink.say("回来了")).text == "回来了"


def test_a_token_that_only_seems_to_work_earns_no_more_codes(rig, ilink):
    ilink.scan.extend(["expired"] * 50)
    ilink.scripted["getupdates"] = [STALE] * 12
    until(lambda: not ilink.scripted["getupdates"])
    rig.settle()
    assert 1 <= len(ilink.codes) <= 3 and len(rig.alarms) == 1


@pytest.mark.parametrize("message_type", [None, 0])
def test_the_owners_message_needs_no_type(rig, ilink, message_type):
    assert rig.got(ilink.say("在吗", message_type=message_type)).text == "在吗"


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("运行 `sort < a.txt` 就行，1<2", "运行\n```\nsort < a.txt\n```\n就行，1＜2"),
        ("`ls` 和\n`a<b`", "`ls` 和\n```\na<b\n```"),
        ("``cat `ls` <x``", "```\ncat `ls` <x\n```"),
        ("1. 运行\n    ```\n    a<b\n    ```", "1. 运行\n    ```\n    a<b\n    ```"),
    ],
)
def test_code_that_holds_a_less_than_sign_can_be_copied_as_it_is(rig, ilink, written, seen):
    rig.channel.send_text(written, "k:1")
    assert ilink.texts == [seen]


def test_a_text_full_of_such_code_hardly_grows():
    text = "`<a>` 字\n" * 200
    assert visible(showable(fence_code(text))) == f"```\n{text[:-3]}\n```\n字\n"


def test_a_long_text_is_not_cut_inside_inline_code():
    text = "字" * 80 + "`sort -u < 名单.txt > 结果.txt`"
    assert next_piece(text, 0, 100) == ("字" * 80, 80)


@given(st.lists(st.sampled_from(["<", "字", "\n", "```", "\n```\n", "`", "`<`", "``", " "])).map("".join))
def test_fencing_hides_no_word(text):
    assert visible(showable(fence_code(text))).count("字") == text.count("字")


@pytest.mark.parametrize(("owner", "name"), [(os, "replace"), (Path, "read_text")])
def test_the_login_file_outlasts_another_process_using_it_on_windows(ilink, home, monkeypatch, owner, name):
    ilink.log_in(home)
    file = Account(home).login
    renewed, real, denials = file.read().model_copy(update={"token": "new"}), getattr(owner, name), [1, 2]

    def denied_at_first(*arguments, **options):
        if denials and denials.pop():
            raise PermissionError(13, "Access is denied")
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, denied_at_first)
    file.write(renewed)
    assert (file.read(), denials) == (renewed, [])


@pytest.mark.parametrize(("answer", "limit"), [(ENDLESS_BODY, LIMIT), (ENDLESS_HEADERS, 100)])
def test_a_download_that_trickles_ends_and_can_be_tried_again(rig, ilink, monkeypatch, answer, limit):
    attachment = rig.got(ilink.send_file(b"report", "a.txt")).attachment
    ilink.scripted["download"] = [answer]
    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(media, "BASE_SECONDS", 0.5)
        rig.channel.download(attachment, limit)
    assert rig.channel.download(attachment, limit) == b"report"


def test_an_upload_whose_answer_trickles_ends_and_can_be_tried_again(rig, ilink, monkeypatch, tmp_path):
    (file := tmp_path / "a.txt").write_bytes(b"report")
    ilink.scripted["upload"] = [ENDLESS_HEADERS]
    with monkeypatch.context() as patch:
        patch.setattr(media, "BASE_SECONDS", 0.5)
        until(lambda: rig.channel.send_file(file, "k:1").outcome is Outcome.OFFLINE)
    until(lambda: rig.channel.send_file(file, "k:2").outcome is Outcome.CONFIRMED)
    assert [each.data for each in ilink.shown] == [b"report"]
