"""The memory, one part at a time, with each line's history."""

from collections import defaultdict

from starlette.responses import Response

from kairos.memory import Part
from kairos.memory.entries import to_the_owner
from kairos.memory.rendering import PART_NAMES, RULE_TITLES, SOURCES
from kairos.web.backend import Backend
from kairos.web.rendering import page


def show(backend: Backend, part: Part = Part.CORE) -> Response:
    memory = backend.memory
    entries = memory.entries(part)[:: -1 if part is Part.EPISODE else 1]
    files = defaultdict(list)
    for entry, events in zip(entries, memory.changes.histories(entries), strict=True):
        title = RULE_TITLES.get(entry.title, entry.title) if part is Part.RULE else entry.title
        files[title].append((entry, events))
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
