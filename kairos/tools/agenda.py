"""Tools for reminders and todos. Code reads the time, so the model passes on the owner's own words."""

from typing import Annotated, Literal

from pydantic import Field

from kairos.agenda import Agenda, Purpose
from kairos.agenda.reminders import ends_when_done
from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.tools.owner_requests import numbers_requested
from kairos.tools.registry import Call, Done, Foreign, tool
from kairos.when.future import folded_in_place, is_cron

When = Annotated[
    str, Field(description="照抄主人的说法，连同提前、起止、催到…为止；看不懂再用 ISO 8601 或 cron")
]
Kind = Annotated[Purpose, Field(description="task：到时由你去做 text；brief：每日简报")]


def _scheduling(agenda: Agenda, call: Call, text: str, when: str, kind: Purpose) -> str | None:
    if kind != "task" or not call.tainted:
        return None
    agenda.reminders.read_time(when)
    return f"设一个定时任务：{_in_words(agenda, when)} {text}"


def _in_words(agenda: Agenda, when: str) -> str:
    """Other times stay as they were said: an approval holds only while its text is the same."""
    repeat = agenda.reminders.read_time(when).repeat if is_cron(folded_in_place(when.strip())) else None
    return agenda.wording.repeat(repeat) if repeat else when


@tool(changes="reminder", approval=_scheduling, replay="atomic")
def set_reminder(agenda: Agenda, call: Call, text: str, when: When, kind: Kind = "remind") -> Done:
    """设提醒，可重复。"""
    when = agenda.reminders.as_said(when, call.words) if kind == "remind" else when
    return _done(agenda.reminders.add(text, when, kind, foreign=_is_foreign(text, call), words=call.words))


def _changing(agenda: Agenda, call: Call, action: str, id: int, when: str, text: str) -> str | None:
    if not call.tainted:
        return None
    reminder = agenda.reminders.get(id)
    # To finish a reminder that has yet to fire is to cancel it.
    is_unfired = reminder.next_at and not reminder.unanswered
    if action == "cancel" or (action == "done" and is_unfired and ends_when_done(reminder)):
        texts = {each.id: each.text for each in agenda.reminders.pending()}
        if id in numbers_requested(call, "取消一个提醒，或者说那件事已经做完了", texts):
            return None
        return f"取消{agenda.wording.reminder(reminder)}"
    if action in ("edit", "snooze") and reminder.kind == "task":
        return f"把{agenda.wording.reminder(reminder)} 改为：{_in_words(agenda, when)} {text}".strip()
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
    """改提醒。done 只了结这一次（也不再催），cancel 连以后的都取消。"""
    if action == "edit":
        return _done(agenda.reminders.change(id, when=when, text=text, foreign=_is_foreign(text, call)))
    if action == "snooze":
        return _done(agenda.reminders.snooze(id, when))
    return _done(agenda.reminders.finish(id) if action == "done" else agenda.reminders.cancel(id))


def _deleting(agenda: Agenda, call: Call, action: str, id: int) -> str | None:
    if not call.tainted or action != "delete":
        return None
    texts = {each.id: each.text for each in agenda.todos.pending()}
    if id in numbers_requested(call, "删除一条待办", texts):
        return None
    return f"删除{agenda.wording.todo(agenda.todos.get(id))}"


@tool(changes="todo", approval=_deleting, replay="atomic")
def todo(
    agenda: Agenda,
    call: Call,
    action: Literal["add", "done", "delete", "edit"],
    id: int = 0,
    text: str = "",
    due: str = "",
) -> Done:
    """增改待办。due 填“无”去掉期限。"""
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
