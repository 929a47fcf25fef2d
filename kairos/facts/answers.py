"""One question, put to the memos, the memory, the items and the agenda."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from kairos.agenda import Agenda
from kairos.agenda.events import Event
from kairos.archive import Archive, Item
from kairos.archive.kinds.memo import MEMO
from kairos.archive.rule_sentences import is_about_filing
from kairos.facts.cues import cue, table
from kairos.facts.evidence import A_NOTE, Text
from kairos.facts.holding import held
from kairos.facts.layout import page_at
from kairos.facts.matching import Match, matched, quote
from kairos.facts.questions import Question, understood
from kairos.facts.reading import TRIPS, Fact, Reading, read
from kairos.facts.rebooking import as_resolved
from kairos.facts.store import Store
from kairos.memory import Memory
from kairos.owner import Receipt

LONGEST_ANSWER = 150
MOST_LINES = 50
NOT_FOUND = "没有找到。"
_COMPARED, _MOST_LONG, _MOST_SHOWN = 24, 6, 3
_AN_ASIDE, _BESIDE_A_VALUE = 110, 56
_WHOLE, _PASSAGE, _PASSAGES = 2000, 300, 3
_STATES = {"ended": "已取消：", "done": "已了结："}
_read = lru_cache(1024)(read)


@dataclass(frozen=True)
class Source:
    reading: Reading
    at: float
    item: Item | None = None
    events: Sequence[Event] = ()
    whole: str = ""
    start: int = 0
    """Where the reading starts in the item's `whole` text."""
    name: str = ""
    """Of a source that is no item."""
    successors: Sequence[Event] = ()
    """What its events have become, if all of them were moved."""

    @property
    def number(self) -> int:
        return self.item.id if self.item else 0

    @property
    def is_open(self) -> bool:
        return any(each.is_coming for each in self.events) if self.item else self.at > time.time()

    @property
    def state(self) -> str:
        return "已改期：" if self.successors else _STATES.get("".join({e.state for e in self.events}), "")

    @property
    def when(self) -> float:
        """When its thing happens, or else happened."""
        times = sorted(each.at for each in self.events if each.at and each.is_coming == self.is_open)
        return (times or [self.at])[0 if self.is_open else -1]


