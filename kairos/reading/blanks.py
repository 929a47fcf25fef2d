"""Makes narrow the wide bands of a picture in which nothing changes, since OCR's time grows with the area."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def without_blanks(image: Image.Image) -> Image.Image:
    for axis in (0, 1):
        grey = np.moveaxis(np.asarray(image.convert("L")), axis, 0)
        image = Image.fromarray(np.asarray(image).take(rows_to_keep(grey, noise=24, gap=48), axis))
    return image


def rows_to_keep(pixels: NDArray[Any], noise: int, gap: int) -> NDArray[Any]:
    """Their numbers. `gap` rows are kept of a band in which nothing changes by more than `noise`."""
    rows = pixels.reshape(len(pixels), -1)
    changes = (np.maximum(rows[1:], rows[:-1]) - np.minimum(rows[1:], rows[:-1])).max(axis=1, initial=0)
    is_busy = np.append(True, changes > noise)
    return np.flatnonzero(np.convolve(is_busy, np.ones(gap + 1))[gap // 2 : gap // 2 + len(is_busy)])
