"""Sight as the rest of Kairos sees it. While it is off or failing, it sees nothing, and all else goes on."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loguru import logger
from sqlalchemy import exists, insert, select

from kairos import deadline
from kairos.archive.kinds import KINDS
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import KEPT, UNFILED, Item, items, looks
from kairos.backoff import Backoff, doubling
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Refusal, TemporaryRefusal
from kairos.owner import Receipt
from kairos.reading.reader import Reader
from kairos.sight import installing, phrases
from kairos.sight.layout import JOBS
from kairos.sight.look import Look

if TYPE_CHECKING:
    from kairos.sight.vectors import Vector

SEARCH_TIMEOUT = 10.0
_ON, _FAILING = "archive.sight", "archive.sight_failing"
_FOLDER = "siglip2"
_LEAST_LEAD = 0.03
"""Less than a filing rule needs, since a picture that is found this way is only offered as close."""
_RETRY_PAUSES = doubling(5, 1800)
_FILING_FIRST = 1.0
_OUT_OF_REACH_PAUSE = 5.0
_CURRENT = (looks.c.item == items.c.id) & (looks.c.sha256 == items.c.sha256)
_PICTURE = items.c.kind.in_([name for name, kind in KINDS.items() if kind.is_picture])
_UNSEEN = _PICTURE & KEPT & ~exists().where(_CURRENT)


@dataclass(frozen=True)
class SightState:
    is_on: bool
    """The owner has turned it on, whether or not it works."""
    unseen: int = 0
    """How many pictures it has yet to look at."""
    problem: str = ""
    """Why it does not work, and what to do."""

    @property
    def text(self) -> str:
        if not self.is_on:
            return "没有开启。运行 kairos sight on，就能按画面找图和分类（要下载 1.5 GB）。"
        return self.problem or (f"已开启，还有 {self.unseen} 张图没看过。" if self.unseen else "已开启。")


def is_ready(home: Home, db: Database) -> bool:
    """Whether it is on, and its model is there."""
    return bool(db.get(_ON)) and installing.is_there(home.models / _FOLDER)


class Sight:
    """Pictures go through the process that does OCR. Phrases have their own, so no search waits for those."""

    def __init__(self, db: Database, catalog: Catalog, reader: Reader) -> None:
        self._folder = catalog.home.models / _FOLDER
        self._db = db
        self._catalog = catalog
        self._for_pictures = reader
        self._for_phrases = Reader(low_priority=False)
        self._phrases: phrases.Phrases | None = None
        self._vector_of = lru_cache(maxsize=256)(self._encode)
        self._retry = Backoff(_RETRY_PAUSES)
        self._unseen: deque[int] = deque()
        self._misses = 0
        self._paused_until = 0.0
        self._noted_version = 0
        self._all_seen_at = -1
        self._closed = False

    # The owner's choice

    def turn_on(
        self, source: Path | None = None, report: installing.Report = lambda _: None, mirror: str = ""
    ) -> Receipt:
        """Download the model, or take it from the folder `source`. It can take minutes, and resumes."""
        installing.install(self._folder, source, report, mirror)
        with self._db.write():
            self._db.set(_ON, True)
            self._db.set(_FAILING, False)
        return Receipt("sight", "识图已开启：可以按画面找图，本地分类也会看画面。")

    def turn_off(self, *, delete_model: bool = False) -> Receipt:
        """The pictures' vectors stay, so that turning it on again is quick."""
        self._db.set(_ON, False)
        if delete_model:
            installing.uninstall(self._folder)
            return Receipt("sight", "识图已关闭，模型也删掉了。")
        kept = "模型还留着，再开不用下载；kairos sight off --delete 可以删掉它。"
        return Receipt("sight", "识图已关闭。", detail=kept if installing.is_there(self._folder) else "")

    @property
    def is_ready(self) -> bool:
        return is_ready(self._catalog.home, self._db)

    def state(self, *, thorough: bool = False) -> SightState:
        """If `thorough`, the model's files are compared with their checksums."""
        if not self._db.get(_ON):
            return SightState(False)
        return SightState(True, self._count_unseen(), self.problem(thorough=thorough))

    def problem(self, *, thorough: bool = False) -> str:
        if not self._db.get(_ON):
            return ""
        if not installing.is_there(self._folder):
            return "识图模型不在了（备份里不带它）。运行 kairos sight on 重新安装。"
        if thorough and not installing.is_whole(self._folder):
            return "识图模型的文件损坏了。运行 kairos sight on 重新安装。"
        if self._db.get(_FAILING):
            return "识图出错了，暂时只按文字分类和搜索。运行 kairos sight on 可以检查并修复模型。"
        return ""

    # Looking

    def look_at(self, item: Item, *, urgent: bool) -> Look | None:
        """Now, unless that is done. None for what is no picture."""
        if not (item.file_kind.is_picture and self.is_ready):
            return None
        if not self._retry.remaining() and self._catalog.count(_UNSEEN, items.c.id == item.id):
            self._store_look(item, urgent=urgent)
        return self.stored([item.id]).get(item.id)

    def stored(self, ids: Sequence[int]) -> dict[int, Look]:
        if not (self.is_ready and (stored := self._stored(ids)) and (known := self._loaded_phrases())):
            return {}
        from kairos.sight.vectors import unpacked

        return {number: Look(unpacked(each), known, self._phrase) for number, each in stored.items()}

    def step(self) -> float | None:
        """A worker's step: the newest picture that has not been looked at."""
        if not self.is_ready:
            return None
        if not self._db.get(_FAILING):
            self._retry.reset()
        if (wait := max(self._retry.remaining(), self._paused_until - time.monotonic())) > 0:
            return wait
        if self._catalog.count(UNFILED):
            return _FILING_FIRST
        self._note_changes()
        if not self._unseen:
            return None
        number = self._unseen[-1]
        unseen = self._catalog.find(_UNSEEN, items.c.id == number)
        if not unseen or self._store_look(unseen[0], urgent=False):
            self._unseen.pop()
            self._misses = 0
            return 0
        self._unseen.rotate()
        self._misses += 1
        if self.is_held_up:
            self._paused_until = time.monotonic() + _OUT_OF_REACH_PAUSE
        return 0

    @property
    def is_held_up(self) -> bool:
        """Whether every picture that this process's worker has left is out of reach."""
        return 0 < len(self._unseen) <= self._misses

    # Finding

    def matching(self, query: str) -> list[int]:
        """The pictures that the words may describe, best first. Some may have been deleted."""
        if not (self.is_ready and query.strip()):
            return []
        return self._ranked("search", text=query, least=_LEAST_LEAD)

    def like(self, look: Look, least: float) -> list[int]:
        """The pictures whose cosine with this one is at least `least`, best first."""
        from kairos.sight.vectors import packed

        return self._ranked("like", vector=packed(look.vector[None]).hex(), least=least)

    def close(self) -> None:
        self._closed = True
        self._for_phrases.close()

    def _count_unseen(self) -> int:
        """Once all has been seen, only what changes afterwards is gone through."""
        version = self._catalog.version()
        count = self._catalog.count(_UNSEEN, items.c.version > self._all_seen_at)
        if not count:
            self._all_seen_at = version
        return count

    def _note_changes(self) -> None:
        """Only what has changed since the last time is gone through, not the whole archive."""
        if (version := self._catalog.version()) == self._noted_version:
            return
        changed = select(items.c.id).where(_UNSEEN, items.c.version > self._noted_version)
        with self._db.read() as connection:
            self._unseen.extend(sorted(connection.scalars(changed)))
        self._misses = 0
        self._noted_version = version

    def _store_look(self, item: Item, *, urgent: bool) -> bool:
        """False if it has to be tried again."""
        try:
            with self._catalog.files.borrow(item) as path:
                vector = self._of_picture(path, urgent)
        except (Refusal, FileNotFoundError):  # Its file is out of reach.
            return False
        if vector is not None:
            row = {"item": item.id, "sha256": item.sha256, "vector": vector}
            with self._db.write() as connection:
                connection.execute(insert(looks).prefix_with("OR REPLACE"), row)
        return vector is not None

    def _of_picture(self, path: Path, urgent: bool) -> bytes | None:
        """Empty for one that does not decode, and None if the model failed."""
        try:
            answer = self._ask(self._for_pictures, "picture", urgent, path=str(path))
        except Refusal:
            return None if self._closed else b""
        return bytes.fromhex(answer["vector"]) if answer else None

    def _stored(self, ids: Sequence[int]) -> dict[int, bytes]:
        current = select(looks.c.item, looks.c.vector).join(items, _CURRENT).where(looks.c.item.in_(ids))
        with self._db.read() as connection:
            return {number: vector for number, vector in connection.execute(current) if vector}

    def _loaded_phrases(self) -> phrases.Phrases | None:
        if self._phrases is None and (phrases.is_made(self._folder) or self._ask_about_phrases("phrases")):
            self._phrases = phrases.load(self._folder)
        return self._phrases

    def _phrase(self, text: str) -> "Vector | None":
        try:
            return self._vector_of(text)
        except LookupError:
            return None

    def _encode(self, text: str) -> "Vector":
        """Raises `LookupError` if the model failed, which keeps the failure out of the cache."""
        from kairos.sight.vectors import unpacked

        return unpacked(bytes.fromhex(self._ask_about_phrases("text", text=text)["vector"]))

    def _ranked(self, job: str, **arguments: Any) -> list[int]:
        def ask() -> dict[str, Any]:
            return self._ask_about_phrases(job, database=str(self._db.path), **arguments)

        try:
            return [number for number, _ in deadline.within(SEARCH_TIMEOUT, ask).get("matches", ())]
        except TimeoutError:
            logger.warning("the search of pictures took too long")
            return []

    def _ask_about_phrases(self, job: str, **arguments: Any) -> dict[str, Any]:
        try:
            return self._ask(self._for_phrases, job, True, **arguments)
        except Refusal:
            return {}

    def _ask(self, child: Reader, job: str, urgent: bool, **arguments: Any) -> dict[str, Any]:
        """Empty if the model failed, which `state` then tells of until it works again."""
        try:
            answer = child.ask(
                {"answer": JOBS, "sight": job, "folder": str(self._folder), **arguments}, urgent
            )
        except TemporaryRefusal:
            answer = {}
        if is_failing := not answer or "errno" in answer:
            self._retry.fail()
        if is_failing != bool(self._db.get(_FAILING)):
            self._db.set(_FAILING, is_failing)
        return {} if is_failing else answer
