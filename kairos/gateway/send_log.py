"""What was handed to a channel, and how much more the channel will take."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Float,
    Integer,
    Row,
    Table,
    Text,
    bindparam,
    delete,
    insert,
    select,
    update,
)

from kairos.db import Database, metadata
from kairos.gateway.batching import Batch, BatchEntry
from kairos.gateway.channel import Limits
from kairos.owner import Route
from kairos.owner.outbox import State

CLOCK_SKEW = 5.0
USUAL_SEND_SECONDS = 3.0

sends = Table(
    "sends",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("route", Text, nullable=False, index=True),
    Column("client_id", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("parts", JSON, nullable=False),
    Column("about", JSON, nullable=False),
    Column("question", Integer),
    Column("state", Text, nullable=False),
    Column("message_id", Text, index=True),
    Column("started_at", Float, nullable=False),
)
_ADD = insert(sends).returning(sends)
_LATEST = select(sends).where(sends.c.route == bindparam("route")).order_by(sends.c.id.desc()).limit(1)
_CHANGE = update(sends).where(sends.c.id == bindparam("send"))


@dataclass(frozen=True)
class Send:
    id: int
    client_id: str
    batch: Batch
    state: State
    started_at: float


@dataclass(frozen=True)
class Quota:
    """What the owner's latest message lets a channel send."""

    opened_at: float = 0.0
    used: int = 0
    refused: bool = False
    in_doubt: bool = False
    """The last send was refused, perhaps for what it held. One other send may show whether it was."""
    disputed: list[int] = field(default_factory=list)
    """The messages of a refused send, which are to be tried one at a time."""

    def left(self, limits: Limits) -> int | None:
        """None is no limit."""
        if self.refused or (limits.window is not None and time.time() - self.opened_at > limits.window):
            return 0
        return None if limits.sends is None else max(0, limits.sends - self.used)


class SendLog:
    """A route has one send in flight at most, and it is the latest."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def begin(self, route: Route, batch: Batch) -> Send:
        row = {"route": route, "client_id": f"kairos-{uuid.uuid4().hex}", "state": State.SENDING}
        with self._db.write() as connection:
            return _send(connection.execute(_ADD, row | asdict(batch) | {"started_at": time.time()}).one())

    def finish(self, route: Route, send: Send, state: State, message_id: str) -> None:
        with self._db.write() as connection:
            connection.execute(_CHANGE, {"send": send.id, "state": state, "message_id": message_id or None})
            quota = self.quota(route)
            gone = {part.message for part in send.batch.parts}
            disputed = [number for number in quota.disputed if number not in gone]
            self._allow(route, replace(quota, used=quota.used + 1, in_doubt=False, disputed=disputed))

    def cancel(self, send: Send) -> None:
        with self._db.write() as connection:
            connection.execute(delete(sends).where(sends.c.id == send.id))

    def in_flight(self, route: Route) -> Send | None:
        latest = self._latest(route)
        return latest if latest and latest.state is State.SENDING else None

    def find(self, message_id: str) -> Batch | None:
        with self._db.read() as connection:
            row = connection.execute(select(sends).where(sends.c.message_id == message_id)).first()
        return _send(row).batch if row else None

    def question_in_view(self, route: Route, at: float) -> int | None:
        """The question that was last on the owner's screen at that time; None if there is any doubt."""
        latest = self._latest(route)
        if latest is None or latest.started_at > at + CLOCK_SKEW or latest.state is State.UNCONFIRMED:
            return None
        is_stuck = latest.state is State.SENDING and time.time() - latest.started_at > USUAL_SEND_SECONDS
        return None if is_stuck else latest.batch.question

    def quota(self, route: Route) -> Quota:
        return Quota(**self._db.get(f"gateway.allowance.{route}", {}))

    def reopen(self, route: Route, at: float) -> None:
        self._allow(route, Quota(at))

    def shut(self, route: Route, refused: Quota) -> None:
        self._after_refusal(route, refused, replace(refused, refused=True))

    def doubt(self, route: Route, refused: Quota, disputed: Iterable[int]) -> None:
        every = [*refused.disputed, *disputed]
        self._after_refusal(route, refused, replace(refused, in_doubt=True, disputed=every))

    def _after_refusal(self, route: Route, before: Quota, after: Quota) -> None:
        """Unless the owner has written since the refused send left."""
        with self._db.write():
            if self.quota(route) == before:
                self._allow(route, after)

    def _allow(self, route: Route, quota: Quota) -> None:
        self._db.set(f"gateway.allowance.{route}", vars(quota))

    def _latest(self, route: Route) -> Send | None:
        with self._db.read() as connection:
            row = connection.execute(_LATEST, {"route": route}).first()
        return _send(row) if row else None


def _send(row: Row[Any]) -> Send:
    batch = Batch(row.text, tuple(BatchEntry(**part) for part in row.parts), tuple(row.about), row.question)
    return Send(row.id, row.client_id, batch, State(row.state), row.started_at)
