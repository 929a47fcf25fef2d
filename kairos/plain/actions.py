"""What is done with words that ask for nothing: they are filed, or they say what an item is."""

from dataclasses import replace

from kairos.archive import Archive
from kairos.archive.filing.local import UNSURE, classify, rules
from kairos.memory import Memory
from kairos.owner import Receipt
from kairos.reading.content import Content
from kairos.tools.arguments import ItemIds
from kairos.tools.registry import Call, tool


@tool(changes="label", model=False)
def file_text(archive: Archive, call: Call, text: str, *, may_ask: bool = True) -> Receipt:
    receipt = archive.memos.save(text, key=call.key, route=call.route if may_ask else None)
    verb = "已存档过" if archive.intake.is_repeat(call.key) else "已存档"
    return replace(
        receipt, change="archive", words=f"{verb} {archive.get(receipt.items[0]).place}", marked=False
    )


@tool(changes="label", model=False)
def describe(archive: Archive, memory: Memory, ids: ItemIds, text: str) -> list[Receipt]:
    return [archive.edit.describe(each, text, _category(archive, memory, each, text)) for each in ids]


def _category(archive: Archive, memory: Memory, number: int, text: str) -> str:
    """By a rule that these words make hold or, for an item that fitted nowhere, by what they name."""
    item, content = (
        replace(archive.get(number), note=text),
        Content(f"{text}\n{archive.text(number)}", (), {}),
    )
    named = [each for each in archive.catalog.choices() if each in text] or [
        classify(content, "", []).category
    ]
    by_rule = rules.category_for(item, content, rules.rules_in(memory.core()))
    return by_rule or (named[0] if item.category == UNSURE != named[0] else "")
