"""Finds the fonts whose text is not what they draw, by reading a few words of each with OCR."""

import ctypes
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import Any

from pypdfium2 import raw

from kairos.reading.pdf_drawing import Drawing
from kairos.reading.pdf_text import Line, around, text_of
from kairos.text.folding import fold

_MOST_FONTS = 8
_SHORTEST_SAMPLE, _LONGEST_SAMPLE = 3, 16
_SAMPLE_HEIGHT = 32  # pixels
_LEAST_AGREEMENT = 0.6


class Verdict(Enum):
    RIGHT = auto()
    DOUBTFUL = auto()
    """OCR disagrees, but it may be wrong itself, as with a script that it does not know."""
    WRONG = auto()


@dataclass(frozen=True)
class _Font:
    name: bytes
    is_embedded: bool
    is_unmapped: bool


def judge_fonts(
    drawing: Drawing, lines: list[Line], known_right: set[bytes], progress: Callable[[], None]
) -> dict[int, Verdict]:
    """By text object, for those that were judged. `known_right` holds the names from earlier pages."""
    font_of = _fonts(drawing, lines)
    samples: dict[_Font, list[Line]] = defaultdict(list)
    for line in lines:
        drawn = (each for each in line if each.drawn_by in font_of)
        for font, run in groupby(drawn, lambda each: font_of[each.drawn_by]):
            sample = list(run)[:_LONGEST_SAMPLE]
            # A font that is not embedded is drawn from the very characters that it names.
            is_trusted = font.name in known_right or not font.is_embedded
            # OCR is unsure of a lone character, and a row of bullets says nothing.
            if _variety(sample) >= _SHORTEST_SAMPLE and (font.is_unmapped or not is_trusted):
                samples[font].append(sample)
    verdicts: dict[_Font, Verdict] = {}
    for font in sorted(samples, key=lambda each: -len(samples[each]))[:_MOST_FONTS]:
        best, *others = sorted(samples[font], key=_variety, reverse=True)
        verdicts[font] = _judge(drawing, best, progress)
        if others and verdicts[font] is Verdict.DOUBTFUL:
            verdicts[font] = _judge(drawing, others[-1], progress)
        if font.name and verdicts[font] is Verdict.RIGHT:
            known_right.add(font.name)
    return {key: verdicts[font] for key, font in font_of.items() if font in verdicts}


def _fonts(drawing: Drawing, lines: list[Line]) -> dict[int, _Font]:
    """By text object. Nameless fonts count as one: a browser prints a Chinese font as hundreds of them."""
    characters: dict[int, Line] = defaultdict(list)
    for line in lines:
        for each in line:
            characters[each.drawn_by].append(each)
    fonts = {}
    for key in characters.keys() & drawing.texts.keys():
        handle = raw.FPDFTextObj_GetFont(drawing.texts[key])
        is_embedded = bool(raw.FPDFFont_GetIsEmbedded(handle))
        fonts[key] = _Font(_name(handle), is_embedded, _is_mostly_unmapped(characters[key]))
    return fonts


def _is_mostly_unmapped(characters: Line) -> bool:
    return 2 * sum(each.is_unmapped for each in characters) > len(characters)


def _judge(drawing: Drawing, sample: Line, progress: Callable[[], None]) -> Verdict:
    from kairos.reading.ocr import lines as ocr

    left, bottom, right, top = box = around(each.box for each in sample)
    picture = drawing.picture_of(box, _SAMPLE_HEIGHT / max(4, min(right - left, top - bottom)))
    seen = set(fold(ocr.read_text(picture, progress)))
    stated = set(fold(text_of(sample)))
    letters = {each for each in stated if each.isalnum()}
    # Junk is often mostly punctuation, where the page shows letters.
    letters = letters if 2 * len(letters) >= len(stated) or not any(map(str.isalnum, seen)) else stated
    if _is_mostly_unmapped(sample):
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
