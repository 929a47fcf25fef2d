"""Carries the outbox over one channel. Every message ends confirmed, held or unconfirmed."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from kairos.backoff import Backoff
from kairos.db import Database
from kairos.gateway.alarms import Alarms
from kairos.gateway.batching import Batch, Batcher
from kairos.gateway.channel import Channel, Outcome, Sent
from kairos.gateway.send_log import Quota, Send, SendLog
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import OutboundMessage, State

RECEIPT_DELAY = 10.0
POLL_INTERVAL = 0.1
PAUSES = (0.2, 1.0, 2.0, 5.0, 10.0)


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
    _next_at: float = 0.0
    _backoff: Backoff = field(default_factory=lambda: Backoff(PAUSES))

    def step(self) -> float | None:
        if (wait := self._next_at - time.monotonic()) > 0:
            return wait
        if send := self.sends.in_flight(self.route):
            return self._repeat(send)
        if not (messages := self._messages(State.WAITING, State.HELD)):
            return None
        quota = self.sends.quota(self.route)
        batcher = self._batcher(quota)
        if self._drop_or_hold(messages, batcher, quota):
            return 0
        if batcher.frugal and self._more_receipts_are_coming(messages, quota):
            return POLL_INTERVAL
        if not (batch := batcher.pack(messages)):
            return None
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

    def _messages(self, *states: State) -> list[OutboundMessage]:
        routes = self.routes()
        return [message for message in self.outbox.messages(*states) if message.route in routes]

    def _batcher(self, quota: Quota) -> Batcher:
        limits = self.channel.limits
        frugal = limits.sends is not None or limits.interval > 0
        return Batcher(limits.characters, quota.left(limits), frugal, time.time(), self.zone)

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
        if file := next((each.file for each in messages if each.file), None):
            sent = self.channel.send_file(file, send.client_id)
        else:
            sent = self.channel.send_text(send.batch.text, send.client_id)
        if sent.outcome in (Outcome.OFFLINE, Outcome.UNANSWERED):
            self._backoff.fail()
        else:
            self._backoff.reset()
        self._next_at = time.monotonic() + max(self._backoff.remaining(), self.channel.limits.interval)
        # A repeat that fails keeps its row and its id, since the first try may have arrived.
        with self.db.write():
            match sent.outcome:
                case Outcome.CONFIRMED | Outcome.UNCONFIRMED:
                    self._record_outcome(send, messages, sent)
                case Outcome.REJECTED:
                    self._give_up_on_file(send, messages[0])
                case Outcome.REFUSED:
                    self.sends.shut(self.route, quota)
                    if not is_repeat:
                        self.sends.cancel(send)
                        self._hold(messages, quota)
                case Outcome.OFFLINE if not is_repeat:
                    self.sends.cancel(send)
                    for message in messages:
                        self.outbox.mark([message.id], message.state)

    def _record_outcome(self, send: Send, messages: Sequence[OutboundMessage], sent: Sent) -> None:
        state = State(sent.outcome)
        with self.db.write():
            self.sends.finish(self.route, send, state, sent.message_id)
            self.outbox.mark((each.id for each in messages), state)
            if state is State.UNCONFIRMED:
                # Asides wait for the next message. A long text stops here: a confirmed next piece
                # would mark all of it as confirmed.
                self.outbox.mark((each.id for each in messages if each.kind is Kind.ASIDE), State.WAITING)
                self.alarms.unconfirmed(messages)
                return
            for part in send.batch.parts:
                if part.up_to:
                    self.outbox.mark_up_to(part.message, part.up_to)

    def _hold(self, messages: Sequence[OutboundMessage], quota: Quota) -> None:
        with self.db.write():
            self.outbox.mark((each.id for each in messages), State.HELD)
            self.alarms.held(messages, quota.opened_at)

    def _give_up_on_file(self, send: Send, message: OutboundMessage) -> None:
        self.sends.cancel(send)
        self.outbox.mark([message.id], State.DROPPED)
        text = f"{message.text} 没有发出去：微信不收这个文件。可以在电脑上打开原件。"
        self.outbox.send(text, route=message.route, kind=Kind.REPLY, about=message.about)


def _among(messages: Sequence[OutboundMessage], batch: Batch) -> list[OutboundMessage]:
    packed = {part.message for part in batch.parts}
    return [message for message in messages if message.id in packed]
