"""The second route: reminders that WeChat will not take, and reports of what has gone wrong."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo

from loguru import logger

from kairos.backoff import doubling
from kairos.db import Database
from kairos.errors import explain, is_disk_full
from kairos.gateway.failures import Failures
from kairos.gateway.send_log import SendLog
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import OutboundMessage, State
from kairos.privacy import secrets
from kairos.privacy.gate import Gate
from kairos.workers import Worker

REMINDER_TIMEOUT = 30.0
RETRY_SECONDS = 30.0
LONGEST_RETRY = 600.0
PUSH_LIFETIME = 24 * 3600
QUIET_SECONDS = 3600
LAST_ERROR = "gateway.last_error"
UNCONFIRMED = "有消息微信没有确认送达。没收到的话，发 /resend 重发。"
PUSH_FAILING = "gateway.push_failing"
"""When the second route last failed, unless a message or a test has passed since."""
PUSH_FAILED = "备用通道没有发出去，请检查网络，或在网页的“设置”里重填地址。"
SET_ASIDE = "有消息一直发不到微信，先搁置了。发 /resend 再试，或在网页的“状态”里看。"
_NOTICE = "unconfirmed:"
_SET_ASIDE_NOTICE = "set-aside:"
_REMINDING = (Kind.REMINDER, Kind.NAG)


class Alarms:
    def __init__(self, db: Database, outbox: Outbox, push: Callable[[str], bool] | None) -> None:
        self._db = db
        self._outbox = outbox
        self._push, self._gate = push, Gate(db)
        self._failures = Failures(doubling(RETRY_SECONDS, LONGEST_RETRY))
        self._reported_at: dict[str, float] = {}
        self.worker = Worker("push", self._step)
        self.last_resort: Callable[[str], object] = lambda text: None
        """Reaches the owner without the database."""

    def report(self, text: str, key: str = "", *, is_error: bool = True) -> None:
        """Tell the owner outside WeChat, at most once an hour. It works without the database too."""
        logger.warning("alarm: {}", text)
        try:
            with self._db.write():
                if is_error:
                    self._db.set(LAST_ERROR, (time.time(), text))
                self._queue(text, key or f"{text}:{_hour()}")
        except Exception as error:
            if not is_disk_full(error):
                logger.exception("an alarm could not be stored")
            # The cause, and not the text: every worker fails now, and a burst of sends is blocked.
            self.report_without_database(explain(error))

    def worker_failed(self, name: str, error: BaseException) -> None:
        if is_disk_full(error):
            self.report_without_database(explain(error))
        else:
            text = f"后台任务 {name} 出错了，我会接着试。{explain(error)}"
            self.report(text)
            self._outbox.send(text, key=f"failure:{text}:{_hour()}")

    def held(self, messages: Sequence[OutboundMessage], opened_at: float) -> None:
        self._db.after_commit(self.worker.wake)
        if any(message.kind is Kind.REPLY for message in messages):
            self.report(
                "微信暂时不收我的消息，回复都留着。在微信里给我发一句话，就会补发。", f"held:{opened_at}"
            )

    def unconfirmed(self, messages: Sequence[OutboundMessage]) -> None:
        self._queue_reminders(messages)
        self.report(UNCONFIRMED)
        if not waiting_notices(self._outbox):
            self._outbox.send(UNCONFIRMED, kind=Kind.ASIDE, key=f"{_NOTICE}{time.time_ns()}")

    def set_aside(self, message: OutboundMessage, zone: tzinfo) -> None:
        """Stop trying a message, and tell the owner."""
        is_notice = (message.key or "").startswith(_SET_ASIDE_NOTICE)
        is_owed = not is_notice and message.kind is not Kind.PROGRESS
        self._outbox.mark([message.id], State.SET_ASIDE if is_owed else State.DROPPED)
        key = f"{_SET_ASIDE_NOTICE}{message.id}:{time.time_ns()}"
        if is_notice:
            # Nothing passes just now. An aside waits for the next message, so notices cannot breed.
            waiting = self._outbox.messages(State.WAITING, State.HELD)
            if not any((each.key or "").startswith(_SET_ASIDE_NOTICE) for each in waiting):
                self._outbox.send(SET_ASIDE, route=message.route, kind=Kind.ASIDE, key=key)
        elif is_owed:
            self._queue_reminders([message])
            self.report(SET_ASIDE)
            text = _not_sent(message, zone)
            self._outbox.send(text, route=message.route, kind=Kind.REPLY, key=key, about=message.about)

    def recover(self, sends: SendLog) -> None:
        """A push that a crash cut off is tried again: better a reminder twice than never."""
        with self._db.write():
            carried = {
                part.message for send in map(sends.in_flight, Route) if send for part in send.batch.parts
            }
            self._outbox.mark(
                {each.id for each in self._outbox.messages(State.SENDING)} - carried, State.HELD
            )

    def _queue_reminders(self, messages: Sequence[OutboundMessage]) -> None:
        for message in messages:
            if message.kind in _REMINDING and not message.pushed:
                self._queue(message.text, f"reminder:{message.id}")

    def _queue(self, text: str, key: str) -> None:
        if self._push:
            self._outbox.send(text, route=Route.PUSH, key=f"push:{key}")
            self._db.after_commit(self.worker.wake)

    def report_without_database(self, text: str) -> None:
        """Tell the owner by every way that needs no disk, at most once an hour."""
        if time.time() - self._reported_at.get(text, 0) > QUIET_SECONDS:
            self._reported_at[text] = time.time()
            with suppress(OSError):
                print(text, file=sys.stderr, flush=True)
            self._arrives(secrets.replaced(text, secrets.find(text), lambda value: secrets.BLANK))
            self.last_resort(text)

    def _arrives(self, text: str) -> bool:
        with logger.catch():
            return self._push is not None and self._push(text)
        return False

    def _step(self) -> float | None:
        if self._push is None:
            if self._db.get(PUSH_FAILING):
                self._db.set(PUSH_FAILING, False)
            return None
        if not self._next_to_push():
            return min(REMINDER_TIMEOUT / 3, RETRY_SECONDS)
        with self._db.write():
            if not (message := self._next_to_push()):
                return 0
            self._outbox.mark([message.id], State.SENDING)
        arrived = self._arrives(text := self._gate.blanked(message.text))
        # WeChat still owes the owner a reminder whose secret was left out.
        is_delivered = arrived and (text == message.text or message.route is Route.PUSH)
        with self._db.write():
            # A message that is in a WeChat send gets its state from that send.
            if message.state is not State.SENDING:
                self._outbox.mark([message.id], State.CONFIRMED if is_delivered else message.state)
            self._db.set(PUSH_FAILING, not arrived and time.time())
            if arrived:
                self._outbox.mark_pushed([message.id])
                self._failures.forget([message])
            else:
                self._push_failed(message)
        return 0

    def _push_failed(self, message: OutboundMessage) -> None:
        self._failures.add([message])
        # What such a message reports stays in the status, and a day later it is no longer news.
        if message.route is Route.PUSH and time.time() - message.created_at > PUSH_LIFETIME:
            self._outbox.mark([message.id], State.DROPPED)
            self._failures.forget([message])

    def _next_to_push(self) -> OutboundMessage | None:
        undelivered = self._outbox.messages(State.WAITING, State.HELD, State.SENDING)
        due = [each for each in undelivered if _is_urgent(each) and self._failures.is_due(each)]
        return min(due, key=self._failures.count, default=None)


def waiting_notices(outbox: Outbox) -> list[int]:
    """The notices about unconfirmed sends that are still waiting to be sent."""
    waiting = outbox.messages(State.WAITING, State.HELD)
    return [each.id for each in waiting if (each.key or "").startswith(_NOTICE)]


def _not_sent(message: OutboundMessage, zone: tzinfo) -> str:
    """It quotes no text, since those words may be just what WeChat will not take."""
    if message.file:
        return f"{message.text} 没有发出去：微信不收，或者传不上去。发 /resend 再试，或在电脑上打开原件。"
    at = datetime.fromtimestamp(message.created_at, zone)
    what = "一条提醒" if message.kind in _REMINDING else "一条消息"
    return (
        f"{at:%H:%M} 的{what}（{len(message.text)} 字）没有发出去：微信一直不收，先搁置了。"
        "发 /resend 再试，或在网页的“状态”里看全文。"
    )


def _is_urgent(message: OutboundMessage) -> bool:
    if message.route is Route.PUSH:
        return True
    is_stuck = message.state is State.HELD or time.time() - message.created_at > REMINDER_TIMEOUT
    return message.kind in _REMINDING and is_stuck and not message.pushed


def _hour() -> int:
    return int(time.time() // QUIET_SECONDS)
