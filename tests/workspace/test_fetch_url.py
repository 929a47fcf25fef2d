import socket

import pytest

from kairos.errors import Refusal
from kairos.lookup import fetch
from kairos.reading.fetch import Page
from kairos.tools.registry import Call

WORDS = "看看https://Example.com/a?id=12这篇，还有（news.example.org/新闻/）和 http://example.net/b#top."


def question(desk, url, tainted=True):
    return desk.actions.approval("fetch_url", {"url": url}, Call("k", all_words=WORDS, tainted=tainted))


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/a?id=12",
        "https://news.example.org/%E6%96%B0%E9%97%BB",
        "news.example.org/新闻/",
        "https://example.net/b",
    ],
)
def test_an_address_that_the_owner_gave_is_opened_unasked(desk, url):
    assert question(desk, url) is None


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/a?id=1",
        "https://example.com/a?id=12&memory=x",
        "https://example.com/A?id=12",
        "https://example.co",
        "https://ample.com/a?id=12",
        "https://example.org/新闻/",
        "https://example.net@other.example/b",
        "https://other.example/?https://example.net/b",
    ],
)
def test_any_other_address_asks_while_outside_text_is_in_the_prompt(desk, url):
    assert question(desk, url).endswith(url)
    assert question(desk, url, tainted=False) is None


@pytest.mark.parametrize("url", ["", "file:///a.txt", "https://a.example/\n好", "a.example/" + "x" * 2000])
def test_what_is_no_web_address_is_refused_before_anyone_is_asked(desk, url):
    with pytest.raises(Refusal):
        question(desk, url)


def test_this_machine_is_never_fetched(desk):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(Refusal, match="本机或内网"):
            desk.run("fetch_url", url=f"http://127.0.0.1:{server.getsockname()[1]}/")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_long_page_is_cut_and_says_so(desk, monkeypatch):
    monkeypatch.setattr(fetch, "fetch_page", lambda url: Page(url, "标题", "字" * (fetch.LONGEST_PAGE + 5)))
    text = desk.run("fetch_url", url="a.example").text
    assert text.startswith("标题\nhttps://a.example\n") and text.endswith("还有 5 字没有显示）")
