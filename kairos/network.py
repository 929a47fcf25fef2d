"""Builds every HTTP client, and decides which addresses go through the owner's proxy.

    with network.client() as http:
        response = deadline.within(10, lambda: http.get(url))

Importing this loads httpx2, so a module that start-up needs imports it inside a function.
"""

import ipaddress
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies

import httpx2
from socksio import SOCKSError

from kairos.deadline import stop_if_abandoned

# Long enough that a reply finds the connection of the last one open, and pays for no handshake.
_LIMITS = httpx2.Limits(keepalive_expiry=50)
_LOCAL_ENDINGS = (".localhost", ".localdomain", ".local", ".lan", ".home", ".home.arpa", ".internal")
# Clash writes `socks://`, which httpx2 does not know.
_PROXY_SCHEMES = {"": "http", "socks": "socks5"}


class TooLarge(httpx2.ReadError):
    """The answer passed the client's `max_bytes`."""


@dataclass(frozen=True)
class Proxy:
    address: str
    """Without the login, so it can be shown and logged."""
    login: tuple[str, str] | None = field(default=None, repr=False)


def client(*, direct: bool = False, max_bytes: float = math.inf, **options: Any) -> httpx2.Client:
    """Each request, a redirected one too, goes through `proxy_for` its address, unless `direct`."""
    return httpx2.Client(transport=Transport(direct=direct, max_bytes=max_bytes), trust_env=False, **options)


def proxy_for(url: str | httpx2.URL) -> Proxy | None:
    """From the environment, or else the system's settings. The local network is always reached directly."""
    url = httpx2.URL(url)
    settings = getproxies()
    setting = (settings.get(url.scheme) or settings.get("all") or "").strip()
    exceptions = settings.get("no", "").replace(",", " ").lower().split()
    if not setting or is_local(url.host) or any(_matches(url, each) for each in exceptions):
        return None
    return _read_proxy(setting)


def proxy_advice(url: str) -> str:
    """A sentence for the owner when a request to `url` has failed, or nothing if no proxy took part."""
    proxy = proxy_for(url)
    return f"请求走的是代理 {proxy.address}，请检查它是否可用（支持 http 和 socks5）。" if proxy else ""


def respell_proxy_variables() -> None:
    """For a library that reads them itself. With `socks5h` the proxy resolves names, as for httpx2."""
    for name, setting in list(os.environ.items()):
        if name.lower().endswith("_proxy") and setting.startswith("socks://"):
            os.environ[name] = setting.replace("socks", "socks5h", 1)


def is_local(host: str) -> bool:
    """Whether the address or the name itself says that it is this machine or its network."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        name = host.lower().rstrip(".")
        return "." not in name or name.endswith(_LOCAL_ENDINGS)


@cache
def trusted() -> SSLContext:
    """The trusted certificates, loaded once: each load takes about 40 ms and 2 MB."""
    return httpx2.create_ssl_context()


class Transport(httpx2.BaseTransport):
    """Keeps a connection pool for each route, and stops reading an answer that nobody waits for."""

    def __init__(self, *, direct: bool = False, max_bytes: float = math.inf) -> None:
        self._direct = direct
        self._max_bytes = max_bytes
        self._pools: dict[Proxy | None, httpx2.HTTPTransport] = {}

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        stop_if_abandoned()
        proxy = None if self._direct else proxy_for(request.url)
        pool = self._pools.get(proxy) or self._pools.setdefault(proxy, _pool(proxy))
        try:
            response = pool.handle_request(request)
        except SOCKSError as error:  # httpx2 lets it through when the proxy speaks another protocol
            raise httpx2.ProxyError(str(error)) from None
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _Body(response.stream, self._max_bytes)
        return response

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()


class _Body(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, max_bytes: float) -> None:
        self._stream = stream
        self._max_bytes = max_bytes

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            stop_if_abandoned()
            size += len(chunk)
            if size > self._max_bytes:
                raise TooLarge(f"over {self._max_bytes} bytes")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _pool(proxy: Proxy | None) -> httpx2.HTTPTransport:
    try:
        route = httpx2.Proxy(proxy.address, auth=proxy.login) if proxy else None
    except (ValueError, httpx2.InvalidURL) as error:
        raise httpx2.ProxyError(str(error)) from None
    return httpx2.HTTPTransport(verify=trusted(), limits=_LIMITS, proxy=route)


def _read_proxy(setting: str) -> Proxy:
    """Split by hand: a URL parser cuts a password at a bare `#` or `/`, and quotes it in its error."""
    scheme, rest = setting.split("://", 1) if "://" in setting else ("", setting)
    scheme = _PROXY_SCHEMES.get(scheme.lower(), scheme.lower())
    login, _, host = rest.rpartition("@")
    user, _, password = login.partition(":")
    return Proxy(f"{scheme}://{host.rstrip('/')}", (unquote(user), unquote(password)) if login else None)


def _matches(url: httpx2.URL, exception: str) -> bool:
    """One entry of `NO_PROXY`: `*`, or a host or domain with or without a port."""
    domain = exception.rpartition("://")[2].strip("*./")
    port = url.port or (443 if url.scheme == "https" else 80)
    return exception == "*" or any(
        f".{each}".endswith(f".{domain}") for each in (url.host, f"{url.host}:{port}")
    )
