"""Notices commits, including those of other processes, which have no other way to wake a worker."""

import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from kairos.workers import Worker

POLL_INTERVAL = 0.2
IDLE_POLL_INTERVAL = 1.0
"""After `IDLE_AFTER` seconds without a commit, so that a laptop's processor can sleep."""
IDLE_AFTER = 10.0
SETTLE_SECONDS = 0.08
LONGEST_DELAY = 0.4


class Watch:
    def __init__(self, path: Path, on_change: Callable[[], object]) -> None:
        self._connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
        self._on_change = on_change
        self._version = None
        self._changed_at = time.monotonic()
        self._due_at = 0.0
        self._unreported_since: float | None = None
        self.worker = Worker("watching", self.step)

    def step(self) -> float:
        if (wait := self._due_at - time.monotonic()) > 0:
            return wait
        self._unreported_since = None
        (version,) = self._connection.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            self._version, self._changed_at = version, time.monotonic()
            self._on_change()
        return IDLE_POLL_INTERVAL if self._is_idle() else POLL_INTERVAL

    def note_commit(self) -> None:
        """One of this process. It is passed on once commits pause, so no worker runs ahead of a reply."""
        now, was_idle = time.monotonic(), self._is_idle()
        since = self._unreported_since = self._unreported_since or now
        self._changed_at, self._due_at = now, min(now + SETTLE_SECONDS, since + LONGEST_DELAY)
        if was_idle:
            self.worker.wake()

    def close(self) -> None:
        self._connection.close()

    def _is_idle(self) -> bool:
        return time.monotonic() - self._changed_at > IDLE_AFTER
