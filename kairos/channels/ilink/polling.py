"""Receiving under one login."""

import threading
import time
from collections.abc import Sequence
from functools import partial

from loguru import logger

from kairos.backoff import Backoff
from kairos.channels.ilink import messages
from kairos.channels.ilink.account import Account, Login
from kairos.channels.ilink.api import FOREIGN_CURSOR, STALE_TOKEN, Api, Declined, Json, TimedOut
from kairos.channels.transfer import store_with_retry
from kairos.gateway.channel import Listener

PAUSES = (0.5, 2.0, 2.0, 5.0, 10.0, 30.0)
SHORTEST_IDLE_POLL = 0.2
# Hanging up just as the server hands out a batch may lose it, so always outwait the server.
MARGIN = 10.0


class Poller:
    def __init__(self, api: Api, account: Account, login: Login, listener: Listener) -> None:
        self.login = login
        self.online = False
        self.was_answered = False
        self._api = api
        self._account = account
        self._listener = listener
        self._hold = 35.0
        bot_id, _, cursor = listener.cursor().partition(" ")
        self._cursor = cursor if bot_id == login.bot_id else ""

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set or the login expires."""
        backoff = Backoff(PAUSES)
        while not stop.is_set():
            try:
                if not self.online:
                    self.online = self.notify("start", timeout=10)
                self._poll(stop)
                backoff.reset()
            except TimedOut:
                continue
            except (ConnectionError, Declined) as error:
                code = error.code if isinstance(error, Declined) else None
                self.online = False
                if code == STALE_TOKEN:
                    self._account.expired = self.login
                    return
                if code == FOREIGN_CURSOR:
                    self._cursor = ""
                if not backoff.failures and not stop.is_set():
                    logger.warning("iLink poll failed: {}", error)
                stop.wait(backoff.fail())

    def notify(self, event: str, timeout: float) -> bool:
        try:
            self._api.call(self.login, f"msg/notify{event}", {}, timeout)
        except (ConnectionError, Declined) as error:
            logger.debug("notify{} failed: {}", event, error)
            return False
        return True

    def _poll(self, stop: threading.Event) -> None:
        began = time.monotonic()
        request = {"get_updates_buf": self._cursor}
        answer = self._api.call(self.login, "getupdates", request, self._hold + MARGIN)
        self.online = self.was_answered = True
        if isinstance(hold := answer.get("longpolling_timeout_ms"), int) and hold > 0:
            self._hold = hold / 1000
        batch = messages.owners(answer.get("msgs"), self.login)
        cursor = str(answer.get("get_updates_buf") or self._cursor)
        if not batch and cursor == self._cursor:
            stop.wait(began + SHORTEST_IDLE_POLL - time.monotonic())
        elif store_with_retry(partial(self._store, batch, cursor), self._listener, stop):
            self._cursor = cursor

    def _store(self, batch: Sequence[Json], cursor: str) -> None:
        current = self._account.login.read()
        if not current or current.owner_id != self.login.owner_id:
            return
        # A poll can outlast its login. Its messages still count, but its token and cursor do not.
        same_bot = current.token and current.bot_id == self.login.bot_id
        # The token goes first: a stored message must never be left with no way to answer it.
        if same_bot and (context := messages.newest_context(batch, self.login)):
            self._account.keep(context)
        incoming = [each for message in batch for each in messages.read(message)]
        self._listener.receive(incoming, f"{self.login.bot_id} {cursor}" if same_bot else None)
