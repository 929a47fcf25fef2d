"""One page of an image or a PDF: its text, its codes and its looks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pypdfium2
import zxingcpp
from PIL import ExifTags, Image

from kairos.archive.reading import ocr, signals
from kairos.archive.reading.decoding import scaled, upright
from kairos.archive.reading.formats import MAX_PAGES, open_image
from kairos.archive.reading.reader import Reading
from kairos.errors import Refusal

_SIDE = 2000
_FEWEST_CHARACTERS = 50  # A scanner's stamp or a page number is not the page's text.
_WORTH_READING = 0.3  # of the page, for a picture beside text


def read_image(path: Path, page: int, progress: Callable[[], None]) -> tuple[Reading, int]:
    """The page, and how many there are. Only a TIFF has several: an animation is its first frame."""
    image = upright(path, _SIDE, page or None)
    with open_image(path) as original:
        frames = getattr(original, "n_frames", 1)
        pages = min(frames, MAX_PAGES) if original.format == "TIFF" else 1
        marks = {
            "animated": frames > 1 and original.format in ("GIF", "WEBP", "PNG"),
            "camera": ExifTags.Base.Make in image.getexif(),
        }
    rows = ocr.read_rows(image, progress)
    looks = signals.of_picture(image) | signals.of_layout(rows, image) | marks
    return Reading(ocr.text_of(rows), _codes(image), looks), pages


def read_pdf(path: Path, page: int, progress: Callable[[], None]) -> tuple[Reading, int]:
    try:
        with pypdfium2.PdfDocument(path) as document:
            return _pdf_page(document[page], page == 0, progress), min(len(document), MAX_PAGES)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Refusal("PDF 有密码。去掉密码再发，才能搜到里面的字。") from error
        raise Refusal("PDF 损坏，打不开。请重新导出再发。") from error


def _pdf_page(page: Any, is_first: bool, progress: Callable[[], None]) -> Reading:
    lines = page.get_textpage().get_text_bounded().strip().splitlines()
    typed = "".join("".join(lines).split())
    width, height = page.get_size()
    bounds = [each.get_bounds() for each in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]
    pictured = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) / (width * height)
    is_scan = not typed or (
        pictured > 0 and len(typed) < _FEWEST_CHARACTERS * (10 if pictured > _WORTH_READING else 1)
    )
    if not (is_scan or is_first):
        return Reading("\n".join(lines), (), {})
    scale = min(1600 / min(width, height), 30_000 / max(width, height))
    image = page.render(scale=scale).to_pil().convert("RGB")
    if is_scan:
        seen = ocr.text_of(ocr.read_rows(image, progress)).splitlines()
        lines += [line for line in seen if "".join(line.split()) not in typed]
    return Reading("\n".join(lines), _codes(image), {})


def _codes(image: Image.Image) -> tuple[str, ...]:
    grey = scaled(image.convert("L"), min(1, _SIDE / min(image.size)))
    found = zxingcpp.read_barcodes(grey, formats=zxingcpp.BarcodeFormat.QRCode)
    return tuple(dict.fromkeys(code.text for code in found if code.text))
