"""What one picture looks like, and what follows from that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kairos.sight.phrases import Phrases, group_called, subjects

if TYPE_CHECKING:
    from kairos.sight.vectors import Vector

LEAST_LEAD = 0.04
"""By how much a phrase must fit a picture better than the vague ones do, to be taken as about it."""


@dataclass(frozen=True, eq=False)
class Look:
    vector: "Vector"
    phrases: Phrases
    vector_of: "Callable[[str], Vector | None]"
    """Of any other phrase. None if the model fails just then."""

    def cosine(self, other: "Look") -> float:
        return float(self.vector @ other.vector)

    def categories(self) -> dict[str, float]:
        """How well it fits each starter category, as a difference of cosines."""
        content = self.vector - self.phrases.blank
        return {name: float(each @ content) for name, each in self.phrases.of_categories.items()}

    def subject(self) -> str:
        """The everyday thing that it shows, or nothing if none fits well."""
        best = int((self.phrases.of_subjects @ self._content).argmax())
        return subjects()[best] if self._is_about(self.phrases.of_subjects[best]) else ""

    def shows(self, thing: str) -> bool:
        """Stricter than a search, since a rule acts unasked: a dog is close to 猫, but closer to 狗."""
        if group := group_called(thing):
            return self.subject() in group
        if (wanted := self.vector_of(thing)) is None:
            return False
        best = (self.phrases.of_subjects @ self._content).max()
        return self._is_about(wanted) and bool(wanted @ self._content >= best - LEAST_LEAD / 2)

    @property
    def _content(self) -> "Vector":
        """For single words, taking off all of the blank favours as many as taking off none."""
        return (self.vector - self.phrases.blank / 2).astype("f4")

    def _is_about(self, phrase: "Vector") -> bool:
        return bool((phrase - self.phrases.vague) @ self._content >= LEAST_LEAD)
