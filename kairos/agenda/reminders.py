"""What the owner does with reminders. Each change returns a receipt worded from the stored row."""

import re
import time
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from kairos.agenda.dependencies import Dependencies
from kairos.agenda.rows import IS_OPEN, Purpose, Reminder, Rows, reminders, storable, stored
from kairos.agenda.sentences.reminders import (
    ParsedSentence,
    coming,
)
from kairos.agenda.wording import NAMES, TASKS_NEED_A_MODEL, Wording
from kairos.errors import Hint, Refusal
from kairos.owner import Receipt
from kairos.when.calendars import workdays_known
from kairos.when.clocks import DAY, HOUR
from kairos.when.future import ParsedTime
from kairos.when.limits import Limits, limited
from kairos.when.pinning import pin_days
from kairos.when.repeats import Limited, OnDays, instant, rule_of

SHORTEST_REPLY_WINDOW = 11 * HOUR
_FRESH = 24 * HOUR
"""For this long after it fires, a reminder is what 好了 or 推迟 means."""
_WARNED = "agenda.warned_of_window"
_WINDOW = "（太久没和我说话，微信会拦下提醒，等你再开口才补发。这条只说一次。）"
_EXAMPLE = Hint("例如：/remind 明天下午三点 交房租", "例如：明天下午三点 交房租")


