"""What items say will happen: trips, appointments, deadlines and parcels. One rings only after a yes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Float,
    ForeignKey,
    Integer,
    Table,
    Text,
    func,
    insert,
    select,
)

from kairos.agenda.reminders import Reminders
from kairos.agenda.rows import OF_EVENT, Reminder, Rows, reminders
from kairos.agenda.wording import Wording
from kairos.archive import Archive
from kairos.db import metadata
from kairos.errors import Refusal
from kairos.owner import Owner, Question, Receipt, Route
from kairos.owner.receipts import ITEMS
from kairos.when.clocks import DAY, HOUR, Length
from kairos.when.days import add_months

PARCEL_WAITS = 10 * DAY
"""After this, a parcel has been fetched or sent back, whether or not the owner has said so."""
OFFER, _CHANGE = "events", "event change"
_LAST_DAYS = ("截止", "到期")
_LEADS = (7 * DAY, DAY, 3 * HOUR, 2 * HOUR, HOUR, 600, 0)
"""From an event's own lead on, the first of these that is still ahead."""

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("item", Integer, ForeignKey("archive_items.id", ondelete="CASCADE"), nullable=False, index=True),
    *(Column(name, Text, nullable=False) for name in ("kind", "what", "verb", "detail", "state")),
    Column("at", Float),
    Column("timed", Boolean, nullable=False),
    Column("lead", Integer, nullable=False),
    Column("until", Float, nullable=False, index=True),
    Column("first", Integer),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Event:
    item: int
    kind: str
    what: str
    verb: str
    detail: str
    """The seat, the code or the place."""
    at: float | None = None
    """None for a parcel with no last day."""
    timed: bool = False
    lead: int = 0
    """The seconds by which a reminder usually comes ahead of it."""
    until: float = 0.0
    """When it is over."""
    state: str = "open"
    first: int | None = None
    """The event that it repeats or has replaced. They share one reminder."""
    id: int = 0

    @property
    def identity(self) -> int:
        return self.first or self.id

    @property
    def is_coming(self) -> bool:
        return self.state == "open" and self.until > time.time()


