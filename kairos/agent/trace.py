"""One turn as it really ran, for `kairos trace`."""

import json
from collections.abc import Iterator
from datetime import datetime, tzinfo

from kairos.agent.tool_calls import RecordedCall, ToolCalls
from kairos.agent.transcript import Transcript, Trust
from kairos.agent.turns import Turns
from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Questions
from kairos.owner.log import Log
from kairos.tools.registry import Toolbox


def trace(db: Database, questions: Questions, zone: tzinfo, number: int | None) -> Iterator[str]:
    turn = Turns(db).get(number)
    if turn is None:
        raise Refusal("还没有对话。" if number is None else f"没有第 {number} 轮对话。")
    transcript = Transcript(db)
    calls = iter(ToolCalls(db, transcript, Log(db), Toolbox()).of(turn.id))
    began = datetime.fromtimestamp(turn.heard_at, zone)
    yield f"turn {turn.id}  {began:%Y-%m-%d %H:%M:%S}  {turn.route}  {turn.state}"
    seen = set()
    for entry in transcript.whole(turn.id):
        if entry.prompt and entry.prompt not in seen:
            seen.add(entry.prompt)
            yield f"\n--- system prompt\n{transcript.system_prompt(entry.prompt)}"
        outside = "  (outside text)" if entry.trust is Trust.FOREIGN else ""
        yield f"\n--- +{entry.created_at - turn.heard_at:.2f} s  {entry.source}{outside}"
        if entry.message.content:
            yield entry.message.content
        for _ in entry.message.calls:
            yield from _call(next(calls), questions)


def _call(call: RecordedCall, questions: Questions) -> Iterator[str]:
    took = f", {call.ended_at - call.started_at:.2f} s" if call.started_at and call.ended_at else ""
    arguments = json.dumps(call.arguments or {}, ensure_ascii=False)[1:-1]
    yield f"call {call.name}({arguments[:2000]}): {call.state}{took}"
    if call.question and (question := questions.get(call.question)):
        yield f"approval {question.id}: {question.state} {question.feedback}".strip()
