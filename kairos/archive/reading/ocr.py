"""Text in an image. Lines are found on a reduced copy of each tile, and read from the original."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kairos.archive.reading.decoding import scaled
from kairos.archive.reading.tiles import cut

_FINDING_PIXELS = 700_000
_MOST_ENLARGED = 1.5
_LEAST_SCORE = 0.5
_SURE_SCORE = 0.85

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
        for quad in quads:
            if text := _recognise(image, quad):
                phrases.append(Phrase(text, *quad.min(axis=0).tolist(), *quad.max(axis=0).tolist()))
            progress()
        above = quads
        progress()
    return _in_rows(phrases)


def text_of(rows: list[list[Phrase]]) -> str:
    return "\n".join(" ".join(phrase.text for phrase in row) for row in rows)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            # One core stays free for the chat.
            "EngineConfig.onnxruntime.intra_op_num_threads": max(1, min(4, (os.cpu_count() or 1) - 1)),
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "Det.limit_side_len": 32,
            # The default pads every short phrase to 320 pixels, and spends most of its time on the padding.
            "Rec.rec_img_shape": [3, 48, 48],
        }
    )


def _find(tile: Image.Image) -> list[Quad]:
    small = scaled(tile, min(_MOST_ENLARGED, math.sqrt(_FINDING_PIXELS / (tile.width * tile.height))))
    # The detector would stretch any other size to a multiple of 32.
    margins = ((0, -small.height % 32), (0, -small.width % 32), (0, 0))
    pixels = np.pad(_bgr(small), margins, mode="edge")
    boxes = getattr(_engine()(pixels, use_det=True, use_cls=False, use_rec=False), "boxes", None)
    back = np.array([tile.width / small.width, tile.height / small.height])
    return [] if boxes is None else [(box * back).astype(np.float32) for box in boxes]


def _recognise(image: Image.Image, quad: Quad) -> str:
    size = (max(1, round(math.dist(quad[0], quad[1]))), max(1, round(math.dist(quad[0], quad[3]))))
    corners = quad[[0, 3, 2, 1]].ravel().tolist()
    strip = image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    if strip.height >= 1.5 * strip.width:
        strip = strip.rotate(90, expand=True)
    score, text = _spell(strip)
    if score < _SURE_SCORE and strip.width > 2 * strip.height:
        score, text = max((score, text), _spell(strip.rotate(180)))
    return text if score >= _LEAST_SCORE else ""


def _spell(strip: Image.Image) -> tuple[float, str]:
    result = _engine()(_bgr(strip), use_det=False, use_cls=False, use_rec=True)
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
