"""The memory, one part at a time, with each line's history."""

from collections import defaultdict
from dataclasses import dataclass

from starlette.responses import Response

from kairos.errors import Refusal
from kairos.memory import LineVersion, MemoryLine, Part
from kairos.memory.entries import to_the_owner
from kairos.memory.rendering import PART_NAMES, RULE_TITLES, SOURCES
from kairos.web.backend import Backend
from kairos.web.rendering import page
from kairos.web.routing import Fields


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
        title = RULE_TITLES.get(entry.title, entry.title) if part is Part.RULE else entry.title
        files[title].append(Line(entry, entry.digest, events))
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


def _part(fields: Fields) -> Part:
    try:
        return Part(fields["part"] or Part.CORE)
    except ValueError:
        raise Refusal(f"记忆里没有“{fields['part'][:20]}”这一部分。") from None
