"""Approvals, plans and offers: each has a number, the exact action, and an expiry."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import JSON, Column, Float, Integer, Row, Table, Text, bindparam, insert, select, update

from kairos.db import Database, metadata
from kairos.errors import Refusal
from kairos.owner.outbox import Kind, Outbox, Route, State
from kairos.owner.receipts import Answer
from kairos.text.patterns import regex

DAY = 24 * 3600.0
_MARKUP = regex(r"[<*`]|!\[|\b_|^#+ ", re.MULTILINE)
_BY_A_TURN = "turn:"

questions = Table(
    "questions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("action", JSON, nullable=False),
    Column("route", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("feedback", Text, nullable=False),
    Column("answered_by", Text),
    Column("expires_at", Float, nullable=False),
)
_GET = select(questions).where(questions.c.id == bindparam("number"))


@dataclass(frozen=True)
class Question:
    id: int
    kind: str
    text: str
    action: Any
    """JSON that says exactly what a yes will do."""
    route: Route
    state: Literal["open", "yes", "no", "expired"]
    feedback: str
    answered_by: str | None
    """The key of the owner's message, which starts with its route, or of whatever else answered."""
    expires_at: float

    @property
    def answered_over(self) -> Route | None:
        return next((each for each in Route if (self.answered_by or "").startswith(f"{each}:")), None)

    @property
    def has_lapsed(self) -> bool:
        """It counts as a no, but the owner chose nothing: other words came while it was open."""
        return (self.answered_by or "").startswith(_BY_A_TURN)


class Questions:
    def __init__(self, db: Database, outbox: Outbox) -> None:
        self._db = db
        self._outbox = outbox
        self._handlers: dict[tuple[str, bool], Callable[[Question], Answer]] = {}
        self._standing: dict[str, Callable[[list[Question]], list[Question]]] = {}

    def on_yes(self, kind: str, handler: Callable[[Question], Answer]) -> None:
        """`handler` does the action and returns its receipt. After a crash it can run a second time."""
        self._handlers[kind, True] = handler
        self._handlers.setdefault((kind, False), lambda _: "好，那就不动了。")

    def on_no(self, kind: str, handler: Callable[[Question], Answer]) -> None:
        self._handlers[kind, False] = handler

    def only_while(self, kind: str, standing: Callable[[list[Question]], list[Question]]) -> None:
        """Of the open questions of this kind, `standing` leaves out those about something that is gone."""
        self._standing[kind] = standing

    def open(self, kind: str, text: str, action: Any, *, route: Route, lifetime: float = DAY) -> int:
        """Record a question that the caller words itself, with `Outbox.send(question=…)`."""
        row = {"kind": kind, "text": text, "action": action, "route": route, "state": "open", "feedback": ""}
        with self._db.write() as connection:
            added = insert(questions).values(**row, expires_at=time.time() + lifetime)
            number: int = connection.execute(added.returning(questions.c.id)).scalar_one()
        return number

    def ask(
        self,
        kind: str,
        text: str,
        action: Any,
        *,
        route: Route = Route.OWNER,
        lifetime: float = DAY,
        send_as: Kind = Kind.NOTICE,
        choices: str = "好 / 不",
        about: Sequence[int] = (),
    ) -> int:
        with self._db.write():
            number = self.open(kind, text, action, route=route, lifetime=lifetime)
            wording = _worded(number, text, choices)
            self._outbox.send(wording, route=route, kind=send_as, question=number, about=about)
        return number

    def put(self, number: int, text: str, route: Route, choices: str = "好 / 不") -> None:
        """Send one that is open, as a reply."""
        self._outbox.send(_worded(number, text, choices), route=route, kind=Kind.REPLY, question=number)

    def get(self, number: int) -> Question | None:
        with self._db.read() as connection:
            row = connection.execute(_GET, {"number": number}).first()
        return _question(row) if row else None

    def pending(self) -> list[Question]:
        unexpired = select(questions).where(questions.c.state == "open", questions.c.expires_at > time.time())
        with self._db.read() as connection:
            found = [_question(row) for row in connection.execute(unexpired.order_by(questions.c.id))]
        for kind, standing in self._standing.items():
            kept = {each.id for each in standing([each for each in found if each.kind == kind])}
            found = [each for each in found if each.kind != kind or each.id in kept]
        return found

    def resolve(self, number: int, yes: bool, *, key: str, feedback: str = "") -> Answer:
        """Record the answer and act on it. `key` names the owner's message, so that it can be replayed.

        Returns nothing for a question that a turn waits on, since the turn sends its own reply.
        """
        with self._db.write() as connection:
            question = self.get(number)
            if question is None:
                raise Refusal(f"没有第 {number} 号问题。")
            if question.state == "expired":
                raise Refusal(f"第 {number} 号问题已经过期，没有执行。")
            if question.has_lapsed:
                raise Refusal(f"第 {number} 号问题已经失效：你后来说了别的，所以没有执行。")
            if question.state != "open" and question.answered_by != key:
                raise Refusal(f"第 {number} 号问题已经回答过了。")
            question = replace(question, state="yes" if yes else "no", feedback=feedback, answered_by=key)
            answered = update(questions).values(state=question.state, feedback=feedback, answered_by=key)
            connection.execute(answered.where(questions.c.id == number))
            if question.answered_over is Route.PAGE:  # It was read there, so WeChat need not ask again.
                unsent = self._outbox.messages(State.WAITING, State.HELD)
                asking = [each.id for each in unsent if each.question == number and each.route is Route.OWNER]
                self._outbox.mark(asking, State.CONFIRMED)
        handler = self._handlers.get((question.kind, yes))
        return handler(question) if handler else ""

    def lapse(self, number: int, turn: int, words: str) -> None:
        self.resolve(number, False, key=f"{_BY_A_TURN}{turn}", feedback=words)

    def withdraw(self, number: int) -> None:
        still_open = update(questions).where(questions.c.id == number, questions.c.state == "open")
        with self._db.write() as connection:
            connection.execute(still_open.values(state="expired"))


def _worded(number: int, text: str, choices: str) -> str:
    """A yes covers exactly what was shown, so what a chat would take for markup goes in a code fence."""
    heading, _, details = text.partition("\n")
    if _MARKUP.search(details) and not details.startswith("```"):
        text = f"{heading}\n```\n{details}\n```"
    return f"{text}\n回复 {choices}（或 /yes {number}、/no {number}）"


def _question(row: Row[Any]) -> Question:
    question = Question(**{**row._asdict(), "route": Route(row.route)})
    if question.state == "open" and question.expires_at <= time.time():
        return replace(question, state="expired")
    return question
