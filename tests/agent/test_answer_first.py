"""WeChat allows ten sends after each message of the owner's. One of them is always the reply's."""

import io
import zipfile

import pytest

from kairos.owner import Kind, Route
from tests.servers.model import call, calls
from tests.waiting import until

TOTAL = "一共 280 元。"


@pytest.fixture
def invoices(assistant):
    assistant.wechat.cap = 10
    archive = assistant.start().app.archive
    for number in range(1, 9):
        archive.intake.take_file(
            f"发票 {number}".encode(), f"{number}.txt", key=str(number), route=None, received_at=1.0
        )
    until(lambda: not archive.backlog())
    return assistant


def sending(count):
    return [("send_image", {"id": number}) for number in range(1, count + 1)]


def unpacked(shown):
    with zipfile.ZipFile(io.BytesIO(shown.data)) as packed:
        return [packed.read(name).decode() for name in packed.namelist()]


def spend(assistant, count):
    for number in range(count):
        assistant.app.owner.outbox.send(f"通知{number}", route=Route.WECHAT, kind=Kind.NOTICE)
        assistant.hears(f"通知{number}")


@pytest.mark.parametrize("together", [True, False])
def test_eight_files_go_as_one_zip_and_the_total_arrives(invoices, together):
    invoices.script(*([calls(*sending(8))] if together else map(calls, sending(8))), TOTAL)
    invoices.wechat.say("这个月报销一共多少，都发我")
    assert "8 个文件打成了一个 zip" in invoices.hears(TOTAL).text
    packed, _ = invoices.wechat.shown
    assert unpacked(packed) == [f"发票 {number}" for number in range(1, 9)]


def test_a_few_files_go_as_they_are_and_need_no_receipt(invoices):
    invoices.script(calls(*sending(3)), TOTAL)
    invoices.wechat.say("发我三张")
    assert invoices.hears(TOTAL).text == TOTAL
    assert [each.kind for each in invoices.wechat.shown] == ["file", "file", "file", "text"]
    assert "只能再发" not in invoices.requests("chat")[-1].text


def test_when_sends_run_short_the_model_is_told_and_even_a_few_files_are_zipped(invoices, gate):
    slow = gate(call("calculate", expression="1"))
    invoices.script(slow, calls(*sending(3)), TOTAL)
    invoices.wechat.say("发我三张")
    slow.wait()
    spend(invoices, 5)
    slow.open()
    invoices.hears(TOTAL)
    assert "只能再发 3 条" in invoices.requests("chat")[1].last
    assert len(unpacked(invoices.wechat.shown[5])) == 3


def test_neither_a_notice_nor_a_file_takes_the_last_send_from_the_reply(invoices, gate):
    slow = gate(calls(*sending(1)))
    invoices.script(slow, TOTAL)
    invoices.wechat.say("一共多少")
    slow.wait()
    spend(invoices, 7)
    invoices.app.owner.outbox.send("又一条通知", route=Route.WECHAT, kind=Kind.NOTICE)
    until(lambda: invoices.app.counters.read().held)
    slow.open()
    assert "等你回一句" in invoices.hears(TOTAL).text
    invoices.wechat.say("还有呢")
    until(lambda: any(each.kind == "file" for each in invoices.wechat.shown))
    invoices.hears("又一条通知")


@pytest.mark.parametrize("ending", ["stop", "restart"])
def test_a_file_is_not_lost_when_its_turn_is_cut_off(invoices, gate, ending):
    slow = gate()
    invoices.script(calls(*sending(1)), slow)
    invoices.wechat.say("发我")
    slow.wait()
    invoices.wechat.say("/stop") if ending == "stop" else invoices.restart()
    invoices.hears("✓ 已发送 #1" if ending == "stop" else "好的")
    assert [each.data.decode() for each in invoices.wechat.shown if each.kind == "file"] == ["发票 1"]


def test_get_spends_no_send_on_saying_that_it_sent(invoices):
    invoices.ask("/get 1")
    assert "已发送" not in invoices.ask("/status")
    assert [each.kind for each in invoices.wechat.shown] == ["file", "text"]
