"""Opening a database, which brings its schema up to this release."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from kairos.db.engine import Database
from kairos.errors import Refusal

MIGRATIONS = Path(__file__).parent / "migrations"


def revisions() -> list[str]:
    """A migration's file name starts with its revision, so a current database opens without Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def stored_revision(path: Path) -> str | None:
    """The revision of the database at `path`, or None for an empty one. A newer one is refused."""
    if not path.exists():
        return None
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            if not connection.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
            ).fetchone():
                return None
            revision: str = connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]
    except sqlite3.DatabaseError as error:
        raise Refusal(
            f"打不开 {path}（{error}）。可以用 kairos restore 恢复备份；或者把它移走，索引会从文件夹重建。"
        ) from error
    if revision not in revisions():
        raise Refusal(f"{path} 是更新版本的 Kairos 写的（格式 {revision}），没有改动它。请先升级 Kairos。")
    return revision


def open_database(path: Path, before_migrating: Callable[[], object] = lambda: None) -> Database:
    latest = revisions()[-1]
    if stored_revision(path) != latest:
        with FileLock(path.with_name(path.name + ".migrating")):
            revision = stored_revision(path)
            if revision not in (None, latest):
                before_migrating()
            _migrate(path)
    return Database(path)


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
