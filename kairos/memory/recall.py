"""Finding what was said: by words, by the exchange around them, by date and, with a model, by meaning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from kairos.llm.embeddings import EmbeddingIndex, fuse
from kairos.memory.change_log import ChangeLog
from kairos.memory.entries import Recalled
from kairos.memory.episodes import Episodes
from kairos.memory.forgotten import Forgotten
from kairos.memory.passages import ExtractionState, Passage, Passages, passages
from kairos.memory.search_index import SearchIndex
from kairos.memory.statements import is_chatter
from kairos.text import terms as search_terms
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.when import past

CANDIDATES = 100
SAME_EXCHANGE_SECONDS = 300
NEIGHBOUR_SHARES = {-2: 0.15, -1: 0.25, 1: 0.25, 2: 0.15}
ANSWER_SHARE = 0.6
LEADS = 2
RARE = 6
LEAD_SHARE = 0.4
SESSION_HITS = 20
SESSION_REACH = 15
SESSION_SHARE = 0.3
QUESTION_WORTH = 0.65

_LOOKING_BACK = regex(
    "上一?次|上回|之前|以前|先前|继续|接着|那天|那次|前几天|前阵子|记得|说过|聊过|提过|提到过|讲过"
    r"|\b(?:last time|earlier|previously|before|continue|the other day|that day|remember)\b"
)
_TALK = regex("聊|说|谈|讲|做|干|发生|[过还跟和些都有来着事]|" + r"\b(?:talk|say|said|happen|discuss)\w*")
_VAGUE = regex("[一这那][张个份些条件次]|照片|图片|截图|文件|东西|[今明昨]天|可以|觉得|帮|找|看|给|发")
_ARCHIVED_THING = regex("[那这]张|照片|图|文件|发票|车票|pdf")
ARCHIVE_POINTER = "图片和文件不在聊天记录里，用 search_images 找。"
_SPEAKERS = {"owner": "主人", "kairos": "你", "episode": "记事"}
_SAID = passages.c.extraction != ExtractionState.OPEN


@dataclass
class Recall:
    _passages: Passages
    _index: SearchIndex
    _episodes: Episodes
    _changes: ChangeLog
    _embeddings: EmbeddingIndex | None
    _zone: ZoneInfo

    def search(self, query: str, limit: int, *, by_embedding: bool = True) -> list[Passage]:
        """The best passages first. Those of a date that the query names come before all others."""
        self._episodes.mirror()
        while self._index.lag():
            self._index.add_batch()
        query = query[:1000]
        wanted = search_terms.sought(_LOOKING_BACK.sub(" ", fold(query)))
        ranking = self._by_words(wanted)
        if self._embeddings and by_embedding:
            ranking = fuse(ranking, [number for number, _ in self._embeddings.nearest(query, 30)])
        known = self._load(ranking)
        found = [known[number] for number in ranking if number in known]
        if span := past.span(query, datetime.now(self._zone)):
            found = self._dated(query, span, found)
        elif _LOOKING_BACK.search(fold(query)) and not _subject(query):
            found = self._passages.where(_SAID, limit=CANDIDATES, newest_first=True)
            found = _episodes_first(found[:20])
        chosen: dict[str, Passage] = {}
        for passage in Forgotten(self._changes, self._passages).remains(found):
            chosen.setdefault(passage.text, passage)
            if len(chosen) == limit:
                break
        return list(chosen.values())

    def episodes(self, since: float) -> list[Passage]:
        self._episodes.mirror()
        told = self._passages.where(passages.c.speaker == "episode", passages.c.at >= since, limit=2000)
        return [each for each in Forgotten(self._changes, self._passages).remains(told) if each.text]

    def answer(self, query: str) -> Recalled:
        found = self.search(query, 10)
        text = self._listed(found, query, 400) or "没有找到相关的记录。"
        if _ARCHIVED_THING.search(fold(query)):
            text += f"\n{ARCHIVE_POINTER}"
        return Recalled(text, any(passage.is_foreign for passage in found))

    def notes_for(self, text: str) -> str:
        """Never waits for the network, and never volunteers outside text."""
        if not _LOOKING_BACK.search(fold(text[:1000])):
            return ""
        found = _bearing_on(text[:1000], self.search(text, 12, by_embedding=False))
        fit = [each for each in found if not each.is_foreign]
        return f"可能相关的旧记录：\n{self._listed(fit[:5], text, 120)}" if fit else ""

    def _by_words(self, wanted: Sequence[str]) -> list[int]:
        direct = self._index.scores(wanted, CANDIDATES)
        known = self._load([number + step for number in direct for step in (0, *NEIGHBOUR_SHARES)])
        hits = [known[number] for number in direct if number in known]
        totals: dict[int, float] = {hit.id: direct[hit.id] for hit in hits}
        # An answer seldom repeats the words of its question, so a hit lends weight to the exchange around it.
        for hit in hits:
            for step, share in NEIGHBOUR_SHARES.items():
                other = known.get(hit.id + step)
                if other and _in_one_exchange(hit, other):
                    is_answer = step == 1 and bool(re.search("[?？]", hit.text))
                    totals[other.id] = totals.get(other.id, 0) + direct[hit.id] * (
                        ANSWER_SHARE if is_answer else share
                    )
        for lead in hits[:LEADS]:
            for number, weight in self._linked(lead, wanted).items():
                totals[number] = totals.get(number, 0) + LEAD_SHARE * direct[lead.id] * weight
        known |= self._load([number for number in totals if number not in known])
        scores = {
            number: _worth(known[number], total, hits[:SESSION_HITS], direct)
            for number, total in totals.items()
            if number in known
        }
        return sorted(scores, key=lambda number: (-scores[number], -number))

    def _linked(self, lead: Passage, wanted: Sequence[str]) -> dict[int, float]:
        """Passages that share a rare term, such as a name, with a good hit; weighted up to 1."""
        fresh = sorted(search_terms.gist(lead.text[:200]) - set(wanted))
        rare = [term for term in fresh if 1 < self._index.count(term, RARE + 1) <= RARE]
        linked = self._index.scores(rare, 10)
        best = max(linked.values(), default=0)
        return {number: score / best for number, score in linked.items() if number != lead.id}

    def _dated(self, query: str, span: tuple[datetime, datetime], found: list[Passage]) -> list[Passage]:
        start, end = (moment.timestamp() for moment in span)
        within = self._passages.where(
            _SAID, passages.c.at >= start, passages.c.at < end, limit=2000, newest_first=True
        )
        subject = _subject(query)
        if not subject:
            return _episodes_first(within)
        by_id = {passage.id: passage for passage in within}
        hits = self._index.scores(subject, CANDIDATES, (min(by_id, default=0), max(by_id, default=0)))
        # The date may be part of what was said, as in a birthday, so the best hits of any day keep a place.
        dated = [by_id[number] for number in hits if number in by_id]
        return [*dated[:5], *found, *dated[5:]] or _episodes_first(within)

    def _load(self, ids: Sequence[int]) -> dict[int, Passage]:
        return {each.id: each for each in self._passages.where(_SAID, passages.c.id.in_(set(ids)))}

    def _listed(self, found: Sequence[Passage], query: str, width: int) -> str:
        return "\n".join(
            f"[{datetime.fromtimestamp(each.at, self._zone):%Y-%m-%d %H:%M} {_SPEAKERS[each.speaker]}] "
            + _excerpt(each.text, query, width)
            for each in sorted(found, key=lambda each: (each.at, each.id))
        )


def _subject(query: str) -> list[str]:
    return search_terms.sought(_without_looking_back(query))


def _without_looking_back(query: str) -> str:
    """What is left of a query without its date and its words for talking and looking back."""
    return _TALK.sub(" ", _LOOKING_BACK.sub(" ", past.without_date(fold(query))))


def _bearing_on(query: str, found: Sequence[Passage]) -> list[Passage]:
    """Those that share a word of the query's subject, and the rest of their turns. With no subject, all."""
    words = _VAGUE.sub(" ", _without_looking_back(query))
    if not search_terms.gist(words):
        return [] if _ARCHIVED_THING.search(fold(query)) else list(found)
    strong = [each for each in found if search_terms.share(words, each.text)]
    turns = {each.turn for each in strong} - {None}
    return [each for each in found if each in strong or each.turn in turns]


