"""PDFs: their own text, and OCR where a page is a scan."""

import math
import re
import threading
from pathlib import Path
from typing import Any

from kairos.archive.kinds.file_kind import FileKind, Progress
from kairos.archive.reading import formats
from kairos.archive.reading.content import Content
from kairos.errors import Refusal

_FEWEST_CHARACTERS = 50  # A scanner's stamp or a page number is not the page's text.
_WORTH_READING = 0.3  # of the page, for a picture beside text
_SHORT_SIDE = 1600
_WIDEST = 6000
_TALLEST = 30_000
_MOST_PIXELS = 16_000_000
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_pdfium_is_not_thread_safe = threading.Lock()


def _recognise(data: bytes, suffix: str) -> str | None:
    if not _START.match(data):
        return None
    _check_pages(data)
    return ".pdf"


def _check_pages(data: bytes) -> None:
    import pypdfium2

    try:
        with _pdfium_is_not_thread_safe, pypdfium2.PdfDocument(data) as document:
            pages = len(document)
    except pypdfium2.PdfiumError:
        return  # One with a password is still worth keeping. Reading it says why it has no text.
    if pages > formats.MAX_PAGES:
        raise Refusal(f"PDF 页数太多（{pages} 页，上限 {formats.MAX_PAGES} 页），请拆开再发。")


def read_pdf(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(path) as document:
            return _pdf_page(document[page], page == 0, progress), min(len(document), formats.MAX_PAGES)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Refusal("PDF 有密码。去掉密码再发，才能搜到里面的字。") from error
        raise Refusal("PDF 损坏，打不开。请重新导出再发。") from error


def _pdf_page(page: Any, is_first: bool, progress: Progress) -> Content:
    import pypdfium2

    from kairos.archive.reading import ocr
    from kairos.archive.reading.codes import read_codes

    lines = page.get_textpage().get_text_bounded().strip().splitlines()
    typed = "".join("".join(lines).split())
    width, height = page.get_size()
    pictures = list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    bounds = [each.get_bounds() for each in pictures]
    pictured = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) / (width * height)
    is_scan = not typed or (
        pictured > 0 and len(typed) < _FEWEST_CHARACTERS * (10 if pictured > _WORTH_READING else 1)
    )
    # Rendering decodes each picture whole, however small the copy is.
    is_too_large = any(math.prod(each.get_px_size()) > formats.MAX_PIXELS for each in pictures)
    if is_scan and is_too_large:
        raise Refusal(
            f"PDF 里的图太大（上限 {formats.MAX_PIXELS / 1e8:g} 亿像素）。降低分辨率再导出，才能搜到。"
        )
    if is_too_large or not (is_scan or is_first):
        return Content("\n".join(lines), (), {})
    image = page.render(scale=_scale(width, height)).to_pil().convert("RGB")
    if is_scan:
        seen = ocr.text_of(ocr.read_rows(image, progress)).splitlines()
        lines += [line for line in seen if "".join(line.split()) not in typed]
    return Content("\n".join(lines), read_codes(image), {})


def _scale(width: float, height: float) -> float:
    """Pixels to a point. A page may claim any size, and memory grows with the pixels."""
    by_area = math.sqrt(_MOST_PIXELS / (width * height))
    return min(_SHORT_SIDE / min(width, height), _WIDEST / width, _TALLEST / height, by_area)


PDF = FileKind("pdf", "PDF", _recognise, read_pdf)
