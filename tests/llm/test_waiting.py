"""Answers that never end."""

import pytest

from kairos.llm import endpoint
from tests.pictures import screenshot
from tests.servers.model import Drip

EVENT = 'data: {"choices": [{"delta": {"content": "啊"}}]}\n\n'


@pytest.mark.parametrize("drip", [{}, {"piece": EVENT}, {"status": 500}], ids=["newlines", "stream", "error"])
def test_the_timeout_is_for_the_whole_answer(assistant, model, drip):
    drip = Drip(**drip)
    assistant.script(drip, "回来了。")
    assistant.start(model=model.section() | {"timeout": 1})
    assert "等了 1 秒还没答完" in (told := assistant.ask("在吗")) and "timeout" not in told
    assert drip.hung_up.wait(10)
    assistant.hears("回来了。")
    assert "已超时" in assistant.ask("/status")


def test_an_image_is_filed_although_the_model_never_finishes(assistant, model, wechat, monkeypatch):
    monkeypatch.setattr("kairos.archive.filing.pool.OUTAGE_TIMEOUT", 0.05)
    assistant.roles["filing"] = Drip()
    assistant.start(model=model.section() | {"timeout": 0.3}, vision={"name": "eyes"})
    wechat.send_image(screenshot("Traceback (most recent call last):"))
    assistant.hears("已存档 #1")


def test_stop_hangs_up_on_an_endless_stream(assistant, wechat):
    assistant.script(drip := Drip(EVENT))
    assistant.start()
    wechat.say("讲个故事")
    assert drip.started.wait(30)
    wechat.say("/stop")
    assert drip.hung_up.wait(10)
    assistant.hears("停")
    assert "最近没有出错" in assistant.ask("/status")


def test_a_fast_endless_answer_is_cut_off_by_its_size(assistant, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_ANSWER_BYTES", 100_000)
    assistant.roles["chat"] = Drip(EVENT * 100, interval=0)
    assert "一直不结束" in assistant.start().ask("讲个故事")
