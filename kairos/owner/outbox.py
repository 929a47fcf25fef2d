"""Everything that Kairos says is a row here before a channel carries it."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Integer,
    Table,
    Text,
    bindparam,
    func,
    select,
    update,
)
from sqlalchemy.dialects.sqlite import insert

from kairos.db import Database, metadata


class Route(StrEnum):
    """An answer goes back the way its message came."""

    WECHAT = "wechat"
    TERMINAL = "terminal"
    PAGE = "page"
    """The page reads the outbox itself, so its messages are delivered as soon as they are stored."""
    OWNER = "owner"
    """Not an answer to anything: WeChat under the daemon, the terminal under a lone `kairos chat`.

    The page shows these too, without taking them.
    """
    PUSH = "push"
    """The second route, for what WeChat cannot carry."""


class Kind(StrEnum):
    REPLY = "reply"
    """Answers the owner, and goes first."""
    REMINDER = "reminder"
    """Due now. Two sends are kept for these, and they take the second route while WeChat is closed."""
    RECEIPT = "receipt"
    """Reports background work. Waiting ones merge into one message."""
    NOTICE = "notice"
    """A problem or an offer."""
    ASIDE = "aside"
    """Not worth a send: it is appended to the next message."""
    PROGRESS = "progress"
    """Dropped when sends are scarce or something newer waits."""
    NAG = "nag"
    """An unanswered reminder, once more. It takes the second route too, but not the two kept sends."""


class State(StrEnum):
    WAITING = "waiting"
    HELD = "held"
    SENDING = "sending"
    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    DROPPED = "dropped"
    SET_ASIDE = "set_aside"
    """It kept failing while the channel worked. Only `/resend` tries it again."""
    DEFERRED = "deferred"
    """A file that waits for the reply of the turn that sends it."""


outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, unique=True),
    Column("route", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("file", Text),
    Column("about", JSON, nullable=False),
    Column("question", Integer),
    Column("state", Text, nullable=False, index=True),
    Column("position", Integer, nullable=False, server_default="0"),
    Column("pushed", Boolean, nullable=False),
    Column("created_at", Float, nullable=False),
)
_defers_files = ContextVar("defers_files", default=False)
_ADD = insert(outbox).prefix_with("OR IGNORE")
_IN_STATE = (
    select(outbox).where(outbox.c.state.in_(bindparam("states", expanding=True))).order_by(outbox.c.id)
)
_MARK = update(outbox).where(outbox.c.id.in_(bindparam("ids", expanding=True)))
_ON_THE_PAGE = select(outbox).where(
    (outbox.c.route == Route.PAGE) | ((outbox.c.route == Route.OWNER) & (outbox.c.kind != Kind.ASIDE)),
    outbox.c.state.not_in([State.DEFERRED, State.DROPPED]),
)


@dataclass(frozen=True)
class OutboundMessage:
    id: int
    route: Route
    kind: Kind
    text: str
    file: Path | None
    about: tuple[int, ...]
    question: int | None
    state: State
    position: int
    """How many characters of a long text have been sent."""
    pushed: bool
    created_at: float
    key: str | None = None


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._home = db.path.parent
        self.on_send: Callable[[], object] = lambda: None
        self.send_counters: dict[Route, Callable[[], int | None]] = {}
        """For each route that this process carries, what `sends_left` answers."""

    def sends_left(self, route: Route) -> int | None:
        """How many more messages can go before the owner must write again. None is no known limit."""
        return self.send_counters[route]() if route in self.send_counters else None

    @contextmanager
    def deferring_files(self) -> Iterator[None]:
        """The files that this thread sends in reply are `DEFERRED`, until someone calls `release`."""
        token = _defers_files.set(True)
        try:
            yield
        finally:
            _defers_files.reset(token)

    def send(
        self,
        text: str,
        *,
        route: Route = Route.OWNER,
        kind: Kind = Kind.NOTICE,
        key: str | None = None,
        file: Path | None = None,
        about: Sequence[int] = (),
        question: int | None = None,
    ) -> None:
        """Queue a message, inside the caller's transaction if there is one.

        A second message with the same `key` is ignored, which makes a replay harmless. With `file`, the
        file is sent and `text` only names it, should that fail; it must stay in place until then. `about`
        lists the archive numbers that the owner means by quoting this message.
        """
        if file and file.is_relative_to(self._home):
            file = file.relative_to(self._home)
        is_deferred = file and kind is Kind.REPLY and _defers_files.get()
        row = {
            "key": key,
            "route": route,
            "kind": kind,
            "text": text,
            "file": file.as_posix() if file else None,
            "about": list(about),
            "question": question,
            "state": State.DEFERRED if is_deferred else _released(route),
            "pushed": False,
            "created_at": time.time(),
        }
        with self._db.write() as connection:
            connection.execute(_ADD, row)
            self._db.after_commit(self.on_send)

    def messages(self, *states: State) -> list[OutboundMessage]:
        with self._db.read() as connection:
            return [self._message(row) for row in connection.execute(_IN_STATE, {"states": states})]

    def erase_copies(self, items: Sequence[int], spool: Path) -> None:
        """Those that were made to send these items, alone or in a zip."""
        about = func.json_each(outbox.c.about).table_valued("value")
        is_copy = outbox.c.file.startswith(f"{spool.relative_to(self._home).as_posix()}/", autoescape=True)
        copies = select(outbox.c.file).where(is_copy, select(about).where(about.c.value.in_(items)).exists())
        with self._db.read() as connection:
            for file in connection.scalars(copies).all():
                (self._home / file).unlink(missing_ok=True)

    def for_the_page(self, most: int) -> list[OutboundMessage]:
        """Latest first."""
        with self._db.read() as connection:
            rows = connection.execute(_ON_THE_PAGE.order_by(outbox.c.id.desc()).limit(most))
            return [self._message(row) for row in rows]

    def on_the_page(self, number: int) -> OutboundMessage | None:
        with self._db.read() as connection:
            row = connection.execute(_ON_THE_PAGE.where(outbox.c.id == number)).first()
        return self._message(row) if row else None

    def release(self, deferred: Iterable[OutboundMessage]) -> None:
        for message in deferred:
            self.mark([message.id], _released(message.route))

    def mark(self, ids: Iterable[int], state: State) -> None:
        with self._db.write() as connection:
            connection.execute(_MARK, {"ids": list(ids), "state": state})

    def mark_up_to(self, number: int, position: int) -> None:
        """Part of a long text has been sent, and the rest waits."""
        with self._db.write() as connection:
            connection.execute(_MARK, {"ids": [number], "state": State.WAITING, "position": position})

    def reword(self, number: int, text: str) -> None:
        """Replace what is still to be sent of a message."""
        with self._db.write() as connection:
            connection.execute(_MARK, {"ids": [number], "text": text, "position": 0})

    def send_again(self, since: float) -> int:
        """Queue the unconfirmed and set-aside messages once more. Returns how many there were."""
        is_owed = outbox.c.state.in_([State.UNCONFIRMED, State.SET_ASIDE])
        doubtful = update(outbox).where(is_owed, outbox.c.created_at >= since)
        with self._db.write() as connection:
            self._db.after_commit(self.on_send)
            return connection.execute(doubtful.values(state=State.HELD, position=0)).rowcount

    def mark_pushed(self, ids: Iterable[int]) -> None:
        with self._db.write() as connection:
            connection.execute(_MARK, {"ids": list(ids), "pushed": True})

    def _message(self, row: Sequence[Any]) -> OutboundMessage:
        """By position, which is several times as fast: delivery reads all that wait before each send."""
        number, key, route, kind, text, file, about, question, state, position, pushed, created_at = row
        content = Route(route), Kind(kind), text, self._home / file if file else None, tuple(about), question
        return OutboundMessage(number, *content, State(state), position, pushed, created_at, key)


def _released(route: Route) -> State:
    return State.CONFIRMED if route is Route.PAGE else State.WAITING
