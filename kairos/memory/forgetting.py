"""Works out all that goes when the owner asks Kairos to forget something."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from kairos.errors import Hint, Refusal
from kairos.memory import statements
from kairos.memory.change_log import ChangeLog
from kairos.memory.entries import Edit, HiddenPassage, LineVersion, MemoryLine, Part, Plan
from kairos.memory.folder import LASTING, Folder
from kairos.memory.forgotten import is_request_to_forget, telling, would_lose
from kairos.memory.passages import Passage, Passages, passages
from kairos.memory.recall import CANDIDATES, Recall
from kairos.memory.same_fact import mentions, states
from kairos.privacy.secrets import holds_credential
from kairos.text.terms import share, squeezed

LONGEST_QUOTE = 60
SOURCE_REACH = 200
"""How many of the owner's messages before a change may be its source."""
Conversation = Callable[[], Sequence[tuple[str, bool]]]
"""Gives each text that the model is still shown, and whether it is from outside."""


@dataclass
class Forgetting:
    _folder: Folder
    _changes: ChangeLog
    _passages: Passages
    _recall: Recall
    _conversation: Conversation

    def of_entries(self, entries: Sequence[MemoryLine]) -> Plan:
        """The entries and their copies, the messages that they came from, and whatever states their fact."""
        fact = entries[0].text
        lasting = self._folder.entries(*LASTING)
        copies = [each for each in lasting if statements.says_the_same(fact, each.text)]
        gone = list(dict.fromkeys([*entries, *copies, *self._episodes_stating(fact)]))
        versions = [history[0] for history in self._changes.histories(gone) if history]
        sources = [passage for version in versions for passage in self._source_of(version)]
        # Such a line says something else too, which would be lost with it.
        kept = [each.text for each in lasting if each not in gone and states(each.text, fact)]
        hidden = _hidden([*sources, *self._passages_stating(fact)], gone, fact)
        return Plan("忘掉", fact, [Edit(each, None) for each in gone], [fact], hidden, kept)

    def of_what_was_said(self, fact: str) -> Plan:
        """For something that never became a line of the memory."""
        episodes, stating = self._episodes_stating(fact), self._passages_stating(fact)
        near = [each for each in self._candidates(fact) if each not in stating and mentions(each.text, fact)]
        kept = list(filter(None, map(_quote, near)))[:5]
        if episodes or stating:
            edits = [Edit(each, None) for each in episodes]
            return Plan("忘掉聊天记录里的", fact, edits, [fact], _hidden(stating, episodes, fact), kept)
        if kept:
            listed = "".join(f"\n- {each}" for each in kept)
            raise Refusal(f"记忆里没有这件事。这些只是提到它，要忘掉哪条就写出它的原话：{listed}")
        if any(would_lose(text, fact, is_foreign) for text, is_foreign in self._conversation()):
            return Plan("忘掉聊天记录里的", fact, forgotten=[fact])
        raise Refusal("记忆里没有这件事。", hint=Hint("发 /memory 看看记了什么。"))

    def _episodes_stating(self, fact: str) -> list[MemoryLine]:
        return [each for each in self._folder.entries(Part.EPISODE) if states(each.text, fact)]

    def _passages_stating(self, fact: str) -> list[Passage]:
        return [each for each in self._candidates(fact) if states(each.text, fact)]

    def _candidates(self, fact: str) -> list[Passage]:
        found = self._recall.search(fact, CANDIDATES, by_embedding=False)
        return [each for each in found if each.text == fact or not is_request_to_forget(each, time.time())]

    def _source_of(self, version: LineVersion) -> Iterator[Passage]:
        """The owner's words may put the fact quite differently, and the reply to them often repeats it."""
        if version.source not in ("chat", "extraction") or not (words := squeezed(version.words)):
            return
        earlier = self._passages.where(
            passages.c.speaker == "owner", passages.c.at <= version.at, limit=SOURCE_REACH, newest_first=True
        )
        # Extraction keeps a part of one message, and the chat all the messages of a turn.
        quoted = [
            each
            for each in earlier
            if not statements.is_chatter(each.text)
            and (words in squeezed(each.text) or each.text in version.words.split("\n"))
        ]
        if not quoted:
            return
        said = [each for each in quoted if each.turn == quoted[0].turn]
        best = max(share(version.text, each.text) for each in said)
        yield from (each for each in said if share(version.text, each.text) == best)
        replies = self._passages.where(
            passages.c.at >= said[-1].at, passages.c.turn == said[0].turn, passages.c.speaker == "kairos"
        )
        yield from (each for each in replies if share(version.text, each.text))


def _hidden(found: Sequence[Passage], deleted: Sequence[MemoryLine], fact: str) -> list[HiddenPassage]:
    """An episode that is deleted from its file leaves recall by that alone."""
    texts = tuple(each.text for each in deleted if each.part is Part.EPISODE)
    others = (each for each in found if not (each.speaker == "episode" and each.text.startswith(texts)))
    told = {each.id: replace(each, text="，".join(telling(each.text, fact))) for each in others}
    return [HiddenPassage(number, _quote(told[number])) for number in sorted(told)]


def _quote(passage: Passage) -> str:
    if passage.speaker == "kairos" or holds_credential(passage.text):
        return ""
    text = " ".join(passage.text.split())
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…"
