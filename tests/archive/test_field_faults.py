"""Faults that users of similar products have met."""

import base64
import io
import shutil
from contextlib import closing

import pillow_heif
from PIL import Image, ImageDraw, ImageFont

from kairos.config import Home
from kairos.db.schema import open_database
from kairos.owner import Owner
from tests.archive.samples import label, picture


def test_a_heic_photo_reaches_the_model_as_jpeg_whatever_its_name(desk, model):
    model.answer = lambda request: label("票据账单", "小票")
    desk.seeing(model)
    for name, colour in (("小票.heic", "white"), ("小票.jpg", "ivory")):
        saved = io.BytesIO()
        pillow_heif.from_pillow(Image.new("RGB", (96, 64), colour)).save(saved)
        item = desk.filed(saved.getvalue(), name)
        assert item.path.suffix == ".heic" and item.path.read_bytes() == saved.getvalue()
    shown = [base64.b64decode(request.images[0].partition(",")[2]) for request in model.requests]
    assert [image[:2] for image in shown] == [b"\xff\xd8"] * 2


def test_the_same_bytes_are_one_item_and_one_call_but_a_lookalike_is_new(desk, model):
    model.answer = lambda request: label("购物", "订单")
    desk.open(work=False, vision=model.section("eyes"))
    data = picture()
    desk.send(data, "a.png")
    desk.send(data, "b.png")
    desk.work(reading=False)
    desk.when_filed(1)
    desk.send(data, "c.png")
    assert desk.said() == ["已存档 #1【购物】《订单》", *["已存档过 #1【购物】《订单》"] * 2]
    assert len(model.requests) == len(desk.files()) == 1
    lookalike, saved = Image.open(io.BytesIO(data)), io.BytesIO()
    lookalike.putpixel((5, 5), (0, 0, 0))
    lookalike.save(saved, "PNG")
    assert desk.filed(saved.getvalue()).id == 2


def test_short_chinese_words_are_found(desk):
    desk.open()
    desk.filed("下周去物业交停车费顺便拿发票")
    assert [desk.found(query) for query in ("发票", "停车费", "物业 发票")] == [[1]] * 3


def test_the_last_line_of_a_long_screenshot_is_read_and_the_original_stays_whole(desk):
    capture, saved = Image.new("RGB", (1080, 15000), "white"), io.BytesIO()
    for top, line in ((60, "Your parcel has arrived"), (14920, "Pickup code 6-2-4417")):
        ImageDraw.Draw(capture).text((60, top), line, "black", ImageFont.load_default(44))
    capture.save(saved, "PNG")
    archive = desk.open()
    desk.send(saved.getvalue())
    assert "6-2-4417" in archive.view(1, "取件码多少？")
    assert desk.when_filed(1).path.read_bytes() == saved.getvalue()
    assert desk.found("6-2-4417") == [1] and len(desk.files()) == 1


def test_a_home_with_backslashes_keeps_chinese_and_emoji_across_a_restart(desk, tmp_path, empty_database):
    desk.home = Home(tmp_path / r"Users\小林\Kairos").create()
    shutil.copy(empty_database, desk.home.database)
    for restarted in (False, True):
        with closing(open_database(desk.home.database)) as desk.db:
            desk.owner = Owner(desk.db)
            archive = desk.open()
            if not restarted:
                archive.edit.retitle(desk.filed("爱喝桂花拿铁☕").id, r"\U拿铁☕")
            [hit] = archive.search("拿铁☕")
            assert hit.snippet == hit.item.path.read_text(encoding="utf-8") == "爱喝桂花拿铁☕"
            desk.pool.stop(10)
