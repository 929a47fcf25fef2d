"""Every request passes here first: Host, then who is asking, then Origin for a change.

A browser sends a cookie to every port of a host, so its cookie opens next to nothing. The page's scripts
send the token in a header (`static/enter.js`), and a new route needs that header unless it is listed here.
"""

import hashlib
import hmac
from collections.abc import Iterable
from urllib.parse import urlsplit

from anyio import to_thread
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kairos.errors import Refusal
from kairos.text.patterns import regex
from kairos.web.backend import Backend
from kairos.web.error_pages import HEAD, refusal
from kairos.web.rendering import STATIC, YEAR
from kairos.web.settings import landing
from kairos.web.site import site

HEADER = "X-Kairos-Token"
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
# An <img> cannot send a header. Its address holds `?v=` and the start of the item's SHA-256 instead.
_PICTURE = regex(r"/(?:items|bills)/([0-9]{1,17})/(?:thumbnail|picture|preview)")
_SHORTEST_DIGEST = 8
_LOG_IN = "还没有登录，或者链接已经换了。运行 kairos page，打开它给出的链接（kairos run 启动时也会显示）。"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    # The conversation's pictures are fetched with the token, and then shown from a blob.
    "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    # A page on another port is the same site, and so its <img> would carry the cookie.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, token: str, names: Iterable[str]) -> None:
        self._token = token
        self._cookie = hmac.new(token.encode(), b"cookie", hashlib.sha256).hexdigest()
        # Cookies ignore ports, so two homes on one machine need a name each.
        self._cookie_name = f"kairos-{hashlib.sha256(self._cookie.encode()).hexdigest()[:8]}"
        self._names = (_LOOPBACK | set(map(_host_name, names))) - {""}

    def show(self, backend: Backend) -> None:
        self._backend = backend
        self._site = site(backend)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = await self._answer(Request(scope))
        await answer(scope, receive, send_with_headers)

    async def _answer(self, request: Request) -> ASGIApp:
        if _host_name(request.headers.get("host", "")) not in self._names:
            return refusal(
                request, "不能用这个地址打开。要允许它，请把它加进 kairos.toml 的 web.names。", 421
            )
        has_cookie = _same(request.cookies.get(self._cookie_name, ""), self._cookie)
        if has_cookie and await self._is_for_a_tag(request):
            return self._site
        if not _is_window(request):
            if _same(request.headers.get(HEADER, ""), self._token):
                return _foreign_change(request) or self._site
            return refusal(request, f"{_LOG_IN}脚本请把链接里的 token 放在 {HEADER} 头里。", 401)
        if _same(request.query_params.get("token", ""), self._token):
            answer = _entrance(await to_thread.run_sync(landing, self._backend))
            # Strict would drop the cookie when the link is followed from another site.
            answer.set_cookie(self._cookie_name, self._cookie, YEAR, httponly=True, samesite="lax")
            return answer
        return _entrance() if has_cookie else refusal(request, _LOG_IN, 401)

    async def _is_for_a_tag(self, request: Request) -> bool:
        """Whether it asks for a script, a style sheet, or a picture by an address that the page gave out."""
        path, digest = request.scope["path"], request.query_params.get("v", "")
        if request.method not in ("GET", "HEAD"):
            return False
        if not (picture := _PICTURE.fullmatch(path)) or len(digest) < _SHORTEST_DIGEST:
            return bool(path.startswith("/static/"))
        try:
            item = await to_thread.run_sync(self._backend.archive.get, int(picture[1]))
        except Refusal:
            return False
        return _same(digest, item.sha256[: len(digest)])


def _is_window(request: Request) -> bool:
    """Browsers accept XHTML when they navigate, and only then. HTTP libraries do not ask for it."""
    return request.method == "GET" and "application/xhtml+xml" in request.headers.get("accept", "")


def _entrance(then_go_to: str = "") -> Response:
    return HTMLResponse(f'{HEAD}<script src="{STATIC}/enter.js" data-next="{then_go_to}"></script>')


def _foreign_change(request: Request) -> Response | None:
    host = request.headers["host"]
    if request.method in ("GET", "HEAD") or request.headers.get("origin") in (
        f"http://{host}",
        f"https://{host}",
    ):
        return None
    return refusal(request, "这个请求不是从 Kairos 的网页发出的，没有改动。", 403)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _host_name(address: str) -> str:
    """Of a Host header or a setting, which may have a scheme, a port and capitals."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""
