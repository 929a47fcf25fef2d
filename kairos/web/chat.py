"""The conversation: its messages, their files, and what the owner sends."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field
from starlette.responses import FileResponse, Response

from kairos.archive import Item
from kairos.errors import Refusal
from kairos.gateway.inbox import InboundMessage
from kairos.gateway.page_chat import is_owed, time_of
from kairos.owner import Kind, Question, Receipt
from kairos.owner.outbox import OutboundMessage
from kairos.reading.formats import MAX_BYTES
from kairos.tools.arguments import Number
from kairos.web.backend import Backend
from kairos.web.items import INERT, SHOWN_AS_IT_IS, Milliseconds
from kairos.web.rendering import page

PAGE = 50
MOST_SHOWN = 2000
EXAMPLES_UNTIL = 3
"""Those not yet tried are offered until the owner has sent this many messages."""
# The conversation itself shows what came of it.
_TAKEN = Receipt("", "", marked=False)
Key = Annotated[str, Field(pattern="^[0-9a-f]{16,64}$")]


@dataclass(frozen=True)
class Attachment:
    name: str
    is_picture: bool
    size: int | None
    """None once the copy is gone."""


@dataclass(frozen=True)
class Bubble:
    id: str
    at: float
    text: str
    item: Item | None = None
    """What the owner's file became."""
    sent: OutboundMessage | None = None
    """None for a message of the owner's."""
    attachment: Attachment | None = None
    question: Question | None = None
    is_owed: bool = False


def show(backend: Backend, last: Number = PAGE) -> Response:
    chat = backend.chat
    most = min(max(last, 1), MOST_SHOWN)
    # Read first: an answer that comes in between is then fetched by the next quick round.
    is_working = chat.is_working()
    messages = chat.history(most + 1)
    bubbles = [
        _from_owner(backend, each) if isinstance(each, InboundMessage) else _from_kairos(backend, each)
        for each in messages[-most:]
    ]
    has_earlier, written = len(messages) > most, chat.written(EXAMPLES_UNTIL)
    return page(
        backend,
        "chat",
        bubbles=bubbles,
        earlier=most + PAGE if has_earlier and most < MOST_SHOWN else None,
        first_messages=written if len(written) < EXAMPLES_UNTIL else None,
        is_working=is_working,
        largest=MAX_BYTES,
    )


def file(backend: Backend, id: Number) -> Response:
    if not (path := backend.chat.file(id)):
        raise Refusal("这个文件只留一周，已经不在了。再要一次就行。")
    media_type = SHOWN_AS_IT_IS.get(path.suffix.lower(), "application/octet-stream")
    return FileResponse(path, headers=INERT, media_type=media_type, filename=path.name)


def say(backend: Backend, key: Key, text: str = "", question: Number | None = None) -> Receipt:
    backend.chat.say(key, text.replace("\r\n", "\n"), question)
    return _TAKEN


def attach(
    backend: Backend, key: Key, upload: bytes, name: str = "", modified: Milliseconds = None
) -> Receipt:
    backend.chat.attach(key, name, upload, modified)
    return _TAKEN


def answer(backend: Backend, id: Number, verb: Literal["yes", "no"]) -> Receipt:
    backend.chat.answer(id, verb == "yes")
    return _TAKEN


def mark_seen(backend: Backend, number: Number) -> Receipt:
    backend.chat.mark_seen(number)
    return _TAKEN


def _from_owner(backend: Backend, message: InboundMessage) -> Bubble:
    item = None
    if message.kind == "file" and message.item:
        with suppress(Refusal):  # erased from the trash
            item = backend.archive.get(message.item)
    return Bubble(message.key, time_of(message), message.text, item)


def _from_kairos(backend: Backend, message: OutboundMessage) -> Bubble:
    question = backend.owner.questions.get(message.question) if message.question else None
    # Buttons take the place of the line on how to answer. A receipt holds more than its question.
    text = question.text if question and message.kind is not Kind.RECEIPT else message.text
    attachment = None
    if path := message.file:
        size = path.stat().st_size if path.is_file() else None
        attachment = Attachment(path.name, path.suffix.lower() in SHOWN_AS_IT_IS, size)
    number = f"said:{message.id}"
    return Bubble(number, time_of(message), text, None, message, attachment, question, is_owed(message))
