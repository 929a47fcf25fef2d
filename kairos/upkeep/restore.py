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
from kairos.files import checksum, scratch_folder, write_atomically
from kairos.progress import with_progress
from kairos.upkeep import snapshots
from kairos.upkeep.bundle import (
    CHECKOUT,
    DATABASE,
    FORMAT,
    ITEM_PLACES,
    MANIFEST,
    PLACES,
    POOL,
    Manifest,
    pooled,
)
from kairos.upkeep.folder_backup import PREFIX

LARGEST_MANIFEST = 2**28
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError)


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    aside: Path | None
    """Where that which it replaced is now."""
    lost: list[str]
    """The files that a daily backup's pool lacks or has damaged. They do not cost the owner the rest."""


def restore(home: Home, given: Path, *, force: bool) -> Restored:
    source = _newest_in(given) if given.is_dir() else given
    if not source.is_file():
        raise Refusal(f"没有 {source} 这个文件。")
    with _damage_refused(source), zipfile.ZipFile(source) as file:
        manifest = _manifest(file)
        places = PLACES[manifest.scope]
        with _alone_in(home.create()), scratch_folder(home.backups) as scratch, ExitStack() as marked:
            if (present := _contents(home.root, places)) and not (force or home.unfinished_restore.exists()):
                raise Refusal(
                    f"{home.root} 里已经有数据，没有动它。用 --home 换一个空文件夹；"
                    "或者加 --force，现有的会先挪到 backups/ 里留着。"
                )
            if not present:
                marked.enter_context(_marked_unfinished(home, source))
            lost = _unpack(file, source.with_name(POOL), manifest, scratch)
            _check_database(scratch / DATABASE)
            with closing(sqlite3.connect(scratch / DATABASE)) as copy:
                highest = inventory.highest_number_in(home.database) if home.database.exists() else 0
                inventory.prepare_copy(copy, highest, has_files="archive" in places)
            file.close()  # It may lie in a folder that is about to move.
            with _marked_unfinished(home, source):
                return Restored(manifest, _swap(home, scratch, places, present), lost)


def _newest_in(folder: Path) -> Path:
    """`folder` is the one that the owner named, or a home's own folder in it."""
    found = [each for each in map(snapshots.newest_in, (folder, *sorted(folder.glob(f"{PREFIX}*")))) if each]
    if not found:
        raise Refusal(f"{folder} 里没有每日备份。要恢复一个 zip，请写出它的文件名。")
    if len(found) > 1:
        choices = "".join(
            f"\n{each}（{len(list(each.parent.glob(f'{POOL}/*/*')))} 个文件）" for each in found
        )
        raise Refusal(f"这里有几个主目录的备份，请选一个：{choices}")
    return found[0]


@contextmanager
def _marked_unfinished(home: Home, source: Path) -> Iterator[None]:
    """Only a kill leaves the mark, at which every other command stops. A restore that then fails keeps it."""
    was_marked = home.unfinished_restore.exists()
    write_atomically(home.unfinished_restore, os.fsencode(source.resolve()))
    try:
        yield
        was_marked = False
    finally:
        if not was_marked:
            home.unfinished_restore.unlink(missing_ok=True)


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


def _unpack(file: zipfile.ZipFile, pool: Path, manifest: Manifest, scratch: Path) -> list[str]:
    """Only what the manifest lists, and only as plain files: never a link. Returns what the pool has lost."""
    copies = {name: pooled(pool, each.sha256) for name, each in manifest.files.items() if each.is_pooled}
    if copies and not pool.is_dir():
        raise Refusal(f"这份备份的原件在它旁边的 {POOL} 文件夹里，现在找不到，没有恢复。请把两者放在一起。")
    lost = [name for name, path in copies.items() if checksum(path) != manifest.files[name].sha256]
    whole = {name: manifest.files[name] for name in manifest.files.keys() - set(lost)}
    needed = sum(
        copies[name].stat().st_size if name in copies else file.getinfo(name).file_size for name in whole
    )
    free = shutil.disk_usage(scratch).free
    if needed > free:
        raise Refusal(f"恢复需要 {needed // 2**20} MB，磁盘只剩 {free // 2**20} MB。请先清理出空间。")
    for name, member in with_progress(whole.items(), len(whole), "恢复"):
        path = scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o700 if member.executable else 0o600, exist_ok=False)
        with (
            copies[name].open("rb") if name in copies else file.open(name) as packed,
            path.open("w+b") as unpacked,
        ):
            shutil.copyfileobj(packed, unpacked)
            unpacked.seek(0)
            if inventory.digest(unpacked) != member.sha256:
                raise Refusal(f"备份里的 {name!r} 和校验值对不上，没有恢复。请换一份备份。")
            os.fsync(unpacked.fileno())
        os.utime(path, (member.modified_at, member.modified_at))
    return lost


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
