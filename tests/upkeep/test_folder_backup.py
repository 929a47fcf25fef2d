"""The daily backup into a folder that the owner named."""

import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest
import time_machine

from kairos.app import App
from kairos.config import Home
from kairos.errors import Refusal
from kairos.owner.outbox import State
from kairos.upkeep import daily
from kairos.upkeep.bundle import pooled
from kairos.upkeep.restore import restore
from tests.daemon import configure, kairos
from tests.upkeep.test_accidents import take
from tests.upkeep.test_doctor import found


@pytest.fixture
def disk(app, tmp_path):
    app.setup.set_backup_folder(str(tmp_path / "硬盘"))
    return tmp_path / "硬盘"


@pytest.fixture
def day(app, monkeypatch):
    """Runs the daemon's round on that day from now, and returns what is newly said."""
    monkeypatch.setattr(daily, "FIRST_PAUSE", 0)

    def run(number):
        with time_machine.travel(time.time() + number * (daily.DAY + 60)):
            daily.DailyUpkeep(app.home, app.db, app.owner.outbox, list).step()
        messages = app.owner.outbox.messages(State.WAITING)
        app.owner.outbox.mark([each.id for each in messages], State.CONFIRMED)
        return "".join(each.text for each in messages)

    return run


def copy_of(app, disk, number):
    return pooled(next(disk.glob("*/files")), app.archive.get(number).sha256)


def test_init_names_the_folder_and_a_lost_home_comes_back_from_it(app, tmp_path):
    home, disk = app.home, tmp_path / "硬盘"
    home.env.write_text("KAIROS_MODEL__API_KEY=SECRET", "utf-8")
    assert "会和原件一起丢" in kairos(home, "backup").stdout and "备份" in found(home, "advice")
    assert "每天备份一次" in kairos(home, "init", typed=f"\n\n\n{disk}\n").stdout
    assert "备份" in found(home, "advice")
    assert "✓ 已备份 3 项" in kairos(home, "backup", "--daily").stdout
    assert "同一块磁盘" in found(home, "fine")["备份"]
    assert kairos(new := Home(tmp_path / "new"), "restore", disk).returncode == 0
    assert "3 个文件都和校验值一致" in found(new, "fine")["存档"] and not new.env.exists()
    assert "叫我小林" in (new.memory / "CORE.md").read_text("utf-8")


def test_each_day_copies_only_what_is_new_or_damaged_and_a_week_is_kept(app, disk, day):
    (draft := app.home.workspace / "草稿.txt").write_text("第一稿", "utf-8")
    assert day(0) == day(0.5) == "" and len(list(disk.glob("*/*.zip"))) == 1
    first = copy_of(app, disk, 1).stat()
    copy_of(app, disk, 2).write_bytes(b"rot")
    app.archive.edit.move([1, take(app, "第四").id], "出行")
    draft.write_text("第二稿", "utf-8")
    day(1)
    assert copy_of(app, disk, 1).stat().st_ctime_ns == first.st_ctime_ns
    assert [copy_of(app, disk, n).read_text("utf-8") for n in (2, 4)] == ["第 2 张便条", "第四"]
    assert len(list(disk.glob("*/files/*/*"))) == 6
    for number in range(2, 8):
        day(number)
    assert (len(list(disk.glob("*/*.zip"))), len(list(disk.glob("*/files/*/*")))) == (7, 5)


def test_a_file_that_is_lost_or_damaged_at_home_keeps_its_good_copy(app, disk, day, tmp_path):
    day(-9)
    app.archive.get(1).path.unlink()
    app.archive.get(2).path.write_bytes(b"\0rot")
    app.archive.rescan()
    for number in range(-8, 1):
        day(number)
    restore(new := Home(tmp_path / "new"), disk, force=False)
    with closing(App(new)) as again:
        again.archive.rescan()
        assert len(again.archive.search("便条")) == 3
    assert not found(new)


def test_a_damaged_copy_is_named_and_does_not_cost_the_rest(app, disk, day, tmp_path):
    day(0)
    copy_of(app, disk, 2).write_bytes(b"rot")
    ran = kairos(new := Home(tmp_path / "new"), "restore", disk)
    assert ran.returncode == 1 and "0002-" in ran.stdout and "✓" not in ran.stdout
    assert len(list(new.archive.rglob("*.txt"))) == 2
    with pytest.raises(Refusal, match="放在一起"):
        restore(new, Path(shutil.copy(next(disk.glob("*/*.zip")), tmp_path)), force=True)


def test_an_unplugged_disk_is_told_once_and_its_empty_mount_point_is_not_filled(app, disk, day, tmp_path):
    day(0)
    disk.rename(tmp_path / "away")
    disk.mkdir()
    assert "备份" in found(app.home, "advice")
    assert "请接上硬盘" in day(1) and day(2) == "" and not list(disk.iterdir())
    assert "请接上硬盘" in found(app.home)["备份"]
    (tmp_path / "away").replace(disk)
    assert day(3) == "" and len(list(disk.glob("*/*.zip"))) == 2 and not found(app.home)


def test_a_new_home_never_pushes_out_the_backups_of_another(app, disk, day, tmp_path):
    day(0)
    configure(other := Home(tmp_path / "other").create(), backup={"folder": str(disk)})
    assert kairos(other, "backup", "--daily").returncode == 0
    with pytest.raises(Refusal, match=r"(?s)请选一个.*（3 个文件）"):
        restore(other, disk, force=True)


def test_a_folder_that_is_no_second_place_is_refused(app, tmp_path):
    (tmp_path / "link").symlink_to(app.home.workspace)
    typed = {
        app.home.backups: "一起丢",
        tmp_path / "link": "一起丢",
        tmp_path / "a/b": "不存在",
        "备份": "完整路径",
    }
    for folder, cause in typed.items():
        with pytest.raises(Refusal, match=cause):
            app.setup.set_backup_folder(str(folder))
    assert not app.setup.stored().backup.folder


def test_with_no_folder_the_owner_is_told_once_when_there_is_something_to_lose(app, day):
    app.db.set(daily.ASKED_FOR_A_FOLDER, False)
    assert day(0) == ""
    for text in ("第四", "第五"):
        take(app, text)
    assert "备份文件夹" in day(1) and day(2) == ""
