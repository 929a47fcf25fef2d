"""Waits for slow work while watching for `/stop` and Ctrl+C, which another process may have recorded."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from kairos.agent.turns import Turns

Result = TypeVar("Result")


class Halted(Exception):
    """The owner stopped or paused the turn, or Kairos is closing, and the work was left behind."""


class Patience:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self.is_closing = False

    def wait_for(
        self, work: Callable[[], Result], *, stopped: threading.Event | None = None, to_the_end: bool = False
    ) -> Result:
        """Work that changes something is awaited `to_the_end`, so that its outcome is known."""
        future: Future[Result] = Future()
        # Not an executor: its threads would hold up the process's exit.
        threading.Thread(target=_fulfil, args=(future, work), name="turn", daemon=True).start()
        while not wait([future], timeout=0.1).done:
            halt = turn.halt if not self.is_closing and (turn := self._turns.open()) else "stop"
            if stopped and (halt == "stop" or (halt and not to_the_end)):
                stopped.set()
            if halt and not to_the_end:
                raise Halted
        return future.result()


def _fulfil(future: Future[Result], work: Callable[[], Result]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
    except BaseException as error:
        future.set_exception(RuntimeError(repr(error)))
