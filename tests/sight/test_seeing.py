"""The tiny model in the real child processes. It knows no words, but alike pictures get alike vectors."""

import shutil
import zipfile

import numpy as np
import psutil
import pytest
from PIL import Image
from sqlalchemy import select, update

from kairos.archive import Scope
from kairos.archive.storage.items import looks
from kairos.reading import reader
from kairos.reading.content import of_text
from kairos.sight import phrases
from kairos.sight.layout import PICTURE_TOWER
from kairos.sight.towers import Towers
from kairos.sight.vectors import packed, unpacked
from tests.assistant import label
from tests.daemon import kairos
from tests.pictures import encode
from tests.waiting import until


def plain(colour, size=64):
    return encode(Image.new("RGB", (size, size), colour))


@pytest.fixture
def archive(desk, installed, model):
    """A vision model files, so that no OCR has to run."""
    model.answer = lambda request: label("照片", "一张图")
    return desk.seeing(model)


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setattr(reader.Reader, "read", lambda *_: of_text(""))


def all_seen(desk):
    desk.pool.wake()
    until(lambda: desk.archive.sight.state().unseen == 0, timeout=120)


def seen(db):
    with db.read() as connection:
        return connection.scalars(select(looks.c.item).order_by(looks.c.serial)).all()


def test_older_pictures_are_looked_at_newest_first_and_their_like_is_found(desk, archive, db, no_ocr):
    red, blue, dark_red, deleted = (desk.filed(plain(each)).id for each in ("red", "blue", "#e00", "#d00"))
    desk.filed("不是图片")
    assert not seen(db)
    archive.sight.turn_on()
    all_seen(desk)
    assert seen(db) == [deleted, dark_red, blue, red]
    archive.edit.delete([deleted])
    assert [hit.item.id for hit in archive.similar.find(red)] == [dark_red]


def test_pictures_follow_exact_words_as_close_and_only_in_a_loose_search(desk, archive, db, installed):
    desert, other = (desk.filed(plain(each)).id for each in ("yellow", "blue"))
    worded = desk.filed("沙漠里的骆驼").id
    archive.sight.turn_on()
    all_seen(desk)
    wanted = Towers(installed).of_text("沙漠") - phrases.load(installed).vague
    with db.write() as connection:
        for number, vector in ((desert, wanted), (other, -wanted)):
            connection.execute(
                update(looks).where(looks.c.item == number).values(vector=packed(vector[None]))
            )

    def found(query, *scope):
        return [(hit.item.id, hit.close) for hit in archive.search(query, *scope, loose=True)]

    assert found("沙漠") == [(worded, False), (desert, True)]
    assert desk.found("沙漠") == [worded]
    archive.edit.move([desert], "出行")
    assert found("沙漠", Scope("照片")) == [(worded, False)]
    assert not found("20240917")
    archive.sight.turn_off()
    assert found("沙漠") == [(worded, False)]


def test_with_no_model_the_receipt_waits_for_sight_which_learns_a_correction(desk, installed, db, no_ocr):
    archive = desk.open()
    archive.sight.turn_on()
    first = desk.filed(plain("red"))
    assert seen(db) == [first.id]
    archive.edit.move([first.id], "红色")
    assert [desk.filed(plain(each)).category == "红色" for each in ("#e00", "blue")] == [True, False]


def test_a_model_that_fails_holds_up_no_receipt_and_is_told_of(desk, installed, no_ocr):
    archive = desk.open()
    archive.sight.turn_on()
    whole = (installed / PICTURE_TOWER).read_bytes()
    (installed / PICTURE_TOWER).write_bytes(b"not a graph")
    assert not desk.filed(plain("red")).problem
    assert "识图出错了" in archive.sight.state().problem
    (installed / PICTURE_TOWER).write_bytes(whole)
    archive.sight.turn_on()
    all_seen(desk)
    assert not archive.sight.state().problem


def test_a_picture_whose_file_is_away_holds_up_no_other(desk, installed, model, db):
    model.answer = lambda request: label("照片")
    archive = desk.seeing(model)
    here, away = (desk.filed(plain(each)) for each in ("red", "blue"))
    desk.pool.stop(5)
    away.path.unlink()
    archive.sight.turn_on()
    until(lambda: archive.sight.step() is not None and archive.sight.is_held_up, timeout=120)
    assert seen(db) == [here.id] and not archive.sight.state().problem


def test_its_processes_leave_when_idle(desk, archive, monkeypatch):
    monkeypatch.setattr(reader, "IDLE_SECONDS", 0.3)
    before = set(psutil.Process().children())
    archive.sight.turn_on()
    desk.filed(plain("red"))
    all_seen(desk)
    archive.search("沙漠", loose=True)
    until(lambda: set(psutil.Process().children()) <= before)


def test_status_tells_of_it_and_a_backup_leaves_the_model_out(assistant, home, installed, tmp_path):
    assistant.start()
    assert "识图" not in assistant.ask("/status")
    assistant.app.archive.sight.turn_on()
    assert "识图：已开启。" in assistant.ask("/status")
    assert kairos(home, "backup", tmp_path / "all.zip").returncode == 0
    assert not [name for name in zipfile.ZipFile(tmp_path / "all.zip").namelist() if "siglip" in name]
    shutil.rmtree(installed)
    status = assistant.ask("/status")
    assert "⚠ 识图模型不在了" in status and "没有出错" not in status


def test_stored_vectors_keep_their_cosines():
    vector = np.random.default_rng(3).normal(size=768).astype(np.float32)
    vector /= np.linalg.norm(vector)
    assert unpacked(packed(vector[None])) @ vector == pytest.approx(1, abs=0.002)
