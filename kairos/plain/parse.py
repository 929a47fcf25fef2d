"""One request's words with their slots, what an intent's function makes of them, and the outcome."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from kairos.agenda import Reminder, Todo
from kairos.plain.model import Intent, frame_of, is_known, unknown_in
from kairos.plain.scene import Scene
from kairos.plain.tokens import BREAKS, COLON, SLOT, Token
from kairos.text.patterns import regex
from kairos.tools.registry import Request

_FREE = ("text", "title", "note")
ASKS = regex(
    r"什么|[啥哪谁咋]|多[少久大宽高长重远]|好多[斤钱个天]|[欠要剩是]好多$|几(?!乎)|怎么|[吗呢喃伐?？]\W*$|来着"
)
_EDGES = " \n，,。.；;：:、!！~～？?"


@dataclass(frozen=True)
class Parse:
    message: str
    intent: Intent
    tokens: Sequence[Token]
    labels: Sequence[str]
    thing: str = ""
    """What was meant, if a later message has said so."""

    @property
    def text(self) -> str:
        return self.typed(0, len(self.tokens))

    @cached_property
    def frame(self) -> list[tuple[int, str]]:
        return frame_of([each.symbol for each in self.tokens], self.labels)

    @cached_property
    def unknown(self) -> list[int]:
        return unknown_in(self.frame, self.intent)

    @property
    def run_in(self) -> str:
        """A remark that runs into the request with no pause, and so may be the thing that is meant."""
        return "" if any(each.symbol in BREAKS for each in self.tokens) else self["why"]

    def with_whole_text(self) -> "Parse":
        """A free text takes in the words beside it that never stood there, and all that follows a colon."""
        labels, symbols = list(self.labels), [each.symbol for each in self.tokens]
        for label, start, end in self.runs():
            before, after = labels[start - 1] if start else "", "".join(labels[end : end + 1])
            unknown = [at for at in self.unknown if start <= at < end]
            if not label and after in _FREE:
                colons = [at + 1 for at in range(start, end) if symbols[at] == COLON]
                first = min(colons or [*unknown, end])
                while first > start and not colons and not is_known(symbols[first - 1], SLOT, self.intent):
                    first -= 1
                labels[first:end] = [after] * (end - first)
            elif label == "why" and "note" in labels and "备注" in self.typed(0, start):
                labels[start:end] = ["note"] * (end - start)
            elif not label and before in _FREE:
                last = max([start, *(at + 1 for at in unknown)])
                while last < end and not is_known(SLOT, symbols[last], self.intent):
                    last += 1
                last += last < end and bool(
                    re.fullmatch("[酒网贴书水]吧|完成", self.typed(last - 1, last + 1))
                )
                labels[start:last] = [before] * (last - start)
        return replace(self, labels=labels)

    def typed(self, start: int, end: int) -> str:
        """Some tokens, as the owner typed them."""
        return self.message[self.tokens[start].start : self.tokens[end - 1].end] if start < end else ""

    def runs(self) -> list[tuple[str, int, int]]:
        """Each slot, and each stretch between two, with its first token and its end."""
        groups = (
            (label, list(run)) for label, run in groupby(range(len(self.tokens)), self.labels.__getitem__)
        )
        return [(label, run[0], run[-1] + 1) for label, run in groups]

    def each(self, slot: str) -> list[str]:
        if slot == "thing" and self.thing:
            return [self.thing]
        found = (self.typed(start, end).strip(_EDGES) for label, start, end in self.runs() if label == slot)
        return list(filter(None, found))

    def __getitem__(self, slot: str) -> str:
        """From the slot's first word to its last, so that nothing between them is lost."""
        if slot == "thing" and self.thing:
            return self.thing
        own = [at for at, label in enumerate(self.labels) if label == slot]
        return self.typed(own[0], own[-1] + 1).strip(_EDGES) if own else ""


@dataclass(frozen=True)
class Step:
    requests: Sequence[Request]
    question: str = ""
    """Asks whether this was meant. By default it is made from the requests."""
    is_grounded: bool = False
    """The words name something that exists, which makes this reading likelier."""
    is_doubtful: bool = False
    needs_no_yes: bool = False
    """However unsure the reading, as when the action will only ask for what is missing."""
    uses_all: bool = False
    """No word is left over, since whatever is in no slot is kept too."""


Resolver = Callable[[Parse, Scene], Step | None]
"""None if the words cannot mean this intent here. A `Refusal` says what is unclear or missing."""


@dataclass(frozen=True)
class Understood:
    requests: Sequence[Request] = ()
    question: str = ""
    """If it is set, the requests wait for a yes to it."""
    answer: str = ""
    """What to say, after any receipts."""
    is_hint: bool = False
    """The answer says only that filing the text did nothing else."""
    is_kept: bool = False
    """The text is to be filed, since it may be no request."""
    intents: Sequence[Intent] = field(default=(), compare=False)
    certainty: float = 0.0
    is_verbatim: bool = False
    may_be_a_question: bool = False
    """It is no request, unless what is kept answers it."""
    proposal: str = ""
    """The question that would ask for the requests."""
    choices: Sequence[Reminder | Todo] = ()
    """Those of which the answer asks which one is meant."""
    pasted: str = ""
    """The part of the message that is not the owner's own words."""

    @property
    def is_sure(self) -> bool:
        return bool(self.requests) and not (self.question or self.answer)

    @property
    def is_codes_own(self) -> bool:
        """A model would be slower, or reword the text."""
        return self.is_verbatim or any(each.before_model for each in self.intents)

    def stored(self, key: str) -> dict[str, Any]:
        """For the conversation, which falls back on it if the model does not act. See `agent/fallback.py`."""
        kinds = [each.action.changes for each in self.requests if each.action.changes]
        changes = [] if self.question else kinds
        claimed = [each.claims for each in self.intents if each.claims and self.certainty > 0.7 and not kinds]
        return {
            "key": key,
            "requests": [each.stored for each in self.requests] if self.is_sure else [],
            "changes": [] if self.is_a("rule") else changes + claimed,  # Extraction stores a rule anyway.
            "can_be_undone": len(changes) == len(self.requests) and not {"send", "undo"} & {*changes},
        }

    def is_a(self, *names: str) -> bool:
        return any(each.name in names for each in self.intents)
