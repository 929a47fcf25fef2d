"""Carries the outbox over one channel. Every message ends confirmed, held, unconfirmed or set aside."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from loguru import logger

from kairos.backoff import Backoff
from kairos.db import Database
from kairos.gateway import long_texts
from kairos.gateway.alarms import Alarms, waiting_notices
from kairos.gateway.batching import KEPT_FOR_REMINDERS, Batch, Batcher
from kairos.gateway.channel import Channel, Outcome, Sent
from kairos.gateway.failures import Failures, with_own_send
from kairos.gateway.send_log import Quota, Send, SendLog
from kairos.gateway.status import ACCEPTED_WITHOUT_PROOF
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import OutboundMessage, State

RECEIPT_DELAY = 10.0
POLL_INTERVAL = 0.1
PAUSES = (0.2, 1.0, 2.0, 5.0, 10.0)
UPLOAD_POLL_INTERVAL = 1.0
MOST_REJECTIONS = 3
MOST_REPEATS_AHEAD_OF_OTHERS = 4
MOST_TRIES = 12
"""With `PAUSES`, a minute and a half: longer than a channel takes to notice that it is offline."""
TRYING_AGAIN = "微信没收下我刚才的消息，我再试一次。"


@dataclass
class Delivery:
    route: Route
    routes: Callable[[], Collection[Route]]
    """Whose messages it carries just now."""
    channel: Channel
    db: Database
    outbox: Outbox
    sends: SendLog
    alarms: Alarms
    is_filing: Callable[[], bool]
    zone: tzinfo
    spool: Path
    """Where a text that goes as a file is kept."""
    is_answered: Callable[[], bool] = lambda: True
    _next_at: float = 0.0
    _backoff: Backoff = field(default_factory=lambda: Backoff(PAUSES))
    _failures: Failures = field(default_factory=lambda: Failures(PAUSES))

    def step(self) -> float | None:
        if (wait := self._next_at - time.monotonic()) > 0:
            return wait
        if send := self.sends.in_flight(self.route):
            return self._repeat(send)
        if not (messages := self._messages(State.WAITING, State.HELD)):
            return None
        quota = self.sends.quota(self.route)
        batcher = self._batcher(quota)
        if self._shorten(messages) or self._drop_or_hold(messages, batcher, quota):
            return 0
        if batcher.frugal and self._more_receipts_are_coming(messages, quota):
            return POLL_INTERVAL
        # Read first, so that a pause which ends in between is not slept through.
        pause = self._failures.wait(messages)
        together = self._failures.next_together(messages, quota, batcher.may_go)
        if not (together and (batch := batcher.pack(together))):
            return pause
        packed = _among(messages, batch)
        with self.db.write():
            # Another process, or the second route, may have taken one meanwhile.
            if _among(self._messages(State.WAITING, State.HELD), batch) != packed:
                return 0
            self.outbox.mark((each.id for each in packed), State.SENDING)
            send = self.sends.begin(self.route, batch)
        self._send(send, packed, quota, is_repeat=False)
        return 0

    def has_messages(self) -> bool:
        return any(each.kind is not Kind.ASIDE for each in self._messages(State.WAITING, State.SENDING))

    def sends_left(self) -> int | None:
        """Without those that are kept for reminders, or that waiting files will take."""
        if (left := self.sends.quota(self.route).left(self.channel.limits)) is None:
            return None
        files = sum(bool(each.file) for each in self._messages(State.WAITING, State.HELD, State.SENDING))
        return max(0, left - KEPT_FOR_REMINDERS - files)

    def _messages(self, *states: State) -> list[OutboundMessage]:
        routes, longest_aside = self.routes(), self.channel.limits.characters // 2
        carried = [each for each in self.outbox.messages(*states) if each.route in routes]
        return [with_own_send(each) if len(each.text) > longest_aside else each for each in carried]

    def _batcher(self, quota: Quota) -> Batcher:
        limits = self.channel.limits
        frugal = limits.sends is not None or limits.interval > 0
        left = quota.left(limits)
        is_reply_due = left == KEPT_FOR_REMINDERS + 1 and self._is_reply_due()
        return Batcher(limits.characters, left, frugal, time.time(), self.zone, quota.opened_at, is_reply_due)

    def _is_reply_due(self) -> bool:
        """A question does not overtake the file that it asks about."""
        if not self.is_answered():
            return True
        waiting = self._messages(State.WAITING)
        return any(each.kind is Kind.REPLY and not (each.file or each.question) for each in waiting)

    def _shorten(self, messages: Sequence[OutboundMessage]) -> bool:
        characters = self.channel.limits.characters
        if not (
            message := next((each for each in messages if long_texts.is_too_long(each, characters)), None)
        ):
            return False
        try:
            long_texts.move_to_file(message, characters, self.spool, self.db, self.outbox)
        except OSError as error:
            logger.warning("a long text goes in pieces, since its file could not be written: {}", error)
            return False
        return True

    def _drop_or_hold(self, messages: Sequence[OutboundMessage], batcher: Batcher, quota: Quota) -> bool:
        """Drop what is no longer worth a send, and hold what the channel would refuse."""
        if pointless := [each.id for each in messages if batcher.is_pointless(each, messages)]:
            self.outbox.mark(pointless, State.DROPPED)
            return True
        waiting = [each for each in messages if each.state is State.WAITING and each.kind is not Kind.ASIDE]
        if blocked := [each for each in waiting if not batcher.may_go(each)]:
            self._hold(blocked, quota)
        return bool(blocked)

    def _more_receipts_are_coming(self, messages: Sequence[OutboundMessage], quota: Quota) -> bool:
        """Each send that is spent makes receipts wait longer for one another."""
        due = [each for each in messages if each.kind is not Kind.ASIDE]
        if not due or any(each.kind is not Kind.RECEIPT or each.state is State.HELD for each in due):
            return False
        delay = RECEIPT_DELAY * (1 + min(quota.used, 5))
        return time.time() - due[0].created_at < delay and self.is_filing()

    def _repeat(self, send: Send) -> float | None:
        """A send that was cut off may or may not have arrived."""
        messages = _among(self.outbox.messages(State.SENDING), send.batch)
        quota = self.sends.quota(self.route)
        if not self.channel.limits.repeats_show_once:
            self._record_outcome(send, messages, Sent(Outcome.UNCONFIRMED))
        elif quota.left(self.channel.limits) == 0:
            others = self._messages(State.WAITING)
            return 0 if self._drop_or_hold(others, self._batcher(quota), quota) else None
        else:
            self._send(send, messages, quota, is_repeat=True)
        return 0

    def _send(
        self, send: Send, messages: Sequence[OutboundMessage], quota: Quota, *, is_repeat: bool
    ) -> None:
        sent = self._hand_over(send, messages)
        self._count_failure(messages, sent.outcome, is_repeat)
        with self.db.write():
            if sent.outcome is Outcome.UNCONFIRMED:
                self.db.set(ACCEPTED_WITHOUT_PROOF, [each.id for each in messages])
            if sent.outcome in (Outcome.CONFIRMED, Outcome.UNCONFIRMED):
                self._record_outcome(send, messages, sent)
            elif is_repeat or sent.outcome is Outcome.UNANSWERED:
                self._keep_in_flight(send, messages, sent.outcome, quota)
            else:
                self.sends.cancel(send)
                for message in messages:
                    self.outbox.mark([message.id], message.state)
                if sent.outcome is Outcome.REFUSED:
                    self._after_refusal(messages, quota)
                elif self._is_hopeless(messages, sent.outcome):
                    self._set_aside(messages[0])

    def _hand_over(self, send: Send, messages: Sequence[OutboundMessage]) -> Sent:
        # A channel that raises may have sent it or not.
        with logger.catch():
            if file := next((each.file for each in messages if each.file), None):
                return self.channel.send_file(file, send.client_id)
            return self.channel.send_text(send.batch.text, send.client_id)
        return Sent(Outcome.UNANSWERED)

    def _count_failure(self, messages: Sequence[OutboundMessage], outcome: Outcome, is_repeat: bool) -> None:
        """A failure counts against the messages only while the channel itself works."""
        pause = 0.0
        if outcome in (Outcome.CONFIRMED, Outcome.UNCONFIRMED, Outcome.REFUSED):
            self._backoff.reset()
        elif outcome is Outcome.PREPARING and not is_repeat:
            self._failures.postpone(messages[0], UPLOAD_POLL_INTERVAL)
        elif self.channel.link().state != "online":
            self._failures.forget(self._messages(State.WAITING, State.HELD, State.SENDING))
            pause = self._backoff.fail()
        else:
            self._failures.add(messages)
            stays_in_flight = is_repeat or outcome is Outcome.UNANSWERED
            pause = self._backoff.fail() if stays_in_flight else PAUSES[0]
        self._next_at = time.monotonic() + max(pause, self.channel.limits.interval)

    def _keep_in_flight(
        self, send: Send, messages: Sequence[OutboundMessage], outcome: Outcome, quota: Quota
    ) -> None:
        """A send that may have arrived is repeated under its id, until it is time to call it unconfirmed."""
        failures = min(map(self._failures.count, messages), default=0)
        others_wait = any(each.kind is not Kind.ASIDE for each in self._messages(State.WAITING))
        may_be_an_outage = outcome is Outcome.OFFLINE and not any(each.file for each in messages)
        most = MOST_REPEATS_AHEAD_OF_OTHERS if others_wait and not may_be_an_outage else MOST_TRIES
        is_unwelcome = outcome is Outcome.REJECTED or (outcome is Outcome.REFUSED and quota.used == 0)
        if is_unwelcome or failures >= most:
            self._record_outcome(send, messages, Sent(Outcome.UNCONFIRMED))
            self._backoff.reset()
        elif outcome is Outcome.REFUSED:
            self.sends.shut(self.route, quota)

    def _after_refusal(self, messages: Sequence[OutboundMessage], quota: Quota) -> None:
        """WeChat refuses a bad text, a closed window and a block in the same words.

        The text may be the cause if it has failed before, or is the first since the owner wrote. Then one
        short line follows. If that passes, the refused messages go one by one, and one that is refused again
        is at fault. Two refusals in a row always end the sending, since probing prolongs a block.
        """
        may_be_the_text = quota.used == 0 or self._failures.is_suspect(messages[0])
        if not quota.in_doubt and messages[0].id in quota.disputed:
            self.sends.doubt(self.route, quota, [])
            self._set_aside(messages[0])
        elif not quota.in_doubt and may_be_the_text:
            self.sends.doubt(self.route, quota, [each.id for each in messages])
            self.outbox.send(TRYING_AGAIN, route=messages[0].route, kind=Kind.PROGRESS)
        else:
            self.sends.shut(self.route, quota)
            self._hold(messages, quota)

    def _is_hopeless(self, messages: Sequence[OutboundMessage], outcome: Outcome) -> bool:
        message, *others = messages
        if others or outcome is Outcome.PREPARING:
            return False
        if outcome is Outcome.REJECTED:
            return bool(message.file) or self._failures.count(message) >= MOST_REJECTIONS
        return self._failures.count(message) >= MOST_TRIES

    def _set_aside(self, message: OutboundMessage) -> None:
        self._failures.forget([message])
        self.alarms.set_aside(message, self.zone)

    def _record_outcome(self, send: Send, messages: Sequence[OutboundMessage], sent: Sent) -> None:
        state = State(sent.outcome)
        with self.db.write():
            self.sends.finish(self.route, send, state, sent.message_id)
            self.outbox.mark((each.id for each in messages), state)
            if state is State.UNCONFIRMED:
                # A long text stops here: a confirmed next piece would mark all of it as confirmed.
                self._keep_asides(messages)
                self.alarms.unconfirmed(messages)
                return
            self._failures.forget(messages)
            for part in send.batch.parts:
                if part.up_to:
                    self.outbox.mark_up_to(part.message, part.up_to)

    def _keep_asides(self, unconfirmed: Sequence[OutboundMessage]) -> None:
        """They wait for the next message, but not for ever: one of them may be why the send was lost."""
        asides = [each for each in unconfirmed if each.kind is Kind.ASIDE]
        if len(asides) < len(unconfirmed):
            self.outbox.mark((each.id for each in asides), State.WAITING)
            notices = waiting_notices(self.outbox)
            self._failures.add(each for each in asides if each.id not in notices)

    def _hold(self, messages: Sequence[OutboundMessage], quota: Quota) -> None:
        with self.db.write():
            self.outbox.mark((each.id for each in messages), State.HELD)
            self.alarms.held(messages, quota.opened_at)


def _among(messages: Sequence[OutboundMessage], batch: Batch) -> list[OutboundMessage]:
    packed = {part.message for part in batch.parts}
    return [message for message in messages if message.id in packed]
