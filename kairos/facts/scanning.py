"""Reads each item that is new or changed, and brings the agenda's events into line with it."""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import date, tzinfo

from loguru import logger
from pydantic import BaseModel, ConfigDict, Field, OnErrorOmit

from kairos.agenda import Agenda
from kairos.agenda.events import Event
from kairos.archive import Archive, FiledBy, Item
from kairos.archive.dependencies import Description
from kairos.archive.kinds.memo import MEMO
from kairos.archive.storage.names import one_line
from kairos.db import Database
from kairos.errors import Refusal
from kairos.facts.changes import LIKELY, SURE, speaks_of_change
from kairos.facts.cues import cue, kinds
from kairos.facts.noticing import noticed
from kairos.facts.reading import Fact, Reading, read
from kairos.facts.rebooking import (
    Change,
    as_resolved,
    beside,
    changed,
    completed,
    delayed,
    is_rebooking,
    is_twin,
    replaced,
)
from kairos.facts.store import AWAITS_MODEL, Store, reader
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ModelError
from kairos.owner import Owner, Route
from kairos.text.folding import fold
from kairos.text.terms import coverage
from kairos.when.clocks import LENGTH, read_length

_BATCH = 20
_TABLES = (".csv", ".tsv", ".xls", ".xlsx", ".xlsm", ".xlsb", ".et", ".ods")
_SCAM = "⚠ 像是诈骗：别点里面的链接，别转账，别给验证码。"


