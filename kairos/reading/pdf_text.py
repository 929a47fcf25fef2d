"""The text that a PDF's page states: its text layer, its form fields and its comments."""

import ctypes
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

from kairos.reading.glyphs import as_typed

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's points."""

_SAME_PLACE = 0.3  # of a character's size
_CELL = 8  # points


@dataclass(frozen=True)
class Character:
    text: str
    box: Box = (0, 0, 0, 0)
    drawn_by: int = 0
    """The address of its text object. 0 for a blank."""
    is_unmapped: bool = False
    """Its font does not say which character it is, so `text` is a guess at best."""


Line = list[Character]


def address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


def lines_in(page: Any) -> list[Line]:
    """Without what lies off the page, and with overprinted characters once."""
    left, bottom, right, top = page.get_bbox()
    lines: list[Line] = [[]]
    printed: dict[tuple[str, int, int], list[Character]] = defaultdict(list)
    for each in _characters(page):
        if each.text in ("\r", "\n"):
            lines.append([])
        elif not each.drawn_by:
            lines[-1].append(each)
        elif each.box[0] <= right and each.box[2] >= left and each.box[1] <= top and each.box[3] >= bottom:
            x, y = int(each.box[0] // _CELL), int(each.box[1] // _CELL)
            cells = ((each.text, x + across, y + up) for across in (-1, 0, 1) for up in (-1, 0, 1))
            nearby = (other for cell in cells for other in printed.get(cell, ()))
            if not any(_overprints(each, other) for other in nearby):
                printed[each.text, x, y].append(each)
                lines[-1].append(each)
    return [line for line in lines if any(each.drawn_by for each in line)]


def text_of(characters: Iterable[Character]) -> str:
    units = "".join(each.text for each in characters).encode("utf-16", "surrogatepass")
    return as_typed(units.decode("utf-16", "ignore")).strip()


def around(boxes: Iterable[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def annotations_in(page: Any) -> Iterator[str]:
    """What was filled into its form, and written in its comments."""
    form = page.formenv
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if is_hidden or subtype in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            pass
        elif subtype != raw.FPDF_ANNOT_WIDGET:
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif not form:
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        elif _shows_its_value(form, annotation):
            yield _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        raw.FPDFPage_CloseAnnot(annotation)


def _shows_its_value(form: Any, field: Any) -> bool:
    kinds = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
    is_password = raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    return raw.FPDFAnnot_GetFormFieldType(form, field) in kinds and not is_password


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return as_typed(buffer.raw.decode("utf-16-le", "ignore").rstrip("\0"))


def _characters(page: Any) -> Iterator[Character]:
    # PDFium puts text in order as the page is shown, and reverses what is shown sideways.
    shown = page.get_rotation()
    page.set_rotation(_upright_rotation(page))
    layer = page.get_textpage()
    page.set_rotation(shown)
    box = raw.FS_RECTF()
    for index in range(layer.count_chars()):
        text = chr(min(raw.FPDFText_GetUnicode(layer, index), 0x10FFFF))
        is_unmapped = raw.FPDFText_HasUnicodeMapError(layer, index) == 1
        if raw.FPDFText_IsHyphen(layer, index) == 1:
            continue  # It breaks a word at a line's end.
        if text == " " or (text.isspace() and not is_unmapped):
            yield Character(text)
            continue
        raw.FPDFText_GetLooseCharBox(layer, index, box)
        yield Character(
            "\ufffd" if text.isspace() else text,
            (box.left, box.bottom, box.right, box.top),
            address(raw.FPDFText_GetTextObject(layer, index)),
            is_unmapped or text == "\ufffd" or unicodedata.category(text) in ("Co", "Cc"),
        )


def _upright_rotation(page: Any) -> int:
    """The rotation under which most of its text is upright."""
    rotations: Counter[int] = Counter()
    for drawn in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        matrix = drawn.get_matrix()
        while drawn := drawn.container:
            matrix = matrix.multiply(drawn.get_matrix())
        rotations[round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4 * 90] += 1
    return max(rotations, key=rotations.__getitem__, default=0)


def _overprints(later: Character, earlier: Character) -> bool:
    """Bold and shadows are faked by printing twice. The two f's of a ligature share one glyph."""
    if (later.drawn_by, later.box) == (earlier.drawn_by, earlier.box):
        return False
    left, bottom, right, top = later.box
    distance = max(abs(left - earlier.box[0]), abs(bottom - earlier.box[1]))
    return distance < _SAME_PLACE * min(right - left, top - bottom)
