"""Keeps the start of the conversation's prompt still while a provider may have it cached.

A change near the start makes all that follows cost full price again. So new memories are appended as a
note, and old tool results are shortened together, and seldom.
"""

import time
from dataclasses import dataclass, field

from kairos.agent.store import Store
from kairos.agent.transcript import Window
from kairos.memory.entries import to_the_owner
from kairos.owner.receipts import text_of

CACHE_SECONDS = 1800.0
SHORT_HISTORY = 3000
"""Characters. Below this, little is lost with the cache."""
LARGE_OLD_RESULT = 2000
TURNS_IN_VIEW = 3
"""A large result stays whole for this many further turns, for the questions that follow it."""
_SHORTENED = "[旧结果已截短。要用到后面的内容，就重新查看或搜索]"


@dataclass
class PromptCache:
    _store: Store
    memory: str = ""
    """As the system prompt holds it."""
    _told: set[str] = field(default_factory=set)
    """Its lines, and those of the notes since."""
    _last_seen: tuple[int, int] = (-1, 0)
    """The window's start, and its last entry."""

    def window_for(self, turn: int) -> Window:
        """Call before each request."""
        transcript, memory = self._store.transcript, self._store.memory.snapshot()
        window, lines = transcript.window(), set(memory.splitlines())
        earlier = [each for each in window.entries if each.turn != turn]
        own = [each for each in window.entries if each.turn == turn]
        is_under_way = any(each.source == "model" for each in own)
        has_paused = (
            bool(earlier) and not is_under_way and time.time() - earlier[-1].created_at > CACHE_SECONDS
        )
        is_whole = window.after == self._last_seen[0] and any(
            e.id == self._last_seen[1] for e in window.entries
        )
        # What has left the memory leaves the prompt, whatever that costs. Only a line that this turn
        # replaced may stay to its end, since the model has the receipt.
        receipts = self._store.receipts.of(turn) if is_under_way else []
        changes = {each.change for each in receipts}
        may_stay = "remember" in changes and not changes & {"forget", "undo"}
        is_lost = has_paused or not is_whole or not (may_stay or self._told <= lines)
        large = {e.turn for e in earlier if e.source == "tool" and len(e.message.content) > LARGE_OLD_RESULT}
        is_past = large and not is_under_way and turn - max(large) > TURNS_IN_VIEW
        for each in large if is_lost or is_past else ():
            transcript.shorten(each, lambda _: _SHORTENED, LARGE_OLD_RESULT)
            window = transcript.window()
        if is_lost or (not is_under_way and sum(each.message.size for each in earlier) < SHORT_HISTORY):
            self.memory, self._told = memory, set()
        elif news := _news(memory, self._told, text_of([e for e in receipts if e.change == "remember"])):
            transcript.note(turn, f"记忆里新增了：\n{news}")
            window = transcript.window()
        self._told |= lines
        self._last_seen = (window.after, window.entries[-1].id)
        return window


def _news(memory: str, told: set[str], receipts: str) -> str:
    """The lines that the model has yet to hear of, each under its section's heading."""
    found = []
    for heading, *lines in (each.split("\n") for each in memory.split("\n\n")):
        if new := [each for each in lines if each not in told and to_the_owner(each[2:]) not in receipts]:
            found += [heading, *new]
    return "\n".join(found)
