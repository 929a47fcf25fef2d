"""iLink as a `Channel`."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path
from typing import Any, Literal

from loguru import logger

from kairos.channels import qr
from kairos.channels.ilink import media
from kairos.channels.ilink.account import Account, Login
from kairos.channels.ilink.api import STALE_TOKEN, Api, Declined, Json, Rejected, Unanswered, Unreached
from kairos.channels.ilink.indicator import Indicator
from kairos.channels.ilink.login import WRITE_FIRST, CodeExpired, Scan
from kairos.channels.ilink.markdown import fence_code, showable
from kairos.channels.ilink.messages import FROM_BOT
from kairos.channels.ilink.pin import PinPrompt
from kairos.channels.ilink.polling import Poller
from kairos.channels.ilink.recovery import Recovery, wake_token
from kairos.channels.ilink.uploads import Uploads
from kairos.config import Home, IlinkSettings
from kairos.errors import Refusal
from kairos.gateway.channel import Limits, Link, Listener, Outcome, Sent
from kairos.workers import in_background

POLL_INTERVAL = 0.2
LOGGED_IN_POLL_INTERVAL = 2.0
CODES_PER_LOGIN = 3
PAUSES_BETWEEN_CODES = (1.0, 1.0, 5.0, 15.0, 60.0)
FINISHED = 2
REFUSED = -2


class IlinkChannel:
    def __init__(self, home: Home, settings: IlinkSettings, show: Callable[[Link], None]) -> None:
        self.limits = Limits(
            # Tencent declares 4,000, but users have seen refusals and silent cuts from about 2,000.
            characters=1800,
            interval=settings.send_interval,
            sends=10,
            window=24 * 3600,
            repeats_show_once=True,
            echo_seconds=5,
        )
        self._show = show
        self._api = Api(settings)
        self._account = Account(home)
        self._indicator = Indicator(self._api, self._account)
        self._poller: Poller | None = None
        self._uploads = Uploads(self._api)
        self._pin = PinPrompt()
        self._recovery = self._new_recovery()

    def log_in(self, new_owner: bool = False) -> str:
        """Log in once, for `kairos login`, and return the receipt."""
        scan = Scan(self._api, self._account, self._show, qr.read_pin, threading.Event(), new_owner)
        for _ in range(CODES_PER_LOGIN):
            try:
                scan.run()
            except CodeExpired as lapse:
                self._show(Link("login", hint=str(lapse)))
            else:
                return f"✓ 已登录微信。{WRITE_FIRST}"
        raise Refusal("没有登录成功。请重新运行 kairos login。")

    def login_needs(self) -> Literal["", "pin", "code"]:
        return "pin" if self._pin.is_open else "code" if self._recovery.is_out_of_codes else ""

    def enter_pin(self, typed: str) -> None:
        self._pin.answer(typed)

    def offer_new_code(self) -> None:
        self._recovery.offer_more_codes()

    def log_out(self) -> None:
        self._sign_off()
        self._account.log_out()

    def listen(self, listener: Listener, stop: threading.Event) -> None:
        # A long poll cannot be interrupted, so it has its own thread while this one watches for a new login.
        stopped = in_background("ilink", stop.wait)
        while not stop.is_set():
            login, over = self._account.usable(), threading.Event()
            self._poller = Poller(self._api, self._account, login, listener) if login else None
            job = self._poller.run if self._poller else partial(self._recovery.run, listener)
            running = in_background("ilink", partial(job, over))
            either: list[Future[Any]] = [running, stopped]
            try:
                while not (stop.is_set() or running.done()) and self._account.usable() == login:
                    wait(either, LOGGED_IN_POLL_INTERVAL if login else POLL_INTERVAL, FIRST_COMPLETED)
            finally:
                over.set()
                self._recovery.offer = None
            if self._poller and (self._poller.was_answered or login != self._recovery.login):
                self._recovery = self._new_recovery(login)
            if running.done():
                running.result()

    def link(self) -> Link:
        try:
            login = self._account.usable()
        except Refusal as refusal:
            return Link("login", hint=str(refusal))
        if not login:
            return self._recovery.offer or Link("login", hint="微信还没登录，正在取二维码。")
        if not (self._poller and self._poller.online):
            return Link("offline", hint="还没连上微信，连上后会接着收发。")
        return Link("online", hint="" if self._account.context_token(login) else WRITE_FIRST)

    def download(self, attachment: str, limit: int) -> bytes:
        return media.download(self._api, media.Attachment.model_validate_json(attachment), limit)

    def send_text(self, text: str, client_id: str) -> Sent:
        if not (login := self._account.usable()):
            return Sent(Outcome.OFFLINE)
        return self._send(login, {"type": 1, "text_item": {"text": showable(fence_code(text))}}, client_id)

    def send_file(self, path: Path, client_id: str) -> Sent:
        if not (login := self._account.usable()):
            return Sent(Outcome.OFFLINE)
        try:
            item = self._uploads.item(login, path)
        except ConnectionError:
            return Sent(Outcome.OFFLINE)
        except Declined as error:
            return self._declined(login, error, Outcome.REJECTED)
        if item is None:
            return Sent(Outcome.PREPARING)
        sent = self._send(login, item, client_id)
        if sent.outcome is not Outcome.UNANSWERED:
            self._uploads.forget(login, path)
        return sent

    def typing(self, on: bool) -> None:
        self._indicator.set(on)

    def close(self) -> None:
        self._sign_off()
        self._api.close()

    def _sign_off(self) -> None:
        if self._poller and self._poller.online:
            wait([in_background("ilink", partial(self._poller.notify, "stop", timeout=0.8))], 0.8)

    def _new_recovery(self, login: Login | None = None) -> Recovery:
        codes = (CODES_PER_LOGIN, PAUSES_BETWEEN_CODES)
        return Recovery(self._api, self._account, login, self._show, *codes, self._pin)

    def _send(self, login: Login, item: Json, client_id: str) -> Sent:
        message = {
            "from_user_id": "",
            "to_user_id": login.owner_id,
            "client_id": client_id,
            "message_type": FROM_BOT,
            "message_state": FINISHED,
            "item_list": [item],
        }
        if token := self._account.context_token(login):
            message["context_token"] = token
        try:
            message_id = self._api.call(login, "sendmessage", {"msg": message}).get("message_id")
        except Rejected:
            return Sent(Outcome.REJECTED)
        except Unreached:
            return Sent(Outcome.OFFLINE)
        except Unanswered:
            return Sent(Outcome.UNANSWERED)
        except Declined as error:
            may_be_the_window = error.code == REFUSED and error.reason != "invalid arguments"
            return self._declined(login, error, Outcome.REFUSED if may_be_the_window else Outcome.REJECTED)
        # A muted account is answered with `ret` 0 too. Only an id shows that the message was queued.
        if message_id in (None, "", 0, "0"):
            return Sent(Outcome.UNCONFIRMED)
        return Sent(Outcome.CONFIRMED, str(message_id))

    def _declined(self, login: Login, error: Declined, outcome: Outcome) -> Sent:
        logger.warning("iLink declined a send: {}", error)
        if error.code != STALE_TOKEN:
            return Sent(outcome)
        if wake_token(self._api, login) is False:
            self._account.expired = login
        return Sent(Outcome.OFFLINE)
