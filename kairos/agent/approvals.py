"""The question that calls wait on, and what a yes to it covers."""

from collections.abc import Mapping

from kairos.agent.tool_calls import RecordedCall
from kairos.owner import Question

YES_TO_ALL = "yes to all"
"""The feedback of a yes that also covers the task's further changes in `workspace/`."""
LONGEST_QUESTION = 3000
"""Past this, a further call gets a question of its own."""


def wording(previews: Mapping[int, str]) -> str:
    if len(previews) == 1:
        return next(iter(previews.values()))
    numbered = (f"【{number}】{preview}" for number, preview in enumerate(previews.values(), 1))
    return "\n\n".join([f"要做 {len(previews)} 件事：", *numbered])


def action(first: RecordedCall, previews: Mapping[int, str]) -> dict[str, object]:
    """What is stored with the question. `previews` are by call."""
    shown = {str(call): preview for call, preview in previews.items()}
    return {"tool": first.name, "arguments": first.arguments, "previews": shown}


def covers(question: Question, call: RecordedCall, preview: str) -> bool:
    """A yes covers exactly what it was shown. A question that release 0.1.0 left open is about one call."""
    shown = question.action.get("previews", {}).get(str(call.id), question.text)
    return question.state == "yes" and bool(shown == preview)


def is_yes_to_all(question: Question) -> bool:
    return question.state == "yes" and question.feedback == YES_TO_ALL
