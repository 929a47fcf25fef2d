"""The daemon, which takes up saved settings without a restart.

Each part is given its models when it is built, so new settings mean a new `App`. The locks, the page's socket
and the link to WeChat pass from one to the next, so no message is missed and no login is cut off.
"""

import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kairos.app import STOP_TIMEOUT, App
from kairos.config import Home, load_settings
from kairos.gateway.channel import Incoming, Listener
from kairos.upkeep.setup import APPLIED_AT, SAVED_AT
from kairos.workers import Worker, WorkerPool

if TYPE_CHECKING:
    from kairos.web import Page

_POLL_INTERVAL = 0.1
_WAIT_FOR_QUIET = 15.0
"""A backlog is never quiet. After this long, it is held, and the change goes in when its steps end."""
_SHORT_STEP = 5.0
_READ_AT_START = ("channel", "ilink", "wechaty", "web")


class Daemon:
    def __init__(self, home: Home) -> None:
        self._following = Worker("settings", self._follow_settings)
        self.app = App(home)
        self._channel = self.app.wechat
        self._listener = _LatestListener()
        self._page: Page | None = None
        self._closing = threading.Event()
        self._changing = threading.Lock()
        self._waiting_since: float | None = None
        listening = Worker("listening", lambda: self._channel.listen(self._listener, self._closing))
        self._pool = WorkerPool(
            [listening, self._following], lambda *failure: self.app.gateway.alarms.worker_failed(*failure)
        )

    def start(self) -> None:
        self._connect(self.app.db.get(SAVED_AT))
        self._pool.start()
        self.app.models.warm()

    def open_page(self) -> "Page":
        from kairos.web import Page

        with self._changing:
            self._page = Page(self.app.home, self.app.settings.web, self.app.backend)
        return self._page

    def work(self) -> None:
        """Takes over when a lone `add` or `chat` ends."""
        if self._changing.acquire(blocking=False):
            try:
                self.app.work()
            finally:
                self._changing.release()

    def close(self) -> None:
        self._closing.set()
        self._pool.request_stop()
        with self._changing:
            if self._page:
                self._page.close()
            self.app.close()
        self._pool.stop(STOP_TIMEOUT)
        self._channel.close()

    def _connect(self, saved_at: float | None) -> None:
        self.app.wechat, self.app.on_wake = self._channel, self._following.wake
        self.app.conversation.settings_pending = lambda: self.app.setup.is_pending
        self._listener.current = self.app.connect_wechat(listen=False)
        # Not only a note: this commit also wakes the new workers for what the last listener stored.
        self.app.db.set(APPLIED_AT, saved_at)

    def _follow_settings(self) -> float | None:
        if (saved_at := self.app.db.get(SAVED_AT)) == self.app.db.get(APPLIED_AT):
            return None
        self._waiting_since = self._waiting_since or time.monotonic()
        is_overdue = time.monotonic() - self._waiting_since > _WAIT_FOR_QUIET
        # Threads that queue for OCR would otherwise always have a long step in hand.
        self.app.archive.hold_backlog(is_overdue)
        if self._is_busy(is_overdue=is_overdue):
            return _POLL_INTERVAL
        try:
            with self._changing:
                self._replace_app(saved_at)
        finally:  # Settings that cannot be loaded must not stop an import.
            self.app.archive.hold_backlog(False)
        self._waiting_since = None
        return 0

    def _is_busy(self, *, is_overdue: bool) -> bool:
        """The chat would wait for whatever is in hand, and a plan would be taken for interrupted."""
        steps = self.app.steps_begun()
        if is_overdue:
            steps = [begun for begun in steps if time.monotonic() - begun > _SHORT_STEP]
        return bool(steps or self.app.conversation.working_for())

    def _replace_app(self, saved_at: float) -> None:
        old = self.app
        kept = {name: getattr(old.settings, name) for name in _READ_AT_START}
        new = App(old.home, load_settings(old.home).model_copy(update=kept))
        if not self._finish_steps():
            new.close()
            return
        new.take_over_from(old)
        self.app = new
        self._connect(saved_at)
        new.models.warm()
        if self._page:
            self._page.show(new.backend)

    def _finish_steps(self) -> bool:
        """False if the daemon is closed first."""
        self.app.request_stop()
        while not self._closing.wait(_POLL_INTERVAL):
            if not self.app.steps_begun():
                return True
        return False


class _LatestListener:
    """Passes each call on. A replaced `App` can still store a message, so nothing needs to pause."""

    current: Listener

    def cursor(self) -> str:
        return self.current.cursor()

    def receive(self, batch: Sequence[Incoming], cursor: str | None = None) -> None:
        self.current.receive(batch, cursor)

    def notice(self, text: str) -> None:
        self.current.notice(text)

    def alarm(self, text: str) -> None:
        self.current.alarm(text)
