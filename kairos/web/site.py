"""Every route of the page."""

from uuid import uuid4

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from kairos.errors import Refusal
from kairos.reading.formats import MAX_BYTES
from kairos.web import agenda, archive, bills, chat, items, memory, memos, rendering, settings, status
from kairos.web.backend import Backend
from kairos.web.error_pages import refusal
from kairos.web.routing import Changed, Fields, get_route, post_route


def site(backend: Backend) -> Starlette:
    routes = [
        get_route("/", archive.show),
        get_route("/archive/cards", archive.cards),
        get_route("/archive/news", archive.news),
        get_route("/archive/tabs", rendering.archive_tabs),
        get_route("/items/{number}", items.show),
        # Decoding takes a core and much memory, which the chat must not have to wait for.
        get_route("/items/{number}/thumbnail", items.thumbnail, at_once=2),
        get_route("/items/{number}/picture", items.picture, at_once=2),
        get_route("/items/{number}/original", items.original),
        post_route("/archive/add", items.add, upload=MAX_BYTES),
        post_route("/archive/move", items.move),
        post_route("/archive/delete", items.delete),
        post_route("/archive/restore", items.restore),
        post_route("/items/{number}/title", items.retitle),
        post_route("/items/{number}/note", items.annotate),
        post_route("/items/{number}/note/replace", items.replace_note),
        post_route("/items/{number}/note/clear", items.clear_note),
        post_route("/items/{number}/read", items.read_again),
        post_route("/archive/memo", memos.save),
        post_route("/items/{number}/text", memos.rewrite),
        get_route("/chat", chat.show),
        get_route("/chat/files/{number}", chat.file),
        post_route("/chat/say", chat.say),
        post_route("/chat/attach", chat.attach, upload=MAX_BYTES),
        post_route("/chat/questions/{number}/{verb}", chat.answer),
        post_route("/chat/seen", chat.mark_seen),
        get_route("/bills", bills.show),
        get_route("/bills/pack", bills.pack, at_once=1),
        get_route("/bills/{number}/preview", bills.preview, at_once=1),
        post_route("/bills/correct", bills.correct),
        post_route("/bills/decide", bills.decide),
        post_route("/bills/mark", bills.mark),
        post_route("/bills/company", bills.set_company),
        get_route("/memory", memory.show),
        post_route("/memory/add", memory.add),
        post_route("/memory/revise", memory.revise),
        post_route("/memory/erase", memory.erase),
        get_route("/agenda", agenda.show),
        post_route("/reminders/{verb}", agenda.change_reminder),
        post_route("/todos/{verb}", agenda.change_todo),
        get_route("/status", status.show),
        get_route("/settings", settings.show),
        post_route("/settings/pin", settings.enter_pin),
        post_route("/settings/code", settings.new_code),
        post_route("/settings/model", settings.set_model),
        post_route("/settings/model/remove", settings.remove_model),
        post_route("/settings/push", settings.set_push),
        post_route("/settings/push/test", settings.test_push),
        post_route("/settings/push/remove", settings.remove_push),
        post_route("/settings/sight/on", settings.turn_sight_on),
        post_route("/settings/sight/off", settings.turn_sight_off),
        post_route("/undo", undo),
        get_route("/static/{digest}/{name}", rendering.static),
    ]
    built = Starlette(routes=routes, exception_handlers={404: _lost})
    built.state.backend = backend
    return built


def _lost(request: Request, error: Exception) -> Response:
    return refusal(request, "没有这一页。", 404)


def undo(backend: Backend, fields: Fields) -> Changed:
    if not (entry := fields.number("entry")):
        raise Refusal("没有可以撤销的操作。")
    return Changed(backend.owner.journal.take_back(uuid4().hex, entry))
