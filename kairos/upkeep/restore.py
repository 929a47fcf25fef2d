"""Putting a backup or a snapshot back. Nothing in the home moves until all of it has been verified."""

import json
import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pathvalidate import is_valid_filename

from kairos.archive.storage import inventory
from kairos.config import Home
from kairos.db.schema import stored_revision
from kairos.errors import Refusal
from kairos.upkeep import snapshots
from kairos.upkeep.bundle import CHECKOUT, DATABASE, DRAFT, FORMAT, ITEM_PLACES, MANIFEST, PLACES, Manifest

LARGEST_MANIFEST = 2**28
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError)


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    aside: Path | None
    """Where that which it replaced is now."""


def restore(home: Home, source: Path, *, force: bool) -> Restored:
    if not source.is_file():
        raise Refusal(f"没有 {source} 这个文件。")
    with _damage_refused(source), zipfile.ZipFile(source) as file:
        manifest = _manifest(file)
        places = PLACES[manifest.scope]
        with _alone_in(home.create()):
            if (present := _contents(home.root, places)) and not force:
                raise Refusal(
                    f"{home.root} 里已经有数据，没有动它。用 --home 换一个空文件夹；"
                    "或者加 --force，现有的会先挪到 backups/ 里留着。"
                )
            home.backups.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=home.backups, prefix=DRAFT) as scratch:
                _unpack(file, manifest, Path(scratch))
                _check_database(Path(scratch, DATABASE))
                with closing(sqlite3.connect(Path(scratch, DATABASE))) as copy:
                    highest = inventory.highest_number_in(home.database) if home.database.exists() else 0
                    inventory.prepare_copy(copy, highest, has_files="archive" in places)
                file.close()  # It may lie in a folder that is about to move.
                return Restored(manifest, _swap(home, Path(scratch), places, present))


@contextmanager
def _damage_refused(source: Path) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, sqlite3.DatabaseError) as error:
        raise Refusal(f"{source} 不是 Kairos 的备份，或者已经损坏，没有恢复。请换一份备份。") from error
    except OSError as error:
        raise Refusal(f"没有恢复（{error}）。原有的数据没有变。") from error


@contextmanager
def _alone_in(home: Home) -> Iterator[None]:
    with ExitStack() as locks:
        try:
            for path in (home.daemon_lock, home.lock):
                locks.enter_context(FileLock(path, timeout=0.3))
        except Timeout:
            raise Refusal(f"有 Kairos 正在用 {home.root}，没有恢复。先停掉它再试。") from None
        yield


def _manifest(file: zipfile.ZipFile) -> Manifest:
    if file.getinfo(MANIFEST).file_size > LARGEST_MANIFEST:
        raise ValueError("the manifest is too large")
    written = json.loads(file.read(MANIFEST))
    if written["format"] > FORMAT:
        raise Refusal("这份备份是更新版本的 Kairos 写的，没有恢复。请先升级 Kairos。")
    manifest = Manifest.model_validate(written)
    if DATABASE not in manifest.files:
        raise ValueError("no database")
    for name in manifest.files:
        _confine(name, PLACES[manifest.scope])
    return manifest


def _confine(name: str, places: tuple[str, ...]) -> None:
    parts = name.split("/")
    is_plain = "\0" not in name and not {"", ".", ".."} & set(parts)
    # A place with a dot in its name is a file; the others are folders.
    is_inside = any(name == place if "." in place else name.startswith(f"{place}/") for place in places)
    if not (is_plain and is_inside):
        raise Refusal(f"备份里有不该有的路径 {name[:80]!r}，没有恢复。请换一份备份。")
    if os.name == "nt" and not all(is_valid_filename(part, platform="windows") for part in parts):
        raise Refusal(f"Windows 上不能用 {name[:80]!r} 这个名字，没有恢复。请在原来的机器上改名后重新备份。")


def _unpack(file: zipfile.ZipFile, manifest: Manifest, scratch: Path) -> None:
    """Only what the manifest lists, and only as plain files: never a link."""
    needed, free = (
        sum(file.getinfo(name).file_size for name in manifest.files),
        shutil.disk_usage(scratch).free,
    )
    if needed > free:
        raise Refusal(f"恢复需要 {needed // 2**20} MB，磁盘只剩 {free // 2**20} MB。请先清理出空间。")
    for name, member in manifest.files.items():
        path = scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o700 if member.executable else 0o600, exist_ok=False)
        with file.open(name) as packed, path.open("w+b") as unpacked:
            shutil.copyfileobj(packed, unpacked)
            unpacked.seek(0)
            if inventory.digest(unpacked) != member.sha256:
                raise Refusal(f"备份里的 {name!r} 和校验值对不上，没有恢复。请换一份备份。")
            os.fsync(unpacked.fileno())
        os.utime(path, (member.modified_at, member.modified_at))


def _check_database(path: Path) -> None:
    if snapshots.damage(path):
        raise ValueError("a damaged database")
    try:
        stored_revision(path)
    except Refusal:
        raise Refusal("这份备份的数据库是更新版本的 Kairos 写的，没有恢复。请先升级 Kairos。") from None
    # Kairos would move, erase or send whatever these rows name.
    with closing(sqlite3.connect(path)) as connection:
        for row in inventory.files_in_copy(connection):
            for name in (row.path, row.path if row.target is None else row.target):
                _confine(str(name), ITEM_PLACES)
        for (name,) in connection.execute("SELECT file FROM outbox WHERE file IS NOT NULL"):
            _confine(str(name), ("spool",))


def _contents(root: Path, places: tuple[str, ...]) -> list[str]:
    """The folders themselves stay where they are: one may be a link, a mount or part of a checkout."""
    names = []
    for place in (f"{DATABASE}-wal", f"{DATABASE}-shm", *places):
        if (root / place).is_dir():
            names += [f"{place}/{each.name}" for each in (root / place).iterdir()]
        elif (root / place).exists():
            names.append(place)
    return [name for name in names if name not in CHECKOUT]


def _swap(home: Home, scratch: Path, places: tuple[str, ...], present: list[str]) -> Path | None:
    prefix = f"replaced-{time.strftime('%Y%m%d-%H%M%S')}-"
    aside = Path(tempfile.mkdtemp(dir=home.backups, prefix=prefix)) if present else None
    moves = [(home.root / name, aside / name) for name in present] if aside else []
    # The database comes last, so that it never stands beside files that are not its own.
    moves += [(scratch / name, home.root / name) for name in reversed(_contents(scratch, places))]
    with ExitStack() as way_back:
        for old, new in moves:
            new.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(old, new)
            way_back.callback(shutil.move, new, old)
        way_back.pop_all()
    return aside
