"""Every route of the page."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from kairos.agenda import actions as planning
from kairos.archive import actions as editing
from kairos.bills import actions as billing
from kairos.facts.actions import close_events, correct_fact
from kairos.memory import actions as remembering
from kairos.reading.formats import MAX_BYTES
from kairos.tools.undo import undo
from kairos.web import agenda, archive, bills, chat, items, memory, rendering, settings, status
from kairos.web.backend import Backend
from kairos.web.error_pages import refusal
from kairos.web.routing import action_route, get_route, post_route


def site(backend: Backend) -> Starlette:
    routes = [
        get_route("/", archive.show),
        get_route("/archive/cards", archive.cards),
        get_route("/archive/news", archive.news),
        get_route("/items/{id}", items.show),
        # Decoding takes a core and much memory, which the chat must not have to wait for.
        get_route("/items/{id}/thumbnail", items.thumbnail, at_once=2),
        get_route("/items/{id}/picture", items.picture, at_once=2),
        get_route("/items/{id}/original", items.original),
        post_route("/archive/add", items.add, upload=MAX_BYTES),
        post_route("/archive/move", items.move),
        post_route("/archive/delete", items.delete),
        post_route("/archive/restore", items.restore),
        action_route("/items/{id}/title", editing.retitle),
        action_route("/items/{id}/note", editing.annotate),
        action_route("/items/{id}/note/replace", editing.replace_note),
        action_route("/items/{id}/note/clear", editing.replace_note, note=""),
        action_route("/items/{id}/read", editing.read_again),
        action_route("/archive/memo", editing.add_memo),
        action_route("/items/{id}/text", editing.edit_memo),
        action_route("/items/{id}/fact", correct_fact),
        get_route("/chat", chat.show),
        get_route("/chat/files/{id}", chat.file),
        post_route("/chat/say", chat.say),
        post_route("/chat/attach", chat.attach, upload=MAX_BYTES),
        post_route("/chat/questions/{id}/{verb}", chat.answer),
        post_route("/chat/seen", chat.mark_seen),
        get_route("/bills", bills.show),
        get_route("/bills/pack", bills.pack, at_once=1),
        get_route("/bills/{id}/preview", bills.preview, at_once=1),
        action_route("/bills/correct", billing.correct_bill),
        action_route("/bills/decide", billing.correct_bill),
        action_route("/bills/apart", billing.correct_bill, decision="单独算"),
        action_route("/bills/mark", billing.mark_reimbursed),
        action_route("/bills/unmark", billing.unmark_reimbursed),
        action_route("/bills/spent", billing.add_expense),
        action_route("/claims/start", billing.start_claim),
        action_route("/claims/add", billing.add_to_claim),
        action_route("/claims/leave", billing.leave_out),
        bills.filter_route("/claims/rename", billing.rename_claim),
        bills.filter_route("/claims/hand-in", billing.hand_in),
        bills.filter_route("/claims/paid", billing.mark_reimbursed),
        bills.filter_route("/claims/reopen", billing.unmark_reimbursed),
        action_route("/bills/company", billing.set_company),
        get_route("/memory", memory.show),
        action_route("/memory/add", remembering.add_line),
        action_route("/memory/revise", remembering.revise_line),
        action_route("/memory/erase", remembering.erase_line),
        get_route("/agenda", agenda.show),
        action_route("/reminders/add", planning.set_reminder, when=""),
        action_route("/reminders/change", planning.edit_reminder),
        action_route("/reminders/snooze", planning.snooze),
        action_route("/reminders/finish", planning.finish_reminders),
        action_route("/reminders/cancel", planning.cancel_reminders),
        action_route("/events/close", close_events),
        action_route("/todos/add", planning.add_todo),
        action_route("/todos/change", planning.edit_todo),
        action_route("/todos/finish", planning.finish_todos),
        action_route("/todos/cancel", planning.delete_todos),
        get_route("/status", status.show),
        get_route("/settings", settings.show),
        post_route("/settings/pin", settings.enter_pin),
        post_route("/settings/code", settings.new_code),
        post_route("/settings/logout", settings.log_out),
        post_route("/settings/model", settings.set_model),
        post_route("/settings/model/cancel", settings.cancel_trial),
        post_route("/settings/model/remove", settings.remove_model),
        post_route("/settings/push", settings.set_push),
        post_route("/settings/push/test", settings.test_push),
        post_route("/settings/push/remove", settings.remove_push),
        post_route("/settings/backup", settings.set_backup_folder),
        post_route("/settings/backup/remove", settings.remove_backup_folder),
        post_route("/settings/timezone", settings.set_timezone),
        post_route("/settings/sight/on", settings.turn_sight_on),
        post_route("/settings/sight/off", settings.turn_sight_off),
        action_route("/undo", undo),
        get_route("/static/{digest}/{name}", rendering.static),
    ]
    built = Starlette(routes=routes, exception_handlers={404: _lost})
    built.state.backend = backend
    return built


def _lost(request: Request, error: Exception) -> Response:
    return refusal(request, "没有这一页。", 404)
