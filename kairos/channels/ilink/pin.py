"""The digits that the phone shows at login. The daemon takes them from its terminal or from the page."""

import queue
import threading
import time
from concurrent.futures import Future

from kairos.channels import qr
from kairos.channels.ilink.login import CODE_LIFETIME, CodeExpired
from kairos.errors import Refusal
from kairos.workers import in_background

_POLL_INTERVAL = 0.2
_LONGEST = 32


class PinPrompt:
    def __init__(self) -> None:
        self._answers: queue.SimpleQueue[str] | None = None
        self._keyboard: Future[None] | None = None

    @property
    def is_open(self) -> bool:
        return self._answers is not None

    def wait(self, over: threading.Event) -> str:
        self._answers = answers = queue.SimpleQueue[str]()
        # A read of the terminal cannot be called off, so one that the page has outrun serves the next time.
        if not self._keyboard or self._keyboard.done():
            self._keyboard = in_background("pin", self._read_keyboard)
        deadline = time.monotonic() + CODE_LIFETIME
        while answers.empty() and time.monotonic() < deadline and not over.wait(_POLL_INTERVAL):
            pass
        self._answers = None
        if answers.empty():
            raise CodeExpired("一直没有等到数字，二维码过期了。")
        return answers.get()

    def answer(self, typed: str) -> None:
        """WeChat allows few tries, so what cannot be right does not cost one."""
        if not (answers := self._answers):
            raise Refusal("微信现在没有在等数字。请先扫码。")
        if not ((pin := qr.tidy_pin(typed)).isascii() and pin.isdigit() and len(pin) <= _LONGEST):
            raise Refusal("请只填手机上显示的数字。")
        answers.put(pin)

    def _read_keyboard(self) -> None:
        if (pin := qr.read_pin_if_attended()) and (answers := self._answers):
            answers.put(pin)
