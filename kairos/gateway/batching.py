"""Decides what the next send holds. Sends are scarce in WeChat, so waiting messages share one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby

from kairos.gateway.splitting import length, next_piece
from kairos.owner import Kind
from kairos.owner.outbox import OutboundMessage, State

KEPT_FOR_REMINDERS = 2
KEPT_FROM_PROGRESS = 5
LATE_AFTER = 300.0
LAST_SEND = "（微信限制连续发送，再有消息要等你回一句才能发。）"
_RANKS = {Kind.REPLY: 1, Kind.REMINDER: 2, Kind.ASIDE: 4}


@dataclass(frozen=True)
class BatchEntry:
    message: int
    up_to: int | None = None
    """Where the text was cut, if the rest is still to come."""


@dataclass(frozen=True)
class Batch:
    text: str
    parts: tuple[BatchEntry, ...]
    about: tuple[int, ...]
    question: int | None
    """What a bare yes to this send would answer."""


@dataclass(frozen=True)
class Batcher:
    characters: int
    sends_left: int | None
    frugal: bool
    """Whether sends are rationed or spaced out. In a terminal, each message goes by itself."""
    now: float
    zone: tzinfo
    owner_wrote_at: float = 0.0
    is_reply_due: bool = False
    """Whether a reply waits or is being worked on. The last send is then kept for it."""

    def is_pointless(self, message: OutboundMessage, messages: Sequence[OutboundMessage]) -> bool:
        if message.kind is Kind.NAG:
            # The owner's words may be its answer. If they are not, it comes again anyway.
            return message.created_at < self.owner_wrote_at
        if message.kind is not Kind.PROGRESS:
            return not (message.file or message.text[message.position :].strip())
        is_scarce = self.sends_left is not None and self.sends_left <= KEPT_FROM_PROGRESS
        is_outdated = any(each.id > message.id and each.kind is not Kind.ASIDE for each in messages)
        return self._is_late(message) or (self.frugal and (is_scarce or is_outdated))

    def may_go(self, message: OutboundMessage) -> bool:
        kept = 0 if message.kind is Kind.REMINDER else KEPT_FOR_REMINDERS
        if kept and self.is_reply_due and (message.file or message.kind is not Kind.REPLY):
            kept += 1
        return self.sends_left is None or self.sends_left > kept

    def pack(self, messages: Sequence[OutboundMessage]) -> Batch | None:
        first, *others = _by_number(sorted(messages, key=self._rank))
        if first.kind is Kind.ASIDE or not self.may_go(first):
            return None
        # What was held must be the first send, or its refusal could never be told from a closed window.
        is_under_way = first.position and first.state is not State.HELD
        if is_under_way and (reply := self._interruption(first, others)):
            return self.pack([reply])
        if first.file:
            return Batch(first.text, (BatchEntry(first.id),), first.about, None)
        ending = f"\n{LAST_SEND}" if self.sends_left == KEPT_FOR_REMINDERS + 1 else ""
        room, mark = self.characters - length(ending), self._mark(first)
        piece, end = next_piece(first.text, first.position, room - length(mark))
        if end < len(first.text):
            return Batch(mark + piece + ending, (BatchEntry(first.id, end),), first.about, None)
        text, packed = mark + piece, [first]
        for message in others if self.frugal else [each for each in others if each.kind is Kind.ASIDE]:
            longer = text + self._joint(packed[-1], message) + message.text
            if length(longer) > room or not _may_join(packed, message):
                break
            text = longer
            packed.append(message)
        asked = {each.question for each in packed if each.question}
        about = tuple(dict.fromkeys(number for each in packed for number in each.about))
        parts = tuple(BatchEntry(each.id) for each in packed)
        return Batch(text + ending, parts, about, asked.pop() if len(asked) == 1 else None)

    def _interruption(
        self, long_text: OutboundMessage, others: Sequence[OutboundMessage]
    ) -> OutboundMessage | None:
        """The reply to what the owner wrote in the middle of a long text does not wait for its end."""
        for each in others:
            is_newer = long_text.created_at < self.owner_wrote_at <= each.created_at
            is_short = not each.file and length(each.text) <= self.characters // 2
            if each.kind is Kind.REPLY and is_newer and self.may_go(each):
                return each if is_short and not each.question else None
        return None

    def _rank(self, message: OutboundMessage) -> tuple[bool, int, int]:
        """What was held goes first and in order, but never takes the last send from a reply."""
        is_last_send = self.sends_left == KEPT_FOR_REMINDERS + 1
        overdue = (message.position or message.state is State.HELD) and message.kind is not Kind.ASIDE
        rank = 0 if overdue and not is_last_send else _RANKS.get(message.kind, 3)
        return not self.may_go(message), rank, message.id

    def _is_late(self, message: OutboundMessage) -> bool:
        return message.state is State.HELD or self.now - message.created_at > LATE_AFTER

    def _mark(self, message: OutboundMessage) -> str:
        if message.kind is Kind.ASIDE or not self._is_late(message):
            return ""
        due, now = (datetime.fromtimestamp(at, self.zone) for at in (message.created_at, self.now))
        day = "" if due.date() == now.date() else f"{due.month}月{due.day}日 "
        return f"（迟到补发，原在 {day}{due:%H:%M}）\n"

    def _joint(self, previous: OutboundMessage, message: OutboundMessage) -> str:
        mark = self._mark(message) if self._mark(message) != self._mark(previous) else ""
        return ("\n" if previous.kind is message.kind is Kind.RECEIPT else "\n\n") + mark


def _by_number(ranked: Sequence[OutboundMessage]) -> list[OutboundMessage]:
    """Filing ends in any order. Receipts that wait side by side read better in the order of their numbers."""
    ordered: list[OutboundMessage] = []
    for (kind, state), group in groupby(ranked, lambda each: (each.kind, each.state)):
        run = list(group)
        if kind is Kind.RECEIPT and state is State.WAITING:
            run.sort(key=lambda each: (not each.position, each.about))
        ordered += run
    return ordered


def _may_join(packed: Sequence[OutboundMessage], message: OutboundMessage) -> bool:
    """A question that work waits on shares its send with no other, so that one word can answer it."""
    asking = [each for each in (*packed, message) if each.question]
    is_muddled = len(asking) > 1 and any(each.kind is Kind.REPLY for each in asking)
    return not (message.file or message.position or is_muddled)
