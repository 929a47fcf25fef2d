"""Text in an image. Lines are found on a reduced copy of each tile, and read from the original."""

import math
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kairos.archive.reading.decoding import scaled
from kairos.archive.reading.tiles import Tile, cut

_FINDING_PIXELS = 700_000
_CLOSER_PIXELS = 2_800_000
_SMALL_PRINT = 15  # pixels of line height in the reduced copy
_MOST_ENLARGED = 1.5
_LONGEST_STRIP = 120  # times its height; the recogniser's memory grows with the square of this
_LEAST_SCORE = 0.5
_SURE_SCORE = 0.85
# The process runs at low priority, so the chat still gets a core when it wants one.
_CORES = min(4, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)

Quad = NDArray[np.float32]
"""Four corners, clockwise from the top left."""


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
        quads = [quad + np.array([0, tile.top], np.float32) for quad in _find(tile.of(image))]
        # A line that starts in the shared rows and runs into the cut is whole in the next tile.
        quads = [
            quad
            for quad in quads
            if (quad[:, 1].min() < tile.bottom - tile.shared_below * 0.75)
            and not (tile.shared_above and any(_is_mostly_in(quad, other) for other in above))
        ]
        with ThreadPoolExecutor(_CORES) as pool:
            texts = pool.map(partial(_recognise, _engine("rec"), image), quads)
            for quad, text in zip(quads, texts, strict=True):
                if text:
                    phrases.append(Phrase(text, *quad.min(axis=0).tolist(), *quad.max(axis=0).tolist()))
                progress()
        above = quads
        progress()
    return _in_rows(phrases)


def text_of(rows: list[list[Phrase]]) -> str:
    return "\n".join(" ".join(phrase.text for phrase in row) for row in rows)


@cache
def _engine(step: Literal["det", "rec"]) -> Any:
    """One that finds lines, on every core, or one that reads them: a line is too small to share out."""
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.use_det": step == "det",
            "Global.use_cls": False,
            "Global.use_rec": step == "rec",
            "EngineConfig.onnxruntime.intra_op_num_threads": _CORES if step == "det" else 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "Det.limit_side_len": 32,
            # The default pads every short phrase to 320 pixels, and spends most of its time on the padding.
            "Rec.rec_img_shape": [3, 48, 48],
        }
    )


def _find(tile: Image.Image) -> list[Quad]:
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
    closer = _find_in_bands(tile, min(1, math.sqrt(_CLOSER_PIXELS / pixels)), math.ceil(tallest / 2))
    return large + [quad for quad in closer if not any(_is_mostly_in(quad, other) for other in large)]


def _find_in_bands(tile: Image.Image, scale: float, margin: int) -> list[Quad]:
    """All at once would take a gigabyte. A line belongs to the band that holds its middle."""
    step = max(margin, int(_FINDING_PIXELS / (tile.width * scale**2)) - 2 * margin)
    step = math.ceil(tile.height / math.ceil(tile.height / step))
    quads: list[Quad] = []
    for start in range(0, tile.height, step):
        band = Tile(max(0, start - margin), min(tile.height, start + step + margin))
        found = [quad + np.array([0, band.top], np.float32) for quad in _find_at(band.of(tile), scale)]
        # Two bands may place one line a pixel apart, so each also takes what lies just past its end.
        own = [quad for quad in found if start <= quad[:, 1].mean() < start + step + margin / 4]
        quads += [quad for quad in own if not any(_is_mostly_in(quad, other) for other in quads)]
    return quads


def _find_at(tile: Image.Image, scale: float) -> list[Quad]:
    small = scaled(tile, scale)
    # The detector would stretch any other size to a multiple of 32.
    margins = ((0, -small.height % 32), (0, -small.width % 32), (0, 0))
    pixels = np.pad(_bgr(small), margins, mode="edge")
    boxes = getattr(_engine("det")(pixels), "boxes", None)
    back = np.array([tile.width / small.width, tile.height / small.height])
    return [] if boxes is None else [(box * back).astype(np.float32) for box in boxes]


def _recognise(engine: Any, image: Image.Image, quad: Quad) -> str:
    size = (max(1, round(math.dist(quad[0], quad[1]))), max(1, round(math.dist(quad[0], quad[3]))))
    corners = quad[[0, 3, 2, 1]].ravel().tolist()
    strip = image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    if strip.height >= 1.5 * strip.width:
        strip = strip.rotate(90, expand=True)
    step = _LONGEST_STRIP * strip.height
    lefts = range(0, strip.width, step)
    pieces = (strip.crop((left, 0, min(left + step, strip.width), strip.height)) for left in lefts)
    return "".join(_read_either_way_up(engine, piece) for piece in pieces)


def _read_either_way_up(engine: Any, strip: Image.Image) -> str:
    score, text = _spell(engine, strip)
    if score < _SURE_SCORE and strip.width > 2 * strip.height:
        score, text = max((score, text), _spell(engine, strip.rotate(180)))
    return text if score >= _LEAST_SCORE else ""


def _spell(engine: Any, strip: Image.Image) -> tuple[float, str]:
    result = engine(_bgr(strip))
    return (float(result.scores[0]), result.txts[0].strip()) if result.txts else (0.0, "")


def _bgr(image: Image.Image) -> NDArray[np.uint8]:
    return np.ascontiguousarray(np.asarray(image)[:, :, ::-1])


def _is_mostly_in(quad: Quad, other: Quad) -> bool:
    shared = np.minimum(quad.max(axis=0), other.max(axis=0)) - np.maximum(quad.min(axis=0), other.min(axis=0))
    return bool(shared.clip(0).prod() > 0.5 * np.ptp(quad, axis=0).prod())


def _in_rows(phrases: list[Phrase]) -> list[list[Phrase]]:
    rows: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda each: each.top + each.bottom):
        first = rows[-1][0] if rows else None
        if first and phrase.top + phrase.bottom - first.top - first.bottom < min(first.height, phrase.height):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda each: each.left) for row in rows]
