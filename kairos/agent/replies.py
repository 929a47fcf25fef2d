"""What a turn sends the owner: replies, questions and stops, each with the receipts that are due."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from kairos.agent import outgoing_files
from kairos.agent.call_wording import in_words
from kairos.agent.store import Store
from kairos.agent.transcript import Trust
from kairos.agent.turns import Turn
from kairos.archive.storage.names import mentioned
from kairos.llm.messages import Message, unticked
from kairos.owner import Kind, Owner
from kairos.owner.receipts import Receipt, merged, text_of, untitled, worth_telling

APPROVAL_LIFETIME = 6 * 3600.0
RESUME_LIFETIME = 7 * 24 * 3600.0
MOST_LISTED = 6
CHOICES = {"approval": "好 / 不", "plan": "好 / 不，或者说说要怎么改", "resume": "继续 / 放弃"}
"""How each kind of question that a turn asks can be answered."""


@dataclass
class Replies:
    _store: Store
    _owner: Owner

    def say(
        self,
        turn: Turn,
        text: str,
        *,
        kind: Kind = Kind.REPLY,
        key: str | None = None,
        about: Sequence[int] = (),
    ) -> None:
        for route in turn.routes:
            self._owner.outbox.send(text, route=route, kind=kind, key=key and f"{key}:{route}", about=about)

    def shortage(self, turn: Turn) -> str:
        return outgoing_files.shortage(self._owner.outbox, turn.route)

    def reply(self, turn: Turn, text: str, trust: Trust, verdict: str = "") -> None:
        """End the turn with the model's words, less any line that only repeats a receipt."""
        with self._store.db.write():
            receipts = self._store.receipts.take_untold(turn.id)
            repeated = {
                line for each in (*receipts, *merged(receipts)) for line in untitled(each).splitlines()
            }
            own = unticked(_joined([line for line in text.split("\n") if line.strip() not in repeated]))
            lines = [own, self._deliver(receipts), self._store.calls.left_undone(turn.id), verdict]
            self.say(turn, "\n".join(filter(None, lines)) or text_of(receipts), about=mentioned(own))
            self._store.memory.record("kairos", text, time.time(), turn=turn.id, foreign=trust > Trust.OWN)
            self.end(turn, "done", extract=True)

    def fail(self, turn: Turn, text: str, *, extract: bool = True) -> None:
        """End a turn that the model cannot finish."""
        with self._store.db.write():
            self._close(turn, text)
            left = f"没做：\n{plan.listing(plan.at)}" if (plan := turn.running_plan) else ""
            receipts = self._deliver(self._store.receipts.take_untold(turn.id))
            self.say(
                turn, "\n".join(filter(None, [text, receipts, self._store.calls.left_undone(turn.id), left]))
            )
            self.end(turn, "stopped", extract=extract)

    def stop(self, turn: Turn, reason: str) -> None:
        """End the turn early, and say what was done and what was not."""
        with self._store.db.write():
            self._close(turn, reason)
            self._store.receipts.take_untold(turn.id)
            calls, plan = self._store.calls.of(turn.id), turn.running_plan
            receipts = merged(self._store.receipts.of(turn.id))
            done = [each.text for each in receipts if each.outcome == "done"]
            left = [in_words(each) for each in calls if each.kind and each.state in ("denied", "skipped")]
            if plan:
                done[:0] = plan.listing().splitlines()[: plan.at]
                left.append(plan.listing(plan.at))
            report = [
                f"已停下：{reason}。",
                _section("已完成", done) or "没有已完成的改动。",
                *(each.text for each in receipts if each.outcome != "done"),
                outgoing_files.release(self._owner.outbox),
                self._store.calls.left_undone(turn.id),
                _section("没做", left[-MOST_LISTED:]),
            ]
            self.say(turn, "\n".join(filter(None, report)))
            self.end(turn, "stopped", extract=False)

    def end(self, turn: Turn, state: Literal["done", "stopped"], *, extract: bool) -> None:
        """With `extract`, memories may be taken from what was said in it."""
        self._store.turns.end(turn, state)
        self._store.memory.finish_turn(turn.id, extract=extract)

    def ask(self, turn: Turn, kind: str, text: str, action: Any) -> int:
        """Pause the turn on a question."""
        with self._store.db.write():
            number = self._question(turn, kind, text, action, APPROVAL_LIFETIME)
            self._store.turns.wait_on(turn, number)
            self._store.memory.finish_turn(turn.id, extract=True)
        return number

    def set_aside(self, turn: Turn, reason: str) -> None:
        """Set the turn aside, and offer to carry on with it."""
        with self._store.db.write():
            self._close(turn, reason)
            text = f"{reason}。"
            if plan := turn.running_plan:
                text += f"“{plan.goal[:60]}”做完了 {plan.at}/{len(plan.steps)} 步，还剩：\n"
                text += plan.listing(plan.at)
            self._store.turns.set_aside(turn, self._question(turn, "resume", text, turn.id, RESUME_LIFETIME))
            self._store.memory.finish_turn(turn.id, extract=False)

    def _close(self, turn: Turn, reason: str) -> None:
        if turn.question:
            self._owner.questions.withdraw(turn.question)
        self._store.calls.close(turn)
        # The reason may be the model's own words.
        ending = Message("assistant", f"（没有做完：{reason}）")
        self._store.transcript.add(turn.id, "note", ending, self._store.transcript.window().derived_trust)

    def _question(self, turn: Turn, kind: str, text: str, action: Any, lifetime: float) -> int:
        """The receipts so far go ahead of it."""
        if receipts := self._deliver(self._store.receipts.take_untold(turn.id)):
            self.say(turn, receipts)
        return self._owner.questions.ask(
            kind, text, action, route=turn.route, lifetime=lifetime, send_as=Kind.REPLY, choices=CHOICES[kind]
        )

    def _deliver(self, receipts: Sequence[Receipt]) -> str:
        """Let the turn's files go, and word the receipts that follow them."""
        about_files = outgoing_files.release(self._owner.outbox)
        return _joined([text_of(worth_telling(receipts)), about_files])


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(lines).strip()


def _section(title: str, lines: Sequence[str]) -> str:
    return _joined([f"{title}：", *dict.fromkeys(lines)]) if lines else ""
