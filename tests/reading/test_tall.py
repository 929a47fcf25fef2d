import base64
import io
from itertools import groupby, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kairos.config import Settings
from kairos.llm.client import Models
from kairos.reading import vision
from kairos.reading.tiles import cut
from tests.pictures import draw, encode


def ground(size, busy):
    """A busy one has no blank rows to cut through, like a chat with a wallpaper."""
    image = Image.new("RGB", size, "white")
    for row in range(0, size[1], 4) if busy else ():
        image.paste("grey", (size[0] - 6, row, size[0], row + 2))
    return image


@given(st.integers(10, 60), st.integers(1, 3000), st.integers(100, 400), st.booleans())
def test_tiles_cover_every_row_and_know_what_they_share(width, height, most, busy):
    tiles = cut(ground((width, height), busy), most)
    assert (tiles[0].top, tiles[-1].bottom) == (0, height)
    assert len(tiles) == 1 or all(0 < tile.bottom - tile.top <= most for tile in tiles)
    for above, below in pairwise(tiles):
        assert above.bottom - below.top == above.shared_below == below.shared_above
        assert bool(above.shared_below) == busy


@pytest.mark.parametrize(("busy", "pitch"), [(False, 131), (True, 97), (True, 127)])
def test_ocr_loses_and_doubles_no_line_at_a_seam(read, busy, pitch):
    lines = [f"parcel {1000 + row}" for row in range(3200 // pitch)]
    image = draw(lines, pitch=pitch, ground=ground((320, 3260), busy))
    assert len(cut(image, 1600)) == 3
    assert read(encode(image)).text.replace(" ", "").split() == [line.replace(" ", "") for line in lines]


def transcribe_bars(request):
    """Reads each whole black bar in the picture that it is given as a line: the bar's length."""
    [url] = request.images
    tile = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("L")
    column = [tile.getpixel((2, row)) < 128 for row in range(tile.height)]
    runs = [list(rows) for dark, rows in groupby(range(tile.height), column.__getitem__) if dark]
    whole = [rows[len(rows) // 2] for rows in runs if len(rows) == 30]
    lengths = [sum(tile.getpixel((x, row)) < 128 for x in range(tile.width - 10)) for row in whole]
    return "".join(f"bar {length}\n" for length in lengths) + "画面：条纹"


@pytest.mark.parametrize("busy", [False, True])
def test_a_vision_model_is_shown_every_line_of_40000_pixels_and_none_is_doubled(db, model, saved, busy):
    image = ground((600, 40_000), busy)
    lengths = range(10, 10 + 40_000 // 71)
    for row, length in enumerate(lengths):
        image.paste("black", (0, 20 + 71 * row, length, 50 + 71 * row))
    model.answer = transcribe_bars
    eyes = Models(Settings(vision=model.section()), db).client("filing", str, "vision")
    seen = vision.look(eyes, saved(encode(image, compress_level=1)), "有什么？")
    assert seen.splitlines() == [*(f"bar {length}" for length in lengths), "画面：条纹"]
