"""Finds the fonts whose text is not what they draw, by reading a few words of each with OCR."""

import ctypes
from collections import defaultdict
from collections.abc import Callable
from enum import Enum, auto
from itertools import groupby
from typing import Any

from pypdfium2 import raw

from kairos.archive.reading.pdf_drawing import Drawing
from kairos.archive.reading.pdf_text import Line, address, around, text_of
from kairos.db.fulltext import fold

_MOST_FONTS = 8
_SHORTEST_SAMPLE, _LONGEST_SAMPLE = 3, 16
_SAMPLE_HEIGHT = 32  # pixels
_LEAST_AGREEMENT = 0.6


class Verdict(Enum):
    RIGHT = auto()
    DOUBTFUL = auto()
    """OCR disagrees, but it may be wrong itself, as with a script that it does not know."""
    WRONG = auto()


def judge_fonts(
    drawing: Drawing, lines: list[Line], known_right: set[bytes], progress: Callable[[], None]
) -> dict[int, Verdict]:
    """By text object, for those that were judged. `known_right` holds the names from earlier pages."""
    fonts = {key: raw.FPDFTextObj_GetFont(each) for key, each in drawing.texts.items()}
    font_of = {key: address(font) for key, font in fonts.items()}
    runs: dict[int, list[Line]] = defaultdict(list)
    for line in lines:
        for font, run in groupby((c for c in line if c.drawn_by in fonts), lambda c: font_of[c.drawn_by]):
            runs[font].append(list(run))
    verdicts: dict[int, Verdict] = {}
    for font in sorted(runs, key=lambda each: -sum(map(len, runs[each]))):
        sample = max((run[:_LONGEST_SAMPLE] for run in runs[font]), key=_variety)
        handle = fonts[sample[0].drawn_by]
        name, is_unmapped = _name(handle), any(each.is_unmapped for each in sample)
        # A font that is not embedded is drawn from the very characters that it names.
        is_trusted = not is_unmapped and (name in known_right or not raw.FPDFFont_GetIsEmbedded(handle))
        if is_trusted or sum(map(len, runs[font])) < _SHORTEST_SAMPLE or len(verdicts) == _MOST_FONTS:
            continue
        if is_unmapped and len({each.text for run in runs[font] for each in run}) < _SHORTEST_SAMPLE:
            continue  # Bullets.
        verdicts[font] = _judge(drawing, sample, progress)
        if name and verdicts[font] is Verdict.RIGHT:
            known_right.add(name)
    return {key: verdicts[font] for key, font in font_of.items() if font in verdicts}


def _judge(drawing: Drawing, sample: Line, progress: Callable[[], None]) -> Verdict:
    from kairos.archive.reading import ocr

    left, bottom, right, top = box = around(each.box for each in sample)
    picture = drawing.picture_of(box, _SAMPLE_HEIGHT / max(4, min(right - left, top - bottom)))
    seen = set(fold(ocr.text_of(ocr.read_rows(picture, progress))))
    stated = set(fold(text_of(sample)))
    letters = {each for each in stated if each.isalnum()}
    # Junk is often mostly punctuation, where the page shows letters.
    letters = letters if 2 * len(letters) >= len(stated) or not any(map(str.isalnum, seen)) else stated
    if 2 * sum(each.is_unmapped for each in sample) > len(sample):
        return Verdict.RIGHT if letters and len(stated & seen) >= 0.8 * len(stated) else Verdict.WRONG
    if len(letters & seen) >= _LEAST_AGREEMENT * len(letters):
        return Verdict.RIGHT
    is_known_script = all(each <= "\xff" or "\u3000" <= each <= "\u9fff" for each in stated)
    is_contradicted = len(seen) >= _SHORTEST_SAMPLE and 4 * len(letters & seen) < len(letters)
    return Verdict.WRONG if is_known_script and is_contradicted else Verdict.DOUBTFUL


def _variety(run: Line) -> int:
    return len({each.text for each in run})


def _name(font: Any) -> bytes:
    """With the size of its data, since two subsets of a font may share a name."""
    name, size = ctypes.create_string_buffer(256), ctypes.c_size_t()
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    raw.FPDFFont_GetFontData(font, None, 0, size)
    return name.value and name.value + b" %d" % size.value
