"""Reminders, todos and the brief. Code reads the time, so a model passes on the owner's own words.

With no number, the reminder that has just fired is meant.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from kairos.agenda import Agenda, Purpose, Reminder, Todo, approvals, restating
from kairos.agenda.reminders import waits_until
from kairos.agenda.rows import storable
from kairos.agenda.sentences import deadlines
from kairos.agenda.sentences import reminders as sentences
from kairos.agenda.sentences.reminders import ParsedSentence
from kairos.errors import Hint, Refusal
from kairos.owner import Receipt
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.tools.arguments import Number, Numbered, Numbers, When
from kairos.tools.registry import Call, Foreign, Request, Slash, covering, tool
from kairos.tools.slash import Mismatch, Typed
from kairos.when.future import LONGEST_TEXT, PUNCTUATION, is_time_of_day

Kind = Annotated[
    Purpose, Field(description="task：到时由你做 text，只能查资料、写文件发主人；brief：每日简报")
]

_MOST_LISTED = 50
_REMIND, _TODO = "remind 提醒 提醒我", "todo todos 待办 待办事项 待办列表"
_FINISHING, _CANCELLING = "done 完成 做完", "delete del cancel 删除 删掉 取消"
_ASKS_FOR_REMINDER = regex("[ ，,前天点半分时](?:记得)?(?:提醒|催|叫)我(?![们的])")


def _only_listing(typed: Typed) -> dict[str, Any]:
    if fold(typed.text) not in ("", "list", "列表"):
        raise Mismatch
    return {}


@tool(
    model=False,
    slash=[Slash("reminders 提醒列表 提醒事项 日程", "[哪天]"), Slash(_REMIND, split=_only_listing)],
)
def list_reminders(agenda: Agenda, day: str = "") -> str:
    """看有哪些提醒，或者某天的安排"""
    if days := deadlines.days_named(day, agenda.wording.now()):
        return agenda.brief.of_days(days)
    lines = [agenda.wording.reminder(each) for each in agenda.reminders.pending()]
    return _listing([*lines, *_events(agenda)]) or "没有提醒。可以这样设：/remind 明天下午三点 交房租"


@tool(
    changes="reminder",
    approval=approvals.scheduling,
    replay="atomic",
    slash=Slash(_REMIND, "时间 事情", given={"when": "", "kind": "remind"}),
)
def set_reminder(agenda: Agenda, call: Call, text: str, when: When, kind: Kind = "remind") -> Receipt:
    """设提醒，可重复。"""
    reminders, now = agenda.reminders, agenda.wording.now()
    if kind == "brief":
        time = sentences.read_time(f"每天{when}" if is_time_of_day(when) else when, now)
        if time.repeat is None:
            raise Refusal("简报要一个重复的时间，例如：早上8点、工作日7:30。")
        return reminders.add(ParsedSentence(time, ""), kind)
    if kind == "task":
        text = text if call.approved else approvals.task_as_asked(call, text)
        parsed = ParsedSentence(sentences.read_time(when, now), text)
    elif when:
        parsed = restating.given_apart(text, when, call.words, now)
    elif (parsed := sentences.read_sentence(text, now)).nag_every and not (parsed.time or parsed.subject):
        return reminders.change(reminders.latest(), parsed)  # 催到我做完为止, of the one in hand
    return reminders.add(parsed, kind, foreign=_is_foreign(text, call))


def _number_and_delay(typed: Typed) -> dict[str, Any]:
    """In `10 分钟` the number is part of the time, and 5号 is a date."""
    if re.match(r"\d+(?:号| *(?:个|分|小时|天|周(?:$|后)|秒|点|min|h\b))", fold(typed.text)):
        return {"when": typed.text}
    numbers, rest = typed.numbers(Numbered(1))
    return {"id": numbers or None, "when": rest}


@tool(
    changes="reminder",
    model=False,
    approval=approvals.changing_a_task,
    replay="atomic",
    slash=Slash("snooze 推迟 稍后", "[编号] [多久]", split=_number_and_delay),
)
def snooze(agenda: Agenda, id: Number = 0, when: When = "") -> Receipt:
    """推迟提醒，默认 10 分钟"""
    waiting = waits_until(reminder := agenda.reminders.get(id or None))
    delay = sentences.read_delay(
        when, agenda.wording.local(waiting) if waiting else None, agenda.wording.now()
    )
    return agenda.reminders.snooze(reminder, delay)


@tool(changes="reminder", model=False, approval=approvals.changing_a_task, replay="atomic")
def edit_reminder(
    agenda: Agenda, call: Call, id: Number, when: When = "", text: str = "", *, either: str = ""
) -> Receipt:
    """`either` is a new time, a new text or both."""
    reminder = agenda.reminders.get(id)
    old = agenda.reminders.time_of(reminder)
    parsed = sentences.read_change(either or when, old, agenda.wording.now())
    if not either:
        if parsed.subject:
            raise sentences.unreadable(when)
        if reminder.kind == "remind" and text != reminder.text:
            # The dates that were written beside its words, as in 明天（1月7日）, may stay.
            own = re.sub("（[^（）]*）", lambda each: "" if each[0] in reminder.text else each[0], text)
            sentences.check_subject(storable(own), parsed.time or old)
        if reminder.kind == "task" and text and not call.approved:
            text = approvals.task_as_changed(call, reminder, text) or ""
        parsed = replace(parsed, subject=text)
    return agenda.reminders.change(reminder, parsed, foreign=_is_foreign(text, call))


@tool(changes="reminder", model=False, replay="atomic", slash=Slash("skip 跳过", "编号 [哪天]", "3 周四"))
def skip(agenda: Agenda, id: Number, day: str = "") -> Receipt:
    """重复的提醒跳过一次"""
    if not (days := deadlines.days_named(day, agenda.wording.now())) and day:
        raise sentences.unreadable(day)
    return agenda.reminders.skip(agenda.reminders.get(id), days)


@tool(
    changes="reminder",
    model=False,
    approval=approvals.finishing,
    replay="atomic",
    slash=Slash(_REMIND, "编号…", "3", verbs=_FINISHING),
)
def finish_reminders(agenda: Agenda, ids: Numbers) -> list[Receipt]:
    """完成提醒"""
    return [agenda.reminders.finish(each or None) for each in ids or [0]]


@tool(
    changes="reminder",
    model=False,
    approval=approvals.cancelling,
    replay="atomic",
    slash=Slash(_REMIND, "编号…", "3", verbs=_CANCELLING),
)
def cancel_reminders(agenda: Agenda, ids: Numbers) -> list[Receipt]:
    """取消提醒"""
    return [agenda.reminders.cancel(each or None) for each in ids or [0]]


@covering(changes="reminder", replay="atomic")
def change_reminder(
    id: Number, action: Literal["snooze", "done", "cancel", "edit"], when: str = "", text: str = ""
) -> list[Request]:
    """改提醒。done 只了结这一次（也不再催），cancel 连以后的都取消。"""
    return [
        {
            "snooze": snooze(id=id, when=when),
            "done": finish_reminders(ids=id),
            "cancel": cancel_reminders(ids=id),
            "edit": edit_reminder(id=id, when=when, text=text),
        }[action]
    ]


@tool(model=False, slash=Slash(_TODO, split=_only_listing))
def list_todos(agenda: Agenda) -> str:
    """看待办"""
    lines = [agenda.wording.todo(each) for each in agenda.todos.pending()]
    return _listing(lines) or "没有待办。可以这样加：/todo 周五 交报告"


def _new_todo(typed: Typed) -> dict[str, Any]:
    return {"text": re.sub(r"(?i)^(?:add|添加)\s+", "", typed.text)}


@tool(changes="todo", model=False, replay="atomic", slash=Slash(_TODO, "事情", split=_new_todo))
def add_todo(agenda: Agenda, call: Call, text: str = "", due: str | None = None) -> Receipt:
    """加一条待办"""
    now, foreign = agenda.wording.now(), _is_foreign(text, call)
    if due is not None:
        return agenda.todos.add(text, deadlines.read_deadline(due, None, now), foreign=foreign)
    subject, time = deadlines.split_deadline(storable(text), now)
    if time and _ASKS_FOR_REMINDER.search(text):
        hint = Hint("要到点提醒，请用 /remind 再说一次。", "要到点提醒，请加在提醒里。")
        raise Refusal("待办到期不会响，所以还没有记。", hint=hint)
    return agenda.todos.add(subject, time)


def _number_and_change(typed: Typed) -> dict[str, Any]:
    """What follows `内容：` is the new text, even if it names a time."""
    numbers, rest = typed.numbers(Numbered(1))
    if not (numbers and rest):
        raise Mismatch("改哪一个，改成什么？")
    new = re.match(r"内容\s*[:：]\s*(.+)", rest, re.DOTALL)
    return {"id": numbers, "text": new[1]} if new else {"id": numbers, "either": rest}


@tool(
    changes="todo",
    model=False,
    replay="atomic",
    slash=Slash(_TODO, "编号 时间或内容", "3 后天", "change edit 修改 改", split=_number_and_change),
)
def edit_todo(
    agenda: Agenda, call: Call, id: Number, when: str = "", text: str = "", *, either: str = ""
) -> Receipt:
    """改待办的期限或内容"""
    todo = agenda.todos.get(id)
    if either:
        when, text = deadlines.split_change(storable(either))
    if not (when.strip() or storable(text)):
        raise Refusal("要改成什么内容，或者什么截止时间？")
    due = deadlines.read_deadline(when, agenda.todos.due(todo), agenda.wording.now())
    return agenda.todos.change(todo, text, due, foreign=_is_foreign(text, call))


@tool(changes="todo", model=False, replay="atomic", slash=Slash(_TODO, "编号…", "3", _FINISHING))
def finish_todos(agenda: Agenda, ids: Numbers) -> list[Receipt]:
    """完成待办"""
    return [agenda.todos.finish(each) for each in ids]


@tool(
    changes="todo",
    model=False,
    approval=approvals.deleting,
    replay="atomic",
    slash=Slash(_TODO, "编号…", "3", _CANCELLING),
)
def delete_todos(agenda: Agenda, ids: Numbers) -> list[Receipt]:
    """删除待办"""
    return [agenda.todos.cancel(each) for each in ids]


@covering(changes="todo", replay="atomic")
def todo(
    action: Literal["add", "done", "delete", "edit"], id: int = 0, text: str = "", due: str = ""
) -> list[Request]:
    """增改待办。due 填“无”去掉期限。"""
    if not id and action != "add":
        raise Refusal("要给出待办的 id，list_agenda 可以查到。")
    return [
        {
            "add": add_todo(text=text, due=due),
            "done": finish_todos(ids=id),
            "delete": delete_todos(ids=id),
            "edit": edit_todo(id=id, when=due, text=text),
        }[action]
    ]


@covering(
    changes="reminder",
    model=False,
    slash=Slash("change 改提醒 改期", "编号 时间或内容", "3 后天上午10点", split=_number_and_change),
)
def change(agenda: Agenda, id: Number, text: str = "", either: str = "") -> list[Request]:
    """改提醒的时间或内容"""
    is_todo = _is_among(id, agenda.todos.pending()) and not _is_among(id, agenda.reminders.current())
    return [(edit_todo if is_todo else edit_reminder)(id=id, text=text, either=either)]


def _numbers_or_name(typed: Typed) -> dict[str, Any]:
    numbers, rest = typed.numbers(Numbered())
    if numbers and rest:
        raise Mismatch("请给出编号。")
    return {"ids": numbers, "name": rest}


@covering(changes="reminder", model=False, slash=Slash("done 完成", "[编号…]", "3", split=_numbers_or_name))
def done(agenda: Agenda, ids: Numbers, name: str = "") -> list[Request]:
    """完成提醒或待办"""
    reminders, todos = agenda.reminders.current(), agenda.todos.pending()
    if name:
        found = _named(name, [*reminders, *todos], "/done 3")
        return [(finish_todos if isinstance(found, Todo) else finish_reminders)(ids=found.id)]
    # Reminders and todos are numbered apart, so one number can mean either.
    if both := next((each for each in ids if _is_among(each, todos) and _is_among(each, reminders)), None):
        raise Refusal(f"提醒和待办都有 #{both}。待办请发 /todo done {both}，提醒请发 /remind done {both}。")
    chosen = [(finish_todos if _is_among(each, todos) else finish_reminders)(ids=each) for each in ids]
    return chosen or [finish_reminders(ids=[])]


@covering(
    changes="reminder",
    model=False,
    slash=Slash("cancel 取消 取消提醒", "[编号…]", "3", split=_numbers_or_name),
)
def cancel(agenda: Agenda, ids: Numbers, name: str = "") -> list[Request]:
    """取消提醒"""
    return [cancel_reminders(ids=_named(name, agenda.reminders.current(), "/cancel 3").id if name else ids)]


@tool()
def list_agenda(agenda: Agenda) -> str | Foreign:
    """列出提醒、待办和日程。"""
    reminders, todos, events = agenda.reminders.pending(), agenda.todos.pending(), _events(agenda)
    text = "\n".join([*map(agenda.wording.reminder, reminders), *map(agenda.wording.todo, todos), *events])
    if events or any(each.foreign for each in reminders) or any(each.foreign for each in todos):
        return Foreign(text)
    return text or "没有提醒，也没有待办。"


@tool(model=False, slow=True, slash="brief 简报")
def show_brief(agenda: Agenda) -> Receipt:
    """看今天的简报"""
    today = agenda.brief.with_weather()
    hint = "" if agenda.reminders.brief() else "\n想每天收到，可以发：/brief 早上8点"
    return Receipt("", today.text + hint, today.items, marked=False)


@covering(changes="reminder", model=False, slash=Slash("brief 简报", "时间｜off"))
def schedule_brief(agenda: Agenda, when: str) -> list[Request]:
    """定每天几点发简报，或者关掉"""
    if fold(when) not in ("off", "关", "关闭", "关掉", "取消"):
        return [set_reminder(text="", when=when, kind="brief")]
    if not (scheduled := agenda.reminders.brief()):
        raise Refusal("简报本来就没有开。")
    return [cancel_reminders(ids=scheduled.id)]


def _events(agenda: Agenda) -> list[str]:
    return [f"日程：{agenda.events.line(each)}" for each in agenda.events.coming()[:_MOST_LISTED]]


def _is_among(number: int, entries: Sequence[Reminder | Todo]) -> bool:
    return any(each.id == number for each in entries)


def _named(words: str, among: Sequence[Reminder | Todo], example: str) -> Reminder | Todo:
    """The one whose text holds the words, as in /cancel 吃药."""
    wanted = re.sub("的?(?:那个|那条)?(?:提醒|闹钟|待办)$", "", fold(words[:LONGEST_TEXT]).strip(PUNCTUATION))
    found = [each for each in among if wanted and wanted in fold(each.text)]
    if len(found) != 1:
        cause = f"有 {len(found)} 个都提到“{wanted[:30]}”" if found else f"没找到“{words.strip()[:30]}”"
        raise Refusal(f"{cause}。请给出编号，例如：{example}")
    return found[0]


def _listing(lines: Sequence[str]) -> str:
    more = [f"…还有 {len(lines) - _MOST_LISTED} 条"] if len(lines) > _MOST_LISTED else []
    return "\n".join([*lines[:_MOST_LISTED], *more])


def _is_foreign(text: str, call: Call) -> bool:
    """Text copied from an image is still outside text when it comes back next week."""
    return call.tainted and text not in f"{call.words}\n{call.all_words}"
