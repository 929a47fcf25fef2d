"""Writing and editing memos."""

from uuid import uuid4

from kairos.web.backend import Backend
from kairos.web.routing import Changed, Fields, undoable


def save(backend: Backend, fields: Fields) -> Changed:
    return undoable(backend, lambda: backend.archive.memos.save(fields["text"], key=uuid4().hex))


def rewrite(backend: Backend, fields: Fields) -> Changed:
    archive, number = backend.archive, fields.number("number")
    text = fields.replacing("text", archive.text(number))
    return undoable(backend, lambda: archive.memos.rewrite(number, text))
