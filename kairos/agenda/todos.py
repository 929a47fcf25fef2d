"""Todos. A due date orders them and shows in the brief; it sets no reminder."""

from dataclasses import replace
from typing import Any

from kairos.agenda.rows import Rows, State, Todo, storable, todos
from kairos.agenda.sentences.deadlines import names_coming_time
from kairos.agenda.wording import Wording
from kairos.errors import Hint, Refusal
from kairos.owner import Receipt
from kairos.when.future import ParsedTime
from kairos.when.pinning import pin_days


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

    def add(self, text: str, due: ParsedTime | None, *, foreign: bool = False) -> Receipt:
        is_undated = not due and names_coming_time(storable(text), self._wording.now())
        if not (text := self._kept(text, foreign)):
            raise Refusal("要做什么事？", hint=Hint("例如：/todo 周五 交报告", "例如：周五 交报告"))
        with self._rows.db.write():
            for each in self._rows.todos(todos.c.state == "open", todos.c.text == text):
                if each.due_at == _deadline(due)["due_at"]:
                    return self._receipt("已有", each.id)
            number = self._rows.add(todos, "新建待办", text=text, foreign=foreign, **_deadline(due))
            receipt = self._receipt("", number)
        return replace(receipt, detail=f"{receipt.detail}\n（没有设截止时间）") if is_undated else receipt

    def change(self, todo: Todo, text: str, due: ParsedTime | None, *, foreign: bool = False) -> Receipt:
        values = _deadline(due)
        if storable(text) not in ("", todo.text):
            values |= {"text": self._kept(text, foreign), "foreign": foreign}
        self._rows.set(todos, todo.id, rank=None)
        self._rows.change(todos, todo.id, "修改待办", **values)
        return self._receipt("已修改", todo.id)

    def due(self, todo: Todo) -> ParsedTime | None:
        return ParsedTime(self._wording.local(todo.due_at), todo.timed, None, "", "") if todo.due_at else None

    def finish(self, number: int) -> Receipt:
        return self._close(number, "完成", "done")

    def cancel(self, number: int) -> Receipt:
        return self._close(number, "删除", "cancelled")

    def _kept(self, text: str, foreign: bool) -> str:
        """The 明天 of an image is not counted from today."""
        return storable(text) if foreign else pin_days(storable(text), self._wording.now())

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
