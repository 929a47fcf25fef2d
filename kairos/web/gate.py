"""Every request passes here first: Host, then the token, then Origin for a change."""

import hashlib
import hmac
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kairos.web.error_pages import refusal

YEAR = 365 * 24 * 3600
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    # A page on another port is the same site, and so its <img> would carry the cookie.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, site: ASGIApp, token: str, names: Iterable[str]) -> None:
        self._site = site
        self._token = token
        self._names = (_LOOPBACK | set(map(_host_name, names))) - {""}
        # Cookies ignore ports, so two homes on one machine need a name each.
        self._cookie = f"kairos-{hashlib.sha256(token.encode()).hexdigest()[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = self._own_answer(Request(scope)) or self._site
        await answer(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """None lets the request in."""
        host = request.headers.get("host", "")
        if _host_name(host) not in self._names:
            return refusal(
                request, "不能用这个地址打开。要允许它，请把它加进 kairos.toml 的 web.names。", 421
            )
        if request.method == "GET" and self._is_token(request.query_params.get("token", "")):
            welcome = RedirectResponse("/", 303)
            # Strict would drop the cookie when the link is followed from another site.
            welcome.set_cookie(self._cookie, self._token, YEAR, httponly=True, samesite="lax")
            return welcome
        if not self._is_token(request.cookies.get(self._cookie, "")):
            return refusal(request, "还没有登录。请打开 kairos run 启动时显示的那条链接。", 401)
        is_own = request.headers.get("origin") in (f"http://{host}", f"https://{host}")
        if request.method not in ("GET", "HEAD") and not is_own:
            return refusal(request, "这个请求不是从 Kairos 的网页发出的，没有改动。", 403)
        return None

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self._token.encode())


def _host_name(address: str) -> str:
    """Of a Host header or a setting, which may have a scheme, a port and capitals."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""
