"""Waits for slow work while watching for `/stop` and Ctrl+C, which another process may have recorded."""

import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from kairos.agent.turns import Turns
from kairos.deadline import awaited

Result = TypeVar("Result")


class Cancelled(Exception):
    """The owner stopped or paused the turn, or Kairos is closing, and the work is no longer waited for."""


class Cancellation:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self.is_closing = False

    def wait_for(
        self, work: Callable[[], Result], *, stopped: threading.Event | None = None, to_the_end: bool = False
    ) -> Result:
        """Work that changes something is awaited `to_the_end`, so that its outcome is known."""
        with awaited("turn", work) as future:
            while not wait([future], timeout=0.1).done:
                halt = turn.halt if not self.is_closing and (turn := self._turns.open()) else "stop"
                if stopped and (halt == "stop" or (halt and not to_the_end)):
                    stopped.set()
                if halt and not to_the_end:
                    raise Cancelled
            return future.result()
