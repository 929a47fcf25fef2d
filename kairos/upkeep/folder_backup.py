"""The daily backup into the folder that the owner named."""

import secrets
import time
import zipfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from kairos.archive.storage.listing import is_there
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Refusal, explain
from kairos.upkeep import snapshots
from kairos.upkeep.backup import Backup, write_backup
from kairos.upkeep.bundle import MANIFEST, POOL, Manifest
from kairos.upkeep.findings import Finding

DAY = 24 * 3600
PREFIX = "Kairos-"
NAME_ONE = "在网页的“设置”里填一个备份文件夹（另一块硬盘，或网盘同步的文件夹），就会每天自动备份。"
_LAST, _HOME_ID = "backup.last", "backup.home_id"


@dataclass(frozen=True)
class LastBackup:
    folder: str
    made_at: float = 0
    gaps: str = ""
    """What it lacks, worded for the owner."""
    failure: str = ""
    """Why the latest try did not replace it."""


@dataclass(frozen=True)
class FolderBackup:
    home: Home
    db: Database
    folder: str
    """Empty if the owner has named none."""

    @property
    def last(self) -> LastBackup:
        stored = self.db.get(_LAST, {})
        return LastBackup(**stored) if stored.get("folder") == self.folder else LastBackup(self.folder)

    def is_due(self) -> bool:
        return bool(self.folder) and abs(time.time() - self.last.made_at) >= DAY

    def prepare(self) -> None:
        """Make this home's own folder in it. The next backup is then due at once."""
        place = self._place()
        try:
            place.parent.mkdir(exist_ok=True)
            (place / POOL).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = "它的上一级不存在" if isinstance(error, FileNotFoundError) else error.strerror
            raise Refusal(f"写不了 {self.folder}（{cause}）。请检查路径，以及硬盘有没有接上。") from None
        self.db.set(_LAST, {})

    def run(self) -> Backup:
        with FileLock(self.home.spool / "backup.lock"):
            try:
                made = self._write()
            except Exception as error:
                self.db.set(_LAST, asdict(replace(self.last, failure=explain(error))))
                raise
            gaps = "" if made.is_complete else made.remarks[0]
            self.db.set(_LAST, asdict(LastBackup(self.folder, time.time(), gaps)))
            _prune(made.path.parent)
        return made

    def finding(self) -> Finding:
        if not self.folder:
            return Finding("advice", f"存档只有一份，这块磁盘坏了就没了。{NAME_ONE}")
        if (last := self.last).failure:
            return Finding("problem", f"{last.failure}Kairos 运行时每小时会再试一次。", ("failed",))
        if not last.made_at:
            return Finding(
                "advice", "第一次备份还没做完。Kairos 运行时会自己做，也可以运行 kairos backup --daily。"
            )
        days = int(max(0, time.time() - last.made_at) // DAY)
        when = f"上一次是 {days} 天前" if days else "一天之内做过"
        if last.gaps:
            return Finding("advice", f"{when}，但不完整：{last.gaps}")
        if not is_there(self._place()):
            return Finding("advice", f"{when}，但现在找不到 {self._place()}。硬盘接上了吗？")
        return Finding(
            "fine" if days < 2 else "advice", f"{when}，在 {self.folder}，校验无误。{self.doubt()}"
        )

    def doubt(self) -> str:
        is_same_disk = self._place().stat().st_dev == self.home.root.stat().st_dev
        return "它和主目录在同一块磁盘上，要同步到别处才算第二份。" if is_same_disk else ""

    def _write(self) -> Backup:
        place = self._place()
        # An unplugged disk leaves an empty folder on this one, which must not be filled in its stead.
        if not is_there(place if self.last.made_at else place.parent):
            raise Refusal(f"找不到 {place}，没有备份。请接上硬盘；换了硬盘的话，在“设置”里再保存一次。")
        return write_backup(self.home, self.db, place / snapshots.new_name("daily"), with_pool=True)

    def _place(self) -> Path:
        """Each home has its own, so that a new, empty one never pushes out the backups of a lost one."""
        folder = (self.home.root / Path(self.folder).expanduser()).resolve()
        if any(folder.is_relative_to(each.resolve()) for each in (self.home.root, self.home.archive)):
            raise Refusal("主目录里面的备份会和原件一起丢。请填另一块硬盘上的，或网盘同步的文件夹。")
        if not self.db.get(_HOME_ID):
            with self.db.write():
                self.db.set(_HOME_ID, self.db.get(_HOME_ID) or secrets.token_hex(3))
        return folder / f"{PREFIX}{self.db.get(_HOME_ID)}"


def _prune(place: Path) -> None:
    """Backups past their number go, and then the files that none of the rest lists."""
    for path in snapshots.expired_in(place):
        path.unlink()
    listed: set[str] = set()
    for path in place.glob("[!.]*.zip"):
        try:
            with zipfile.ZipFile(path) as file:
                listed |= {
                    each.sha256 for each in Manifest.model_validate_json(file.read(MANIFEST)).files.values()
                }
        except Exception:  # There is no telling what it needs. It expires in its turn.
            return
    for path in place.glob(f"{POOL}/??/{'[0-9a-f]' * 64}"):
        if path.name not in listed:
            path.unlink()
