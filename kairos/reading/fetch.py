"""A public web page as readable text.

Each hop's name is resolved once, and the connection goes to the very address that was checked, so a name
that answers differently the second time gains nothing.
"""

import ipaddress
import socket
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kairos.deadline import within
from kairos.errors import Refusal
from kairos.text.patterns import regex

if TYPE_CHECKING:
    import httpx2

MAX_PAGE_BYTES = 10 * 2**20
MAX_SECONDS = 20.0
MAX_REDIRECTS = 5
_CONNECT_SECONDS = 5.0
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Kairos)",
    "Accept": "text/html,text/plain;q=0.9,*/*;q=0.1",
    "Accept-Encoding": "gzip",
    "Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8",
}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Clash's fake-ip DNS answers every name with one of these, and forwards a connection to it by that name.
_FAKE_IPS = ipaddress.ip_network("198.18.0.0/15")
# The resolver reads `198.18.1` and `0xc6.0x12.0.1` as addresses.
_ENDS_IN_A_NUMBER = regex(r"\.(?:\d+|0x[0-9a-f]*)\.?$")
_NOT_PUBLIC = "这个链接指向本机或内网，我只打开公网地址。"
_TOO_SLOW = "网页打开太慢，没等到。可以稍后再试，或者发截图。"

Resolver = Callable[[str], Sequence[str]]


@dataclass(frozen=True)
class Page:
    url: str
    """Where the redirects ended."""
    title: str
    text: str


def _addresses(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def fetch_page(
    url: str, *, resolve: Resolver = _addresses, transport: "httpx2.BaseTransport | None" = None
) -> Page:
    import httpx2

    deadline = time.monotonic() + MAX_SECONDS
    try:
        return within(MAX_SECONDS, lambda: _follow(httpx2.URL(url.strip()), resolve, transport, deadline))
    except (TimeoutError, httpx2.TimeoutException) as error:
        raise Refusal(_TOO_SLOW) from error
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise Refusal("链接的格式不对，请检查一下。") from error
    except (httpx2.HTTPError, OSError, zlib.error) as error:
        raise Refusal("网页连不上。请检查链接，或者稍后再试。") from error


def _follow(
    url: "httpx2.URL", resolve: Resolver, transport: "httpx2.BaseTransport | None", deadline: float
) -> Page:
    from kairos import network

    for _ in range(MAX_REDIRECTS + 1):
        if url.scheme not in ("http", "https") or not url.host:
            raise Refusal("只能打开 http 或 https 开头的链接。")
        # A new pool for each hop: two names on one address must each show their own certificate.
        with transport or network.Transport(direct=True) as hop:
            response = _get(hop, url, resolve, deadline)
            try:
                if not response.has_redirect_location:
                    return _page(str(url), response)
            finally:
                response.close()
        url = url.join(response.headers["Location"])
    raise Refusal("链接跳转的次数太多，没有打开。")


def _get(
    hop: "httpx2.BaseTransport", url: "httpx2.URL", resolve: Resolver, deadline: float
) -> "httpx2.Response":
    import httpx2

    name = url.raw_host.decode("ascii")
    failure: Exception = httpx2.ConnectError("no address")
    for address in _checked_addresses(name, resolve):
        left = _seconds_left(deadline)
        timeout = httpx2.Timeout(left, connect=min(left, _CONNECT_SECONDS))
        request = httpx2.Request(
            "GET",
            url.copy_with(host=address, userinfo=b""),
            headers=_HEADERS | {"Host": url.netloc.decode("ascii")},
            extensions={"sni_hostname": name, "timeout": timeout.as_dict()},
        )
        try:
            return hop.handle_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            failure = error
    raise failure


def _checked_addresses(host: str, resolve: Resolver) -> list[str]:
    try:
        addresses = [str(ipaddress.ip_address(host))]
    except ValueError:
        addresses = list(dict.fromkeys(resolve(host)))
    if not all(_is_public(each) or _stands_for_public_name(each, host) for each in addresses):
        raise Refusal(_NOT_PUBLIC)
    return addresses


def _stands_for_public_name(address: str, host: str) -> bool:
    """A fake address says nothing of where the name leads, so only the name itself can be judged."""
    from kairos import network

    is_public_name = not (network.is_local(host) or _ENDS_IN_A_NUMBER.search(host))
    return is_public_name and ipaddress.ip_address(address) in _FAKE_IPS


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            address = ipaddress.IPv4Address(address.packed[-4:])
        elif address.is_site_local:
            return False
        else:
            address = address.ipv4_mapped or address.sixtofour or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _page(url: str, response: "httpx2.Response") -> Page:
    if not response.is_success:
        raise Refusal(f"网页打不开（HTTP {response.status_code}）。如果要登录才能看，可以发截图。")
    kind = response.headers.get("Content-Type", "text/html").partition(";")[0].strip().lower()
    if not (kind.startswith("text/") or kind.endswith(("xml", "json"))):
        raise Refusal("链接指向的是文件，不是网页。请下载后把文件发给我。")
    body = _body(response)
    title = ""
    if "html" in kind:
        title, text = _article(body)
    else:
        text = body.decode(response.encoding or "utf-8", "replace").lstrip("\ufeff")
    if not text.strip():
        raise Refusal("网页里没有读到正文，可能要登录或运行脚本才显示。可以发截图。")
    return Page(url, title.strip(), text.strip())


def _body(response: "httpx2.Response") -> bytes:
    """Unpacked here, because httpx2 would inflate a whole chunk before its size could be checked."""
    is_packed = response.headers.get("Content-Encoding", "").lower() == "gzip"
    unpacker = zlib.decompressobj(wbits=31)
    body = bytearray()
    for chunk in response.iter_raw():
        body += unpacker.decompress(chunk, MAX_PAGE_BYTES + 1 - len(body)) if is_packed else chunk
        if max(len(body), response.num_bytes_downloaded) > MAX_PAGE_BYTES:
            raise Refusal(f"网页太大（上限 {MAX_PAGE_BYTES >> 20} MB），没有读。可以发截图。")
    return bytes(body)


def _article(html: bytes) -> tuple[str, str]:
    import trafilatura

    tree = trafilatura.load_html(html)
    if tree is None:
        return "", ""
    title = trafilatura.extract_metadata(tree, extensive=False).title or ""
    # WeChat serves its articles hidden and without paragraphs, and trafilatura finds nothing in them.
    if article := tree.xpath("//*[@id='js_content'][normalize-space()]"):
        for block in article[0].iter("section", "p", "br", "li", "tr", "h1", "h2", "h3", "h4"):
            block.tail = f"\n{block.tail or ''}"
        return title, "\n".join(filter(None, map(str.strip, article[0].text_content().splitlines())))
    return title, trafilatura.extract(tree, include_comments=False) or ""


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise Refusal(_TOO_SLOW)
    return left
