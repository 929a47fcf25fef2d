"""Reminders and todos. Times are typed as they are said in the chat."""

from starlette.responses import Response

from kairos.agenda.wording import NAMES
from kairos.web.backend import Backend
from kairos.web.rendering import page


def show(backend: Backend, view: str = "") -> Response:
    agenda = backend.agenda
    lists = {"reminders": agenda.reminders.current(), "todos": agenda.todos.pending()}
    return page(backend, "agenda", **lists, events=agenda.events.coming(), view=view, names=NAMES)
