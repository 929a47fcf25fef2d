"""The conversation on the owner's page.

It needs no `Channel` and no worker: a request writes its row in the inbox, and the page reads both boxes.
"""

import time
from dataclasses import dataclass
from pathlib import Path

from kairos.agent import Conversation
from kairos.archive import Archive
from kairos.db import Database
from kairos.errors import Refusal
from kairos.gateway.channel import Incoming
from kairos.gateway.downloads import finish_file
from kairos.gateway.inbox import InboundMessage, Inbox
from kairos.gateway.router import refuse_if_too_long
from kairos.owner import Owner, Route
from kairos.owner.outbox import OutboundMessage, State

_SEEN = "gateway.seen_on_page"


@dataclass
class PageChat:
    """Each message has a `key` that the browser made up, so one that is sent again is stored once."""

    _db: Database
    _inbox: Inbox
    _owner: Owner
    _archive: Archive
    _conversation: Conversation

    def say(self, key: str, text: str, question: int | None) -> None:
        """`question` is the one that was last on the screen, which a bare yes answers."""
        if not text.strip():
            raise Refusal("还没有写内容。")
        refuse_if_too_long(text)
        self._inbox.add(Route.PAGE, [Incoming(key, "text", text, question=question)], 0)

    def attach(self, key: str, name: str, data: bytes, modified_at: float | None) -> None:
        """The archive goes first: if it refuses the file, or Kairos stops, no row is left to wait for it."""
        now = time.time()
        item = self._archive.intake.take_file(
            data, name, key=f"{Route.PAGE}:{key}", route=Route.PAGE, received_at=now, modified_at=modified_at
        )
        with self._db.write():
            self._inbox.add(Route.PAGE, [Incoming(key, "file", name, sent_at=now)], 0)
            if (inbound := self._inbox.find(Route.PAGE, key)) and inbound.state == "new":
                finish_file(inbound, item, self._inbox, self._owner.log)

    def answer(self, number: int, yes: bool) -> None:
        """A button is `/yes N` or `/no N`. Both have one key, so a question takes only one press."""
        key, text = _button_key(number), f"/{'yes' if yes else 'no'} {number}"
        with self._db.write():
            if (pressed := self._inbox.find(Route.PAGE, key)) and pressed.text == text:
                return
            question = self._owner.questions.get(number)
            if pressed or question is None or question.state != "open":
                raise Refusal("这个问题已经回答过，或者过期了。这一下没有生效。")
            self._inbox.add(Route.PAGE, [Incoming(key, "text", text, question=number)], 0)

    def history(self, most: int) -> list[InboundMessage | OutboundMessage]:
        """The latest messages, oldest first. A press of a button is not one: its question shows the answer.

        What answers nothing, such as a reminder, is shown here and stays in the outbox for WeChat.
        """
        written = [each for each in self.written(most) if not _is_press(each)]
        both: list[InboundMessage | OutboundMessage] = [*written, *self._owner.outbox.for_the_page(most)]
        return sorted(both, key=lambda each: (time_of(each), each.id))[-most:]

    def file(self, number: int) -> Path | None:
        """The copy that a message on the page carries, until the week's sweep takes it."""
        message = self._owner.outbox.on_the_page(number)
        return message.file if message and message.file and message.file.is_file() else None

    def written(self, most: int) -> list[InboundMessage]:
        """What the owner sent here, latest first."""
        return self._inbox.latest(Route.PAGE, most)

    def has_unseen(self) -> bool:
        """Whether the latest message has been seen neither here nor in WeChat."""
        return any(
            each.id > self._db.get(_SEEN, 0) and (each.route is Route.PAGE or is_owed(each))
            for each in self._owner.outbox.for_the_page(1)
        )

    def mark_seen(self, number: int) -> None:
        self._db.set(_SEEN, number)

    def is_working(self) -> bool:
        """Whether an answer to something that was sent here is on its way."""
        return (
            any(each.route is Route.PAGE for each in self._inbox.waiting())
            or self._conversation.working_for() is Route.PAGE
            or self._is_filing()
        )

    def _is_filing(self) -> bool:
        return any(each.item for each in self.written(1)) and self._archive.backlog() > 0


def time_of(message: InboundMessage | OutboundMessage) -> float:
    return message.sent_at if isinstance(message, InboundMessage) else message.created_at


def is_owed(message: OutboundMessage) -> bool:
    """Whether it has yet to reach the phone."""
    return message.state is not State.CONFIRMED


def _button_key(number: int) -> str:
    return f"button.{number}"


def _is_press(inbound: InboundMessage) -> bool:
    return inbound.question is not None and inbound.key == f"{Route.PAGE}:{_button_key(inbound.question)}"
