"""Carries the outbox over one channel. Every letter ends confirmed, held or unconfirmed."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from kairos.db import Database
from kairos.gateway.alarms import Alarms
from kairos.gateway.channel import Channel, Outcome, Sent
from kairos.gateway.packing import Packing, Parcel
from kairos.gateway.sends import Allowance, Send, Sends
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import Letter, State

LINGER = 10.0
GLANCE = 0.1
PAUSES = (0.2, 1.0, 2.0, 5.0, 10.0)


@dataclass
class Delivery:
    route: Route
    routes: Callable[[], Collection[Route]]
    """Whose letters it carries just now."""
    channel: Channel
    db: Database
    outbox: Outbox
    sends: Sends
    alarms: Alarms
    is_filing: Callable[[], bool]
    zone: tzinfo
    _next_at: float = 0.0
    _failures: int = 0

    def step(self) -> float | None:
        if (wait := self._next_at - time.monotonic()) > 0:
            return wait
        if send := self.sends.in_flight(self.route):
            return self._repeat(send)
        if not (letters := self._letters(State.WAITING, State.HELD)):
            return None
        allowance = self.sends.allowance(self.route)
        packing = self._packing(allowance)
        if self._set_aside(letters, packing, allowance):
            return 0
        if packing.frugal and self._more_receipts_are_coming(letters, allowance):
            return GLANCE
        if not (parcel := packing.pack(letters)):
            return None
        packed = _among(letters, parcel)
        with self.db.write():
            # Another process, or the second route, may have taken one meanwhile.
            if _among(self._letters(State.WAITING, State.HELD), parcel) != packed:
                return 0
            self.outbox.mark((each.id for each in packed), State.SENDING)
            send = self.sends.begin(self.route, parcel)
        self._carry(send, packed, allowance, is_repeat=False)
        return 0

    def has_letters(self) -> bool:
        return any(each.kind is not Kind.ASIDE for each in self._letters(State.WAITING, State.SENDING))

    def _letters(self, *states: State) -> list[Letter]:
        routes = self.routes()
        return [letter for letter in self.outbox.letters(*states) if letter.route in routes]

    def _packing(self, allowance: Allowance) -> Packing:
        limits = self.channel.limits
        frugal = limits.sends is not None or limits.interval > 0
        return Packing(limits.characters, allowance.left(limits), frugal, time.time(), self.zone)

    def _set_aside(self, letters: Sequence[Letter], packing: Packing, allowance: Allowance) -> bool:
        """Drop what is no longer worth a send, and hold what the channel would refuse."""
        if pointless := [each.id for each in letters if packing.is_pointless(each, letters)]:
            self.outbox.mark(pointless, State.DROPPED)
            return True
        waiting = [each for each in letters if each.state is State.WAITING and each.kind is not Kind.ASIDE]
        if blocked := [each for each in waiting if not packing.may_go(each)]:
            self._hold(blocked, allowance)
        return bool(blocked)

    def _more_receipts_are_coming(self, letters: Sequence[Letter], allowance: Allowance) -> bool:
        """Each send that is spent makes receipts wait longer for one another."""
        due = [each for each in letters if each.kind is not Kind.ASIDE]
        if not due or any(each.kind is not Kind.RECEIPT or each.state is State.HELD for each in due):
            return False
        patience = LINGER * (1 + min(allowance.used, 5))
        return time.time() - due[0].created_at < patience and self.is_filing()

    def _repeat(self, send: Send) -> float | None:
        """A send that was cut off may or may not have arrived."""
        letters = _among(self.outbox.letters(State.SENDING), send.parcel)
        allowance = self.sends.allowance(self.route)
        if not self.channel.limits.repeats_show_once:
            self._settle(send, letters, Sent(Outcome.UNCONFIRMED))
        elif allowance.left(self.channel.limits) == 0:
            others = self._letters(State.WAITING)
            return 0 if self._set_aside(others, self._packing(allowance), allowance) else None
        else:
            self._carry(send, letters, allowance, is_repeat=True)
        return 0

    def _carry(self, send: Send, letters: Sequence[Letter], allowance: Allowance, *, is_repeat: bool) -> None:
        if file := next((each.file for each in letters if each.file), None):
            sent = self.channel.send_file(file, send.client_id)
        else:
            sent = self.channel.send_text(send.parcel.text, send.client_id)
        is_cut_off = sent.outcome in (Outcome.OFFLINE, Outcome.UNANSWERED)
        pause = PAUSES[min(self._failures, len(PAUSES) - 1)] if is_cut_off else 0
        self._failures = self._failures + 1 if is_cut_off else 0
        self._next_at = time.monotonic() + max(pause, self.channel.limits.interval)
        # A repeat that fails keeps its row and its id, since the first try may have arrived.
        with self.db.write():
            match sent.outcome:
                case Outcome.CONFIRMED | Outcome.UNCONFIRMED:
                    self._settle(send, letters, sent)
                case Outcome.REJECTED:
                    self._give_up_on_file(send, letters[0])
                case Outcome.REFUSED:
                    self.sends.shut(self.route, allowance)
                    if not is_repeat:
                        self.sends.cancel(send)
                        self._hold(letters, allowance)
                case Outcome.OFFLINE if not is_repeat:
                    self.sends.cancel(send)
                    for letter in letters:
                        self.outbox.mark([letter.id], letter.state)

    def _settle(self, send: Send, letters: Sequence[Letter], sent: Sent) -> None:
        state = State(sent.outcome)
        with self.db.write():
            self.sends.finish(self.route, send, state, sent.message_id)
            self.outbox.mark((each.id for each in letters), state)
            if state is State.UNCONFIRMED:
                # Asides ride again. A long text stops here, or its next piece would confirm all of it.
                self.outbox.mark((each.id for each in letters if each.kind is Kind.ASIDE), State.WAITING)
                self.alarms.unconfirmed(letters)
                return
            for part in send.parcel.parts:
                if part.up_to:
                    self.outbox.mark_up_to(part.letter, part.up_to)

    def _hold(self, letters: Sequence[Letter], allowance: Allowance) -> None:
        with self.db.write():
            self.outbox.mark((each.id for each in letters), State.HELD)
            self.alarms.held(letters, allowance.opened_at)

    def _give_up_on_file(self, send: Send, letter: Letter) -> None:
        self.sends.cancel(send)
        self.outbox.mark([letter.id], State.DROPPED)
        text = f"{letter.text} 没有发出去：微信不收这个文件。可以在电脑上打开原件。"
        self.outbox.send(text, route=letter.route, kind=Kind.REPLY, about=letter.about)


def _among(letters: Sequence[Letter], parcel: Parcel) -> list[Letter]:
    packed = {part.letter for part in parcel.parts}
    return [letter for letter in letters if letter.id in packed]
