from contextlib import closing

import pytest

from kairos.gateway import alarms
from kairos.owner import Kind, Route
from kairos.owner.outbox import State
from tests.servers.model import Failure
from tests.servers.push import PushServer
from tests.waiting import until
from tests.web.conftest import Site

ALL_IS_WELL = "消息收发正常"
GREEN = "panel link well"


@pytest.fixture
def shown(site):
    def shown():
        return site.client.get("/status").text

    site.assistant.ask("/usage")
    until(lambda: ALL_IS_WELL in shown())
    return shown


@pytest.mark.parametrize(
    ("state", "words"),
    [(State.HELD, "暂存着"), (State.UNCONFIRMED, "未确认送达"), (State.SET_ASIDE, "发不出去")],
)
def test_a_message_that_is_owed_is_shown_and_all_is_not_well(site, shown, state, words):
    outbox = site.app.owner.outbox
    with site.app.db.write():
        outbox.send("欠着的话", route=Route.TERMINAL)
        outbox.mark([outbox.messages(State.WAITING)[-1].id], state)
    page = shown()
    assert f"1 条消息{words}" in page and "欠着的话" in page and ALL_IS_WELL not in page


def test_a_revoked_login_is_not_well(site, shown):
    site.assistant.wechat.auto_confirm = False
    site.assistant.wechat.revoke()
    page = until(lambda: "微信需要登录" in (page := shown()) and page)
    assert ALL_IS_WELL not in page


def test_a_failing_second_route_is_not_well_until_it_works_again(assistant, monkeypatch):
    monkeypatch.setattr(alarms, "RETRY_SECONDS", 0.05)
    with PushServer() as phone:
        phone.status = 500
        site = Site(assistant.start(web={"port": 0}, push={"url": phone.url}))
        with closing(site.client) as client:
            assistant.ask("/usage")
            site.app.gateway.alarms.report("试一下")
            page = until(lambda: "备用通道发不出去" in (page := client.get("/status").text) and page)
            assert ALL_IS_WELL not in page
            phone.status = 200
            until(lambda: ALL_IS_WELL in client.get("/status").text)


def test_a_test_of_the_second_route_sets_the_light_either_way_and_a_refusing_wechat_is_not_green(
    assistant, wechat
):
    with PushServer() as phone:
        site = Site(assistant.start(web={"port": 0}))
        with closing(site.client) as client:
            assistant.ask("/usage")
            site.post("/settings/push", url=phone.url)
            until(lambda: GREEN in client.get("/status").text)
            phone.status = 500
            assert "没有发出去" in site.post("/settings/push/test").text
            assert 'aria-label="备用通道发不出去"' in client.get("/agenda").text
            assert GREEN not in client.get("/status").text
            phone.status = 200
            site.post("/settings/push/test")
            assert GREEN in (page := client.get("/status").text) and "备用通道" not in page

            wechat.window = 0
            site.app.owner.outbox.send("进度", kind=Kind.PROGRESS)
            until(lambda: "微信限制了发送" in client.get("/status").text)
            assert GREEN not in client.get("/status").text


def test_a_refused_key_is_not_well_until_the_model_answers_again(site, shown):
    site.assistant.script(Failure.saying(401, "Incorrect API key"), "好的")
    site.assistant.ask("你好")
    assert 'aria-label="模型的 key 被拒绝了"' in (page := shown()) and GREEN not in page
    site.assistant.ask("在吗")
    until(lambda: GREEN in shown())
