"""Near its budget the memory is never cut. Kairos proposes merges, and the owner decides."""

import time
from dataclasses import asdict, dataclass, replace

from loguru import logger
from pydantic import BaseModel

from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ModelError
from kairos.memory import statements
from kairos.memory.change_log import edits_in
from kairos.memory.editing import Editor
from kairos.memory.entries import Edit, MemoryLine, Part, Plan, Size, to_the_owner
from kairos.memory.folder import Folder
from kairos.owner import Owner, Question, Receipt

WEEK = 7 * 24 * 3600.0
MOST_MERGES = 8
PARTS = (Part.CORE, Part.PROFILE, Part.RULE)

_OFFERED = "memory.consolidation_offered"


class Merge(BaseModel):
    lines: list[int]
    text: str


class Proposal(BaseModel):
    merges: list[Merge]


@dataclass
class Consolidation:
    _db: Database
    _owner: Owner
    _model: Model | None
    _folder: Folder
    _editor: Editor

    def __post_init__(self) -> None:
        self._owner.questions.on_yes("consolidation", self._carry_out)

    def offer_if_due(self, size: Size) -> None:
        if not size.is_near or time.time() < self._db.get(_OFFERED, 0) + WEEK:
            return
        merges = self._merges()
        text = f"每次都要带上的记忆已有 {size.used} 字（建议不超过 {size.budget} 字）。"
        with self._db.write():
            self._db.set(_OFFERED, time.time())
            if not merges:
                self._owner.outbox.send(f"{text}我一条也没删；可以发 /memory 看看，用 /forget 去掉过时的。")
                return
            shown = ["".join(f"- {old.text}\n" for old in olds) + f"→ {new.text}" for olds, new in merges]
            edits = [asdict(edit) for olds, new in merges for edit in Edit.replacing(olds, new)]
            question = "\n\n".join([f"{text}要这样合并吗？", *shown])
            self._owner.questions.ask("consolidation", to_the_owner(question), edits, lifetime=WEEK)

    def _merges(self) -> list[tuple[list[MemoryLine], MemoryLine]]:
        if self._model is None:
            return []
        unused = dict(enumerate(self._folder.entries(*PARTS), 1))
        material = "\n".join(f"{number}. [{entry.part}] {entry.text}" for number, entry in unused.items())
        try:
            proposal = self._model.ask_json(prompt("kairos.memory", "consolidation"), material, Proposal)
        except ModelError as error:
            logger.warning("no consolidation was proposed: {}", error.fault)
            return []
        merges = []
        for merge in proposal.merges[:MOST_MERGES]:
            if not merge.lines or any(number not in unused for number in merge.lines):
                continue
            olds = [unused.pop(number) for number in sorted(set(merge.lines))]
            try:
                # The core is listed first, so a merge that takes in an instruction stays in the core.
                new = replace(olds[0], text=statements.standalone(merge.text))
            except Refusal:
                continue
            if new not in olds and len(new.text) < sum(len(old.text) for old in olds):
                merges.append((olds, new))
        return merges

    def _carry_out(self, question: Question) -> Receipt:
        def plan() -> Plan:
            edits = edits_in(question.action)
            olds, present = [edit.old for edit in edits if edit.old], self._folder.entries(*PARTS)
            if any(old not in present for old in olds):
                raise Refusal("这几条记忆后来改过了，所以没有合并。")
            return Plan("合并记忆", f"{len(olds)} 条并成 {sum(bool(edit.new) for edit in edits)} 条", edits)

        return self._editor.carry_out(plan, f"consolidation:{question.id}", "consolidation")
