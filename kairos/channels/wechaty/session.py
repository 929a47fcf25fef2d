"""Staying connected to the gateway, and what it last said about the login."""

import queue
import threading
from collections.abc import Generator
from typing import TYPE_CHECKING

from loguru import logger

from kairos.backoff import Backoff
from kairos.channels.wechaty.address import Address
from kairos.channels.wechaty.events import Busy, Denied, Failed, GatewayEvent, Kind
from kairos.gateway.channel import Link

if TYPE_CHECKING:
    from kairos.channels.wechaty.wire import Wire

POLL_INTERVAL = 0.2
ONLINE_POLL_INTERVAL = 0.5
"""Short enough for the daemon's stop, which waits 0.7 s."""
PAUSES = (0.2, 0.5, 1.0, 1.0, 2.0, 2.0, 5.0)
CONNECTING = Link("offline", hint="正在连接 Wechaty 网关。")
LOGGED_OUT = Link("login", hint="微信还没登录，正在等网关给出二维码。")
CUT_OFF = Link("offline", hint="Wechaty 网关连不上微信，正在重试。请检查那台电脑的网络。")


class Session:
    def __init__(self, wire: "Wire", address: Address) -> None:
        self.account = ""
        """The id of the account that is logged in, while the gateway answers."""
        self.link = CONNECTING
        self.trouble: BaseException | None = None
        """Why the last connection ended, until there is a new one."""
        self._wire = wire
        self._address = address

    def follow(self, stop: threading.Event) -> Generator[GatewayEvent | None, None, None]:
        """Each event in order, and None at short intervals between them. Reconnects until `stop` is set."""
        backoff = Backoff(PAUSES)
        try:
            while not stop.is_set():
                for event in self._one_connection(stop):
                    if not self.trouble:
                        backoff.reset()
                    yield event
                for _ in range(round(backoff.fail() / POLL_INTERVAL)):
                    if stop.is_set():
                        return
                    yield None
                    stop.wait(POLL_INTERVAL)
        finally:
            self.account, self.link = "", CONNECTING

    def _one_connection(self, stop: threading.Event) -> Generator[GatewayEvent | None, None, None]:
        events: queue.SimpleQueue[GatewayEvent | None] = queue.SimpleQueue()
        subscription = self._wire.subscribe(events.put)
        subscription.add_done_callback(lambda _: events.put(None))
        try:
            while not stop.is_set():
                try:
                    event = events.get(timeout=ONLINE_POLL_INTERVAL if self.account else POLL_INTERVAL)
                except queue.Empty:
                    yield None
                    continue
                if event is None:
                    self._lose(None if subscription.cancelled() else subscription.exception())
                    return
                self._note(event)
                yield event
        finally:
            subscription.cancel()

    def _note(self, event: GatewayEvent) -> None:
        self.trouble = None
        is_new_connection = self.link.state == "offline" and self.link != CUT_OFF
        if event.kind is Kind.LOGIN:
            self.account, self.link = event.subject, Link("online")
        elif event.kind is Kind.INTERRUPTED:
            self.account, self.link = "", CUT_OFF
        elif event.kind is Kind.LOGOUT or (event.kind is Kind.ALIVE and is_new_connection):
            self.account, self.link = "", LOGGED_OUT
        elif event.kind is Kind.SCAN and event.subject and not self.account:
            self.link = Link("login", event.subject, "请用给 Kairos 用的那个微信号扫码，并在手机上确认。")

    def _lose(self, error: BaseException | None) -> None:
        if error and not isinstance(error, ConnectionError | Failed):
            raise error
        if not self.trouble:
            logger.warning("no connection to the Wechaty gateway: {!r}", error)
        self.trouble = error or ConnectionError("ended")
        self.account, self.link = "", Link("offline", hint=self._advice())

    def _advice(self) -> str:
        if isinstance(self.trouble, Denied):
            return "Wechaty 网关不认这个令牌。请把 wechaty.token 改成网关的令牌，再重启 Kairos。"
        if isinstance(self.trouble, Busy):
            return "Wechaty 网关正被另一个程序连着，它一次只接一个。请先停掉那个程序。"
        if isinstance(self.trouble, Failed):
            return "Wechaty 网关没能启动微信，原因见网关的输出。"
        return f"连不上 Wechaty 网关（{self._address}）。请运行 kairos wechaty，或检查 wechaty.endpoint。"
