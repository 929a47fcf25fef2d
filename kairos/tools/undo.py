"""`/undo` as a tool. Taking a change back may delete something, so outside text must not order it."""

from kairos.owner import Owner
from kairos.tools.registry import Call, Done, tool

_UNDOING = "要助理撤销、撤回上一次改动，或者改回原样"


def _undoing(owner: Owner, call: Call) -> str | None:
    is_the_first = "undo" not in call.changes_made.values()
    if not call.tainted or (is_the_first and call.requests(_UNDOING)):
        return None
    return f"撤销：{owner.journal.next_to_undo()}"


@tool(changes="undo", approval=_undoing)
def undo(owner: Owner, call: Call) -> Done:
    """撤销最近一次改动。"""
    return Done(owner.journal.take_back(call.key))
