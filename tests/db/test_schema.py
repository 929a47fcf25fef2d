import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from kairos.app import App
from kairos.db import metadata
from kairos.db.schema import open_database
from kairos.errors import Refusal


def test_the_migrations_make_the_tables_that_the_code_declares(home):
    def is_declared(name, kind, _parents):
        return kind != "table" or not ("_fts" in name or name.startswith("sqlite_"))

    with closing(App(home)) as app, app.db.read() as connection:
        assert app.gateway
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(home):
    with closing(sqlite3.connect(home.database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = home.database.read_bytes()
    with pytest.raises(Refusal, match="更新版本"):
        open_database(home.database)
    assert home.database.read_bytes() == before


def test_nested_writes_commit_together_or_not_at_all(db):
    woken = []
    with pytest.raises(ZeroDivisionError), db.write():
        db.set("test.value", 1)
        db.after_commit(lambda: woken.append(True))
        raise ZeroDivisionError
    assert db.get("test.value") is None and not woken
