"""The archive's files against its index, while files come and move."""

from collections.abc import Callable, Iterator
from pathlib import Path

from kairos.archive import Archive
from kairos.archive.storage import inventory
from kairos.archive.storage.files import FileStore
from kairos.archive.storage.integrity import EMPTIED
from kairos.archive.storage.listing import is_there, walk
from kairos.config import Home
from kairos.db import Database
from kairos.files import checksum
from kairos.owner.receipts import listed
from kairos.progress import with_progress
from kairos.upkeep.bundle import CHECKOUT
from kairos.upkeep.findings import Finding, some

_KNOWN_MISSING = "upkeep.known_missing"


def checksums(home: Home, db: Database, rescan: Callable[[], object]) -> Iterator[Finding]:
    if FileStore(home, db).looks_emptied():
        yield Finding("problem", f"{EMPTIED}请检查 {home.archive}。")
        return
    whole = 0
    missing, altered, unreadable = [], [], []
    for row in with_progress(inventory.every_file(db), inventory.file_count(db), "校验文件"):
        if row.deleted_at:
            continue
        try:
            with inventory.opened(home, db, row.id, row.path, row.sha256) as original:
                if original is None or row.missing_at:
                    missing.append(row)
                    continue
        except OSError:
            unreadable.append(row.id)
            continue
        whole += original.is_intact
        altered += [] if original.is_intact else [row.id]
        if (found := None if original.is_intact else original.sha256) != row.altered:
            inventory.note_altered(db, row, found)
    yield from _missing(home, db, missing, rescan)
    if altered:
        step = "用 kairos add 再存一次原件就能换回来；是你有意改的，就用 kairos add 存改过的那份。"
        text = f"{listed(altered)} 的文件和存档时不一样。{step}"
        yield Finding("problem", text, tuple(map(str, altered)), fix=rescan)
    if unreadable:
        text = f"{listed(unreadable)} 的文件读不了。请检查文件权限和磁盘。"
        yield Finding("problem", text, tuple(f"unreadable {each}" for each in unreadable))
    if not (missing or altered or unreadable):
        yield Finding("fine", f"{whole} 个文件都和校验值一致。")


def _missing(
    home: Home, db: Database, rows: list[inventory.Listed], rescan: Callable[[], object]
) -> Iterator[Finding]:
    """Once `--fix` has looked for a file in vain, its absence is still named, and fails no further run."""

    def look_for_them() -> None:
        rescan()
        db.set(_KNOWN_MISSING, {row.id: row.missing_at for row in inventory.every_file(db) if row.missing_at})

    known = db.get(_KNOWN_MISSING, {})
    new, old = [], []
    for row in rows:
        is_known = row.missing_at and known.get(str(row.id)) == row.missing_at
        if is_known and not (home.root / row.path).exists():
            old.append(row.id)
        else:
            new.append(row.id)
    if new:
        step = "运行 kairos doctor --fix：挪了位置的会找到，没了的会退出搜索，文件放回来就恢复。"
        yield Finding("problem", f"{listed(new)} 的文件不在原处。{step}", fix=look_for_them)
    if old:
        step = "编号和备注都留着，文件放回来就恢复；不要了就用 kairos delete 删掉。"
        yield Finding("advice", f"{listed(old)} 的文件不见了。{step}", is_loss=True)


def orphans(home: Home, db: Database, rescan: Callable[[], object]) -> Iterator[Finding]:
    new: list[str] = []
    copies: list[str] = []
    astray: list[str] = []
    unreadable: list[Path] = []
    for name in inventory.unlisted(home, db, unreadable):
        if name in CHECKOUT:
            continue
        if (sha256 := checksum(home.root / name)) is None:
            unreadable += [home.root / name] if is_there(home.root / name) else []
            continue
        twins = inventory.with_checksum(db, sha256)
        is_copy = any(is_there(home.root / each.path) or each.deleted_at for each in twins)
        is_in_category = name.count("/") > 1 and not name.startswith("archive/.")
        (copies if is_copy else new if is_in_category else astray).append(name)
    if unreadable:
        names = [each.relative_to(home.root).as_posix() for each in unreadable]
        yield Finding("problem", f"{some(names)} 读不了，没有收进存档。请检查权限和磁盘。", tuple(names))
    if new:
        step = "运行 kairos doctor --fix 收进来；收不进来的（太大或已损坏）请挪走。"
        yield Finding("problem", f"{some(new)} 不在索引里。{step}", fix=rescan)
    if astray:
        text = f"{some(astray)} 不在任何分类里，搜不到。把它挪进一个分类文件夹就会收进来。"
        yield Finding("problem", text, tuple(astray))
    if copies:
        yield Finding("advice", f"{some(copies)} 是已存档文件的副本，可以删掉。")
    if not (new or astray or unreadable):
        yield Finding("fine", "没有索引之外的文件。")


def failed_reads(archive: Archive) -> Iterator[Finding]:
    if failed := archive.failed_reads():
        text = f"{listed(each.id for each in failed)} {failed[0].problem}运行 kairos doctor --fix 马上再读。"
        yield Finding("problem", text, fix=archive.retry_failed_reads)
    else:
        yield Finding("fine", "没有等着重读的文件。")


def held_files(home: Home, rescan: Callable[[], object]) -> Iterator[Finding]:
    if held := walk(home.spool / "incoming")[0]:
        step = (
            f"请检查 {home.archive} 的权限和磁盘；能写了，kairos run 或 kairos doctor --fix 会把它们挪进去。"
        )
        yield Finding("problem", f"{len(held)} 个文件还在 spool/incoming 里。{step}", fix=rescan)
