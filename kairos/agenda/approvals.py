"""When a model's change to the agenda needs the owner's yes, and what of a task the owner has asked for."""

from kairos.agenda import Agenda, Purpose, Reminder
from kairos.agenda.reminders import ends_when_done
from kairos.agenda.sentences import reminders as sentences
from kairos.errors import Refusal
from kairos.text.folding import folded_in_place
from kairos.text.terms import share
from kairos.tools.owner_requests import SAME_REQUEST, as_requested, is_related, numbers_requested
from kairos.tools.registry import Call
from kairos.when.future import is_cron

_SCHEDULING = "要助理在将来某时或定期去做一件事。每项只写到时要做的事，写全，不写什么时候做"
_BEYOND_A_TASK = (
    "要助理在将来某时或定期去做、而到时做不了的事。到时只能查资料（存档、票据、日程、网页、天气）、写文件、"
    "打包票据，并发给主人自己；不能联系别人、下单付款、运行命令，也不能删除、移动或修改存档、记忆和日程"
)


def task_as_asked(call: Call, text: str) -> str:
    """Whatever a model adds to the owner's own words is left out, which spares the owner a question."""
    return as_requested(call, _SCHEDULING, text) or "；".join(
        each for each in call.requests(_SCHEDULING) if share(each, text) >= SAME_REQUEST
    )


def scheduling(agenda: Agenda, call: Call, text: str, when: str, kind: Purpose) -> str | None:
    if kind != "task":
        return None
    sentences.read_time(when, agenda.wording.now())
    if beyond := [each for each in call.requests(_BEYOND_A_TASK) if share(each, text) >= 0.5]:
        raise Refusal(f"定时任务只能查资料、写文件发给主人，做不了“{beyond[0]}”。可以改成到时提醒主人。")
    if task_as_asked(call, text):
        return None
    return f"设一个定时任务：{_in_words(agenda, when)} {text}"


def changing_a_task(agenda: Agenda, call: Call, id: int, when: str, text: str = "") -> str | None:
    if not call.tainted or (reminder := agenda.reminders.get(id)).kind != "task":
        return None
    if task_as_changed(call, reminder, text) and (not (text and when) or is_related(when, call.words)):
        return None
    old, new = agenda.wording.reminder_detail(reminder), f"{_in_words(agenda, when)} {text}".strip()
    return f"要改定时任务 #{id} 吗？\n原来：{old}\n改为：{new}"


def task_as_changed(call: Call, task: Reminder, text: str) -> str | None:
    """The reader may see the task, since the owner said or approved its every word."""
    action = (
        f"改这一个定时任务的时间或内容：#{task.id}“{task.text}”。"
        "只写一项：改后到时要做的事，没改的照抄，不写什么时候做"
    )
    return as_requested(call, action, text or task.text, task.text)


def cancelling(agenda: Agenda, call: Call, ids: list[int]) -> str | None:
    texts = {each.id: each.text for each in agenda.reminders.pending()}
    if not call.tainted or set(ids) <= numbers_requested(call, "取消一个提醒，或者说那件事已经做完了", texts):
        return None
    return "\n".join(f"取消{agenda.wording.reminder(agenda.reminders.get(each))}" for each in ids)


def finishing(agenda: Agenda, call: Call, ids: list[int]) -> str | None:
    """To finish a reminder that has yet to fire is to cancel it."""
    unfired = [
        e.id for e in map(agenda.reminders.get, ids) if e.next_at and not e.unanswered and ends_when_done(e)
    ]
    return cancelling(agenda, call, unfired) if unfired else None


def deleting(agenda: Agenda, call: Call, ids: list[int]) -> str | None:
    texts = {each.id: each.text for each in agenda.todos.pending()}
    if not call.tainted or set(ids) <= numbers_requested(call, "删除一条待办", texts):
        return None
    return "\n".join(f"删除{agenda.wording.todo(agenda.todos.get(each))}" for each in ids)


def _in_words(agenda: Agenda, when: str) -> str:
    """Other times stay as they were said: an approval holds only while its text is the same."""
    repeat = (
        sentences.read_time(when, agenda.wording.now()).repeat
        if is_cron(folded_in_place(when.strip()))
        else None
    )
    return agenda.wording.repeat(repeat) if repeat else when
