"""The published model. It runs only with `-m real_model`, as `.ci/run` has it.

`SIGLIP2_FOLDER` names a folder with its files. Without that, they are downloaded.
"""

import os
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from kairos.reading import reader
from kairos.reading.content import of_text
from kairos.sight.download import HubRefusal
from tests.pictures import encode


def pie_chart(pen):
    for start, end, colour in ((0, 130, "#4472c4"), (130, 220, "#ed7d31"), (220, 300, "#a5a5a5")):
        pen.pieslice((60, 60, 388, 388), start, end, colour, "white", 3)
    pen.pieslice((60, 60, 388, 388), 300, 360, "#ffc000", "white", 3)


def smiling_face(pen):
    pen.ellipse((40, 40, 408, 408), "#ffd93b", "black", 6)
    for left in (140, 268):
        pen.ellipse((left, 140, left + 40, 200), "black")
    pen.arc((120, 150, 328, 340), 20, 160, "black", 12)


def chessboard(pen):
    for left in range(0, 448, 56):
        for top in range(left % 112, 448, 112):
            pen.rectangle((left, top, left + 55, top + 55), "black")


def drawn(draw):
    image = Image.new("RGB", (448, 448), "white")
    draw(ImageDraw.Draw(image))
    return encode(image)


@pytest.mark.real_model
@pytest.mark.timeout(900)
def test_the_published_model_files_and_finds_pictures_that_have_no_text(desk, monkeypatch):
    monkeypatch.setattr(reader.Reader, "read", lambda *_: of_text(""))  # Sight alone must decide.
    archive, folder = desk.open(), os.environ.get("SIGLIP2_FOLDER")
    try:
        archive.sight.turn_on(Path(folder) if folder else None)
    except HubRefusal as refusal:
        pytest.skip(f"the hub did not give the model: {refusal}")
    chart, face, board = (desk.filed(drawn(each)) for each in (pie_chart, smiling_face, chessboard))
    assert (chart.category, face.category) == ("图表数据", "表情包")

    def found(query):
        return [hit.item.id for hit in archive.search(query, loose=True)]

    assert [found(each)[0] for each in ("饼状图", "微笑的脸", "Chessboard")] == [chart.id, face.id, board.id]
    assert not found("雪地里的北极熊") and not found("挖掘机")
    archive.sight.turn_off(delete_model=True)
