"""The three classifiers, best first: the vision model, the text model on OCR, and the local one."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict

from kairos.archive.contents import Contents, whole_text
from kairos.archive.dependencies import Dependencies
from kairos.archive.filing import local
from kairos.archive.filing.local import UNSURE, Example, Label, rules
from kairos.archive.filing.local.memos import MEMO_CATEGORY, kind_of, memo_title
from kairos.archive.kinds.memo import MEMO
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import FiledBy, Item
from kairos.archive.storage.names import LONGEST_CATEGORY, clean_title, one_line
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ACCOUNT_FAULTS, Fault, ModelError
from kairos.reading.content import Content
from kairos.reading.pictures import for_model
from kairos.text.patterns import regex
from kairos.when.days import weekday_in_words

PASSING_FAULTS = (Fault.OUTAGE, *ACCOUNT_FAULTS)
"""The model may well answer later, so it gets another look."""
_RULE_TIMEOUT = 5.0
_EXAMPLES = 5
_MOST_TILES = 4
_MOST_CHARACTERS = 3000
# What a weak model writes when it has no category: the prompt's own example, a blank, or a sentence.
_NO_NAME = regex(
    r"分类名?称?|category|无|未知|未分类|不确定|null|none|n/a|unknown"
    rf"|.*[，。].+|.{{{LONGEST_CATEGORY + 1},}}",
    re.IGNORECASE | re.DOTALL,
)


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def _tags(value: Any) -> list[str]:
    if isinstance(value, list):
        return [_text(each) for each in value]
    return _text(value).replace("，", ",").replace("、", ",").split(",")


class _Answer(BaseModel):
    """A usable category is enough: a model that garbles the rest has still filed the item."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    category: str
    title: Annotated[str, BeforeValidator(_text)] = ""
    summary: Annotated[str, BeforeValidator(_text)] = ""
    tags: Annotated[list[str], BeforeValidator(_tags)] = []


@dataclass(frozen=True)
class Verdict:
    label: Label
    by: FiledBy
    failure: ModelError | None = None
    """Why a better classifier did not answer."""

    @property
    def provisional(self) -> bool:
        return self.failure is not None and self.failure.fault in PASSING_FAULTS

    @property
    def remark(self) -> str:
        how = "在本地" if self.by is FiledBy.LOCAL else "按识别出的文字"
        later = "，模型恢复后会再看一遍" if self.provisional else ""
        return f"{self.failure}这次先{how}分类{later}。" if self.failure else ""