class Reminders:
    def __init__(self, rows: Rows, wording: Wording, dependencies: Dependencies) -> None:
        self._rows = rows
        self._wording = wording
        self._dependencies = dependencies

    def pending(self) -> list[Reminder]:
        """Those still to come or being worked on, soonest first."""
        waiting = reminders.c.due_at.is_not(None) | reminders.c.again_at.is_not(None)
        found = self._rows.reminders(IS_OPEN, waiting | reminders.c.heading.is_not(None))
        return sorted(found, key=lambda each: each.next_at or 0)

    def just_fired(self) -> list[Reminder]:
        """Those of the last day that the owner has neither finished nor snoozed."""
        fired = self._rows.reminders(IS_OPEN, reminders.c.kind == "remind", reminders.c.unanswered)
        return list(filter(_has_just_fired, fired))

    def current(self) -> list[Reminder]:
        """Those that the owner can act on: what has just fired, and then what is pending."""
        return list({each.id: each for each in self.just_fired() + self.pending()}.values())

    def get(self, number: int | None) -> Reminder:
        """With no number, the one that has just fired."""
        if number is None:
            if not (fresh := self.just_fired()):
                raise Refusal("刚才没有提醒响过。请带上编号", hint=Hint("，发 /reminders 可以看到。", "。"))
            return max(fresh, key=lambda each: (each.fired_at, each.id))
        if not (found := self._rows.reminders(reminders.c.id == number) if 0 < number < 2**63 else []):
            raise Refusal(f"没有 #{number} 这个提醒", hint=Hint("，发 /reminders 可以看到编号。", "。"))
        if found[0].state != "open":
            raise Refusal(f"提醒 #{number} 已经{'完成' if found[0].state == 'done' else '取消'}了。")
        return found[0]

    def add(self, parsed: ParsedSentence, kind: Purpose = "remind", *, foreign: bool = False) -> Receipt:
        with self._rows.db.write():
            if kind == "brief" and parsed.time and (brief := self.brief()):
                return self._change(brief, "修改", **_timing(parsed.time))
            return self._add(parsed, kind, foreign)

    def snooze(self, reminder: Reminder, by: timedelta | datetime) -> Receipt:
        """A length counts from the reminder's own time if it has yet to fire, and else from now."""
        waiting = waits_until(reminder)
        start = max(waiting or 0, int(time.time()))
        until = start + by.total_seconds() if isinstance(by, timedelta) else by.timestamp()
        values: dict[str, Any] = {"again_at": None} | {"again_at" if reminder.repeat else "due_at": until}
        if reminder.repeat and waiting and not reminder.again_at:
            values["due_at"] = reminder.repeat.after(waiting, self._wording.zone)
        return self._change(reminder, "推迟" if until >= start else "修改", unanswered=False, **values)

    def skip(self, reminder: Reminder, days: tuple[date, date] | None) -> Receipt:
        """A repeat leaves out what falls on these days, or else its next day."""
        repeat, zone = reminder.repeat, self._wording.zone
        if not (repeat and reminder.due_at):
            raise Refusal(f"#{reminder.id} 不是重复的提醒。不要了，就说“取消{reminder.id}号提醒”。")
        first, last = days or [self._wording.local(reminder.due_at).date()] * 2
        skipped, at = [], repeat.after(max(time.time(), instant(first, 0, zone) - 1), zone)
        while at and (day := self._wording.local(at).date()) <= last:
            skipped.append(day)
            at = repeat.after(instant(day, DAY, zone) - 1, zone)
        if not skipped:
            raise Refusal(f"#{reminder.id} 那天本来就不响。")
        repeat = limited(repeat, Limits(skipped_dates=skipped), self._wording.now())
        return self._change(reminder, "修改", repeat=stored(repeat), due_at=repeat.after(time.time(), zone))

    def finish(self, number: int | None) -> Receipt:
        """A repeat goes on, unless it was to last only until it is done."""
        with self._rows.db.write():
            reminder = self.get(number)
            if ends_when_done(reminder) or reminder.due_at is None:
                return self._close(reminder, "完成", "done")
            return self._settle(reminder, reminder.due_at, "完成提醒", "已完成")

    def cancel(self, number: int | None) -> Receipt:
        """For good. With no number it is 别催了, which leaves a nagging repeat its later occurrences."""
        with self._rows.db.write():
            reminder = self._to_silence() if number is None else self.get(number)
            if number is None and reminder.is_nagging and reminder.due_at:
                hint = Hint(f"\n以后都不要了，发 /cancel {reminder.id}")
                return replace(self._settle(reminder, reminder.due_at, "停催提醒", "这次不催了，"), hint=hint)
            return self._close(reminder, "取消", "cancelled")

    def brief(self) -> Reminder | None:
        return next((each for each in self.pending() if each.kind == "brief"), None)

    def put(self, text: str, at: float, *, key: str) -> Receipt:
        """The reminder of an event. A second one with the same `key` takes the place of the first."""
        values = {"text": storable(text), "due_at": at, "state": "open", "unanswered": False}
        with self._rows.db.write():
            if earlier := self._rows.reminders(reminders.c.key == key):
                self._rows.change(reminders, earlier[0].id, "修改提醒", **values)
            else:
                self._rows.add(reminders, "新建提醒", key=key, kind="remind", foreign=True, **values)
            return self._receipt("", *self._rows.reminders(reminders.c.key == key))

    def _to_silence(self) -> Reminder:
        insistent = [each for each in self.pending() if each.nag_every or _lasts_until_done(each)]
        rang = [each for each in insistent if each.unanswered] or self.just_fired()
        if rang:
            return max(rang, key=lambda each: (each.fired_at, each.id))
        if len(insistent) == 1:
            return insistent[0]
        raise Refusal("刚才没有提醒响过。请给出编号", hint=Hint("，例如：/cancel 3", "。"))

    def latest(self) -> Reminder:
        """The one that has just fired, or else the newest."""
        newest = max((each.id for each in self.pending() if each.kind == "remind"), default=None)
        if newest is None and not self.just_fired():
            raise Refusal("要催什么事？", hint=_EXAMPLE)
        return self.get(None if self.just_fired() else newest)

    def _add(self, parsed: ParsedSentence, kind: Purpose, foreign: bool) -> Receipt:
        reading = coming(parsed.time) if parsed.time else self._first_nag(parsed)
        if not (text := storable(parsed.subject)) and kind != "brief":
            raise Refusal("要提醒什么事？", hint=_EXAMPLE)
        if kind == "task" and self._dependencies.run_task is None:
            raise Refusal(TASKS_NEED_A_MODEL)
        text = text if foreign or reading.repeat else self._pinned(text, kind)
        if parsed.event and not _names_time(text, parsed.event):
            text += self._wording.event(parsed.event, reading.at)
        nag_every = parsed.nag_every if kind == "remind" else None
        with self._rows.db.write():
            same = (reminders.c.text == text, reminders.c.due_at == reading.at.timestamp())
            for each in self._rows.reminders(IS_OPEN, *same):
                if (each.kind, each.repeat) == (kind, reading.repeat):
                    if nag_every and nag_every != each.nag_every:
                        return self._change(each, "修改", nag_every=nag_every)
                    return _receipt_for(each, "已有", self._wording.reminder_detail(each))
            values = {
                "kind": kind,
                "text": text,
                "foreign": foreign,
                "nag_every": nag_every,
                **_timing(reading),
            }
            return self._receipt("", self.get(self._rows.add(reminders, f"新建{NAMES[kind]}", **values)))

    def _first_nag(self, parsed: ParsedSentence) -> ParsedTime:
        if not parsed.nag_every:
            raise Refusal("没看出是什么时候。", hint=_EXAMPLE)
        return ParsedTime(self._wording.local(int(time.time()) + parsed.nag_every), True, None, "", "")

    def _pinned(self, text: str, kind: Purpose) -> str:
        """In a task, such as 查今天的天气, 今天 is the day on which it runs."""
        pieces = re.split("(今[天日])", text) if kind == "task" else [text]
        now = self._wording.now()
        return "".join(each if place % 2 else pin_days(each, now) for place, each in enumerate(pieces))

    def time_of(self, reminder: Reminder) -> ParsedTime | None:
        """What a change starts from. None for one that has no time left."""
        at = reminder.due_at or (reminder.fired_for if reminder.repeat else None)
        return ParsedTime(self._wording.local(at), True, reminder.repeat, "", "") if at else None

    def change(self, reminder: Reminder, parsed: ParsedSentence, *, foreign: bool = False) -> Receipt:
        values: dict[str, Any] = {}
        if parsed.time:
            if reminder.repeat and not parsed.time.repeat:
                raise Refusal(
                    f"#{reminder.id} 是重复的。只挪这一次请用推迟；要改规则请说全，例如：每周五9点。"
                )
            values |= _timing(coming(parsed.time))
        if parsed.nag_every:
            if reminder.kind != "remind":
                raise Refusal(f"{NAMES[reminder.kind]}不能反复催。")
            values["nag_every"] = parsed.nag_every
            if not parsed.time and (_has_just_fired(reminder) or not reminder.next_at):
                values |= {"again_at": int(time.time()) + parsed.nag_every, "unanswered": True}
        if (text := storable(parsed.subject)) == reminder.text:
            values["text"] = text  # Outside text that comes back as it was does not become the owner's.
        elif text:
            repeats = parsed.time.repeat if parsed.time else reminder.repeat
            values |= {
                "text": text if foreign or repeats else self._pinned(text, reminder.kind),
                "foreign": foreign,
            }
        if not values:
            raise Refusal("要改成什么时间，或者什么内容？")
        return self._change(reminder, "修改", **values)

    def _change(self, reminder: Reminder, verb: str, **values: Any) -> Receipt:
        self._rows.change(reminders, reminder.id, verb + NAMES[reminder.kind], **values)
        return self._receipt(f"已{verb}", self.get(reminder.id))

    def _settle(self, reminder: Reminder, next_at: float, summary: str, verb: str) -> Receipt:
        """Ends this occurrence of a repeat."""
        self._rows.change(reminders, reminder.id, summary, unanswered=False, again_at=None)
        return _receipt_for(reminder, verb, reminder.text, f"（下次 {self._wording.time(next_at)}）")

    def _close(self, reminder: Reminder, verb: str, state: str) -> Receipt:
        self._rows.change(reminders, reminder.id, verb + NAMES[reminder.kind], state=state)
        return _receipt_for(reminder, f"已{verb}", reminder.text)

    def _receipt(self, verb: str, reminder: Reminder) -> Receipt:
        lines = [self._wording.reminder_detail(reminder)]
        if year := _year_of_unknown_holidays(reminder, self._wording.now().year):
            lines.append(f"（{year} 年起的放假安排还不知道，按周一到周五算）")
        is_far = reminder.repeat or (reminder.next_at or 0) - time.time() > SHORTEST_REPLY_WINDOW
        receipt = _receipt_for(reminder, verb, "\n".join(lines))
        if is_far and self._dependencies.may_be_held and not self._rows.db.get(_WARNED):
            self._rows.db.set(_WARNED, True)
            return replace(receipt, footnote=_WINDOW)
        return receipt


