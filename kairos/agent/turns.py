"""A turn runs from the owner's words to the reply. Its row is the checkpoint for a restart."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from sqlalchemy import JSON, Column, Float, Integer, Row, Table, Text, bindparam, func, insert, select, update

from kairos.db import Database, metadata
from kairos.owner import Route

State = Literal["open", "shelved", "resumed", "done", "stopped"]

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
)
_BEGIN = insert(turns).returning(turns)
_IN_STATE = select(turns).where(turns.c.state == bindparam("wanted")).order_by(turns.c.id)
_CHANGE = update(turns).where(turns.c.id == bindparam("turn"))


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
    """A shelved turn waits for 继续 or 放弃 and holds nothing up; a resumed one is next in line."""
    routes: tuple[Route, ...]
    """Where its words came from, the latest last."""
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

    @property
    def route(self) -> Route:
        return self.routes[-1]

    @property
    def running_plan(self) -> Plan | None:
        return self.plan if self.plan and self.plan.stage == "running" else None


class Turns:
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

    def change(self, turn: Turn, **changes: Any) -> Turn:
        stored = changes | ({"plan": asdict(changes["plan"])} if changes.get("plan") else {})
        with self._db.write() as connection:
            connection.execute(_CHANGE, {"turn": turn.id, **stored})
        return replace(turn, **changes)

    def end(self, turn: Turn, state: State) -> None:
        self.change(turn, state=state, halt=None, question=None, ended_at=time.time())


def _turn(row: Row[Any]) -> Turn:
    plan = Plan(**row.plan | {"steps": tuple(row.plan["steps"])}) if row.plan else None
    return replace(Turn(**row._asdict()), routes=tuple(map(Route, row.routes)), plan=plan)
