"""Keeps a wrong system clock from spending reminders."""

import time
from datetime import tzinfo

from kairos.agenda.rows import IS_OPEN, Reminder, Rows, reminders
from kairos.when import calendars
from kairos.when.clocks import DAY, HOUR

LATE_AFTER = 120.0
SUSPECT_JUMP = 90 * DAY
WAIT_AFTER_JUMP = 60.0
SLIP = 6 * HOUR
"""A clock that is set back by less repeats nothing. One that is a time zone off is wrong by more."""


class ClockJumps:
    def __init__(self, rows: Rows, zone: tzinfo) -> None:
        self._rows = rows
        self._zone = zone
        self._trusted: float | None = None
        self._suspect_since: float | None = None

    def allows_firing(self, now: float) -> bool:
        """Not right after a jump months ahead. Also puts back what rang while the clock was ahead."""
        jump = self._suspect_jump(now)
        if jump <= 0:
            self._restore(now, is_settled=not jump)
        return jump <= 0

    def _suspect_jump(self, now: float) -> float:
        """A clock that has just jumped by months is probably wrong, and has a minute to come back."""
        if self._trusted is not None and abs(now - self._trusted) > SUSPECT_JUMP:
            self._suspect_since = self._suspect_since or time.monotonic()
            if time.monotonic() - self._suspect_since < WAIT_AFTER_JUMP:
                return now - self._trusted
        self._trusted, self._suspect_since = now, None
        return 0

    def _restore(self, now: float, *, is_settled: bool) -> None:
        """What rang at a time that has yet to come rang under a wrong clock, and is due again."""
        # If it rang on time, the clock may as well be behind now. A repeat then just follows the clock.
        rang_late = reminders.c.fired_at - reminders.c.fired_for > LATE_AFTER
        spent = (
            IS_OPEN,
            reminders.c.fired_at > now + SLIP,
            rang_late | reminders.c.due_at.is_not(None) if is_settled else rang_late,
        )
        if not self._rows.reminders(*spent):
            return
        calendars.load()
        with self._rows.db.write():
            for reminder in self._rows.reminders(*spent):
                self._put_back(reminder, now)

    def _put_back(self, reminder: Reminder, now: float) -> None:
        planned = reminder.fired_for if (reminder.fired_for or 0) > now else None
        due_at, again_at = planned or reminder.due_at, None
        if reminder.repeat:
            due_at = reminder.repeat.after(now, self._zone)
            again_at = planned if planned and due_at and planned < due_at else None
        if reminder.nag_every and reminder.unanswered and not planned:
            again_at = now + reminder.nag_every
        self._rows.set(
            reminders,
            reminder.id,
            due_at=due_at,
            again_at=again_at,
            fired_at=now,
            fired_for=None if planned else reminder.fired_for,
            unanswered=reminder.unanswered and not planned,
            **({"heading": None, "run_at": None} if planned else {}),
        )
