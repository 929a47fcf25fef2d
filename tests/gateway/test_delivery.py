import threading
import time
from datetime import timedelta

import pytest
import time_machine

from kairos.gateway import delivery
from kairos.gateway.batching import LAST_SEND
from kairos.owner import Kind, Route
from kairos.owner.outbox import State
from tests.servers.push import PushServer
from tests.waiting import until


@pytest.fixture
def phone():
    with PushServer() as server:
        yield server


@pytest.fixture
def kairos(assistant, phone, monkeypatch):
    monkeypatch.setattr(delivery, "PAUSES", (0.01,))
    assistant.start(push={"url": phone.url}).ask("/status")
    until(lambda: not assistant.app.owner.outbox.messages(State.SENDING))
    assistant.wechat.shown.clear()
    return assistant


def send(kairos, text, kind=Kind.NOTICE, **more):
    kairos.app.owner.outbox.send(text, route=Route.WECHAT, kind=kind, **more)


def messages(kairos, state):
    return [each.text for each in kairos.app.owner.outbox.messages(state) if each.route is not Route.PUSH]


def test_what_a_closed_window_refuses_is_held_and_comes_in_order_marked_late(kairos, wechat, phone):
    wechat.window = 0
    for text in ("甲", "乙", "丙"):
        send(kairos, text, Kind.REPLY)
        until(lambda text=text: text in messages(kairos, State.HELD))
    assert [each.result for each in wechat.attempts].count("refused") == 1
    assert "回复都留着" in until(lambda: phone.texts)[0]
    wechat.window = 3600
    late = kairos.ask("/usage")
    assert late.startswith("（迟到") and late.index("甲") < late.index("乙") < late.index("丙")


def test_nothing_is_tried_a_day_after_the_owner_last_wrote(kairos, wechat):
    tried = len(wechat.attempts)
    with time_machine.travel(timedelta(hours=25)):
        send(kairos, "隔天的")
        until(lambda: messages(kairos, State.HELD))
    assert len(wechat.attempts) == tried


def test_two_of_the_ten_sends_are_kept_for_reminders(kairos, wechat):
    for number in range(7):
        send(kairos, f"第{number}条")
        kairos.hears(f"第{number}条")
    assert wechat.texts[-1].endswith(LAST_SEND)
    send(kairos, "多出来的")
    until(lambda: messages(kairos, State.HELD) == ["多出来的"])
    for text in ("⏰ 吃药", "⏰ 开会"):
        send(kairos, text, Kind.REMINDER)
        kairos.hears(text)
    assert kairos.hears("多出来的").text.startswith("⏰ 吃药")
    assert "refused" not in [each.result for each in wechat.attempts]


def test_a_refused_reminder_takes_the_second_route_and_comes_only_once(kairos, wechat, phone):
    wechat.window = 0
    send(kairos, "⏰ <b>交房租</b> & 水费", Kind.REMINDER)
    assert until(lambda: phone.texts) == ["⏰ <b>交房租</b> & 水费"]
    until(lambda: not messages(kairos, State.SENDING))
    wechat.window = 3600
    assert "交房租" not in kairos.ask("/usage")


def test_a_reminder_that_the_second_route_fails_to_carry_still_comes_in_wechat(kairos, wechat, phone):
    wechat.window, phone.status = 0, 500
    send(kairos, "⏰ 交房租", Kind.REMINDER)
    until(lambda: phone.texts and messages(kairos, State.HELD))
    wechat.window = 3600
    wechat.say("/status")
    kairos.hears("⏰ 交房租")
    kairos.hears("备用通道没有发出去")


def test_a_muted_send_is_reported_and_only_the_owner_has_it_sent_again(kairos, wechat, phone):
    wechat.mute = True
    send(kairos, "重要的话", Kind.REPLY)
    assert "没有确认送达" in until(lambda: phone.texts)[0]
    wechat.mute = False
    assert "未确认：重要的话" in kairos.ask("/status")
    assert kairos.ask("/resend").endswith("\n重要的话")


def test_word_of_a_muted_send_outlasts_the_mute_each_time_and_is_not_itself_sent_again(kairos, wechat):
    for _ in range(2):
        wechat.mute = True
        for text in ("甲", "乙"):
            send(kairos, text, Kind.REPLY)
            until(lambda text=text: text in messages(kairos, State.UNCONFIRMED))
        wechat.mute = False
        assert kairos.ask("/categories").count("/resend") == 1
        assert "/resend" not in kairos.ask("/resend")
        until(kairos.app.gateway.is_answered)


def test_a_long_text_whose_first_piece_is_muted_is_sent_again_whole(kairos, wechat):
    wechat.scripted["sendmessage"] = [{"ret": 0}]
    send(kairos, "开头。" + "长句子。" * 1200 + "结尾。", Kind.REPLY)
    until(lambda: messages(kairos, State.UNCONFIRMED))
    assert "开头。" in kairos.ask("/resend")
    assert "/resend" not in kairos.hears("结尾。").text


