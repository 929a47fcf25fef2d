"""Shows how far a long loop is, to an owner who waits for a command."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

SECONDS_APART = 3.0

Step = TypeVar("Step")


def with_progress(steps: Iterable[Step], total: int, label: str) -> Iterator[Step]:
    """A line on stderr every few seconds. A quick loop says nothing, nor does a background worker's."""
    is_awaited = threading.current_thread() is threading.main_thread()
    due = time.monotonic() + SECONDS_APART
    for done, step in enumerate(steps):
        if is_awaited and time.monotonic() >= due:
            print(f"{label} {done}/{max(done, total)}", file=sys.stderr, flush=True)
            due = time.monotonic() + SECONDS_APART
        yield step
