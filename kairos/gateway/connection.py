"""One channel, joined to the inbox and the outbox."""

import threading
import time
from collections.abc import Callable, Sequence

from kairos.db import Database
from kairos.errors import explain, is_disk_full
from kairos.gateway.alarms import Alarms
from kairos.gateway.channel import Incoming
from kairos.gateway.delivery import Delivery
from kairos.gateway.downloads import Downloader
from kairos.gateway.inbox import Inbox
from kairos.gateway.welcome import greet_once
from kairos.owner import Route
from kairos.workers import Worker

TYPING_SECONDS = 5.0
POLL_INTERVAL = 0.2


class Connection:
    """It is its channel's `Listener`."""

    def __init__(
        self,
        db: Database,
        inbox: Inbox,
        alarms: Alarms,
        downloader: Downloader,
        delivery: Delivery,
        working_for: Callable[[], Route | None],
    ) -> None:
        self._db = db
        self._inbox = inbox
        self._alarms = alarms
        self._outbox = delivery.outbox
        self._route = delivery.route
        self._working_for = working_for
        self._typed_at: float | None = None
        self._stopping = threading.Event()
        self.channel = delivery.channel
        self.owns_channel = True
        """False if somebody else listens to the channel and closes it."""
        self.has_messages = delivery.has_messages
        self.delivery = Worker("delivery", delivery.step)
        self.downloader = Worker("intake", downloader.step)

    def workers(self) -> list[Worker]:
        listening = [Worker("listening", self._listen)] if self.owns_channel else []
        return [*listening, self.downloader, self.delivery, Worker("typing", self._type)]

    def stop_listening(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        if self._typed_at:
            self.channel.typing(False)
        if self.owns_channel:
            self.channel.close()

    def cursor(self) -> str:
        return str(self._db.get(f"gateway.cursor.{self._route}", ""))

    def receive(self, batch: Sequence[Incoming], cursor: str | None = None) -> None:
        try:
            with self._db.write():
                if batch and self._route is Route.WECHAT:
                    greet_once(self._db, self._inbox, self._outbox)
                self._inbox.add(self._route, batch, self.channel.limits.echo_seconds)
                if cursor is not None:
                    self._db.set(f"gateway.cursor.{self._route}", cursor)
        except Exception as error:
            if is_disk_full(error):
                self._alarms.report_without_database(explain(error))
            raise
        if any(each.kind == "file" for each in batch):
            self.downloader.wake()
        self.delivery.wake()

    def notice(self, text: str) -> None:
        self._outbox.send(text, route=self._route)

    def alarm(self, text: str) -> None:
        # The status shows a missing login for as long as it lasts, and should not for longer.
        self._alarms.report(text, is_error=self.channel.link().state != "login")

    def _listen(self) -> None:
        self.channel.listen(self, self._stopping)

    def _type(self) -> float | None:
        if self._working_for() is not self._route:
            if self._typed_at:
                self._typed_at = None
                self.channel.typing(False)
            return None
        if self._typed_at is None or time.monotonic() - self._typed_at >= TYPING_SECONDS:
            self._typed_at = time.monotonic()
            self.channel.typing(True)
        return POLL_INTERVAL
