"""An item's own date, and long imports."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import update

from kairos.archive import Scope
from kairos.archive.filing.dating import own_date
from kairos.archive.storage.items import items
from kairos.cli import importing
from tests.archive.test_terminal import kairos, objects  # noqa: F401
from tests.assistant import label
from tests.waiting import until

ZONE = ZoneInfo("Asia/Shanghai")
ARRIVAL = datetime(2026, 3, 1, 12, tzinfo=ZONE).timestamp()
MAY = Scope("", date(2024, 5, 1), date(2024, 5, 31), dated=True)


def photo(taken, format="JPEG"):
    exif, made = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8769)[0x9003] = taken
    Image.new("RGB", (40, 30), "teal").save(made, format, exif=exif.tobytes())
    return made.getvalue()


def dated(picture=None, name="", modified_at=None):
    return f"{datetime.fromtimestamp(own_date(picture, name, modified_at, ARRIVAL, ZONE), ZONE):%F %R}"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Screenshot_20240503_091500.png", "2024-05-03 09:15"),
        ("Screenshot_2024-05-03-09-15-00-123_com.tencent.mm.jpg", "2024-05-03 09:15"),
        ("Screenshot 2024-05-03 at 9.15.00\u202fPM.png", "2024-05-03 21:15"),
        ("截屏2024-05-03 下午3.15.00.png", "2024-05-03 15:15"),
        ("屏幕截图 2024-05-03 091500.png", "2024-05-03 09:15"),
        ("微信图片_20240503091500.jpg", "2024-05-03 09:15"),
        ("WX20240503-091500@2x.png", "2024-05-03 09:15"),
        ("PXL_20240503_091500123.jpg", "2024-05-03 09:15"),
        ("IMG-20240503-WA0007.jpg", "2024-05-03 00:00"),
        ("mmexport1714698900000.jpg", "2024-05-03 09:15"),
        ("２０２４年５月３日会议纪要.docx", "2024-05-03 00:00"),
        ("订单202405031234567890123.pdf", "2026-03-01 12:00"),
        ("13820240503.txt", "2026-03-01 12:00"),
        ("20241399.txt", "2026-03-01 12:00"),
        ("2027-01-01到期.pdf", "2026-03-01 12:00"),
    ],
)
def test_a_name_gives_its_date_and_a_mere_number_does_not(name, expected):
    assert dated(name=name) == expected


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_exif_goes_before_the_name_and_the_name_before_the_files_time(format):
    name, saved = "IMG_20230102_030405", ARRIVAL - 86400
    assert dated(photo("2024:05:03 09:15:00", format), name, saved) == "2024-05-03 09:15"
    for unset in ("0000:00:00 00:00:00", "2000:01:01 00:00:09", "2099:01:01 00:00:00", " "):
        assert dated(photo(unset, format), name, saved) == "2023-01-02 03:04"
    assert dated(photo(" ", format), "IMG_0001", saved) == "2026-02-28 12:00"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("0123456789-_. 年月日下午pm", max_size=30), st.none() | st.floats())
def test_no_name_or_time_dates_an_item_after_its_arrival(name, modified_at):
    assert 0 < own_date(None, name, modified_at, ARRIVAL, ZONE) <= ARRIVAL


def test_periods_go_by_the_own_date_and_the_newest_by_arrival(desk):
    archive = desk.open()
    desk.filed("今天的发票")
    desk.filed("去年的发票", "发票20240503.txt")
    assert desk.found("发票", MAY) == [2]
    assert desk.found("发票", Scope("", MAY.since, MAY.until)) == []
    assert [item.id for item in archive.browse()] == [2, 1]
    assert [item.id for item in archive.browse(Scope(dated=True), after=(archive.get(1).dated_at, 1))] == [2]
    assert archive.browsing.months(dated=True) == {archive.browsing.today().replace(day=1): 1, MAY.since: 1}


def test_a_period_in_chat_goes_by_the_own_date_and_recent_by_arrival(assistant):
    alone = assistant.start(model=None)
    for number, name in enumerate(("新发票.txt", "发票20240503.txt"), 1):
        alone.wechat.send_file(name.encode(), name)
        alone.hears(f"已存档 #{number}")
    assert re.findall(r"#\d", alone.ask("/find 发票 @2024-05")) == ["#2"]
    assert re.findall(r"#\d", alone.ask("/recent")) == ["#2", "#1"]


def test_the_terminal_means_arrival_unless_it_is_told_dated(kairos, tmp_path):  # noqa: F811
    (file := tmp_path / "旧.txt").write_text("停车费", encoding="utf-8")
    os.utime(file, (0, datetime(2024, 5, 15, 12, tzinfo=ZONE).timestamp()))
    kairos("add", file)
    may = ("search", "停车", "--since", "2024-05-01", "--until", "2024-05-31", "--json")
    assert objects(kairos(*may)) == []
    assert [each["date"] for each in objects(kairos(*may, "--dated"))] == ["2024-05-15"]


def test_what_was_filed_before_items_had_dates_is_dated_in_the_background(desk, model):
    model.answer = lambda request: label("照片")
    archive = desk.seeing(model)
    desk.filed(photo("2024:05:03 09:15:00"))
    with desk.db.write() as connection:
        connection.execute(update(items).values(dated_at=items.c.received_at, undated=True))
    desk.pool.wake()
    assert until(lambda: archive.browse(MAY))[0].id == 1


def test_a_picture_from_the_phone_does_not_wait_for_an_import(desk, model):
    released = threading.Event()

    def answer(request):
        if "导入" in request.text:
            released.wait(30)
        return label("文章资料")

    model.answer = answer
    archive = desk.open(model=model.section())
    for number in range(12):
        desk.send(f"导入的第 {number} 篇", route=None)
    until(lambda: model.requests)
    desk.filed("手机发来的")
    assert archive.backlog() == 12
    released.set()


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_an_import_stops_when_told_and_the_same_command_continues_it(home, tmp_path):
    (folder := tmp_path / "库").mkdir()
    total = 4 * importing.AT_ONCE
    for number in range(total):
        (folder / f"{number:03}.txt").write_text(f"第 {number} 篇", encoding="utf-8")
    line = [sys.executable, "-m", "kairos", "--home", home.root, "add", folder, "--json"]
    # A test run that a script put in the background ignores SIGINT, and a child would inherit that.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    first = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
    signal.signal(signal.SIGINT, usual)
    with first:
        first.stdout.readline()
        first.send_signal(signal.SIGINT)
        assert "再运行同一条命令" in first.communicate()[1]
    assert len(list(home.archive.rglob("*.txt"))) < total
    second = subprocess.run(line, capture_output=True, encoding="utf-8", check=True)
    assert [json.loads(each)["id"] for each in second.stdout.splitlines()] == list(range(1, total + 1))


def test_an_import_into_a_log_reports_its_progress_in_lines(kairos, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(importing, "REPORT_SECONDS", 0)
    (folder := tmp_path / "库").mkdir()
    for number in range(3):
        (folder / f"{number}.txt").write_text(f"{time.time()} {number}")
    assert "存档 2/3" in kairos("add", folder).stderr
