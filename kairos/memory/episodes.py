"""Episode files are mirrored into the database, where they stay searchable after the files expire."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from kairos.db import Database
from kairos.memory.entries import MemoryLine, Part
from kairos.memory.folder import Folder
from kairos.memory.passages import Passages, passages

_MIRRORED = "memory.episode_files"


def episode(summary: str, tags: list[str], when: datetime) -> MemoryLine:
    detail = {"summary": summary, "tags": tags, "timestamp": when.isoformat(timespec="seconds")}
    return MemoryLine(f"{Part.EPISODE}/{when:%Y-%m-%d}.jsonl", summary, detail)


@dataclass
class Episodes:
    _db: Database
    _folder: Folder
    _passages: Passages
    _zone: ZoneInfo

    def mirror(self) -> None:
        """Follow the files, whoever wrote them. Writes only when one has changed."""
        if self._checksums() == self._db.get(_MIRRORED, {}):
            return
        with self._db.write():
            now, before = self._checksums(), self._db.get(_MIRRORED, {})
            for file in sorted({*now, *before}):
                if now.get(file) != before.get(file):
                    self._copy(file)
            self._db.set(_MIRRORED, now)

    def expire(self, days: int) -> None:
        oldest = datetime.now(self._zone).date() - timedelta(days)
        for file in self._folder.files(Part.EPISODE):
            # A file with a line that could not be read is its only copy.
            if (_day(file) or oldest) < oldest and not self._folder.read(file).problem:
                with self._db.write():
                    self.mirror()
                    self._db.set(_MIRRORED, {k: v for k, v in self._db.get(_MIRRORED).items() if k != file})
                (self._folder.root / file).unlink(missing_ok=True)

    def _checksums(self) -> dict[str, int]:
        return {
            file: zlib.crc32("\n".join(map(_searchable, self._folder.read(file).entries)).encode())
            for file in self._folder.files(Part.EPISODE)
        }

    def _copy(self, file: str) -> None:
        wanted = {_searchable(entry): entry for entry in self._folder.read(file).entries}
        held = {passage.text: passage.id for passage in self._passages.where(passages.c.file == file)}
        self._passages.blank([number for text, number in held.items() if text not in wanted])
        for text, entry in wanted.items():
            if text not in held:
                self._passages.add("episode", text, self._time(entry), None, False, file)

    def _time(self, entry: MemoryLine) -> float:
        written = entry.detail.get("timestamp")
        with suppress(ValueError, TypeError, OverflowError, OSError):
            if isinstance(written, int | float):
                return datetime.fromtimestamp(written, self._zone).timestamp()
            when = datetime.fromisoformat(str(written))
            return when.replace(tzinfo=when.tzinfo or self._zone).timestamp()
        return datetime.combine(_day(entry.file) or date.today(), time(12), self._zone).timestamp()


def _searchable(entry: MemoryLine) -> str:
    tags = entry.detail.get("tags")
    tags = "、".join(map(str, tags)) if isinstance(tags, list) else tags
    return f"{entry.text}（{tags}）" if tags else entry.text


def _day(file: str) -> date | None:
    try:
        return date.fromisoformat(MemoryLine(file, "").title)
    except ValueError:
        return None
