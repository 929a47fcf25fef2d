"""Taking a change back, and answering a question. An undo may delete, so outside text must not order it."""

from kairos.errors import Refusal
from kairos.owner import Owner
from kairos.owner.receipts import Answer, Receipt
from kairos.tools.arguments import Number
from kairos.tools.registry import Call, Request, Slash, covering, tool
from kairos.tools.slash import Commands

REQUEST = "request"
"""The kind of question whose action is a list of stored requests, which a yes runs."""
_UNDOING = "要助理撤销、撤回上一次改动，或者改回原样"


def _undoing(owner: Owner, call: Call) -> str | None:
    is_the_first = "undo" not in call.changes_made.values()
    if not call.tainted or (is_the_first and call.requests(_UNDOING)):
        return None
    return f"撤销：{owner.journal.next_to_undo()}"


@tool(changes="undo", approval=_undoing, cumulative=True, slash="undo 撤销")
def undo(owner: Owner, call: Call, *, entry: Number | None = None) -> Receipt:
    """撤销最近一次改动。"""
    if entry == 0:
        raise Refusal("没有可以撤销的操作。")
    return owner.journal.take_back(call.key, entry)


@tool(model=False)
def accept(owner: Owner, call: Call, number: Number, feedback: str) -> Answer:
    return owner.questions.resolve(number, True, key=call.key, feedback=feedback)


@covering(model=False, slash=Slash("yes 同意", "编号"))
def agree(
    owner: Owner, commands: Commands, number: Number = 0, remark: str = "", *, feedback: str = ""
) -> list[Request]:
    """同意某个问题"""
    question = owner.questions.get(_chosen(owner, number))
    waiting = question.action if question and question.kind == REQUEST else []
    return [accept(number=number, feedback=feedback), *map(commands.toolbox.restored, waiting)]


@tool(model=False, slash=Slash("no 拒绝", "编号 [原因]"))
def decline(owner: Owner, call: Call, number: Number = 0, feedback: str = "") -> Answer:
    """拒绝某个问题"""
    answer = owner.questions.resolve(_chosen(owner, number), False, key=call.key, feedback=feedback)
    return (
        "好，那就不动了。"
        if (question := owner.questions.get(number)) and question.kind == REQUEST
        else answer
    )


def _chosen(owner: Owner, number: int) -> int:
    if number:
        return number
    pending = [f"{each.id}. {each.text[:60]}" for each in owner.questions.pending()]
    raise Refusal(
        "\n".join(["要带上编号。等你答复的有：", *pending]) if pending else "现在没有等你答复的问题。"
    )
