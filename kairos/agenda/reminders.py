"""What the owner does with reminders. Each change returns a receipt worded from the stored row."""

import re
import time
from dataclasses import replace
from typing import Any

from kairos.agenda.dependencies import Dependencies
from kairos.agenda.rows import Purpose, Reminder, Rows, reminders, storable, stored
from kairos.agenda.wording import NAMES, Wording
from kairos.errors import Hint, Refusal
from kairos.owner import Receipt
from kairos.when.calendars import workdays_known
from kairos.when.clocks import HOUR
from kairos.when.future import ParsedTime, is_time_of_day, lacks_time_of_day, length_of, read, split
from kairos.when.repeats import OnDays
from kairos.when.resolving import USUAL_CLOCK

SHORTEST_REPLY_WINDOW = 11 * HOUR
_FRESH = 24 * HOUR
"""For this long after it fires, a reminder is what 好了 or 推迟 means."""
_PUNCTUATION = " ,，.。:：;；、!！"
_PLAIN_REQUEST = re.compile(
    "(?P<when>[^\n]+?)[ ，,]*(?:记得)?提醒我(?!.*(?:提前|连续|[每天次周]))(?P<what>[^，,。；;\n]+)。?"
)
_ROUTINE = re.compile(
    " ?(?:[上下]班|放学|下课|起床|睡觉?|[早午晚]?饭|吃完?[早午晚]?饭|出门|[到回]家)"
    "(?:[以之]?[前后]|时|的时候|路上|(?=$|记得|提醒|叫我))"
)
_EXAMPLE = Hint("例如：/remind 明天下午三点 交房租", "例如：明天下午三点 交房租")
_OPEN = reminders.c.state == "open"


