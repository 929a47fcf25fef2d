"""Does a call rest on the owner's own words in this turn? Any tool's approval can ask.

`Call.requests` gives what those words ask for, as read by a model call that sees nothing else. It never
sees the tool call either, whose arguments outside text may have chosen. Code compares the two here.
"""

import re
from collections.abc import Mapping, Sequence

from kairos.text.folding import fold
from kairos.text.terms import share
from kairos.tools.registry import Call

SAME_REQUEST = 0.75
RELATED = 0.5
SAME_CHARACTERS = 0.6


def as_requested(call: Call, action: str, text: str, old: str = "") -> str | None:
    """The text that the call may use with no yes, or None if the owner did not ask for it.

    `action` names the kind of request in fixed words, such as 上网搜索. While outside text is in the prompt,
    the result is the request as it was read from the owner's words, and the tool must use that: a text that
    merely resembles it may differ in the one word that matters. `old` is what the text replaces.
    """
    return "；".join(each_requested(call, action, text, old)) or None


def each_requested(call: Call, action: str, text: str, old: str = "") -> list[str]:
    """Like `as_requested`, but the requests that the text combines stay apart."""
    if not call.tainted:
        return [text]
    meant = [_with_years(each, call.words) for each in _meant_by(text, call.requests(action), old)]
    return meant if is_related(text, "\n".join([*meant, call.words, old])) else []


def is_related(part: str, whole: str) -> bool:
    """Chinese that is put in other words keeps more of its characters than of its terms."""
    own = set(re.findall("[一-鿿]", part))
    return share(part, whole) >= RELATED or len(own & set(whole)) > SAME_CHARACTERS * len(own)


def numbers_requested(call: Call, action: str, texts: Mapping[int, str]) -> set[int]:
    """Those of some numbered things that the owner gave by number, or by words that fit only one."""
    meant = set()
    for request in call.requests(
        f"{action}。每项写一个：给了编号就只写数字，否则只写那件事的关键词，如“交水费”"
    ):
        if number := number_in(request):
            meant.add(number)
        elif len(fitting := [each for each in texts if share(request, texts[each]) >= SAME_REQUEST]) == 1:
            meant.update(fitting)
    return meant


def number_in(request: str) -> int | None:
    """The number, if the request is nothing else."""
    found = re.fullmatch(r"#?([0-9]{1,15})\s?号?", fold(request))
    return int(found[1]) if found else None


def _with_years(request: str, words: str) -> str:
    """Models shorten dates."""
    for year, day in re.findall(r"(\d{4}年)(\d{1,2}月\d{0,2})", words):
        request = re.sub(rf"(?<![年\d]){day}(?!\d)", year + day, request)
    return request


def _meant_by(text: str, requests: Sequence[str], old: str) -> list[str]:
    """The one request that holds the text, or else all those that the text combines."""
    closest = max(requests, key=lambda request: share(text, request), default="")
    if share(text, closest) >= SAME_REQUEST:
        return [closest]
    return [request for request in requests if is_related(request, f"{text}\n{old}")]
