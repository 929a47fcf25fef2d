"""Tools for the memory. While outside text is in the prompt, a change that the owner did not ask for asks."""

from contextlib import suppress

from kairos.errors import Refusal
from kairos.memory import Memory, Part
from kairos.tools.owner_requests import as_requested
from kairos.tools.registry import Call, Done, Foreign, tool

_WHY = "\n要这样改记忆吗？对话里有图片、网页或文件的内容，所以先问你。"
_REMEMBERING = "说出值得长期记住的要求、偏好或事实。一件事一项，每项写成脱离对话也看得懂的一句话"
_FORGETTING = "要助理忘掉一条记忆，或者用新的说法取代它。每项写那条旧记忆的原文，不知道原文就写它的关键词"


def _remembering(memory: Memory, call: Call, text: str, replaces: str, fact: bool, topic: str) -> str | None:
    if not call.tainted:
        return None
    wording = as_requested(call, _REMEMBERING, text)
    if wording and _may_replace(memory, call, wording, replaces):
        return None
    return memory.preview_remember(text, replaces, key=call.key, part=_part(fact, topic), title=topic) + _WHY


def _forgetting(memory: Memory, call: Call, text: str) -> str | None:
    if not call.tainted or _is_to_be_forgotten(memory, call, text):
        return None
    return memory.preview_forget(text, key=call.key) + _WHY


@tool(changes="remember", approval=_remembering)
def remember(
    memory: Memory, call: Call, text: str, replaces: str = "", fact: bool = False, topic: str = ""
) -> Done:
    """长期记住一句脱离对话也看得懂的话。改旧的填 replaces；事实而非要求填 fact，某件事的背景填 topic。"""
    if call.tainted and not call.approved and memory.undo_number(call.key) is None:
        if not (text := as_requested(call, _REMEMBERING, text) or ""):
            raise Refusal("这一条要主人同意才能记。")
        if not _is_the_owners_title(memory, call, topic):
            fact, topic = True, ""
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


def _may_replace(memory: Memory, call: Call, text: str, replaces: str) -> bool:
    """Either the new line retires the old one anyway, or the owner's words do."""
    with_it, without_it = (memory.preview_remember(text, old, key=call.key) for old in (replaces, ""))
    return with_it == without_it or _is_to_be_forgotten(memory, call, replaces)


def _is_to_be_forgotten(memory: Memory, call: Call, text: str) -> bool:
    """Whether one of the owner's requests would forget the very same."""
    effect = memory.preview_forget(text, key=call.key)
    for request in call.requests(_FORGETTING):
        with suppress(Refusal):
            if memory.preview_forget(request, key=call.key) == effect:
                return True
    return False


def _is_the_owners_title(memory: Memory, call: Call, topic: str) -> bool:
    """A topic's title enters every prompt, so outside text must not make one up."""
    return topic in call.words or any(each.title == topic for each in memory.entries(Part.TOPIC))


def _part(fact: bool, topic: str) -> Part | None:
    return Part.TOPIC if topic.strip() else Part.PROFILE if fact else None
