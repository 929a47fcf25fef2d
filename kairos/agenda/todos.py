"""Todos. A due date orders them and shows in the brief; it sets no reminder."""

import re
from dataclasses import replace
from typing import Any

from kairos.agenda.reminders import unreadable
from kairos.agenda.rows import Rows, State, Todo, storable, todos
from kairos.agenda.wording import Wording
from kairos.errors import Hint, Refusal
from kairos.owner import Receipt
from kairos.when.deadlines import names_coming_time, read_deadline, split_change, split_deadline
from kairos.when.future import PUNCTUATION, ParsedTime
from kairos.when.pinning import pin_days

_DUE = "(?:的?(?:截止|到期)(?:日期?|时间)?|期限|日期|时间)"
_NO_DUE = re.compile(
    f"(?:无|没有?|不限|不设|不要|不用|取消|去掉|去除|删掉|删除|清除|清空|移除){_DUE}?了?"
    f"|把?{_DUE}(?:不要|取消|去掉|删掉|删除|清除|清空)了?|(?i:none|null|no|off|clear|-)"
)
_ASKS_FOR_REMINDER = re.compile("[ ，,前天点半分时](?:记得)?(?:提醒|催|叫)我(?![们的])")


class Todos:
    def __init__(self, rows: Rows, wording: Wording) -> None:
        self._rows = rows
        self._wording = wording

    def pending(self) -> list[Todo]:
        """In the model's order. Those it has not placed follow, by due date."""
        return self._rows.todos(todos.c.state == "open")

    def get(self, number: int) -> Todo:
        if not (found := self._rows.todos(todos.c.id == number) if 0 < number < 2**63 else []):
            raise Refusal(f"没有 #{number} 这条待办", hint=Hint("，发 /todo 可以看到编号。", "。"))
        if found[0].state != "open":
            raise Refusal(f"待办 #{number} 已经{'完成' if found[0].state == 'done' else '删除'}了。")
        return found[0]

    def add(self, text: str, due: str = "", *, foreign: bool = False) -> Receipt:
        has_due = not _NO_DUE.fullmatch(due.strip(PUNCTUATION))
        return self._add(text, self._read_due(due, None) if has_due else None, foreign)

    def add_sentence(self, sentence: str) -> Receipt:
        """For a text that may hold its due date, such as 周五前交报告."""
        text, due = split_deadline(storable(sentence), self._wording.now())
        if due and _ASKS_FOR_REMINDER.search(sentence):
            hint = Hint("要到点提醒，请用 /remind 再说一次。", "要到点提醒，请加在提醒里。")
            raise Refusal("待办到期不会响，所以还没有记。", hint=hint)
        return self._add(text, due, False)

    def change(self, number: int, *, text: str = "", due: str = "", foreign: bool = False) -> Receipt:
        """A new day keeps the hour, a new hour keeps the day, and 无 removes the due date."""
        values: dict[str, Any] = (
            {"text": self._kept(text, foreign), "foreign": foreign} if storable(text) else {}
        )
        with self._rows.db.write():
            if _NO_DUE.fullmatch(due.strip(PUNCTUATION)):
                values |= _deadline(None)
            elif reading := self._read_due(due, self.get(number)):
                values |= _deadline(reading)
            if not values:
                raise Refusal("要改成什么内容，或者什么截止时间？")
            self._rows.change(todos, self.get(number).id, "修改待办", rank=None, **values)
            return self._receipt("已修改", number)

    def change_sentence(self, number: int, sentence: str) -> Receipt:
        """A new due date, a new text, or both."""
        sentence = storable(sentence).strip(PUNCTUATION)
        if _NO_DUE.fullmatch(sentence):
            return self.change(number, due=sentence)
        due, text = split_change(sentence)
        return self.change(number, text=text, due=due)

    def finish(self, number: int) -> Receipt:
        return self._close(number, "完成", "done")

    def cancel(self, number: int) -> Receipt:
        return self._close(number, "删除", "cancelled")

    def _read_due(self, due: str, todo: Todo | None) -> ParsedTime | None:
        if not due.strip():
            return None
        old = (
            ParsedTime(self._wording.local(todo.due_at), todo.timed, None, "", "")
            if todo and todo.due_at
            else None
        )
        if not (reading := read_deadline(due, old, self._wording.now())):
            raise unreadable(due)
        return reading

    def _kept(self, text: str, foreign: bool) -> str:
        """The 明天 of an image is not counted from today."""
        return storable(text) if foreign else pin_days(storable(text), self._wording.now())

    def _add(self, text: str, due: ParsedTime | None, foreign: bool) -> Receipt:
        is_undated = not due and names_coming_time(storable(text), self._wording.now())
        if not (text := self._kept(text, foreign)):
            raise Refusal("要做什么事？", hint=Hint("例如：/todo 周五 交报告", "例如：周五 交报告"))
        with self._rows.db.write():
            for each in self.pending():
                if (each.text, each.due_at) == (text, _deadline(due)["due_at"]):
                    return self._receipt("已有", each.id)
            number = self._rows.add(todos, "新建待办", text=text, foreign=foreign, **_deadline(due))
            receipt = self._receipt("", number)
        return replace(receipt, detail=f"{receipt.detail}\n（没有设截止时间）") if is_undated else receipt

    def _close(self, number: int, verb: str, state: State) -> Receipt:
        with self._rows.db.write():
            todo = self.get(number)
            self._rows.change(todos, number, f"{verb}待办", state=state)
        return _receipt_for(todo, f"已{verb}", todo.text)

    def _receipt(self, verb: str, number: int) -> Receipt:
        todo = self.get(number)
        return _receipt_for(todo, verb, self._wording.todo_detail(todo))


def _receipt_for(todo: Todo, verb: str, about: str) -> Receipt:
    return Receipt("todo", f"{verb}待办 #{todo.id}", (todo.id,), f"：{about}", foreign=todo.foreign)


def _deadline(due: ParsedTime | None) -> dict[str, Any]:
    return {"due_at": due.at.timestamp() if due else None, "timed": bool(due and due.timed)}
