import os
import shutil
from contextlib import closing

import pytest

from kairos import progress
from kairos.archive import FiledBy, facade
from kairos.archive.kinds import Format
from kairos.archive.storage import folders, strays
from kairos.db.schema import open_database
from kairos.owner import Owner
from tests.archive.samples import label, picture
from tests.waiting import until


@pytest.fixture
def archive(desk, model, monkeypatch):
    monkeypatch.setattr(facade, "SCAN_SECONDS", 0.02)
    model.answer = lambda request: label("票据账单", "车票")
    archive = desk.open(model=model.section())
    desk.filed("出租车发票")
    desk.filed("水电费账单")
    return archive


def place(desk, relative):
    path = desk.home.archive / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def test_a_file_moved_and_renamed_by_hand_is_noticed_and_counts_as_a_correction(desk, archive):
    os.utime(archive.get(1).path, (1e9, 1e9))
    archive.get(1).path.rename(place(desk, "报销/十二月/去机场.txt"))
    until(lambda: "报销/十二月/0001-去机场.txt" in desk.files())
    item = archive.get(1)
    assert (item.category, item.title, item.filed_by) == ("报销", "去机场", FiledBy.OWNER)
    assert desk.found("机场") == desk.found("出租车") == [1]


def test_a_folder_renamed_by_hand_renames_the_category(desk, archive):
    place(desk, "票据账单").rename(place(desk, "财务"))
    archive.rescan()
    assert archive.categories() == {"财务": 2}


def test_a_dropped_file_is_taken_in_and_copies_and_litter_are_not(desk, archive):
    place(desk, "菜谱/2024-红烧肉.txt").write_text("五花肉焯水", encoding="utf-8")
    place(desk, "菜谱/Thumbs.db").write_bytes(b"x")
    place(desk, "菜谱/坏.png").write_bytes(picture()[:40])
    shutil.copy(archive.get(1).path, place(desk, "菜谱/副本.txt"))
    archive.rescan()
    archive.rescan()
    desk.pool.wake()
    until(lambda: desk.found("焯水") == [3])
    assert archive.get(3).heading == "#3【菜谱】《2024-红烧肉》"
    assert archive.categories() == {"票据账单": 2, "菜谱": 1}
    assert ["坏.png 没有收进存档" in text for text in desk.said()[2:]] == [True]


@pytest.mark.parametrize("sent_again", [False, True])
def test_a_file_removed_by_hand_leaves_the_search_until_it_comes_back(desk, archive, sent_again):
    path = archive.get(1).path
    path.unlink()
    archive.rescan()
    assert desk.found("出租车") == []
    if sent_again:
        desk.send("出租车发票")
    else:
        path.write_text("出租车发票", encoding="utf-8")
        archive.rescan()
    assert desk.found("出租车") == [1] and archive.get(1).path == path and len(desk.files()) == 2


def test_a_lost_database_is_rebuilt_from_the_folders_with_the_same_numbers(desk, archive, empty_database):
    desk.filed("第三份")
    desk.filed("第四份")
    archive.edit.move([2], "报销")
    archive.edit.delete([4])
    desk.pool.stop(10)
    archive.get(1).path.unlink()
    desk.send("还没归档")
    place(desk, "报销/0手放的.txt").write_text("手放的", encoding="utf-8")
    lost = desk.home.root / "new.db"
    shutil.copy(empty_database, lost)
    with closing(open_database(lost)) as desk.db:
        desk.owner = Owner(desk.db)
        rebuilt = desk.open()
        assert desk.send("新来的").id == 7
        until(lambda: not rebuilt.unread() and not rebuilt.backlog())
        assert [rebuilt.get(n).heading for n in (2, 3)] == ["#2【报销】《车票》", "#3【票据账单】《车票》"]
        assert [desk.found(word) for word in ("水电", "第四", "手放", "还没归档")] == [[2], [], [5], [6]]
        rebuilt.edit.restore([4])
        assert "票据账单/0004-车票.txt" in desk.files()
        desk.pool.stop(10)


def write(desk, files):
    for name, text in files.items():
        place(desk, name).write_text(text, encoding="utf-8")


def test_a_rebuild_renumbers_only_the_second_of_two_files_with_one_number(desk, monkeypatch):
    monkeypatch.setattr(folders, "_REBUILD_BATCH", 2)
    write(desk, {"资料/0001-甲.txt": "甲", "资料/0001-撞号的.txt": "另一份", "资料/0002-乙.TXT": "乙"})
    write(desk, {"报销/0002-乙 副本.txt": "乙", "报销/0003-丙.txt": "丙", "报销/0004-坏图.png": "不是图"})
    archive = desk.open(work=False)
    assert [archive.get(n).title for n in (1, 2, 3, 4)] == ["甲", "乙", "丙", "0001-撞号的"]
    assert archive.categories() == {"资料": 3, "报销": 1}
    assert archive.get(2).path.name == "0002-乙.txt" and archive.get(2).path.exists()
    assert desk.found("丙") == [3]
    assert any("0004-坏图.png 没有收进存档" in each for each in desk.said())


def test_a_rebuild_that_was_cut_off_goes_on_and_shows_how_far_it_is(desk, monkeypatch, capsys):
    monkeypatch.setattr(folders, "_REBUILD_BATCH", 2)
    monkeypatch.setattr(progress, "SECONDS_APART", 0)
    write(desk, {f"资料/000{n}-第{n}份.txt": f"内容{n}" for n in range(1, 6)})

    def identify(data, name):
        if name.startswith("0004"):
            raise KeyboardInterrupt
        return Format("text", ".txt")

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(strays, "identify", identify)
        desk.open(work=False)
    archive = desk.open(work=False)
    assert [archive.get(n).title for n in range(1, 6)] == [f"第{n}份" for n in range(1, 6)]
    assert capsys.readouterr().err.splitlines()[-3:] == [f"重建索引 {done}/3" for done in range(3)]
