"""Commands that steer the conversation and answer its questions."""

from kairos.agent import Conversation
from kairos.errors import Refusal
from kairos.gateway.commands.registry import Request, command
from kairos.owner import Owner
from kairos.owner.receipts import Answer


@command("plan", "计划", usage="要做的事", atomic=True)
def plan(conversation: Conversation, request: Request) -> str:
    """先列计划，你同意了再做"""
    if not request.text.strip():
        raise Refusal("要做什么？比如：/plan 把工作区的笔记整理成一份周报")
    conversation.plan(request.text.strip(), request.route)
    return ""


@command("stop", "停", "停止")
def stop(conversation: Conversation, request: Request) -> str:
    """停下手头的事"""
    return conversation.stop(request.route)


@command("new", "新对话")
def new(conversation: Conversation) -> str:
    """重新开始对话，记忆保留"""
    conversation.start_over()
    return "好，重新开始。记住的事都还在。"


@command("yes", "同意", usage="编号")
def yes(owner: Owner, request: Request) -> Answer:
    """同意某个问题"""
    return owner.questions.resolve(_chosen(owner, request), True, key=request.key)


@command("no", "拒绝", usage="编号 [原因]")
def no(owner: Owner, request: Request) -> Answer:
    """拒绝某个问题"""
    feedback = request.numbers(most=1)[1]
    return owner.questions.resolve(_chosen(owner, request), False, key=request.key, feedback=feedback)


def _chosen(owner: Owner, request: Request) -> int:
    if numbers := request.numbers(most=1)[0]:
        return numbers[0]
    pending = [f"{each.id}. {each.text[:60]}" for each in owner.questions.pending()]
    raise Refusal(
        "\n".join(["要带上编号。等你答复的有：", *pending]) if pending else "现在没有等你答复的问题。"
    )
