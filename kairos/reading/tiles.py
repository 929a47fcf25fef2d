"""Where to cut a tall image so that every line of text is whole in some tile."""

import re
from dataclasses import dataclass

from PIL import Image, ImageChops

_NOISE = 24  # of 255: above what JPEG leaves on a plain ground
_NARROWEST_GAP = 8


@dataclass(frozen=True)
class Tile:
    top: int
    bottom: int
    shared_above: int = 0
    shared_below: int = 0
    """Rows that the neighbour has too: none where the cut runs through a gap between lines."""

    def of(self, image: Image.Image) -> Image.Image:
        return image.crop((0, self.top, image.width, self.bottom))


def cut(image: Image.Image, height: int) -> list[Tile]:
    """Tiles of at most `height` rows, top first. A screen or a photo of ordinary shape stays whole."""
    if image.height <= 2.4 * image.width:
        return [Tile(0, image.height)]
    tiles, top, above = [], 0, 0
    while image.height - top > height:
        gap = _widest_gap(image, top + height * 3 // 4, top + height)
        bottom, below = (gap, 0) if gap else (top + height, height // 8)
        tiles.append(Tile(top, bottom, above, below))
        top, above = bottom - below, below
    return [*tiles, Tile(top, image.height, above)]


def _widest_gap(image: Image.Image, top: int, bottom: int) -> int | None:
    """The middle of the longest run of rows that repeat the row above. Borders may pass through it."""
    band = image.crop((0, top, image.width, bottom)).convert("L")
    changes = ImageChops.difference(band, ImageChops.offset(band, 0, 1))
    rows = bytes(changes.point(lambda change: 255 * (change > _NOISE)).getprojection()[1])
    gaps = [gap for gap in re.finditer(rb"\0+", rows) if len(gap[0]) >= _NARROWEST_GAP]
    return top + sum(max(reversed(gaps), key=lambda gap: len(gap[0])).span()) // 2 if gaps else None
