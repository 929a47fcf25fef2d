"""The brief: today's events and reminders, the open todos, what was filed and what waits to be sorted."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from kairos.agenda.dependencies import Dependencies
from kairos.agenda.events import Events
from kairos.agenda.reminders import Reminders
from kairos.agenda.rows import Notice, Reminder
from kairos.agenda.todos import Todos
from kairos.agenda.wording import Wording
from kairos.archive.filing.local import UNSURE
from kairos.files import prompt
from kairos.llm.providers import ModelError
from kairos.when.clocks import DAY
from kairos.when.repeats import instant

MOST_LINES = 10


class Brief:
    def __init__(
        self, reminders: Reminders, todos: Todos, events: Events, wording: Wording, dependencies: Dependencies
    ) -> None:
        self._reminders = reminders
        self._todos = todos
        self._events = events
        self._wording = wording
        self._dependencies = dependencies

    def plain(self) -> Notice:
        """From a template."""
        now, local = self._wording.now(), self._wording.local
        today = [
            (local(each.next_at), each)
            for each in self._reminders.pending()
            if each.kind != "brief" and each.next_at and local(each.next_at).date() <= now.date()
        ]
        todos = self._todos.pending()
        filed = self._dependencies.archive.filed_between(now.timestamp() - DAY, now.timestamp())
        unsorted = self._dependencies.archive.categories().get(UNSURE, 0)
        soon = [e for e in self._events.coming() if not e.at or (local(e.at).date() - now.date()).days < 2]
        lines = [
            *_section("今明两天的日程", [self._events.line(each) for each in soon]),
            *_section("今天的提醒", [f"{at:%H:%M} #{each.id} {each.text}" for at, each in today]),
            *_section("待办", [f"#{each.id}：{self._wording.todo_detail(each)}" for each in todos]),
            *_section("这一天存档的", [f"#{each.id}【{each.category}】{each.title}" for each in filed]),
            *([f"【待整理】里还有 {unsorted} 项。"] if unsorted else []),
        ]
        foreign = (
            bool(filed or soon)
            or any(each.foreign for _, each in today)
            or any(each.foreign for each in todos)
        )
        text = "\n".join([self._wording.day(now), *(lines or ["今天没有提醒，也没有待办。"])])
        return Notice(text, foreign, tuple(each.id for each in filed[:MOST_LINES]))

    def of_days(self, days: tuple[date, date]) -> str:
        """The events, reminders and todos from one day to another."""
        wording = self._wording
        start, end = instant(days[0], 0, wording.zone), instant(days[1], DAY, wording.zone)
        listed = [each for each in self._events.between(start, end) if each.state == "open"]
        of_events = {each.id for each in map(self._events.reminder, listed) if each}
        ringing = [
            (at, each)
            for each in self._reminders.pending()
            if each.kind != "brief"
            and each.id not in of_events
            and (at := self._first_from(each, start))
            and at < end
        ]
        reminders = [
            f"{wording.time(at)} #{each.id} {each.text}{'（重复）' * bool(each.repeat)}"
            for at, each in sorted(ringing, key=lambda pair: pair[0])
        ]
        todos = self._todos.pending()
        due = [f"#{e.id}：{wording.todo_detail(e)}" for e in todos if start <= (e.due_at or 0) < end]
        events = [self._events.line(e) for e in listed]
        lines = [*_section("日程", events), *_section("提醒", reminders), *_section("到期的待办", due)] or [
            "没有提醒，也没有到期的待办。"
        ]
        others = [f"另有 {len(todos) - len(due)} 条待办，说“看看待办”可以看到。"] * (len(todos) > len(due))
        return "\n".join([" 至 ".join(map(wording.day, dict.fromkeys(days))), *lines, *others])

    def _first_from(self, reminder: Reminder, start: float) -> float | None:
        times = [reminder.due_at, reminder.again_at]
        if reminder.repeat and reminder.due_at and reminder.due_at < start:
            times.append(reminder.repeat.after(start - 1, self._wording.zone))
        return min((each for each in times if each and each >= start), default=None)

    def has_weather(self) -> bool:
        return bool(self._dependencies.weather.own_city())

    def with_weather(self) -> Notice:
        """It waits for the weather service, if the owner's city is known."""
        plain = self.plain()
        if not self.has_weather():
            return plain
        return replace(
            plain, text=f"{plain.text}\n{self._dependencies.weather.for_the_brief()}", foreign=True
        )

    def worded(self) -> Notice:
        """By the model if there is one and it answers."""
        plain, model = self.with_weather(), self._dependencies.brief_model
        if model is None:
            return plain
        try:
            return replace(plain, text=model.ask(prompt("kairos.agenda", "brief"), plain.text) or plain.text)
        except ModelError as error:
            return replace(plain, text=f"{plain.text}\n（这份没有经过模型整理：{error}）")


def _section(title: str, lines: Sequence[str]) -> list[str]:
    more = [f"…还有 {len(lines) - MOST_LINES} 项"] if len(lines) > MOST_LINES else []
    return [f"{title}：", *lines[:MOST_LINES], *more] if lines else []
