"""What happened, as data. Code decides by a receipt's fields, and words it only to show it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Literal

from kairos.errors import Hint

ITEMS = "\x1f"
"""In a receipt's words, where the numbers of its items go. It is whitespace, so no tidied text holds it."""

_MARKS = {"done": "✓ ", "failed": "⚠ ", "unknown": "⚠ "}
MOST_TITLED = 3
NUMBERED_APART = ("reminder", "todo")
"""The kinds of change whose numbers are not those of archive items."""


@dataclass(frozen=True)
class Receipt:
    change: str
    """The kind of change, such as `move`. Empty for an answer that changed nothing, such as a list."""
    words: str
    """What happened. They quote no outside text, so the conversation model may be told them."""
    items: tuple[int, ...] = ()
    detail: str = ""
    """Follows the words, and may quote the owner, an image or a page."""
    outcome: Literal["done", "failed", "unknown"] = "done"
    category: str = ""
    """Where the items are now, if that is what changed."""
    hint: Hint = field(default_factory=Hint)
    foreign: bool = False
    """Whether the detail holds outside text."""
    marked: bool = True
    """Whether it starts with the mark of its outcome."""
    titles: tuple[str, ...] = ()
    """One for each item, or none. They may be outside text, so only the owner is shown them."""
    question: int | None = None
    """The number of one that its detail asks."""
    has_remarks: bool = False
    """Whether its detail tells what was made of an item, such as an event."""
    footnote: str = ""
    """A line for the owner alone, said once and after all the receipts."""

    @property
    def headline(self) -> str:
        return self._worded(listed(self.items))

    @property
    def text(self) -> str:
        """For the chat and the terminal."""
        return self._titled + self.detail + self.hint.chat + (self.footnote and f"\n{self.footnote}")

    @property
    def on_page(self) -> str:
        return self._titled + self.detail + self.hint.page + (self.footnote and f"\n{self.footnote}")

    @property
    def _titled(self) -> str:
        if not self.titles or len(self.items) > MOST_TITLED:
            return self.headline
        named = "".join(f"#{each}《{title}》" for each, title in zip(self.items, self.titles, strict=True))
        return self._worded(named).replace("》 ", "》")

    def _worded(self, items: str) -> str:
        mark = _MARKS[self.outcome] if self.marked else ""
        return mark + (self.words.replace(ITEMS, items) if self.items else self.words)


Answer = str | Receipt | Sequence[Receipt]
"""What an action or an answered question gives back. A plain string reports no change."""


def receipts_in(answer: Answer) -> list[Receipt]:
    if isinstance(answer, str):
        return [Receipt("", answer, marked=False)] if answer else []
    return [answer] if isinstance(answer, Receipt) else list(answer)


def merged(receipts: Iterable[Receipt]) -> list[Receipt]:
    """Receipts that differ only in their items become one."""
    groups: dict[Receipt, dict[int, str]] = {}
    for each in receipts:
        groups.setdefault(replace(each, items=(), titles=()), {}).update(zip_longest(each.items, each.titles))
    return [
        replace(each, items=tuple(items), titles=tuple(items.values()) if all(items.values()) else ())
        for each, items in groups.items()
    ]


def text_of(answer: Answer) -> str:
    receipts = merged(receipts_in(answer))
    footnotes = dict.fromkeys(each.footnote for each in receipts if each.footnote)
    return "\n".join([*(replace(each, footnote="").text for each in receipts), *footnotes])


def untitled(answer: Answer) -> str:
    """Its text as a model is told it."""
    return text_of([replace(each, titles=(), footnote="") for each in receipts_in(answer)])


def worth_telling(receipts: Sequence[Receipt]) -> list[Receipt]:
    """A file that arrives is its own receipt, and a copy is only a step to it.

    Of several changes to one file, the last says what it holds.
    """
    is_sent = any(each.change == "send" for each in receipts)
    told = (each for each in receipts if not (is_sent and each.change == "file" and each.items))
    told = (e for e in told if not (e.change == "send" and e.outcome == "done" and e.text == e.headline))
    return list({e.words if e.change == "file" and not e.items else e: e for e in told}.values())


def archive_items(receipts: Iterable[Receipt]) -> list[int]:
    """What the owner means by quoting these."""
    numbers = (number for each in receipts if each.change not in NUMBERED_APART for number in each.items)
    return list(dict.fromkeys(numbers))


def listed(numbers: Iterable[int], most: int = 20) -> str:
    every = [f"#{each}" for each in numbers]
    return " ".join(every[:most]) + (f" 等 {len(every)} 项" if len(every) > most else "")
