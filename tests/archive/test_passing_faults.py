"""What failed for a cause that passes is tried again."""

import errno
import os
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from kairos.app import App
from kairos.archive import contents, facade
from kairos.archive.kinds import KINDS
from kairos.config import Home
from kairos.errors import TemporaryRefusal
from kairos.reading import reader
from kairos.upkeep.backup import back_up
from kairos.upkeep.restore import restore
from tests.archive.samples import label
from tests.daemon import kairos
from tests.reading.documents import locked, typed
from tests.waiting import until

TICKET = typed("Boarding pass flight CA1234 gate 12 seat 3A")


@pytest.fixture
def starved(monkeypatch):
    """The reading process gets no time, until the returned function is called."""
    usual = reader.SILENT_SECONDS
    monkeypatch.setattr(
        contents, "Reader", reader.Reader
    )  # A loaded one might answer even in so short a time.
    monkeypatch.setattr(reader, "SILENT_SECONDS", 0.001)
    monkeypatch.setattr(contents, "RETRY_PAUSES", (3600,))
    return lambda: monkeypatch.setattr(reader, "SILENT_SECONDS", usual)


def test_a_failed_reading_is_tried_again_and_the_item_is_classified_by_its_text(desk, starved, monkeypatch):
    monkeypatch.setattr(contents, "RETRY_PAUSES", (0.2,))
    archive = desk.open()
    desk.filed(TICKET, "a.pdf")
    [receipt] = desk.said()
    assert "机器太忙" in receipt and "会再读" in receipt and "内存" not in receipt
    starved()
    until(lambda: archive.get(1).category == "出行")
    assert desk.found("CA1234") == [1] and not archive.get(1).problem
    assert "读出来了" in desk.said()[1] and "已改存 #1【出行】" in desk.said()[2]


def test_a_model_that_filed_an_item_without_its_text_looks_again(desk, model, starved):
    model.answer = lambda request: label("出行" if "CA1234" in request.last else "待整理")
    archive = desk.open(model=model.section())
    assert desk.filed(TICKET, "a.pdf").category == "待整理"
    starved()
    archive.retry_failed_reads()
    desk.pool.wake()
    until(lambda: archive.get(1).category == "出行")


@pytest.mark.parametrize("how", ["resend", "restart", "doctor"])
def test_a_failed_reading_is_made_up_at_once_by(desk, starved, how):
    desk.open()
    desk.filed(TICKET, "a.pdf")
    starved()
    if how == "resend":
        desk.filed(TICKET, "a.pdf")
        assert desk.said()[1].startswith("已存档 #1【出行】")
    elif how == "restart":
        desk.pool.stop(10)
        desk.open()
    else:
        assert "✗ 识字：#1" in kairos(desk.home, "doctor").stdout
        assert kairos(desk.home, "doctor", "--fix").returncode == 0
    until(lambda: desk.found("CA1234") == [1])


def test_a_file_that_can_never_be_read_is_not_tried_again(desk):
    archive = desk.open()
    assert "有密码" in desk.filed(locked(), "a.pdf").problem
    assert not archive.failed_reads()


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="needs Linux")
def test_a_reading_process_that_ran_out_of_memory_is_replaced(tmp_path):
    (tmp_path / "a.pdf").write_bytes(TICKET)
    (tmp_path / "b.pdf").write_bytes(typed("a poster", size=(2000, 9000)))
    others = set(psutil.Process().children())
    with closing(reader.Reader()) as reading:
        KINDS["pdf"].read(reading, tmp_path / "a.pdf", urgent=True)
        [child] = set(psutil.Process().children()) - others
        child.rlimit(psutil.RLIMIT_AS, (child.memory_info().vms + 2**23,) * 2)
        with pytest.raises(TemporaryRefusal, match="内存不够"):
            KINDS["pdf"].read(reading, tmp_path / "b.pdf", urgent=True)
        assert KINDS["pdf"].read(reading, tmp_path / "b.pdf", urgent=True).text == "a poster"


@pytest.mark.skipif(os.name == "nt", reason="priorities are classes there")
def test_a_reading_process_that_was_starved_is_followed_by_one_of_normal_priority(tmp_path, monkeypatch):
    (tmp_path / "a.pdf").write_bytes(TICKET)
    monkeypatch.setenv("PYTHONPATH", os.environ["PYTHONPATH"].partition(os.pathsep)[2])  # without `startup`
    ask, silences = reader._Child.ask, [60, 0.001]

    def ask_impatiently_once(child, request):
        monkeypatch.setattr(reader, "SILENT_SECONDS", silences.pop())
        return ask(child, request)

    monkeypatch.setattr(reader._Child, "ask", ask_impatiently_once)
    others = set(psutil.Process().children())
    with closing(reader.Reader()) as reading:
        KINDS["pdf"].read(reading, tmp_path / "a.pdf", urgent=True)
        assert [each.nice() for each in set(psutil.Process().children()) - others] == [os.nice(0)]


@pytest.fixture
def read_only(home, monkeypatch):
    """`archive/` is a read-only drive, until the returned function is called. Modes would not stop root."""
    mkdir, rename, writable = Path.mkdir, Path.rename, []

    def make_folder(path, *arguments, **options):
        if path.is_relative_to(home.archive) and not writable:
            raise OSError(errno.EROFS, "Read-only file system", str(path))
        mkdir(path, *arguments, **options)

    def move(path, target):
        if path.is_relative_to(home.archive) != target.is_relative_to(home.archive):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(path, target)

    monkeypatch.setattr(Path, "mkdir", make_folder)
    monkeypatch.setattr(Path, "rename", move)
    monkeypatch.setattr(facade, "SCAN_SECONDS", 0.02)
    return lambda: writable.append(True)


def test_a_file_that_arrives_at_a_read_only_archive_is_kept_and_moves_in_later(desk, read_only, tmp_path):
    archive = desk.open()
    item = desk.filed("出租车发票 35 元")
    assert "写不进去" in desk.said()[0] and desk.found("出租车") == [1] and not desk.files()

    restore(other := Home(tmp_path / "other"), back_up(desk.home, None, with_keys=False).path, force=False)
    with closing(App(other)) as restored:
        assert restored.archive.get(1).path.read_text("utf-8") == "出租车发票 35 元"

    read_only()
    until(lambda: archive.get(1).path.parent.name == item.category)
    assert archive.get(1).path.read_text("utf-8") == "出租车发票 35 元" and not item.path.exists()


def test_doctor_names_a_held_file_and_moves_it_in_with_no_daemon(desk, read_only):
    desk.open()
    desk.filed("出租车发票 35 元")
    desk.pool.stop(10)
    assert "✗ 暂存的文件" in kairos(desk.home, "doctor").stdout
    assert kairos(desk.home, "doctor", "--fix").returncode == 0 and len(desk.files()) == 1
