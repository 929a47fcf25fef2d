"""What a PDF's page draws, and pictures of any part of it."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any

from PIL import Image
from pypdfium2 import raw

from kairos.reading.pdf_text import Box, Line, address

_SHORT_SIDE = 1600
_WIDEST = 6000
_TALLEST = 30_000
_MOST_PIXELS = 16_000_000
_MARGIN = 3  # points
_SMALLEST_PICTURE = 12  # points, along its longer side
_FEWEST_SEGMENTS = 8  # in a glyph's outline; a box has five
_FEWEST_OUTLINED = 60  # segments on a page, or two or three characters


@dataclass(frozen=True)
class Picture:
    box: Box
    pixels: int


class Drawing:
    def __init__(self, page: Any) -> None:
        self._page = page
        self.texts: dict[int, Any] = {}
        """The text objects, by address."""
        self.pictures: list[Picture] = []
        self.outlines: list[Box] = []
        """Shapes that may be lettering."""
        segments = 0
        for each in page.get_objects():
            if each.type == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[address(each.raw)] = each
            elif each.type == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(Picture(_on_page(each), math.prod(each.get_px_size())))
            elif (count := raw.FPDFPath_CountSegments(each)) >= _FEWEST_SEGMENTS:
                self.outlines.append(_on_page(each))
                segments += count
        if segments < _FEWEST_OUTLINED:
            self.outlines = []

    def untyped(self) -> list[Box]:
        """Where there may be words that are not text. Some programs draw each glyph as a tiny picture."""
        boxes = [each.box for each in self.pictures]
        large = [box for box in boxes if max(box[2] - box[0], box[3] - box[1]) >= _SMALLEST_PICTURE]
        return (boxes if len(boxes) - len(large) >= 4 else large) + self.outlines

    def is_invisible(self, line: Line) -> bool:
        keys = {each.drawn_by for each in line} & self.texts.keys()
        modes = {raw.FPDFTextObj_GetTextRenderMode(self.texts[key]) for key in keys}
        return modes == {raw.FPDF_TEXTRENDERMODE_INVISIBLE}

    def hide_text(self, besides: set[int]) -> None:
        for key, each in self.texts.items():
            raw.FPDFPageObj_SetIsActive(each, key in besides)

    def picture_of(self, box: Box | None = None, scale: float | None = None) -> Image.Image:
        """A part of the page, turned as a viewer shows it. `scale` is in pixels to a point."""
        width, height = self._page.get_size()
        left, top, right, bottom = self._as_shown(box) if box else (0, 0, width, height)
        # A page may claim any size, and memory grows with the pixels.
        across, down = max(right - left, 1), max(bottom - top, 1)
        scale = min(
            scale or _SHORT_SIDE / min(width, height),
            _WIDEST / across,
            _TALLEST / down,
            math.sqrt(_MOST_PIXELS / (across * down)),
        )
        size = (math.ceil(across * scale), math.ceil(down * scale))
        bitmap = raw.FPDFBitmap_Create(*size, 0)
        if not bitmap:
            raise MemoryError
        try:
            raw.FPDFBitmap_FillRect(bitmap, 0, 0, *size, 0xFFFFFFFF)
            whole = (-left * scale, -top * scale, width * scale, height * scale)
            raw.FPDF_RenderPageBitmap(bitmap, self._page, *map(round, whole), 0, raw.FPDF_ANNOT)
            data = ctypes.string_at(raw.FPDFBitmap_GetBuffer(bitmap), 4 * size[0] * size[1])
        finally:
            raw.FPDFBitmap_Destroy(bitmap)
        return Image.frombytes("RGB", size, data, "raw", "BGRX")

    def _as_shown(self, box: Box) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, in points from the top left corner of the turned page."""
        page_left, page_bottom, page_right, page_top = self._page.get_bbox()
        gaps = [box[0] - page_left, page_top - box[3], page_right - box[2], box[1] - page_bottom]
        turns = self._page.get_rotation() // 90
        left, top, right, bottom = (max(0, gaps[(side - turns) % 4] - _MARGIN) for side in range(4))
        width, height = self._page.get_size()
        return min(left, width), min(top, height), width - right, height - bottom


def _on_page(drawn: Any) -> Box:
    box: Box = drawn.get_bounds()
    while drawn := drawn.container:
        box = drawn.get_matrix().on_rect(*box)
    return box
