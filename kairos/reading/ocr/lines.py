"""Text in an image. Lines are found on a reduced copy of each tile, and read from the original."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from PIL import Image

from kairos.reading.decoding import scaled
from kairos.reading.ocr.boxes import Quad
from kairos.reading.ocr.networks import CORES, Speller, finder, speller
from kairos.reading.tiles import Tile, cut

_FINDING_PIXELS = 700_000
_CLOSER_PIXELS = 2_800_000
_SMALL_PRINT = 15  # pixels of line height in the reduced copy
_MOST_ENLARGED = 1.5
_LONGEST_STRIP = 120  # times its height; the recogniser's memory grows with the square of this
_LEAST_SCORE = 0.5
_SURE_SCORE = 0.85
_LINES_AHEAD = 4 * CORES


@dataclass(frozen=True)
class Phrase:
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top


def read_rows(image: Image.Image, progress: Callable[[], None]) -> list[list[Phrase]]:
    """Rows top first, each from left to right."""
    phrases: list[Phrase] = []
    above: list[Quad] = []
    for tile in cut(image, max(1600, image.width * 3 // 2)):
        quads = [quad + np.array([0, tile.top], np.float32) for quad in _find(tile.of(image), progress)]
        # A line that starts in the shared rows and runs into the cut is whole in the next tile.
        quads = [quad for quad in quads if quad[:, 1].min() < tile.bottom - tile.shared_below * 0.75]
        quads = _outside(quads, above if tile.shared_above else [])
        # Longest first, so that no core is left alone with a long line at the end.
        quads.sort(key=lambda quad: -math.dist(quad[0], quad[1]) / math.dist(quad[0], quad[3]))
        for quad, text in zip(quads, _recognise_all(image, quads), strict=True):
            if text:
                phrases.append(Phrase(text, *quad.min(axis=0).tolist(), *quad.max(axis=0).tolist()))
            progress()
        above = quads
        progress()
    return _in_rows(phrases)


def read_text(image: Image.Image, progress: Callable[[], None]) -> str:
    return text_of(read_rows(image, progress))


def text_of(rows: list[list[Phrase]]) -> str:
    return "\n".join(" ".join(phrase.text for phrase in row) for row in rows)


def _find(tile: Image.Image, progress: Callable[[], None]) -> list[Quad]:
    """Where many lines were barely large enough to find, smaller ones were missed: it looks again, closer."""
    pixels = tile.width * tile.height
    scale = min(_MOST_ENLARGED, math.sqrt(_FINDING_PIXELS / pixels))
    quads = _find_at(tile, scale)
    small = sum(scale * np.ptp(quad, axis=0).min() < _SMALL_PRINT for quad in quads)
    # Reduced to under a third, small print leaves no trace at all.
    if scale >= 0.75 or (scale >= 1 / 3 and small <= len(quads) / 5):
        return quads
    tallest = 2 * _SMALL_PRINT / scale
    large = [quad for quad in quads if np.ptp(quad[:, 1]) > tallest]
    closer = _find_in_bands(
        tile, min(1, math.sqrt(_CLOSER_PIXELS / pixels)), math.ceil(tallest / 2), progress
    )
    return large + _outside(closer, large)


def _find_in_bands(tile: Image.Image, scale: float, margin: int, progress: Callable[[], None]) -> list[Quad]:
    """All at once would take a gigabyte. A line belongs to the band that holds its middle."""
    step = max(margin, int(_FINDING_PIXELS / (tile.width * scale**2)) - 2 * margin)
    step = math.ceil(tile.height / math.ceil(tile.height / step))
    quads: list[Quad] = []
    for start in range(0, tile.height, step):
        progress()
        band = Tile(max(0, start - margin), min(tile.height, start + step + margin))
        found = [quad + np.array([0, band.top], np.float32) for quad in _find_at(band.of(tile), scale)]
        # Two bands may place one line a pixel apart, so each also takes what lies just past its end.
        own = [quad for quad in found if start <= quad[:, 1].mean() < start + step + margin / 4]
        quads += _outside(own, quads)
    return quads


def _find_at(tile: Image.Image, scale: float) -> list[Quad]:
    small = scaled(tile, scale)
    back = np.array([tile.width / small.width, tile.height / small.height])
    return [(quad * back).astype(np.float32) for quad in finder().find(small)]


def _recognise_all(image: Image.Image, quads: list[Quad]) -> Iterator[str]:
    """Only a few lines ahead of the caller, so that the cores are free while it is paused."""
    ahead: deque[Future[str]] = deque()
    with ThreadPoolExecutor(CORES) as pool:
        for quad in quads:
            ahead.append(pool.submit(_recognise, speller(), image, quad))
            if len(ahead) > _LINES_AHEAD:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)


def _recognise(engine: Speller, image: Image.Image, quad: Quad) -> str:
    strip = _straightened(image, quad)
    if strip.height >= 1.5 * strip.width:
        strip = strip.rotate(90, expand=True)
    step = _LONGEST_STRIP * strip.height
    lefts = range(0, strip.width, step)
    pieces = (strip.crop((left, 0, min(left + step, strip.width), strip.height)) for left in lefts)
    return "".join(_read_either_way_up(engine, piece) for piece in pieces)


def _straightened(image: Image.Image, quad: Quad) -> Image.Image:
    left, top, right, bottom = quad[[0, 2]].round().ravel().tolist()
    is_level = quad[0, 1] == quad[1, 1] and quad[0, 0] == quad[3, 0]
    if is_level and left < right <= image.width and top < bottom <= image.height:
        return image.crop((left, top, right, bottom))
    size = (max(1, round(math.dist(quad[0], quad[1]))), max(1, round(math.dist(quad[0], quad[3]))))
    corners = quad[[0, 3, 2, 1]].ravel().tolist()
    return image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)


def _read_either_way_up(engine: Speller, strip: Image.Image) -> str:
    score, text = engine.spell(strip)
    if score < _SURE_SCORE and strip.width > 2 * strip.height:
        score, text = max((score, text), engine.spell(strip.rotate(180)))
    return text if score >= _LEAST_SCORE else ""


def _outside(quads: list[Quad], others: list[Quad]) -> list[Quad]:
    """Those that do not lie mostly in one of the others."""
    if not others:
        return quads
    starts, ends = np.min(others, axis=1), np.max(others, axis=1)

    def most_shared(quad: Quad) -> float:
        sides = np.minimum(quad.max(axis=0), ends) - np.maximum(quad.min(axis=0), starts)
        return float(sides.clip(0).prod(axis=1).max())

    return [quad for quad in quads if most_shared(quad) <= 0.5 * np.ptp(quad, axis=0).prod()]


def _in_rows(phrases: list[Phrase]) -> list[list[Phrase]]:
    rows: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda each: each.top + each.bottom):
        first = rows[-1][0] if rows else None
        if first and phrase.top + phrase.bottom - first.top - first.bottom < min(first.height, phrase.height):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda each: each.left) for row in rows]
