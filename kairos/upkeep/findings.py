"""What a check finds, and how one is run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from loguru import logger

from kairos.errors import Refusal, explain


@dataclass(frozen=True)
class Finding:
    level: Literal["fine", "advice", "problem"]
    """Advice is about a choice, such as having no model. It fails nothing and is never sent."""
    text: str
    """What was found and, unless it is fine, what to do."""
    news: tuple[str, ...] = ()
    """The daemon tells of a problem when one of these is new. Empty where another part tells the owner."""
    fix: Callable[[], object] | None = None
    """A repair that loses nothing."""
    is_loss: bool = False
    """Advice about something that is gone, beside which doctor must not say that all is well."""


@dataclass(frozen=True)
class Check:
    name: str
    look: Callable[[], Iterable[Finding]]
    when: Literal["start", "daily", "asked"]
    """Those of the start also run daily, and `kairos doctor` runs all."""

    def run(self) -> list[Finding]:
        """A check that fails is itself a finding, and stops no other."""
        try:
            return list(self.look())
        except Refusal as refusal:
            return [Finding("problem", str(refusal), (str(refusal),))]
        except Exception as error:
            logger.exception("the check {} failed", self.name)
            return [Finding("problem", f"没能检查：{explain(error)}", (type(error).__name__,))]


def some(names: Sequence[str], most: int = 3) -> str:
    return "、".join(names[:most]) + (f" 等 {len(names)} 个" if len(names) > most else "")


def amount(size: int) -> str:
    if size < 2**20:
        return f"{size / 2**10:.0f} KB"
    return f"{size / 2**30:.1f} GB" if size >= 2**30 else f"{size / 2**20:.1f} MB"