class Events:
    def __init__(
        self, rows: Rows, reminding: Reminders, owner: Owner, wording: Wording, archive: Archive
    ) -> None:
        self._rows = rows
        self._reminders = reminding
        self._owner = owner
        self._wording = wording
        self._archive = archive
        rows.keep(events)
        owner.questions.on_yes(OFFER, self._accept)
        owner.questions.only_while(OFFER, self._worth_asking)
        owner.questions.on_no(OFFER, lambda _: "好，不提醒，只留在日程里。")
        owner.questions.on_yes(_CHANGE, self._accept_change)
        owner.questions.only_while(_CHANGE, lambda asked: list(filter(self._to_change, asked)))

    # Finding

    def coming(self, *conditions: ColumnElement[bool]) -> list[Event]:
        return self.where(events.c.state == "open", events.c.until > time.time(), *conditions)

    def coming_beside(self, others: Sequence[Event]) -> list[Event]:
        """Those that are, or once were, at the time of one of these."""
        identity = func.coalesce(events.c.first, events.c.id)
        return self.coming(identity.in_(select(identity).where(events.c.at.in_([e.at for e in others]))))

    def between(self, start: float, end: float) -> list[Event]:
        """Also those that are past or done, but none that was called off."""
        return self.where(
            events.c.state != "ended", events.c.until >= start, events.c.at >= start, events.c.at < end
        )

    def of(self, items: Sequence[int]) -> list[Event]:
        """As they are stored, with those that repeat another."""
        return self._stored(events.c.item.in_(items))

    def _stored(self, *conditions: ColumnElement[bool]) -> list[Event]:
        with self._rows.db.read() as connection:
            return [Event(**row._asdict()) for row in connection.execute(select(events).where(*conditions))]

    def where(self, *conditions: ColumnElement[bool]) -> list[Event]:
        """Soonest first, each once, and none of a deleted item. A secret one says no more than its title."""
        stored = sorted(self._stored(*conditions), key=lambda each: each.id)
        kept = {each.id: each for each in self._archive.originals.kept([each.item for each in stored])}
        found = {}
        for event in (each for each in stored if each.item in kept):
            item = kept[event.item]
            found[event.identity] = (
                replace(event, what=item.title, detail="") if item.marked_secret else event
            )
        return sorted(found.values(), key=lambda each: each.at or each.until)

    def offered(self) -> tuple[int, list[Event]]:
        """The newest question that waits for its answer, and its events."""
        for question in reversed(self._owner.questions.pending()):
            if question.kind == OFFER:
                return question.id, self._asked_about(question)
        return 0, []

    def is_offered(self, event: Event) -> bool:
        waiting = (each for each in self._owner.questions.pending() if each.kind == OFFER)
        return any({event.identity, event.id} & {*each.action} for each in waiting)

    def successors(self, known: Sequence[Event]) -> list[Event]:
        """What those of them that were moved have become."""
        ended = [each.identity for each in known if each.state == "ended"]
        return self.coming(events.c.first.in_(ended)) if ended else []

    def first_of(self, event: Event) -> list[Event]:
        return self.where(events.c.id == event.first)

    def _worth_asking(self, offers: list[Question]) -> list[Question]:
        asked = [number for each in offers for number in each.action]
        stored = self._stored(events.c.id.in_(asked)) if asked else []
        kept = {each.id for each in self._archive.originals.kept([each.item for each in stored])}
        coming = {each.id for each in stored if each.is_coming and each.item in kept}
        return [each for each in offers if not coming.isdisjoint(each.action)]

    def before(self, event: Event) -> list[Event]:
        """What an earlier item last said of it."""
        alike = (events.c.id == event.identity) | (events.c.first == event.identity)
        return self.where(alike, events.c.item < event.item)

    def _asked_about(self, question: Question) -> list[Event]:
        return [each for each in self.where(events.c.id.in_(question.action)) if each.is_coming]

    def reminder(self, event: Event) -> Reminder | None:
        """The one that is yet to ring for it."""
        return next((e for e in self._rows.reminders(reminders.c.key == _key(event)) if e.next_at), None)

    # Wording

    def when(self, event: Event) -> str:
        return self._wording.near(self._wording.local(event.at), timed=event.timed) if event.at else ""

    def line(self, event: Event) -> str:
        when, what = self.when(event), event.what
        if event.verb in _LAST_DAYS:
            what = _with_verb(event)
        elif when and event.kind not in ("train", "flight"):
            when = f"{when} {event.verb}".strip()
        return "，".join(filter(None, (when, what, event.detail))) + f"（#{event.item}）"

    def details(self, item: int) -> list[str]:
        return [words for each in self.of([item]) for words in (each.what, each.detail)]

    def effects_of_erasing(self, items: Sequence[int]) -> list[str]:
        left = {each.identity for each in self.coming(events.c.item.not_in(items))}
        return [
            f"日程里的“{self.heading(each)}”会一起去掉{'，它的提醒照常会响' * bool(self.reminder(each))}。"
            for each in self.coming()
            if each.identity not in left
        ]

    def heading(self, event: Event) -> str:
        """Its time and what happens then."""
        return f"{self.when(event)} {_with_verb(event)}".strip()

    # Changing

    def add(self, event: Event, arrived_at: float) -> Event:
        over = event.until or (event.at and event.at + (HOUR if event.timed else 15 * HOUR))
        event = replace(event, until=max(over or 0, (arrived_at + PARCEL_WAITS) * (event.kind == "parcel")))
        with self._rows.db.write() as connection:
            added = insert(events).values(asdict(event) | {"id": None}).returning(events.c.id)
            return replace(event, id=connection.execute(added).scalar_one())

    def close(self, event: Event, state: str, *, by: Event | None = None, undoable: bool = True) -> None:
        """With its repeats. Its reminder is cancelled, or follows the event `by` which it is replaced."""
        how = "的日程改期" if by else "记为取了" if event.kind == "parcel" else "从日程里去掉"
        with self._rows.db.write() as connection:
            alike = (events.c.id == event.identity) | (events.c.first == event.identity)
            numbers = connection.scalars(select(events.c.id).where(alike, events.c.state == "open")).all()
            for number in (each for each in numbers if not by or each != by.id):
                if undoable:
                    change = {f"events:{number}": {"state": state}}
                    self._owner.journal.change(f"把 {ITEMS} {how}", change, [event.item])
                else:
                    self._rows.set(events, number, state=state)
            if ringing := self.reminder(event):
                self._follow(ringing, event, by)

    def follow(self, old: Event, by: Event | None, *, undoable: bool = True) -> Receipt:
        """A later item has moved it, or else ended it."""
        rang = bool(self.reminder(old))
        self.close(old, "done" if old.kind == "parcel" and not by else "ended", by=by, undoable=undoable)
        words, detail = "已从日程里去掉", f"：{old.what}（#{old.item}）{'，提醒也取消了' * rang}"
        if by:
            follows = "，提醒也跟着改了" * bool(self.reminder(by))
            words, detail = "已改期", f"：{self.heading(by)}（原来是 {self.when(old)}，#{old.item}）{follows}"
            if (by.at, by.timed) == (old.at, old.timed) and by.detail != old.detail:
                words, detail = "已更新", f"：{self.line(by)}{follows}"
        return Receipt("reminder", words, (), detail, foreign=True, marked=False)

    def ask_to_follow(
        self, item: int, old: Event, to: Event | None, route: Route
    ) -> tuple[list[str], int | None]:
        """Like `offer`, for a change that an item seems to make."""
        text = f"要把“{old.what}”{f'改到 {self.when(to)} ' if to else '从日程里去掉'}吗？"
        text += f"现在是 {self.when(old)}。"
        action = {"item": item, "old": old.id, "to": to and asdict(to)}
        lifetime = min(old.until - time.time(), 7 * DAY)
        number = self._owner.questions.open(_CHANGE, text, action, route=route, lifetime=lifetime)
        self._owner.log.note(f"#{item} 可能改了 #{old.item} 的日程，已问主人")
        return [f"{text}回复 好（或 /yes {number}）"], number

    def _to_change(self, question: Question) -> list[Event]:
        is_kept = self._archive.originals.kept([question.action["item"]])
        return self.coming(events.c.id == question.action["old"]) if is_kept else []

    def _accept_change(self, question: Question) -> Receipt:
        item, to, new = question.action["item"], question.action["to"], None
        with self._rows.db.write():
            if not (old := next(iter(self._to_change(question)), None)):
                raise Refusal("这件事已经改过，或者不在日程里了，没有再动。")
            if to:
                # Until now the item's new time stood as an event of its own.
                for each in self.coming(events.c.item == item, events.c.at == to["at"]):
                    self.close(each, "ended")
                new = self.add(replace(Event(**to), item=item, first=old.identity), time.time())
                self._owner.journal.added("改日程", f"events:{new.id}", {"state": "ended"}, [], item)
            waits = new and self.is_offered(old)
            told = self.follow(old, new)
            offer, number = self.offer([new], question.route, "") if new and waits else ([], None)
        return replace(told, detail="\n".join([told.detail, *offer]), marked=True, question=number)

    def amend(self, event: Event, right: Event) -> None:
        """It was misread. Its reminder follows."""
        later = right.at - event.at if right.at and event.at else 0
        values = {name: getattr(right, name) for name in ("what", "detail", "at", "timed")}
        self._owner.journal.change(
            "改日程", {f"events:{event.id}": values | {"until": right.until or event.until + later}}
        )
        if ringing := self.reminder(event):
            self._follow(ringing, event, replace(event, **values))

    def _follow(self, ringing: Reminder, event: Event, by: Event | None) -> None:
        ahead = int((event.at or 0) - (ringing.due_at or 0))
        if by and (lead := self._lead(by, ahead)) is not None:
            self.remind(by, Length(seconds=lead))
        else:
            self._reminders.cancel(ringing.id)

    def remind(self, event: Event, ahead: Length | None = None) -> Receipt:
        """By default, as far ahead as is usual for it and still possible."""
        if not event.at:
            raise Refusal(f"#{event.item} 里没有写时间。请直接说什么时候提醒，比如：今晚7点提醒我取快递")
        ahead = ahead or Length(seconds=self._lead(event, event.lead) or 0)
        moment = self._wording.local(event.at)
        if event.verb in _LAST_DAYS and not ahead.seconds % DAY and not 7 <= moment.hour < 22:
            moment = moment.replace(hour=9, minute=0)  # Nobody wants to hear of a deadline at midnight.
        day = add_months(moment.date(), -ahead.months) - timedelta(ahead.days)
        if (at := datetime.combine(day, moment.timetz()).timestamp() - ahead.seconds) <= time.time():
            raise Refusal(
                f"那就是 {self._wording.time(at)}，已经过了，没有设。#{event.item} 是 {self.when(event)}。"
            )
        return self._reminders.put(self.line(event), at, key=_key(event))

    def offer(self, offered: Sequence[Event], route: Route, title: str) -> tuple[list[str], int | None]:
        """The lines for a receipt, and the number of their question if there is still time to remind."""
        lines = [self.heading(each) for each in offered]
        if len(offered) == 1 and offered[0].what in title and offered[0].verb not in ("", *_LAST_DAYS):
            lines = [f"{self.when(offered[0])} {offered[0].verb}"]
        leads = {each.id: lead for each in offered if (lead := self._lead(each, each.lead)) is not None}
        if not leads:
            return lines, None
        if len(offered) > 1:
            lines.append("都要提前提醒你吗？也可以说“只要…”。")
        else:
            lead = leads[offered[0].id]
            size, unit = next(e for e in ((DAY, "天"), (HOUR, "小时"), (60, "分钟")) if not lead % e[0])
            lines[0] += f"。要{f'提前 {lead // size} {unit}' if lead else '到时'}提醒你吗？"
        lifetime = min(max(each.until for each in offered) - time.time(), 7 * DAY)
        number = self._owner.questions.open(
            OFFER, "\n".join(lines), list(leads), route=route, lifetime=lifetime
        )
        self._owner.log.note(
            f"#{offered[0].item} 里有日程（{'、'.join(map(self.when, offered))}），已问主人要不要提醒"
        )
        return [*lines[:-1], f"{lines[-1]}回复 好（或 /yes {number}）"], number

    def calendar(self, places: Mapping[Event, str]) -> bytes:
        """An iCalendar file, in which each event has an alarm."""
        import icalendar

        calendar: Any = icalendar.Calendar.new(prodid="-//Kairos//ZH")
        for event, place in places.items():
            start, ringing = self._wording.local(event.at or 0), self.reminder(event)
            due = ringing and ringing.due_at
            lead = start.timestamp() - due if due else self._lead(event, event.lead)
            end = start + timedelta(hours=1) if event.kind == "parcel" else self._wording.local(event.until)
            entry = icalendar.Event.new(
                uid=f"{event.identity}-{self._archive.get(event.item).sha256[:16]}@kairos",
                summary=_with_verb(event),
                location=place or None,
                description=self.line(event),
                start=start if event.timed else start.date(),
                end=end if event.timed else max(start, end - timedelta(hours=2)).date() + timedelta(1),
            )
            alarm = icalendar.Alarm()
            alarm.add("action", "DISPLAY")
            alarm.add("description", event.what)
            alarm.add("trigger", timedelta(seconds=9 * HOUR * (not event.timed) - (lead or 0)))
            entry.add_component(alarm)
            calendar.add_component(entry)
        calendar.add_missing_timezones()
        return bytes(calendar.to_ical())

    def _lead(self, event: Event, longest: int) -> int | None:
        possible = (each for each in (longest, *_LEADS) if each <= longest)
        return next((each for each in possible if (event.at or 0) - each > time.time() + 60), None)

    def _accept(self, question: Question) -> list[Receipt]:
        chosen = [each for each in self._asked_about(question) if self._lead(each, each.lead) is not None]
        if not chosen:
            raise Refusal("这件事已经过了，或者不在日程里了，没有设提醒。")
        with self._rows.db.write():
            return [self.remind(each) for each in chosen]


def _with_verb(event: Event) -> str:
    return f"{event.what} {event.verb * (event.verb not in event.what)}".strip()


def _key(event: Event) -> str:
    return f"{OF_EVENT}{event.identity}"
