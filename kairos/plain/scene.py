"""What words such as 这张, 它 and 交了 depend on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from kairos.agenda import Agenda, Reminder, Todo
from kairos.archive import Archive
from kairos.bills.facade import Bills
from kairos.facts.facade import Facts
from kairos.memory import Memory
from kairos.tools.registry import Request

Topic = Literal["", "items", "reminder", "todo", "memory"]


@dataclass(frozen=True)
class Items:
    """Archive items as the owner points at them. With no field set, the one that is in view."""

    numbers: tuple[int, ...] = ()
    latest: int = 0
    """This many of the newest."""
    in_view: int | None = 1
    """This many of those that were last shown or sent, or that fit the words. None for all of them."""
    position: int | None = None
    """An index into those in view or, with `latest`, into those."""
    query: str = ""
    """The words for an item that is described."""
    kind: str = ""
    """Such as 发票, which the newest items or those in view must be."""
    period: str = ""
    no_memo: bool = False
    """The words are for a picture or a sheet."""


@dataclass(frozen=True)
class Scene:
    archive: Archive
    agenda: Agenda
    memory: Memory
    bills: Bills
    facts: Facts
    numbers: Callable[[Items], list[int]] = lambda items: []
    """Raises `Refusal` where it could be one item or another."""
    topic: Topic = ""
    """What the last message, of either side, was about."""
    about: Sequence[int] = ()
    """The numbers of those items, reminders or todos."""
    is_fresh: bool = False
    """The items have just been sent or quoted, or the reminder has just rung."""
    last_change: str = ""
    last: Request | None = None
    """The last request, whether it was done or not."""
    was_refused: bool = False
    previous: str = ""
    """The owner's message before this one, if it is recent."""
    quoted: str = ""
    """The text of the message that this one quotes."""
    day: str = ""
    """The day that an earlier part of this message named."""

    @cached_property
    def entries(self) -> list[Reminder | Todo]:
        reminders = (each for each in self.agenda.reminders.current() if each.kind != "brief")
        return [*reminders, *self.agenda.todos.pending()]

    @property
    def entry(self) -> Reminder | Todo | None:
        """The one that is in view."""
        wanted = {"reminder": Reminder, "todo": Todo}.get(self.topic)
        found = (
            (e for e in self.entries if type(e) is wanted and [e.id] == list(self.about))
            if wanted
            else iter(())
        )
        return next(found, None)
