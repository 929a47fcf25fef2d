"""The page of the real `kairos run`, in real Chromium."""

import re
import signal
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.bills.samples import invoice_xml
from tests.daemon import Daemon, configure
from tests.pictures import screenshot
from tests.servers.model import Reply
from tests.waiting import until
from tests.web.browsing import fits, in_chromium_only
from tests.web.chatting import Chat

ALL_IS_WELL = "消息收发正常"


@pytest.fixture
def site(home):
    """Not started yet."""
    daemon = Daemon(home)
    yield daemon
    daemon.kill()


def link_of(daemon):
    return re.search(r"http://\S+token=\w+", daemon.output)[0]


@in_chromium_only
@pytest.mark.parametrize("screen", ["phone"])
def test_kairos_can_be_tried_with_no_login_and_no_model_and_wechat_misses_no_reminder(site, page, wechat):
    wechat.auto_confirm = False
    configure(site.home, ilink=wechat.section())
    chat = Chat(page, link_of(site.start()))
    expect(examples := page.locator("#examples button")).to_have_count(3)
    with page.expect_file_chooser() as chooser:
        examples.first.click()
    chooser.value.set_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": screenshot(["hello kairos"])}
    )
    for answer, left in (("已存档 #1", 2), ("✓ 提醒 #1", 1), ("✓ 已记下 #2", 0)):
        chat.send.click()
        chat.hears(answer)
        expect(examples).to_have_count(left)
        if left:
            for each in (examples.last, examples.first, examples.first):
                each.click()
            expect(page.locator("#words")).to_have_value(examples.first.inner_text())
    chat.say("1秒后提醒我关火")
    expect(page.locator(".reminder", has_text="关火")).to_be_visible()

    chat.say("/find hello")
    expect(chat.answers.locator("img")).not_to_have_js_property("naturalWidth", 0)
    chat.pick("1.xml", invoice_xml())
    chat.send.click()
    chat.hears("已存档 #3")
    chat.say("打包发我")
    with page.expect_download() as download:
        chat.hears(".zip").get_by_role("link").click()
    with zipfile.ZipFile(download.value.path()) as pack:
        assert "报销明细.xlsx" in pack.namelist()
    assert fits(page)

    wechat.log_in(site.home)
    wechat.say("/usage")
    until(lambda: "关火" in "".join(wechat.texts))
    assert "已存档" not in "".join(wechat.texts)
    chat.say("1秒后提醒我收衣服")
    until(lambda: "收衣服" in "".join(wechat.texts))
    expect(page.locator(".reminder", has_text="收衣服")).to_be_visible()


def test_the_status_follows_a_refusal_a_revoked_login_and_the_providers_figures(site, page, assistant):
    wechat = assistant.wechat
    assistant.configure()
    chat = Chat(page, link_of(site.start()))
    usage = {
        "prompt_tokens": 12345,
        "completion_tokens": 678,
        "prompt_tokens_details": {"cached_tokens": 9000},
    }
    assistant.script(Reply({"content": "在的。"}, usage=usage))
    assert assistant.ask("在吗") == "在的。"
    status = page.context.new_page()
    status.goto(page.url.replace("/chat", "/status"))
    link, alert = status.locator("#link"), status.locator(".tabs [href='/status'] .alert")
    expect(link).to_contain_text(ALL_IS_WELL)
    expect(alert).to_have_count(0)
    expect(status.locator("#usage tr", has_text="12,345")).to_contain_text("678")
    expect(status.locator("#usage g title").last).to_contain_text("缓存 9,000")

    wechat.window = 0
    chat.say("1秒后提醒我关火")
    expect(status.locator("#queues .row", has_text="关火")).to_be_visible()
    expect(link).to_contain_text("1 条消息暂存着")
    expect(link).not_to_contain_text(ALL_IS_WELL)
    expect(link).not_to_have_class(re.compile("well"))
    expect(alert).to_be_visible()
    wechat.window = 3600
    wechat.say("/usage")
    expect(link).to_have_class(re.compile("well"))

    wechat.auto_confirm = False
    wechat.revoke()
    expect(link).to_contain_text("微信需要登录")
    expect(link).not_to_have_class(re.compile("well"))


@pytest.mark.skipif(sys.platform == "win32", reason="it freezes the daemon with a signal")
def test_every_tab_says_when_the_daemon_is_frozen_or_gone(site, page, assistant):
    assistant.configure(model=None)
    page.goto(link_of(site.start()))
    assistant.ask("/usage")
    tabs = {}
    for address in page.locator(".tabs a").evaluate_all("links => links.map(link => link.href)"):
        (tab := page.context.new_page()).goto(address)
        tabs[address.rpartition("/")[2]] = tab
    assert {"", "chat", "status"} < set(tabs)
    all_is_well = tabs["status"].get_by_text(ALL_IS_WELL)

    def is_lost(lost):
        for tab in tabs.values():
            expect(tab.locator("#lost")).to_be_visible(visible=lost)
        expect(all_is_well).to_be_visible(visible=not lost)

    is_lost(False)
    site.process.send_signal(signal.SIGSTOP)
    is_lost(True)
    site.process.send_signal(signal.SIGCONT)
    is_lost(False)
    site.kill()
    is_lost(True)
