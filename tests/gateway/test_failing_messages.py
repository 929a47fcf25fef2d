"""One message never blocks the others."""

import pytest

from kairos.channels.ilink import uploads
from kairos.gateway import delivery
from kairos.owner import Kind, Route
from kairos.owner.outbox import State
from tests.calling import Actions
from tests.gateway.test_delivery import kairos, messages, phone, send
from tests.servers.ilink import HANG_UP, REFUSED, STALE
from tests.servers.model import calls
from tests.waiting import until

__all__ = ["kairos", "phone"]

ALL_IS_WELL = "最近没有出错"


@pytest.fixture
def report(tmp_path):
    (file := tmp_path / "周报.txt").write_text("内容", "utf-8")
    return file


def status(kairos):
    seen = len(kairos.wechat.shown)
    kairos.wechat.say("/status")
    return until(lambda: [each.text for each in kairos.wechat.shown[seen:] if "待归档" in each.text])[0]


def test_a_reply_longer_than_wechat_takes_comes_in_pieces(kairos, wechat):
    wechat.longest = 2400
    kairos.script(answer := "这是一句十个字的话。" * 300)
    wechat.say("讲讲")
    until(lambda: "".join(wechat.texts) == answer)
    assert max(map(len, wechat.texts)) <= 1800


def test_a_huge_answer_comes_as_its_start_its_end_and_a_file(kairos, wechat):
    kairos.script(answer := "开头。\n" + "这是一句十个字的话。" * 12_600 + "\n最后一行。")
    wechat.say("讲讲")
    text, file = until(lambda: wechat.shown[1:] and wechat.shown)
    assert text.text.startswith("开头。") and text.text.endswith("全文.txt”）\n最后一行。")
    assert (file.kind, file.data.decode()) == ("file", answer)
    kairos.ask("/stop")
    assert len(wechat.shown) == 3


def test_a_reply_does_not_wait_for_the_rest_of_a_long_text(assistant, wechat):
    assistant.start(ilink=wechat.section() | {"send_interval": 0.5})
    assistant.script("这是一句十个字的话。" * 1200 + "讲完了。")
    assistant.ask("讲讲")
    wechat.say("/usage")
    assistant.hears("今天")
    assert not any("讲完了" in text for text in wechat.texts)


@pytest.mark.parametrize("answer", [400, 403, 404, {"ret": -1}, {"errcode": 77}, STALE, REFUSED])
def test_a_text_that_wechat_never_takes_is_set_aside_and_the_rest_go_on(kairos, wechat, phone, answer):
    wechat.unwelcome = {"禁词": answer}
    kairos.script("这里有禁词。")
    wechat.say("说一句")
    kairos.hears("（6 字）没有发出去")
    assert messages(kairos, State.SET_ASIDE) == ["这里有禁词。"]
    assert "搁置" in until(lambda: phone.texts)[0]
    said = status(kairos)
    assert "1 条消息发不出去" in said and ALL_IS_WELL not in said
    wechat.unwelcome = {}
    assert kairos.ask("/resend").endswith("这里有禁词。")


@pytest.mark.parametrize("answer", [400, 403, {"ret": -1}])
def test_a_rejection_is_not_tried_for_long_nor_taken_for_a_closed_window(kairos, wechat, answer):
    wechat.unwelcome, tried = {"禁词": answer}, len(wechat.attempts)
    send(kairos, "禁词")
    kairos.hears("没有发出去")
    assert [each.result for each in wechat.attempts[tried:]] == ["refused"] * 3 + ["shown"]


def test_the_receipts_that_shared_a_send_with_a_bad_one_still_come_in_few_sends(kairos, wechat):
    wechat.unwelcome = {"第 7 条": {"ret": -1}}
    with kairos.app.db.write():
        for number in range(20):
            send(kairos, f"第 {number} 条", Kind.RECEIPT)
    wechat.say("/usage")
    until(lambda: messages(kairos, State.SET_ASIDE) == ["第 7 条"] or messages(kairos, State.HELD))
    wechat.say("/categories")
    until(lambda: "\n".join(wechat.texts).count(" 条") == 19 and messages(kairos, State.SET_ASIDE))


def test_a_reminder_that_is_set_aside_takes_the_second_route(kairos, wechat, phone):
    wechat.unwelcome = {"吃药": {"ret": -1}}
    send(kairos, "⏰ 吃药", Kind.REMINDER)
    until(lambda: "⏰ 吃药" in phone.texts)


def test_a_send_that_is_never_answered_ends_unconfirmed_and_makes_way(kairos, wechat):
    wechat.unwelcome = {"禁词": 502}
    send(kairos, "禁词", Kind.REPLY)
    until(lambda: wechat.attempts[-1].text == "禁词")
    assert "/resend" in kairos.ask("/usage")
    assert messages(kairos, State.UNCONFIRMED) == ["禁词"]


