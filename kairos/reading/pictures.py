"""JPEG copies of an image for a model, the chat and the page. Each raises `Refusal` for a broken one."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kairos.errors import Refusal

if TYPE_CHECKING:
    from PIL.Image import Image

    from kairos.reading.tiles import Tile

_MODEL_SIDE = 2048
_MODEL_SMALLEST_SIDE = 32
_MODEL_BYTES = 3_500_000
_TILE_WIDTH = 1080
_TILE_HEIGHT = 1600  # Some providers shrink whatever exceeds about 1300 × 1300 in area.
_CHAT_PIXELS = 24_000_000
_CELL, _LABEL, _GUTTER = 360, 52, 12


def for_model(path: Path) -> list[bytes]:
    """Upright tiles within every provider's limits, top first."""
    return [jpeg for _, jpeg in model_tiles(path)]


def model_tiles(path: Path) -> list[tuple["Tile", bytes]]:
    from PIL import Image

    from kairos.reading.decoding import scaled, upright
    from kairos.reading.tiles import cut

    image = upright(path, _MODEL_SIDE * 3 // 4)
    tiles = cut(image, _TILE_HEIGHT * max(image.width, _TILE_WIDTH) // _TILE_WIDTH)
    widest = _TILE_WIDTH if len(tiles) > 1 else _MODEL_SIDE
    made = []
    for tile in tiles:
        part = tile.of(image)
        part = scaled(part, min(1, widest / part.width, _MODEL_SIDE / part.height))
        if min(part.size) < _MODEL_SMALLEST_SIDE:
            size = (max(part.width, _MODEL_SMALLEST_SIDE), max(part.height, _MODEL_SMALLEST_SIDE))
            ground = Image.new("RGB", size, "white")
            ground.paste(part)
            part = ground
        jpeg = _jpeg(part)
        made.append((tile, jpeg if len(jpeg) <= _MODEL_BYTES else _jpeg(part, quality=60)))
    return made


def for_chat(path: Path) -> bytes:
    from kairos.reading.decoding import scaled, upright

    image = upright(path, 3000)
    return _jpeg(scaled(image, min(1, math.sqrt(_CHAT_PIXELS / (image.width * image.height)))))


def thumbnail(path: Path, side: int) -> bytes:
    """At most `side` pixels each way. Of a tall image, the top."""
    return _jpeg(_small(path, side))


def contact_sheet(numbered: Sequence[tuple[int, Path]]) -> bytes:
    """One picture of numbered thumbnails. What is not an image gets a plain tile."""
    from PIL import Image, ImageDraw, ImageFont

    columns = max(1, min(3, math.ceil(math.sqrt(len(numbered)))))
    across, down = _CELL + _GUTTER, _LABEL + _CELL + _GUTTER
    size = (columns * across + _GUTTER, math.ceil(len(numbered) / columns) * down + _GUTTER)
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(40)
    for position, (number, path) in enumerate(numbered):
        left, top = _GUTTER + position % columns * across, _GUTTER + position // columns * down
        draw.rectangle((left, top, left + _CELL - 1, top + _LABEL + _CELL - 1), "#e8e8e8")
        draw.rectangle((left, top, left + _CELL - 1, top + _LABEL - 1), "#222222")
        draw.text((left + 12, top + _LABEL // 2), f"#{number}", "white", font, anchor="lm")
        try:
            small = _small(path, _CELL)
        except Refusal:
            middle = (left + _CELL // 2, top + _LABEL + _CELL // 2)
            draw.text(middle, path.suffix[1:].upper(), "#666666", font, anchor="mm")
        else:
            sheet.paste(
                small, (left + (_CELL - small.width) // 2, top + _LABEL + (_CELL - small.height) // 2)
            )
    return _jpeg(sheet)


def _small(path: Path, side: int) -> "Image":
    from kairos.reading.decoding import upright

    image = upright(path, side)
    if image.height > 1.5 * image.width:
        image = image.crop((0, 0, image.width, image.width * 3 // 2))
    image.thumbnail((side, side))
    return image


def _jpeg(image: "Image", quality: int = 88) -> bytes:
    """With no metadata: a photo's location stays in the original."""
    image.info.clear()
    made = io.BytesIO()
    image.save(made, "JPEG", quality=quality)
    return made.getvalue()
