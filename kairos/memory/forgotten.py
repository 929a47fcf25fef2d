"""What the owner made Kairos forget stays out of the conversation, of recall and of extraction.

Only the clauses that tell it are left out, and only as a text is read, so an undo has nothing to put back.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

from kairos.memory.change_log import Change, ChangeLog
from kairos.memory.passages import Passage, Passages, passages
from kairos.memory.same_fact import is_about_someone_else, mentions, states
from kairos.text.patterns import regex
from kairos.text.terms import coverage, gist, share, squeezed

REQUEST_SECONDS = 6 * 3600.0
"""How long before a forgetting its request may have come, since it can wait for an approval."""
GONE = "〔已忘掉〕"

_ABOUT_FORGETTING = regex("忘|删|别记|不要记|forg[eo]t", re.IGNORECASE)
_CLAUSE = regex(r"(?:[^\n，。；：！？,;!?.]|(?<=\d)[,.](?=\d)|\.(?=\w))+")
_ONLY_A_REQUEST = regex(
    f"(?:{GONE}|请|帮我|[记忘][住下得掉着]|记一下|对了|另外|还有|[好的了吧你我已]|[\\W_])*+"
)


class Forgotten:
    def __init__(self, changes: ChangeLog, passage_log: Passages) -> None:
        self._changes = changes.forgettings()
        self._passages = passage_log
        self._sources: dict[int, set[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._changes)

    def remains(self, found: Iterable[Passage]) -> Iterable[Passage]:
        """Each without what is forgotten, unless that leaves nothing of it."""
        for passage in found:
            text = passage.text
            for change in (each for each in self._changes if _hides(each, passage)):
                for fact in change.plan.forgotten:
                    text = without(text, fact)
            if text == passage.text or not _ONLY_A_REQUEST.fullmatch(text):
                yield replace(passage, text=text)

    def in_conversation(self, text: str, at: float, *, is_foreign: bool = False) -> str:
        """For a text that answers what the owner said `at` that time.

        A reply or a summary words a fact in its own way, so here any clause goes that touches on it.
        """
        for change in (each for each in self._changes if each.at >= at):
            if change.id not in self._sources:
                hidden = self._passages.where(passages.c.id.in_([each.id for each in change.plan.hidden]))
                self._sources[change.id] = {each.text for each in hidden}
            is_source = text.strip() in self._sources[change.id]
            for fact in change.plan.forgotten:
                text = without(text, fact) if is_source else text
                text = _without_mentions(text, fact, is_foreign)
        return text

    def bars(self, line: str, source: Passage | None) -> bool:
        """Whether a new line would restore something that its source does not say anew."""
        return any(
            states(line, fact) and not (source and source.at > change.at and share(line, source.text) >= 0.5)
            for change in self._changes
            for fact in change.plan.forgotten
        )


def telling(text: str, fact: str) -> list[str]:
    """Of a text that is known to tell a fact, the clauses that do. All of them, if it does in other words."""
    shares = {each: share(fact, each) for each in _CLAUSE.findall(text)}
    least = min(0.5, max(shares.values(), default=0))
    return [each for each, part in shares.items() if part >= least or share(each, fact) > 0.5]


def without(text: str, fact: str) -> str:
    return _left_out(text, set(telling(text, fact)).__contains__)


@lru_cache(maxsize=1024)
def _without_mentions(text: str, fact: str, is_foreign: bool) -> str:
    """A page or a file loses only what states the fact."""
    terms = " ".join(each for each in gist(fact) if len(each) > 1) or fact
    if not share(terms, text):
        return text
    # No one clause states a fact that has several.
    parts = [each for each in _CLAUSE.findall(fact) if 3 < len(squeezed(each)) < len(squeezed(fact))]

    def touches(clause: str) -> bool:
        is_of_another = is_about_someone_else(clause) and not is_about_someone_else(fact)
        is_near = any(mentions(clause, e) for e in parts) or (not is_foreign and share(terms, clause) >= 0.5)
        return states(clause, fact) or (is_near and not is_of_another)

    return _left_out(text, touches)


def would_lose(text: str, fact: str, is_foreign: bool) -> bool:
    """Whether a message of the conversation tells the fact, other than in asking to forget it."""
    told = (each for each in re.split("[。\n]", text) if not _ABOUT_FORGETTING.search(each))
    return any(_without_mentions(each, fact, is_foreign) != each for each in told)


def _left_out(text: str, goes: Callable[[str], bool]) -> str:
    return _CLAUSE.sub(lambda clause: GONE if goes(clause[0]) else clause[0], text)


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
