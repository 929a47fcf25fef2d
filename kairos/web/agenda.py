"""Reminders and todos. Times are typed as they are said in the chat."""

from collections.abc import Callable, Mapping

from starlette.responses import Response

from kairos.agenda.wording import NAMES
from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.web.backend import Backend
from kairos.web.rendering import page
from kairos.web.routing import Changed, Fields, undoable
from kairos.when import calendars


def show(backend: Backend, fields: Fields) -> Response:
    agenda = backend.agenda
    lists = {"reminders": agenda.reminders.current(), "todos": agenda.todos.pending()}
    return page(backend, "agenda", **lists, view=fields["view"], names=NAMES)


def change_reminder(backend: Backend, fields: Fields) -> Changed:
    reminders, text, when = backend.agenda.reminders, fields["text"], fields["when"]
    verbs = {
        "add": lambda: reminders.add_sentence(text),
        "change": lambda: reminders.change(
            number := fields.number("id"), when=when, text=_reworded(fields, reminders.get(number).text)
        ),
        "snooze": lambda: reminders.snooze(fields.number("id"), when),
        "finish": lambda: reminders.finish(fields.number("id")),
        "cancel": lambda: reminders.cancel(fields.number("id")),
    }
    return _carry_out(backend, verbs, fields["verb"])


def change_todo(backend: Backend, fields: Fields) -> Changed:
    todos, text, when = backend.agenda.todos, fields["text"], fields["when"]
    verbs = {
        "add": lambda: todos.add_sentence(text),
        "change": lambda: todos.change(
            number := fields.number("id"), due=when, text=_reworded(fields, todos.get(number).text)
        ),
        "finish": lambda: todos.finish(fields.number("id")),
        "cancel": lambda: todos.cancel(fields.number("id")),
    }
    return _carry_out(backend, verbs, fields["verb"])


def _reworded(fields: Fields, stored: str) -> str:
    """A text that comes back as it was must not make outside text count as the owner's."""
    text = fields.replacing("text", stored)
    return "" if text == stored else text


def _carry_out(backend: Backend, verbs: Mapping[str, Callable[[], Receipt]], verb: str) -> Changed:
    if verb not in verbs:
        raise Refusal("没有这个操作。请刷新后再试。")
    calendars.load()
    return undoable(backend, verbs[verb])
