"""Brings what is due to the owner, once. A row advances in the transaction that queues its message."""

import threading
import time
from dataclasses import replace
from datetime import timedelta

from loguru import logger
from sqlalchemy import func, select

from kairos.agenda.brief import Brief
from kairos.agenda.clock_jumps import LATE_AFTER, ClockJumps
from kairos.agenda.dependencies import Dependencies
from kairos.agenda.rows import IS_OPEN, Notice, Reminder, Rows, reminders
from kairos.agenda.wording import NAMES, TASKS_NEED_A_MODEL, Wording
from kairos.errors import Refusal, explain
from kairos.llm.messages import unticked
from kairos.llm.providers import Fault, ModelError
from kairos.owner import Kind, Owner
from kairos.owner.outbox import State
from kairos.when import calendars
from kairos.when.clocks import HOUR
from kairos.when.repeats import instant

RETRY_EVERY = 60.0
RETRY_FOR = 600.0
"""How long a task outlasts an outage of its model."""
_BEDTIME, _MORNING = 23, 8
_NAGS_AT_ANY_HOUR = 2 * HOUR
"""For this long after its own time. Later, a reminder that is unanswered keeps quiet at night."""
_HOW_TO_ANSWER = "（办完了发 /done，不想再被催就说“别催了”）"
_NEXT = func.min(
    func.coalesce(reminders.c.due_at, reminders.c.again_at),
    func.coalesce(reminders.c.again_at, reminders.c.due_at),
)
_SOONEST = select(func.min(_NEXT)).where(IS_OPEN)


