"""Facts as the rest of Kairos sees them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

from kairos.agenda import Agenda
from kairos.agenda.events import Event
from kairos.archive import Archive, Item, Scope
from kairos.archive.kinds.memo import MEMO
from kairos.db import Database
from kairos.errors import Refusal
from kairos.facts import times
from kairos.facts.answers import NOT_FOUND, Answers, listing
from kairos.facts.correcting import Corrections
from kairos.facts.cues import kinds, table
from kairos.facts.evidence import Text, named_by
from kairos.facts.questions import LONGEST_QUESTION, understood
from kairos.facts.reading import Reading, read
from kairos.facts.scanning import Scanner
from kairos.facts.store import Store
from kairos.llm.client import Model
from kairos.memory import Memory
from kairos.owner import Owner, Receipt
from kairos.text.folding import fold
from kairos.when import periods
from kairos.when.clocks import DAY
from kairos.when.numerals import SMALL, number
from kairos.when.repeats import instant
from kairos.workers import Worker

_A_NOTICE = 300


class Facts:
    """Safe to use from any thread and any process."""

    def __init__(
        self,
        db: Database,
        owner: Owner,
        archive: Archive,
        memory: Memory,
        agenda: Agenda,
        model: Model | None,
    ) -> None:
        self._archive, self._memory, self._agenda = archive, memory, agenda
        self._store = store = Store(db, archive)
        self._answers = Answers(store, archive, memory, agenda)
        self.corrections = Corrections(db, store, archive, agenda, owner.journal)
        self.scanner = Scanner(db, store, archive, agenda, owner, memory.core, model, agenda.wording.zone)

    def workers(self) -> list[Worker]:
        return [Worker("facts", self.scanner.step), Worker("facts by model", self.scanner.ask_model)]

    def is_question(self, words: str) -> bool:
        return understood(words, self._archive.browsing.today()).asks or words.endswith(("?", "？"))

    def asks_for_a_fact(self, words: str) -> bool:
        asked = understood(words, self._archive.browsing.today())
        return bool(asked.wants and asked.asking)

    def answer(self, question: str, may_read: Callable[[Item], bool] = lambda item: True) -> Receipt:
        words, events, lines = fold(question[:LONGEST_QUESTION]), self._agenda.events, None
        asked = understood(question, self._archive.browsing.today())
        is_general = asked.want in ("", "pickup") and all(
            "@parcel" in e.forms for e in asked.clues if e.is_subject
        )
        if is_general and re.search(table("asked")["parcels"], words):
            waiting = [(each.item, events.line(each)) for each in events.coming() if each.kind == "parcel"]
            lines = waiting or (None if asked.wants else [(0, "没有待取的快递。")])
        elif re.search(table("asked")["diary"], words):
            with suppress(Refusal):  # A day to come is a question like any other.
                period = periods.take(words, self._agenda.wording.now())[0]
                lines = self._diary(period) if period else None
        if lines is None:
            return self._answers.to(asked, may_read)
        lines = [(item, line) for item, line in lines if not item or may_read(self._archive.get(item))]
        return listing(lines, "" if lines else NOT_FOUND)

    def events(self, words: str, items: Sequence[int] = ()) -> list[Event]:
        """The coming events that the words name, of these items or of all."""
        coming = self._agenda.events.coming()
        own = {each.identity for each in self._agenda.events.of(items)}
        coming = [each for each in coming if each.identity in own] if items else coming
        if nth := re.fullmatch(f"第({SMALL})[个条]|最后一个", words):
            return coming[number(nth[1]) - 1 if nth[1] else -1 :][:1]
        found: list[Event] = []
        for name in re.split("[和跟、,，]|还有|以及", words):
            question, scores = understood(name, self._archive.browsing.today()), {}
            if not question.clues:
                return coming
            for event in coming:
                item = self._archive.get(event.item)
                codes = " ".join([event.what, *kinds()[event.kind].called.split()])
                day = f"{self._agenda.wording.local(event.at):%Y-%m-%d}" if event.at else ""
                said = Reading(f"{item.title}\n{item.note}\n{self._store.text(item)[:2000]}", ())
                if event.kind == "expiry" and not self._agenda.events.of([item.id])[1:]:
                    codes += f" {said.text[:_A_NOTICE]}"  # It is the item's own thing that expires.
                named = read(f"{day} {codes}", self._archive.browsing.today())
                scores[event] = named_by(question, Text(named, said))
            found += [each for each, score in scores.items() if score and score == max(scores.values())]
        return list(dict.fromkeys(found))

    def place(self, event: Event) -> str:
        """The station that it leaves from or the place that it brings along, perhaps from before it moved."""
        first = self._agenda.events.first_of(event)
        for text in (self._store.reading(self._archive.get(each.item)) for each in (event, *first)):
            legs = zip(text.legs, text.routes(), strict=False)
            places = [each for each in text.values("place", "address", "venue") if each in event.detail]
            if places := [text.value(leg[0]) for leg, route in legs if route in event.what] or places:
                return max(places, key=len)
        return ""

    def _diary(self, period: periods.Period) -> list[tuple[int, str]]:
        """By when things happened, not by when they were said."""
        wording, events = self._agenda.wording, self._agenda.events
        start, end = instant(period.since, 0, wording.zone), instant(period.until, DAY, wording.zone)
        happened = [each for each in events.between(start, min(end, wording.now().timestamp())) if each.at]
        rows = [(wording.local(each.at or 0).date(), each.item, each.what) for each in happened]
        # A bill is dated by the day that is printed on it, and its title holds its amount.
        dated = self._archive.browse(Scope("", period.since, period.until, dated=True), limit=200)
        days = {each: self._archive.browsing.day_of(each, dated=True) for each in dated}
        # A memo may tell of an earlier day.
        memos = [e for e in self._archive.browse(Scope("", period.since), limit=200) if e.file_kind is MEMO]
        readings = self._store.readings(memos, self._store.texts(memos))
        for memo in memos:
            told = (date.fromisoformat(each.means) for each in readings[memo.id].of("day")[:1])
            days[memo] = min([self._archive.browsing.day_of(memo, dated=True), *told])
        has_event = {each.item for each in events.of([item.id for item in days]) if each.at}
        rows += [
            (day, e.id, e.title.removeprefix(f"{day} ")) for e, day in days.items() if e.id not in has_event
        ]
        for said, text in self._memory.episodes(start):
            named = times.days_in(fold(text), day := wording.local(said).date())
            rows.append((date.fromisoformat(named[0][2]) if named else day, 0, text[:60]))
        rows = [each for each in rows if period.since <= each[0] <= period.until]
        return [(n, f"{wording.near(day)} {what}{f'（#{n}）' * bool(n)}") for day, n, what in sorted(rows)]
