"""Reads each item that is new or changed, and brings the agenda's events into line with it."""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import tzinfo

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
from kairos.facts.cues import cue, kinds
from kairos.facts.noticing import noticed
from kairos.facts.reading import Fact, Reading, read
from kairos.facts.rebooking import (
    as_resolved,
    changes,
    completed,
    is_twin,
    may_change_events,
    replaced,
    retimed,
)
from kairos.facts.store import AWAITS_MODEL, Store, reader
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ModelError
from kairos.owner import Owner, Route
from kairos.text.folding import fold
from kairos.when.clocks import LENGTH, read_length

_BATCH = 20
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

    def moved_by(self, text: str) -> list[Event]:
        """The event that these words would move if they were filed."""
        folded = fold(text)
        if not (cue("moved").search(folded) or cue("shift").search(folded)) or cue("no_notice").search(
            folded
        ):
            return []
        reading, coming = read(text, self._archive.browsing.today()), self._agenda.events.coming()
        new = changes(reading)
        return replaced(reading, new, self._read(coming), self._zone) if new else []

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
        if self._archive.originals.is_own_work(item.id):  # Its dates come from what is known already.
            found = []
        is_slip = item.file_kind.is_picture or (reading.kind and reading.kind.along)
        has_its_name = item.name.startswith(item.title) and not (is_slip and item.name.isascii())
        is_named = item.owners_title or item.file_kind.is_address or has_its_name
        with self._db.write(sync=False):
            if not self._archive.originals.kept([item.id]):
                return Description()
            self._store.put(item, reading, awaits_model=awaits_model)
            lines, added = self._enter(item, reading, found, undoable=bool(route))
            if (resolved := as_resolved(reading, events.of([item.id]), self._zone)) is not reading:
                title = title and noticed(resolved, item.id, item.title, day, self._zone)[0]
            title = title if item.filed_by is FiledBy.LOCAL and not is_named else ""
            offered = []
            for event in (e for e in added if route and e.at and e.is_coming and not events.reminder(e)):
                lines += (followed := self._as_instructed(event))
                offered += [] if followed else [event]
            offer, question = events.offer(offered, route, title) if offered and route else ([], None)
        return Description(title, "", (*[_SCAM] * reading.is_scam, *lines, *offer), question)

    def _enter(
        self, item: Item, reading: Reading, found: list[Event], *, undoable: bool
    ) -> tuple[list[str], list[Event]]:
        """Returns what became of earlier events, and the events that are new."""
        events, lines, added = self._agenda.events, [], []
        stored, may_change = events.of([item.id]), may_change_events(reading)
        may_change &= not self._archive.originals.is_own_work(item.id)
        others = events.coming() if may_change else events.coming_beside(found) if found else []
        others = [each for each in others if each.item < item.id]
        twins = {each: other for each in found for other in others if is_twin(each, other)}
        earlier, gone, said = {}, [], changes(reading) * may_change
        is_shift = any(each.kind == "shift" for each in said)
        is_partial = is_shift or (said and not found and all(each.kind == "clock" for each in said))
        if may_change and not stored:
            earlier = self._read([each for each in others if is_shift or each not in twins.values()])
            gone = replaced(reading, said if is_partial else [*{*found} - {*twins}], earlier, self._zone)
            gone = [each for each in gone if each.kind != "parcel" or not is_partial]
        # With none to move, 3点的会推迟半小时 gives its own old time.
        is_own = is_shift and all(each.end <= said[0].start for each in reading.of("day", "clock"))
        own = found[-1:] * is_own if is_shift else stored[-1:]
        bases = gone or [e for each in stored[-1:] for e in events.before(each)] or own
        for base in (each for each in bases[:1] if said and each.at):
            told = reading if base.item == item.id else self._read([base])[base]
            found = retimed(found, reading, base, told, self._zone)
            if same := {e: base for e in found if base in gone and (e.at, e.timed) == (base.at, base.timed)}:
                twins, gone = twins | same, []
        gone += [each for each in stored if each.is_coming and all(each.at != new.at for new in found)]
        for new in (each for each in found if all(each.at != old.at for old in stored)):
            old = twins.get(new) or (gone.pop(0) if gone else None)
            booking = earlier.get(old) if old and not is_shift else None
            whole = completed(new, reading, old, booking, self._zone) if old and booking else new
            whole = replace(whole, item=item.id, first=old.identity if old else None, state="open")
            event = events.add(whole, item.dated_at)
            # The owner is asked once about a thing, unless the question still waits.
            if new not in twins and (not old or old not in earlier or events.is_offered(old)):
                added.append(event)
            if old and new not in twins:
                events.close(old, "ended", by=event, undoable=undoable)
            if old and (new in twins or new.kind == "parcel"):
                lines.append(f"和 #{old.item} 是同一件事，已在日程里。")
            elif old:
                follows = "，提醒也跟着改了" * bool(events.reminder(event))
                was = f"原来是 {events.when(old)}，#{old.item}"
                lines.append(f"已改期：{events.heading(event)}（{was}）{follows}")
        for old in gone:
            follows = "，提醒也取消了" * bool(events.reminder(old))
            lines.append(f"已从日程里去掉：{old.what}（#{old.item}）{follows}")
            events.close(old, "done" if old.kind == "parcel" else "ended", undoable=undoable)
        return lines, added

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