def test_a_block_costs_two_sends_for_each_message_of_the_owners_and_sets_nothing_aside(kairos, wechat):
    wechat.cap, tried = 0, len(wechat.attempts)
    for count, command in enumerate(("/usage", "/categories"), 1):
        wechat.say(command)
        until(lambda count=count: len(messages(kairos, State.HELD)) == count and is_shut(kairos))
    assert len(wechat.attempts) - tried <= 4
    wechat.cap = 10
    late = kairos.ask("/todos")
    assert late.startswith("（迟到") and "今天" in late and delivery.TRYING_AGAIN not in late
    assert not messages(kairos, State.SET_ASIDE)


def is_shut(kairos):
    return kairos.app.db.get("gateway.allowance.wechat")["refused"]


def test_an_outage_sets_nothing_aside(kairos, wechat, monkeypatch):
    wechat.auto_confirm, channel = False, kairos.app.gateway._wechat
    wechat.revoke()
    until(lambda: channel.link().state == "login")
    tries, send_text = [], channel.send_text
    monkeypatch.setattr(channel, "send_text", lambda *both: tries.append(both) or send_text(*both))
    send(kairos, "留着的话")
    until(lambda: len(tries) > 2 * delivery.MOST_TRIES)
    assert not messages(kairos, State.SET_ASIDE)
    assert "微信需要登录" in kairos.app.counters.read().problems


def test_a_file_outlasts_a_few_errors_of_the_cdn(kairos, wechat, report):
    wechat.scripted["upload"] = [500] * 7 + [429]
    send(kairos, report.name, Kind.REPLY, file=report)
    assert kairos.hears(report.name).data == report.read_bytes()


def test_a_file_that_cannot_reach_the_cdn_is_set_aside_and_can_be_sent_again(kairos, wechat, report):
    wechat.cdn_fault = HANG_UP
    send(kairos, report.name, Kind.REPLY, file=report)
    send(kairos, "⏰ 吃药", Kind.REMINDER)
    kairos.hears("周报.txt 没有发出去")
    assert wechat.texts[0] == "⏰ 吃药"
    wechat.cdn_fault = None
    assert kairos.ask("/resend") == report.name


def test_a_stalled_upload_holds_up_no_reply(kairos, wechat, report, monkeypatch):
    monkeypatch.setattr(uploads, "USUAL_SECONDS", 0.05)
    monkeypatch.setattr(delivery, "UPLOAD_POLL_INTERVAL", 0.05)

    def stall_until_something_is_shown():
        wechat.changed.wait_for(lambda: wechat.shown, 30)
        wechat.cdn_fault = None
        return 500

    wechat.cdn_fault = stall_until_something_is_shown
    send(kairos, report.name, Kind.REPLY, file=report)
    until(lambda: wechat.calls["upload"])
    assert "今天" in kairos.ask("/usage")
    assert kairos.hears(report.name).data == report.read_bytes()


def test_a_text_that_the_second_route_refuses_holds_up_no_other(kairos, wechat, phone):
    wechat.window, phone.unwelcome = 0, "禁词"
    send(kairos, "⏰ 禁词", Kind.REMINDER)
    until(lambda: "备用通道发不出去" in kairos.app.counters.read().problems)
    send(kairos, "⏰ 吃药", Kind.REMINDER)
    until(lambda: "⏰ 吃药" in phone.texts, timeout=20)


@pytest.mark.parametrize("state", [State.HELD, State.UNCONFIRMED, State.SET_ASIDE])
def test_the_status_does_not_say_that_all_is_well_while_a_message_is_owed(kairos, state):
    assert ALL_IS_WELL in status(kairos)
    outbox = kairos.app.owner.outbox
    with kairos.app.db.write():
        outbox.send("欠着的", route=Route.TERMINAL)
        outbox.mark([outbox.messages(State.WAITING)[-1].id], state)
    said = status(kairos)
    assert "⚠ 1 条消息" in said and ALL_IS_WELL not in said


@pytest.mark.parametrize("command", ["sort < 名单.txt > 结果.txt", "touch *临时*"])
def test_an_approval_shows_a_command_exactly_as_it_will_run(kairos, command):
    kairos.script(calls(("run_shell", {"command": command})))
    assert f"\n```\n{command}\n```\n回复" in kairos.ask("整理一下")


@pytest.mark.parametrize(("answer", "state"), [(502, State.UNCONFIRMED), (400, State.SET_ASIDE)])
def test_the_status_does_not_quote_words_that_wechat_did_not_take(kairos, wechat, answer, state):
    wechat.unwelcome = {"禁词": answer}
    number = kairos.app.owner.questions.ask("test", "禁词", None)
    until(lambda: "禁词" in wechat.attempts[-1].text)
    kairos.ask("/usage")
    until(lambda: messages(kairos, state))
    shown = status(kairos)
    assert "/resend" in shown and f"第 {number} 个问题" in shown


def test_the_status_does_not_quote_a_held_text(kairos, wechat):
    wechat.unwelcome = {"禁词": REFUSED}
    send(kairos, "禁词", Kind.NOTICE)
    until(lambda: messages(kairos, State.HELD))
    shown = Actions.of(kairos.app).type("/status")
    assert "暂存 1" in shown and "禁词" not in shown
