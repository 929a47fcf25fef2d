"""Remembering and forgetting. Beside outside text, a change that the owner did not ask for needs a yes."""

from contextlib import suppress

from kairos.errors import Refusal
from kairos.memory import Memory, Part
from kairos.memory.entries import Source
from kairos.memory.rendering import RULE_TITLES
from kairos.owner import Receipt
from kairos.tools.owner_requests import each_requested
from kairos.tools.registry import Call, Done, Foreign, Slash, tool

_WHY = "\n要这样改记忆吗？对话里有图片、网页或文件的内容，所以先问你。"
_REMEMBERING = (
    "说出值得长期记住的要求、偏好或事实。一件事一项，每项写成脱离对话也看得懂的一句话；"
    "改旧要求时照旧的那条写，只换改了的地方"
)
_FORGETTING = "要助理忘掉一条记忆，或者用新的说法取代它。每项写那条旧记忆的原文，不知道原文就写它的关键词"


def _remembering(memory: Memory, call: Call, text: str, replaces: str, fact: bool, topic: str) -> str | None:
    if not call.tainted:
        return None
    wording = each_requested(call, _REMEMBERING, text, replaces)
    if wording and _may_replace(memory, call, wording, replaces):
        return None
    return (
        memory.edit.preview_remember(text, replaces, key=call.key, part=_part(fact, topic), title=topic)
        + _WHY
    )


def _forgetting(memory: Memory, call: Call, text: str) -> str | None:
    if not call.tainted or _is_to_be_forgotten(memory, call, text):
        return None
    if call.requests(_FORGETTING) and memory.edit.only_hides_chat(text, key=call.key):
        return None  # Nothing stored goes, and the reader cannot see the chat to say which words are meant.
    return memory.edit.preview_forget(text, key=call.key) + _WHY


@tool(
    changes="remember",
    approval=_remembering,
    slash=Slash(
        "remember 记住",
        "内容",
        "代码截图放到代码笔记分类",
        given={"replaces": "", "fact": False, "topic": ""},
    ),
)
def remember(
    memory: Memory, call: Call, text: str, replaces: str = "", fact: bool = False, topic: str = ""
) -> Done:
    """长期记住一条要求或事实。

    改旧的填 replaces；事实而非要求填 fact，某件事的背景填 topic。"""
    lines = [text]
    if call.tainted and not call.approved and not memory.edit.has_made(call.key):
        if not (lines := each_requested(call, _REMEMBERING, text, replaces)):
            raise Refusal("这一条要主人同意才能记。")
        if not _is_the_owners_title(memory, call, topic):
            fact, topic = True, ""
    source, words = _origin(call, text)
    receipt = memory.edit.remember(
        lines, replaces, key=call.key, source=source, words=words, part=_part(fact, topic), title=topic
    )
    if call.by_owner:
        return Done(memory.edit.with_similar(receipt, text))
    alike = "".join(f"\n- {line}" for line in memory.edit.similar_to("；".join(lines)))
    return Done(receipt, alike and f"这些旧记忆还在。若有被这条取代的，用 forget 删掉；不冲突就留着：{alike}")


@tool(changes="forget", approval=_forgetting, slash=Slash("forget 忘掉 忘记", "内容", "我不吃香菜"))
def forget(memory: Memory, call: Call, text: str) -> Done:
    """忘掉一条记忆。

    text 是它的原文。"""
    source, words = _origin(call, "")
    return Done(memory.edit.forget(text, key=call.key, source=source, words=words))


@tool(changes="remember", model=False)
def add_line(memory: Memory, call: Call, text: str, part: Part = Part.CORE, title: str = "") -> Receipt:
    if part is Part.RULE:
        title = next((file for file, shown in RULE_TITLES.items() if shown == title.strip()), title)
    return memory.edit.with_similar(memory.edit.add(part, text, title, key=call.key), text)


@tool(changes="remember", model=False)
def revise_line(memory: Memory, call: Call, line: str, text: str) -> Receipt:
    return memory.edit.revise(memory.line(line), text, key=call.key)


@tool(changes="forget", model=False)
def erase_line(memory: Memory, call: Call, line: str) -> Receipt:
    return memory.edit.erase(memory.line(line), key=call.key)


@tool(
    model=False,
    slash=[
        Slash("memory 记忆", "[关键词]", verbs="why 为什么 为啥 来源", given={"why": True}),
        Slash("memory 记忆"),
    ],
)
def show_memory(memory: Memory, text: str = "", *, why: bool = False) -> str:
    """看记住了什么；加 why 看来源"""
    return memory.why(text) if text or why else memory.listing()


@tool()
def read_memory(memory: Memory, title: str) -> str:
    """读一个记忆主题的全文。"""
    return memory.read_topic(title)


@tool(secrets="keep")
def recall(memory: Memory, query: str) -> str | Foreign:
    """搜索以前的聊天和经历，可带“上周三”这样的日期。"""
    found = memory.recall.answer(query)
    return Foreign(found.text) if found.foreign else found.text


def _may_replace(memory: Memory, call: Call, text: list[str], replaces: str) -> bool:
    """Either the new line retires the old one anyway, or the owner's words do."""
    with_it, without_it = (memory.edit.preview_remember(text, old, key=call.key) for old in (replaces, ""))
    return with_it == without_it or _is_to_be_forgotten(memory, call, replaces)


def _is_to_be_forgotten(memory: Memory, call: Call, text: str) -> bool:
    """Whether one of the owner's requests would forget the very same."""
    effect = memory.edit.preview_forget(text, key=call.key)
    for request in call.requests(_FORGETTING):
        with suppress(Refusal):
            if memory.edit.preview_forget(request, key=call.key) == effect:
                return True
    return False


def _is_the_owners_title(memory: Memory, call: Call, topic: str) -> bool:
    """A topic's title enters every prompt, so outside text must not make one up."""
    return topic in call.words or any(each.title == topic for each in memory.entries(Part.TOPIC))


def _part(fact: bool, topic: str) -> Part | None:
    return Part.TOPIC if topic.strip() else Part.PROFILE if fact else None


def _origin(call: Call, typed: str) -> tuple[Source, str]:
    return ("command", typed) if call.by_owner else ("chat", call.words)
