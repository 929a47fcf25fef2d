"""Memos for the model. It reads a secret one only as far as the owner's own words call for it."""

from kairos.archive import Archive, Item
from kairos.archive.display import WITHHELD
from kairos.tools.registry import Call, Done, Foreign, tool

LONGEST_DISCLOSED = 6000


@tool(changes="label")
def save_memo(archive: Archive, call: Call, text: str, id: int = 0, replaces: str = "") -> Done:
    """把原话存成便签，密码也行；个人事实用 remember。给 id 是追加，再给 replaces 是替换那几个字。"""
    if not id:
        receipt = archive.memos.save(text, key=call.key)
    elif replaces:
        receipt = archive.memos.replace(id, replaces, text)
    else:
        receipt = archive.memos.append(id, text)
    return Done(receipt, foreign=bool(id), secret=archive.get(receipt.items[0]).secret)


def disclosed(archive: Archive, call: Call, item: Item, longest: int = LONGEST_DISCLOSED) -> Foreign:
    """A secret memo under its heading."""
    text = archive.memo_search.disclose(item, call.words, call.pointed_at)
    if len(text) > longest:
        text = f"{text[:longest]}…（后面还有 {len(text) - longest} 字）"
    return Foreign(f"{item.heading}{text or WITHHELD.format(item.id)}", secret=bool(text))
