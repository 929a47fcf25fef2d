"""Seeing and changing the memory with no model."""

import re

from kairos.errors import Refusal
from kairos.gateway.commands.registry import Request, command
from kairos.memory import Memory
from kairos.owner import Receipt

_WHY = re.compile(r"^(?:[wｗ][hｈ][yｙ](?![a-z])|为什么|为啥|来源)[\s:：?？]*", re.IGNORECASE)


@command("memory", "记忆", usage="[why 关键词]")
def show(memory: Memory, request: Request) -> str:
    """看记住了什么；加 why 看来源"""
    text = request.text.strip()
    return memory.why(_WHY.sub("", text)) if text else memory.listing()


@command("remember", "记住", usage="内容")
def remember(memory: Memory, request: Request) -> Receipt:
    """记住一条要求或事实"""
    if not request.text.strip():
        raise Refusal("要记什么？例如：/remember 代码截图放到代码笔记分类")
    receipt = memory.edit.remember(request.text, key=request.key, words=request.text)
    return memory.edit.with_similar(receipt, request.text)


@command("forget", "忘掉", "忘记", usage="内容")
def forget(memory: Memory, request: Request) -> Receipt:
    """忘掉一条记忆"""
    return memory.edit.forget(request.text, key=request.key)
