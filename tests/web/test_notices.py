import time

import httpx2

from kairos.gateway.alarms import LAST_ERROR
from tests.waiting import until

BROWSER = {"Accept": "text/html"}


def test_no_answer_on_the_page_names_a_chat_command(site):
    number = site.file("发票")
    assert site.post("/archive/delete", ids=number).json()["receipt"].endswith("30 天内可以在回收站恢复")
    answers = [
        site.post(f"/items/{number}/title", title="新标题"),
        site.client.get("/items/999"),
        site.post("/reminders/add", text="交房租"),
        site.post("/reminders/cancel", ids=9),
        site.post("/todos/add", text=" "),
        site.post("/todos/finish", ids=9),
    ]
    assert [each.text for each in answers] == [
        "#1 已经删除了。可以在回收站恢复。",
        "存档里没有 #999。",
        "没看出是什么时候。例如：明天下午三点 交房租",
        "没有 #9 这个提醒。",
        "要做什么事？例如：周五 交报告",
        "没有 #9 这条待办。",
    ]


def test_a_browser_gets_a_refusal_as_a_page_with_its_words_as_text(site):
    stranger = httpx2.get(site.url, headers=BROWSER, trust_env=False)
    assert stranger.status_code == 401 and "width=device-width" in stranger.text
    as_the_page = {"Accept": "text/html", "X-Kairos-Token": site.token}
    lost = site.client.get("/no/such/page", headers=as_the_page)
    assert lost.status_code == 404 and "没有这一页" in lost.text and 'href="/"' in lost.text
    assert "&lt;b&gt;" in site.client.get("/memory", params={"part": "<b>"}, headers=as_the_page).text


def test_a_call_to_log_in_is_not_shown_as_the_last_error(site, wechat):
    wechat.auto_confirm = False
    wechat.revoke()
    until(lambda: site.app.gateway.link().qr)
    assert "最近的错误" not in site.client.get("/status").text
    site.app.db.set(LAST_ERROR, (time.time(), "备用通道没有发出去"))
    assert "备用通道没有发出去" in site.client.get("/status").text