@dataclass
class Answers:
    _store: Store
    _archive: Archive
    _memory: Memory
    _agenda: Agenda

    def to(self, question: Question, may_read: Callable[[Item], bool]) -> Receipt:
        sources = sorted([*self._items(question, may_read), *self._notes()], key=lambda e: (-e.at, -e.number))
        verdict, matches = matched(question, list(map(self._text, sources)))
        # A rebooking that answers stands for what it has replaced, and an item's first passage for the item.
        answering = {sources[each.index].number for each in matches}
        found = [(sources[each.index], each) for each in sorted(matches, key=lambda e: e.odds * e.chance)]
        found = [e for e in found if not any(each.item in answering for each in e[0].successors)] or found
        if verdict != "answer":
            unread = [(0, gaps)] if (gaps := self._archive.gaps()) else []
            if verdict == "perhaps":
                [(source, match)] = found
                line = self._worded(question, source, match, _AN_ASIDE, is_sure=False)
                return listing([*unread, (source.number, f"最接近的一句，不一定对：{line}")], NOT_FOUND)
            close = [(e.number, f"相近的有 {e.item.heading}") for e, _ in found if e.item]
            return listing([*unread, *close], NOT_FOUND)
        chosen = _chosen(question, list({e.number or id(e): (e, match) for e, match in found}.values()))
        room = LONGEST_ANSWER // min(len(chosen), _MOST_SHOWN)
        return listing([(e.number, self._worded(question, e, match, room)) for e, match in chosen])

    def _text(self, source: Source) -> Text:
        title = Reading(f"{source.item.title}\n{source.item.note}" if source.item else "", ())
        times = source.reading.of("day", "clock")
        timely = [each for each in times if self._event_at(source, each)] if source.item else times
        return Text(source.reading, title, timely, source.is_open)

    def _items(self, question: Question, may_read: Callable[[Item], bool]) -> Iterator[Source]:
        """Those that hold the most of its rare words, and the latest of the kinds that it names."""
        named = {form[1:] for each in question.clues for form in each.forms if form[0] == "@"}
        numbers = self._archive.holding(
            question.lookups, 4 * MOST_LINES if question.has("every") else _COMPARED
        )
        numbers += [
            number for kind in {*named, *question.wants[:1]} for number in self._store.latest(kind, 10)
        ]
        items = list(filter(may_read, self._archive.originals.kept(numbers)))
        known, texts = self._agenda.events.of(numbers), self._store.texts(items)
        moved = self._agenda.events.successors(known)
        readings = self._store.readings([each for each in items if len(texts[each.id]) <= _WHOLE], texts)
        # Passages are read as they are asked about, which is slow, so only those of the likeliest items.
        long = [e for e in dict.fromkeys(numbers) if e in texts and e not in readings][:_MOST_LONG]
        for item in items:
            own, text = [each for each in known if each.item == item.id], texts[item.id]
            if item.id in readings:
                successors = [each for each in moved if each.identity in {e.identity for e in own}]
                is_over = all(each.state == "ended" for each in own)
                reading = as_resolved(readings[item.id], own, self._agenda.wording.zone)
                yield Source(reading, item.dated_at, item, own, text, successors=successors * is_over)
            for start, end in _passages(text, question) if item.id in long else ():
                passage = _read(text[start:end], self._archive.browsing.day_of(item, dated=True))
                yield Source(passage, item.dated_at, item, own, text, start)

    def _notes(self) -> Iterator[Source]:
        """The memory without its rules, the reminders and the todos."""
        today, agenda = self._archive.browsing.today(), self._agenda
        for at, line in enumerate(self._memory.lasting_lines()):
            if not (is_about_filing(line) or (cue("standing").search(line) and "提醒" in line)):
                yield Source(_read(line, today), at, name="记忆")
        entries = [(e.text, e.next_at, True, f"提醒 {e.id}") for e in agenda.reminders.pending() if not e.key]
        entries += [(e.text, e.due_at, e.timed, f"待办 {e.id}") for e in agenda.todos.pending()]
        for text, due_at, timed, name in entries:
            due = agenda.wording.near(agenda.wording.local(due_at or 0), timed=timed)
            yield Source(_read(f"{due} {text}" if due_at else text, today), due_at or 0, name=name)

    def _event_at(self, source: Source, fact: Fact) -> Event | None:
        for event in sorted(source.events, key=lambda each: not each.timed):
            at = self._agenda.wording.local(event.at or 0)
            if event.at and fact.means in (f"{at:%Y-%m-%d}", event.timed and f"{at:%H:%M}"):
                return event
        return None

    def _worded(
        self, question: Question, source: Source, match: Match, room: int, *, is_sure: bool = True
    ) -> str:
        facts = match.facts if is_sure else match.facts[:1]
        reading, item, whose = source.reading, source.item, _whose(question, source)
        if not item:
            return f"{quote(reading, facts[0], room)}（{source.name}{whose}）"
        if line := self._as_event(source, item, facts, is_sure=is_sure):
            return line
        value = self._value(source, item, facts) if is_sure else ""
        origin = self._origin(source, item, facts[0])
        room = max(24, room - len(origin) - len(value) - 4) // len(facts)
        room = min(room, _BESIDE_A_VALUE) if value else room
        said = "；".join(dict.fromkeys(quote(reading, each, room) for each in facts))
        is_plain = not value or (value in said and len(said) < len(value) + 24)
        return f"{source.state}{'' if is_plain else f'{value}｜'}{said}（{origin}{whose}）"

    def _as_event(self, source: Source, item: Item, facts: Sequence[Fact], *, is_sure: bool) -> str:
        """The agenda's own line, if the fact is of an event that was moved, or of a trip."""
        events, (fact, *others) = self._agenda.events, facts
        value, event = " 或 ".join(map(source.reading.value, facts)), self._event_at(source, fact)
        moved = events.successors([event]) if event else []
        for now in moved or (each for each in source.successors if value in each.what + each.detail):
            return f"已改期：{events.line(now)}"
        if is_sure and not (others or source.state or item.marked_secret):
            for trip in (each for each in source.events if each.kind in TRIPS):
                if trip == event or (not fact.means and value in trip.what + trip.detail):
                    return events.line(trip)
        return ""

    def _value(self, source: Source, item: Item, facts: Sequence[Fact]) -> str:
        """What stands before the quotation, if anything."""
        value, (fact, *others) = " 或 ".join(map(source.reading.value, facts)), facts
        if fact.kind == "line":
            return ""
        if not others and (event := self._event_at(source, fact)):
            return self._agenda.events.when(event)
        if fact.kind == "day" and not re.search(r"\d", value):
            return self._agenda.wording.near(date.fromisoformat(fact.means))
        return "" if item.secret else value  # It could be a part of the secret.

    def _origin(self, source: Source, item: Item, fact: Fact) -> str:
        day = self._agenda.wording.near(self._archive.browsing.day_of(item)).partition(" ")[0]
        # Half of a number would be a wrong one.
        title = re.sub(r"[\s\d¥,.:]*$", "…", item.title[:16], count=1) if item.title[16:] else item.title
        origin = f"#{item.id}，{day}存" if item.file_kind is MEMO else f"#{item.id}《{title}》"
        if number := page_at(source.whole, source.start + fact.start):
            page = self._archive.originals.content(item.id).pages[number - 1]
            origin += page.name * page.is_numbered
        return origin


