"""Every part of the memory is a list of entries, and every change is a list of edits to them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self

from kairos.owner import Receipt
from kairos.text.patterns import regex

CORE = "CORE.md"
PROFILE = "profile.json"

Source = Literal["chat", "command", "page", "extraction", "consolidation"]

_OWNER = regex("(?<![男女房狗猫“「])(?<![叫喊呼]我)(?<![我户]为)主人(?![公翁])")


def to_the_owner(text: str) -> str:
    """Models write of the owner as 主人, who reads 你. In 叫我主人 the word itself is meant."""
    return _OWNER.sub("你", text)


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
class MemoryLine:
    file: str
    """Relative to `memory/`, with forward slashes."""
    text: str
    detail: dict[str, Any] = field(default_factory=dict, compare=False)
    """What the file holds beside the text, such as `confidence` and `reason`."""

    @property
    def digest(self) -> str:
        """Names a line by what it says, so that an edit made elsewhere meanwhile is never overwritten."""
        return hashlib.sha256(ascii((self.file, self.text)).encode()).hexdigest()[:16]

    @property
    def part(self) -> Part:
        return Part.of(self.file)

    @property
    def title(self) -> str:
        return self.file.rpartition("/")[2].rpartition(".")[0]


@dataclass(frozen=True)
class Place:
    """Where an entry stood in its file, so that an undo can put it back."""

    index: int
    """Among the lines of the file, or the entries of the profile's section."""
    line: str = ""
    """As it was written, with its bullet or number."""
    previous_line: str = ""


@dataclass(frozen=True)
class Edit:
    """Adds, removes or replaces one entry of one file. Applying it a second time changes nothing."""

    old: MemoryLine | None
    new: MemoryLine | None
    place: Place | None = field(default=None, compare=False)
    """Where `old` stood once the edit is made, and so where `new` goes when it is reversed."""

    @property
    def file(self) -> str:
        entry = self.new or self.old
        assert entry
        return entry.file

    def reversed(self) -> "Edit":
        return Edit(self.new, self.old, self.place)

    @classmethod
    def replacing(cls, olds: list[MemoryLine], new: MemoryLine) -> list[Self]:
        """The new entry is written first, so that a crash in between never leaves neither."""
        in_place = next((old for old in olds if old.file == new.file), None)
        return [cls(in_place, new), *(cls(old, None) for old in olds if old not in (in_place, new))]


@dataclass(frozen=True)
class LineVersion:
    """One step in the history of an entry."""

    at: float
    source: Source
    words: str
    text: str
    replaced: tuple[str, ...]


@dataclass(frozen=True)
class HiddenPassage:
    """A message or an old episode in which the fact is left out."""

    id: int
    quote: str
    """Empty for one that must not be shown, such as a reply that holds outside text."""


@dataclass(frozen=True)
class Plan:
    """One change to the memory, before it is made."""

    verb: str
    subject: str
    edits: Sequence[Edit] = ()
    forgotten: Sequence[str] = ()
    """The facts that recall and extraction must leave out from now on."""
    hidden: Sequence[HiddenPassage] = ()
    kept: Sequence[str] = ()
    """What stays, though it holds a forgotten fact's words."""

    def applied_to(self, entries: Sequence[MemoryLine]) -> list[MemoryLine]:
        for edit in self.edits:
            entries = [each for each in (*entries, edit.new) if each and each != edit.old]
        return list(entries)

    @property
    def summary(self) -> str:
        return f"{self.verb}：{to_the_owner(self.subject)}"

    @property
    def side_effects(self) -> str:
        """All that a forgetting touches beside its subject, as lines to follow the summary."""
        if not self.forgotten:
            return ""
        deleted = [each.old.text for each in self.edits if each.old and each.old.text != self.subject]
        hidden = [each.quote for each in self.hidden if each.quote]
        if unquoted := len(self.hidden) - len(hidden):
            hidden.append(f"相关的 {unquoted} 条消息")
        sections = {"一并删掉": deleted, "聊天里一并忘掉的话": hidden, "还留着，也提到了它": self.kept}
        return "".join(
            f"\n{title}：" + "".join(f"\n- {to_the_owner(line)}" for line in lines)
            for title, lines in sections.items()
            if lines
        )

    @property
    def only_hides_chat(self) -> bool:
        """Whether it forgets something that neither the memory nor recall holds."""
        return bool(self.forgotten) and not (self.edits or self.hidden)

    @property
    def receipt(self) -> Receipt:
        if self.only_hides_chat:
            return Receipt("forget", f"已{self.verb}这件事")
        change = "forget" if self.forgotten else "remember"
        return Receipt(change, f"已{self.verb}", detail=f"：{to_the_owner(self.subject)}{self.side_effects}")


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
