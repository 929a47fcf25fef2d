"""Writes a file once however often the call is replayed, and takes the write back for `/undo`."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import write_atomically
from kairos.owner import Journal, Receipt
from kairos.workspace.places import Places, known_as
from kairos.workspace.revisions import Revision

BACKUPS_KEPT = 200
_KIND = "file"
_OWN = "workspace.own:{}:{}"


@dataclass(frozen=True)
class Intent:
    """Stored beside the backup before the file is touched, and as the journal's data afterwards."""

    backup: str
    name: str
    before: str | None
    """The content's digest; None for a new file."""
    after: str

    @property
    def summary(self) -> str:
        return f"{'修改' if self.before else '新建'} {known_as(Path(self.name)).as_posix()}"


class Changes:
    def __init__(self, places: Places, backups: Path, db: Database, journal: Journal) -> None:
        self._places = places
        self._backups = backups
        self._db = db
        self._journal = journal
        journal.on_undo(_KIND, self._undo)

    def make(self, key: str, path: Path, revise: Callable[[], Revision], summary: str = "") -> Receipt:
        """`summary` names the change in the undo journal, where the file's name will not do."""
        folder = self._folder(key)
        intent = self._recall(folder)
        if intent is None or not self._happened(intent, path):
            revision = revise()
            intent = self._prepare(folder, revision)
            write_atomically(path, revision.after)
        with self._db.write():
            if intent.before is None or self._db.get(_OWN.format(intent.before, intent.name)):
                self._db.set(_OWN.format(intent.after, intent.name), True)
            if not self._journal.holds(_KIND, asdict(intent)):
                self._journal.record(_KIND, summary or intent.summary, asdict(intent))
        self._prune()
        return Receipt("file", f"已{intent.summary}")

    def copy(self, key: str, source: Path, target: Path, summary: str) -> None:
        """A copy that is already there stays as it is."""
        if not target.exists() or self.created(key, target):
            self.make(key, target, lambda: Revision(target, None, source.read_bytes()), summary)

    def created(self, key: str, path: Path) -> bool:
        """Whether the change that was made with `key` created this file."""
        intent = self._recall(self._folder(key))
        return intent is not None and intent.before is None and intent.name == self._places.name(path)

    def is_own(self, path: Path) -> bool:
        """Whether Kairos made the file, and nobody else has changed it."""
        return bool(self._db.get(_OWN.format(_digest_of(path), self._places.name(path))))

    def _folder(self, key: str) -> Path:
        return self._backups / _digest(key.encode())[:24]

    def _recall(self, folder: Path) -> Intent | None:
        file = folder / "intent.json"
        return Intent(**json.loads(file.read_bytes())) if file.exists() else None

    def _happened(self, intent: Intent, path: Path) -> bool:
        now = _digest_of(path)
        if now == intent.after or self._journal.holds(_KIND, asdict(intent)):
            return True
        if now != intent.before:
            raise Refusal("文件在中断期间被改过，这次没有再写。请重新读一遍再改。")
        return False

    def _prepare(self, folder: Path, revision: Revision) -> Intent:
        before = None
        if revision.before is not None:
            write_atomically(folder / "before", revision.before)
            before = _digest(revision.before)
        intent = Intent(folder.name, self._places.name(revision.path), before, _digest(revision.after))
        write_atomically(folder / "intent.json", json.dumps(asdict(intent)).encode())
        return intent

    def _prune(self) -> None:
        folders = sorted(self._backups.iterdir(), key=lambda each: each.stat().st_mtime_ns)
        for folder in folders[:-BACKUPS_KEPT]:
            shutil.rmtree(folder, ignore_errors=True)

    def _undo(self, data: Any) -> None:
        intent = Intent(**data)
        path, backup = self._places.locate(intent.name), self._backups / intent.backup / "before"
        now = _digest_of(path)
        if now == intent.before:
            return
        if now != intent.after or self._places.name(path) != intent.name:
            kept = f"改之前的内容在 {backup}。" if backup.exists() else ""
            raise Refusal(f"文件后来又被改过，保持原样。{kept}")
        if intent.before is None:
            path.unlink()
        elif backup.exists():
            write_atomically(path, backup.read_bytes())
        else:
            raise Refusal(f"备份已经不在了，只保留最近 {BACKUPS_KEPT} 次修改的。")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest_of(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
