"""The page's socket. The web libraries load only when the first connection arrives."""

import errno
import selectors
import socket
import threading
from typing import TYPE_CHECKING

from loguru import logger

from kairos.config import Home, WebSettings
from kairos.errors import Refusal
from kairos.web.backend import Backend
from kairos.web.tokens import new_token, stored_token

if TYPE_CHECKING:
    from uvicorn import Server

    from kairos.web.gate import Gate

STOP_TIMEOUT = 0.3


class Page:
    """Listens from the moment it is built. Raises `Refusal` if it cannot."""

    def __init__(self, home: Home, settings: WebSettings, parts: Backend) -> None:
        self._backend = parts
        self._gate: Gate | None = None
        self.is_first_run = not (home.secrets / "page-token").exists()
        self._token = stored_token(home) or new_token(home)
        self._socket = _listen(_host(settings), settings.port)
        self._names = [_host_in_link(settings), *settings.names]
        self.link = _link(settings, self._socket.getsockname()[1], self._token)
        self._server: Server | None = None
        self._closed = False
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, name="page", daemon=True)
        self._thread.start()

    def show(self, backend: Backend) -> None:
        """Serve other parts from now on. A request in hand ends with the ones that it began with."""
        self._backend = backend
        if self._gate:
            self._gate.show(backend)

    def close(self) -> None:
        self._closed = True
        if self._server:
            self._server.should_exit = self._server.force_exit = True
        self._wake_writer.close()
        self._thread.join(STOP_TIMEOUT)

    @logger.catch(message="the page stopped")
    def _serve(self) -> None:
        with self._socket, self._wake_reader:
            with selectors.DefaultSelector() as selector:
                selector.register(self._socket, selectors.EVENT_READ)
                selector.register(self._wake_reader, selectors.EVENT_READ)
                selector.select()
            if not self._closed:
                self._server = self._build()
            if self._server and not self._closed:
                self._server.run([self._socket])

    def _build(self) -> "Server":
        from asyncio import get_running_loop

        from uvicorn import Config, Server

        from kairos.web.gate import Gate

        closing = self._wake_reader
        closing.setblocking(False)

        class QuietServer(Server):
            async def main_loop(self) -> None:
                """Uvicorn's own wakes ten times a second, to see whether it should exit."""
                await get_running_loop().sock_recv(closing, 1)

        self._gate = Gate(self._token, self._names)
        self._gate.show(self._backend)
        # No log of uvicorn's own: the login link holds the token.
        config = Config(
            self._gate,
            log_config=None,
            log_level="critical",
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
        )
        return QuietServer(config)


def stored_link(home: Home, settings: WebSettings) -> str:
    """The link that a daemon with these settings shows. It makes no token and opens no port."""
    if not settings.port:
        raise Refusal(
            "web.port 是 0，每次启动的端口都不同，链接只在 kairos run 的输出里。"
            "在 kairos.toml 的 [web] 里定一个端口（比如 port = 8642）再重启，就能在这里查到。"
        )
    if not (token := stored_token(home)):
        raise Refusal(f"{home.root} 还没有网页链接。先启动一次 Kairos（kairos run 或服务），再来查。")
    return _link(settings, settings.port, token)


def _link(settings: WebSettings, port: int, token: str) -> str:
    return f"http://{_host_in_link(settings)}:{port}/?token={token}"


def _host(settings: WebSettings) -> str:
    return settings.host.strip("[]") or "127.0.0.1"


def _host_in_link(settings: WebSettings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(_host(settings), _host(settings))
    return f"[{host}]" if ":" in host else host


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(
            host, port, socket.AF_INET6 if ":" in host else socket.AF_INET
        )[0]
        listening = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = {
            errno.EADDRINUSE: f"端口 {port} 被别的程序占用了，请把 web.port 换一个（0 表示任选）",
            errno.EACCES: f"没有权限使用端口 {port}，请把 web.port 换一个（0 表示任选）",
        }.get(getattr(error, "errno", 0), f"“{host}”不是这台机器的地址，请检查 web.host")
        raise Refusal(f"网页没有启动：{cause}。其余功能照常。") from error
    # Connections inherit it. Without it, each answer on a kept connection waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
