"""What 0.1.0 recorded wrongly about files is put right when its home is opened."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from kairos.app import App
from kairos.config import Home
from tests.daemon import configure


def test_a_file_that_had_gone_missing_is_not_deleted_and_a_failed_reading_is_due(tmp_path):
    home = Home(tmp_path / "old home").create()
    with zipfile.ZipFile(Path(__file__).parent / "0.1.0" / "home.zip") as file:
        file.extractall(home.root)
    configure(home)
    died = "只存了原件，内容没读出来：识别文字的进程两次中途退出，可能是内存不够，或者文件有问题。"
    with closing(sqlite3.connect(home.database)) as connection, connection:
        connection.execute("UPDATE archive_items SET deleted_at = 1 WHERE id = 1")
        connection.execute("UPDATE archive_items SET problem = ? WHERE id = 2", (died,))
    with closing(App(home)) as app:
        assert [each.id for each in app.archive.browsing.trash()] == [3]
        assert [each.id for each in app.archive.failed_reads()] == [2]
        assert "#1 的文件不见了" in app.archive.troubles()[0]
        app.archive.rescan()
        assert [hit.item.id for hit in app.archive.search("35.00")] == [1]
