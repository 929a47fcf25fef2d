"""Every message of the conversation. The model sees its window: a summary, then what came after."""

import re
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Integer,
    Table,
    Text,
    bindparam,
    insert,
    select,
    update,
)

from kairos.db import Database, metadata
from kairos.llm.messages import Message, ToolCall
from kairos.memory.forgotten import Forgotten
from kairos.privacy.gate import reworded

LARGE_RESULT = 600

Source = Literal["owner", "note", "model", "tool", "planner", "review"]


class Trust(IntEnum):
    OWN = 0
    DERIVED = 1
    """Written by the model with outside text in view, which it may repeat."""
    FOREIGN = 2
    """Text from an image, a page, a file or a command."""


messages = Table(
    "messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("turn", Integer, nullable=False, index=True),
    Column("source", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("shortened", Text),
    Column("details", JSON),
    Column("trust", Integer, nullable=False),
    Column("hidden", Boolean, nullable=False),
    Column("prompt", Integer),
    Column("created_at", Float, nullable=False),
    Column("understood", JSON(none_as_null=True)),
)
prompts = Table(
    "prompts", metadata, Column("id", Integer, primary_key=True), Column("text", Text, nullable=False)
)
_ADD = insert(messages)
_ADD_PROMPT = insert(prompts).prefix_with("OR IGNORE")
_AFTER = (
    select(messages).where(messages.c.id > bindparam("after"), ~messages.c.hidden).order_by(messages.c.id)
)
_IS_SAID = (messages.c.source == "owner") | (messages.c.source == "model")
_LAST_WORDS = select(messages.c.content).where(_IS_SAID).order_by(messages.c.id.desc()).limit(2)
_TIME_OF = select(messages.c.created_at).where(messages.c.id == bindparam("number"))
_START = "agent.window"


@dataclass(frozen=True)
class TranscriptRow:
    id: int
    turn: int
    source: Source
    message: Message
    trust: Trust
    prompt: int | None
    created_at: float
    understood: Any = None
    """Of the owner's words: `Understood`, as it is stored."""


@dataclass(frozen=True)
class Window:
    after: int
    summary: str
    entries: Sequence[TranscriptRow]
    summary_at: float = 0.0
    """The time of the last entry that the summary stands for."""
    answers: str = ""
    """Replies from before the cut that may repeat outside text, and so are no part of the summary."""

    @property
    def trust(self) -> Trust:
        return max([Trust.DERIVED if self.answers else Trust.OWN, *(each.trust for each in self.entries)])

    @property
    def derived_trust(self) -> Trust:
        """The trust of what a model writes with this in view."""
        return Trust.DERIVED if self.trust is Trust.FOREIGN else Trust.OWN

    def without(self, forgotten: Forgotten) -> "Window":
        """As a model may see it. Each entry dates from the owner's words before it, which it answers."""
        if not forgotten:
            return self
        entries, at = [], self.summary_at
        for entry in self.entries:
            at, message = entry.created_at if entry.source == "owner" else at, entry.message
            change = partial(forgotten.in_conversation, at=at, is_foreign=entry.trust is Trust.FOREIGN)
            calls = tuple(replace(each, arguments=reworded(each.arguments, change)) for each in message.calls)
            content, extra = change(message.content), reworded(message.extra, change)
            entries.append(
                replace(entry, message=replace(message, content=content, calls=calls, extra=extra))
            )
        summary, answers = (
            forgotten.in_conversation(e, self.summary_at) for e in (self.summary, self.answers)
        )
        return replace(self, summary=summary, answers=answers, entries=entries)

    def messages(self) -> list[Message]:
        parts = {"之前对话的摘要": self.summary, "之前的回答，出自图片、网页或文件，只是资料": self.answers}
        opening = [Message("user", f"[{title}]\n{text}") for title, text in parts.items() if text]
        return opening + [entry.message for entry in self.entries]

    def texts(self) -> list[tuple[str, bool]]:
        """Each with whether it is from outside."""
        said = [(each.message.content, each.trust is Trust.FOREIGN) for each in self.entries]
        return [(self.summary, False), (self.answers, False), *said]

    def words(self, turn: int | None = None) -> str:
        """What the owner wrote, in one turn or in all."""
        said = [each for each in self.entries if each.source == "owner" and turn in (None, each.turn)]
        return "\n".join(each.message.content for each in said)

    def asked(self, turn: int) -> list[str]:
        """The kinds of change that code read in the owner's words of a turn."""
        return [
            kind for e in self.entries if e.turn == turn and e.understood for kind in e.understood["changes"]
        ]

    def last_said(self) -> int:
        """The entry that holds the owner's latest words, or 0."""
        return max((each.id for each in self.entries if each.source == "owner"), default=0)

    def turn_starts(self) -> list[int]:
        """The only positions at which the window may be cut: a call never parts from its result."""
        turns = [entry.turn for entry in self.entries]
        return [at for at in range(1, len(turns)) if turns[at] != turns[at - 1]]


class Transcript:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self,
        turn: int,
        source: Source,
        message: Message,
        trust: Trust = Trust.OWN,
        *,
        hidden: bool = False,
        system_prompt: str = "",
        understood: Any = None,
    ) -> None:
        """A hidden message is for `kairos trace` alone."""
        details = {
            "calls": [asdict(call) for call in message.calls],
            "call_id": message.call_id,
            "extra": message.extra,
            "endpoint": message.endpoint,
        }
        row = {
            "turn": turn,
            "source": source,
            "content": message.content,
            "details": None if message.role == "user" else details,
            "trust": trust,
            "hidden": hidden,
            "prompt": _digest(system_prompt) if system_prompt else None,
            "created_at": time.time(),
            "understood": understood,
        }
        with self._db.write() as connection:
            connection.execute(_ADD, row)
            if system_prompt:
                connection.execute(_ADD_PROMPT, {"id": row["prompt"], "text": system_prompt})

    def note(self, turn: int, text: str, trust: Trust = Trust.OWN) -> None:
        self.add(turn, "note", Message("user", f"[{text}]"), trust)

    def window(self) -> Window:
        with self._db.read() as connection:
            after, summary, *answers = self._db.get(_START, (0, ""))
            at = connection.scalar(_TIME_OF, {"number": after}) if summary or any(answers) else 0.0
            rows = connection.execute(_AFTER, {"after": after})
            entries = [_entry(row, row.shortened or row.content) for row in rows]
            return Window(after, summary, entries, at or 0.0, *answers)

    def cut(self, window: Window, position: int, summary: str, answers: str = "") -> None:
        """Put `summary` in place of the entries before `position`, unless the window has moved meanwhile."""
        with self._db.write():
            if self._db.get(_START, (0, ""))[0] == window.after:
                after = window.entries[position - 1].id if position else window.after
                self._db.set(_START, (after, summary, answers))

    def hide(self, turn: int) -> None:
        with self._db.write() as connection:
            connection.execute(update(messages).where(messages.c.turn == turn).values(hidden=True))

    def hide_entry(self, number: int) -> None:
        with self._db.write() as connection:
            connection.execute(update(messages).where(messages.c.id == number).values(hidden=True))

    def shorten(self, turn: int, mark: Callable[[Message], str], over: int = LARGE_RESULT) -> bool:
        """Cut the turn's large tool results down in the prompt. Returns whether there were any."""
        large = [
            entry
            for entry in self.window().entries
            if entry.turn == turn and entry.source == "tool" and len(entry.message.content) > over
        ]
        with self._db.write() as connection:
            for entry in large:
                short = f"{opening_of(entry.message.content, LARGE_RESULT // 2)}\n{mark(entry.message)}"
                connection.execute(update(messages).where(messages.c.id == entry.id).values(shortened=short))
        return bool(large)

    def last_words(self) -> str:
        """Of the owner and of the model, one message each as a rule."""
        with self._db.read() as connection:
            return "\n".join(connection.scalars(_LAST_WORDS))

    def count_said(self, turn: int) -> int:
        return sum(entry.source == "owner" for entry in self.whole(turn))

    def whole(self, turn: int) -> list[TranscriptRow]:
        with self._db.read() as connection:
            rows = connection.execute(select(messages).where(messages.c.turn == turn).order_by(messages.c.id))
            return [_entry(row, row.content) for row in rows]

    def system_prompt(self, digest: int) -> str:
        with self._db.read() as connection:
            return str(connection.scalar(select(prompts.c.text).where(prompts.c.id == digest)))


def opening_of(text: str, longest: int) -> str:
    """It never ends inside a number or a code: the privacy gate would not know half a secret."""
    return text if len(text) <= longest else re.sub(r"[ -~]+\Z", "", text[:longest]) + "…"


def _digest(text: str) -> int:
    return len(text) << 32 | zlib.crc32(text.encode())


def _entry(row: Sequence[Any], content: str) -> TranscriptRow:
    number, turn, source, _, _, details, trust, _, prompt, created_at, understood = row
    if details:
        calls = tuple(ToolCall(**call) for call in details["calls"])
        message = Message("tool" if source == "tool" else "assistant", content, **details | {"calls": calls})
    else:
        message = Message("user", content)
    return TranscriptRow(number, turn, source, message, Trust(trust), prompt, created_at, understood)
