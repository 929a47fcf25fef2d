"""What the agenda is given."""

from collections.abc import Callable
from dataclasses import dataclass

from kairos.archive import Archive
from kairos.llm.client import Model
from kairos.lookup.weather import Weather


@dataclass(frozen=True)
class Dependencies:
    brief_model: Model | None
    todo_model: Model | None
    run_task: Callable[[str, str], str] | None
    """Runs the agent on a task, under a key, and returns its answer. Slow; may raise `Refusal`."""
    archive: Archive
    weather: Weather
    may_be_held: bool
    """Whether a reminder has no way to the owner once they have been silent for long."""
