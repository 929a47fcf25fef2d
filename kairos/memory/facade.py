"""The one way into the memory, from any thread or process."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Literal

from sqlalchemy import select

from kairos.config import Home, Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import prompt, write_atomically
from kairos.llm.client import Models
from kairos.llm.embeddings import EmbeddingIndex
from kairos.memory import rendering, statements
from kairos.memory.change_log import ChangeLog
from kairos.memory.consolidation import Consolidation
from kairos.memory.editing import Editor, matching
from kairos.memory.entries import MemoryLine, Part, Size, to_the_owner
from kairos.memory.episodes import Episodes
from kairos.memory.extraction import Extraction
from kairos.memory.folder import LASTING, Folder
from kairos.memory.forgetting import Conversation, Forgetting
from kairos.memory.forgotten import Forgotten
from kairos.memory.passages import Passages, passages
from kairos.memory.recall import Recall
from kairos.memory.search_index import BATCH, SearchIndex
from kairos.memory.statements import LONGEST_LINE
from kairos.owner import Owner
from kairos.workers import LONGEST_WAIT, Worker

BUDGET = 6000
STARTER_RULES = ("tools", "risk", "honesty", "style")
UPKEEP_SECONDS = 2.0

_SEEDED = "memory.seeded"


class Memory:
    """Reads the memory. The owner's changes go through `edit`."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        db: Database,
        owner: Owner,
        models: Models,
        said: Conversation = list,
    ) -> None:
        self._settings = settings
        self._db = db
        self._owner = owner
        self._zone = settings.zone
        self._folder = folder = Folder(home.memory)
        self.passages = passage_log = Passages(db)
        self._index = SearchIndex(db)
        self.changes = changes = ChangeLog(db, owner, folder)
        self._episodes = Episodes(db, folder, passage_log, self._zone)
        embedder = models.endpoint("embedding")
        texts = select(passages.c.id, passages.c.text).where(~passages.c.withheld)
        self._embeddings = (
            EmbeddingIndex(db, embedder, "memory", texts, self._as_remembered) if embedder else None
        )
        self.recall = Recall(passage_log, self._index, self._episodes, changes, self._embeddings, self._zone)
        forgetting = Forgetting(folder, changes, passage_log, self.recall, said)
        self.edit = Editor(db, folder, changes, forgetting, self._zone, partial(_caveat, home, db, models))
        extractor = models.client("extraction", self.snapshot)
        self._extraction = (
            Extraction(db, settings, extractor, folder, passage_log, changes) if extractor else None
        )
        merger = models.client("consolidation", self.core)
        self._consolidation = Consolidation(db, owner, merger, folder, self.edit)
        self._next_upkeep = 0.0
        self._reported: set[str] = set()

    # What models are given

    def core(self) -> str:
        """The standing instructions, for every model call."""
        return rendering.core(self._folder)

    def lasting(self) -> str:
        """The core and the facts, for a model that must tell which of them the owner means."""
        return rendering.lasting(self._folder)

    def snapshot(self) -> str:
        """Rules, profile, topic index and core, for a model that has `read_memory`."""
        return rendering.snapshot(self._folder)

    def home(self) -> str:
        """Where the owner lives, or empty if no line says so."""
        lines = self._folder.entries(Part.CORE, Part.PROFILE)
        return next(filter(None, (statements.own_home(each.text) for each in reversed(lines))), "")

    def read_topic(self, title: str) -> str:
        return rendering.topic(self._folder, title)

    def lasting_lines(self) -> list[str]:
        """Worded for the owner."""
        lines = self._folder.entries(Part.CORE, Part.PROFILE, Part.TOPIC)
        return [to_the_owner(each.text[:LONGEST_LINE]) for each in lines]

    def episodes(self, since: float) -> list[tuple[float, str]]:
        """Each with the time at which it was told."""
        return [(each.at, to_the_owner(each.text)) for each in self.recall.episodes(since)]

    def forgotten(self) -> Forgotten:
        return Forgotten(self.changes, self.passages)

    def _as_remembered(self, ids: Sequence[int]) -> dict[int, str]:
        return {e.id: e.text for e in self.forgotten().remains(self.passages.where(passages.c.id.in_(ids)))}

    # The conversation

    def record(
        self, speaker: Literal["owner", "kairos"], text: str, at: float, *, turn: int, foreign: bool = False
    ) -> None:
        """`foreign` marks a reply that was written with outside text in the prompt."""
        self.passages.add(speaker, text, at, turn, foreign)

    def finish_turn(self, turn: int, *, extract: bool) -> None:
        """The turn ended or paused. Memories may now be extracted from it or, without `extract`, never."""
        self.passages.end_turn(turn, extract)
        if self._extraction:
            self._db.after_commit(self._extraction.worker.wake)

    def catch_up(self, before: float, timeout: float, *, rules_only: bool = False) -> bool:
        """Run extraction now on what was said until `before`, and say whether it has reached the files.

        With `rules_only`, messages that cannot be rules are left for later.
        """
        return not self._extraction or self._extraction.catch_up(before, timeout, rules_only=rules_only)

    # Looking at it

    def entries(self, part: Part) -> list[MemoryLine]:
        return self._folder.entries(part)

    def line(self, digest: str) -> MemoryLine:
        if not (found := [each for each in self._folder.entries(*Part) if each.digest == digest]):
            raise Refusal("这一条刚被改过或删掉了，没有改动。请刷新后再试。")
        return found[0]

    def listing(self) -> str:
        return to_the_owner(rendering.listing(self._folder))

    def why(self, text: str = "") -> str:
        """When and from which words the matching entries were stored; with no text, the newest ones."""
        entries = self._folder.entries(*LASTING)
        chosen = matching(text, entries) if text.strip() else entries
        stories = list(zip(chosen, self.changes.histories(chosen), strict=True))
        if not text.strip():
            stories = sorted((each for each in stories if each[1]), key=lambda each: -each[1][0].at)
            if not stories:
                return "还没有从聊天里记下什么。"
        if not stories:
            raise Refusal(f"记忆里没有“{text[:60]}”。发 /memory 看看记了什么。")
        return "\n\n".join(rendering.story(entry, events, self._zone) for entry, events in stories[:5])

    def size(self) -> Size:
        return Size(len(self.snapshot()), BUDGET)

    def problems(self) -> list[str]:
        return [reading.problem for reading in self._folder.problems().values()]

    # For the process that holds the lock

    def recover(self) -> None:
        self._seed_rules()
        self.changes.apply_pending()
        if self._extraction:
            self._extraction.recover()

    def workers(self) -> list[Worker]:
        workers = [Worker("memory", self._maintain)]
        workers += [self._extraction.worker] if self._extraction else []
        return workers + ([Worker("memory embeddings", self._embeddings.step)] if self._embeddings else [])

    def _seed_rules(self) -> None:
        if self._db.get(_SEEDED):
            return
        rules, draft = self._folder.root / Part.RULE, self._folder.root / ".rules"
        if not rules.exists():
            for name in STARTER_RULES:
                write_atomically(
                    draft / f"{name}.md", f"{prompt('kairos.memory', f'rules/{name}')}\n".encode()
                )
            draft.rename(rules)
        self._db.set(_SEEDED, True)

    def _maintain(self) -> float:
        if (wait := self._next_upkeep - time.monotonic()) > 0:
            return wait
        self.changes.apply_pending()
        self._report_problems()
        self._episodes.mirror()
        self._episodes.expire(self._settings.memory.episode_days)
        self._consolidation.offer_if_due(self.size())
        if self._index.lag() >= BATCH:
            self._index.add_batch()
            return 0
        self._next_upkeep = time.monotonic() + UPKEEP_SECONDS
        return LONGEST_WAIT if self._db.is_quiet() else UPKEEP_SECONDS

    def _report_problems(self) -> None:
        """Once for each saved version of a file."""
        for file, reading in self._folder.problems().items():
            if (key := f"memory:{file}:{reading.stamp}") not in self._reported:
                self._owner.outbox.send(reading.problem, key=key)
                self._reported.add(key)


def _caveat(home: Home, db: Database, models: Models, line: str) -> str:
    from kairos.archive.filing.local.rules import caveat
    from kairos.archive.search.looks import is_ready

    can_see = models.endpoint("vision") is not None
    has_model = can_see or models.endpoint("model") is not None
    return caveat(line, has_model=has_model, can_see=can_see, has_sight=is_ready(home, db))
