"""What the owner made Kairos forget stays out of recall and of extraction."""

import re

from kairos.memory.change_log import Change, ChangeLog
from kairos.memory.passages import Passage
from kairos.memory.same_fact import mentions, states
from kairos.text.terms import coverage, share, squeezed

REQUEST_SECONDS = 6 * 3600.0
"""How long before a forgetting its request may have come, since it can wait for an approval."""

_ABOUT_FORGETTING = re.compile("忘|删|别记|不要记|forg[eo]t", re.IGNORECASE)


class Forgotten:
    def __init__(self, changes: ChangeLog) -> None:
        self._changes = changes.forgettings()

    def covers(self, passage: Passage) -> bool:
        return any(_hides(change, passage) for change in self._changes)

    def bars(self, line: str, source: Passage | None) -> bool:
        """Whether a new line would restore something that its source does not say anew."""
        return any(
            states(line, fact) and not (source and source.at > change.at and share(line, source.text) >= 0.5)
            for change in self._changes
            for fact in change.plan.forgotten
        )


def is_request_to_forget(passage: Passage, forgotten_at: float) -> bool:
    """The request names the fact, and so do the replies to it."""
    is_recent = passage.at > forgotten_at - REQUEST_SECONDS
    return is_recent and passage.speaker != "episode" and bool(_ABOUT_FORGETTING.search(passage.text))


def tells(text: str, forgotten: str) -> bool:
    """How 0.1.0 chose what to hide: by shared words."""
    return (
        share(forgotten, text) >= 0.6
        or coverage(forgotten, text) >= 0.75
        or squeezed(forgotten) in squeezed(text)
    )


def _hides(change: Change, passage: Passage) -> bool:
    if any(each.id == passage.id for each in change.plan.hidden):
        return True
    asks_to_forget = is_request_to_forget(passage, change.at)
    # The owner can bring a thing back by saying it again. Nobody else can.
    if passage.speaker == "owner" and passage.at > change.at and not asks_to_forget:
        return False
    matches = tells if passage.id <= change.loose_until else mentions if asks_to_forget else states
    return any(matches(passage.text, fact) for fact in change.plan.forgotten)