class Reminders:
    def __init__(self, rows: Rows, wording: Wording, dependencies: Dependencies) -> None:
        self._rows = rows
        self._wording = wording
        self._dependencies = dependencies

    def pending(self) -> list[Reminder]:
        """Those still to come or being worked on, soonest first."""
        waiting = reminders.c.due_at.is_not(None) | reminders.c.again_at.is_not(None)
        found = self._rows.reminders(_OPEN, waiting | reminders.c.heading.is_not(None))
        return sorted(found, key=lambda each: each.next_at or 0)

    def just_fired(self) -> list[Reminder]:
        """Those of the last day that the owner has neither finished nor snoozed."""
        fired = self._rows.reminders(_OPEN, reminders.c.kind == "remind", reminders.c.unanswered)
        return list(filter(_has_just_fired, fired))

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

    def read_time(self, when: str) -> ParsedTime:
        """For a text that is a time and nothing else."""
        reading = read(when, self._wording.now())
        if reading is None or _subject(reading):
            raise Refusal(f"看不懂时间“{when[:40]}”。可以写成：明天下午3点、每周五9点、2027-01-06 15:00。")
        return _coming(reading)

    def as_said(self, when: str, words: str) -> str:
        """`when`, unless a model has worked it out from a plain 某时提醒我某事 and got the wrong day."""
        now = self._wording.now()
        if not (said := _PLAIN_REQUEST.fullmatch(words.strip())) or when in words:
            return when
        try:
            own, given = read(said["when"], now), read(when, now)
            if not own or not given or _subject(own) or own.repeat or given.repeat or read(said["what"], now):
                return when
        except Refusal:
            return when
        if is_time_of_day(said["when"]) or own.at.date() == given.at.date():
            return when
        return said["when"] if own.timed else f"{own.at:%Y-%m-%d} {given.at:%H:%M}"

    def add(self, text: str, when: str, kind: Purpose = "remind", *, foreign: bool = False) -> Receipt:
        if kind == "brief":
            return self._set_brief(when)
        return self._add(text, self.read_time(when), kind, foreign)

    def add_sentence(self, sentence: str, kind: Purpose = "remind") -> Receipt:
        """For a time and a subject in one, such as 明天下午三点 交房租."""
        if (reading := read(sentence, self._wording.now())) is None:
            raise Refusal("没看出是什么时候。", hint=_EXAMPLE)
        is_defaulted = not reading.timed and reading.at.hour * HOUR == USUAL_CLOCK.seconds
        if is_defaulted and (routine := _ROUTINE.match(reading.after)):
            raise Refusal(f"“{routine[0].strip()}”是几点？请带上再说一次。")
        return self._add(_subject(reading), _coming(reading), kind, False)

    def change(self, number: int | None, *, when: str = "", text: str = "", foreign: bool = False) -> Receipt:
        with self._rows.db.write():
            reminder = self.get(number)
            values: dict[str, Any] = {"text": storable(text), "foreign": foreign} if storable(text) else {}
            if when.strip():
                values |= self._retimed(reminder, when)
            if not values:
                raise Refusal("要改成什么时间，或者什么内容？")
            return self._change(reminder, "修改", **values)

    def change_sentence(self, number: int, sentence: str) -> Receipt:
        """A new time, a new subject, or both."""
        when, text = split(sentence)
        return self.change(number, when=when, text=text.strip(_PUNCTUATION))

    def snooze(self, number: int | None, when: str = "") -> Receipt:
        """A bare length counts from the reminder's own time if it has yet to fire, and else from now."""
        with self._rows.db.write():
            reminder = self.get(number)
            waiting = None if _has_just_fired(reminder) else reminder.next_at
            when = re.sub("^(?:推迟|延后|延迟)到?|^再(?!过)", "", when.strip(_PUNCTUATION)) or "10分钟"
            if length := length_of(when):
                until = max(waiting or 0, int(time.time())) + length.total_seconds()
            elif (reading := self.read_time(when)).repeat:
                raise Refusal("推迟只能推到某一个时间。", hint=Hint("要改重复的规则，用 /change。"))
            else:
                until = reading.at.timestamp()
            values: dict[str, Any] = {"again_at" if reminder.repeat else "due_at": until}
            if reminder.repeat and waiting and not reminder.again_at:
                values["due_at"] = reminder.repeat.after(waiting, self._wording.zone)
            return self._change(reminder, "推迟", unanswered=False, **values)

    def finish(self, number: int | None) -> Receipt:
        """A repeat goes on."""
        with self._rows.db.write():
            reminder = self.get(number)
            if reminder.repeat is None or reminder.due_at is None:
                return self._close(reminder, "完成", "done")
            self._rows.change(reminders, reminder.id, "完成提醒", unanswered=False, again_at=None)
            following = f"（下次 {self._wording.time(reminder.due_at)}）"
            return _receipt_for(reminder, "已完成", reminder.text, following)

    def cancel(self, number: int | None) -> Receipt:
        with self._rows.db.write():
            return self._close(self.get(number), "取消", "cancelled")

    def brief(self) -> Reminder | None:
        return next((each for each in self.pending() if each.kind == "brief"), None)

    def put(self, text: str, at: float, *, key: str) -> Receipt:
        """A reminder of something in an image. A second one with the same `key` is the first."""
        with self._rows.db.write():
            if not self._rows.reminders(reminders.c.key == key):
                self._rows.add(
                    reminders, "新建提醒", key=key, kind="remind", text=text, foreign=True, due_at=at
                )
            return self._receipt("", *self._rows.reminders(reminders.c.key == key))

    def _add(self, text: str, reading: ParsedTime, kind: Purpose, foreign: bool) -> Receipt:
        if not (text := storable(text)) and kind != "brief":
            raise Refusal("要提醒什么事？", hint=_EXAMPLE)
        if kind == "task" and self._dependencies.run_task is None:
            raise Refusal("定时任务需要模型，运行 kairos init 可以加一个。")
        with self._rows.db.write():
            wanted = (kind, text, reading.at.timestamp(), reading.repeat)
            for each in self.pending():
                if (each.kind, each.text, each.due_at, each.repeat) == wanted:
                    return _receipt_for(each, "已有", self._wording.reminder_detail(each))
            values = {"kind": kind, "text": text, "foreign": foreign, **_timing(reading)}
            return self._receipt("", self.get(self._rows.add(reminders, f"新建{NAMES[kind]}", **values)))

    def _set_brief(self, when: str) -> Receipt:
        reading = self.read_time(f"每天{when}" if is_time_of_day(when) else when)
        if reading.repeat is None:
            raise Refusal("简报要一个重复的时间，例如：早上8点、工作日7:30。")
        with self._rows.db.write():
            if brief := self.brief():
                return self._change(brief, "修改", **_timing(reading))
            return self._add("", reading, "brief", False)

    def _retimed(self, reminder: Reminder, when: str) -> dict[str, Any]:
        """A new time of day alone keeps the day or a repeat's days, and a new day alone keeps the time."""
        now = self._wording.now()
        if reminder.next_at and is_time_of_day(when):
            if isinstance(reminder.repeat, OnDays):
                daily = self.read_time(f"每天{when}").repeat
                assert isinstance(daily, OnDays)
                repeat = replace(reminder.repeat, clocks=daily.clocks)
                return {
                    "repeat": stored(repeat),
                    "due_at": repeat.after(now.timestamp(), now.tzinfo),
                    "again_at": None,
                }
            when = f"{self._wording.local(reminder.next_at):%Y-%m-%d} {when}"
        elif reminder.due_at and lacks_time_of_day(when) and (day := read(when, now)) and not day.timed:
            when = f"{when} {self._wording.local(reminder.due_at):%H:%M}"
        reading = self.read_time(when)
        if reminder.repeat and not reading.repeat:
            raise Refusal(f"#{reminder.id} 是重复的。只挪这一次请用推迟；要改规则请说全，例如：每周五9点。")
        return _timing(reading)

    def _change(self, reminder: Reminder, verb: str, **values: Any) -> Receipt:
        self._rows.change(reminders, reminder.id, verb + NAMES[reminder.kind], **values)
        return self._receipt(f"已{verb}", self.get(reminder.id))

    def _close(self, reminder: Reminder, verb: str, state: str) -> Receipt:
        self._rows.change(reminders, reminder.id, verb + NAMES[reminder.kind], state=state)
        return _receipt_for(reminder, f"已{verb}", reminder.text)

    def _receipt(self, verb: str, reminder: Reminder) -> Receipt:
        lines = [self._wording.reminder_detail(reminder)]
        if isinstance(reminder.repeat, OnDays) and reminder.repeat.days.working is not None:
            year = self._wording.now().year
            while workdays_known(year):
                year += 1
            lines.append(f"（{year} 年起的放假安排还不知道，按周一到周五算）")
        is_far = reminder.repeat or (reminder.next_at or 0) - time.time() > SHORTEST_REPLY_WINDOW
        if is_far and self._dependencies.reply_window and not self._dependencies.has_second_route:
            lines.append("（太久不聊，微信可能拦下提醒；设置 push.url 可走备用通道）")
        return _receipt_for(reminder, verb, "\n".join(lines))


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


def _coming(reading: ParsedTime) -> ParsedTime:
    if not reading.timed and reading.at.timestamp() <= time.time():
        raise Refusal("今天几点？")
    return reading


def _subject(reading: ParsedTime) -> str:
    """The words around the time, less 提醒我 and its like."""
    sides = (side.strip(_PUNCTUATION) for side in (reading.before, reading.after))
    asking = "^(?:请|记得|再)*(?:(?:提醒一下|提醒|叫)我(?:一下)?|提醒$)|(?:请|记得)*提醒我$"
    return " ".join(re.sub(asking, "", side).strip(_PUNCTUATION) for side in sides).strip()
