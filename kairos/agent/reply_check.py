"""Holds a reply against what was really done. It never takes an answer away from the owner."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from kairos.agent import claims, unmet_requests
from kairos.owner import Receipt

UNBACKED = (
    "你的回答像是已经做了，但没有对应的工具回执。要做就现在调用工具，否则照实说没做。"
    "主人还没看到这条回答，其中有用的内容要再写一遍"
)


@dataclass(frozen=True)
class Evidence:
    words: str
    """What the owner asked for."""
    changes: Collection[str] = ()
    """The kinds of change that were made for it."""
    earlier: Callable[[], Sequence[Receipt]] = list
    was_denied: bool = False
    must_meet_request: bool = False
    """False for a step of a plan, or for words said while the work goes on."""
    may_send_back: bool = False
    asked: Sequence[str] = ()
    """The kinds of change that code read in `words`."""


@dataclass(frozen=True)
class CheckedReply:
    verdict: Literal["accept", "send back", "warn", "replace"]
    text: str
    """What the owner is sent or, to send the reply back, what the model is told."""


def check_reply(reply: str, evidence: Evidence) -> CheckedReply:
    false_claims = claims.find_unbacked(reply, evidence.changes, evidence.earlier, evidence.words)
    unmet = evidence.must_meet_request and unmet_requests.unmet(
        reply, evidence.changes, evidence.words, evidence.asked, was_denied=evidence.was_denied
    )
    if not (false_claims or unmet):
        return CheckedReply("accept", reply)
    if evidence.may_send_back:
        return CheckedReply("send back", UNBACKED)
    if unmet and not false_claims:
        return CheckedReply("warn", unmet_requests.caveat(reply, unmet))
    if claims.says_nothing_else(reply):
        return CheckedReply("replace", claims.admission(false_claims))
    return CheckedReply("warn", claims.with_warning(reply, false_claims))
