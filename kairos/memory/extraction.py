"""Extracts memories from the conversation, in the background."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from loguru import logger

from kairos.backoff import doubling, pause_after
from kairos.config import Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model, read_json, whole_text
from kairos.llm.messages import Message, ToolCall, ToolSpec, quoted
from kairos.llm.providers import Fault, ModelError
from kairos.memory import rendering, urgency
from kairos.memory.change_log import ChangeLog
from kairos.memory.extracted_items import Findings, Item, ItemFilter
from kairos.memory.folder import Folder
from kairos.memory.forgotten import Forgotten
from kairos.memory.passages import ExtractionState, Passage, Passages
from kairos.memory.statements import is_chatter
from kairos.workers import Worker

MOST_PASSAGES = 60
LONGEST = {"owner": 4000, "kairos": 400}
MOST_ROUNDS = 4
MOST_BAD_ANSWERS = 3
FIRST_PAUSE = 5.0
LONGEST_PAUSE = 600.0
POLL_SECONDS = 0.02
LONGEST_DELAY = 6 * 3600.0
"""For messages that do not sound worth a call."""

_WANTED = "memory.wanted"
_FAILURES = "memory.setback"
_READ_MEMORY = ToolSpec(
    "read_memory",
    "读一个主题的全文。",
    {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]},
)


@dataclass
class Extraction:
    _db: Database
    _settings: Settings
    _model: Model
    _folder: Folder
    _passages: Passages
    _changes: ChangeLog

    def __post_init__(self) -> None:
        self._most = MOST_PASSAGES
        self.worker = Worker("extraction", self._step)

    def catch_up(self, before: float, timeout: float, *, rules_only: bool = False) -> bool:
        """Asks and watches through the database, since the worker may be in another process."""
        is_needed = not rules_only or any(
            urgency.may_be_a_rule(each.text)
            for each in self._not_remembered(self._passages.unextracted(before))
        )
        deadline = time.monotonic() + timeout
        while is_needed and self._passages.unextracted(before, limit=1):
            if self._db.get(_WANTED, 0) < before:
                with self._db.write():
                    self._db.set(_WANTED, max(min(before, time.time()), self._db.get(_WANTED, 0)))
                before = min(before, self._db.get(_WANTED))
                self._db.after_commit(self.worker.wake)
            if time.monotonic() >= deadline or self._pause() > 0:
                return False
            time.sleep(POLL_SECONDS)
        # The position and the changes are committed together, and the files follow a moment later.
        self._changes.apply_pending()
        return True

    def recover(self) -> None:
        """A restart often comes with a mended key, so it earns a fresh try."""
        if self._db.get(_FAILURES):
            self._db.set(_FAILURES, None)

    def _step(self) -> float | None:
        backlog = self._passages.backlog()
        if not backlog.ready:
            return None
        is_urgent = backlog.ready >= MOST_PASSAGES or backlog.oldest <= self._db.get(_WANTED, 0)
        due_at = 0 if is_urgent else backlog.last_heard + self._settings.memory.quiet_seconds
        if (wait := max(due_at - time.time(), self._pause())) > 0:
            return wait
        if not is_urgent and (wait := backlog.oldest + LONGEST_DELAY - time.time()) > 0:
            said = self._not_remembered(self._passages.ready(MOST_PASSAGES))
            if not any(urgency.sounds_lasting(each.text) for each in said):
                return wait
        batch = self._stretch()
        try:
            self._keep(batch, self._ask(batch))
        except ModelError as error:
            self._after_failure(batch, error)
        return 0

    def _not_remembered(self, batch: Sequence[Passage]) -> list[Passage]:
        """The owner's messages, less those that `remember` has stored in full."""
        changes = self._changes.since(batch[0].at) if batch else []
        said = (each for each in batch if each.speaker == "owner")
        return [each for each in said if not urgency.is_remembered(each.text, changes)]

    def _stretch(self) -> list[Passage]:
        ready = self._passages.ready(self._most)
        room = min(12_000, self._model.settings.context_tokens // 3)
        sizes = accumulate(min(len(each.text), LONGEST[each.speaker]) for each in ready)
        return [each for each, size in zip(ready, sizes, strict=True) if size <= room] or ready[:1]

    def _ask(self, batch: Sequence[Passage]) -> list[Item]:
        shown = list(Forgotten(self._changes, self._passages).remains(batch))
        if all(is_chatter(passage.text) for passage in self._not_remembered(shown)):
            return []
        messages = [Message("user", quoted("\n".join(map(self._line, shown))))]
        for _ in range(MOST_ROUNDS):
            answer = self._model.chat(prompt("kairos.memory", "extraction"), messages, [_READ_MEMORY])
            if not answer.calls:
                text = whole_text(answer)
                text = f'{{"items": {text}}}' if text.startswith("[") else text
                return list(read_json(text, Findings).readable())
            messages += [
                answer,
                *(Message("tool", self._read(call), call_id=call.id) for call in answer.calls),
            ]
        raise ModelError(Fault.BAD_ANSWER, "only tool calls")

    def _line(self, passage: Passage) -> str:
        when = datetime.fromtimestamp(passage.at, self._settings.zone)
        text = passage.text[: LONGEST[passage.speaker]].replace("\n", "\n  ")
        return f"[{when:%Y-%m-%d %H:%M}] {'主人' if passage.speaker == 'owner' else '助手'}：{text}"

    def _read(self, call: ToolCall) -> str:
        if call.name != _READ_MEMORY.name:
            return "没有这个工具。请直接输出 JSON。"
        try:
            return rendering.topic(self._folder, str(call.arguments.get("title", "")))
        except Refusal as refusal:
            return str(refusal)

    def _keep(self, batch: Sequence[Passage], items: Sequence[Item]) -> None:
        """The changes and the new position commit together, so a crash neither skips nor repeats."""
        with self._db.write():
            # While the model was thinking, the owner may have stopped a turn or had something forgotten.
            ready, forgotten = (
                self._passages.ready(2 * MOST_PASSAGES),
                Forgotten(self._changes, self._passages),
            )
            standing = list(forgotten.remains(each for each in batch if each in ready))
            if items and any(each.speaker == "owner" for each in standing):
                item_filter = ItemFilter(
                    self._folder, self._changes, forgotten, self._settings.zone, standing
                )
                for number, found in enumerate(item_filter.findings(items)):
                    key = f"extraction:{standing[0].id}:{number}"
                    self._changes.intend(key, "extraction", found.words, found.plan)
            self._passages.mark(batch, ExtractionState.DONE)
            self._db.set(_FAILURES, None)
        self._most = min(MOST_PASSAGES, 2 * self._most)
        self._changes.apply_pending()

    def _after_failure(self, batch: Sequence[Passage], error: ModelError) -> None:
        logger.warning("extraction of {} passages failed: {}", len(batch), error.fault)
        failures = self._db.get(_FAILURES, {"tries": 0, "bad_answers": 0})
        bad_answers = failures["bad_answers"] + (error.fault is Fault.BAD_ANSWER)
        is_refused = error.fault in (Fault.MODERATION, Fault.TOO_LONG)
        if is_refused and len(batch) > 1:
            self._most = len(batch) // 2
        elif is_refused or bad_answers >= MOST_BAD_ANSWERS:
            logger.warning("extraction gives up {} passages, which stay searchable", len(batch))
            with self._db.write():
                self._passages.mark(batch, ExtractionState.NEVER)
                self._db.set(_FAILURES, None)
        else:
            until = time.time() + pause_after(failures["tries"] + 1, doubling(FIRST_PAUSE, LONGEST_PAUSE))
            self._db.set(
                _FAILURES, {"tries": failures["tries"] + 1, "bad_answers": bad_answers, "until": until}
            )

    def _pause(self) -> float:
        """The seconds until a failing model is tried again."""
        return float(self._db.get(_FAILURES, {}).get("until", 0) - time.time())
