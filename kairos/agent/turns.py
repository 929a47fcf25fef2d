"""A turn runs from the owner's words to the reply. Its row is the checkpoint for a restart."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Integer,
    Row,
    Table,
    Text,
    bindparam,
    func,
    insert,
    select,
    update,
)

from kairos.db import Database, metadata
from kairos.owner import Route

State = Literal["open", "set_aside", "resumed", "done", "stopped"]
_SOURCES: dict[State, list[State]] = {
    "set_aside": ["open"],
    "resumed": ["set_aside"],
    "open": ["resumed"],
    "done": ["open"],
    "stopped": ["open", "set_aside", "resumed"],
}
"""The states from which each can be reached."""

turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("state", Text, nullable=False, index=True),
    Column("routes", JSON, nullable=False),
    Column("halt", Text),
    Column("question", Integer),
    Column("plan", JSON),
    Column("corrections", Integer, nullable=False, default=0),
    Column("reviews", Integer, nullable=False, default=0),
    Column("heard_at", Float, nullable=False),
    Column("ended_at", Float),
    Column("warned", Boolean, nullable=False, server_default="0"),
)
_BEGIN = insert(turns).returning(turns)
_IN_STATE = select(turns).where(turns.c.state == bindparam("wanted")).order_by(turns.c.id)
_CHANGE = update(turns).where(turns.c.id == bindparam("turn"))
_MOVE = _CHANGE.where(turns.c.state.in_(bindparam("sources", expanding=True)))


@dataclass(frozen=True)
class Plan:
    goal: str
    stage: Literal["wanted", "proposed", "running"] = "wanted"
    steps: tuple[str, ...] = ()
    at: int = 0
    """The index of the step in hand."""
    shown: bool = False
    """Whether the owner must see it first. Once it runs, that means it was confirmed."""
    feedback: str = ""
    began_after: int = 0
    """The last entry of the transcript before it began. Later words interrupt it."""

    def listing(self, start: int = 0) -> str:
        return "\n".join(f"{n}. {step}" for n, step in enumerate(self.steps, 1) if n > start)


@dataclass(frozen=True)
class Turn:
    id: int
    state: State
    """A turn that is set aside waits for 继续 or 放弃 and holds nothing up; a resumed one is next in line."""
    routes: tuple[Route, ...]
    """Those that are owed its answer, the latest last."""
    halt: Literal["stop", "pause"] | None
    question: int | None
    plan: Plan | None
    corrections: int
    """How often a false claim was sent back."""
    reviews: int
    """How often the review sent the work back."""
    heard_at: float
    """When its first words arrived."""
    ended_at: float | None
    warned: bool
    """Whether the reply check had to warn the owner."""

    @property
    def route(self) -> Route:
        return self.routes[-1]

    @property
    def running_plan(self) -> Plan | None:
        return self.plan if self.plan and self.plan.stage == "running" else None


class Turns:
    """Every change to a turn is one of these methods."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def begin(self, route: Route, heard_at: float) -> Turn:
        with self._db.write() as connection:
            row = {"state": "open", "routes": [route], "heard_at": heard_at}
            return _turn(connection.execute(_BEGIN, row).one())

    def open(self) -> Turn | None:
        return next(iter(self.in_state("open")), None)

    def in_state(self, state: State) -> list[Turn]:
        with self._db.read() as connection:
            return [_turn(row) for row in connection.execute(_IN_STATE, {"wanted": state})]

    def get(self, number: int | None = None) -> Turn | None:
        """By default, the latest."""
        wanted = select(func.max(turns.c.id)).scalar_subquery() if number is None else number
        with self._db.read() as connection:
            row = connection.execute(select(turns).where(turns.c.id == wanted)).first()
        return _turn(row) if row else None

    def add_route(self, turn: Turn, route: Route, *, instead_of: Route | None = None) -> Turn:
        others = (each for each in turn.routes if each not in (route, instead_of))
        return self._set(turn, routes=(*others, route))

    def set_plan(self, turn: Turn, plan: Plan | None) -> Turn:
        return self._set(turn, plan=plan)

    def begin_step(self, turn: Turn, plan: Plan) -> None:
        """Each step's report may be sent back once."""
        self._set(turn, plan=plan, corrections=0)

    def count_correction(self, turn: Turn) -> None:
        self._set(turn, corrections=turn.corrections + 1)

    def count_review(self, turn: Turn) -> None:
        self._set(turn, reviews=turn.reviews + 1)

    def mark_warned(self, turn: Turn) -> None:
        self._set(turn, warned=True)

    def count_warned(self) -> int:
        with self._db.read() as connection:
            return connection.execute(select(func.count()).where(turns.c.warned)).scalar_one()

    def wait_on(self, turn: Turn, question: int | None) -> Turn:
        return self._set(turn, question=question)

    def request_halt(self, turn: Turn, halt: Literal["stop", "pause"]) -> None:
        """A stop is never weakened to a pause."""
        self._set(turn, halt="stop" if turn.halt == "stop" else halt)

    def set_aside(self, turn: Turn, question: int) -> None:
        self._move(turn, "set_aside", halt=None, question=question)

    def resume(self, turn: Turn) -> None:
        self._move(turn, "resumed")

    def reopen(self, turn: Turn) -> None:
        self._move(turn, "open", question=None)

    def end(self, turn: Turn, state: Literal["done", "stopped"]) -> None:
        self._move(turn, state, halt=None, question=None, ended_at=time.time())

    def _move(self, turn: Turn, state: State, **changes: Any) -> None:
        """Does nothing if the stored state does not lead there, as when an answer is replayed."""
        with self._db.write() as connection:
            connection.execute(
                _MOVE, {"turn": turn.id, "sources": _SOURCES[state], "state": state, **changes}
            )

    def _set(self, turn: Turn, **changes: Any) -> Turn:
        stored = changes | ({"plan": asdict(changes["plan"])} if changes.get("plan") else {})
        with self._db.write() as connection:
            connection.execute(_CHANGE, {"turn": turn.id, **stored})
        return replace(turn, **changes)


def _turn(row: Row[Any]) -> Turn:
    plan = Plan(**row.plan | {"steps": tuple(row.plan["steps"])}) if row.plan else None
    return replace(Turn(**row._asdict()), routes=tuple(map(Route, row.routes)), plan=plan)
