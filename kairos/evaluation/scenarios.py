"""What the owner does in a scenario, and what must be stored afterwards."""

import re
import tomllib
from importlib import resources
from typing import Literal

from pydantic import BaseModel, ConfigDict

Group = Literal["记住要求", "改变要求", "闲聊不记", "不说空话", "归档", "用对工具"]
Pattern = re.Pattern[str]


class File(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    text: str
    picture: bool = False
    """Drawn as an image if there is a vision model. ASCII only, since no Chinese font can be counted on."""


class Scenario(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    group: Group
    name: str
    core: list[str] = []
    """The standing instructions at the start."""
    steps: list[str | File]

    in_core: list[Pattern] = []
    in_memory: list[Pattern] = []
    """In the core, the profile, a topic or a rule."""
    not_in_memory: list[Pattern] = []
    memory_unchanged: bool = False
    reply: Pattern | None = None
    """In the answer to the last step."""
    agenda: list[Pattern] | None = None
    """The pending reminders and todos, one pattern for each."""
    categories: list[Pattern] = []
    """Where each file lies in the end."""
    not_in_core: list[Pattern] = []
    calls: list[str] = []
    """Tools that the model must call in the last step, whatever they then answer."""


def load() -> list[Scenario]:
    written = tomllib.loads((resources.files(__package__) / "scenarios.toml").read_text("utf-8"))
    return [Scenario(**each) for each in written["scenario"]]
