"""The daemon's side: passing on the owner's messages, and saying when some may have been missed."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from loguru import logger

from kairos.channels.transfer import store_with_retry
from kairos.channels.wechaty import messages
from kairos.channels.wechaty.events import Denied, Failed, GatewayEvent, Kind
from kairos.channels.wechaty.ownership import Ownership
from kairos.channels.wechaty.presence import PresenceFile
from kairos.channels.wechaty.session import CONNECTING, Session
from kairos.gateway.channel import Link, Listener

if TYPE_CHECKING:
    from kairos.channels.wechaty.wire import Wire

# A gateway that is only restarting is not worth a push message.
ALARM_AFTER = 60.0
UNREADABLE_TOLD_EVERY = 600.0


@dataclass
class Reception:
    _wire: "Wire"
    _session: Session
    _ownership: Ownership
    _presence: PresenceFile
    _show: Callable[[Link], None]
    _listener: Listener
    _stop: threading.Event

    def __post_init__(self) -> None:
        self._heard_at = self._presence.read().heard_at
        self._is_receiving = self._offered = False
        self._shown, self._alarms = CONNECTING, set[str]()
        self._online_at, self._unreadable_at = time.monotonic(), float("-inf")

    def run(self) -> None:
        try:
            with closing(self._session.follow(self._stop)) as events:
                for event in events:
                    if event and event.kind is Kind.MESSAGE and not self._take(event.subject):
                        return
                    self._report_gap(event)
                    self._report()
        finally:
            self._presence.write(self._heard_at)

    def _take(self, message_id: str) -> bool:
        """False if Kairos was stopped with the message in hand."""
        account = self._session.account
        try:
            message = self._wire.message(message_id)
        except (ConnectionError, Failed) as error:
            logger.warning("could not read a Wechaty message: {!r}", error)
            return self._report_unreadable()
        if self._ownership.pairs(message, account):
            self._heard_at = 0.0
            return self._tell("✓ 配对好了，我只听你的。发 /help 看看我能做什么。")
        if not self._ownership.wrote(message, account):
            return True
        incoming = messages.read(message, self._shared_address)

        def store() -> None:
            self._ownership.seen_under(account)
            if incoming:
                self._listener.receive([incoming])

        return store_with_retry(store, self._listener, self._stop)

    def _shared_address(self, message_id: str) -> str:
        with suppress(ConnectionError, Failed):
            return self._wire.shared_address(message_id)
        return ""

    def _report_unreadable(self) -> bool:
        # Its sender is unknown, and a busy group can produce many.
        if time.monotonic() - self._unreadable_at < UNREADABLE_TOLD_EVERY or not self._ownership.owner():
            return True
        self._unreadable_at = time.monotonic()
        return self._tell("刚才有微信消息我没能读出来。如果你发的哪条没有回应，请再发一次。")

    def _report_gap(self, event: GatewayEvent | None) -> None:
        if event and event.kind is Kind.INTERRUPTED:
            self._heard_at = min(self._heard_at, event.at)
        if not (self._session.account and self._ownership.owner()):
            self._is_receiving = False
            return
        if not self._is_receiving and self._heard_at:
            span = _span(time.time() - self._heard_at)
            if not self._tell(f"我有{span}没连上微信，这期间的消息收不到。发过的话，请再发一次。"):
                return
        if event or not self._is_receiving:
            self._is_receiving, self._heard_at = True, event.at if event else time.time()

    def _report(self) -> None:
        account = self._session.account
        # One code a start. If a spent one were renewed unasked, five tries would limit nothing.
        if account and not (self._offered or self._ownership.owner()):
            self._offered = True
            self._ownership.offer()
        link = self._ownership.link(account) if account else self._session.link
        self._presence.write(self._heard_at, account, link)
        if link != self._shown:
            self._shown = link
            self._show(link if link.hint else Link("online", hint="✓ 已连上微信。"))
        if link.state == "online":
            self._online_at = time.monotonic()
        if link == Link("online"):
            self._alarms.clear()
        elif (alarm := self._alarm(link)) and alarm not in self._alarms:
            self._alarms.add(alarm)
            with logger.catch():
                self._listener.alarm(alarm)

    def _alarm(self, link: Link) -> str:
        """Never the QR code or the pairing code, since an alarm leaves by push."""
        overdue = time.monotonic() - self._online_at >= ALARM_AFTER
        if self._session.account:
            return link.hint if self._ownership.owner() else ""
        if link.state == "login" and (link.qr or overdue):
            return "微信没有登录。请运行 kairos login 扫码，不用重启；没发出的消息会留着。"
        return link.hint if overdue or isinstance(self._session.trouble, Denied) else ""

    def _tell(self, text: str) -> bool:
        return store_with_retry(partial(self._listener.notice, text), self._listener, self._stop)


def _span(seconds: float) -> str:
    for unit, length in (("天", 86400), ("小时", 3600), ("分钟", 60)):
        if seconds >= 2 * length:
            return f"大约 {round(seconds / length)} {unit}"
    return f"大约 {max(1, round(seconds))} 秒"