def _worth(passage: Passage, total: float, best: Sequence[Passage], direct: dict[int, float]) -> float:
    """A session keeps to its subject for a while, and a question tells less than a statement."""
    nearby = (
        direct[hit.id]
        for hit in best
        if hit is passage or (abs(hit.id - passage.id) <= SESSION_REACH and _in_one_exchange(hit, passage))
    )
    total += SESSION_SHARE * max(nearby, default=0)
    return total * QUESTION_WORTH if passage.text.rstrip().endswith(("?", "？")) else total


def _in_one_exchange(one: Passage, other: Passage) -> bool:
    return "episode" not in (one.speaker, other.speaker) and abs(one.at - other.at) <= SAME_EXCHANGE_SECONDS


def _episodes_first(found: Sequence[Passage]) -> list[Passage]:
    telling = (passage for passage in found if not is_chatter(passage.text))
    return sorted(telling, key=lambda passage: passage.speaker != "episode")


def _excerpt(text: str, query: str, width: int) -> str:
    text = " ".join(text.split())
    if len(text) <= width:
        return text
    starts = range(0, min(len(text), 20_000) - width // 2, width // 2)
    start = max(starts, key=lambda start: search_terms.share(query, text[start : start + width]))
    return ("…" if start else "") + text[start : start + width] + "…"
