"""Tools for reminders and todos. Code reads the time, so the model passes on the owner's own words."""

from typing import Annotated, Literal

from pydantic import Field

from kairos.agenda import Agenda, Purpose
from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.tools.registry import Call, Done, Foreign, tool

When = Annotated[str, Field(description="照抄主人的说法；看不懂时改用 ISO 8601 或 cron")]
Kind = Annotated[Purpose, Field(description="task：到时由你去做 text；brief：每日简报")]


def _scheduling(agenda: Agenda, call: Call, text: str, when: str, kind: Purpose) -> str | None:
    if kind != "task" or not call.tainted:
        return None
    agenda.reminders.read_time(when)
    return f"设一个定时任务：{when} {text}"


@tool(changes="reminder", approval=_scheduling, replay="atomic")
def set_reminder(agenda: Agenda, call: Call, text: str, when: When, kind: Kind = "remind") -> Done:
    """设提醒，可重复。"""
    when = agenda.reminders.as_said(when, call.words) if kind == "remind" else when
    return _done(agenda.reminders.add(text, when, kind, foreign=_is_foreign(text, call)))


def _changing(agenda: Agenda, call: Call, action: str, id: int, when: str, text: str) -> str | None:
    if not call.tainted:
        return None
    reminder = agenda.reminders.get(id)
    # To finish a reminder that has yet to fire is to cancel it.
    if action == "cancel" or (action == "done" and reminder.next_at and not reminder.repeat):
        return f"取消{agenda.wording.reminder(reminder)}"
    if action in ("edit", "snooze") and reminder.kind == "task":
        return f"把{agenda.wording.reminder(reminder)} 改为：{when} {text}".strip()
    return None


@tool(changes="reminder", approval=_changing, replay="atomic")
def change_reminder(
    agenda: Agenda,
    call: Call,
    id: int,
    action: Literal["snooze", "done", "cancel", "edit"],
    when: str = "",
    text: str = "",
) -> Done:
    """推迟、完成、取消或修改提醒。"""
    if action == "edit":
        return _done(agenda.reminders.change(id, when=when, text=text, foreign=_is_foreign(text, call)))
    if action == "snooze":
        return _done(agenda.reminders.snooze(id, when))
    return _done(agenda.reminders.finish(id) if action == "done" else agenda.reminders.cancel(id))


def _deleting(agenda: Agenda, call: Call, action: str, id: int) -> str | None:
    return f"删除{agenda.wording.todo(agenda.todos.get(id))}" if call.tainted and action == "delete" else None


@tool(changes="todo", approval=_deleting, replay="atomic")
def todo(
    agenda: Agenda,
    call: Call,
    action: Literal["add", "done", "delete", "edit"],
    id: int = 0,
    text: str = "",
    due: str = "",
) -> Done:
    """增改待办。"""
    if action == "add":
        return _done(agenda.todos.add(text, due, foreign=_is_foreign(text, call)))
    if not id:
        raise Refusal("要给出待办的 id，list_agenda 可以查到。")
    if action == "edit":
        return _done(agenda.todos.change(id, text=text, due=due, foreign=_is_foreign(text, call)))
    return _done(agenda.todos.finish(id) if action == "done" else agenda.todos.cancel(id))


@tool()
def list_agenda(agenda: Agenda) -> str | Foreign:
    """列出提醒和待办。"""
    reminders, todos = agenda.reminders.pending(), agenda.todos.pending()
    text = "\n".join([*map(agenda.wording.reminder, reminders), *map(agenda.wording.todo, todos)])
    if any(each.foreign for each in reminders) or any(each.foreign for each in todos):
        return Foreign(text)
    return text or "没有提醒，也没有待办。"


def _is_foreign(text: str, call: Call) -> bool:
    """Text copied from an image is still outside text when it comes back next week."""
    return call.tainted and text not in f"{call.words}\n{call.all_words}"


def _done(receipt: Receipt) -> Done:
    return Done(receipt, foreign=receipt.foreign)
