"""Reminders, todos and the brief with no model. With no number, the reminder that has just fired is meant."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from kairos.agenda import Agenda, Reminder, Todo
from kairos.agenda.rows import Notice
from kairos.errors import Refusal
from kairos.gateway.commands.registry import Deferred, Request, command
from kairos.owner.receipts import Answer, Receipt
from kairos.text.folding import fold
from kairos.when.future import LONGEST_TEXT, PUNCTUATION

_MOST_LISTED = 50
# 完成3 finishes a todo, and 完成3份报告 is one.
_CLOSING = re.compile(
    r"(?:(?P<finish>done|完成|做完)|delete|del|cancel|删除|删掉|取消)(?P<numbers>[\s\d#,、号]*)"
)
_CHANGING = re.compile(r"(?i)\s*(?:change|edit|修改|改)\s*(?=[#＃]?\d+[\s,，]|[#＃]?\d+$)")
_NEW_TEXT = re.compile(r"内容\s*[:：]\s*(.+)", re.DOTALL)
"""What follows is the new text, even if it names a time."""


@command("remind", "提醒", "提醒我", usage="时间 事情", atomic=True)
def remind(agenda: Agenda, request: Request) -> Answer | Deferred:
    """设提醒，可以重复"""
    if fold(request.text).strip() in ("", "list", "列表"):
        return reminders.run(agenda, request)
    if match := _CLOSING.fullmatch(fold(request.text).strip()):
        act = agenda.reminders.finish if match["finish"] else agenda.reminders.cancel
        return _each(act, replace(request, text=match["numbers"]), "/cancel 3")
    return agenda.reminders.add_sentence(request.text)


@command("reminders", "提醒列表", "提醒事项", "日程", usage="[哪天]")
def reminders(agenda: Agenda, request: Request) -> Answer:
    """看有哪些提醒，或者某天的安排"""
    if of_days := agenda.brief.of_days(request.text):
        return of_days
    lines = [agenda.wording.reminder(each) for each in agenda.reminders.pending()]
    return _listing(lines) or "没有提醒。可以这样设：/remind 明天下午三点 交房租"


@command("snooze", "推迟", "稍后", usage="[编号] [多久]", atomic=True)
def snooze(agenda: Agenda, request: Request) -> Answer:
    """推迟提醒，默认 10 分钟"""
    number, when = _number_and_text(request)
    return agenda.reminders.snooze(number, when)


@command("change", "改提醒", "改期", usage="编号 时间或内容", atomic=True)
def change(agenda: Agenda, request: Request) -> Answer:
    """改提醒的时间或内容"""
    number, sentence = _number_and_change(request, "/change 3 后天上午10点")
    is_todo = number in (each.id for each in agenda.todos.pending())
    if is_todo and number not in (each.id for each in agenda.reminders.current()):
        return _change_todo(agenda, number, sentence)
    if new := _NEW_TEXT.match(sentence):
        return agenda.reminders.change(number, text=new[1])
    return agenda.reminders.change_sentence(number, sentence)


@command("done", "完成", usage="[编号…]", atomic=True)
def done(agenda: Agenda, request: Request) -> Answer:
    """完成提醒或待办"""
    if not request.text.strip():
        return agenda.reminders.finish(None)
    if not request.numbers()[0]:
        found = _named(request.text, [*agenda.reminders.current(), *agenda.todos.pending()], "/done 3")
        return agenda.todos.finish(found.id) if isinstance(found, Todo) else agenda.reminders.finish(found.id)
    return _each(partial(_finish, agenda), request, "/done 3")


@command("cancel", "取消", "取消提醒", usage="[编号…]", atomic=True)
def cancel(agenda: Agenda, request: Request) -> Answer:
    """取消提醒"""
    if not request.text.strip():
        return agenda.reminders.cancel(None)
    if not request.numbers()[0]:
        return agenda.reminders.cancel(_named(request.text, agenda.reminders.current(), "/cancel 3").id)
    return _each(agenda.reminders.cancel, request, "/cancel 3")


@command(
    "todo", "todos", "待办", "待办事项", "待办列表", usage="[事情｜done/change/delete 编号]", atomic=True
)
def todo(agenda: Agenda, request: Request) -> Answer:
    """看待办，或者加一条、完成、修改、删除"""
    text = fold(request.text).strip()
    if text in ("", "list", "列表"):
        lines = [agenda.wording.todo(each) for each in agenda.todos.pending()]
        return _listing(lines) or "没有待办。可以这样加：/todo 周五 交报告"
    if match := _CLOSING.fullmatch(text):
        act = agenda.todos.finish if match["finish"] else agenda.todos.cancel
        return _each(act, replace(request, text=match["numbers"]), "/todo done 3")
    if match := _CHANGING.match(request.text):
        changing = replace(request, text=request.text[match.end() :])
        return _change_todo(agenda, *_number_and_change(changing, "/todo change 3 后天"))
    return agenda.todos.add_sentence(re.sub(r"(?i)^\s*(?:add|添加)\s+", "", request.text))


@command("brief", "简报", usage="[时间｜off]", atomic=True)
def brief(agenda: Agenda, request: Request) -> Answer | Deferred:
    """看今天的简报，或者定每天几点发"""
    text, scheduled = fold(request.text).strip(), agenda.reminders.brief()
    if not text:
        hint = "" if scheduled else "\n想每天收到，可以发：/brief 早上8点"

        def shown(today: Notice) -> Receipt:
            return Receipt("", today.text + hint, today.items, marked=False)

        if agenda.brief.has_weather():
            return Deferred(lambda: shown(agenda.brief.with_weather()))
        return shown(agenda.brief.plain())
    if text in ("off", "关", "关闭", "关掉", "取消"):
        return agenda.reminders.cancel(scheduled.id) if scheduled else "简报本来就没有开。"
    return agenda.reminders.add("", request.text, "brief")


def _named(words: str, among: Sequence[Reminder | Todo], example: str) -> Reminder | Todo:
    """The one whose text holds the words, as in /cancel 吃药."""
    wanted = re.sub("的?(?:那个|那条)?(?:提醒|闹钟|待办)$", "", fold(words[:LONGEST_TEXT]).strip(PUNCTUATION))
    found = [each for each in among if wanted and wanted in fold(each.text)]
    if len(found) != 1:
        cause = f"有 {len(found)} 个都提到“{wanted[:30]}”" if found else f"没找到“{words.strip()[:30]}”"
        raise Refusal(f"{cause}。请给出编号，例如：{example}")
    return found[0]


def _number_and_change(request: Request, example: str) -> tuple[int, str]:
    numbers, sentence = request.numbers(1)
    if not numbers or not sentence:
        raise Refusal(f"改哪一个，改成什么？例如：{example}")
    return numbers[0], sentence


def _change_todo(agenda: Agenda, number: int, sentence: str) -> Receipt:
    if new := _NEW_TEXT.match(sentence):
        return agenda.todos.change(number, text=new[1])
    return agenda.todos.change_sentence(number, sentence)


def _finish(agenda: Agenda, number: int) -> Receipt:
    """Reminders and todos are numbered apart, so one number can mean either."""
    if number not in (each.id for each in agenda.todos.pending()):
        return agenda.reminders.finish(number)
    if number in (each.id for each in agenda.reminders.current()):
        raise Refusal(
            f"提醒和待办都有 #{number}。待办请发 /todo done {number}，提醒请发 /remind done {number}。"
        )
    return agenda.todos.finish(number)


def _number_and_text(request: Request) -> tuple[int | None, str]:
    """In `10 分钟` the number is part of the time, and 5号 is a date."""
    numbers, rest = request.numbers(1)
    is_time = re.match(r"\d+(?:号| *(?:个|分|小时|天|周(?:$|后)|秒|点|min|h\b))", fold(request.text).strip())
    return (numbers[0], rest) if numbers and not is_time else (None, request.text.strip())


def _each(act: Callable[[int], Receipt], request: Request, example: str) -> list[Receipt]:
    numbers, rest = request.numbers()
    if not numbers or rest:
        raise Refusal(f"请给出编号，例如：{example}")
    return [act(number) for number in dict.fromkeys(numbers)]


def _listing(lines: Sequence[str]) -> str:
    more = [f"…还有 {len(lines) - _MOST_LISTED} 条"] if len(lines) > _MOST_LISTED else []
    return "\n".join([*lines[:_MOST_LISTED], *more])