class _Found(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    label: str = Field(min_length=1)
    value: str = Field(min_length=1)


class _Answer(BaseModel):
    facts: list[OnErrorOmit[_Found]] = []
    events: list[OnErrorOmit[_Found]] = []


@dataclass
class Scanner:
    _db: Database
    _store: Store
    _archive: Archive
    _agenda: Agenda
    _owner: Owner
    _core: Callable[[], str]
    _model: Model | None
    _zone: tzinfo

    def describe(self, item: Item, route: Route | None, as_bill: Description) -> Description:
        """For the receipt of an item just classified. A ticket is titled by its trip, not its price."""
        reading = self._store.reading(item)
        # A memo's changes are those of the request that saves it, and one undo takes back all of them.
        as_one = nullcontext() if item.file_kind is MEMO else self._owner.journal.request(f"facts:{item.id}")
        may_leave = self._model and route and item.file_kind is not MEMO  # 记一下 goes to no model.
        is_worth_asking = may_leave and reading.of("day", "field", "amount", "phone")
        with as_one:
            own = self._take(item, reading, route, awaits_model=bool(is_worth_asking))
        title = (own.title if reading.kind and reading.kind.along else "") or as_bill.title or own.title
        return Description(title, as_bill.summary, (*as_bill.remarks, *own.remarks), own.question)

    def change_in(self, text: str) -> Change | None:
        """What these words might do to the event that they are about, if they were filed."""
        if not cue("change").search(folded := fold(text)) or cue("no_notice").search(folded):
            return None
        today = self._archive.browsing.today()
        return self._changed(read(text, today), self._agenda.events.coming(), today)

    def _changed(self, reading: Reading, events: list[Event], day: date) -> Change | None:
        if not speaks_of_change(reading):
            return None
        nearest = sorted(events, key=lambda each: (coverage(each.what, reading.text), each.item))
        return changed(reading, self._read(nearest[-_BATCH:]), day, self._zone)

    def _read(self, events: list[Event]) -> dict[Event, Reading]:
        return {each: self._store.reading(self._archive.get(each.item)) for each in events}

    def step(self) -> float | None:
        """Earlier items, imported ones and memos that were changed, oldest first. They offer nothing."""
        marker = f"facts.marker:{reader()}"  # A new reader starts from the first item.
        changed = self._archive.catalog.changed_after(self._db.get(marker, 0), _BATCH)
        for item in self._archive.originals.kept(list(changed)):
            if item.filed_at and not self._store.is_current(item):
                self._take(item, self._store.reading(item), None)
            self._store.renew(item)
        if changed:
            with self._db.write(sync=False):
                self._db.set(marker, max(changed.values()))
        return 0 if changed else None

    def ask_model(self) -> float | None:
        """A model adds what it can point at in the text. It is asked once, and never about a secret item."""
        waiting = self._archive.originals.kept(self._store.latest(AWAITS_MODEL, 100))
        item = next((each for each in waiting if each.filed_at and self._store.is_current(each)), None)
        if not (self._model and item):
            return None
        reading, answer, route = self._store.reading(item), _Answer(), item.route or Route.OWNER
        try:
            if not item.stays_home:
                answer = self._model.ask_json(prompt(__package__, "read"), reading.text[:3000], _Answer)
        except ModelError as error:
            logger.info("no model read the facts of #{}: {}", item.id, error)
        added = [*_placed(answer.facts, "field", reading), *_placed(answer.events, "event", reading)]
        with self._db.write():
            if self._store.reading(item) == reading:  # It may have been edited meanwhile.
                told = self._take(item, Reading(reading.text, sorted([*reading.facts, *added])), route)
                text = "\n".join([f"{item.place}里还有：", *told.remarks])
                if told.question:
                    self._owner.outbox.send(text, route=route, about=[item.id], question=told.question)
        return 0

    def _take(
        self, item: Item, reading: Reading, route: Route | None, *, awaits_model: bool = False
    ) -> Description:
        """Stores its facts and its events. Only with a `route` is anything offered."""
        events, day = self._agenda.events, self._archive.browsing.day_of(item, dated=True)
        title, found = noticed(reading, item.id, item.title, day, self._zone)
        # A table holds records, and the dates in Kairos's own work come from what is known already.
        is_table = item.suffix in _TABLES
        is_no_notice = is_table or self._archive.originals.is_own_work(item.id)
        title = "" if is_table else title
        is_slip = item.file_kind.is_picture or (reading.kind and reading.kind.along)
        has_its_name = item.name.startswith(item.title) and not (is_slip and item.name.isascii())
        is_named = item.owners_title or item.file_kind.is_address or has_its_name
        with self._db.write(sync=False):
            if not self._archive.originals.kept([item.id]):
                return Description()
            self._store.put(item, reading, awaits_model=awaits_model)
            entered = None if is_no_notice else self._enter(item, reading, found, day, undoable=bool(route))
            lines, added, unsure = entered or ([], [], None)
            if (resolved := as_resolved(reading, events.of([item.id]), self._zone)) is not reading:
                title = title and noticed(resolved, item.id, item.title, day, self._zone)[0]
            title = title if item.filed_by is FiledBy.LOCAL and not (is_named or unsure) else ""
            offered = []
            for event in (e for e in added if route and e.at and e.is_coming and not events.reminder(e)):
                lines += (followed := self._as_instructed(event))
                offered += [] if followed else [event]
            if unsure and route:  # One 好 answers one question.
                offer, question = events.ask_to_follow(item.id, unsure.old, unsure.new, route)
                offer[:0] = [events.heading(e) for e in offered if not (unsure.new and e.at == unsure.new.at)]
            else:
                offer, question = events.offer(offered, route, title) if offered and route else ([], None)
        return Description(title, "", (*[_SCAM] * reading.is_scam, *lines, *offer), question)

    def _enter(
        self, item: Item, reading: Reading, found: list[Event], day: date, *, undoable: bool
    ) -> tuple[list[str], list[Event], Change | None]:
        """Returns what became of earlier events, the events that are new, and a change that needs a yes."""
        events, lines, added = self._agenda.events, [], []
        stored, is_printed = events.of([item.id]), is_rebooking(reading)
        may_change = not stored and (is_printed or speaks_of_change(reading))
        others = events.coming() if may_change else events.coming_beside(found) if found else []
        others = [each for each in others if each.item < item.id]
        twins = {each: other for each in found for other in others if is_twin(each, other)}
        earlier = self._read([e for e in others if may_change and is_printed and e not in twins.values()])
        gone = replaced(reading, [each for each in found if each not in twins], earlier, self._zone)
        # An edited memo is held against what it once moved.
        bases = [e for each in stored for e in events.before(each)] if stored else others
        ended, change = list[Event](), None if gone else self._changed(reading, bases, day)
        if change := change if change and change.chance >= LIKELY else None:
            was_made = any(change.new and each.first and each.at == change.new.at for each in stored)
            is_done = was_made or change.chance >= SURE
            found = beside(change, found, reading, self._zone, is_done=is_done)
            if is_done and not stored:
                gone, ended = ([change.old], []) if change.new else ([], [change.old])
        elif not (gone or twins):
            found = [delayed(each, reading, day, self._zone) for each in found]
        gone += [each for each in stored if each.is_coming and all(each.at != new.at for new in found)]
        for new in (each for each in found if all(each.at != old.at for old in stored)):
            old = twins.get(new) or (gone.pop(0) if gone else None)
            booking = earlier.get(old) if old and not change else None
            whole = completed(new, reading, old, booking, self._zone) if old and booking else new
            whole = replace(whole, item=item.id, first=old.identity if old else None, state="open")
            event = events.add(whole, item.dated_at)
            # The owner is asked once about a thing, unless the question still waits.
            if new not in twins and (not old or old in stored or events.is_offered(old)):
                added.append(event)
            told = events.follow(old, event, undoable=undoable).text if old and new not in twins else ""
            is_same = old and (new in twins or new.kind == "parcel")
            lines += [f"和 #{old.item} 是同一件事，已在日程里。" if is_same else told] if old else []
        lines += [events.follow(each, None, undoable=undoable).text for each in (*gone, *ended)]
        return lines, added, change if change and change.chance < SURE and not stored else None

    def _as_instructed(self, event: Event) -> list[str]:
        """Follows a line of the memory such as 以后火车票都提前3小时提醒我, if there is one for its kind."""
        events, called = self._agenda.events, kinds()[event.kind].called.split()
        names = [*(each for each in called if len(each) > 1), *cue("happening").findall(event.what)]
        for line in reversed(fold(self._core()).splitlines()):
            if "提醒" in line and cue("standing").search(line) and any(each in line for each in names):
                if cue("never").search(line):
                    return [events.heading(event)]
                with suppress(Refusal):
                    ahead = re.search(f"前({LENGTH})", line)
                    return [events.remind(event, read_length(ahead[1]) if ahead else None).text]
        return []


def _placed(found: list[_Found], kind: str, reading: Reading) -> Iterator[Fact]:
    for each in found[:30]:
        if (start := reading.folded.find(value := fold(each.value))) >= 0:
            yield Fact(start, start + len(value), kind, one_line(each.label, 20))
