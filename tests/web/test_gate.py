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

VALUES = {"number": "1", "verb": "add", "digest": "0", "name": "frame.css"}
NOTHING_TO_GIVE = ("/chat/files/1", "/bills/pack")
WINDOW = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
OLD_TOKEN = "0123456789abcdef" * 2
OLD_COOKIE = f"kairos-{hashlib.sha256(OLD_TOKEN.encode()).hexdigest()[:8]}"


def every_route():
    routes = routes_of(None).routes
    return [(method, route.path.format(**VALUES)) for route in routes for method in sorted(route.methods)]


def get(url, **options):
    return httpx2.get(url, trust_env=False, timeout=30, **options)


def upgraded(site):
    """Restarts on the secrets as 0.1.0 left them. Returns the page's address and the new link."""
    (site.app.home.secrets / "page-token").write_text(OLD_TOKEN, encoding="utf-8")
    (site.app.home.secrets / "page-token-programs").unlink()
    link = site.assistant.restart().app.open_page()
    return link.partition("/?")[0], link


def test_every_route_gives_nothing_without_the_token(site):
    site.file(screenshot("secret"))
    [cookie] = site.client.cookies.keys()
    before = site.app.archive.marker(), site.app.owner.journal.latest()
    refusal = get(site.url).text
    form = {
        "ids": "1",
        "category": "照片",
        "text": "明天九点 开会",
        "title": "改",
        "note": "改",
        "entry": "1",
    }
    wrong = [{}, {cookie: ""}, {cookie: site.token[:-1]}, {cookie: site.token + "0"}]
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


def test_the_token_of_the_release_keeps_its_routes_and_gains_nothing(site):
    site.file(screenshot("plain"))
    secret = site.app.archive.memos.save("家里 WiFi 密码 hunter2024", key="a").items[0]
    site.assistant.wechat.auto_confirm = False
    (site.app.home.secrets / "ilink-login.json").unlink()
    url, link = upgraded(site)
    assert OLD_TOKEN not in link
    with httpx2.Client(base_url=url, trust_env=False, headers={"Origin": url, HEADER: OLD_TOKEN}) as program:
        assert program.get("/", params={"token": OLD_TOKEN}).status_code == 303
        assert dict(program.cookies) == {OLD_COOKIE: OLD_TOKEN}
        assert "买猫粮" in program.post("/todos/add", data={"text": "买猫粮"}).json()["receipt"]
        another_port = {"Origin": "http://127.0.0.1:1"}
        assert program.post("/archive/delete", data={"ids": 1}, headers=another_port).status_code == 403

        owner = {HEADER: link.partition("=")[2]}
        until(lambda: 'class="code"' in program.get("/status", headers=owner).text)
        assert 'class="code"' not in program.get("/status").text
        for path in (f"/items/{secret}", f"/items/{secret}/original", "/archive/cards?q=WiFi"):
            assert "hunter2024" in program.get(path, headers=owner).text, path
            assert "hunter2024" not in program.get(path).text, path


def test_a_browser_is_told_when_its_login_is_old_or_incomplete(site, page):
    url, link = upgraded(site)
    page.context.add_cookies([{"name": OLD_COOKIE, "value": OLD_TOKEN, "url": url}])
    page.goto(url)
    expect(page.get_by_text("升级后换了登录链接")).to_be_visible()
    assert page.context.cookies() == []
    page.goto(link)
    page.get_by_role("link", name="记忆").click()
    expect(page).to_have_title("记忆 · Kairos")
    assert link.partition("=")[2] not in str(page.context.cookies())
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_text("登录信息不全")).to_be_visible()


def test_the_link_gives_a_program_a_cookie_and_each_answer_has_the_content_policy(site):
    answer = get(site.link)
    assert (answer.status_code, answer.headers["location"]) == (303, "/")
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
        assert get(site.link, headers={"Host": host}).status_code == 303, host
    for host in ("elsewhere.example", "localhost.elsewhere.example", "127.0.0.1.example:80", "[", ""):
        assert get(site.link, headers={"Host": host}).status_code in (400, 421), host
    assert "web.names" in get(site.link, headers={"Host": "elsewhere.example"}).text


def test_the_token_is_private_outlives_a_restart_and_is_replaced_when_emptied(site, home):
    path = home.secrets / "page-token"
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600
    assert site.assistant.restart().app.open_page().endswith(f"={site.token}")
    path.write_text("\n", encoding="utf-8")
    link = site.assistant.restart().app.open_page()
    assert get(link).status_code == 303
    assert get(link.partition("=")[0] + f"={site.token}").status_code == 401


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


def test_run_prints_the_link_and_loads_the_web_libraries_only_when_it_is_followed(home, wechat):
    wechat.log_in(home)
    configure(home, ilink=wechat.section())
    with Daemon(home, {"PYTHONPROFILEIMPORTTIME": "1"}) as daemon:
        link = until(lambda: re.search(r"http://127\.0\.0\.1:\d+/\?token=(\w+)", daemon.output))
        libraries = re.compile(r"\| +(starlette|uvicorn|jinja2)\b")
        assert not libraries.search(daemon.output)
        with httpx2.Client(trust_env=False, follow_redirects=True, timeout=30) as client:
            assert "Kairos" in client.get(link[0]).text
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
