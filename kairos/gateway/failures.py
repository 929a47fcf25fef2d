"""Keeps messages whose sends fail out of the way of the others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from time import monotonic

from kairos.backoff import pause_after
from kairos.gateway.send_log import Quota
from kairos.owner import Kind
from kairos.owner.outbox import OutboundMessage

SUSPECT_AFTER = 2
"""One failure is most often the network's, and should not cost a message its place."""


class Failures:
    """Counted in memory: after a restart, two tries find the same suspects again."""

    def __init__(self, pauses: Sequence[float]) -> None:
        self._pauses = pauses
        self._counts: dict[int, int] = {}
        self._due_at: dict[int, float] = {}

    def count(self, message: OutboundMessage) -> int:
        return self._counts.get(message.id, 0)

    def is_suspect(self, message: OutboundMessage) -> bool:
        return self.count(message) >= SUSPECT_AFTER

    def add(self, messages: Iterable[OutboundMessage]) -> None:
        for message in messages:
            self._counts[message.id] = self.count(message) + 1
            self.postpone(message, pause_after(self.count(message), self._pauses))

    def postpone(self, message: OutboundMessage, seconds: float) -> None:
        self._due_at[message.id] = monotonic() + seconds

    def forget(self, messages: Iterable[OutboundMessage]) -> None:
        for message in messages:
            self._counts.pop(message.id, None)
            self._due_at.pop(message.id, None)

    def is_due(self, message: OutboundMessage) -> bool:
        return self._pause(message) <= 0

    def wait(self, messages: Iterable[OutboundMessage]) -> float | None:
        """Seconds until the first of their pauses ends. None if none of them is paused."""
        return min((pause for each in messages if (pause := self._pause(each)) > 0), default=None)

    def next_together(
        self, messages: Sequence[OutboundMessage], quota: Quota, may_go: Callable[[OutboundMessage], bool]
    ) -> list[OutboundMessage]:
        """The messages that may share the next send. Suspects never share one with the others."""
        due = [each for each in messages if self.is_due(each)]
        disputed = [each for each in due if each.id in quota.disputed and may_go(each)]
        undisputed = [each for each in due if each.id not in quota.disputed]
        suspects = [each for each in undisputed if self.is_suspect(each) and may_go(each)]
        others = [each for each in undisputed if not self.is_suspect(each)]
        leading = [each for each in others if each.kind is not Kind.ASIDE and may_go(each)]
        if quota.in_doubt and leading:
            # An older message may be as unwelcome as the refused one, so the newest tests the channel.
            return leading[-1:]
        if disputed:
            # First, or another refusal could end the sending. Alone, since halving costs refusals.
            return [with_own_send(disputed[0])]
        return others if leading else [with_own_send(each) for each in self._likeliest_half(suspects)]

    def _likeliest_half(self, suspects: list[OutboundMessage]) -> list[OutboundMessage]:
        """Halving finds one bad message among many in few sends."""
        fewest = min(map(self.count, suspects), default=0)
        likeliest = [each for each in suspects if self.count(each) == fewest]
        return likeliest[: (len(likeliest) + 1) // 2]

    def _pause(self, message: OutboundMessage) -> float:
        return self._due_at.get(message.id, 0.0) - monotonic()


def with_own_send(message: OutboundMessage) -> OutboundMessage:
    """For an aside that cannot be appended to another message."""
    return replace(message, kind=Kind.NOTICE) if message.kind is Kind.ASIDE else message
