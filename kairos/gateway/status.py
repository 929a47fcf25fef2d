"""How the queues stand, for `/status` and the page."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from kairos.archive import Archive
from kairos.archive.search.looks import SightState
from kairos.db import Database
from kairos.gateway.alarms import LAST_ERROR, PUSH_FAILED, PUSH_FAILING
from kairos.gateway.channel import Link
from kairos.gateway.inbox import Inbox
from kairos.llm.client import Models
from kairos.llm.providers import Fault
from kairos.owner import Kind, Owner, Question, Route
from kairos.owner.outbox import OutboundMessage, State

RECENT = 7 * 24 * 3600.0
STUCK_AFTER = 120.0
"""Longer than receipts ever wait for one another."""
ACCEPTED_WITHOUT_PROOF = "gateway.accepted_without_proof"
"""The ids of the messages in the latest such send. Other unconfirmed ones may have failed for their words."""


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
    set_aside: list[OutboundMessage] = field(default_factory=list)
    push_is_failing: bool = False
    archive_troubles: list[str] = field(default_factory=list)
    """Files that are absent, damaged or held up. Like `problems`, these rule out saying that all is well."""
    sight: SightState = field(default_factory=lambda: SightState(False))
    accepted_without_proof: list[int] = field(default_factory=list)
    account_fault: tuple[float, Fault] | None = None

    @property
    def undelivered(self) -> list[OutboundMessage]:
        return [*self.waiting, *self.held, *self.unconfirmed, *self.set_aside]

    def may_quote(self, message: OutboundMessage) -> bool:
        """Whether WeChat took its words. If it refuses them, it refuses the status that quotes them too."""
        return message.id in self.accepted_without_proof

    @property
    def problems(self) -> list[str]:
        """What is wrong just now. Nothing may say that all is well unless this is empty."""
        problems = []
        if self.link and self.link.state != "online":
            problems.append("微信需要登录" if self.link.state == "login" else "微信没连上")
        overdue = time.time() - STUCK_AFTER
        stuck = [each for each in self.waiting if each.created_at < overdue and each.route is not Route.PUSH]
        for messages, words in (
            (stuck, "迟迟没发出去"),
            (self.held, "暂存着"),
            (self.unconfirmed, "未确认送达"),
            (self.set_aside, "发不出去，已搁置"),
        ):
            if messages:
                problems.append(f"{len(messages)} 条消息{words}")
        if self.push_is_failing:
            problems.append("备用通道发不出去")
        if self.account_fault:
            problems.append(
                "模型的 key 被拒绝了" if self.account_fault[1] is Fault.KEY else "模型的账户用不了"
            )
        return problems


@dataclass
class StatusReader:
    db: Database
    inbox: Inbox
    owner: Owner
    archive: Archive
    models: Models
    link: Callable[[], Link | None]

    def read(self) -> Status:
        since, usage = time.time() - RECENT, self.models.usage
        used = filter(None, (self.models.endpoint("model"), self.models.endpoint("vision")))
        errors = [(noted[0], noted[1])] if (noted := self.db.get(LAST_ERROR)) and noted[0] > since else []
        if failure := usage.last_failure(since):
            errors.append(failure)
        if push_failed_at := self.db.get(PUSH_FAILING):
            errors += [(push_failed_at, PUSH_FAILED)] * (push_failed_at > since)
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
            set_aside=[
                each for each in self.owner.outbox.messages(State.SET_ASIDE) if each.created_at > since
            ],
            push_is_failing=bool(push_failed_at),
            account_fault=max(
                filter(None, (usage.account_fault(e.settings.name) for e in used)), default=None
            ),
            archive_troubles=self.archive.troubles(),
            sight=self.archive.sight.state(),
            accepted_without_proof=self.db.get(ACCEPTED_WITHOUT_PROOF, []),
        )

    def _messages(self, *states: State) -> list[OutboundMessage]:
        return [each for each in self.owner.outbox.messages(*states) if each.kind is not Kind.ASIDE]
