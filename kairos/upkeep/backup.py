"""One consistent file of the whole home, written while the daemon works.

The database is frozen first, and decides what the backup holds. Each item's file is then fetched from
wherever it is by now, and stored where the frozen row expects it.
"""

import sqlite3
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from kairos.archive.storage import inventory
from kairos.archive.storage.files import FileStore
from kairos.archive.storage.integrity import EMPTIED
from kairos.archive.storage.listing import is_litter, is_there
from kairos.config import Home
from kairos.db import Database
from kairos.db.schema import open_database
from kairos.errors import Refusal, is_disk_full
from kairos.owner.receipts import listed
from kairos.progress import with_progress
from kairos.text.charsets import well_formed
from kairos.upkeep import snapshots
from kairos.upkeep.bundle import DATABASE, FILES, ITEM_PLACES, KEYS, SETTINGS, Bundle, names_under, writing
from kairos.workspace.places import is_secret


@dataclass
class Backup:
    path: Path
    items: int = 0
    remarks: list[str] = field(default_factory=list)
    """What is not in it as it should be, worded for the owner."""
    is_complete: bool = True
    """False if an item's file is absent, unreadable or damaged."""


def back_up(home: Home, given: Path | None, *, with_keys: bool) -> Backup:
    if not home.database.exists():
        raise Refusal(f"{home.root} 里没有 kairos.db。请检查 --home；数据库丢了的话，先运行 kairos doctor。")
    path = _destination(home, given)
    with closing(open_database(home.database, lambda: snapshots.take(home, "upgrade"))) as db:
        return write_backup(home, db, path, with_keys=with_keys)


def write_backup(
    home: Home, db: Database, path: Path, *, with_keys: bool = False, with_pool: bool = False
) -> Backup:
    if FileStore(home, db).looks_emptied():
        raise Refusal(f"没有备份。{EMPTIED}请检查 {home.archive}。")
    try:
        _write(home, db, made := Backup(path), with_keys, with_pool)
    except (OSError, sqlite3.DatabaseError) as error:
        cause = "磁盘满了" if is_disk_full(error) else error
        raise Refusal(f"备份没有写成（{cause}）。处理后再试，或者换一个位置。") from error
    return made


def _write(home: Home, db: Database, made: Backup, with_keys: bool, with_pool: bool) -> None:
    with writing(made.path, "home and keys" if with_keys else "home", with_pool=with_pool) as bundle:
        frozen = snapshots.freeze(home, bundle)
        if damage := snapshots.damage(frozen):
            raise Refusal(f"数据库损坏了（{damage}），没有备份。运行 kairos doctor 看怎么办。")
        with closing(sqlite3.connect(frozen, isolation_level=None)) as index:
            _add_items(home, db, index, bundle, made)
        bundle.add_file(DATABASE, frozen)
        _add_strays(home, db, bundle, made)
        for place in (*FILES, *(KEYS if with_keys else ())):
            if place == SETTINGS and not with_keys:
                _add_settings_without_keys(home, bundle, made)
            elif place not in ITEM_PLACES:
                _add_place(home, place, bundle, made, with_keys)


def _destination(home: Home, given: Path | None) -> Path:
    path = (given or home.backups).expanduser().resolve()
    if path.is_dir() or not path.suffix:
        path /= f"kairos-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    if path.exists():
        raise Refusal(f"{path} 已经存在，没有覆盖。请换一个名字。")
    if any(path.is_relative_to(home.root / place) for place in (*FILES, *KEYS, "memory")):
        raise Refusal(f"{path.parent} 本身就在备份的范围里，请换一个位置。")
    return path


