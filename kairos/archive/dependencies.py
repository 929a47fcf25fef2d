"""What the archive needs from packages that it may not import."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from kairos.archive.storage.items import Item
from kairos.llm.client import Model
from kairos.llm.endpoint import Endpoint
from kairos.owner import Route


@dataclass(frozen=True)
class Description:
    """What another part has read in an item, for its receipt."""

    title: str = ""
    """Takes the place of the classifier's, if there is one."""
    summary: str = ""
    """Follows the title."""
    remarks: tuple[str, ...] = ()
    question: int | None = None
    """The number of one that the remarks ask."""


@dataclass(frozen=True)
class Dependencies:
    text_model: Model | None
    vision_model: Model | None
    embedding: Endpoint | None
    core: Callable[[], str]
    """The core memory. The models carry it themselves; this is for noticing that it changed."""
    wait_for_memory: Callable[[float, float], bool]
    """Given a time and the seconds to wait: whether all that was said before then has reached memory."""
    describe: Callable[[Item, Route | None], Description] = lambda item, route: Description()
    """Called between an item's classification and its receipt, which goes to the route, if there is one."""

    def core_digest(self) -> str:
        return hashlib.sha256(self.core().encode()).hexdigest()[:16]
