"""Todos. A due date orders them and shows in the brief; it sets no reminder."""

from typing import Any

from kairos.agenda.rows import Rows, State, Todo, storable, todos
from kairos.agenda.wording import Wording
from kairos.errors import Hint, Refusal
from kairos.owner import Receipt
from kairos.when.future import ParsedTime, read

_PUNCTUATION = " ,，.。:：;；、"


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
        return self._add(text, self._read_due(due), foreign)

    def add_sentence(self, sentence: str) -> Receipt:
        """A time is the due date if it comes first or stands apart at the end: not in 订周五的票."""
        sentence = storable(sentence)
        try:
            reading = read(sentence, self._wording.now())
        except Refusal:
            # 整理上个月的发票 is a good todo, and its receipt shows that it has no due date.
            reading = None
        if reading and not reading.repeat and not reading.after.startswith("的"):
            is_last = not reading.after.strip(_PUNCTUATION)
            is_apart = not reading.before or (is_last and reading.before[-1] in _PUNCTUATION)
            if is_apart and (text := (reading.before + reading.after).strip(_PUNCTUATION)):
                return self._add(text, reading, False)
        return self._add(sentence, None, False)

    def change(self, number: int, *, text: str = "", due: str = "", foreign: bool = False) -> Receipt:
        values: dict[str, Any] = {"text": storable(text), "foreign": foreign} if storable(text) else {}
        if reading := self._read_due(due):
            values |= _deadline(reading)
        if not values:
            raise Refusal("要改成什么内容，或者什么截止时间？")
        with self._rows.db.write():
            self._rows.change(todos, self.get(number).id, "修改待办", rank=None, **values)
            return self._receipt("已修改", number)

    def finish(self, number: int) -> Receipt:
        return self._close(number, "完成", "done")

    def cancel(self, number: int) -> Receipt:
        return self._close(number, "删除", "cancelled")

    def _read_due(self, due: str) -> ParsedTime | None:
        if not due.strip():
            return None
        reading = read(due, self._wording.now())
        if reading is None or (reading.before + reading.after).strip(_PUNCTUATION):
            raise Refusal(f"看不懂时间“{due[:40]}”。可以写成：周五、明天下午3点、2027-01-06 15:00。")
        if reading.repeat:
            raise Refusal("待办不能重复，重复的事请设成提醒。")
        return reading

    def _add(self, text: str, due: ParsedTime | None, foreign: bool) -> Receipt:
        if not (text := storable(text)):
            raise Refusal("要做什么事？", hint=Hint("例如：/todo 周五 交报告", "例如：周五 交报告"))
        with self._rows.db.write():
            for each in self.pending():
                if (each.text, each.due_at) == (text, _deadline(due)["due_at"]):
                    return self._receipt("已有", each.id)
            return self._receipt(
                "", self._rows.add(todos, "新建待办", text=text, foreign=foreign, **_deadline(due))
            )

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
