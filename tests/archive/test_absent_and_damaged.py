"""Absent is not deleted, and damaged is not whole."""

import os
import shutil
import time
from pathlib import Path

import httpx2
import pytest
import time_machine

from kairos.archive import facade
from kairos.archive.storage import folders, trusted_clock
from kairos.archive.storage.integrity import EMPTIED, Integrity
from kairos.errors import Refusal
from kairos.owner import Route
from kairos.upkeep.archive_checks import checksums
from tests.archive.samples import picture
from tests.reading.documents import typed
from tests.servers.model import call
from tests.waiting import until

DAY = 86400
TAXI = "出租车发票，从机场到公司，一共三十五元"
LITTER = [
    "电影.txt.partial",
    "电影.txt.!qB",
    "电影.txt.td",
    "电影.txt.td.cfg",
    "电影.txt.baiduyun.p.downloading",
    "便条.sync-conflict-20261226-101500-ABCDEFG.txt",
    "~$合同.docx",
    "便条.txt~",
    ".0001-车票.txt.icloud",
    "lost+found/12345",
    "__MACOSX/便条.txt",
]


@pytest.fixture
def archive(desk):
    """Two notes in one category. No worker runs: each test takes the steps itself."""
    archive = desk.open(work=False)
    for text in (TAXI, "水电费账单"):
        desk.send(text, route=None)
    archive.edit.move([1, 2], "票据")
    archive.edit.annotate(1, "已报销")
    work(archive)
    return archive


def work(archive, seconds_later=60):
    """One turn of each worker, when the files have been quiet for that long."""
    with time_machine.travel(time.time() + seconds_later):
        for worker in archive.workers():
            while worker.step() == 0 and worker.name != "folders":
                pass
        while archive.unread():
            next(each for each in archive.workers() if each.name == "reading").step()


def put(desk, name, data):
    path = desk.home.archive / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)
    return path


@pytest.fixture(params=["unmounted", "dangling link", "placeholders"])
def unplug(request, desk, tmp_path):
    """Takes every file away, and returns the function that brings them back."""
    archive, drive = desk.home.archive, tmp_path / "drive"

    def plug_in():
        archive.unlink() if archive.is_symlink() else shutil.rmtree(archive)
        drive.rename(archive)

    def unplug():
        archive.rename(drive)
        if request.param == "dangling link":
            archive.symlink_to(tmp_path / "nowhere")
        desk.home.create()
        if request.param == "placeholders":
            (archive / ".incoming").mkdir()
            for file in drive.glob("*/*.txt"):
                put(desk, f"{file.parent.name}/.{file.name}.icloud", "stub")
        return plug_in

    return unplug


def test_an_absent_archive_is_told_once_and_loses_nothing(desk, archive, unplug):
    plug_in = unplug()
    for days in (0, 20, 40):
        work(archive := desk.open(work=False), days * DAY)
    [told] = desk.said()
    assert "全都不见了" in told and archive.troubles() == [told]
    assert desk.found("已报销") == [1] and not archive.browsing.trash()
    archive.edit.move([2], "家用")
    plug_in()
    work(archive)
    assert desk.files() == [f"家用/{archive.get(2).path.name}", f"票据/{archive.get(1).path.name}"]
    assert not archive.troubles() and archive.get(1).note == "已报销"


@pytest.mark.parametrize("unplug", ["unmounted", "dangling link"], indirect=True)
@pytest.mark.parametrize(("text", "count"), [("停车费", 3), (TAXI, 2)])
def test_a_file_that_arrives_meanwhile_is_not_hidden_by_the_mount(desk, archive, unplug, text, count):
    plug_in = unplug()
    number = desk.send(text).id
    work(archive)
    plug_in()
    work(archive)
    assert archive.get(number).path.read_text("utf-8") == text
    assert len(desk.files()) == count and not archive.troubles()


def test_a_file_that_went_missing_never_expires_and_keeps_its_note(desk, archive):
    path = archive.get(1).path
    path.unlink()
    for days in (0, 20, 40):
        work(archive := desk.open(work=False), days * DAY)
    assert ["#1 的文件不见了" in each for each in (*desk.said(), *archive.troubles())] == [True, True]
    assert not archive.browsing.trash() and desk.found("已报销") == []
    with pytest.raises(Refusal, match="不在存档文件夹里"):
        archive.view(1, "")
    path.write_text(TAXI, encoding="utf-8")
    work(archive)
    assert desk.found("已报销") == [1] and not archive.troubles()


def test_a_missing_item_that_the_owner_deleted_goes_to_the_trash_when_its_file_returns(desk, archive):
    path = archive.get(1).path
    path.unlink()
    work(archive)
    archive.edit.delete([1])
    assert not archive.troubles()
    path.write_text(TAXI, encoding="utf-8")
    work(archive)
    assert desk.files()[0].startswith(".trash/票据/0001-")
    archive.edit.restore([1])
    assert desk.found("出租车") == [1]


