"""The second route: reminders that WeChat will not take, and reports of what has gone wrong."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from loguru import logger

from kairos.db import Database
from kairos.errors import explain, is_disk_full
from kairos.gateway.send_log import SendLog
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import OutboundMessage, State
from kairos.workers import Worker

REMINDER_TIMEOUT = 30.0
RETRY_SECONDS = 30.0
QUIET_SECONDS = 3600
LAST_ERROR = "gateway.last_error"
UNCONFIRMED = "有消息微信没有确认送达。没收到的话，发 /resend 重发。"
_NOTICE = "unconfirmed:"


class Alarms:
    def __init__(self, db: Database, outbox: Outbox, push: Callable[[str], bool] | None) -> None:
        self._db = db
        self._outbox = outbox
        self._push = push
        self._retry_at = 0.0
        self._reported_at: dict[str, float] = {}
        self.worker = Worker("push", self._step)
        self.last_resort: Callable[[str], object] = lambda text: None
        """Reaches the owner without the database."""

    def report(self, text: str, key: str = "", *, is_error: bool = True) -> None:
        """Tell the owner outside WeChat, at most once an hour. It works on a full disk too."""
        logger.warning("alarm: {}", text)
        try:
            with self._db.write():
                if is_error:
                    self._db.set(LAST_ERROR, (time.time(), text))
                self._queue(text, key or f"{text}:{_hour()}")
        except Exception as error:
            if not is_disk_full(error):
                raise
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
        for message in messages:
            if message.kind is Kind.REMINDER and not message.pushed:
                self._queue(message.text, f"reminder:{message.id}")
        self.report(UNCONFIRMED)
        if not waiting_notices(self._outbox):
            self._outbox.send(UNCONFIRMED, kind=Kind.ASIDE, key=f"{_NOTICE}{time.time_ns()}")

    def recover(self, sends: SendLog) -> None:
        """A push that a crash cut off is tried again: better a reminder twice than never."""
        with self._db.write():
            carried = {
                part.message for send in map(sends.in_flight, Route) if send for part in send.batch.parts
            }
            self._outbox.mark(
                {each.id for each in self._outbox.messages(State.SENDING)} - carried, State.HELD
            )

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
            self._arrives(text)
            self.last_resort(text)

    def _arrives(self, text: str) -> bool:
        with logger.catch():
            return self._push is not None and self._push(text)
        return False

    def _step(self) -> float | None:
        if self._push is None:
            return None
        if (wait := self._retry_at - time.monotonic()) > 0:
            return wait
        if not any(map(_is_urgent, self._undelivered())):
            return REMINDER_TIMEOUT / 3
        with self._db.write():
            if not (message := next(filter(_is_urgent, self._undelivered()), None)):
                return 0
            self._outbox.mark([message.id], State.SENDING)
        arrived = self._arrives(message.text)
        with self._db.write():
            # A message that is in a WeChat send gets its state from that send.
            if message.state is not State.SENDING:
                self._outbox.mark([message.id], State.CONFIRMED if arrived else message.state)
            if arrived:
                self._outbox.mark_pushed([message.id])
            else:
                self._retry_at = time.monotonic() + RETRY_SECONDS
                self._db.set(LAST_ERROR, (time.time(), "备用通道没有发出去，请检查 [push] 的 url。"))
        return 0

    def _undelivered(self) -> list[OutboundMessage]:
        return self._outbox.messages(State.WAITING, State.HELD, State.SENDING)


def waiting_notices(outbox: Outbox) -> list[int]:
    """The notices about unconfirmed sends that are still waiting to be sent."""
    waiting = outbox.messages(State.WAITING, State.HELD)
    return [each.id for each in waiting if (each.key or "").startswith(_NOTICE)]


def _is_urgent(message: OutboundMessage) -> bool:
    if message.route is Route.PUSH:
        return True
    is_stuck = message.state is State.HELD or time.time() - message.created_at > REMINDER_TIMEOUT
    return message.kind is Kind.REMINDER and is_stuck and not message.pushed


def _hour() -> int:
    return int(time.time() // QUIET_SECONDS)
