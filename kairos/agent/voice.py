"""How a turn speaks to the owner: replies, questions and stops, each with the receipts that are due."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kairos.agent.actions import Actions
from kairos.agent.transcript import Transcript, Trust
from kairos.agent.turns import Turn, Turns
from kairos.db import Database
from kairos.llm.messages import Message, unticked
from kairos.memory import Memory
from kairos.owner import Kind, Owner

APPROVAL_LIFETIME = 6 * 3600.0
RESUME_LIFETIME = 7 * 24 * 3600.0
MOST_LISTED = 6


@dataclass
class Voice:
    _db: Database
    _owner: Owner
    _memory: Memory
    _turns: Turns
    _transcript: Transcript
    _actions: Actions

    def say(self, turn: Turn, text: str, *, kind: Kind = Kind.REPLY, key: str | None = None) -> None:
        for route in turn.routes:
            self._owner.outbox.send(text, route=route, kind=kind, key=key and f"{key}:{route}")

    def reply(self, turn: Turn, text: str, trust: Trust, verdict: str = "") -> None:
        """End the turn with the model's words."""
        with self._db.write():
            receipts = self._actions.take_receipts(turn)
            repeated = {line for each in receipts for line in each.splitlines()}
            lines = [line for line in text.split("\n") if line.strip() not in repeated]
            self.say(turn, _joined([unticked(_joined(lines)), *receipts, verdict]))
            self._memory.hear("kairos", text, time.time(), turn=turn.id, foreign=trust > Trust.OWN)
            self._turns.end(turn, "done")
            self._memory.end_turn(turn.id, mine=True)

    def fail(self, turn: Turn, text: str, *, mine: bool = True) -> None:
        """End a turn that the model cannot finish."""
        with self._db.write():
            self._close(turn, text)
            left = f"没做：\n{plan.listing(plan.at)}" if (plan := turn.running_plan) else ""
            self.say(turn, _joined([text, *self._actions.take_receipts(turn), left]))
            self._turns.end(turn, "stopped")
            self._memory.end_turn(turn.id, mine=mine)

    def stop(self, turn: Turn, reason: str) -> None:
        """End the turn early, and say what was done and what was not."""
        with self._db.write():
            self._close(turn, reason)
            self._actions.take_receipts(turn)
            actions, plan = self._actions.of(turn.id), turn.running_plan
            receipts = [each.receipt for each in actions if each.receipt]
            done = [each for each in receipts if each.startswith("✓")]
            tried = [each.describe(30) for each in actions if each.state == "done" and not each.receipt]
            left = [each.describe() for each in actions if each.state in ("refused", "denied", "skipped")]
            if plan:
                done[:0] = plan.listing().splitlines()[: plan.at]
                left.append(plan.listing(plan.at))
            report = [
                f"已停下：{reason}。",
                _section("已完成", done) or "没有已完成的改动。",
                *(each for each in receipts if each not in done),
                _section("调用过", tried[-MOST_LISTED:]),
                _section("没做", left[-MOST_LISTED:]),
            ]
            self.say(turn, "\n".join(filter(None, report)))
            self._turns.end(turn, "stopped")
            self._memory.end_turn(turn.id, mine=False)

    def ask(self, turn: Turn, kind: str, text: str, action: Any, choices: str = "好 / 不") -> int:
        """Pause the turn on a question."""
        with self._db.write():
            self._tell_receipts(turn)
            number = self._owner.questions.ask(
                kind,
                text,
                action,
                route=turn.route,
                lifetime=APPROVAL_LIFETIME,
                send_as=Kind.REPLY,
                choices=choices,
            )
            self._turns.change(turn, question=number)
            self._memory.end_turn(turn.id, mine=True)
        return number

    def shelve(self, turn: Turn, reason: str) -> None:
        """Set the turn aside, and offer to carry on with it."""
        with self._db.write():
            self._close(turn, reason)
            self._tell_receipts(turn)
            text = f"{reason}。"
            if plan := turn.running_plan:
                text += f"“{plan.goal[:60]}”做完了 {plan.at}/{len(plan.steps)} 步，还剩：\n"
                text += plan.listing(plan.at)
            number = self._owner.questions.ask(
                "resume",
                text,
                turn.id,
                route=turn.route,
                lifetime=RESUME_LIFETIME,
                send_as=Kind.REPLY,
                choices="继续 / 放弃",
            )
            self._turns.change(turn, state="shelved", halt=None, question=number)
            self._memory.end_turn(turn.id, mine=False)

    def _close(self, turn: Turn, reason: str) -> None:
        if turn.question:
            self._owner.questions.withdraw(turn.question)
        self._actions.close(turn)
        # The reason may be the model's own words.
        ending = Message("assistant", f"（没有做完：{reason}）")
        self._transcript.add(turn.id, "note", ending, self._transcript.window().echo)

    def _tell_receipts(self, turn: Turn) -> None:
        if receipts := self._actions.take_receipts(turn):
            self.say(turn, _joined(receipts))


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(lines).strip()


def _section(title: str, lines: Sequence[str]) -> str:
    return _joined([f"{title}：", *dict.fromkeys(lines)]) if lines else ""
