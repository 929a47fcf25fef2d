"""The memory, one part at a time, with each line's history."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from uuid import uuid4

from starlette.responses import Response

from kairos.errors import Refusal
from kairos.memory import LineVersion, MemoryLine, Part
from kairos.memory.entries import to_the_owner
from kairos.memory.rendering import PART_NAMES, SOURCES
from kairos.web.backend import Backend
from kairos.web.rendering import page
from kairos.web.routing import Changed, Fields

_RULE_TITLES = {"honesty": "诚实", "risk": "谨慎", "style": "说话方式", "tools": "用工具"}
"""The files that every home starts with have English names."""


@dataclass(frozen=True)
class Line:
    entry: MemoryLine
    digest: str
    events: list[LineVersion]


def show(backend: Backend, fields: Fields) -> Response:
    memory, part = backend.memory, _part(fields)
    entries = memory.entries(part)[:: -1 if part is Part.EPISODE else 1]
    files = defaultdict(list)
    for entry, events in zip(entries, memory.histories(entries), strict=True):
        title = _RULE_TITLES.get(entry.title, entry.title) if part is Part.RULE else entry.title
        files[title].append(Line(entry, _digest(entry), events))
    return page(
        backend,
        "memory",
        part=part,
        files=files,
        counts={each: len(memory.entries(each)) for each in Part},
        names=PART_NAMES,
        sources=SOURCES,
        to_the_owner=to_the_owner,
        size=memory.size(),
        problems=memory.problems(),
    )


def add(backend: Backend, fields: Fields) -> Changed:
    key, part, title = uuid4().hex, _part(fields), fields["title"]
    if part is Part.RULE:
        title = next((file for file, shown in _RULE_TITLES.items() if shown == title.strip()), title)
    receipt = backend.memory.edit.add(part, fields["text"], title, key=key)
    return Changed(backend.memory.edit.with_similar(receipt, fields["text"]), backend.memory.undo_number(key))


def revise(backend: Backend, fields: Fields) -> Changed:
    key = uuid4().hex
    receipt = backend.memory.edit.revise(_entry(backend, fields), fields["text"], key=key)
    return Changed(receipt, backend.memory.undo_number(key))


def erase(backend: Backend, fields: Fields) -> Changed:
    key = uuid4().hex
    receipt = backend.memory.edit.erase(_entry(backend, fields), key=key)
    return Changed(receipt, backend.memory.undo_number(key))


def _part(fields: Fields) -> Part:
    try:
        return Part(fields["part"] or Part.CORE)
    except ValueError:
        raise Refusal(f"记忆里没有“{fields['part'][:20]}”这一部分。") from None


def _digest(entry: MemoryLine) -> str:
    """Names a line by what it says, so that an edit made elsewhere meanwhile is never overwritten."""
    return hashlib.sha256(ascii((entry.file, entry.text)).encode()).hexdigest()[:16]


def _entry(backend: Backend, fields: Fields) -> MemoryLine:
    for entry in backend.memory.entries(_part(fields)):
        if _digest(entry) == fields["line"]:
            return entry
    raise Refusal("这一条刚被改过或删掉了，没有改动。请刷新后再试。")
