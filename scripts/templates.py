"""The templates of the `wordings.toml` files: random sentences from them, and patterns for them."""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent.parent / "kairos"
COMMON = bytes(each for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF) for each in (row, cell))[
    :-10
].decode("gb2312")
"""Characters in everyday use. Made-up words teach the reader to pass over what it does not know."""

Labelled = list[tuple[str, str]]
"""Each character with its slot."""


@dataclass(frozen=True)
class Choice:
    options: tuple["Template", ...]


@dataclass(frozen=True)
class Filler:
    source: str
    slot: str = ""
    is_literal: bool = False


Template = tuple[str | Choice | Filler, ...]


def files() -> list[Path]:
    return sorted(PACKAGE.glob("*/wordings.toml"))


@cache
def parse(text: str) -> Template:
    stack: list[list[list[Any]]] = [[[]]]
    for piece in re.findall(r"\\.|\{[^{}]+\}|<\w+>|.", text):
        if piece in "([":
            stack.append([[]] if piece == "(" else [[], []])
        elif piece == "|" and len(stack) > 1:
            stack[-1].append([])
        elif piece in ")]":
            options = tuple(map(tuple, stack.pop()))
            stack[-1][-1].append(Choice(options))
        elif piece[0] == "{" and len(piece) > 1:
            slot, mark, source = [*re.split("([:=])", piece[1:-1], maxsplit=1), "", ""][:3]
            stack[-1][-1].append(Filler(source or slot, slot, mark == "="))
        elif piece[0] == "<" and len(piece) > 1:
            stack[-1][-1].append(Filler(piece[1:-1]))
        else:
            stack[-1][-1].append("\n" if piece == r"\n" else piece[-1])
    if len(stack) > 1:
        raise ValueError(f"a bracket is left open in {text}")
    return tuple(stack[0][0])


class Wordings:
    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)
        self.intents: dict[str, dict[str, Any]] = {}
        self.words: dict[str, list[Template]] = {}
        for file in files():
            tables = tomllib.loads(file.read_text("utf-8"))
            lists = {name: _entries(text) for name, text in tables.pop("words", {}).items()}
            if twice := (lists.keys() & self.words.keys()) | (tables.keys() & self.intents.keys()):
                raise ValueError(f"{file} defines {', '.join(twice)} again")
            self.words |= lists
            self.intents |= {
                name: each | {"has_slots": file.parent.name != "plain"} for name, each in tables.items()
            }
        self.words |= {f"@{name}": _entries(each["say"]) for name, each in self.intents.items()}

    def sample(self, name: str, slot: str | None = None) -> Labelled:
        """From a list, or from an intent's `@name`. With no `slot`, its own slots are labelled."""
        if name == "noise":
            return [(each, slot or "") for each in self.random.choices(COMMON, k=self.random.randint(2, 4))]
        return list(self._expand(self.random.choice(self.words[name]), slot))

    def pattern(self, template: Template, slot: str) -> str:
        """A regular expression for the template without its pauses, with `slot` for each of its slots."""
        return "".join(self._pattern(each, slot) for each in template)

    def _expand(self, template: Template, slot: str | None) -> Iterator[tuple[str, str]]:
        for part in template:
            if isinstance(part, str):
                yield part, slot or ""
            elif isinstance(part, Filler) and part.is_literal:
                yield from ((each, part.slot if slot is None else slot) for each in part.source)
            elif isinstance(part, Filler):
                yield from self.sample(part.source, part.slot if slot is None else slot)
            elif part.options[0] or self.random.random() < 0.5:  # What is optional is there half of the time.
                yield from self._expand(self.random.choice(part.options[not part.options[0] :]), slot)

    def _pattern(self, part: str | Choice | Filler, slot: str) -> str:
        if isinstance(part, str):
            return re.escape(part.lower()) if part.isalnum() else ""
        if isinstance(part, Filler) and part.slot:
            return "" if part.source == "emoji" else slot
        options = part.options if isinstance(part, Choice) else self.words[part.source]
        patterns = sorted({self.pattern(each, slot) for each in options}, key=lambda each: (-len(each), each))
        return f"(?:{'|'.join(patterns)})"


def _entries(text: str) -> list[Template]:
    if "\n" in text:
        lines = re.findall(r"^(?:([0-9]+)× )?(.+)", text, re.MULTILINE)
        return [parse(line) for times, line in lines for _ in range(int(times or 1))]
    return [parse(each) if "{" in each else tuple(each) for each in text.split()]
