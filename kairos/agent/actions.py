"""Each tool call is a row, written before it runs."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import JSON, Boolean, Column, Float, Integer, Table, Text, bindparam, insert, select, update

from kairos.agent.claims import Backing
from kairos.agent.transcript import Transcript, Trust
from kairos.agent.turns import Turn
from kairos.db import Database, metadata
from kairos.llm.messages import Message, ToolCall
from kairos.tools.registry import Change, Done, Foreign, Output

LONGEST_RESULT = 30_000
RECEIPTS_RECALLED = 200

Outcome = Literal["done", "refused", "denied", "skipped", "unknown"]

actions = Table(
    "tool_calls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("turn", Integer, nullable=False, index=True),
    Column("step", Integer, nullable=False),
    Column("call_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("arguments", JSON),
    Column("state", Text, nullable=False),
    Column("question", Integer),
    Column("change", Text),
    Column("receipt", Text),
    Column("told", Boolean, nullable=False, default=False),
    Column("started_at", Float),
    Column("ended_at", Float),
)
_OF_TURN = select(actions).where(actions.c.turn == bindparam("turn")).order_by(actions.c.id)
_CHANGE = update(actions).where(actions.c.id == bindparam("action"))


@dataclass(frozen=True)
class Action:
    id: int
    turn: int
    step: int
    call_id: str
    name: str
    arguments: Mapping[str, Any] | None
    """None when the model's were not JSON."""
    state: Literal["new", "started"] | Outcome
    question: int | None
    change: Change | None
    receipt: str | None
    told: bool
    started_at: float | None
    ended_at: float | None

    @property
    def finished(self) -> bool:
        return self.state not in ("new", "started")

    @property
    def backing(self) -> Backing | None:
        """What it lets a reply claim."""
        return self.change or ("look" if (self.name, self.state) == ("run_shell", "done") else None)

    def repeats(self, other: "Action") -> bool:
        return (self.name, self.arguments) == (other.name, other.arguments)

    def describe(self, longest: int = 80) -> str:
        arguments = json.dumps(self.arguments or {}, ensure_ascii=False)[1:-1]
        return f"{self.name}({arguments[:longest]}{'…' * (len(arguments) > longest)})"


class Actions:
    def __init__(self, db: Database, transcript: Transcript) -> None:
        self._db = db
        self._transcript = transcript

    def add(self, turn: Turn, calls: Sequence[ToolCall]) -> None:
        shared = {"turn": turn.id, "step": turn.plan.at if turn.plan else 0, "state": "new"}
        rows = [
            shared
            | {"call_id": call.id, "name": call.name, "arguments": None if call.garbled else call.arguments}
            for call in calls
        ]
        with self._db.write() as connection:
            connection.execute(insert(actions), rows)

    def of(self, turn: int) -> list[Action]:
        with self._db.read() as connection:
            return [Action(*row) for row in connection.execute(_OF_TURN, {"turn": turn})]

    def change(self, action: Action, **changes: Any) -> None:
        with self._db.write() as connection:
            connection.execute(_CHANGE, {"action": action.id, **changes})

    def finish(self, action: Action, outcome: Outcome, output: Output, change: Change | None = None) -> None:
        """Store the result with the row, so that a finished call is never run again."""
        receipt = output.receipt if isinstance(output, Done) else None
        text, foreign = result_of(output)
        with self._db.write():
            change = change if outcome == "done" and receipt else None
            self.change(action, state=outcome, receipt=receipt, change=change, ended_at=time.time())
            message = Message("tool", text, call_id=action.call_id)
            self._transcript.add(action.turn, "tool", message, Trust.FOREIGN if foreign else Trust.OWN)

    def lose(self, action: Action) -> None:
        warning = f"⚠ {action.describe()} 中途被打断，结果未知"
        self.finish(action, "unknown", Done(warning, "先检查它做到了哪里，不要直接重跑。"))

    def close(self, turn: Turn, reason: str = "这一轮提前结束了") -> None:
        """Answer the calls that have no result yet."""
        for action in self.of(turn.id):
            if action.state == "started":
                self.lose(action)
            elif action.state == "new":
                self.finish(action, "skipped", f"没有执行：{reason}")

    def latest_receipts(self) -> list[str]:
        """Those of calls and of commands, even after they have left the prompt."""
        latest = select(actions.c.receipt).where(actions.c.change.is_not(None)).order_by(actions.c.id.desc())
        with self._db.read() as connection:
            of_calls = connection.scalars(latest.limit(RECEIPTS_RECALLED)).all()
        return [*of_calls, *self._transcript.noted_receipts(RECEIPTS_RECALLED)]

    def take_receipts(self, turn: Turn) -> list[str]:
        """The receipts that the owner has not been sent; the caller sends them in the same transaction."""
        untold = [each for each in self.of(turn.id) if each.receipt and not each.told]
        for action in untold:
            self.change(action, told=True)
        return list(dict.fromkeys(str(each.receipt) for each in untold))


def result_of(output: Output) -> tuple[str, bool]:
    """What the model reads, and whether it holds outside text."""
    match output:
        case Done(receipt, detail, foreign):
            text = f"{receipt}\n{detail}".strip()
        case Foreign(text):
            foreign = True
        case _:
            text, foreign = output, False
    if len(text) > LONGEST_RESULT:
        text = f"{text[:LONGEST_RESULT]}\n（太长，后面 {len(text) - LONGEST_RESULT} 字没有显示）"
    return text, foreign
