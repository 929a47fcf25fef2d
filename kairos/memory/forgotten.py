"""What the owner made Kairos forget stays out of recall and of extraction."""

import re

from kairos.memory.change_log import ChangeLog
from kairos.memory.passages import Passage
from kairos.memory.search_terms import coverage, share, squeezed

_ABOUT_FORGETTING = re.compile("忘|删|别记|不要记|forg[eo]t", re.IGNORECASE)


class Forgotten:
    def __init__(self, changes: ChangeLog) -> None:
        self._forgotten = [
            (text, change.at) for change in changes.forgettings() for text in change.plan.forgotten
        ]

    def covers(self, passage: Passage) -> bool:
        """The owner can bring a thing back by saying it again. Nobody else can."""
        is_statement = passage.speaker == "owner" and not _ABOUT_FORGETTING.search(passage.text)
        return any(
            tells(passage.text, text)
            for text, at in self._forgotten
            if not (is_statement and passage.at > at)
        )

    def bars(self, line: str, source: Passage | None) -> bool:
        """Whether a new line would restore something that its source does not say anew."""
        return any(
            tells(line, text) and not (source and source.at > at and share(line, source.text) >= 0.5)
            for text, at in self._forgotten
        )


def tells(text: str, forgotten: str) -> bool:
    return (
        share(forgotten, text) >= 0.6
        or coverage(forgotten, text) >= 0.75
        or squeezed(forgotten) in squeezed(text)
    )
