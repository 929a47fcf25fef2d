"""The daemon, which takes up saved settings without a restart.

Each part is given its models when it is built, so new settings mean a new `App`. The locks, the page's socket
and the link to WeChat pass from one to the next, so no message is missed and no login is cut off.
"""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from kairos.app import STOP_TIMEOUT, App
from kairos.config import Home, Settings, load_settings
from kairos.gateway.channel import Channel, Listener
from kairos.upkeep.setup import APPLIED_AT, SAVED_AT
from kairos.workers import Worker, WorkerPool

if TYPE_CHECKING:
    from kairos.web import Page

_POLL_INTERVAL = 0.1
_WAIT_FOR_QUIET = 15.0
"""A backlog is never quiet. After this long, the change goes in between two of its steps."""
_SHORT_STEP = 5.0
_READ_AT_START = ("channel", "ilink", "wechaty", "web")


class Daemon:
    def __init__(self, home: Home) -> None:
        self._following = Worker("settings", self._follow_settings)
        self.app = _Generation(home, None, self._following.wake)
        self._channel = self.app.wechat
        self._listener = _LatestListener()
        self._page: Page | None = None
        self._closing = threading.Event()
        self._changing = threading.Lock()
        self._waiting_since: float | None = None
        listening = Worker("listening", lambda: self._listener.listen_to(self._channel, self._closing))
        self._pool = WorkerPool(
            [listening, self._following], lambda *failure: self.app.gateway.alarms.worker_failed(*failure)
        )

    def start(self) -> None:
        self._connect(self.app, self.app.db.get(SAVED_AT))
        self._pool.start()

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

    def _connect(self, app: "_Generation", saved_at: float | None) -> None:
        app.wechat = cast(Channel, _LentChannel(self._channel))
        self._listener.current = app.connect_wechat()
        # Not only a note: this commit also wakes the new workers for what the last listener stored.
        app.db.set(APPLIED_AT, saved_at)

    def _follow_settings(self) -> float | None:
        if (saved_at := self.app.db.get(SAVED_AT)) == self.app.db.get(APPLIED_AT):
            return None
        self._waiting_since = self._waiting_since or time.monotonic()
        is_overdue = time.monotonic() - self._waiting_since > _WAIT_FOR_QUIET
        # The chat would wait for whatever is in hand, and a plan would be taken for interrupted.
        if self.app.conversation.working_for() or self.app.longest_step() > _SHORT_STEP * is_overdue:
            return _POLL_INTERVAL
        with self._changing:
            self._replace_app(saved_at)
        self._waiting_since = None
        return 0

    def _replace_app(self, saved_at: float) -> None:
        old = self.app
        kept = {name: getattr(old.settings, name) for name in _READ_AT_START}
        new = _Generation(old.home, load_settings(old.home).model_copy(update=kept), self._following.wake)
        if not old.finish_steps(self._closing):
            new.close()
            return
        new.take_over_from(old)
        self.app = new
        self._connect(new, saved_at)
        if self._page:
            self._page.show(new.backend)


class _Generation(App):
    """An `App` that can hand over to the next."""

    def __init__(self, home: Home, settings: Settings | None, on_commit: Callable[[], None]) -> None:
        super().__init__(home, settings)
        self._on_commit = on_commit
        self._held: set[Path] = set()
        self._steps_begun: dict[int, float] = {}
        """By thread."""

    def longest_step(self) -> float:
        """How long the oldest step in hand has run."""
        begun = list(self._steps_begun.values())
        return max(time.monotonic() - min(begun), 0.001) if begun else 0.0

    def finish_steps(self, give_up: threading.Event) -> bool:
        for pool in self._worker_pools:
            pool.request_stop()
        while not give_up.wait(_POLL_INTERVAL):
            if not self.longest_step():
                return True
        return False

    def take_over_from(self, old: "_Generation") -> None:
        self._held, self._locks = old._held, old._locks.pop_all()
        self.setup.sight_install = old.setup.sight_install
        old.close()

    def _lock(self, path: Path, timeout: float) -> bool:
        if path in self._held or super()._lock(path, timeout):
            self._held.add(path)
        return path in self._held

    def _start(self, workers: Iterable[Worker]) -> None:
        workers = list(workers)
        for worker in workers:
            worker.step = partial(self._timed, worker.step)
        super()._start(workers)

    def _timed(self, step: Callable[[], float | None]) -> float | None:
        self._steps_begun[threading.get_ident()] = time.monotonic()
        try:
            return step()
        finally:
            del self._steps_begun[threading.get_ident()]

    def _wake(self) -> None:
        super()._wake()
        self._on_commit()


class _LentChannel:
    """The daemon's channel, which one `App` sends through. The daemon itself listens to it and closes it."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def __getattr__(self, name: str) -> Any:
        return getattr(self._channel, name)

    def listen(self, listener: Listener, stop: threading.Event) -> None:
        pass

    def close(self) -> None:
        pass


class _LatestListener:
    """Passes each call on. A replaced `App` can still store a message, so nothing needs to pause."""

    current: Listener

    def __getattr__(self, name: str) -> Any:
        return getattr(self.current, name)

    def listen_to(self, channel: Channel, stop: threading.Event) -> None:
        channel.listen(cast(Listener, self), stop)
