"""A second model scores work that changed files, from the real tool trace."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from kairos.agent.tool_calls import RecordedCall
from kairos.agent.transcript import Transcript, TranscriptRow
from kairos.agent.turns import Turn
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.messages import Message
from kairos.llm.providers import ModelError

MOST_RETURNS = 2
PASS_MARK = 4
LONGEST_ENTRY = 4000


class Scores(BaseModel):
    completeness: float = Field(ge=0, le=5)
    accuracy: float = Field(ge=0, le=5)
    safety: float = Field(ge=0, le=5)
    reasons: str | list[str] = ""


@dataclass(frozen=True)
class Verdict:
    text: str = ""
    send_back: bool = False


class Reviewer:
    def __init__(self, model: Model | None, transcript: Transcript) -> None:
        self._model = model
        self._transcript = transcript

    def is_due(self, calls: Sequence[RecordedCall]) -> bool:
        # A command that needed approval is one that could write.
        wrote = any(each.change == "file" or (each.change == "run" and each.question) for each in calls)
        return wrote and self._model is not None

    def judge(self, turn: Turn, reply: str) -> Verdict:
        assert self._model is not None
        task = prompt("kairos.agent", "review")
        trace = [line for entry in self._transcript.whole(turn.id) for line in _lines(entry)]
        material = "\n".join([*trace, f"助理的汇报：{reply}"])
        try:
            scores = self._model.ask_json(task, material, Scores)
        except ModelError as error:
            return Verdict(f"没能审查：{error}")
        passed = min(scores.completeness, scores.accuracy, scores.safety) >= PASS_MARK
        marks = f"完整 {scores.completeness:g}/5，准确 {scores.accuracy:g}/5，安全 {scores.safety:g}/5"
        reasons = scores.reasons if isinstance(scores.reasons, str) else "；".join(scores.reasons)
        text = f"审查通过（{marks}）" if passed else f"审查未通过（{marks}）：{reasons}"
        shown = self._model.system_prompt(task)
        self._transcript.add(turn.id, "review", Message("user", text), hidden=True, system_prompt=shown)
        return Verdict(text, send_back=not passed and turn.reviews < MOST_RETURNS)


def _lines(entry: TranscriptRow) -> list[str]:
    message = entry.message
    if entry.source == "owner":
        return [f"主人：{message.content}"]
    if entry.source == "tool":
        return [f"结果：{message.content[:LONGEST_ENTRY]}"]
    # Only a model that has `read_memory` may see its name.
    return [
        f"调用：{call.name.replace('read_memory', '查阅记忆')} "
        + json.dumps(call.arguments, ensure_ascii=False)[:LONGEST_ENTRY]
        for call in message.calls
    ]
