"""Who gets in, and how the page starts and stops."""

import hashlib
import re
import socket
import stat
import sys

import httpx2
import pytest
from playwright.sync_api import expect

from kairos.errors import Refusal
from kairos.web.gate import HEADER
from kairos.web.site import site as routes_of
from tests.daemon import Daemon, configure
from tests.pictures import screenshot
from tests.waiting import until

VALUES = {"id": "1", "verb": "add", "digest": "0", "name": "frame.css"}
NOTHING_TO_GIVE = ("/chat/files/1", "/bills/pack")
WINDOW = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
OLD_TOKEN = "0123456789abcdef" * 2
OLD_COOKIE = f"kairos-{hashlib.sha256(OLD_TOKEN.encode()).hexdigest()[:8]}"


def every_route():
    routes = routes_of(None).routes
    return [(method, route.path.format(**VALUES)) for route in routes for method in sorted(route.methods)]


def get(url, **options):
    return httpx2.get(url, trust_env=False, timeout=30, **options)


def upgraded(site, files):
    """Restarts on the secrets as an earlier release left them. Returns the page's address and its link."""
    (site.app.home.secrets / "page-token-mark").unlink()
    for name, token in files.items():
        (site.app.home.secrets / name).write_text(token, encoding="utf-8")
    link = site.assistant.restart().app.open_page()
    return link.partition("/?")[0], link


def test_every_route_gives_nothing_without_the_token(site):
    site.file(screenshot("secret"))
    [cookie] = get(site.link, headers=WINDOW).cookies.keys()
    before = site.app.archive.catalog.version(), site.app.owner.journal.latest()
    refusal = get(site.url).text
    form = {
        "ids": "1",
        "category": "照片",
        "text": "明天九点 开会",
        "title": "改",
        "note": "改",
        "entry": "1",
    }
    wrong = [{}, {cookie: ""}, {cookie: site.token}]
    with httpx2.Client(base_url=site.url, trust_env=False, params={"token": "钥匙"}) as stranger:
        for method, path in [*every_route(), ("GET", "/no/such/route"), ("GET", "/memory/")]:
            for cookies in wrong:
                headers = {"Origin": site.url, "Cookie": "".join(f"{k}={v}" for k, v in cookies.items())}
                answer = stranger.request(
                    method, path, headers=headers, data=form if method == "POST" else None
                )
                assert answer.status_code == 401, (method, path)
                assert answer.text == ("" if method == "HEAD" else refusal)
                assert "set-cookie" not in answer.headers
    assert site.app.owner.journal.latest() == before[1]
    for method, path in every_route():
        if method == "GET":
            answer = site.client.get(path, params={"marker": before[0]}, headers={HEADER: site.token})
            assert answer.status_code == (400 if path in NOTHING_TO_GIVE else 200), path


def test_a_browsers_cookie_alone_gives_only_static_files_and_pictures_whose_address_is_known(site):
    digest = site.app.archive.get(site.file(screenshot("secret"))).sha256
    with httpx2.Client(base_url=site.url, trust_env=False, headers={"Origin": site.url}) as other_port:
        other_port.get(site.link, headers=WINDOW)
        [cookie] = other_port.cookies.values()
        empty = other_port.get("/", headers=WINDOW).text
        assert site.token not in cookie + empty and "存档" not in empty
        for method, path in every_route():
            if not path.startswith("/static/"):
                answer = other_port.request(method, path, params={"token": cookie}, headers={HEADER: cookie})
                assert answer.status_code == 401, (method, path)
                assert method != "GET" or other_port.get(path, headers=WINDOW).text == empty
        given = (digest[:12], digest[:7], "0" * 12, "钥匙" * 4)
        answers = [other_port.get("/items/1/thumbnail", params={"v": each}).status_code for each in given]
        assert answers == [200, 401, 401, 401]
        assert other_port.get("/items/1/original", params={"v": digest}).status_code == 401


@pytest.mark.parametrize("later", [None, OLD_TOKEN, "f" * 32], ids=["0.1.0", "half upgraded", "0.2.0"])
def test_the_token_that_was_once_a_cookie_opens_nothing_and_a_later_link_still_works(site, later):
    files = {"page-token": later, "page-token-programs": OLD_TOKEN} if later else {"page-token": OLD_TOKEN}
    url, link = upgraded(site, files)
    token = link.partition("=")[2]
    assert token != OLD_TOKEN and (token == later) == (later == "f" * 32)
    assert get(url, headers={HEADER: token}).status_code == 200
    old = {"headers": {"Origin": url, HEADER: OLD_TOKEN}, "cookies": {OLD_COOKIE: OLD_TOKEN}}
    with httpx2.Client(base_url=url, trust_env=False, params={"token": OLD_TOKEN}, **old) as program:
        assert {program.request(*route).status_code for route in every_route()} == {401}
        assert program.get("/", headers=WINDOW).status_code == 401
    assert site.assistant.restart().app.open_page().endswith(token)