@pytest.mark.parametrize("is_noticed", [False, True])
@pytest.mark.parametrize("length", [0, 45, 46])
def test_the_original_sent_again_replaces_a_truncated_file(desk, archive, length, is_noticed):
    os.truncate(archive.get(1).path, length)
    if is_noticed:
        work(archive)
        assert "不一样" in desk.said()[0] and "#1" in archive.troubles()[0] and desk.found("三十五元") == [1]
        assert "可能已经损坏" in archive.display.send([1], key="get", route=Route.WECHAT).text
    item = desk.send(TAXI)
    assert desk.said()[-1].startswith("已存档 #1") and "已换成这一份" in desk.said()[-1]
    assert archive.get(1).path.read_text("utf-8") == TAXI and item.note == "已报销"
    assert [each.stat().st_size for each in desk.home.spool.glob("refused/*/*")] == [length]
    assert len(desk.files()) == 2 and not archive.troubles()


def test_damage_that_keeps_size_and_time_is_a_trouble_once_the_checksums_have_run(desk, archive):
    path = archive.get(1).path
    before = path.stat()
    path.write_text(TAXI.replace("三", "四"), encoding="utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [each.level for each in checksums(desk.home, desk.db, archive.rescan)] == ["problem"]
    work(archive)
    assert "#1 的文件和存档时不一样" in archive.troubles()[0]


@pytest.mark.parametrize("edited", [TAXI + "\n司机姓王", TAXI.replace("机场", "司机姓王")])
@pytest.mark.parametrize("is_noticed", [False, True])
def test_an_edited_text_is_searchable_and_is_followed_when_its_folder_is_renamed(
    desk, archive, edited, is_noticed
):
    archive.get(1).path.write_text(edited, encoding="utf-8")
    if is_noticed:
        work(archive)
        assert desk.found("司机姓王") == [1]
    (desk.home.archive / "票据").rename(desk.home.archive / "财务")
    work(archive)
    assert desk.found("司机姓王 已报销") == [1] and archive.categories() == {"财务": 2}
    assert not archive.troubles() and not desk.said()


def test_a_text_that_was_replaced_whole_is_in_doubt_until_the_owner_sends_it(desk, archive):
    archive.get(1).path.write_text("高铁改签", encoding="utf-8")
    work(archive)
    assert desk.found("改签") == [1] and archive.troubles()
    assert desk.send("高铁改签").id == 1 and not archive.troubles()
    assert [each.level for each in checksums(desk.home, desk.db, archive.rescan)] == ["fine"]


@pytest.mark.parametrize("trash_is_emptied_by_hand", [False, True])
def test_a_copy_does_not_bring_a_deleted_item_back(desk, archive, trash_is_emptied_by_hand):
    path = archive.get(1).path
    shutil.copy(path, path.with_stem(f"{path.stem} - 副本"))
    archive.edit.delete([1])
    if trash_is_emptied_by_hand:
        archive.get(1).path.unlink()
    work(archive)
    assert desk.found("出租车") == [] and [each.id for each in archive.browsing.trash()] == [1]


def test_a_deleted_file_that_is_dragged_out_of_the_trash_comes_back(desk, archive):
    path = archive.get(1).path
    archive.edit.delete([1])
    archive.get(1).path.rename(path)
    work(archive)
    assert desk.found("出租车") == [1]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_clock_that_is_briefly_a_year_ahead_erases_nothing(desk, archive, restarts):
    archive.edit.delete([1])
    work(desk.open(work=False) if restarts else archive, 365 * DAY)
    work(archive)
    archive.edit.restore([1])
    assert desk.found("已报销") == [1]


def test_what_was_deleted_while_the_clock_was_behind_gets_its_full_time(desk, archive):
    with time_machine.travel(time.time() - 365 * DAY):
        archive.edit.delete([1])
    work(archive)
    assert [each.id for each in archive.browsing.trash()] == [1]


def test_so_does_a_memo_that_was_undone_then(desk, archive):
    archive.memos.save("车位 B2-117", key="memo")
    with time_machine.travel(time.time() - 365 * DAY):
        desk.undo()
    work(archive)
    assert [each.title for each in archive.browsing.trash()] == ["车位 B2-117"]


def test_a_clock_that_stays_ahead_is_believed(desk, archive, monkeypatch):
    monkeypatch.setattr(trusted_clock, "CONFIRM_SECONDS", 0)
    archive.edit.delete([1])
    work(archive, 365 * DAY)
    assert not archive.browsing.trash() and len(desk.files()) == 1


STALLED = {
    "长文.txt": ("开头。" * 50 + "ending").encode(),
    "合同.pdf": typed("a long contract, with an ending"),
    "图.png": picture((300, 300)),
}


@pytest.mark.parametrize("name", STALLED)
@pytest.mark.parametrize("stall", [14, 600])
def test_a_copy_that_stalls_ends_as_one_whole_item(desk, archive, name, stall):
    data = STALLED[name]
    path = put(desk, f"资料/{name}", data[:200])
    with path.open("ab") as copy:
        work(archive, stall)
        assert stall > folders.SETTLED_SECONDS or (path.exists() and not desk.said())
        copy.write(data[200:])
    work(archive)
    item = archive.get(3)
    assert item.path.name == f"0003-{name}" and item.path.read_bytes() == data
    assert not item.problem and not archive.troubles() and archive.categories()["资料"] == 1
    assert item.file_kind.is_picture or desk.found("ending") == [3]


def test_a_file_that_keeps_growing_holds_up_no_other(desk, archive):
    os.utime(put(desk, "资料/完整.txt", "完整"), (1e9, 1e9))
    put(desk, "资料/还在拷.txt", "一半")
    work(archive, 0)
    assert desk.found("完整") == [3] and desk.found("一半") == []


@pytest.mark.parametrize("way", ["scan", "rebuild"])
def test_litter_is_neither_numbered_nor_renamed(desk, way):
    archive = desk.open(work=False) if way == "scan" else None
    paths = [put(desk, f"资料/{name}", name) for name in LITTER]
    work(archive := archive or desk.open(work=False))
    assert archive.categories() == {} and all(map(Path.exists, paths)) and not desk.said()


def test_a_folder_that_cannot_be_read_stops_no_other_and_is_read_when_it_can_be(desk, archive, monkeypatch):
    locked = put(desk, "资料/上锁/甲.txt", "锁着的").parent
    put(desk, "资料/乙.txt", "开着的")
    with monkeypatch.context() as patch:
        refuse_listing(patch, locked)
        work(archive)
    assert (desk.found("开着的"), desk.found("锁着的")) == ([3], [])
    work(archive)
    assert desk.found("锁着的") == [4]


def test_the_items_of_a_folder_that_was_locked_for_a_while_come_back(desk, archive, monkeypatch):
    put(desk, "资料/乙.txt", "开着的")
    for _ in range(2):
        work(archive)
    folder, stat = archive.get(1).path.parent, os.stat

    def stat_outside(path, **options):
        if not isinstance(path, int) and Path(path).parent == folder:
            raise PermissionError(13, "Permission denied", str(path))
        return stat(path, **options)

    with monkeypatch.context() as patch:
        refuse_listing(patch, folder)
        patch.setattr(os, "stat", stat_outside)
        work(archive)
        assert desk.found("出租车") == []
    folder.chmod(0o700)
    work(archive)
    assert desk.found("出租车") == [1] and not archive.troubles()


def test_a_move_that_cannot_be_made_is_named_until_it_is_made(desk, archive, monkeypatch):
    def refuse(path, target):
        raise PermissionError(13, "Permission denied", str(path))

    with monkeypatch.context() as patch:
        patch.setattr("kairos.archive.storage.files._move", refuse)
        archive.edit.move([1], "报销")
        assert [each[:12] for each in archive.troubles()] == ["#1 的文件还没挪过去，"]
    work(archive)
    assert archive.get(1).path.parent.name == "报销" and not archive.troubles()


def test_a_drive_that_goes_during_a_scan_takes_no_item_out_of_the_search(
    desk, archive, monkeypatch, tmp_path
):
    check = Integrity.check

    def unplug_and_check(self, **options):
        archive.get(1).path.parents[1].rename(tmp_path / "drive")
        return check(self, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Integrity, "check", unplug_and_check)
        work(archive)
    assert desk.found("出租车") == [1] and archive.troubles() == [EMPTIED]


def test_a_search_in_the_chat_names_the_items_that_it_had_to_leave_out(assistant, monkeypatch):
    monkeypatch.setattr(facade, "SCAN_SECONDS", 0.05)
    assistant.start()
    for number, text in enumerate((TAXI, "水电费账单"), 1):
        assistant.wechat.send_file(text.encode(), "单据.txt")
        assistant.hears(f"已存档 #{number}")
    until(lambda: list(assistant.home.archive.glob("[!.]*/0001-*")))[0].unlink()
    assistant.hears("#1 的文件不见了")
    for word in ("出租车", "水电费"):
        assert "⚠ #1 的文件不见了" in assistant.ask(f"/find {word}")
        assistant.script(call("search_images", query=word), lambda request: request.last)
        assert "⚠ #1 的文件不见了" in assistant.ask(f"有{word}的单子吗")


def refuse_listing(monkeypatch, *locked):
    """Modes would not stop root."""
    scandir = os.scandir

    def scan(path):
        if not isinstance(path, int) and Path(path) in locked:
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan)


def test_status_and_the_page_name_an_absent_archive_until_it_is_back(assistant, monkeypatch, tmp_path):
    monkeypatch.setattr(facade, "SCAN_SECONDS", 0.05)
    assistant.start(model=None, web={"port": 0})
    assistant.wechat.send_file(TAXI.encode(), "车票.txt")
    assistant.hears("已存档 #1")
    assistant.home.archive.rename(tmp_path / "drive")
    assistant.hears("全都不见了")
    status = assistant.ask("/status")
    assert "全都不见了" in status and "没有出错" not in status
    url, token = assistant.app.open_page().split("/?token=")
    with httpx2.Client(base_url=url, headers={"X-Kairos-Token": token}, trust_env=False) as page:
        assert "存档有问题" in page.get("/").text and "全都不见了" in page.get("/status").text
    (tmp_path / "drive").rename(assistant.home.archive)
    until(lambda: not assistant.app.archive.troubles())
    assert "没有出错" in assistant.ask("/status")
