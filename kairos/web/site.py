"""Every route of the page."""

from uuid import uuid4

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from kairos.archive.reading.formats import MAX_BYTES
from kairos.errors import Refusal
from kairos.web import agenda, archive, items, memory, rendering, status
from kairos.web.notices import refusal
from kairos.web.parts import Parts
from kairos.web.routing import Done, Fields, changing, showing


def site(parts: Parts) -> Starlette:
    routes = [
        showing("/", archive.show),
        showing("/archive/cards", archive.cards),
        showing("/archive/news", archive.news),
        showing("/items/{number}", items.show),
        # Decoding takes a core and much memory, which the chat must not have to wait for.
        showing("/items/{number}/thumbnail", items.thumbnail, at_once=2),
        showing("/items/{number}/picture", items.picture, at_once=2),
        showing("/items/{number}/original", items.original),
        changing("/archive/add", items.add, upload=MAX_BYTES),
        changing("/archive/move", items.move),
        changing("/archive/delete", items.delete),
        changing("/archive/restore", items.restore),
        changing("/items/{number}/title", items.retitle),
        changing("/items/{number}/note", items.annotate),
        showing("/memory", memory.show),
        changing("/memory/add", memory.add),
        changing("/memory/revise", memory.revise),
        changing("/memory/erase", memory.erase),
        showing("/agenda", agenda.show),
        changing("/reminders/{verb}", agenda.change_reminder),
        changing("/todos/{verb}", agenda.change_todo),
        showing("/status", status.show),
        changing("/undo", undo),
        showing("/static/{digest}/{name}", rendering.static),
    ]
    built = Starlette(routes=routes, exception_handlers={404: _lost})
    built.state.parts = parts
    return built


def _lost(request: Request, error: Exception) -> Response:
    return refusal(request, "没有这一页。", 404)


def undo(parts: Parts, fields: Fields) -> Done:
    if not (entry := fields.number("entry")):
        raise Refusal("没有可以撤销的操作。")
    return Done(parts.owner.journal.undo(uuid4().hex, entry))
