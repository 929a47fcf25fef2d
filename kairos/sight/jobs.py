"""What the child process does for sight. Each request names its job and the model's folder."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from kairos.errors import is_disk_full
from kairos.reading.decoding import upright
from kairos.sight import phrases
from kairos.sight.towers import SIDE, Towers
from kairos.sight.vectors import Vector, VectorIndex, packed, unpacked

_TALLEST = 3
"""Times its width. Of a longer screenshot, the top is looked at: the whole would be squeezed to stripes."""
_MOST_MATCHES = 2000

_towers = cache(Towers)
_index = cache(VectorIndex)
_phrases = cache(phrases.load)


def answer(request: dict[str, Any], progress: Callable[[], None]) -> dict[str, Any]:
    folder = Path(request["folder"])
    try:
        match request["sight"]:
            case "build":
                from kairos.sight.building import build

                build(request["file"], Path(request["published"]), folder, progress)
            case "phrases":
                _make_phrases(folder, progress)
            case "picture":
                return _with_vector(_of_picture(folder, Path(request["path"])))
            case "text":
                return _with_vector(_towers(folder).of_text(request["text"]))
            case "search":
                _make_phrases(folder, progress)
                return _matches(request, _towers(folder).of_text(request["text"]) - _phrases(folder).vague)
            case "like":
                return _matches(request, unpacked(bytes.fromhex(request["vector"])))
    except OSError as error:
        if not is_disk_full(error):
            raise
        return {"errno": error.errno}
    return {"done": True}


def _make_phrases(folder: Path, progress: Callable[[], None]) -> None:
    if phrases.is_made(folder):
        return
    towers = Towers(folder)  # Not kept, since a search needs only one of them.

    def vector_of(phrase: str) -> Vector:
        progress()
        return towers.of_text(phrase)

    phrases.make(folder, vector_of, np.mean([towers.of_picture(each) for each in _blank_pictures()], axis=0))


def _blank_pictures() -> list[Image.Image]:
    """Plain ones, and noise from coarse to fine."""
    random, size = np.random.default_rng(0), (SIDE, SIDE)
    noises = [random.integers(0, 256, (side, side, 3), np.uint8) for side in (4, 16, SIDE)]
    plain = [Image.new("RGB", size, colour) for colour in ("white", "grey", "black")]
    return plain + [Image.fromarray(each).resize(size, Image.Resampling.BICUBIC) for each in noises]


def _of_picture(folder: Path, path: Path) -> Vector:
    image = upright(path, 2 * SIDE)
    if image.height > _TALLEST * image.width:
        image = image.crop((0, 0, image.width, _TALLEST * image.width))
    return _towers(folder).of_picture(image)


def _with_vector(vector: Vector) -> dict[str, Any]:
    return {"vector": packed(vector[None]).hex()}


def _matches(request: dict[str, Any], wanted: Vector) -> dict[str, Any]:
    return {"matches": _index(Path(request["database"])).nearest(wanted, request["least"], _MOST_MATCHES)}
