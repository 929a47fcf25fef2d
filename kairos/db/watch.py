"""Notices commits, including those of other processes, which have no other way to wake a worker."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

POLL_INTERVAL = 0.2


class Watch:
    def __init__(self, path: Path, on_change: Callable[[], object]) -> None:
        self._connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
        self._on_change = on_change
        self._version = None

    def step(self) -> float:
        (version,) = self._connection.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            self._version = version
            self._on_change()
        return POLL_INTERVAL

    def close(self) -> None:
        self._connection.close()
