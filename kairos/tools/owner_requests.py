"""Does a call rest on the owner's own words in this turn? Any tool's approval can ask.

`Call.requests` gives what those words ask for, as read by a model call that sees nothing else. It never
sees the tool call either, whose arguments outside text may have chosen. Code compares the two here.
"""

from collections.abc import Sequence

from kairos.memory.search_terms import share
from kairos.tools.registry import Call

SAME_REQUEST = 0.75
RELATED = 0.5


def as_requested(call: Call, action: str, text: str) -> str | None:
    """The text that the call may use with no yes, or None if the owner did not ask for it.

    `action` names the kind of request in fixed words, such as 上网搜索. While outside text is in the prompt,
    the result is the request as it was read from the owner's words, and the tool must use that: a text that
    merely resembles it may differ in the one word that matters.
    """
    if not call.tainted:
        return text
    wording = "；".join(_meant_by(text, call.requests(action)))
    return wording if wording and share(text, f"{wording}\n{call.words}") >= RELATED else None


def _meant_by(text: str, requests: Sequence[str]) -> list[str]:
    """The one request that holds the text, or else all those that the text combines."""
    closest = max(requests, key=lambda request: share(text, request), default="")
    if share(text, closest) >= SAME_REQUEST:
        return [closest]
    return [request for request in requests if share(request, text) >= RELATED]