class Firing:
    def __init__(
        self, rows: Rows, owner: Owner, wording: Wording, brief: Brief, dependencies: Dependencies
    ) -> None:
        self._rows = rows
        self._db = rows.db
        self._outbox, self._log = owner.outbox, owner.log
        self._wording = wording
        self._brief = brief
        self._dependencies = dependencies
        self._clock = ClockJumps(rows, wording.zone)
        self._choosing = threading.Lock()
        self._in_hand: set[int] = set()

    def follow_zone(self) -> None:
        """Move the repeats to the owner's time zone, if that has changed since the last start."""
        zone = str(self._wording.zone)
        if self._db.get("agenda.zone", zone) != zone:
            calendars.load()
        with self._db.write():
            if self._db.get("agenda.zone", zone) != zone:
                self._reschedule()
            self._db.set("agenda.zone", zone)

    def fire_due(self) -> float | None:
        now = time.time()
        if not self._clock.allows_firing(now):
            return 1
        with self._db.read() as connection:
            soonest = connection.scalar(_SOONEST)
        if soonest is None or soonest > now:
            return None if soonest is None else float(soonest - now)
        calendars.load()
        with self._db.write():
            due = self._rows.reminders(IS_OPEN, now >= _NEXT)
            for reminder in sorted(due, key=lambda each: each.next_at or 0):
                if reminder.is_nagging and not (reminder.due_at and reminder.due_at <= now):
                    self._nag(reminder, now)
                else:
                    self._fire(reminder, now)
        return 0

    def work(self) -> float | None:
        """Write one message that is owed for a task or the brief. After a crash it is still owed."""
        with self._choosing:
            owed = self._rows.reminders(IS_OPEN, reminders.c.run_at.is_not(None))
            if not (free := [each for each in owed if each.id not in self._in_hand]):
                return None
            reminder = min(free, key=lambda each: each.run_at or 0)
            if (wait := (reminder.run_at or 0) - time.time()) > 0:
                return wait
            self._in_hand.add(reminder.id)
        try:
            self._deliver(reminder, self._compose(reminder))
        finally:
            with self._choosing:
                self._in_hand.remove(reminder.id)
        return 0

    def _fire(self, reminder: Reminder, now: float) -> None:
        planned = reminder.next_at
        assert planned
        due_at, heading = reminder.due_at, f"⏰ {NAMES[reminder.kind]} #{reminder.id}"
        if reminder.text:
            heading += f"：{reminder.text}"
        if now - planned > LATE_AFTER:
            second = reminder.repeat and reminder.repeat.after(planned, self._wording.zone)
            several = "，其后错过的不再补发" if second and second <= now else ""
            heading += f"\n（迟到了，原定 {self._wording.time(planned)}{several}）"
        if due_at and due_at <= now:
            due_at = reminder.repeat.after(now, self._wording.zone) if reminder.repeat else None
            if reminder.repeat and not due_at:
                heading += "\n（这是最后一次）"
        again_at = reminder.again_at if (reminder.again_at or 0) > now else None
        if reminder.nag_every:
            again_at = self._next_nag(now + reminder.nag_every, planned)
            heading += f"\n{_HOW_TO_ANSWER}"
        self._rows.set(
            reminders,
            reminder.id,
            due_at=due_at,
            again_at=again_at,
            firings=reminder.firings + 1,
            fired_at=now,
            fired_for=planned,
            unanswered=True,
        )
        if reminder.kind == "remind":
            self._send(reminder.id, reminder.firings + 1, Notice(heading, reminder.foreign))
        elif reminder.heading is None:
            self._rows.set(reminders, reminder.id, heading=heading, run_at=0)

    def _nag(self, reminder: Reminder, now: float) -> None:
        assert reminder.nag_every
        again_at = self._next_nag(now + reminder.nag_every, reminder.fired_for or now)
        self._rows.set(reminders, reminder.id, again_at=again_at, fired_at=now)
        # While no route is open, one waiting message says as much as twenty.
        waiting = self._outbox.messages(State.WAITING, State.HELD)
        if not any(each.key == _key(reminder.id, reminder.firings) for each in waiting):
            self._rows.set(reminders, reminder.id, firings=reminder.firings + 1)
            text = f"⏰ 提醒 #{reminder.id}：{reminder.text}\n{_HOW_TO_ANSWER}"
            self._send(reminder.id, reminder.firings + 1, Notice(text, reminder.foreign), Kind.NAG)

    def _next_nag(self, at: float, planned: float) -> float:
        local = self._wording.local(at)
        if at - planned <= _NAGS_AT_ANY_HOUR or _MORNING <= local.hour < _BEDTIME:
            return at
        return instant(local.date() + timedelta(local.hour >= _BEDTIME), _MORNING * HOUR, local.tzinfo)

    def _reschedule(self) -> None:
        for reminder in self._rows.reminders(IS_OPEN, reminders.c.due_at > time.time()):
            if reminder.repeat:
                since = max(time.time(), reminder.fired_for or 0)
                self._rows.set(
                    reminders, reminder.id, due_at=reminder.repeat.after(since, self._wording.zone)
                )

    def _compose(self, reminder: Reminder) -> Notice | None:
        """None if it is worth another try."""
        try:
            if reminder.kind == "brief":
                brief = self._brief.worded()
                return replace(brief, text=unticked(brief.text))
            if self._dependencies.run_task is None:
                raise Refusal(TASKS_NEED_A_MODEL)
            key = _key(reminder.id, reminder.firings)
            return Notice(self._dependencies.run_task(reminder.text, key), foreign=True)
        except Exception as error:
            is_outage = isinstance(error, ModelError) and error.fault is Fault.OUTAGE
            if is_outage and time.time() - (reminder.fired_at or 0) < RETRY_FOR:
                return None
            logger.opt(exception=error).warning("scheduled task {} failed", reminder.id)
            return Notice(f"这次没做成：{explain(error)}", reminder.foreign)

    def _deliver(self, reminder: Reminder, body: Notice | None) -> None:
        with self._db.write():
            (current,) = self._rows.reminders(reminders.c.id == reminder.id)
            if body is None:
                self._rows.set(reminders, reminder.id, run_at=time.time() + RETRY_EVERY)
                return
            self._rows.set(reminders, reminder.id, heading=None, run_at=None)
            if current.state == "open":
                text = f"{current.heading}\n{body.text}"
                self._send(current.id, current.firings, replace(body, text=text))

    def _send(self, number: int, firing: int, message: Notice, kind: Kind = Kind.REMINDER) -> None:
        self._outbox.send(message.text, kind=kind, key=_key(number, firing), about=message.items)
        self._log.note(message.text, foreign=message.foreign)


def _key(number: int, firing: int) -> str:
    return f"agenda:{number}:{firing}"
