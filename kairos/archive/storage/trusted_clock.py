"""The time by which the trash expires. A clock that is briefly wrong must not erase anything."""

import time

from sqlalchemy import func, select

from kairos.archive.storage.items import TRASHED, items
from kairos.db import Database

LONGEST_JUMP = 86400.0
LONGEST_GAP = 30 * 86400.0
"""Between two runs, where no other clock says how much time has passed."""
CONFIRM_SECONDS = 3600.0
_SAVE_SECONDS = 3600.0
_TRUSTED_AT = "archive.trusted_at"


class TrustedClock:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._offset: float | None = None
        """The system's time less the monotonic one, when it was last believed."""
        self._doubted_since: float | None = None

    def now(self) -> float | None:
        """None after the clock has jumped, until it is back or has stayed there for `CONFIRM_SECONDS`."""
        now, running = time.time(), time.monotonic()
        saved = self._db.get(_TRUSTED_AT)
        if self._offset is None:
            has_jumped = abs(now - (saved or self._latest_deletion() or now)) > LONGEST_GAP
        else:
            has_jumped = abs(now - running - self._offset) > LONGEST_JUMP
        if has_jumped:
            self._doubted_since = self._doubted_since or running
            if running - self._doubted_since < CONFIRM_SECONDS:
                return None
        self._offset, self._doubted_since = now - running, None
        if saved is None or abs(now - saved) > _SAVE_SECONDS:
            self._db.set(_TRUSTED_AT, now)
        return now

    def time_of_deletion(self) -> float:
        """With the clock behind, a deletion would look old as soon as the clock was put right."""
        return max(time.time(), float(self._db.get(_TRUSTED_AT, 0)))

    def _latest_deletion(self) -> float | None:
        with self._db.read() as connection:
            latest: float | None = connection.scalar(select(func.max(items.c.deleted_at)).where(TRASHED))
        return latest
