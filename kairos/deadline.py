"""Bounds a whole wait on the network.

A socket's timeout starts again with each byte, so a server that sends one now and then never trips it,
and it does not cover the resolver. The work therefore runs on its own thread, which is left behind when
the wait ends. `network`'s clients notice that at the next bytes, and hang up.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from kairos.workers import in_background

POLL_INTERVAL = 0.1

Result = TypeVar("Result")

_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


class Abandoned(Exception):
    """Nobody waits for this thread's result any more."""


@contextmanager
def awaited(name: str, job: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Starts `job` on a thread. If it is still running when the block ends, it is abandoned."""
    abandoned = threading.Event()

    def run() -> Result:
        _abandoned.set(abandoned)
        return job()

    try:
        yield in_background(name, run)
    finally:
        abandoned.set()


def stop_if_abandoned() -> None:
    abandoned = _abandoned.get()
    if abandoned and abandoned.is_set():
        raise Abandoned


def within(seconds: float, job: Callable[[], Result]) -> Result:
    """The job's result, or `TimeoutError`. If the caller is abandoned meanwhile, so is the job."""
    ends_at = time.monotonic() + seconds
    interval = POLL_INTERVAL if _abandoned.get() else seconds
    with awaited("network", job) as future:
        while not wait([future], min(interval, ends_at - time.monotonic())).done:
            stop_if_abandoned()
            if time.monotonic() >= ends_at:
                raise TimeoutError
        return future.result()
