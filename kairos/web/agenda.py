"""Reminders and todos. Times are typed as they are said in the chat."""

from collections.abc import Callable, Mapping

from starlette.responses import Response

from kairos.agenda import Receipt
from kairos.agenda.wording import NAMES
from kairos.errors import Refusal
from kairos.web.parts import Parts
from kairos.web.rendering import page
from kairos.web.routing import Done, Fields, undoable


def show(parts: Parts, fields: Fields) -> Response:
    agenda = parts.agenda
    reminders = {each.id: each for each in agenda.reminders.just_fired() + agenda.reminders.pending()}
    return page(parts, "agenda", reminders=reminders.values(), todos=agenda.todos.pending(), names=NAMES)


def change_reminder(parts: Parts, fields: Fields) -> Done:
    reminders, text, when = parts.agenda.reminders, fields["text"], fields["when"]
    verbs = {
        "add": lambda: reminders.add_sentence(text),
        "change": lambda: reminders.change(
            number := fields.number("id"), when=when, text=_reworded(text, reminders.get(number).text)
        ),
        "snooze": lambda: reminders.snooze(fields.number("id")),
        "finish": lambda: reminders.finish(fields.number("id")),
        "cancel": lambda: reminders.cancel(fields.number("id")),
    }
    return _carry_out(parts, verbs, fields["verb"])


def change_todo(parts: Parts, fields: Fields) -> Done:
    todos, text, when = parts.agenda.todos, fields["text"], fields["when"]
    verbs = {
        "add": lambda: todos.add_sentence(text),
        "change": lambda: todos.change(
            number := fields.number("id"), due=when, text=_reworded(text, todos.get(number).text)
        ),
        "finish": lambda: todos.finish(fields.number("id")),
        "cancel": lambda: todos.cancel(fields.number("id")),
    }
    return _carry_out(parts, verbs, fields["verb"])


def _reworded(text: str, stored: str) -> str:
    """The form always sends the text back, which must not make outside text count as the owner's."""
    return "" if text == stored else text


def _carry_out(parts: Parts, verbs: Mapping[str, Callable[[], Receipt]], verb: str) -> Done:
    if verb not in verbs:
        raise Refusal("没有这个操作。请刷新后再试。")
    return undoable(parts, lambda: verbs[verb]().text)