def test_a_browser_is_told_when_its_login_is_old_or_incomplete(site, page):
    url, link = upgraded(site, {"page-token": OLD_TOKEN})
    page.context.add_cookies([{"name": OLD_COOKIE, "value": OLD_TOKEN, "url": url}])
    page.goto(url)
    expect(page.get_by_text("链接已经换了")).to_be_visible()
    page.goto(link)
    page.get_by_role("link", name="记忆").click()
    expect(page).to_have_title("记忆 · Kairos")
    assert link.partition("=")[2] not in str(page.context.cookies())
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_text("登录信息不全")).to_be_visible()


def test_only_a_browser_gets_a_cookie_and_each_answer_has_the_content_policy(site):
    assert HEADER in get(site.link).text and not get(site.link).cookies
    answer = get(site.link, headers=WINDOW)
    assert "HttpOnly" in answer.headers["set-cookie"] and "SameSite=lax" in answer.headers["set-cookie"]
    headers = site.client.get("/").headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cross-origin-resource-policy"] == "same-origin"


def test_no_change_is_taken_from_another_origin_not_even_another_port(site):
    number = site.file("正文")
    del site.client.headers["Origin"]
    for origin in (None, "null", "http://127.0.0.1:1", f"{site.url}0", "https://elsewhere.example"):
        for method, path in every_route():
            if method == "POST":
                headers = {HEADER: site.token} | ({"Origin": origin} if origin else {})
                assert site.client.post(path, data={"ids": number}, headers=headers).status_code == 403
    assert not site.app.archive.get(number).deleted_at


def test_only_loopback_and_the_names_in_the_settings_are_answered(site):
    for host in ("localhost:8642", "[::1]:8642", "127.0.0.1", "nas.example:8642", "NAS.example"):
        assert get(site.link, headers=WINDOW | {"Host": host}).status_code == 200, host
    for host in ("elsewhere.example", "localhost.elsewhere.example", "127.0.0.1.example:80", "[", ""):
        assert get(site.link, headers={"Host": host}).status_code in (400, 421), host
    assert "web.names" in get(site.link, headers={"Host": "elsewhere.example"}).text


def test_the_token_is_private_outlives_a_restart_and_is_replaced_when_emptied(site, home):
    path = home.secrets / "page-token"
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600
    assert site.assistant.restart().app.open_page().endswith(f"={site.token}")
    path.write_text("\n", encoding="utf-8")
    link = site.assistant.restart().app.open_page()
    assert get(link, headers=WINDOW).status_code == 200
    assert get(link.partition("=")[0] + f"={site.token}", headers=WINDOW).status_code == 401


def test_closing_frees_the_port_whether_or_not_the_page_was_opened(site):
    def is_free(link):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", httpx2.URL(link).port)) != 0

    links = [site.link, site.app.open_page()]
    site.assistant.close()
    until(lambda: all(map(is_free, links)))


def test_a_host_that_is_not_this_machines_is_named(assistant):
    with pytest.raises(Refusal, match=r"web\.host"):
        assistant.start(web={"host": "not..a..host", "port": 0}).app.open_page()


@pytest.mark.usefixtures("cold_start")
def test_run_prints_the_link_and_loads_the_web_libraries_only_when_it_is_followed(home, wechat):
    wechat.log_in(home)
    configure(home, ilink=wechat.section())
    with Daemon(home, {"PYTHONPROFILEIMPORTTIME": "1"}) as daemon:
        link = until(lambda: re.search(r"http://127\.0\.0\.1:\d+/\?token=(\w+)", daemon.output))
        libraries = re.compile(r"\| +(starlette|uvicorn|jinja2)\b")
        assert not libraries.search(daemon.output)
        assert "存档" in get(link[0], headers={HEADER: link[1]}).text
        assert set(libraries.findall(daemon.output)) == {"starlette", "uvicorn", "jinja2"}
        assert daemon.stop() == 0 or sys.platform == "win32"
        assert daemon.output.count(link[1]) == 1
    assert not any(link[1] in log.read_text("utf-8") for log in home.logs.iterdir())


def test_a_taken_port_is_named_and_the_daemon_carries_on(home, wechat):
    wechat.log_in(home)
    configure(home, ilink=wechat.section())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Daemon(home, {"KAIROS_WEB__PORT": str(port)}) as daemon:
            assert f"端口 {port} 被别的程序占用" in daemon.output
            wechat.say("/status")
            until(lambda: any("已连接" in text for text in wechat.texts))
