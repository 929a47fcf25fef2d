"""How the queues stand, for `/status` and the page."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from kairos.archive import Archive
from kairos.db import Database
from kairos.gateway.alarms import LAST_ERROR
from kairos.gateway.channel import Link
from kairos.gateway.inbox import Inbox
from kairos.llm.providers import Fault, describe
from kairos.llm.usage import Usage
from kairos.owner import Kind, Owner, Question
from kairos.owner.outbox import OutboundMessage, State

RECENT = 7 * 24 * 3600.0


@dataclass(frozen=True)
class Status:
    link: Link | None
    """None in a process that has no WeChat channel."""
    fetching: int
    filing: int
    reading: int
    waiting: list[OutboundMessage]
    held: list[OutboundMessage]
    unconfirmed: list[OutboundMessage]
    questions: list[Question]
    last_error: tuple[float, str] | None


@dataclass
class StatusReader:
    db: Database
    inbox: Inbox
    owner: Owner
    archive: Archive
    usage: Usage
    link: Callable[[], Link | None]

    def read(self) -> Status:
        since = time.time() - RECENT
        errors = [(noted[0], noted[1])] if (noted := self.db.get(LAST_ERROR)) and noted[0] > since else []
        if failure := self.usage.last_failure(since):
            errors.append((failure[0], describe(Fault(failure[1]))))
        return Status(
            link=self.link(),
            fetching=sum(each.kind == "file" for each in self.inbox.waiting()),
            filing=self.archive.backlog(),
            reading=self.archive.unread(),
            waiting=self._messages(State.WAITING, State.SENDING),
            held=self._messages(State.HELD),
            unconfirmed=[each for each in self._messages(State.UNCONFIRMED) if each.created_at > since],
            questions=self.owner.questions.pending(),
            last_error=max(errors, default=None),
        )

    def _messages(self, *states: State) -> list[OutboundMessage]:
        return [each for each in self.owner.outbox.messages(*states) if each.kind is not Kind.ASIDE]
