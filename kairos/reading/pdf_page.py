"""What a person sees on a PDF's page: the text that can be trusted, and OCR of all that is drawn besides."""

import hashlib
import time
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from typing import Any

from PIL import Image
from pypdfium2 import PdfDocument, raw

from kairos.errors import Refusal
from kairos.reading import formats
from kairos.reading.blanks import without_blanks
from kairos.reading.codes import read_codes
from kairos.reading.content import Content, of_text
from kairos.reading.pdf_drawing import Drawing
from kairos.reading.pdf_fonts import Verdict, judge_fonts
from kairos.reading.pdf_text import Character, Line, annotations_in, around, lines_in, text_of
from kairos.reading.tiles import cut
from kairos.text.folding import fold

MOST_FRUITLESS_SECONDS = 5.0
"""A very tall page is read in parts, and given up after this much CPU time without a line of text.
Only its own thread counts, since other files are read while it is paused."""
_PART_HEIGHT = 3200
_LEAST_AGREEMENT = 0.5


class Document:
    """With what need not be worked out again for each page."""

    def __init__(self, data: bytes) -> None:
        self.pages = PdfDocument(data)
        self.pages.init_forms()
        self.right_fonts: set[bytes] = set()
        self.texts: dict[bytes, str] = {}
        """What OCR read, by the picture's checksum: a letterhead is on every page."""

    def close(self) -> None:
        self.pages.close()

    def read(self, number: int, progress: Callable[[], None]) -> Content:
        with closing(self.pages[number]) as page:
            annotations = [line for each in annotations_in(page) for line in each.splitlines()]
            if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
                return _read(page, number, annotations, self, progress)
        with closing(self.pages[number]) as page:  # Stamps and filled-in fields are now part of it.
            return _read(page, number, annotations, self, progress)


def _read(
    page: Any, number: int, annotations: list[str], document: Document, progress: Callable[[], None]
) -> Content:
    drawing = Drawing(page)
    lines = lines_in(page)
    # Rendering decodes each picture whole, however small the copy is.
    if any(each.pixels > formats.MAX_PIXELS for each in drawing.pictures):
        cause = f"PDF 里的图太大（上限 {formats.MAX_PIXELS / 1e8:g} 亿像素）。降低分辨率再导出，才能搜到。"
        if not lines:
            raise Refusal(cause)
        return of_text("\n".join(_extended(list(map(text_of, lines)), annotations)), problem=cause)

    hidden = [line for line in lines if drawing.is_invisible(line)]
    shown = [line for line in lines if not drawing.is_invisible(line)]
    verdicts = judge_fonts(drawing, shown, document.right_fonts, progress)
    doubtful = [c for line in shown if _is_doubtful(line, verdicts) for c in line if c.drawn_by]
    typed = [text_of(c for c in line if not _is_junk(c, verdicts)) for line in shown]
    unread = [*drawing.untyped(), *(each.box for each in doubtful)]
    codes = read_codes(drawing.picture_of()) if number == 0 or unread or not shown else ()

    seen, problem = "", ""
    if unread or not shown:
        drawing.hide_text(besides={each.drawn_by for each in doubtful})
        picture = without_blanks(drawing.picture_of(around(unread) if shown else None))
        seen, share = _recognised(picture, document, progress)
        if share < 1:
            problem = f"第 {number + 1} 页太长，只读了前 {share:.0%}。分成几页再发，才能都搜到。"
        elif not seen and Verdict.WRONG in verdicts.values():
            problem = f"第 {number + 1} 页有些字的字体不全，没读出来。可以截图发我。"
    text = _extended(typed, seen.splitlines())
    text = _extended(text, annotations + _if_plausible(list(map(text_of, hidden)), seen))
    return Content("\n".join(text), codes, {}, problem=problem)


def _is_junk(character: Character, verdicts: dict[int, Verdict]) -> bool:
    verdict = verdicts.get(character.drawn_by)
    is_good_guess = verdict is Verdict.RIGHT and " " < character.text <= "~"
    return verdict is Verdict.WRONG or (character.is_unmapped and not is_good_guess)


def _is_doubtful(line: Line, verdicts: dict[int, Verdict]) -> bool:
    """One unmapped character in front of others is a bullet."""
    drawn = [each for each in line if each.drawn_by]
    is_misjudged = any(verdicts.get(each.drawn_by, Verdict.RIGHT) is not Verdict.RIGHT for each in drawn)
    return is_misjudged or any(_is_junk(each, verdicts) for each in drawn[1:] or drawn)


def _recognised(picture: Image.Image, document: Document, progress: Callable[[], None]) -> tuple[str, float]:
    """Its text, and the share of its height that was read."""
    from kairos.reading.ocr import lines as ocr

    checksum = hashlib.sha256(picture.tobytes()).digest()
    if checksum in document.texts:
        return document.texts[checksum], 1
    deadline = time.thread_time() + MOST_FRUITLESS_SECONDS
    lines: list[str] = []
    for part in cut(picture, _PART_HEIGHT):
        if part.top and time.thread_time() > deadline:
            return "\n".join(lines), part.top / picture.height
        new = ocr.read_text(part.of(picture), progress).splitlines()
        lines = _extended(lines, new) if part.shared_above else lines + new
        if new:
            deadline = time.thread_time() + MOST_FRUITLESS_SECONDS
    document.texts[checksum] = "\n".join(lines)
    return document.texts[checksum], 1


def _if_plausible(hidden: list[str], seen: str) -> list[str]:
    """A scanner's own invisible text may be better than Kairos's OCR, or may have nothing to do with it."""
    stated, shown = set(pairwise(_bare("".join(hidden)))), set(pairwise(_bare(seen)))
    return hidden if not shown or len(stated & shown) >= _LEAST_AGREEMENT * len(stated) else []


def _extended(lines: list[str], more: list[str]) -> list[str]:
    """With those of `more` that it does not hold yet."""
    held = _bare("".join(lines))
    return [*filter(None, lines), *(line for line in more if _bare(line) not in held)]


def _bare(text: str) -> str:
    return "".join(fold(text).split())
