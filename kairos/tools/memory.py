"""Tools for the memory. A write needs approval while outside text is in the prompt."""

from kairos.memory import Memory, Part
from kairos.tools.registry import Call, Done, Foreign, tool

_WHY = "\n要这样改记忆吗？对话里有图片、网页或文件的内容，所以先问你。"


def _remembering(memory: Memory, call: Call, text: str, replaces: str, fact: bool, topic: str) -> str | None:
    if not call.tainted:
        return None
    return memory.preview_remember(text, replaces, key=call.key, part=_part(fact, topic), title=topic) + _WHY


def _forgetting(memory: Memory, call: Call, text: str) -> str | None:
    return memory.preview_forget(text, key=call.key) + _WHY if call.tainted else None


@tool(changes="remember", approval=_remembering)
def remember(
    memory: Memory, call: Call, text: str, replaces: str = "", fact: bool = False, topic: str = ""
) -> Done:
    """长期记住一句脱离对话也看得懂的话。改旧的填 replaces；事实而非要求填 fact，某件事的背景填 topic。"""
    receipt = memory.edit.remember(
        text, replaces, key=call.key, source="chat", words=call.words, part=_part(fact, topic), title=topic
    )
    alike = "".join(f"\n- {line}" for line in memory.edit.similar_to(text))
    return Done(receipt, alike and f"这些旧记忆还在。若有被这条取代的，用 forget 删掉；不冲突就留着：{alike}")


@tool(changes="forget", approval=_forgetting)
def forget(memory: Memory, call: Call, text: str) -> Done:
    """忘掉一条记忆，text 是它的原文。"""
    return Done(memory.edit.forget(text, key=call.key, source="chat", words=call.words))


@tool()
def read_memory(memory: Memory, title: str) -> str:
    """读一个记忆主题的全文。"""
    return memory.read_topic(title)


@tool()
def recall(memory: Memory, query: str) -> str | Foreign:
    """搜索以前的聊天和经历，可带“上周三”这样的日期。"""
    found = memory.recall(query)
    return Foreign(found.text) if found.foreign else found.text


def _part(fact: bool, topic: str) -> Part | None:
    return Part.TOPIC if topic.strip() else Part.PROFILE if fact else None
