"""What a benchmark prints while it runs: progress on stderr, and each figure on stdout once it is known.

Both are plain lines: a redrawn bar would disturb the timings, and shows nothing in a log.
"""

import sys
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

SECONDS_APART = 5.0

Each = TypeVar("Each")

_began = time.monotonic()


def progress(text: str) -> None:
    print(f"[{time.monotonic() - _began:4.0f} s] {text}", file=sys.stderr, flush=True)


def track(steps: Collection[Each], what: str) -> Iterator[Each]:
    """Yields the steps, and says how many are done: at the start, then every few seconds."""
    due = 0.0
    for done, step in enumerate(steps):
        if time.monotonic() >= due:
            progress(f"{what}: {done:,} of {len(steps):,}")
            due = time.monotonic() + SECONDS_APART
        yield step


def report(figures: dict, prefix: str = "") -> dict:
    """Prints the figures now, so that a later failure does not lose them, and returns them."""
    for name, figure in figures.items():
        print(f"{prefix}{name}: {figure}", flush=True)
    return figures
