"""Every part of the memory is a list of entries, and every change is a list of edits to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self

from kairos.owner import Receipt

CORE = "CORE.md"
PROFILE = "profile.json"

Source = Literal["chat", "command", "page", "extraction", "consolidation"]


class Part(StrEnum):
    CORE = "core"
    PROFILE = "profile"
    TOPIC = "topics"
    RULE = "rules"
    EPISODE = "episodes"

    @classmethod
    def of(cls, file: str) -> "Part":
        return {CORE: cls.CORE, PROFILE: cls.PROFILE}.get(file) or cls(file.partition("/")[0])


@dataclass(frozen=True)
class Entry:
    file: str
    """Relative to `memory/`, with forward slashes."""
    text: str
    detail: dict[str, Any] = field(default_factory=dict, compare=False)
    """What the file holds beside the text, such as `confidence` and `reason`."""

    @property
    def part(self) -> Part:
        return Part.of(self.file)

    @property
    def title(self) -> str:
        return self.file.rpartition("/")[2].rpartition(".")[0]


@dataclass(frozen=True)
class Edit:
    """Adds, removes or replaces one entry of one file. Applying it a second time changes nothing."""

    old: Entry | None
    new: Entry | None

    @property
    def file(self) -> str:
        entry = self.new or self.old
        assert entry
        return entry.file

    @classmethod
    def replacing(cls, olds: list[Entry], new: Entry) -> list[Self]:
        """The new entry is written first, so that a crash in between never leaves neither."""
        in_place = next((old for old in olds if old.file == new.file), None)
        return [cls(in_place, new), *(cls(old, None) for old in olds if old not in (in_place, new))]


@dataclass(frozen=True)
class EntryVersion:
    """One step in the history of an entry."""

    at: float
    source: Source
    words: str
    text: str
    replaced: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """One change to the memory, before it is made."""

    verb: str
    subject: str
    edits: Sequence[Edit] = ()
    forgotten: Sequence[str] = ()
    """What recall and extraction must leave out from now on."""

    @property
    def summary(self) -> str:
        return f"{self.verb}：{self.subject}"

    @property
    def receipt(self) -> Receipt:
        change = "forget" if self.forgotten else "remember"
        return Receipt(change, f"已{self.verb}", detail=f"：{self.subject}")


@dataclass(frozen=True)
class Recalled:
    text: str
    foreign: bool


@dataclass(frozen=True)
class Size:
    """Characters in every conversation prompt."""

    used: int
    budget: int

    @property
    def is_near(self) -> bool:
        return self.used >= 0.8 * self.budget