@pytest.mark.parametrize("fault", ["lose_answers", "lose_requests"])
def test_a_send_that_was_cut_off_is_repeated_under_its_id_and_shows_once(kairos, wechat, fault):
    setattr(wechat, fault, 2)
    send(kairos, "只此一条")
    until(lambda: "只此一条" in messages(kairos, State.CONFIRMED))
    assert wechat.texts == ["只此一条"]
    assert len({each.client_id for each in wechat.attempts[-3:]}) == 1


def test_a_block_is_not_probed(kairos, wechat):
    wechat.burst, tried = (1, 1), len(wechat.attempts)
    for number in range(5):
        send(kairos, f"第{number}条")
        until(lambda number=number: len(messages(kairos, State.HELD)) > number)
    assert len(wechat.attempts) == tried + 1


def test_sends_keep_their_interval(assistant, wechat):
    assistant.start(ilink=wechat.section() | {"send_interval": 0.3})
    assistant.ask("/status")
    assistant.ask("/usage")
    assert wechat.attempts[1].at - wechat.attempts[0].at >= 0.3


def test_long_text_arrives_whole_even_when_the_window_closes_midway(kairos, wechat):
    lines = [f"第 {number} 行，a < b。" + "字" * 80 for number in range(120)]
    wechat.cap = 2
    send(kairos, "\n".join(lines), Kind.REPLY)
    until(lambda: messages(kairos, State.HELD))
    wechat.cap = 10
    wechat.say("/usage")
    kairos.hears("第 119 行")
    shown = [line for text in wechat.texts for line in text.splitlines() if line.startswith("第 ")]
    assert shown == [line.replace("<", "＜") for line in lines]


def test_an_expired_login_is_reported_and_a_new_one_needs_no_restart(kairos, wechat, phone):
    wechat.auto_confirm = False
    wechat.revoke()
    assert "登录失效" in until(lambda: phone.texts)[0]
    send(kairos, "留着的话")
    wechat.auto_confirm = True
    until(lambda: kairos.app.gateway.link().state == "online")
    wechat.say("/usage")
    kairos.hears("留着的话")
    assert not any("qrcode" in text for text in phone.texts)


def test_a_file_that_wechat_will_not_take_is_owned_up_to(kairos, wechat, tmp_path):
    (file := tmp_path / "周报.txt").write_text("内容", "utf-8")
    wechat.upload_form = -1
    send(kairos, "周报.txt", Kind.REPLY, file=file)
    kairos.hears("周报.txt 没有发出去")


def test_an_aside_costs_no_send(kairos):
    send(kairos, "顺便一提", Kind.ASIDE)
    assert kairos.ask("/usage").endswith("\n\n顺便一提")


def test_the_typing_line_shows_while_the_model_thinks_and_then_goes(kairos, wechat):
    may_answer = threading.Event()
    kairos.script(lambda request: may_answer.wait(30) and "想好了。")
    wechat.say("想一想")
    until(lambda: True in wechat.typing)
    may_answer.set()
    until(lambda: wechat.typing[-1] is False)


def test_a_worker_that_fails_is_reported_and_carries_on(kairos, phone, monkeypatch):
    inbox, failures = kairos.app.gateway.inbox, [SystemExit()]
    waiting = inbox.waiting

    def failing_once():
        if failures and threading.current_thread().name == "routing":
            raise failures.pop()
        return waiting()

    monkeypatch.setattr(inbox, "waiting", failing_once)
    kairos.wechat.say("/usage")
    kairos.hears("routing 出错了")
    kairos.hears("没有调用模型")
    assert "routing" in until(lambda: phone.texts)[0]


def test_a_full_disk_is_reported_and_the_message_waits_unacknowledged(kairos, wechat, phone, monkeypatch):
    from sqlalchemy import event

    pages = [1]
    monkeypatch.setattr("kairos.channels.transfer.STORE_AGAIN_AFTER", 0.05)

    # SQLite's own "disk is full": the file may not grow.
    @event.listens_for(kairos.app.db._engine, "before_cursor_execute")
    def _limit(_connection, cursor, *_):
        cursor.connection.execute(f"PRAGMA max_page_count = {pages[0]}")

    cursor = kairos.app.db.get("gateway.cursor.wechat")
    wechat.say("长" * 50_000 + str(time.time()))
    kairos.hears("磁盘满了")
    assert "磁盘满了" in until(lambda: phone.texts)[0]
    assert kairos.app.db.get("gateway.cursor.wechat") == cursor
    pages[0] = 10**9
    kairos.hears("好的。")


def test_a_database_that_takes_no_writes_is_reported_and_the_message_waits(
    kairos, wechat, phone, monkeypatch
):
    from sqlalchemy import event

    read_only = [1]
    monkeypatch.setattr("kairos.channels.transfer.STORE_AGAIN_AFTER", 0.05)

    @event.listens_for(kairos.app.db._engine, "before_cursor_execute")
    def _limit(_connection, cursor, *_):
        cursor.connection.execute(f"PRAGMA query_only = {read_only[0]}")

    wechat.say("在吗在吗")
    kairos.hears("数据库读写不了")
    assert "数据库读写不了" in until(lambda: phone.texts)[0]
    read_only[0] = 0
    kairos.hears("好的。")
