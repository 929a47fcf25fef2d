"""Each tool call is a row, written before it runs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from sqlalchemy import JSON, Column, Float, Integer, Table, Text, bindparam, insert, select, update

from kairos.agent.call_wording import in_words, left_undone
from kairos.agent.transcript import Transcript, Trust
from kairos.agent.turns import Turn
from kairos.db import Database, metadata
from kairos.llm.messages import Message, ToolCall
from kairos.owner.log import Log
from kairos.owner.receipts import Receipt
from kairos.tools.outputs import Result
from kairos.tools.registry import Toolbox

LONGEST_RESULT = 30_000

Outcome = Literal["done", "failed", "refused", "denied", "skipped", "unknown"]
"""A failed call ran and did not succeed. A refused one could not run, and a denied one was not allowed to."""

tool_calls = Table(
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
    Column("started_at", Float),
    Column("ended_at", Float),
)
_OF_TURN = select(tool_calls).where(tool_calls.c.turn == bindparam("turn")).order_by(tool_calls.c.id)
_CHANGE = update(tool_calls).where(tool_calls.c.id == bindparam("call"))


@dataclass(frozen=True)
class RecordedCall:
    id: int
    turn: int
    step: int
    call_id: str
    name: str
    arguments: Mapping[str, Any] | None
    """None when the model's were not JSON."""
    state: Literal["new", "started"] | Outcome
    question: int | None = None
    change: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    kind: str = ""
    """The kind of change that its tool makes, if any."""

    @property
    def key(self) -> str:
        return f"call:{self.id}"

    @property
    def finished(self) -> bool:
        return self.state not in ("new", "started")

    @property
    def has_run(self) -> bool:
        return self.state in ("done", "failed")

    @property
    def backing(self) -> str | None:
        """What it lets a reply claim."""
        return self.change or ("look" if self.name == "run_shell" and self.has_run else None)

    def repeats(self, other: "RecordedCall") -> bool:
        return (self.name, self.arguments) == (other.name, other.arguments)


class ToolCalls:
    def __init__(self, db: Database, transcript: Transcript, receipts: Log, toolbox: Toolbox) -> None:
        self._db, self._toolbox = db, toolbox
        self._transcript = transcript
        self._receipts = receipts

    def add(self, turn: Turn, calls: Sequence[ToolCall]) -> None:
        shared = {"turn": turn.id, "step": turn.plan.at if turn.plan else 0, "state": "new"}
        rows = [
            shared
            | {"call_id": call.id, "name": call.name, "arguments": None if call.garbled else call.arguments}
            for call in calls
        ]
        with self._db.write() as connection:
            connection.execute(insert(tool_calls), rows)

    def of(self, turn: int) -> list[RecordedCall]:
        with self._db.read() as connection:
            rows = connection.execute(_OF_TURN, {"turn": turn})
            return [RecordedCall(**row._asdict(), kind=self._toolbox.changes_of(row.name)) for row in rows]

    def left_undone(self, turn: int) -> str:
        calls = self.of(turn)
        if not any(each.state == "refused" for each in calls):
            return ""
        in_order = iter(calls)
        return left_undone([[*islice(in_order, len(e.message.calls))] for e in self._transcript.whole(turn)])

    def change(self, call: RecordedCall, **changes: Any) -> None:
        with self._db.write() as connection:
            connection.execute(_CHANGE, {"call": call.id, **changes})

    def finish(self, call: RecordedCall, outcome: Outcome, result: Result | str) -> None:
        """Store the result with the row, so that a finished call is never run again."""
        result = Result(text=result) if isinstance(result, str) else result
        change = next((each.change for each in result.receipts if each.change), None)
        with self._db.write():
            self.change(call, state=outcome, change=change, ended_at=time.time())
            message = Message("tool", shortened(result.text), call_id=call.call_id)
            self._transcript.add(call.turn, "tool", message, Trust.FOREIGN if result.foreign else Trust.OWN)

    def finish_as_unknown(self, call: RecordedCall) -> None:
        warning = Receipt("", f"{in_words(call)}中途被打断，结果未知", outcome="unknown")
        with self._db.write():
            self._receipts.add([warning], call.turn)
            self.finish(call, "unknown", f"{warning.text}\n先检查它做到了哪里，不要直接重跑。")

    def close(self, turn: Turn, reason: str = "这一轮提前结束了") -> None:
        """Answer the calls that have no result yet."""
        for call in self.of(turn.id):
            if call.state == "started":
                self.finish_as_unknown(call)
            elif call.state == "new":
                self.finish(call, "skipped", f"没有执行：{reason}")


def shortened(result: str) -> str:
    left = len(result) - LONGEST_RESULT
    return f"{result[:LONGEST_RESULT]}\n（太长，后面 {left} 字没有显示）" if left > 0 else result
