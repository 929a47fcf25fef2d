"""When a filing rule changes: the offer to refile what it affects."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, OnErrorOmit

from kairos.archive.contents import Contents
from kairos.archive.dependencies import Dependencies
from kairos.archive.editing import Editor
from kairos.archive.filing.classifiers import PASSING_FAULTS
from kairos.archive.filing.local import rules
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import FILED, UNFILED, FiledBy, Item, items
from kairos.archive.storage.names import one_line
from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ModelError
from kairos.owner import Question, Questions
from kairos.owner.receipts import ITEMS, Receipt, listed
from kairos.text.folding import fold
from kairos.text.patterns import regex

REVIEWED = 500
"""How many of the newest items are compared with a changed rule."""
QUIET_SECONDS = 3.0
SECONDS_AFTER_FAILURE = 120.0
_BATCH = 50
_TITLES_SHOWN = 10
_KIND = "archive.refile"
_LAST_CORE = "archive.core"
# Generous on purpose: it only spares the model changes such as how to address the owner.
_ABOUT_FILING = regex("[类归档存放图照票算夹]|截屏|categor|folder|file|screenshot")


class _Move(BaseModel):
    id: int
    category: str


class _Moves(BaseModel):
    moves: list[OnErrorOmit[_Move]]


@dataclass
class Refiling:
    _db: Database
    _catalog: Catalog
    _contents: Contents
    _editor: Editor
    _questions: Questions
    _dependencies: Dependencies

    def __post_init__(self) -> None:
        self._model = self._dependencies.text_model or self._dependencies.vision_model
        self._latest: str | None = None
        self._due = 0.0
        self._questions.on_yes(_KIND, self._refile)

    def recover(self) -> None:
        if self._db.get(_LAST_CORE) is None:
            self._db.set(_LAST_CORE, self._dependencies.core())

    def step(self) -> float | None:
        core, last = self._dependencies.core(), self._db.get(_LAST_CORE, "")
        if core == last:
            return None
        # The offer should follow the reply to the rule, and an edit in several saves is one change.
        if core != self._latest:
            self._latest, self._due = core, time.time() + QUIET_SECONDS
        if (wait := self._due - time.time()) > 0:
            return wait
        # A bare 好 answers only the last message, so the receipts that are about to come go first.
        if not self._model and self._catalog.count(UNFILED):
            return QUIET_SECONDS
        try:
            moves = self._affected(last, core)
        except ModelError:
            self._due = time.time() + SECONDS_AFTER_FAILURE
            return SECONDS_AFTER_FAILURE
        with self._db.write():
            if moves and self._dependencies.core() != core:
                return 0
            self._db.set(_LAST_CORE, core)
            if moves:
                action = [{"id": item.id, "from": item.category, "to": category} for item, category in moves]
                self._questions.ask(_KIND, _offer(moves), action, about=[item.id for item, _ in moves])
        return None

    def _affected(self, last: str, core: str) -> list[tuple[Item, str]]:
        moves = self._by_model(self._model, last, core) if self._model else self._by_rules(last, core)
        return sorted(moves, key=lambda move: move[0].id)

    def _by_rules(self, last: str, core: str) -> list[tuple[Item, str]]:
        """An item that no rule holds any longer stays where it is."""
        old, new = rules.rules_in(last), rules.rules_in(core)
        if old == new:
            return []
        moves = []
        for item in self._earlier():
            reading = self._contents.with_look(item, self._contents.stored(item.id))
            wanted = rules.category_for(item, reading, new)
            if wanted and wanted != rules.category_for(item, reading, old):
                moves.append((item, self._catalog.category_for(wanted, follow_renames=True)))
        return [(item, category) for item, category in moves if category not in ("", item.category)]

    def _by_model(self, model: Model, last: str, core: str) -> list[tuple[Item, str]]:
        old, new = last.splitlines(), core.splitlines()
        edits = [f"删去：{line}" for line in old if line.strip() and line not in new]
        edits += [f"新增：{line}" for line in new if line.strip() and line not in old]
        change, choices = "\n".join(edits), self._catalog.choices()
        if not (_ABOUT_FILING.search(fold(change)) or any(each in change for each in choices)):
            return []
        earlier = [item for item in self._earlier() if not item.stays_home]
        heading = f"{change}\n已有分类：{'、'.join(choices)}"
        batches = (earlier[start : start + _BATCH] for start in range(0, len(earlier), _BATCH))
        return [move for batch in batches for move in self._ask(model, heading, batch)]

    def _earlier(self) -> list[Item]:
        return self._catalog.find(
            FILED,
            items.c.filed_by != FiledBy.OWNER,
            items.c.core != self._dependencies.core_digest(),
            ~items.c.second_look,
            order=[items.c.received_at.desc()],
            limit=REVIEWED,
        )

    def _ask(self, model: Model, heading: str, batch: Sequence[Item]) -> list[tuple[Item, str]]:
        texts = self._contents.texts([item.id for item in batch])
        lines = [
            f"{item.heading}{item.summary[:60]} {one_line(texts.get(item.id, '')[:200], 60)}"
            for item in batch
        ]
        try:
            answer = model.ask_json(prompt(__package__, "refile"), "\n".join([heading, *lines]), _Moves)
        except ModelError as error:
            if error.fault in PASSING_FAULTS:
                raise
            return []
        wanted = {
            each.id: self._catalog.category_for(each.category, follow_renames=True) for each in answer.moves
        }
        return [
            (item, wanted[item.id]) for item in batch if wanted.get(item.id, "") not in ("", item.category)
        ]

    def _refile(self, question: Question) -> list[Receipt]:
        """Move what was offered, except what has been placed elsewhere since."""
        with self._db.write():
            changes = {}
            for move in question.action:
                unmoved = items.c.category.in_([move["from"], move["to"]]) & (
                    items.c.filed_by != FiledBy.OWNER
                )
                if self._catalog.count(items.c.id == move["id"], FILED, unmoved):
                    changes[move["id"]] = {"category": move["to"], "filed_by": FiledBy.RULE}
            if not changes:
                raise Refusal("这些存档后来已经被移动或删除了，没有再动。")
            self._editor.apply(f"按新规则移动 {ITEMS}", changes)
        return [self._editor.moved([number], values["category"]) for number, values in changes.items()]


def _offer(moves: Sequence[tuple[Item, str]]) -> str:
    lines = [f"{item.heading}→【{category}】" for item, category in moves[:_TITLES_SHOWN]]
    rest: dict[str, list[int]] = {}
    for item, category in moves[_TITLES_SHOWN:]:
        rest.setdefault(category, []).append(item.id)
    lines += [f"{listed(ids, REVIEWED)} →【{category}】" for category, ids in rest.items()]
    return "\n".join([f"规则变了，之前存的这 {len(moves)} 项要不要也挪过去？", *lines])
