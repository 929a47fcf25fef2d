"""Every message from the owner is a row here before anything is done about it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import Column, Float, Integer, Row, Table, Text, bindparam, insert, select, update

from kairos.db import Database, metadata
from kairos.gateway.channel import Incoming
from kairos.gateway.send_log import SendLog
from kairos.owner import Route

inbox = Table(
    "inbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("route", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("attachment", Text, nullable=False),
    Column("quoted_id", Text, nullable=False),
    Column("quoted_text", Text, nullable=False),
    Column("question", Integer),
    Column("item", Integer),
    Column("state", Text, nullable=False, index=True),
    Column("sent_at", Float, nullable=False),
    Column("received_at", Float, nullable=False),
)
_ADD = insert(inbox).prefix_with("OR IGNORE")
_NEW = select(inbox).where(inbox.c.state == "new").order_by(inbox.c.id)
_BEFORE = (
    select(inbox).where(inbox.c.id < bindparam("before")).order_by(inbox.c.id.desc()).limit(bindparam("most"))
)
_FINISH = update(inbox).where(inbox.c.id == bindparam("arrival"))
_END = 2**62


@dataclass(frozen=True)
class InboundMessage:
    id: int
    key: str
    route: Route
    kind: Literal["text", "file", "unsupported", "echo"]
    text: str
    attachment: str
    quoted_id: str
    quoted_text: str
    question: int | None
    """The question that was the last thing delivered when the owner wrote this."""
    item: int | None
    """Its number in the archive."""
    state: Literal["new", "done"]
    sent_at: float
    received_at: float


class Inbox:
    def __init__(self, db: Database, sends: SendLog) -> None:
        self._db = db
        self._sends = sends
        self.last_arrival = float("-inf")
        """On the monotonic clock."""
        self.on_change: Callable[[], object] = lambda: None

    def add(self, route: Route, batch: Sequence[Incoming], echo_seconds: float) -> None:
        """Store what is new in the batch. Each message lets the channel send again."""
        self.last_arrival = time.monotonic()
        with self._db.write() as connection:
            for incoming in batch:
                row = self._row(route, incoming, echo_seconds)
                if connection.execute(_ADD, row).rowcount:
                    self._sends.reopen(route, row["received_at"])
            self._db.after_commit(self.on_change)

    def waiting(self) -> list[InboundMessage]:
        with self._db.read() as connection:
            return [_message(row) for row in connection.execute(_NEW)]

    def before(self, number: int, most: int) -> list[InboundMessage]:
        """The messages before that one, latest first."""
        with self._db.read() as connection:
            return [_message(row) for row in connection.execute(_BEFORE, {"before": number, "most": most})]

    def latest(self, route: Route, most: int) -> list[InboundMessage]:
        """Latest first."""
        # By the key, which starts with the route and has an index.
        of_route = select(inbox).where(inbox.c.key.between(f"{route}:", f"{route};"))
        with self._db.read() as connection:
            rows = connection.execute(of_route.order_by(inbox.c.id.desc()).limit(most))
            return [_message(row) for row in rows]

    def find(self, route: Route, key: str) -> InboundMessage | None:
        with self._db.read() as connection:
            row = connection.execute(select(inbox).where(inbox.c.key == f"{route}:{key}")).first()
        return _message(row) if row else None

    def finish(self, inbound: InboundMessage, item: int | None = None) -> None:
        with self._db.write() as connection:
            connection.execute(_FINISH, {"arrival": inbound.id, "state": "done", "item": item})
            if inbound.kind == "file":
                self._db.after_commit(self.on_change)

    def _row(self, route: Route, incoming: Incoming, echo_seconds: float) -> dict[str, Any]:
        last = next(iter(self.before(_END, 1)), None)
        now = time.time()
        sent_at = incoming.sent_at or now
        # A repeat of a repeat counts as new, so the owner gets through by sending it a third time.
        is_repeat = (
            last is not None
            and (last.route, last.kind, last.text) == (route, "text", incoming.text)
            and (incoming.kind, incoming.quoted_id) == ("text", last.quoted_id)
            and abs(sent_at - last.sent_at) < echo_seconds
        )
        return vars(incoming) | {
            "key": f"{route}:{incoming.key}",
            "route": route,
            "kind": "echo" if is_repeat else incoming.kind,
            "text": incoming.text.encode(errors="replace").decode(),
            "question": incoming.question or self._sends.question_in_view(route, sent_at),
            "state": "new",
            "sent_at": sent_at,
            # Times tell what was said before an image, so even those of one batch must differ.
            "received_at": last.received_at + 1e-5 if last and 0 <= last.received_at - now < 1 else now,
        }


def _message(row: Row[Any]) -> InboundMessage:
    return replace(InboundMessage(**row._asdict()), route=Route(row.route))
