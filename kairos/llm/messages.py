"""What is said to a model and by it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from kairos.text.patterns import regex

_THINKING = regex(r"<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, Any]
    garbled: bool = False
    """The model's arguments were not a JSON object; `arguments` is empty and the call must not run."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Vendor fields that must be replayed, such as Gemini's thought signature."""


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """For a tool's result: the call that it answers."""
    images: tuple[bytes, ...] = ()
    """JPEG or PNG, within the providers' size limits."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Vendor fields that must be replayed, such as `reasoning_content`."""
    endpoint: str = ""
    """Who wrote the vendor fields: no other endpoint is sent them."""
    is_cut: bool = False
    """The model reached its output limit, and the content says so at its end."""

    @property
    def text(self) -> str:
        """The content without the reasoning that some models leave in it."""
        return _THINKING.sub("", self.content).strip() if "think>" in self.content else self.content.strip()

    @property
    def size(self) -> int:
        arguments = sum(len(json.dumps(call.arguments, ensure_ascii=False)) for call in self.calls)
        return len(self.content) + arguments


def well_formed(value: Any) -> Any:
    """JSON data without lone surrogates, which its escapes can hold and SQLite cannot.

    A character that a stream cut between its two halves is made whole.
    """
    text = json.dumps(value, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def quoted(material: str) -> str:
    """One block that the material cannot close from within."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", material)), default=0))
    return f"{fence}\n{material}\n{fence}"


def unticked(text: str) -> str:
    """A model's words for the owner. Only a receipt, which code writes, may start with a tick."""
    return re.sub(r"(?m)^([ \t*>-]*)(?:[✓✔]\ufe0f? ?)+", r"\1· ", text)
