"""Replaces the old part of a long conversation with a summary, in the background."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from loguru import logger

from kairos.agent.transcript import Transcript, TranscriptRow, Trust, Window, opening_of
from kairos.backoff import Backoff, doubling
from kairos.config import ChatSettings
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ModelError
from kairos.memory import Memory
from kairos.owner.log import Log
from kairos.owner.receipts import Receipt, merged, untitled

IDLE_SECONDS = 6 * 3600
CONTEXT_SHARE = 0.8
TOOL_TOKENS = 3500
"""Roughly what the system prompt and the tools take."""
KEPT_SHARE = 0.25
LONGEST_ANSWER, ANSWERS_ROOM = 300, 1500
FIRST_PAUSE = 1.0
LONGEST_PAUSE = 600.0


@dataclass
class Compaction:
    _settings: ChatSettings
    _model: Model
    _memory: Memory
    _transcript: Transcript
    _receipts: Log
    _has_open_task: Callable[[], bool]
    _backoff: Backoff = field(default_factory=lambda: Backoff(doubling(FIRST_PAUSE, LONGEST_PAUSE)))

    def step(self) -> float | None:
        if wait := self._backoff.remaining():
            return wait
        window = self._transcript.window()
        if not (position := self._where_to_cut(window)):
            return None
        window = window.without(self._memory.forgotten())
        old = window.entries[:position]
        try:
            if not self._memory.catch_up(old[-1].created_at, 60) and self._fullness(window.entries) < 2:
                return self._later("extraction has not seen these turns")
            summary = self._model.ask(prompt("kairos.agent", "summary"), self._material(window.summary, old))
        except ModelError as error:
            if self._fullness(window.entries) < 2:
                return self._later(error.fault)
            summary = window.summary  # far over the limit: the turns themselves stay searchable
        self._transcript.cut(window, position, summary[:2000], self._answers(old))
        self._backoff.reset()
        return 0

    def _later(self, reason: str) -> float:
        logger.warning("compaction will be tried again: {}", reason)
        return self._backoff.fail()

    def _where_to_cut(self, window: Window) -> int:
        entries = window.entries
        is_idle = entries and time.time() - entries[-1].created_at > IDLE_SECONDS
        if is_idle and not self._has_open_task():
            return len(entries)
        if self._fullness(entries) < 1 or not (starts := window.turn_starts()):
            return 0
        # One large cut, seldom: each cut costs the provider's prefix cache.
        return next((at for at in starts if self._fullness(entries[at:]) <= KEPT_SHARE), starts[-1])

    def _fullness(self, entries: Sequence[TranscriptRow]) -> float:
        characters = sum(entry.message.size for entry in entries)
        # Three bytes a token fits Chinese, and errs on the safe side for English.
        wide = sum(len(entry.message.content.encode()) - len(entry.message.content) for entry in entries)
        room = max(CONTEXT_SHARE * self._model.settings.context_tokens - TOOL_TOKENS, 500)
        return max(
            sum(entry.source != "note" for entry in entries) / self._settings.max_messages,
            characters / self._settings.max_characters,
            (characters + wide) / 3 / room,
        )

    def _answers(self, entries: Sequence[TranscriptRow]) -> str:
        """What the summary may not see. Those with figures get the room first, and the latest of them."""
        found = []
        for turn, grouped in groupby(entries, lambda entry: entry.turn):
            own = list(grouped)
            if own[-1].source == "model" and own[-1].trust > Trust.OWN:
                asked = next((each.message.text for each in own if each.source == "owner"), "")
                files = untitled(
                    [each for each in self._receipts.of(turn) if each.change in ("file", "send")]
                )
                answer = opening_of(own[-1].message.text, LONGEST_ANSWER)
                found.append(
                    f"主人：{opening_of(asked, 30)}\n助理：{answer}\n{opening_of(files, 200)}".strip()
                )
        ranked = sorted(found, key=lambda each: any(map(str.isdigit, each)))[::-1]
        sizes = accumulate(map(len, ranked))
        kept = {each for each, size in zip(ranked, sizes, strict=True) if size <= ANSWERS_ROOM}
        return "\n".join(each for each in found if each in kept)

    def _material(self, summary: str, entries: Sequence[TranscriptRow]) -> str:
        lines = [f"更早的摘要：{summary}"] if summary else []
        for turn, own in groupby(entries, lambda entry: entry.turn):
            lines += filter(None, map(_line, own))
            lines += dict.fromkeys(map(_outcome, merged(self._receipts.of(turn))))
        return "\n".join(lines)


def _line(entry: TranscriptRow) -> str:
    """A summary is trusted, so of what was written in sight of outside text it learns only that it was."""
    speakers = {"owner": "主人：", "model": "助理：", "note": ""}
    message = entry.message
    if entry.source not in speakers or not message.text:
        return ""
    if entry.trust is Trust.OWN:
        return speakers[entry.source] + message.text[:2000]
    if message.role != "assistant" or message.calls:
        return ""
    return "助理：（已经答复，原文略）" if entry.source == "model" else "（没有做完）"


def _outcome(receipt: Receipt) -> str:
    """A file's name, and a call that was cut off, are in the model's own words."""
    if receipt.outcome != "done":
        return "[⚠ 有一步没有成功]"
    return "[✓ 已写好文件]" if receipt.change == "file" else f"[{receipt.headline}]"
