"""Pauses that grow while something keeps failing."""

import time
from collections.abc import Sequence


def doubling(first: float, longest: float) -> list[float]:
    return [min(longest, first * 2**step) for step in range(16)]


def pause_after(failures: int, pauses: Sequence[float]) -> float:
    """The pause after that many failures in a row. The last of `pauses` repeats."""
    return pauses[min(failures, len(pauses)) - 1] if failures else 0.0


def pause_since(failing_since: float, first: float, longest: float) -> float:
    """Half as long as the fault has lasted, for tries that several threads make and nobody counts."""
    return min(max(first, (time.time() - failing_since) / 2), longest)


class Backoff:
    """Counts failures in a row, and says when the next try is due."""

    def __init__(self, pauses: Sequence[float]) -> None:
        self.failures = 0
        self._pauses = pauses
        self._due_at = 0.0

    def fail(self) -> float:
        """Returns the seconds to wait."""
        self.failures += 1
        pause = pause_after(self.failures, self._pauses)
        self._due_at = time.monotonic() + pause
        return pause

    def reset(self) -> None:
        self.failures, self._due_at = 0, 0.0

    def remaining(self) -> float:
        return max(0.0, self._due_at - time.monotonic())
