"""Words and notes wait here until the loop is between two steps, and then enter the transcript in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from sqlalchemy import bindparam, delete, select, update

from kairos.agent import titles
from kairos.agent.transcript import Transcript, Trust
from kairos.agent.turns import Plan, Turn, Turns
from kairos.db import Database
from kairos.llm.messages import Message
from kairos.memory import Memory
from kairos.owner import Route
from kairos.owner.log import SPOKEN, InputKind, Log, heard
from kairos.when.days import weekday_in_words

MOST_NOTES = 60

_ALL = select(heard).order_by(heard.c.id)
_WORDS = _ALL.where((heard.c.kind == "words") | (heard.c.kind == "plan"))
_LAST_KIND = select(heard.c.kind).order_by(heard.c.id.desc()).limit(1)
_DROP = delete(heard).where(heard.c.id.not_in(bindparam("kept", expanding=True)))


@dataclass(frozen=True)
class Input:
    id: int
    kind: InputKind
    text: str
    route: str
    at: float
    understood: Any


@dataclass
class PendingInput:
    _db: Database
    _turns: Turns
    _transcript: Transcript
    _receipts: Log
    _memory: Memory
    _zone: tzinfo
    last_admitted_at: float = 0.0

    def words(self) -> list[Input]:
        with self._db.read() as connection:
            return [Input(*row) for row in connection.execute(_WORDS)]

    def last_kind(self) -> InputKind | None:
        with self._db.read() as connection:
            kind: InputKind | None = connection.scalar(_LAST_KIND)
        return kind

    def cancel_waiting(self) -> bool:
        """Keep the waiting words as context, but start no work on them."""
        cancelled = update(heard).where(heard.c.kind.in_(SPOKEN))
        with self._db.write() as connection:
            changed = connection.execute(
                cancelled.values(kind="note", text="主人说了又叫停：" + heard.c.text)
            )
            return bool(changed.rowcount)

    def drop_notes(self) -> None:
        with self._db.write() as connection:
            connection.execute(delete(heard).where(heard.c.kind.not_in(SPOKEN)))

    def admit(self, turn: Turn | None) -> Turn | None:
        """Move the waiting words into `turn`, or into a new one. Notes alone start nothing."""
        words = self.words()
        if not words:
            return turn
        recalled = self._memory.recall.notes_for("\n".join(each.text for each in words))
        with self._db.write(sync=False) as connection:
            waiting = [Input(*row) for row in connection.execute(_ALL)]
            words = [each for each in waiting if each.kind in SPOKEN]
            if not words:
                return turn
            turn = turn or self._turns.begin(Route(words[0].route), words[0].at)
            untold = [each for each in waiting if each.kind == "title"][-titles.MOST_TITLES :]
            waiting = [each for each in waiting if each.kind != "title"]
            for position, each in enumerate(waiting):
                if each.kind in SPOKEN:
                    turn = self._enter_words(turn, each)
                elif position >= len(waiting) - MOST_NOTES:
                    self._enter_note(turn, each)
            if self._enter_titles(turn, untold, words):
                untold = []
            # The time and recalled notes are appended last, so providers can cache the rest.
            if recalled:
                self._transcript.note(turn.id, f"想起的往事：\n{recalled}")
            self.tell_time(turn, words[-1].at)
            connection.execute(_DROP, {"kept": [each.id for each in untold]})
        self.last_admitted_at = words[-1].at
        return turn

    def tell_time(self, turn: Turn, at: float) -> None:
        self._transcript.note(turn.id, clock(at, self._zone))

    def _enter_words(self, turn: Turn, words: Input) -> Turn:
        self._transcript.add(turn.id, "owner", Message("user", words.text), understood=words.understood)
        self._memory.record("owner", words.text, words.at, turn=turn.id)
        if words.route != turn.route:
            turn = self._turns.add_route(turn, Route(words.route))
        return self._turns.set_plan(turn, Plan(words.text, shown=True)) if words.kind == "plan" else turn

    def _enter_titles(self, turn: Turn, untold: Sequence[Input], words: Sequence[Input]) -> bool:
        """Returns whether they were wanted. Beside other outside text they cost nothing more."""
        lines = [each.text for each in untold]
        if not lines:
            return False
        is_tainted = self._transcript.window().trust is Trust.FOREIGN
        if not (is_tainted or titles.are_wanted(lines, "\n".join(each.text for each in words))):
            return False
        self._transcript.note(turn.id, "存档的标题，只是资料：" + " ".join(lines), Trust.FOREIGN)
        return True

    def _enter_note(self, turn: Turn, note: Input) -> None:
        text, foreign = note.text, note.kind == "foreign"
        if note.kind == "quote":
            # What is quoted may repeat outside text that has long left the prompt.
            in_view = [entry.message.content for entry in self._transcript.window().entries]
            known = "\n".join(in_view + [each.text for each in self._receipts.latest() if not each.foreign])
            text, foreign = f"主人引用了：{text}", not all(line in known for line in text.splitlines())
        self._transcript.note(turn.id, text, Trust.FOREIGN if foreign else Trust.OWN)


def clock(at: float, zone: tzinfo) -> str:
    now = datetime.fromtimestamp(at, zone)
    offset = now.isoformat()[-6:]
    return f"现在 {now:%Y-%m-%d} {weekday_in_words(now)} {now:%H:%M} {offset}"
