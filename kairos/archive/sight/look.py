"""What one picture looks like, and what follows from that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kairos.archive.sight.phrases import Phrases
    from kairos.archive.sight.vectors import Vector

LEAST_LEAD = 0.04
"""By how much a phrase must fit a picture better than the vague ones do, to be taken as about it."""
_BEHIND_THE_BEST = 0.025
"""A rule's subject may fit by this much less than the best subject: 动物 fits a cat less than 猫 does."""


@dataclass(frozen=True, eq=False)
class Look:
    vector: "Vector"
    phrases: "Phrases"
    vector_of: "Callable[[str], Vector | None]"
    """Of any other phrase. None if the model fails just then."""

    def cosine(self, other: "Look") -> float:
        return float(self.vector @ other.vector)

    def categories(self) -> dict[str, float]:
        """Its cosine with each starter category."""
        return {name: float((rows @ self.vector).max()) for name, rows in self.phrases.of_categories.items()}

    def subject(self) -> str:
        """The everyday thing that it shows, or nothing if none fits well."""
        best = int((self.phrases.of_subjects @ self.vector).argmax())
        return self.phrases.subjects[best] if self._is_about(self.phrases.of_subjects[best]) else ""

    def shows(self, phrase: str) -> bool:
        """Stricter than a search, since a rule acts unasked: a dog is close to 猫, but closer to 狗."""
        if (wanted := self.vector_of(phrase)) is None:
            return False
        best = (self.phrases.of_subjects @ self.vector).max()
        return self._is_about(wanted) and bool(wanted @ self.vector >= best - _BEHIND_THE_BEST)

    def _is_about(self, phrase: "Vector") -> bool:
        return bool((phrase - self.phrases.vague) @ self.vector >= LEAST_LEAD)