def ends_when_done(reminder: Reminder) -> bool:
    return reminder.repeat is None or _lasts_until_done(reminder)


def waits_until(reminder: Reminder) -> float | None:
    """Its next time, unless it has just fired."""
    return None if _has_just_fired(reminder) else reminder.next_at


def is_put_off(reminder: Reminder) -> bool:
    """It has just fired, and the owner has asked to hear it again."""
    is_fresh = reminder.kind == "remind" and time.time() - (reminder.fired_at or 0) < _FRESH
    again_at = reminder.again_at if reminder.repeat else reminder.due_at
    return is_fresh and not reminder.unanswered and again_at is not None


def _lasts_until_done(reminder: Reminder) -> bool:
    return isinstance(reminder.repeat, Limited) and reminder.repeat.until_done


def _year_of_unknown_holidays(reminder: Reminder, year: int) -> int | None:
    """The first, for a repeat that follows working days and lasts into it."""
    rule, limits = rule_of(reminder.repeat), reminder.repeat if isinstance(reminder.repeat, Limited) else None
    followed = [*([rule.days] if isinstance(rule, OnDays) else []), *(limits.skipped if limits else [])]
    if all(each.working is None for each in followed):
        return None
    while workdays_known(year):
        year += 1
    return None if limits and limits.last_day and limits.last_day.year < year else year


def _names_time(text: str, event: ParsedTime) -> bool:
    return event.timed and f"{event.at:%H:%M}" in text


def _receipt_for(reminder: Reminder, verb: str, about: str, ending: str = "") -> Receipt:
    words, detail = f"{verb}{NAMES[reminder.kind]} #{reminder.id}", (about and f"：{about}") + ending
    return Receipt("reminder", words, (reminder.id,), detail, foreign=reminder.foreign)


def _has_just_fired(reminder: Reminder) -> bool:
    return reminder.unanswered and time.time() - (reminder.fired_at or 0) < _FRESH


def _timing(reading: ParsedTime) -> dict[str, Any]:
    return {
        "repeat": stored(reading.repeat),
        "due_at": reading.at.timestamp(),
        "again_at": None,
        "unanswered": False,
    }
