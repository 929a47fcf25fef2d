"""What the extraction model proposes, and what code makes of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from loguru import logger
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from kairos.errors import Refusal
from kairos.memory import statements
from kairos.memory.change_log import ChangeLog
from kairos.memory.editing import storing_apart, the_one
from kairos.memory.entries import CORE, PROFILE, Edit, MemoryLine, Part, Plan
from kairos.memory.episodes import episode
from kairos.memory.file_formats import one_line
from kairos.memory.folder import LASTING, Folder
from kairos.memory.forgotten import Forgotten
from kairos.memory.passages import Passage
from kairos.privacy.secrets import holds_credential
from kairos.text.terms import likeness, share, squeezed
from kairos.when.pinning import pin_days

MOST_ITEMS = 20


class Item(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    kind: Literal["instruction", "insight", "background", "lesson", "episode", "retire"]
    text: str = ""
    quote: str = ""
    replaces: str = ""
    title: str = ""
    purpose: str = ""
    confidence: float = 0.7
    reason: str = ""
    tags: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        return (
            {key: value for key, value in given.items() if value or value == 0}
            if isinstance(given, dict)
            else given
        )

    @field_validator("confidence", "tags", mode="wrap")
    @classmethod
    def _or_default(cls, given: Any, read: Any, about: Any) -> Any:
        """An item is not worth losing over a confidence given as a word."""
        try:
            return read(given)
        except ValidationError:
            return cls.model_fields[about.field_name].default


class Findings(BaseModel):
    items: list[Any]

    def readable(self) -> Iterator[Item]:
        for each in self.items[:MOST_ITEMS]:
            try:
                yield Item.model_validate(each)
            except ValidationError:
                logger.info("extraction gave an item of no known shape")


@dataclass(frozen=True)
class Finding:
    plan: Plan
    words: str


class ItemFilter:
    """Judges the items of one stretch of conversation, each against the memory as the last one left it."""

    def __init__(
        self,
        folder: Folder,
        changes: ChangeLog,
        forgotten: Forgotten,
        zone: ZoneInfo,
        batch: Sequence[Passage],
    ) -> None:
        self._folder = folder
        self._zone = zone
        self._said = [passage for passage in batch if passage.speaker == "owner"]
        self._forgotten = forgotten
        self._meanwhile = [each for each in changes.since(batch[0].at) if each.source != "extraction"]
        self._entries = folder.entries(*LASTING)
        self._entries += [edit.new for each in changes.pending() for edit in each.edits if edit.new]

    def findings(self, items: Sequence[Item]) -> Iterator[Finding]:
        # In the order said, so that of two versions of a rule the later one stands.
        sourced = [(item, self._source(item)) for item in items]
        for item, source in sorted(sourced, key=lambda pair: pair[1].id if pair[1] else 0):
            try:
                plan = self._episode(item) if item.kind == "episode" else self._plan(item, source)
            except Refusal as refusal:
                logger.info("extraction dropped an item ({}): {}", item.kind, str(refusal)[:24])
                continue
            if plan.edits:
                self._entries = plan.applied_to(self._entries)
                yield Finding(plan, item.quote if source else "")

    def _source(self, item: Item) -> Passage | None:
        quote = squeezed(item.quote)
        if len(quote) < 2 or statements.is_chatter(quote):
            return None
        return next((each for each in reversed(self._said) if quote in squeezed(each.text)), None)

    def _episode(self, item: Item) -> Plan:
        summary = statements.storable(item.text)
        tags = [one_line(tag)[:20] for tag in item.tags[:5] if not holds_credential(tag)]
        new = episode(summary, tags, datetime.fromtimestamp(self._said[-1].at, self._zone))
        if self._forgotten.bars(summary, None) or new in self._folder.read(new.file).entries:
            raise Refusal("forgotten or known")
        return Plan("记下", summary, [Edit(None, new)])

    def _plan(self, item: Item, source: Passage | None) -> Plan:
        if source is None:
            raise Refusal("not the owner's words")
        named = the_one(item.replaces or (item.text if item.kind == "retire" else ""), self._entries)
        if item.kind == "retire":
            if not named or not share(named[0].text, source.text):
                raise Refusal("nothing to retire")
            plan = Plan("忘掉", named[0].text, [Edit(each, None) for each in named])
        else:
            new = self._entry(item, source)
            self._check_is_news(new, named, source)
            plan = storing_apart([new], named, self._entries)
        later = [edit.new for each in self._meanwhile if each.at >= source.at for edit in each.edits]
        if any(edit.old and edit.old in later for edit in plan.edits):
            raise Refusal("a later change stands")
        return plan

    def _check_is_news(self, new: MemoryLine, named: Sequence[MemoryLine], source: Passage) -> None:
        if not share(new.text, source.text):
            raise Refusal("not what the quote says")
        if self._forgotten.bars(new.text, source):
            raise Refusal("forgotten")
        for each in self._entries:
            is_promotion = new.part is Part.CORE and each.part is not Part.CORE
            if each not in named and not is_promotion and statements.says_the_same(new.text, each.text):
                raise Refusal("known")
        # `remember` may have stored these words in another wording, and the owner may have undone that since.
        for change in self._meanwhile:
            if squeezed(source.text) in squeezed(change.words):
                for stored in (edit.new.text for edit in change.edits if edit.new):
                    is_other_rule = share(stored, source.text) >= 0.7 and statements.differ_in_subject(
                        new.text, stored
                    )
                    is_alike = likeness(new.text, stored) >= 0.3 or share(stored, new.text) >= 0.5
                    if is_alike and not (is_other_rule and _has_clauses(source.text)):
                        raise Refusal("already remembered")

    def _entry(self, item: Item, source: Passage) -> MemoryLine:
        text = pin_days(statements.standalone(item.text), datetime.fromtimestamp(source.at, self._zone))
        if any(map(holds_credential, (item.title, item.purpose, item.reason))):
            raise Refusal("a secret")
        belongs_in_core = (
            statements.binds_background_jobs if item.kind == "lesson" else statements.is_instruction
        )
        if (item.kind == "instruction" and not statements.is_fact(text)) or belongs_in_core(text):
            return MemoryLine(CORE, text)
        if item.kind in ("insight", "instruction"):
            reason = one_line(item.reason)[:200] or "你自己说的"
            return MemoryLine(
                PROFILE, text, {"confidence": min(1.0, max(0.0, item.confidence)), "reason": reason}
            )
        if item.kind == "lesson":
            return MemoryLine(self._folder.named(Part.RULE, item.title or text[:12]), text)
        file = self._folder.named(Part.TOPIC, item.title)
        return MemoryLine(
            file, text, {"purpose": one_line(item.purpose)[:60] or f"关于{MemoryLine(file, '').title}的背景"}
        )


def _has_clauses(text: str) -> bool:
    return any(mark in text.rstrip("。") for mark in "，,；;。\n和、")
