"""A model's calls in the owner's words, and the changes among them that were left undone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kairos.text.terms import share
from kairos.tools.outputs import visible

if TYPE_CHECKING:
    from kairos.agent.tool_calls import RecordedCall

LONGEST_SUBJECT = 40
_DOING = {
    "": "查看",
    "bill": "处理票据",
    "delete": "删除或恢复",
    "file": "写文件",
    "forget": "忘掉那件事",
    "label": "改标题、备注或便签",
    "move": "移动",
    "plan": "做计划",
    "remember": "记住",
    "reminder": "设或改提醒",
    "run": "运行",
    "send": "发送",
    "todo": "记或改待办",
    "undo": "撤销",
}
_SUBJECTS = ("path", "command", "text", "query", "url", "old", "expression")
_KNOWN_BY_TEXT = ("reminder", "todo", "label")
"""Not a memory, which is refused for its wording and comes back in other words."""


def in_words(call: "RecordedCall") -> str:
    text = visible(" ".join(_text(call).split())).strip(".") * (call.kind != "forget")
    named = text and f"“{text[:LONGEST_SUBJECT]}{'…' * (len(text) > LONGEST_SUBJECT)}”"
    doing = _DOING.get(call.kind, call.name) if named or call.kind != "run" else f"调用 {call.name}"
    return doing + "".join(f" #{each}" for each in _numbers(call)[:10]) + named


def left_undone(answers: Sequence[Sequence["RecordedCall"]]) -> str:
    """A line for each change that was refused and not tried again. `answers` are the calls of each answer.

    A call that ran and failed has a receipt of its own.
    """
    undone = (
        call
        for position, calls in enumerate(answers, 1)
        for call in calls
        if call.state == "refused" and call.kind not in ("", "plan")
        if not any(_tries_again(each, call) for later in answers[position:] for each in later)
    )
    return "\n".join(dict.fromkeys(f"⚠ 没做成：{in_words(each)}" for each in undone))


def _tries_again(later: "RecordedCall", call: "RecordedCall") -> bool:
    if later.kind != call.kind or later.state == "skipped":
        return False
    if _numbers(later) and _numbers(call):
        return bool(set(_numbers(later)) & set(_numbers(call)))
    one, other = _text(later), _text(call)
    is_known_by_text = call.kind in _KNOWN_BY_TEXT and one and other
    return not is_known_by_text or one == other or max(share(one, other), share(other, one)) >= 0.5


def _text(call: "RecordedCall") -> str:
    arguments = call.arguments or {}
    return next((str(arguments[each]) for each in _SUBJECTS if arguments.get(each)), "")


def _numbers(call: "RecordedCall") -> list[str]:
    given = (call.arguments or {}).get("ids") or (call.arguments or {}).get("id") or []
    return [str(each).lstrip("#")[:15] for each in (given if isinstance(given, list) else [given])]
