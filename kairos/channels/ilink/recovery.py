"""While it has no login that works, the daemon offers a few QR codes and retries the old token."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from loguru import logger

from kairos.backoff import Backoff
from kairos.channels.ilink.account import Account, Login
from kairos.channels.ilink.api import STALE_TOKEN, Api, Declined
from kairos.channels.ilink.login import WRITE_FIRST, Scan
from kairos.channels.ilink.pin import PinPrompt
from kairos.errors import Refusal
from kairos.gateway.channel import Link, Listener
from kairos.workers import in_background

PAUSES = (2.0, 10.0, 30.0, 120.0, 600.0, 1800.0, 3600.0)
NO_MORE_CODES = "不再自动换二维码了。可以在网页的“设置”里再要一个，或者运行 kairos login。"
_ASK_FOR_PIN = "请输入手机上显示的数字：填在网页的“设置”里，或者在终端里输入后回车。"


def wake_token(api: Api, login: Login) -> bool | None:
    """Whether the token works; None if WeChat did not say. After an idle night, this very call revives it."""
    try:
        api.call(login, "msg/notifystart", {}, 10)
    except Declined as error:
        return error.code != STALE_TOKEN
    except ConnectionError:
        return None
    return True


@dataclass
class Recovery:
    """It lasts until a poll is answered, so a token that only seems to work earns no further codes."""

    _api: Api
    _account: Account
    login: Login | None
    _show: Callable[[Link], None]
    _codes: int
    _pauses_between_codes: Sequence[float]
    _pin: PinPrompt

    def __post_init__(self) -> None:
        self.offer: Link | None = None
        """The QR code on offer, or what the owner should do for want of one."""
        self._codes_left = self._codes
        self._out_of_codes: threading.Event | None = None
        self._code_backoff = Backoff(self._pauses_between_codes)
        self._token_backoff = Backoff(PAUSES)
        self._tried_at_once = self._alarmed = False

    def run(self, listener: Listener, over: threading.Event) -> None:
        """Until there is a login to try, or `over` is set."""
        if expired := self._account.expired:
            is_first_try, self._tried_at_once = not self._tried_at_once, True
            if is_first_try and self._revives(expired):
                return
            in_background("ilink", lambda: self._keep_trying(expired, over))
        if not self._alarmed:
            self._alarmed = True
            cause = "微信登录失效了" if expired else "微信还没登录"
            with logger.catch():
                listener.alarm(
                    f"{cause}。请在网页的“设置”里扫码，或者运行 kairos login；没发出的消息会留着。"
                )
        self._offer_codes(over)

    @property
    def is_out_of_codes(self) -> bool:
        return bool(self._out_of_codes and not self._out_of_codes.is_set())

    def offer_more_codes(self) -> None:
        """Ends the wait, after which the channel calls `run` again."""
        if waiting := self._out_of_codes:
            self._codes_left = self._codes
            self._code_backoff.reset()
            waiting.set()

    def _revives(self, login: Login) -> bool:
        if not wake_token(self._api, login):
            return False
        if self._account.expired == login:
            self._account.expired = None
        return True

    def _keep_trying(self, login: Login, over: threading.Event) -> None:
        while not over.wait(self._token_backoff.fail()):
            if self._revives(login):
                self._show(Link("online", hint="原来的微信登录又能用了，不用扫码。"))
                return

    def _offer_codes(self, over: threading.Event) -> None:
        def show(link: Link) -> None:
            self._codes_left -= bool(link.qr)
            if not over.is_set():
                # The page shows only the latest offer, so a new code says what became of the last.
                self.offer = replace(link, hint=cause + link.hint) if link.qr else link
                self._show(link)

        scan = Scan(
            self._api, self._account, show, lambda: self._pin.wait(over), over, pin_prompt=_ASK_FOR_PIN
        )
        cause = ""
        while self._codes_left > 0 and not over.is_set():
            try:
                scan.run()
            except Refusal as refusal:
                cause = str(refusal)
                if (link := Link("login", hint=cause)) != self.offer:
                    show(link)
                over.wait(self._code_backoff.fail())
            else:
                self._show(Link("online", hint=f"✓ 已登录微信。{WRITE_FIRST}"))
                return
        self._out_of_codes = over
        show(Link("login", hint=cause + NO_MORE_CODES))
        over.wait()
