"""Shares the items that wait for one job among that job's threads."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import ColumnElement, select

from kairos.archive.contents import Closing
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import Item, items
from kairos.db import Database
from kairos.errors import explain

SECONDS_AFTER_FAILURE = 30.0
FAILURES = "archive.failures"
"""The latest, each an item's number, a time and a cause, for a `kairos add` that waits in any process."""


class WorkQueue:
    """Only one process works, so what is in hand needs no rows: after a crash, nothing is."""

    def __init__(
        self,
        db: Database,
        catalog: Catalog,
        waiting: ColumnElement[bool],
        job: Callable[[Item], float | None],
        first: ColumnElement[bool] | None = None,
    ) -> None:
        """`job` returns None when it is done with an item, or the seconds until that item's next turn.

        The oldest item goes first, except that those which meet `first` go before the others.
        """
        self._db = db
        self._catalog = catalog
        ahead = [] if first is None else [first.desc()]
        self._oldest = select(items.c.id).where(waiting).order_by(*ahead, items.c.id)
        self._job = job
        self._lock = threading.Lock()
        self._in_hand: set[int] = set()
        self._resting: dict[int, float] = {}

    def step(self) -> float | None:
        with self._lock:
            now = time.monotonic()
            self._resting = {number: until for number, until in self._resting.items() if until > now}
            busy = self._in_hand | self._resting.keys()
            with self._db.read() as connection:
                oldest = connection.scalars(self._oldest.limit(len(busy) + 1)).all()
            claimed = next((number for number in oldest if number not in busy), None)
            if claimed is None:
                return min(self._resting.values()) - now if self._resting else None
            self._in_hand.add(claimed)
        rest: float | None = SECONDS_AFTER_FAILURE
        try:
            rest = self._job(self._catalog.get(claimed))
        except Closing:
            return None
        except Exception as error:
            with suppress(Exception), self._db.write():
                failure = (claimed, time.time(), explain(error))
                self._db.set(FAILURES, [*self._db.get(FAILURES, [])[-99:], failure])
            raise
        finally:
            with self._lock:
                self._in_hand.remove(claimed)
                if rest is not None:
                    self._resting[claimed] = time.monotonic() + rest
        return 0
