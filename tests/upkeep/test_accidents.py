"""Doctor, backup and restore while files are absent, the database is empty, or the disk is full."""

import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from collections import namedtuple
from contextlib import closing

import pytest
import time_machine

from kairos.app import App
from kairos.db.schema import open_database
from kairos.errors import Refusal, TemporaryRefusal
from kairos.owner.outbox import State
from kairos.upkeep import home_checks, snapshots
from kairos.upkeep.backup import back_up
from kairos.upkeep.restore import restore
from tests.archive.test_absent_and_damaged import LITTER, refuse_listing
from tests.daemon import kairos
from tests.upkeep.test_doctor import found


def take(app, text):
    return app.archive.intake.take_file(
        text.encode(), f"{text}.txt", key=text, route=None, received_at=time.time()
    )


def test_with_the_archive_absent_doctor_fails_and_no_backup_is_made(app):
    shutil.rmtree(app.home.archive)
    assert "全都不见了" in found(app.home, fix=True)["存档"]
    with pytest.raises(Refusal, match="没有备份"):
        back_up(app.home, None, with_keys=False)


def test_with_a_file_absent_neither_backup_nor_doctor_says_that_all_is_well(app):
    app.archive.get(2).path.unlink()
    app.archive.rescan()
    made = kairos(app.home, "backup")
    assert made.returncode == 1 and "#2" in made.stdout and "✓" not in made.stdout
    assert "#2" in found(app.home)["存档"]
    fixed = kairos(app.home, "doctor", "--fix").stdout
    assert "#2 的文件不见了" in fixed and "没有发现问题" not in fixed and "已处理" not in fixed


def test_a_backup_skips_litter_and_names_a_folder_that_it_cannot_read(app, monkeypatch):
    for name in (*LITTER, "上锁/甲.txt", "../lost+found/1"):
        path = app.home.archive / "票据账单" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name, encoding="utf-8")
    refuse_listing(monkeypatch, app.home.archive / "lost+found", app.home.archive / "票据账单" / "上锁")
    made = back_up(app.home, None, with_keys=False)
    with zipfile.ZipFile(made.path) as file:
        assert sum(name.startswith("archive/") for name in file.namelist()) == made.items == 3
    assert made.remarks == ["archive/票据账单/上锁 读不了，没有放进去。"]
    assert found(app.home)["索引"].startswith("archive/票据账单/上锁 读不了")


def test_add_skips_the_same_litter_and_says_when_it_mended_a_file(app, tmp_path):
    for name, text in (*zip(LITTER, LITTER, strict=True), ("原件.txt", "第 1 张便条")):
        (tmp_path / "资料" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "资料" / name).write_text(text, encoding="utf-8")
    app.archive.get(1).path.write_bytes(b"")
    added = kairos(app.home, "add", tmp_path / "资料")
    assert [line.partition("【")[0] for line in added.stdout.splitlines()] == ["已存档 #1"]
    assert added.returncode == 0 and "已换成这一份" in added.stderr


def test_a_database_of_zero_bytes_is_refused_and_the_snapshot_is_named(app):
    snapshots.take(app.home, "daily")
    app.close()
    app.home.database.write_bytes(b"")
    with pytest.raises(Refusal, match="0 字节"):
        App(app.home)
    examined = kairos(app.home, "doctor", "--fix")
    assert examined.returncode == 1 and str(snapshots.newest(app.home)) in examined.stdout
    assert snapshots.damage(app.home.database) and app.home.database.read_bytes() == b""
    restore(app.home, snapshots.newest(app.home), force=True)
    assert not found(app.home)


def test_the_owner_is_told_when_a_lost_database_was_made_anew(app):
    app.close()
    app.home.database.unlink()
    with closing(App(app.home)) as again:
        assert again.archive.categories() == {"票据账单": 3}
        [told] = again.owner.outbox.messages(State.WAITING)
    assert "数据库是新建的" in told.text


@pytest.mark.skipif(sys.platform == "win32", reason="no limit on a file's size there")
@pytest.mark.parametrize("command", ["categories", "doctor"])
def test_a_disk_that_takes_no_writes_is_not_taken_for_a_damaged_database(home, command):
    import resource

    ran = subprocess.run(
        [sys.executable, "-B", "-m", "kairos", "--home", home.root, command],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        capture_output=True,
        encoding="utf-8",
    )
    said = ran.stdout + ran.stderr
    assert ran.returncode == 1 and "不是数据库损坏" in said and "移走" not in said


def test_a_full_disk_is_named_as_the_cause(home, monkeypatch):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE

    def connect(*arguments, **options):
        raise error

    monkeypatch.setattr(sqlite3, "connect", connect)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(0))
    with pytest.raises(TemporaryRefusal, match="磁盘满了"):
        open_database(home.database)


def test_an_sqlite_without_returning_is_refused_by_name(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Refusal, match=r"需要 3\.35"):
        open_database(home.database)
    assert "需要 3.35" in home_checks.foundations(home)[1].run()[0].text


@pytest.mark.parametrize("is_ruined", [False, True])
def test_after_a_snapshot_is_restored_later_numbers_and_deletions_hold(app, is_ruined):
    snapshots.take(app.home, "daily")
    for text, category in (("第四", "购物"), ("第五", "出行"), ("第六", "出行")):
        app.archive.edit.move([take(app, text).id], category)
    app.archive.edit.delete([2, 6])
    app.close()
    if is_ruined:
        app.home.database.write_bytes(b"ruined" * 999)
    restore(app.home, snapshots.newest(app.home), force=True)
    with closing(App(app.home)) as again:
        assert take(again, "第七").id == 7
        assert [again.archive.get(each).title for each in (4, 5, 6)] == ["第四", "第五", "第六"]
        assert {each.id for each in again.archive.browsing.trash()} == {2, 6}
        again.archive.edit.restore([2])
        assert again.archive.get(2).path.parent == app.home.archive / "票据账单"
    assert not found(app.home, fix=True)


def test_an_older_backup_does_not_give_later_numbers_again(app, tmp_path):
    made = back_up(app.home, tmp_path / "old.zip", with_keys=False)
    take(app, "第四")
    app.close()
    restore(app.home, made.path, force=True)
    with closing(App(app.home)) as again:
        assert take(again, "第五").id == 5


def test_a_snapshot_from_a_wrong_clock_is_not_the_newest_and_goes_first(app, monkeypatch):
    monkeypatch.setitem(snapshots.KEPT, "daily", 2)
    for days in (365, -2):
        with time_machine.travel(time.time() + days * 86400):
            snapshots.take(app.home, "daily")
    earlier, future = sorted(snapshots.folder(app.home).iterdir())
    assert snapshots.newest(app.home) == earlier
    snapshots.take(app.home, "daily")
    assert earlier.exists() and not future.exists()
