"""The second route: reminders that WeChat will not take, and word of what has gone wrong."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from loguru import logger

from kairos.db import Database
from kairos.errors import explain, is_disk_full
from kairos.gateway.sends import Sends
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import Letter, State
from kairos.workers import Worker

REMINDER_PATIENCE = 30.0
RETRY_SECONDS = 30.0
QUIET_SECONDS = 3600
LAST_ERROR = "gateway.last_error"
UNCONFIRMED = "有消息微信没有确认送达。没收到的话，发 /resend 重发。"


class Alarms:
    def __init__(self, db: Database, outbox: Outbox, push: Callable[[str], bool] | None) -> None:
        self._db = db
        self._outbox = outbox
        self._push = push
        self._retry_at = 0.0
        self._shouted: dict[str, float] = {}
        self.worker = Worker("push", self._step)
        self.last_resort: Callable[[str], object] = lambda text: None
        """Reaches the owner without the database."""

    def sound(self, text: str, key: str = "", *, is_error: bool = True) -> None:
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
            self.shout(explain(error))

    def worker_failed(self, name: str, error: BaseException) -> None:
        if is_disk_full(error):
            self.shout(explain(error))
        else:
            text = f"后台任务 {name} 出错了，我会接着试。{explain(error)}"
            self.sound(text)
            self._outbox.send(text, key=f"failure:{text}:{_hour()}")

    def held(self, letters: Sequence[Letter], opened_at: float) -> None:
        self._db.after_commit(self.worker.wake)
        if any(letter.kind is Kind.REPLY for letter in letters):
            self.sound(
                "微信暂时不收我的消息，回复都留着。在微信里给我发一句话，就会补发。", f"held:{opened_at}"
            )

    def unconfirmed(self, letters: Sequence[Letter]) -> None:
        for letter in letters:
            if letter.kind is Kind.REMINDER and not letter.pushed:
                self._queue(letter.text, f"reminder:{letter.id}")
        self.sound(UNCONFIRMED)
        if not waiting_notices(self._outbox):
            self._outbox.send(UNCONFIRMED, kind=Kind.ASIDE)

    def recover(self, sends: Sends) -> None:
        """A push that a crash cut off is tried again: better a reminder twice than never."""
        with self._db.write():
            carried = {
                part.letter for send in map(sends.in_flight, Route) if send for part in send.parcel.parts
            }
            self._outbox.mark({each.id for each in self._outbox.letters(State.SENDING)} - carried, State.HELD)

    def _queue(self, text: str, key: str) -> None:
        if self._push:
            self._outbox.send(text, route=Route.PUSH, key=f"push:{key}")
            self._db.after_commit(self.worker.wake)

    def shout(self, text: str) -> None:
        """Tell the owner by every way that needs no disk, at most once an hour."""
        if time.time() - self._shouted.get(text, 0) > QUIET_SECONDS:
            self._shouted[text] = time.time()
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
            return REMINDER_PATIENCE / 3
        with self._db.write():
            if not (letter := next(filter(_is_urgent, self._undelivered()), None)):
                return 0
            self._outbox.mark([letter.id], State.SENDING)
        arrived = self._arrives(letter.text)
        with self._db.write():
            # One that is stuck in a WeChat send stays that send's to settle.
            if letter.state is not State.SENDING:
                self._outbox.mark([letter.id], State.CONFIRMED if arrived else letter.state)
            if arrived:
                self._outbox.mark_pushed([letter.id])
            else:
                self._retry_at = time.monotonic() + RETRY_SECONDS
                self._db.set(LAST_ERROR, (time.time(), "备用通道没有发出去，请检查 [push] 的 url。"))
        return 0

    def _undelivered(self) -> list[Letter]:
        return self._outbox.letters(State.WAITING, State.HELD, State.SENDING)


def waiting_notices(outbox: Outbox) -> list[int]:
    """Word of unconfirmed sends that has yet to ride along with a message."""
    waiting = outbox.letters(State.WAITING, State.HELD)
    return [each.id for each in waiting if each.kind is Kind.ASIDE and each.text == UNCONFIRMED]


def _is_urgent(letter: Letter) -> bool:
    if letter.route is Route.PUSH:
        return True
    is_stuck = letter.state is State.HELD or time.time() - letter.created_at > REMINDER_PATIENCE
    return letter.kind is Kind.REMINDER and is_stuck and not letter.pushed


def _hour() -> int:
    return int(time.time() // QUIET_SECONDS)
