"""Checks that need only the home folder, and so work when the settings or the database are broken."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from kairos.config import Home, load_settings
from kairos.db.schema import check_sqlite, is_emptied, stored_revision
from kairos.llm.client import SectionName
from kairos.llm.providers import resolve
from kairos.upkeep import snapshots
from kairos.upkeep.findings import Check, Finding, amount, some

LEAST_FREE = 500 * 2**20
MOST_LOGS = 50 * 2**20
MOST_BACKUPS = 5


def foundations(home: Home) -> list[Check]:
    """Kairos cannot be opened while one of these has a problem."""
    return [
        Check("设置", partial(_settings, home), "daily"),
        Check("数据库", partial(database, home), "daily"),
    ]


def housekeeping(home: Home) -> list[Check]:
    return [
        Check("密钥", partial(_keys, home), "start"),
        Check("磁盘", partial(_disk, home), "start"),
        Check("日志", partial(_logs, home), "start"),
        Check("快照", partial(_snapshots, home), "start"),
    ]


def _settings(home: Home) -> Iterator[Finding]:
    settings = load_settings(home)
    for section in get_args(SectionName):
        resolve(section, getattr(settings, section), settings.model)
    yield Finding("fine", f"读得通，时区 {settings.zone}。")


def database(home: Home) -> Iterator[Finding]:
    check_sqlite()
    snapshot = snapshots.newest(home)
    way_back = f'停掉 Kairos，运行 kairos restore --force "{snapshot}" 回到最近的快照。' if snapshot else ""
    if not home.database.exists():
        lost = "还没有 kairos.db，现在新建；存档文件夹里已有的文件按原编号重建索引。"
        yield Finding("advice", lost + (f"要找回提醒和对话：{way_back}" if snapshot else ""))
    elif is_emptied(home.database) and not snapshot:
        # With nothing to go back to, the refusal to open it says what to do.
        yield Finding("advice", "kairos.db 是空的，也没有快照。")
    elif damage := snapshots.damage(home.database):
        rebuild = "把 kairos.db 开头的文件都移走，索引会从文件夹重建，但提醒和对话回不来。"
        step = way_back or "有备份就用 kairos restore --force 恢复。"
        yield Finding("problem", f"打不开或已损坏（{damage}）。{step}也可以{rebuild}", ("damaged",))
    else:
        stored_revision(home.database)
        yield Finding("fine", f"完好，{amount(home.database.stat().st_size)}。")


def _keys(home: Home) -> Iterator[Finding]:
    if os.name == "nt":
        return
    paths = [each for each in (home.env, home.secrets, *home.secrets.glob("[!.]*")) if each.exists()]
    if exposed := [each for each in paths if each.stat().st_mode & 0o077]:
        names = [each.relative_to(home.root).as_posix() for each in exposed]
        # Behind a home that others cannot enter, it is only untidy.
        is_reachable = home.root.stat().st_mode & 0o011
        text = f"{some(names)} 的权限太宽。运行 kairos doctor --fix 改成只有你能读。"
        yield Finding("problem" if is_reachable else "advice", text, tuple(names), partial(_hide, exposed))
    else:
        yield Finding("fine", "只有你能读。")


def _hide(paths: list[Path]) -> None:
    for path in paths:
        path.chmod(path.stat().st_mode & 0o700)


def _disk(home: Home) -> Iterator[Finding]:
    free = shutil.disk_usage(home.root).free
    if free < LEAST_FREE:
        yield Finding("problem", f"只剩 {amount(free)}，满了就存不了图。请清理出一些空间。", ("low",))
    else:
        yield Finding("fine", f"还有 {amount(free)}。")


def _logs(home: Home) -> Iterator[Finding]:
    size = sum(each.stat().st_size for each in home.logs.rglob("*") if each.is_file())
    if size <= MOST_LOGS:
        yield Finding("fine", f"{amount(size)}。")
        return
    rotated = list(home.logs.glob("kairos.*.log"))
    step = "运行 kairos doctor --fix 删掉旧日志" if rotated else f"请删掉 {home.logs} 里不要的文件"
    fix = partial(_remove, rotated) if rotated else None
    yield Finding("problem", f"已经堆了 {amount(size)}。{step}。", ("piled",), fix)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _snapshots(home: Home) -> Iterator[Finding]:
    if surplus := snapshots.expired_in(snapshots.folder(home)):
        text = f"有 {len(surplus)} 份过期的快照。运行 kairos doctor --fix 删掉。"
        yield Finding("advice", text, fix=partial(snapshots.prune, home))
    kept = [*home.backups.glob("*.zip"), *home.backups.glob("replaced-*")]
    if len(kept) > MOST_BACKUPS:
        text = f"{home.backups} 里堆了 {len(kept)} 份备份，Kairos 不会删它们。请挪走或删掉旧的。"
        yield Finding("problem", text, ("piled",))
    newest = snapshots.newest(home)
    yield Finding("fine", f"最近一份是 {newest.name}。" if newest else "还没有；kairos run 每天做一份。")
