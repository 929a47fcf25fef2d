"""Background threads. Work is rows in the database; a worker does one step of it at a time."""

import random
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TypeVar

from loguru import logger

from kairos.backoff import Backoff, doubling

# A wait does not count the time a laptop sleeps, so no worker trusts a longer one.
LONGEST_WAIT = 20.0
IDLE_WAIT = 60.0
"""An idle worker is woken by any commit, so this is only a safeguard. Each waits up to twice as long,
since forty that wake together fight for the interpreter lock."""
PAUSE_AFTER_FAILURE = 2.0
LONGEST_RETRY = 600.0
_HELD_WAIT = 0.5

Result = TypeVar("Result")


def in_background(name: str, job: Callable[[], Result]) -> Future[Result]:
    """On a daemon thread, which an executor's are not: they would hold up the exit until the job ends."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:
            future.set_exception(RuntimeError(repr(error)))

    threading.Thread(target=run, name=name, daemon=True).start()
    return future


class Worker:
    """Calls `step` over and over, on one thread or several.

    `step` does one piece of work and returns the seconds until it is next due: 0 when there may be more,
    None when idle. It can be called earlier than that, so it checks for itself what is due.
    """

    def __init__(self, name: str, step: Callable[[], float | None], threads: int = 1) -> None:
        self.name = name
        self.step = step
        self.is_held = False
        """While it is, no further step begins."""
        self.signals = [threading.Event() for _ in range(threads)]

    @classmethod
    def every(
        cls,
        seconds: float,
        name: str,
        job: Callable[[], object],
        is_quiet: Callable[[], bool] = lambda: False,
    ) -> "Worker":
        """Does `job` at the start and then at that interval. One that fails is tried again soon.

        While `is_quiet`, the interval is at least `LONGEST_WAIT`, unless the worker is woken.
        """
        due_at = 0.0
        retry = Backoff(doubling(PAUSE_AFTER_FAILURE, min(seconds, LONGEST_RETRY)))

        def step() -> float:
            nonlocal due_at
            if (now := time.monotonic()) >= due_at:
                try:
                    job()
                except BaseException:
                    due_at = time.monotonic() + retry.fail()
                    raise
                retry.reset()
                due_at = now + seconds
            return max(LONGEST_WAIT if is_quiet() else 0.0, due_at - time.monotonic())

        return cls(name, step)

    def wake(self) -> None:
        for signal in self.signals:
            signal.set()


class WorkerPool:
    """Runs workers until `stop`. One that fails is reported once, and carries on after a pause."""

    def __init__(self, workers: Iterable[Worker], report: Callable[[str, BaseException], None]) -> None:
        self._workers = list(workers)
        self._report = report
        self._stopping = threading.Event()
        self._steps_begun: dict[int, float] = {}
        """By thread."""
        self._threads = [
            threading.Thread(target=self._run, args=(worker, signal), name=worker.name, daemon=True)
            for worker in self._workers
            for signal in worker.signals
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        for worker in self._workers:
            worker.wake()

    def steps_begun(self) -> list[float]:
        """When each step in hand began, on the monotonic clock."""
        return list(self._steps_begun.values())

    def request_stop(self) -> None:
        """Begin no further step."""
        self._stopping.set()
        self.wake()

    def stop(self, limit: float) -> None:
        """Wait for the steps in hand. One that outlasts `limit` is left to the next start's recovery."""
        self.request_stop()
        deadline = time.monotonic() + limit
        for thread in self._threads:
            if thread.is_alive():
                thread.join(max(0.0, deadline - time.monotonic()))

    def _run(self, worker: Worker, signal: threading.Event) -> None:
        failing = False
        while True:
            signal.clear()
            if self._stopping.is_set():
                return
            try:
                wait = _HELD_WAIT if worker.is_held else self._step(worker)
            except BaseException as error:  # even SystemExit: a thread must not end in silence
                if not failing and not self._stopping.is_set():
                    self._tell(worker, error)
                failing = True
                self._stopping.wait(PAUSE_AFTER_FAILURE)
            else:
                failing = False
                signal.wait(IDLE_WAIT * random.uniform(1, 2) if wait is None else min(wait, LONGEST_WAIT))

    def _step(self, worker: Worker) -> float | None:
        self._steps_begun[threading.get_ident()] = time.monotonic()
        try:
            return worker.step()
        finally:
            del self._steps_begun[threading.get_ident()]

    def _tell(self, worker: Worker, error: BaseException) -> None:
        logger.opt(exception=error).error("worker {} failed", worker.name)
        with logger.catch():
            self._report(worker.name, error)
