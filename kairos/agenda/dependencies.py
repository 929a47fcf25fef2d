"""What the agenda needs from packages that it may not import."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from kairos.llm.client import Model


class Filed(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def category(self) -> str: ...
    @property
    def title(self) -> str: ...


@dataclass(frozen=True)
class Dependencies:
    brief_model: Model | None
    todo_model: Model | None
    run_task: Callable[[str], str] | None
    """Runs the agent with read-only tools and returns its answer. Slow; may raise `Refusal`."""
    on_fire: Callable[[str, bool], None]
    """Given what the owner is told, and whether it holds outside text. Called as that is queued."""
    filed_between: Callable[[float, float], Sequence[Filed]]
    unsorted: Callable[[], int]
    has_second_route: bool
    reply_window: bool
    """Whether the channel refuses sends once the owner has been silent for long."""
    own_city: Callable[[], str] = str
    """Empty while it is unknown."""
    weather: Callable[[], str] = str
    """Today's in that city, or why there is none. Slow."""
