"""What reading a file gives."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kairos.sight.look import Look


@dataclass(frozen=True)
class Page:
    """A page, a slide, a sheet or a chapter. It ends where the next one starts."""

    name: str
    """Such as `第 3 页`. It may quote the document."""
    start: int
    """Its position in the text."""
    is_numbered: bool = False
    """Whether it is a page or a slide, whose name is its number."""


@dataclass(frozen=True)
class Content:
    text: str
    codes: tuple[str, ...]
    """What its QR codes say."""
    signals: Mapping[str, Any]
    """How an image looks, for the local classifier. Any key may be missing."""
    pages: tuple[Page, ...] = ()
    """Empty for a text of one piece."""
    problem: str = ""
    """What could not be read, worded for the owner."""
    look: "Look | None" = None
    """What sight makes of a picture. It is stored apart, and added for the local classifier."""

    def page_at(self, position: int) -> int:
        """The number, from 1, of the page that holds this position. 0 if there are no pages."""
        return bisect_right(self.pages, position, key=lambda page: page.start)

    def page_texts(self) -> list[str]:
        edges = [*(page.start for page in self.pages), len(self.text)]
        return [self.text[start:end] for start, end in pairwise(edges)]


def of_text(text: str, problem: str = "") -> Content:
    return Content(text, (), {}, problem=problem)


def named(content: Content, name: str) -> Content:
    return replace(content, pages=(Page(name, 0),))


def joined(parts: Sequence[Content]) -> Content:
    """The parts in order. Each is one numbered page, unless it names its own."""
    if len(parts) == 1:
        return parts[0]
    pages: list[Page] = []
    length = 0
    for number, part in enumerate(parts, 1):
        own = part.pages or (Page(f"第 {number} 页", 0, is_numbered=True),)
        pages += [replace(page, start=length + page.start) for page in own]
        length += len(part.text) + 1 if part.text else 0
    problems = dict.fromkeys(part.problem for part in parts if part.problem)
    return Content(
        "\n".join(part.text for part in parts if part.text),
        tuple(dict.fromkeys(code for part in parts for code in part.codes)),
        parts[0].signals if parts else {},
        tuple(pages),
        "".join(list(problems)[:3]),
    )


Progress = Callable[[], None]
PageReader = Callable[[Path, int, Progress], tuple[Content, int]]
"""Gives one page of a file, counted from 0, and how many there are."""
