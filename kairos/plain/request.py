"""What the grammar is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from kairos.text.sentence import Sentence

Topic = Literal["", "items", "reminder", "todo", "memory"]
_UNDOABLE = ("reminder", "todo", "remember", "rule", "forget", "move", "label", "delete", "bill")


@dataclass(frozen=True)
class Items:
    """Archive items as the owner points at them. With no field set, the one that is in view."""

    numbers: tuple[int, ...] = ()
    latest: int = 0
    """This many of the newest."""
    in_view: int | None = 1
    """This many of those that were last shown or sent. None for all of them."""
    position: int | None = None
    """An index into those in view or, with `latest`, into those."""
    query: str = ""
    """What `/find` takes, for an item that is described. With `latest`, the description must fit it."""


@dataclass(frozen=True)
class PlainRequest:
    """One slash command, or a question in its place."""

    command: str = ""
    text: str = ""
    """What follows the command's name and the numbers of its `items`."""
    change: str = ""
    """The kind of change that is asked for, as a receipt names it. Empty for looking something up."""
    items: Items | None = None
    question: str = ""
    """What to say when there is no command: the request was only half understood."""
    takes_more: bool = False
    """Its text is free, so the clauses after it may belong to it."""
    stands_alone: bool = True
    """False if it lacks its text, or could as well be a part of a free text before it."""
    before_model: bool = False
    """Code does it even when there is a model, which would be slower, reword the text, or see a secret."""

    @property
    def can_be_undone(self) -> bool:
        return bool(self.command) and self.change in _UNDOABLE


def ask(question: str, change: str = "", *, takes_more: bool = False) -> list[PlainRequest]:
    return [PlainRequest(change=change, question=question, takes_more=takes_more, stands_alone=False)]


@dataclass(frozen=True)
class AgendaEntry:
    kind: Literal["reminder", "todo"]
    id: int
    text: str
    at: datetime | None = None
    repeats: bool = False
    has_rung: bool = False
    """It rang lately and has had no answer."""
    is_put_off: bool = False
    """It rang lately, and the owner asked to hear it again."""


@dataclass(frozen=True)
class Situation:
    """What words such as 它 and 交了 depend on. With the defaults, they mean nothing."""

    now: datetime | None = None
    topic: Topic = ""
    """What the last message, of either side, was about."""
    entry: AgendaEntry | None = None
    """The reminder or todo that it was about."""
    agenda: Sequence[AgendaEntry] = ()
    categories: Sequence[str] = ()
    last_change: str = ""
    last_memory: str = ""
    """The line that was just remembered."""
    previous: str = ""
    """The owner's message before this one, if it is recent."""
    quoted: str = ""
    """The text of the message that this one quotes."""
    is_memo_in_view: bool = False
    settings_pending: bool = False
    """Saved settings, which may bring a model, have yet to be taken up."""

    @property
    def ringing(self) -> AgendaEntry | None:
        """The reminder that these words answer."""
        return self.entry if self.entry and self.entry.has_rung else None

    @property
    def put_off(self) -> AgendaEntry | None:
        """The reminder that was put off, if it is in view, or is the only one while nothing else is."""
        found = [each for each in self.agenda if each.is_put_off and (not self.topic or each == self.entry)]
        return found[0] if len(found) == 1 else None


Reader = Callable[[Sentence, Situation], list[PlainRequest]]


@dataclass(frozen=True)
class Family:
    """One kind of request."""

    readers: Sequence[Reader]
    """Each returns nothing for a sentence that is not its own."""
    cues: str
    """A pattern for words that suggest this family was meant."""
    example: str
    free_readers: Sequence[Reader] = ()
    """Those of `readers` that take a free text, and so are given long sentences too."""
