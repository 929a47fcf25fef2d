"""Every request passes here first: Host, then who is asking, then Origin for a change.

A browser sends a cookie to every port of a host, so its cookie opens next to nothing. The page's scripts
send the token in a header (`static/enter.js`), and a new route needs that header unless it is listed here.
"""

import hashlib
import hmac
import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from anyio import to_thread
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kairos.errors import Refusal
from kairos.web.backend import Backend
from kairos.web.error_pages import HEAD, refusal
from kairos.web.rendering import STATIC, YEAR
from kairos.web.settings import landing
from kairos.web.site import site
from kairos.web.tokens import Tokens

HEADER = "X-Kairos-Token"
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
# An <img> cannot send a header. Its address holds `?v=` and the start of the item's SHA-256 instead.
_PICTURE = re.compile(r"/(?:items|bills)/([0-9]{1,17})/(?:thumbnail|picture|preview)")
_SHORTEST_DIGEST = 8
_ROUTES_OF_0_1_0 = re.compile(
    r"/(agenda|status|undo|memory(/(add|erase|revise))?|(reminders|todos)/[^/]+|static/.+"
    r"|archive/(cards|news|add|delete|move|restore)|items/[^/]+(/(original|picture|thumbnail|note|title))?)?"
)
_LOG_IN = "请打开 kairos run 启动时显示的那条链接。找不到了，就运行 kairos page 再看一次。"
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
    def __init__(self, tokens: Tokens, names: Iterable[str]) -> None:
        self._tokens = tokens
        self._names = (_LOOPBACK | set(map(_host_name, names))) - {""}

    def show(self, backend: Backend) -> None:
        self._backend = backend
        self._site = site(backend)
        self._site_for_programs = site(replace(backend, by_cookie=True))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = await self._answer(Request(scope))
        await answer(scope, receive, send_with_headers)

    async def _answer(self, request: Request) -> ASGIApp:
        tokens, host = self._tokens, request.headers.get("host", "")
        if _host_name(host) not in self._names:
            return refusal(
                request, "不能用这个地址打开。要允许它，请把它加进 kairos.toml 的 web.names。", 421
            )
        in_link = request.query_params.get("token", "") if request.method == "GET" else ""
        if _is_window(request):
            return await self._answer_window(request, in_link)
        if _same(in_link, tokens.owner) or _same(in_link, tokens.programs):
            return _with_cookie(RedirectResponse("/", 303), tokens.programs)
        if _same(request.headers.get(HEADER, ""), tokens.owner):
            return _foreign_change(request) or self._site
        is_program = _has_cookie(request, tokens.programs) or _has_cookie(request, tokens.owner)
        if is_program and _ROUTES_OF_0_1_0.fullmatch(request.scope["path"]):
            return _foreign_change(request) or self._site_for_programs
        if _has_cookie(request, tokens.browsers) and await self._is_for_a_tag(request):
            return self._site
        if is_program:
            return refusal(
                request, f"只凭 cookie 不能用这个地址。请在 {HEADER} 头里带上链接里的 token。", 401
            )
        return refusal(request, f"还没有登录。{_LOG_IN}", 401)

    async def _answer_window(self, request: Request, in_link: str) -> ASGIApp:
        tokens = self._tokens
        has_old_cookie = _has_cookie(request, tokens.programs)
        if _same(in_link, tokens.owner):
            first_tab = await to_thread.run_sync(landing, self._backend)
            answer = _with_cookie(_entrance(first_tab), tokens.browsers)
        elif _has_cookie(request, tokens.browsers):
            if await self._is_for_a_tag(request):
                return self._site
            answer = _entrance()
        elif has_old_cookie or _same(in_link, tokens.programs):
            answer = refusal(request, f"Kairos 升级后换了登录链接，旧的不能再用。{_LOG_IN}", 401)
        else:
            answer = refusal(request, f"还没有登录。{_LOG_IN}", 401)
        if has_old_cookie:
            answer.delete_cookie(_cookie_name(tokens.programs))
        return answer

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


def _cookie_name(value: str) -> str:
    """Cookies ignore ports, so two homes on one machine need a name each."""
    return f"kairos-{hashlib.sha256(value.encode()).hexdigest()[:8]}"


def _with_cookie(response: Response, value: str) -> Response:
    # Strict would drop the cookie when the link is followed from another site.
    response.set_cookie(_cookie_name(value), value, YEAR, httponly=True, samesite="lax")
    return response


def _has_cookie(request: Request, value: str) -> bool:
    return _same(request.cookies.get(_cookie_name(value), ""), value)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _host_name(address: str) -> str:
    """Of a Host header or a setting, which may have a scheme, a port and capitals."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""