def _whose(question: Question, source: Source) -> str:
    """A remark, if the question is about someone else and a short text names nobody."""
    reading = source.reading
    words = f"{source.item.title}\n{reading.folded}" if source.item else reading.folded
    is_somebodys = reading.of("person") or re.search(table("asked")["somebody"], words)
    return "，没写是谁的" * (question.whose == "another" and len(reading.text) < A_NOTE and not is_somebodys)


def listing(lines: Sequence[tuple[int, str]], words: str = "") -> Receipt:
    """Each line comes with its item's number, or 0. An answer has `words` only if it is none."""
    shown = list(dict.fromkeys(lines))[:MOST_LINES]
    text = "\n".join(
        [*(line for _, line in shown), *[f"…还有 {len(lines) - MOST_LINES} 项"] * (len(lines) > MOST_LINES)]
    )
    numbers = tuple(dict.fromkeys(number for number, _ in shown if number))
    return Receipt("", words, numbers, text, foreign=bool(text), marked=False)


def _chosen(question: Question, equals: list[tuple[Source, Match]]) -> list[tuple[Source, Match]]:
    """Of those that fit equally: all that are open, or else the newest and one that it does not supersede."""
    newest = sorted(equals, key=lambda each: (-each[0].when, -each[0].number))
    past, coming = [e for e in newest if not e[0].is_open], [e for e in newest[::-1] if e[0].is_open]
    if question.has("every"):
        return newest
    if question.has("last") or question.has("next"):
        return ((past or coming) if question.has("last") else (coming or past))[:1]
    subjects = [_subject(question, *each) for each in past[:2]]
    return coming[:_MOST_SHOWN] or past[: 1 if subjects[0] is not None and subjects[0] == subjects[-1] else 2]


def _subject(question: Question, source: Source, match: Match) -> str | None:
    """What a memo says before the words asked with: 小满 in 小满鞋码33, asked for 鞋码."""
    if source.item and source.item.file_kind is not MEMO:
        return None
    holds = (held(each, source.reading) for each in question.clues if each.is_subject)
    start = min((span[0] for each in holds for span in each.places), default=match.facts[0].start)
    clues = understood(source.reading.beside((start, start))[0], date.today()).clues
    return "".join(each.word for each in clues if not each.day)


def _passages(text: str, question: Question) -> list[tuple[int, int]]:
    """The stretches of a long text that hold the most of a question's words. Rare ones count most."""
    worth: Counter[int] = Counter()
    for forms in question.lookups:
        found = re.finditer("(?i)" + "|".join(map(re.escape, forms)), text)
        parts = {each.start() // _PASSAGE for each in found}
        worth.update(dict.fromkeys(parts, 1 + 100 // (1 + len(parts))))
    starts = (max(0, part * _PASSAGE - 50) for part, _ in worth.most_common(_PASSAGES))
    return [(max(each - _PASSAGE, text.rfind("\n", 0, each) + 1), each + 2 * _PASSAGE) for each in starts]
