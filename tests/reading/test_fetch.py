"""No test here opens a socket: both the resolver and the transport are fakes."""

import gzip
import threading

import httpx2
import pytest

from kairos.errors import Refusal
from kairos.reading import fetch

PUBLIC, OTHER = "93.184.216.34", "93.184.216.35"
PARAGRAPH = "桂花拿铁的做法很简单，先把桂花糖浆倒进杯子，再加入热牛奶和一份浓缩咖啡。"
ARTICLE = (
    "<html><head>{head}<title>桂花拿铁</title></head><body><nav><a href='/'>首页导航</a></nav>"
    "<article>" + "".join(f"<p>第{n}步：{PARAGRAPH}</p>" for n in range(9)) + "</article>"
    "<script>track()</script></body></html>"
)


def answer(body=b"hello", status=200, kind="text/plain", **headers):
    headers = {"Content-Type": kind} | {name.replace("_", "-"): value for name, value in headers.items()}
    return httpx2.Response(status, headers=headers, stream=httpx2.ByteStream(body))


class Web:
    def __init__(self):
        self.names = {"example.com": [PUBLIC]}
        self.answers, self.requests, self.lookups = [], [], []

    def resolve(self, name):
        self.lookups.append(name)
        return self.names[name]

    def respond(self, request):
        self.requests.append(request)
        if isinstance(response := self.answers.pop(0), Exception):
            raise response
        return response

    def fetch(self, *answers, url="https://example.com/a"):
        self.answers = list(answers)
        return fetch.fetch_page(url, resolve=self.resolve, transport=httpx2.MockTransport(self.respond))


@pytest.fixture
def web():
    return Web()


@pytest.mark.parametrize(
    ("encoding", "head", "kind"),
    [
        ("utf-8", "", "text/html"),
        ("gbk", "<meta charset='gbk'>", "text/html"),
        ("gbk", "", "text/html; charset=GBK"),
    ],
)
def test_a_page_is_its_title_and_its_readable_text(web, encoding, head, kind):
    body = gzip.compress(ARTICLE.format(head=head).encode(encoding))
    page = web.fetch(answer(body, kind=kind, Content_Encoding="gzip"))
    assert page.title == "桂花拿铁"
    assert page.text.count(PARAGRAPH) == 9
    assert "导航" not in page.text and "track" not in page.text


def test_an_article_that_a_script_would_reveal_is_read(web):
    """WeChat's own articles are served so."""
    lines = "".join(f"<section><span>第{n}步：{PARAGRAPH}</span></section>" for n in range(9))
    html = (
        "<html><head><meta property='og:title' content='桂花拿铁'></head><body>"
        f"<div id='js_content' style='visibility: hidden; opacity: 0;'>{lines}</div>"
        f"<div><p>{'微信扫一扫，关注该公众号。' * 30}</p></div></body></html>"
    )
    page = web.fetch(answer(html.encode(), kind="text/html"))
    assert (page.title, page.text.count(PARAGRAPH)) == ("桂花拿铁", 9)


def test_the_connection_goes_to_the_address_that_was_checked(web):
    web.fetch(answer(), url="https://user:secret@example.com:8443/a?b=1")
    [request] = web.requests
    assert str(request.url) == f"https://{PUBLIC}:8443/a?b=1"
    assert (request.headers["Host"], request.extensions["sni_hostname"]) == (
        "example.com:8443",
        "example.com",
    )
    assert web.lookups == ["example.com"]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_an_address_that_is_not_public_is_refused_as_a_host_behind_a_name_and_after_a_redirect(web, address):
    web.names["inside.example"] = [PUBLIC, address]
    for host in (f"[{address}]" if ":" in address else address, "inside.example"):
        with pytest.raises(Refusal, match="公网"):
            web.fetch(url=f"http://{host}/")
        with pytest.raises(Refusal, match="公网"):
            web.fetch(answer(status=302, Location=f"http://{host}/"))
    assert [request.headers["Host"] for request in web.requests] == ["example.com"] * 2


def test_redirects_are_followed_but_not_for_ever_nor_to_another_scheme(web):
    assert web.fetch(answer(status=301, Location="/b"), answer()).url == "https://example.com/b"
    with pytest.raises(Refusal, match="次数太多"):
        web.fetch(*(answer(status=302, Location="/a") for _ in range(6)))
    with pytest.raises(Refusal, match="http"):
        web.fetch(answer(status=302, Location="ftp://example.com/a"))


def test_a_second_address_is_tried_when_the_first_is_down(web):
    web.names["example.com"] = [PUBLIC, OTHER]
    assert web.fetch(httpx2.ConnectError("down"), answer()).text == "hello"
    assert web.requests[-1].url.host == OTHER


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (answer(status=403), "HTTP 403"),
        (answer(kind="application/zip"), "是文件"),
        (answer(b"<html><body></body></html>", kind="text/html"), "没有读到正文"),
        (answer(b"a" * 2000), "网页太大"),
        (answer(gzip.compress(b"a" * 2000), Content_Encoding="gzip"), "网页太大"),
        (answer(b"not packed", Content_Encoding="gzip"), "连不上"),
        (httpx2.ReadTimeout("slow"), "太慢"),
    ],
)
def test_a_page_that_cannot_be_had_says_why(web, monkeypatch, response, cause):
    monkeypatch.setattr(fetch, "MAX_PAGE_BYTES", 1000)
    with pytest.raises(Refusal, match=cause):
        web.fetch(response)


@pytest.mark.parametrize("url", ["", "example.com", "http://", "http://[::", "http://example.com:x/"])
def test_what_is_no_link_is_refused(web, url):
    with pytest.raises(Refusal, match="链接"):
        web.fetch(url=url)


def test_a_resolver_that_hangs_is_not_waited_for(web, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_SECONDS", 0.05)
    release = threading.Event()
    web.resolve = lambda name: release.wait(30) and []
    with pytest.raises(Refusal, match="太慢"):
        web.fetch()
    release.set()
