"""Wechaty as a `Channel`."""

import threading
from collections.abc import Callable
from pathlib import Path

from loguru import logger

from kairos.channels.transfer import GONE, picture_suffix, read_outgoing
from kairos.channels.wechaty.address import Address
from kairos.channels.wechaty.events import Failed, Unanswered
from kairos.channels.wechaty.login import Login
from kairos.channels.wechaty.messages import Attachment
from kairos.channels.wechaty.ownership import Ownership
from kairos.channels.wechaty.presence import PresenceFile
from kairos.channels.wechaty.reception import Reception
from kairos.channels.wechaty.session import Session
from kairos.config import Home, WechatySettings
from kairos.errors import Refusal
from kairos.gateway.channel import Limits, Link, Listener, Outcome, Sent
from kairos.text.charsets import well_formed


class WechatyChannel:
    def __init__(self, home: Home, settings: WechatySettings, show: Callable[[Link], None]) -> None:
        try:
            from kairos.channels.wechaty.wire import Wire
        except ImportError as error:
            raise Refusal(
                f"Wechaty 通道缺少 {error.name}。请用 scripts/start 启动，或安装 Kairos 时带上 [wechaty]。"
            ) from None
        # WeChat publishes neither figure. These stay within what a person at a keyboard could do.
        self.limits = Limits(characters=1800, interval=1.0)
        address = Address(home, settings)
        self._show = show
        self._wire = Wire(address)
        self._session = Session(self._wire, address)
        self._ownership = Ownership(home, settings.owner)
        self._presence = PresenceFile(home)

    def log_in(self, new_owner: bool = False) -> str:
        """Log in once, for `kairos login`, and return the receipt."""
        return Login(self._wire, self._session, self._ownership, self._presence, self._show).run(new_owner)

    def listen(self, listener: Listener, stop: threading.Event) -> None:
        Reception(
            self._wire, self._session, self._ownership, self._presence, self._show, listener, stop
        ).run()

    def link(self) -> Link:
        try:
            return self._ownership.link(account) if (account := self._session.account) else self._session.link
        except Refusal as refusal:
            return Link("login", hint=str(refusal))

    def download(self, attachment: str, limit: int) -> bytes:
        wanted = Attachment.model_validate_json(attachment)
        if not self._session.account:
            raise ConnectionError("not logged in")
        try:
            return self._wire.fetch(wanted.message_id, wanted.picture, limit)
        except Failed:
            raise Refusal(GONE) from None

    def send_text(self, text: str, client_id: str) -> Sent:
        return self._send(lambda owner: self._wire.send_text(owner, well_formed(text)), Outcome.REFUSED)

    def send_file(self, path: Path, client_id: str) -> Sent:
        if not (data := read_outgoing(path)):
            return Sent(Outcome.REJECTED)
        # A puppet tells a picture by its name.
        name = well_formed(path.with_suffix(picture_suffix(data) or path.suffix).name)
        return self._send(lambda owner: self._wire.send_file(owner, data, name), Outcome.REJECTED)

    def typing(self, on: bool) -> None:
        """Wechaty has no such signal."""

    def close(self) -> None:
        self._wire.close()

    def _send(self, send: Callable[[str], str], if_failed: Outcome) -> Sent:
        if self.link().state != "online":
            return Sent(Outcome.OFFLINE)
        try:
            # A puppet reports failure by throwing, and some never give an id.
            return Sent(Outcome.CONFIRMED, send(self._ownership.owner()))
        except Unanswered:
            return Sent(Outcome.UNANSWERED)
        except ConnectionError:
            return Sent(Outcome.OFFLINE)
        except Failed as error:
            logger.warning("the Wechaty puppet failed a send: {}", error)
            return Sent(if_failed if self._session.account else Outcome.OFFLINE)
