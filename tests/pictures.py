"""Draws screenshots with given lines of text."""

import io
from functools import cache

import pytest
from PIL import Image, ImageDraw, ImageFont

# With the number of the simplified face. Noto's first is Japanese, whose 门 is another shape.
_CHINESE_FONTS = {
    "NotoSansCJK-Regular.ttc": 2,
    "Hiragino Sans GB.ttc": 0,
    "msyh.ttc": 0,
    "wqy-microhei.ttc": 0,
}


@cache
def chinese_font(size=32):
    """None on a machine that has none."""
    for name, face in _CHINESE_FONTS.items():
        try:
            return ImageFont.truetype(name, size, face)
        except OSError:
            continue
    return None


needs_chinese = pytest.mark.skipif(not chinese_font(), reason="no Chinese font is installed")


def draw(lines, *, width=720, height=None, size=32, pitch=None, dark=False, ground=None):
    """An image with one line every `pitch` pixels. Chinese text skips the test where no font has it."""
    lines = lines.splitlines() if isinstance(lines, str) else list(lines)
    font = chinese_font(size)
    if not font and not "".join(lines).isascii():
        pytest.skip("no Chinese font is installed")
    pitch = pitch or 2 * size
    image = ground or Image.new(
        "RGB", (width, height or pitch * len(lines) + 2 * size), "#1e1e1e" if dark else "white"
    )
    pen, font = ImageDraw.Draw(image), font or ImageFont.load_default(size)
    for row, line in enumerate(lines):
        pen.text((size, size + row * pitch), line, "#e0e0e0" if dark else "black", font)
    return image


def encode(image, format="PNG", **options):
    made = io.BytesIO()
    image.save(made, format, **options)
    return made.getvalue()


def screenshot(lines, *, format="PNG", **layout):
    """The bytes of `draw(lines, **layout)`."""
    return encode(draw(lines, **layout), format)
