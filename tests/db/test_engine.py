from contextlib import closing

from kairos.db.schema import open_database

NORMAL, FULL = 1, 2


def test_only_the_transaction_that_asks_for_it_goes_unsynced(tmp_path):
    with closing(open_database(tmp_path / "kairos.db")) as db:
        levels = []
        for options in ({}, {"sync": False}, {}, {"sync": False}, {"sync": False}, {}):
            with db.write(**options) as connection:
                levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())
        assert levels == [FULL, NORMAL, FULL, NORMAL, NORMAL, FULL]
