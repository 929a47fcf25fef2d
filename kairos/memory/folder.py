"""The `memory/` folder, which the owner may be editing at any moment."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathvalidate import sanitize_filename

from kairos.errors import Refusal, TemporaryRefusal
from kairos.files import write_atomically
from kairos.memory import file_formats
from kairos.memory.entries import CORE, PROFILE, Edit, MemoryLine, Part, Place
from kairos.text.charsets import BOM, NOT_TEXT, Decoded, decode_text
from kairos.text.folding import fold

LASTING = (Part.CORE, Part.PROFILE, Part.RULE, Part.TOPIC)
# File times advance in ticks, so a file this fresh may change again and keep its stamp.
CLOCK_TICK_NS = 30_000_000

Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class ParsedFile:
    stamp: Stamp | None
    entries: tuple[MemoryLine, ...] = ()
    problem: str = ""


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._readings: dict[str, ParsedFile] = {}

    def files(self, part: Part) -> list[str]:
        if part in (Part.CORE, Part.PROFILE):
            return [CORE if part is Part.CORE else PROFILE]
        suffix = ".jsonl" if part is Part.EPISODE else ".md"
        try:
            names = [each.name for each in os.scandir(f"{self.root}/{part}")]
        except OSError:
            return []
        wanted = (name for name in names if name.lower().endswith(suffix) and name[0] not in ".~")
        return sorted(f"{part}/{name}" for name in wanted)

    def named(self, part: Part, title: str) -> str:
        """The file with this title, existing or not. No title leads out of the part's folder."""
        name = sanitize_filename(file_formats.one_line(title)[:40], "-", platform="universal").strip(".~- ")
        file = f"{part}/{name or '其他'}.md"
        return next((each for each in self.files(part) if fold(each) == fold(file)), file)

    def entries(self, *parts: Part) -> list[MemoryLine]:
        return [entry for part in parts for file in self.files(part) for entry in self.read(file).entries]

    def problems(self) -> dict[str, ParsedFile]:
        readings = {file: self.read(file) for part in Part for file in self.files(part)}
        return {file: reading for file, reading in readings.items() if reading.problem}

    def read(self, file: str) -> ParsedFile:
        """Never raises. A file that has not changed costs one `stat`."""
        try:
            status = os.stat(f"{self.root}/{file}")  # noqa: PTH116 (a Path costs more than the call)
        except OSError:
            return ParsedFile(None)
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        if (known := self._readings.get(file)) and known.stamp == stamp:
            return known
        is_settled = abs(time.time_ns() - status.st_mtime_ns) > CLOCK_TICK_NS
        try:
            content = self.text(file)
            line = file_formats.unreadable_line(file, content) if Part.of(file) is Part.EPISODE else None
            problem = f"memory/{file} 第 {line} 行不是带 summary 的 JSON，这一行没有读。" if line else ""
            reading = ParsedFile(stamp, file_formats.parse(file, content), problem)
        except Refusal as refusal:
            reading = ParsedFile(stamp, problem=str(refusal))
        if is_settled:
            self._readings[file] = reading
        return reading

    def check(self, edits: Iterable[Edit]) -> None:
        """Raise `Refusal` if a file that these edits touch must be left alone."""
        for file in {edit.file for edit in edits}:
            file_formats.parse(file, self.text(file))

    def place_of(self, entry: MemoryLine) -> Place | None:
        return file_formats.place_of(self.text(entry.file), entry)

    def apply(self, edit: Edit) -> None:
        """Edit the file as it is now, and start over if the owner saves it meanwhile."""
        path = (self.root / edit.file).resolve()
        draft = path.with_name(f".{path.name}.draft")
        while True:
            before = self._bytes(edit.file)
            was = _decoded(edit.file, before)
            content = file_formats.edited(was.text.removeprefix(BOM), edit)
            after = (BOM + content if was.text.startswith(BOM) else content).encode(was.encoding)
            if after == before:
                return
            try:
                write_atomically(draft, after)
                with suppress(FileNotFoundError):
                    draft.chmod(path.stat().st_mode)
                if self._bytes(edit.file) != before:
                    continue
                if _is_spent(edit, content):
                    path.unlink(missing_ok=True)
                else:
                    draft.replace(path)
                return
            finally:
                draft.unlink(missing_ok=True)

    def text(self, file: str) -> str:
        return _decoded(file, self._bytes(file)).text.removeprefix(BOM)

    def _bytes(self, file: str) -> bytes:
        try:
            return (self.root / file).read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise TemporaryRefusal(f"读不了 memory/{file}（{error.strerror}），请检查这个文件。") from error


def _decoded(file: str, data: bytes) -> Decoded:
    if found := decode_text(data):
        return found
    raise TemporaryRefusal(f"memory/{file} {NOT_TEXT}，我没有读也没有改它。请另存为 UTF-8。")


def _is_spent(edit: Edit, content: str) -> bool:
    """Whether a removal left a topic with no more than the head that Kairos gave it, or a file empty."""
    if edit.new or not edit.old or edit.file == CORE:
        return False
    head = {"", f"# {edit.old.title}", edit.old.detail.get("purpose")}
    return all(line.strip() in head for line in content.splitlines())
