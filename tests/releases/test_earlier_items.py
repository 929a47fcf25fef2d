"""Items that 0.1.0 filed gain what it could not read."""

import hashlib
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from kairos.config import Home
from tests.assistant import Assistant
from tests.bills.samples import NUMBER, ofd
from tests.daemon import kairos
from tests.reading.office_samples import xlsb
from tests.waiting import until


def test_they_gain_text_dates_and_bills(tmp_path, wechat, model):
    home = Home(tmp_path / "old home").create()
    with zipfile.ZipFile(Path(__file__).parent / "0.1.0" / "home.zip") as file:
        file.extractall(home.root)
    with closing(sqlite3.connect(home.database)) as connection, connection:
        # The second item becomes an OFD invoice, as 0.1.0 stored one: of no kind, and unread.
        (old,) = connection.execute("SELECT path FROM archive_items WHERE id = 2").fetchone()
        path, document = old.replace(".png", ".ofd"), ofd()
        (home.root / old).unlink()
        (home.root / path).write_bytes(document)
        connection.execute(
            "UPDATE archive_items SET kind = 'other', suffix = '.ofd', path = ?, sha256 = ? WHERE id = 2",
            (path, hashlib.sha256(document).hexdigest()),
        )
        connection.execute("UPDATE archive_items SET name = 'Screenshot_20240503_091500.png' WHERE id = 1")

    with closing(Assistant(home, wechat, model)) as assistant:
        archive = assistant.start(model=None).app.archive
        assert [hit.item.id for hit in until(lambda: archive.search(NUMBER))] == [2]
        until(lambda: archive.get(1).dated_at != archive.get(1).received_at)

    assert json.loads(kairos(home, "search", "35.00", "--json").stdout)["date"] == "2024-05-03"
    bill = json.loads(kairos(home, "bills", "--json").stdout)
    assert (bill["id"], bill["amount"]) == (2, "106.00")


def test_a_workbook_that_0_2_0_filed_is_read_again(tmp_path, wechat, model):
    home = Home(tmp_path / "old home").create()
    with zipfile.ZipFile(Path(__file__).parent / "0.2.0" / "home.zip") as file:
        file.extractall(home.root)
    with closing(sqlite3.connect(home.database)) as connection, connection:
        (old,) = connection.execute("SELECT path FROM archive_items WHERE id = 2").fetchone()
        path, book = str(Path(old).with_suffix(".xlsb").as_posix()), xlsb(46127, number_format=31)
        (home.root / old).unlink()
        (home.root / path).write_bytes(book)
        connection.execute(
            "UPDATE archive_items SET kind = 'office', suffix = '.xlsb', path = ?, sha256 = ? WHERE id = 2",
            (path, hashlib.sha256(book).hexdigest()),
        )
    with closing(Assistant(home, wechat, model)) as assistant:
        archive = assistant.start(model=None).app.archive
        assert [hit.item.id for hit in until(lambda: archive.search("2026年4月15日"))] == [2]
