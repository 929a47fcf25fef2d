"""Opening a database, which brings its schema up to this release."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from kairos.db.engine import Database
from kairos.errors import Refusal, TemporaryRefusal, is_disk_full

MIGRATIONS = Path(__file__).parent / "migrations"
OLDEST_SQLITE = (3, 35)
"""The first with `RETURNING`."""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_LEAST_FREE = 2**20


def revisions() -> list[str]:
    """A migration's file name starts with its revision, so a current database opens without Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Refusal(
            f"这个 Python 带的 SQLite 是 {sqlite3.sqlite_version}，Kairos 需要 3.35 或更新的。"
            "请换一个新一些的 Python，例如用 uv python install 装一个，再重新安装 Kairos。"
        )


def is_emptied(path: Path) -> bool:
    """Kairos never leaves a database of zero bytes. SQLite would take one for new, and delete its log."""
    return path.exists() and path.stat().st_size == 0


def refuse_unless_damage(path: Path, error: sqlite3.DatabaseError) -> None:
    """A healthy database fails to open too: on a full or read-only disk, or while it is locked."""
    if error.sqlite_errorcode & 0xFF in _DAMAGE:
        return
    if is_disk_full(error) or shutil.disk_usage(path.parent).free < _LEAST_FREE:
        cause = "磁盘满了。清理出一些空间再试"
    else:
        cause = f"{error}。请检查磁盘是不是满了或只读、有没有权限、是否有别的程序占着它"
    raise TemporaryRefusal(f"暂时用不了 {path}：{cause}。这不是数据库损坏，请让它留在原处。") from error


def stored_revision(path: Path) -> str | None:
    """The revision of the database at `path`, or None for an empty one. A newer one is refused."""
    if not path.exists():
        return None
    if is_emptied(path):
        raise Refusal(
            f"{path} 是空的（0 字节），里面的提醒、待办和对话不见了。"
            "用 kairos restore --force 恢复快照或备份，kairos doctor 会给出命令；"
            "都没有就把它移走，存档的索引会从文件夹重建。"
        )
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            if not connection.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
            ).fetchone():
                return None
            revision: str = connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]
    except sqlite3.DatabaseError as error:
        refuse_unless_damage(path, error)
        raise Refusal(
            f"打不开 {path}（{error}）。可以用 kairos restore 恢复备份；或者把它移走，索引会从文件夹重建。"
        ) from error
    if revision not in revisions():
        raise Refusal(f"{path} 是更新版本的 Kairos 写的（格式 {revision}），没有改动它。请先升级 Kairos。")
    return revision


def open_database(path: Path, before_migrating: Callable[[], object] = lambda: None) -> Database:
    check_sqlite()
    latest = revisions()[-1]
    if stored_revision(path) != latest:
        with FileLock(path.with_name(path.name + ".migrating")):
            revision = stored_revision(path)
            if revision not in (None, latest):
                before_migrating()
            _migrate(path) if path.exists() else _create(path)
    return Database(path)


def _create(path: Path) -> None:
    """Under another name first, so that a crash cannot leave an empty one."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    _migrate(draft)
    # SQLite would replay a lost database's log into the new one.
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    draft.replace(path)


def _migrate(path: Path) -> None:
    from alembic import command
    from alembic.config import Config

    with closing(Database(path)) as db:
        with db.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with db.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
