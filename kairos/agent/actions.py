"""Steering the conversation."""

from kairos.agent.conversation import Conversation
from kairos.tools.registry import Call, Slash, tool


@tool(
    changes="plan",
    model=False,
    replay="atomic",
    slash=Slash("plan 计划", "要做的事", "把工作区的笔记整理成一份周报"),
)
def plan(conversation: Conversation, call: Call, goal: str) -> str:
    """先列计划，你同意了再做"""
    conversation.plan(goal, call.route)
    return ""


@tool(model=False, slash="stop 停 停止")
def stop(conversation: Conversation, call: Call) -> str:
    """停下手头的事"""
    return conversation.stop(call.route)


@tool(model=False, slash="new 新对话")
def start_over(conversation: Conversation) -> str:
    """重新开始对话，记忆保留"""
    conversation.start_over()
    return "好，重新开始。记住的事都还在。"
