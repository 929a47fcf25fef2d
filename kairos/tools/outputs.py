"""What an action gives back, and what the owner and the model are each told of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kairos.owner.receipts import Answer, Receipt, receipts_in, untitled
from kairos.text.patterns import regex

_UNSEEN = regex("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")


@dataclass(frozen=True)
class Done:
    """A change was made. The owner sees `receipt`; the model sees it and `detail`."""

    receipt: Answer
    """A string is shown as it is, as a receipt of the action's own kind of change."""
    detail: str = ""
    foreign: bool = False
    """Whether either holds outside text, as in `Foreign`."""


@dataclass(frozen=True)
class Foreign:
    """Text from an image, a page, a file or a command. While it is in the prompt, more needs approval."""

    text: str
    failed: bool = field(default=False, compare=False)
    """Whether it is the output of something that did not succeed."""


Output = Answer | Done | Foreign
"""A string answers whoever asked, and reports no change."""


@dataclass(frozen=True)
class Result:
    receipts: Sequence[Receipt] = ()
    text: str = ""
    """What the model reads, and the owner too if there is no receipt."""
    foreign: bool = False
    failed: bool = False

    @classmethod
    def of(cls, output: Output, change: str = "") -> "Result":
        if isinstance(output, str):
            return cls(text=output)
        if isinstance(output, Foreign):
            return cls((), output.text, True, output.failed)
        if not isinstance(output, Done):
            output, change = Done(output, foreign=any(each.foreign for each in receipts_in(output))), ""
        receipts = [replace(each, change=each.change or change) for each in receipts_in(output.receipt)]
        text, failed = f"{untitled(receipts)}\n{output.detail}", any(e.outcome != "done" for e in receipts)
        return cls(receipts, text.strip(), output.foreign, failed)

    def __add__(self, other: "Result") -> "Result":
        text = "\n".join(filter(None, (self.text, other.text)))
        flags = (self.foreign or other.foreign, self.failed or other.failed)
        return Result([*self.receipts, *other.receipts], text, *flags)


def shown(results: Sequence[Result]) -> list[Receipt]:
    """For an owner who made the calls."""
    return [receipt for each in results for receipt in each.receipts or receipts_in(each.text)]


def visible(text: str) -> str:
    """Spell out the characters that could make an approval look like something else."""
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
