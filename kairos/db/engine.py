"""Connections and transactions."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    MetaData,
    Table,
    Text,
    bindparam,
    create_engine,
    event,
    select,
)
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.pool import NullPool

QUIET_AFTER = 60.0
MOST_IDLE = 6

metadata = MetaData()

state = Table("state", metadata, Column("key", Text, primary_key=True), Column("value", JSON))
_GET = select(state.c.value).where(state.c.key == bindparam("key"))
_SET = insert(state).prefix_with("OR REPLACE")


class _Transaction(threading.local):
    connection: Connection | None = None
    afterwards: list[Callable[[], object]]


class Database:
    """The home's database, shared by threads and by processes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch(mode=0o600)
        self._engine = create_engine(
            "sqlite://",
            creator=partial(sqlite3.connect, path, timeout=30, isolation_level=None, check_same_thread=False),
            poolclass=NullPool,
            hide_parameters=True,
            json_serializer=partial(json.dumps, ensure_ascii=False),
        )
        event.listen(self._engine, "connect", _configure)
        # Threads queue here: SQLite's own wait for a writer sleeps in steps of up to 100 ms.
        self._writer = threading.Lock()
        self._current = _Transaction()
        # Kept open: taking one from SQLAlchemy's pool costs as much as a query.
        self._idle: list[Connection] = []
        self._committed_at = time.monotonic()
        self.on_commit: Callable[[], object] = lambda: None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that never waits for a writer. Inside `write`, it is that transaction."""
        if self._current.connection is not None:
            yield self._current.connection
            return
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._engine.connect()
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection) if len(self._idle) < MOST_IDLE else connection.close()

    @contextmanager
    def write(self, *, sync: bool = True) -> Iterator[Connection]:
        """A transaction, on disk when the block ends. It holds up every writer, so keep slow work out.

        One opened inside another joins it: that is how several packages change their rows together.

        Without `sync` it survives a crash, but a power cut only once a later one is on disk. That suits a
        step that is simply taken again if it is lost, and that changes nothing outside the database.
        """
        if self._current.connection is not None:
            yield self._current.connection
            return
        afterwards = self._current.afterwards = []
        with self._writer, self.read() as connection:
            if connection.info.get("sync", True) != sync:
                connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
                connection.info["sync"] = sync
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            self._current.connection = connection
            try:
                yield connection
                connection.commit()
            finally:
                self._current.connection = None
        self._committed_at = time.monotonic()
        for action in (*afterwards, self.on_commit):
            action()

    def after_commit(self, action: Callable[[], object]) -> None:
        """Run `action` once other threads can see this thread's writes."""
        if self._current.connection is None:
            action()
        else:
            self._current.afterwards.append(action)

    def is_quiet(self) -> bool:
        """Whether this process has written nothing for a minute, so that what it polls can wait longer."""
        return time.monotonic() - self._committed_at > QUIET_AFTER

    def get(self, key: str, default: Any = None) -> Any:
        """A small JSON value, such as a cursor. Keys start with their package's name."""
        with self.read() as connection:
            value = connection.scalar(_GET, {"key": key})
        return default if value is None else value

    def set(self, key: str, value: Any) -> None:
        with self.write() as connection:
            connection.execute(_SET, {"key": key, "value": value})

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
