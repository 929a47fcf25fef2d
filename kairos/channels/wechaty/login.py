"""`kairos login`: the QR code, then the pairing, alone or beside a daemon."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kairos.channels.wechaty.events import Busy, Failed, GatewayEvent, Kind
from kairos.channels.wechaty.ownership import TRIES, Ownership
from kairos.channels.wechaty.presence import PresenceFile
from kairos.channels.wechaty.session import Session
from kairos.errors import Refusal
from kairos.gateway.channel import Link

if TYPE_CHECKING:
    from kairos.channels.wechaty.wire import Wire

SCAN_TIMEOUT = 480.0


@dataclass(frozen=True)
class Login:
    wire: "Wire"
    session: Session
    ownership: Ownership
    presence: PresenceFile
    show: Callable[[Link], None]

    def run(self, new_owner: bool) -> str:
        with closing(self.session.follow(threading.Event())) as events:
            account = self._await_scan(events)
            if new_owner and self.ownership.named:
                self.ownership.pin.delete()
            elif new_owner or not self.ownership.owner():
                self._await_pairing(events)
                return "✓ 已登录微信，并配对了主人。"
        link = self.ownership.link(account)
        if link.state != "online":
            raise Refusal(link.hint)
        return f"✓ 已登录微信。{link.hint}"

    def _await_scan(self, events: Iterator[GatewayEvent | None]) -> str:
        deadline, shown = time.monotonic() + SCAN_TIMEOUT, ""
        for _ in events:
            account, link = self._standing()
            if account:
                return account
            if link.qr and link.qr != shown:
                shown = link.qr
                self.show(link)
            if time.monotonic() > deadline:
                break
        raise Refusal("没有登录成功。请重新运行 kairos login。")

    def _await_pairing(self, events: Iterator[GatewayEvent | None]) -> None:
        began = time.time()
        self.show(self.ownership.offer().link)
        try:
            for event in events:
                if event and event.kind is Kind.MESSAGE:
                    self._try(event.subject)
                # In this order: a daemon that pairs writes the pin, and then withdraws the offer.
                still_open, pin = self.ownership.open_offer(), self.ownership.pin.read()
                if pin and pin.paired_at >= began:
                    return
                if not still_open:
                    raise Refusal(f"配对码过期了，或者已经输错 {TRIES} 次。请重新运行刚才的命令。")
                self._standing()
        finally:
            self.ownership.withdraw()

    def _try(self, message_id: str) -> None:
        with suppress(ConnectionError, Failed):
            if self.ownership.pairs(self.wire.message(message_id), self.session.account):
                # The owner may write on, and nobody listens until the daemon starts.
                self.presence.write(time.time())

    def _standing(self) -> tuple[str, Link]:
        """A gateway has one event stream. If the daemon has it, the daemon's word counts."""
        if not self.session.trouble:
            return self.session.account, self.session.link
        daemon = self.presence.read()
        if isinstance(self.session.trouble, Busy) and daemon.current and daemon.link:
            return daemon.account, daemon.link
        raise Refusal(self.session.link.hint)
