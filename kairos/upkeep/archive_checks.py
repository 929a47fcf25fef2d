"""The archive's files against its index, while files come and move."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Row, func, select

from kairos.archive.folders import walk
from kairos.archive.items import MOVING, items
from kairos.archive.names import listed
from kairos.config import Home
from kairos.db import Database
from kairos.upkeep import originals
from kairos.upkeep.bundle import CHECKOUT
from kairos.upkeep.findings import Finding, some

_ARRIVING_SECONDS = 3600


def checksums(home: Home, db: Database, rescan: Callable[[], object]) -> Iterator[Finding]:
    whole = 0
    missing, removed, altered, unreadable = [], [], [], []
    for row in _rows(db):
        if row.deleted_at:
            removed += [] if (home.root / row.path).exists() or row.target else [row.id]
            continue
        try:
            with originals.opened(home, db, row.id, row.path, row.sha256) as original:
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
    for name in _unlisted(home, db):
        with suppress(FileNotFoundError), (home.root / name).open("rb") as file:
            same = select(items.c.path).where(items.c.sha256 == originals.digest(file))
            with db.read() as connection:
                is_copy = any((home.root / each).exists() for each in connection.scalars(same).all())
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


def _unlisted(home: Home, db: Database) -> Iterator[str]:
    arriving = home.archive / ".incoming"
    outside = len(str(home.archive)) - len(home.archive.name)
    with db.read() as connection:
        known = {*connection.scalars(select(items.c.path)), *CHECKOUT}
    for found in (*walk(home.archive)[0], *walk(arriving)[0]):
        if (name := found[outside:].replace(os.sep, "/")) in known:
            continue
        path = Path(found)
        # It may have moved just then. While this transaction is open, it cannot.
        with db.write():
            if _is_listed(db, name) or not path.exists():
                continue
            # An arriving file is saved a moment before its row.
            if path.parent == arriving and path.stat().st_mtime > time.time() - _ARRIVING_SECONDS:
                continue
        yield name


def _is_listed(db: Database, name: str) -> bool:
    counted = select(func.count()).select_from(items)
    with db.read() as connection:
        return bool(
            connection.scalar(counted.where(items.c.path == name))
            or connection.scalar(counted.where(MOVING, items.c.target == name))
        )


def _rows(db: Database) -> Iterator[Row[*tuple[Any, ...]]]:
    """In batches: one long read would hold every row in memory, or keep the write-ahead log growing."""
    columns = select(items.c.id, items.c.path, items.c.target, items.c.sha256, items.c.deleted_at)
    after = 0
    while True:
        with db.read() as connection:
            batch = connection.execute(
                columns.where(items.c.id > after).order_by(items.c.id).limit(500)
            ).all()
        if not batch:
            return
        yield from batch
        after = batch[-1].id
