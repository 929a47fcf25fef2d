"""Logging in with a QR code."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from loguru import logger

from kairos.channels.ilink.account import Account, Login
from kairos.channels.ilink.api import Api, Declined, Json
from kairos.errors import Refusal
from kairos.gateway.channel import Link

CODE_LIFETIME = 300.0
POLL_PAUSE = 1.0
WRITE_FIRST = "请先在微信里给它发一条消息，它才能开口。"


class CodeExpired(Refusal):
    """This code is used up, and a fresh one may do better."""


@dataclass(frozen=True)
class Scan:
    """One QR code, from showing it to storing the login."""

    api: Api
    account: Account
    show: Callable[[Link], None]
    read_pin: Callable[[], str]
    stop: threading.Event
    new_owner: bool = False
    pin_prompt: str = "请输入手机上显示的数字，再按回车："

    def run(self) -> None:
        try:
            code = self.api.new_qr()
        except (ConnectionError, Declined) as error:
            raise Refusal(f"没能从微信取到登录二维码（{error}）。请检查网络和 ilink.base_url。") from None
        if not (code.get("qrcode") and code.get("qrcode_img_content")):
            raise Refusal("微信没有给出登录二维码。请检查 ilink.base_url，或稍后再试。")
        self.show(Link("login", str(code["qrcode_img_content"]), "请用微信扫码，并在手机上确认。"))
        answer = self._await_confirmation(str(code["qrcode"]))
        if answer["status"] == "confirmed":
            self._store(answer)
        elif not ((kept := self.account.login.read()) and kept.token):
            raise Refusal("微信说已经绑定过，却没有给出凭据。请在微信里解除绑定后重新扫码。")
        self.account.expired = None

    def _await_confirmation(self, handle: str) -> Json:
        base_url, pin, previous = self.api.settings.base_url, "", "wait"
        deadline = time.monotonic() + CODE_LIFETIME
        while time.monotonic() < deadline and not self.stop.is_set():
            answer = self._status(base_url, handle, pin)
            status = str(answer.get("status", "wait"))
            if status in ("confirmed", "binded_redirect"):
                return answer
            if status == "expired":
                break
            if status == "verify_code_blocked":
                raise CodeExpired("数字输错太多次，这个二维码作废了。")
            if "need_verifycode" in status:
                pin = self._ask_pin(again=bool(pin))
                continue
            if status == "scaned":
                pin = ""
            if status == "scaned_but_redirect" and answer.get("redirect_host"):
                base_url = f"{base_url.partition('://')[0]}://{answer['redirect_host']}"
            if status in ("wait", previous):
                self.stop.wait(POLL_PAUSE)
            previous = status
        raise CodeExpired("二维码过期了。")

    def _status(self, base_url: str, handle: str, pin: str) -> Json:
        try:
            return self.api.qr_status(base_url, handle, pin)
        except (ConnectionError, Declined) as error:
            logger.debug("QR status failed: {}", error)
            return {}

    def _ask_pin(self, again: bool) -> str:
        self.show(Link("login", hint=("数字不对。" if again else "") + self.pin_prompt))
        if pin := self.read_pin():
            return pin
        raise Refusal("微信要求输入手机上显示的数字，但这里读不到输入。请在终端里运行 kairos login。")

    def _store(self, answer: Json) -> None:
        if not all(answer.get(field) for field in ("bot_token", "ilink_bot_id", "ilink_user_id")):
            raise Refusal("微信确认了登录，但给的凭据不全。请重新扫码。")
        login = Login(
            token=str(answer["bot_token"]),
            bot_id=str(answer["ilink_bot_id"]),
            owner_id=str(answer["ilink_user_id"]),
            base_url=str(answer.get("baseurl") or self.api.settings.base_url).rstrip("/"),
        )
        pinned = None if self.new_owner else self.account.login.read()
        if pinned and pinned.owner_id != login.owner_id:
            raise Refusal(
                "扫码的不是原来那个微信号，没有登录。确实要换主人，请运行 kairos login --new-owner。"
            )
        self.account.login.write(login)