class Classifiers:
    def __init__(self, catalog: Catalog, contents: Contents, given: Dependencies, zone: ZoneInfo) -> None:
        self._catalog = catalog
        self._contents = contents
        self._dependencies = given
        self._zone = zone
        self.has_model = bool(given.text_model or given.vision_model)

    def by_model(self, item: Item, *, stop_at: Collection[Fault]) -> Verdict:
        """Raises `ModelError` if no model answers, or at the first fault that is one to `stop_at`."""
        self._read(item)
        if (item := self._catalog.get(item.id)).stays_home or item.file_kind is MEMO:
            return self.locally(item)
        failure = None
        for by, model in self._models(item):
            try:
                return replace(self._ask(model, by, item), failure=failure)
            except ModelError as error:
                if error.fault in stop_at:
                    raise
                failure = failure if failure and error.fault not in PASSING_FAULTS else error
            except Refusal:  # Its file is out of reach just now.
                continue
        raise failure or ModelError(Fault.BAD_ANSWER)

    def locally(self, item: Item, failure: ModelError | None = None) -> Verdict:
        if item.file_kind is MEMO:
            return self.for_memo(item, is_dictated=item.category == MEMO_CATEGORY)
        reading = self._read(item)
        item = self._catalog.get(item.id)
        reading = self._contents.with_look(item, reading)
        examples = self._contents.corrections(besides=item.id)
        name = item.title if item.file_kind.is_address else item.name
        day = datetime.fromtimestamp(item.dated_at, self._zone).date()
        label = local.classify(reading, name, examples, day, item.file_kind.noun)
        if item.file_kind.is_address:
            label = replace(label, title=item.title)
        if not self.has_model:  # With one, filing has already waited for a rule that was said just before.
            self._dependencies.wait_for_memory(item.received_at, _RULE_TIMEOUT)
        if category := self._by_rule(item, reading):
            label = replace(label, category=category)
        return Verdict(self._tidy(label, item), FiledBy.LOCAL, failure=failure)

    def for_memo(self, item: Item, *, is_dictated: bool) -> Verdict:
        """It gets no summary and no tags, which could repeat a secret."""
        reading = self._read(item)
        category = self._by_rule(item, reading) or (MEMO_CATEGORY if is_dictated else kind_of(reading))
        label = Label(category, memo_title(reading.text), "", ())
        return Verdict(self._tidy(label, item), FiledBy.LOCAL)

    def _by_rule(self, item: Item, reading: Content) -> str:
        return rules.category_for(item, reading, rules.rules_in(self._dependencies.core()))

    def _read(self, item: Item) -> Content:
        """What is imported gives way to what the owner waits for in the chat."""
        return self._contents.read(item.id, urgent=item.route is not None)

    def _models(self, item: Item) -> list[tuple[FiledBy, Model]]:
        vision, text = self._dependencies.vision_model, self._dependencies.text_model
        if not item.file_kind.is_picture:
            vision, text = None, text or vision
        return [(by, model) for by, model in ((FiledBy.VISION, vision), (FiledBy.TEXT, text)) if model]

    def _ask(self, model: Model, by: FiledBy, item: Item) -> Verdict:
        tiles: list[bytes] = []
        if by is FiledBy.VISION:
            with self._catalog.files.borrow(item) as path:
                tiles = _spread(for_model(path))
        material = self._material(item, seen=bool(tiles))
        answer = model.ask_json(prompt(__package__, "classify"), material, _Answer, tiles)
        is_known = self._catalog.category_for(answer.category) in self._catalog.choices()
        if not is_known and _NO_NAME.fullmatch(answer.category.strip()):
            raise ModelError(Fault.BAD_ANSWER, answer.category)
        label = Label(answer.category, answer.title, answer.summary, tuple(answer.tags))
        return Verdict(self._tidy(label, item), by)

    def _material(self, item: Item, *, seen: bool) -> str:
        now = datetime.now(self._zone)
        lines = [
            f"现在：{now:%Y-%m-%d %H:%M} {weekday_in_words(now)}",
            f"已有分类：{'、'.join(self._catalog.choices())}",
        ]
        if examples := self._examples(item):
            lines.append("主人亲手归过类的例子：")
            lines += [f"- 【{each.category}】{one_line(each.reading.text, 120)}" for each in examples]
        lines.append(f"要归档的{item.file_kind.noun}：{item.name or '（没有文件名）'}")
        if item.note:
            lines.append(f"主人的附言：{one_line(item.note, 300)}")
        if not seen:
            reading = self._contents.stored(item.id)
            if text := whole_text(reading):
                lines.append(f"其中的文字：\n{text[:_MOST_CHARACTERS]}")
            elif item.file_kind.is_picture:
                lines.append(f"其中没有文字。按画面特征估计是：{local.classify(reading, '', []).category}")
        return "\n".join(lines)

    def _examples(self, item: Item) -> Sequence[Example]:
        worded = [e for e in self._contents.corrections(besides=item.id, for_model=True) if e.reading.text]
        return local.nearest(self._contents.stored(item.id), worded, _EXAMPLES)

    def _tidy(self, label: Label, item: Item) -> Label:
        tags = dict.fromkeys(filter(None, (one_line(each, 30) for each in label.tags)))
        return Label(
            self._catalog.category_for(label.category, follow_renames=True) or UNSURE,
            clean_title(label.title) or item.title,
            one_line(label.summary, 300),
            tuple(tags)[:10],
        )


def _spread(tiles: list[bytes]) -> list[bytes]:
    """As many tiles as every provider takes in one request, evenly from top to bottom."""
    if len(tiles) <= _MOST_TILES:
        return tiles
    return [tiles[n * (len(tiles) - 1) // (_MOST_TILES - 1)] for n in range(_MOST_TILES)]
