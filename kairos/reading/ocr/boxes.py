"""The boxes of lines, from the finder's chance that each pixel lies in the core of one.

RapidOCR has this step too, but importing it takes longer than reading a screenshot.
"""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Quad = NDArray[np.float32]
"""Four corners, clockwise from the top left."""

_LEAST_CHANCE = 0.3
_LEAST_MEAN_CHANCE = 0.5
_THINNEST = 3  # pixels
_GROWTH = 1.6
_MOST_BOXES = 1000


def boxes_in(chances: NDArray[np.float32]) -> Iterator[Quad]:
    cores = cv2.dilate((chances > _LEAST_CHANCE).astype(np.uint8), np.ones((2, 2), np.uint8))
    outlines, _ = cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    last = np.array(chances.shape[::-1]) - 1
    for outline in outlines[:_MOST_BOXES]:
        middle, (width, height), angle = core = cv2.minAreaRect(outline)
        if min(width, height) >= _THINNEST and _mean(chances, cv2.boxPoints(core)) >= _LEAST_MEAN_CHANCE:
            # The network was trained on boxes that were shrunk by their area over their perimeter.
            more = _GROWTH * width * height / (width + height)
            corners = cv2.boxPoints((middle, (width + more, height + more), angle))
            quad = _clockwise(corners.round().clip(0, last))
            if np.linalg.norm(quad[[1, 3]] - quad[0], axis=1).min() > _THINNEST:
                yield quad


def _mean(chances: NDArray[np.float32], corners: NDArray[Any]) -> float:
    left, top = np.floor(corners.min(axis=0)).clip(0).astype(int)
    right, bottom = np.ceil(corners.max(axis=0)).astype(int)
    around = chances[top : bottom + 1, left : right + 1]
    inside = np.zeros(around.shape, np.uint8)
    cv2.fillConvexPoly(inside, (corners - (left, top)).astype(np.int32), (1,))
    return float(cv2.mean(around, inside)[0])


def _clockwise(corners: NDArray[Any]) -> Quad:
    across = sorted(corners.tolist())
    (top_left, bottom_left), (top_right, bottom_right) = (
        sorted(side, key=lambda corner: corner[1]) for side in (across[:2], across[2:])
    )
    return np.array([top_left, top_right, bottom_right, bottom_left], np.float32)