def _add_items(home: Home, db: Database, index: sqlite3.Connection, bundle: Bundle, made: Backup) -> None:
    missing, altered, unreadable = [], [], []
    rows = inventory.files_in_copy(index)
    for row in with_progress(rows, len(rows), "备份"):
        if row.path in bundle:
            continue
        counted = [] if row.deleted_at else [row.id]  # What is in the trash goes in, but is not spoken of.
        if bundle.add_from_pool(row.path, row.sha256):
            made.items += len(counted)
            continue
        with ExitStack() as stack:
            try:
                original = stack.enter_context(inventory.opened(home, db, row.id, row.path, row.sha256))
            except OSError:
                unreadable += counted
                continue
            if original is None:
                missing += counted
                continue
            bundle.add(row.path, original.file)
        made.items += len(counted)
        if not original.is_intact:
            altered += counted
        elif original.sha256 != row.sha256:  # A link whose page has been fetched since.
            inventory.set_checksum_in_copy(index, row.id, original.sha256)
    made.is_complete = not (missing or altered or unreadable)
    if unreadable:
        made.remarks.append(f"{listed(unreadable)} 的文件读不了，没有放进去。请检查权限和磁盘。")
    if missing:
        made.remarks.append(f"{listed(missing)} 的文件不在原处。运行 kairos doctor 看看。")
    if altered:
        made.remarks.append(f"{listed(altered)} 的文件和存档时不一样，备份的是现在的样子。")


def _add_strays(home: Home, db: Database, bundle: Bundle, made: Backup) -> None:
    """What the owner put or moved in the folders by hand. An item that came after the freeze is none."""
    stored = {each.sha256 for name, each in bundle.manifest.files.items() if name.startswith("archive/")}
    for name in _regular(home, "archive", bundle, made, lambda name: is_litter(name) and name != ".trash"):
        with _unless_unreadable(name, made), (home.root / name).open("rb") as file:
            sha256 = inventory.digest(file)
            twins = inventory.with_checksum(db, sha256)
            is_indexed = any(
                name in (each.path, each.target) or is_there(home.root / each.path) for each in twins
            )
            if sha256 not in stored and not is_indexed:
                bundle.add(name, file)


def _add_place(home: Home, place: str, bundle: Bundle, made: Backup, with_keys: bool) -> None:
    for name in _regular(home, place, bundle, made):
        if not with_keys and any(map(is_secret, name.split("/"))):
            made.remarks.append(f"{name} 像是密钥，没有放进去。")
            continue
        with _unless_unreadable(name, made):
            bundle.add_file(name, home.root / name)


@contextmanager
def _unless_unreadable(name: str, made: Backup) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        pass
    except PermissionError:
        made.remarks.append(f"{name} 读不了，没有放进去。")


def _regular(
    home: Home, place: str, bundle: Bundle, made: Backup, skip: Callable[[str], bool] = lambda name: False
) -> Iterator[str]:
    unreadable: list[str] = []
    for name in names_under(home, place, skip=skip, unreadable=unreadable):
        if name in bundle:
            continue
        path = home.root / name
        if (path.is_symlink() and name != place) or (path.exists() and not path.is_file()):
            made.remarks.append(f"{name} 是链接或特殊文件，没有放进去。")
        elif well_formed(name) != name:
            made.remarks.append(f"{name} 的名字不是 UTF-8，没有放进去。")
        else:
            yield name
    made.remarks += [f"{name} 读不了，没有放进去。" for name in unreadable]


def _add_settings_without_keys(home: Home, bundle: Bundle, made: Backup) -> None:
    """Comments go too, since an old key is often left in one."""
    try:
        written = tomllib.loads(home.settings.read_text("utf-8-sig"))
    except FileNotFoundError:
        return
    except ValueError:
        made.remarks.append("kairos.toml 格式有误，分不出哪些是密钥，没有放进去。")
        return
    clean = bundle.scratch / SETTINGS
    clean.write_text(tomlkit.dumps(_without_keys(written)), encoding="utf-8")
    bundle.add_file(SETTINGS, clean)


def _without_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_keys(value) if isinstance(value, dict) else value
        for name, value in table.items()
        if name.lower().replace("-", "_") not in ("api_key", "token", "url", "env")
    }
