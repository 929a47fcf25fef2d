"""The archive's files against its index, while files come and move."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from kairos.archive import Archive, inventory
from kairos.config import Home
from kairos.db import Database
from kairos.owner.receipts import listed
from kairos.upkeep.bundle import CHECKOUT
from kairos.upkeep.findings import Finding, some


def checksums(home: Home, db: Database, rescan: Callable[[], object]) -> Iterator[Finding]:
    whole = 0
    missing, removed, altered, unreadable = [], [], [], []
    for row in inventory.every_file(db):
        if row.deleted_at:
            removed += [] if (home.root / row.path).exists() or row.target else [row.id]
            continue
        try:
            with inventory.opened(home, db, row.id, row.path, row.sha256) as original:
                if original is None:
                    missing.append(row.id)
                elif original.is_intact:
                    whole += 1
                else:
                    altered.append(row.id)
        except OSError:
            unreadable.append(row.id)
    if missing:
        step = "运行 kairos doctor --fix：挪了位置的会找到，没了的会退出搜索，文件放回来就恢复。"
        yield Finding("problem", f"{listed(missing)} 的文件不在原处。{step}", fix=rescan)
    if altered:
        step = "从备份里取回原件；是你有意改的，就用 kairos add 重新存它，再删掉旧编号。"
        yield Finding("problem", f"{listed(altered)} 的文件和存档时不一样。{step}", tuple(map(str, altered)))
    if unreadable:
        text = f"{listed(unreadable)} 的文件读不了。请检查文件权限和磁盘。"
        yield Finding("problem", text, tuple(f"unreadable {each}" for each in unreadable))
    if removed:
        yield Finding("advice", f"{listed(removed)} 的文件被移出了存档。不是有意的话，把文件放回去就恢复。")
    if not (missing or altered or unreadable):
        yield Finding("fine", f"{whole} 个文件都和校验值一致。")


def orphans(home: Home, db: Database, rescan: Callable[[], object]) -> Iterator[Finding]:
    new: list[str] = []
    copies: list[str] = []
    astray: list[str] = []
    for name in inventory.unlisted(home, db):
        if name in CHECKOUT:
            continue
        with suppress(FileNotFoundError), (home.root / name).open("rb") as file:
            twins = inventory.with_checksum(db, inventory.digest(file))
            is_copy = any((home.root / each.path).exists() for each in twins)
            is_in_category = name.count("/") > 1 and not name.startswith("archive/.")
            (copies if is_copy else new if is_in_category else astray).append(name)
    if new:
        step = "运行 kairos doctor --fix 收进来；收不进来的（太大或已损坏）请挪走。"
        yield Finding("problem", f"{some(new)} 不在索引里。{step}", fix=rescan)
    if astray:
        text = f"{some(astray)} 不在任何分类里，搜不到。把它挪进一个分类文件夹就会收进来。"
        yield Finding("problem", text, tuple(astray))
    if copies:
        yield Finding("advice", f"{some(copies)} 是已存档文件的副本，可以删掉。")
    if not (new or astray):
        yield Finding("fine", "没有索引之外的文件。")


def failed_reads(archive: Archive) -> Iterator[Finding]:
    if failed := archive.failed_reads():
        text = f"{listed(each.id for each in failed)} {failed[0].problem}运行 kairos doctor --fix 马上再读。"
        yield Finding("problem", text, fix=archive.retry_failed_reads)
    else:
        yield Finding("fine", "没有等着重读的文件。")
