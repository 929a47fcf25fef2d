"""Proxies and fake-ip DNS. Every connection ends at a loopback server of the test's own."""

import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from kairos import network
from kairos.channels.ilink import api
from kairos.channels.push import Push
from kairos.config import IlinkSettings
from kairos.errors import Refusal
from kairos.reading import fetch
from tests.daemon import configure, kairos
from tests.servers.model import Drip
from tests.servers.proxy import ProxyServer
from tests.servers.push import PushServer

PROVIDER = "http://api.provider.example/v1"
PASSWORD = "s3#cr/et"
FAKE_IP = "198.19.0.7"


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The resolver: what it answers for each name. A connection to `FAKE_IP` arrives on loopback."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    known = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1", FAKE_IP: "127.0.0.1"}
    real = socket.getaddrinfo

    def look_up(host, port, *more, **options):
        if host not in known:
            raise socket.gaierror(host)
        return real(known[host], port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.fixture
def proxy(model):
    with ProxyServer(model.server_port) as server:
        yield server


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("ALL_PROXY", "socks5://"), ("all_proxy", "socks://"), ("HTTP_PROXY", "http://"), ("http_proxy", "")],
)
def test_a_provider_is_asked_through_the_proxy_and_wechat_directly(
    assistant, model, wechat, proxy, names, monkeypatch, variable, scheme
):
    proxy.login = f"me:{PASSWORD}"
    monkeypatch.setenv(variable, f"{scheme}{proxy.login}@{proxy.address}/")
    assert assistant.start(model=model.section() | {"base_url": PROVIDER}).ask("在吗") == "好的。"
    names["ilink.wechat.example"] = "127.0.0.1"
    named = wechat.section()["base_url"].replace("127.0.0.1", "ilink.wechat.example")
    assert api.Api(IlinkSettings(base_url=named)).new_qr()["qrcode"]
    assert set(proxy.hosts) == {"api.provider.example"}


def test_a_proxy_in_the_env_file_is_used_unless_the_environment_has_its_own(home, model, proxy, monkeypatch):
    # It counts as public, and without the proxy it would still end on this machine.
    configure(home, model=model.section() | {"base_url": "http://127.1:1/v1"})
    home.env.write_bytes(f"\ufeffexport http_proxy='http://{proxy.address}'\r\n".encode())
    assert "好的。" in kairos(home, "chat", typed="在吗\n").stdout
    home.env.write_text("http_proxy=http://127.0.0.1:1", "utf-8")
    monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.address}")
    assert "好的。" in kairos(home, "chat", typed="还在吗\n").stdout


def test_chat_reaches_a_local_model_directly_under_any_proxy(home, model, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks://{proxy.address}")
    monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.address}")
    configure(home, model=model.section())
    done = kairos(home, "chat", typed="在吗\n")
    assert (done.returncode, "好的。" in done.stdout, proxy.hosts) == (0, True, [])


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_direct"),
    [
        *((f"http://{host}:11434", "", True) for host in ("[::1]", "192.168.1.9", "100.64.0.3", "ollama")),
        ("http://Studio.local.:1234", "", True),
        ("https://api.provider.example", "", False),
        ("https://api.provider.example", "localhost, *", True),
        ("https://api.provider.example", "::1,10.0.0.0/8, .Provider.example", True),
        ("https://api.provider.example", "*.provider.example", True),
        ("https://api.provider.example", "https://api.provider.example:443", True),
        ("https://api.provider.example", "vider.example,provider.example:8443,,", False),
    ],
)
def test_the_local_network_and_what_no_proxy_lists_go_direct(monkeypatch, url, no_proxy, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:7890")
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:7891")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert network.proxy_for(url) == (None if is_direct else network.Proxy("http://127.0.0.1:7890"))


@pytest.mark.parametrize(
    ("scheme", "hangs_up"), [("socks5", False), ("socks5", True), ("http", False), ("socks4", False)]
)
def test_a_failure_names_the_proxy_but_never_its_password(
    assistant, model, proxy, home, monkeypatch, scheme, hangs_up
):
    monkeypatch.setattr("kairos.agent.model_errors.FIRST_PAUSE", 0.01)
    proxy.login, proxy.hangs_up = "me:another", hangs_up
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:{PASSWORD}@{proxy.address}")
    told = assistant.start(model=model.section() | {"base_url": PROVIDER}).ask("在吗")
    assert f"代理 {scheme}://{proxy.address}" in told
    status = assistant.ask("/status")
    assert f"代理 {scheme}://{proxy.address}" in status
    assert "s3" not in told + status + (home.logs / "kairos.log").read_text("utf-8")
    monkeypatch.setenv("ALL_PROXY", f"socks5://me:another@{proxy.address}")
    proxy.hangs_up = False
    assistant.hears("好的。")


@pytest.mark.parametrize("scheme", ["socks", "socks5"])
def test_the_second_route_works_under_a_socks_proxy(monkeypatch, scheme):
    with PushServer() as receiver, ProxyServer(receiver.server_port) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.address}")
        assert Push(receiver.url).send("吃药")
    assert receiver.texts == ["吃药"]


class _Site(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.hosts.append(self.headers["Host"].partition(":")[0])
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write("桂花拿铁".encode())
        try:
            while self.server.drip and not self.server.drip.hung_up.wait(self.server.drip.interval):
                self.wfile.write(self.server.drip.piece.encode())
        except ConnectionError:
            self.server.drip.hung_up.set()


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as server:
        server.hosts, server.drip = [], None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def fetch_under_clash(site, host):
    return fetch.fetch_page(f"http://{host}:{site.server_port}/", resolve=lambda name: [FAKE_IP])


def test_a_link_is_read_under_fake_ip_dns(site, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks://{proxy.address}")
    assert fetch_under_clash(site, "news.example.com").text == "桂花拿铁"
    assert site.hosts == ["news.example.com"]


@pytest.mark.parametrize(
    "host",
    [
        *(FAKE_IP, f"{FAKE_IP}.", "198.19.7", "3323133959", "0xc6.0x13.0.0x7", f"[::ffff:{FAKE_IP}]"),
        *("localhost", "router", "nas.lan", "printer.local.", "wiki.corp.internal", "a.localhost"),
    ],
)
def test_fake_ip_dns_opens_neither_a_literal_address_nor_a_local_name(site, host):
    with pytest.raises(Refusal, match="公网"):
        fetch_under_clash(site, host)
    assert not site.hosts


def test_a_private_address_beside_a_fake_one_is_still_refused():
    unused = httpx2.MockTransport(lambda request: pytest.fail("connected"))
    with pytest.raises(Refusal, match="公网"):
        fetch.fetch_page("http://example.com/", resolve=lambda name: [FAKE_IP, "10.0.0.1"], transport=unused)


def test_a_page_that_never_ends_is_hung_up_on(site, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_SECONDS", 0.5)
    site.drip = Drip()
    with pytest.raises(Refusal, match="太慢"):
        fetch_under_clash(site, "example.com")
    assert site.drip.hung_up.wait(10)
