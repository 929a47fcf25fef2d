"""The background job that puts the todos in the order that the owner's instructions ask for."""

import hashlib

from loguru import logger
from pydantic import BaseModel

from kairos.agenda.rows import Rows, todos
from kairos.agenda.wording import Wording
from kairos.backoff import Backoff
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ModelError

PAUSE_AFTER_FAILURE = 600.0
MOST_ORDERED = 100
_ORDERED_BY = "agenda.ordered_by"


class _Order(BaseModel):
    order: list[int]


class Ordering:
    def __init__(self, rows: Rows, wording: Wording, model: Model) -> None:
        self._rows = rows
        self._wording = wording
        self._model = model
        self._backoff = Backoff([PAUSE_AFTER_FAILURE])

    def step(self) -> float | None:
        """Asks the model only when a todo has no place yet, or when its instructions have changed."""
        if pause := self._backoff.remaining():
            return pause
        if len(pending := self._rows.todos(todos.c.state == "open")) < 2:
            return None
        task = prompt("kairos.agenda", "ordering")
        instructions = hashlib.sha256(self._model.system_prompt(task).encode()).hexdigest()
        if self._rows.db.get(_ORDERED_BY) == instructions and all(each.rank is not None for each in pending):
            return None
        lines = [
            f"今天是{self._wording.day(self._wording.now())}",
            *map(self._wording.todo, pending[:MOST_ORDERED]),
        ]
        try:
            order = self._model.ask_json(task, "\n".join(lines), _Order).order
        except ModelError as error:
            logger.warning("the todos keep their order: {}", error.fault)
            return self._backoff.fail()
        ranked = sorted(pending, key=lambda each: order.index(each.id) if each.id in order else len(order))
        with self._rows.db.write():
            for rank, todo in enumerate(ranked):
                if todo.rank != rank:
                    self._rows.set(todos, todo.id, rank=rank)
            self._rows.db.set(_ORDERED_BY, instructions)
        return 0
