"""The "typing" line at the top of the chat."""

import time

from loguru import logger

from kairos.channels.ilink.account import Account, Login
from kairos.channels.ilink.api import Api

TICKET_LIFETIME = 6 * 3600.0
REST_AFTER_FAILURE = 30.0
TIMEOUT = 3.0
TYPING, DONE = 1, 2


class Indicator:
    def __init__(self, api: Api, account: Account) -> None:
        self._api = api
        self._account = account
        self._login: Login | None = None
        self._ticket = ""
        self._renew_at = 0.0

    def set(self, on: bool) -> None:
        try:
            login = self._account.usable()
            if login and on and (login != self._login or time.monotonic() >= self._renew_at):
                self._renew(login)
            if login and login == self._login and self._ticket:
                body = {"ilink_user_id": login.owner_id, "typing_ticket": self._ticket}
                self._api.call(login, "sendtyping", body | {"status": TYPING if on else DONE}, TIMEOUT)
        except Exception as error:  # no reply may fail over this
            logger.debug("typing failed: {}", error)
            self._renew_at = min(self._renew_at, time.monotonic() + REST_AFTER_FAILURE)

    def _renew(self, login: Login) -> None:
        token = self._account.context_token(login)
        if not token:
            return  # iLink gives no ticket before the owner's first message
        if login != self._login:
            self._login, self._ticket = login, ""
        self._renew_at = time.monotonic() + REST_AFTER_FAILURE
        body = {"ilink_user_id": login.owner_id, "context_token": token}
        if ticket := self._api.call(login, "getconfig", body, TIMEOUT).get("typing_ticket"):
            self._ticket, self._renew_at = str(ticket), time.monotonic() + TICKET_LIFETIME
