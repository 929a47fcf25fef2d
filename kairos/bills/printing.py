"""The pack's PDF for printing, and the picture of a PDF for the page. Both run in the reading process."""

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from kairos.errors import Refusal

_FONTS = ("wqy-microhei.ttc", "msyh.ttc", "simsun.ttc", "Songti.ttc", "STHeiti Light.ttc")
"""Of Linux, Windows and macOS. ReportLab cannot embed the outlines of Noto and PingFang."""
_MARGIN = 40
_PICTURE_SIDE = 1600
_DOTS_PER_POINT = 1.5
"""A small picture is not blown up past 108 dpi."""
_LINE_HEIGHT, _LINE_LENGTH = 22, 40


def write_printout(
    target: str, file: str, lines: Sequence[str], is_picture: bool, pages: Sequence[int]
) -> bool:
    """Some `pages` of an original, or all. False if a page of `lines` has to stand in for it."""
    import pypdfium2

    with suppress(Refusal, pypdfium2.PdfiumError):
        if is_picture:
            Path(target).write_bytes(_a4(lines[:1], _picture(Path(file))))
        elif file.endswith(".pdf"):
            join(target, [file], pages)
        if is_picture or file.endswith(".pdf"):
            return True
    Path(target).write_bytes(_a4(lines, None))
    return False


def join(target: str, files: Sequence[str], pages: Sequence[int] = ()) -> None:
    import pypdfium2

    with pypdfium2.PdfDocument.new() as joined:
        for file in files:
            with pypdfium2.PdfDocument(file) as document:
                # A seal is the picture of a signature field, which viewers draw only in its own document.
                for number in pages or range(len(document)):
                    pypdfium2.raw.FPDFPage_Flatten(document[number], pypdfium2.raw.FLAT_NORMALDISPLAY)
                joined.import_pages(document, list(pages) or None)
        joined.save(saved := io.BytesIO())  # PDFium would hide why a write failed.
    Path(target).write_bytes(saved.getvalue())


def write_preview(target: str, file: str, number: int, width: int) -> None:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(file) as document:
            page = document[min(number, len(document) - 1)]
            scale = width / max(page.get_width(), page.get_height() / 1.5)
            page.render(scale=scale).to_pil().convert("RGB").save(target, "JPEG", quality=85)
    except pypdfium2.PdfiumError as error:
        raise Refusal("PDF 打不开。") from error


def _picture(path: Path) -> Any:
    from reportlab.lib.utils import ImageReader

    from kairos.reading.decoding import scaled, upright

    image = upright(path, _PICTURE_SIDE)
    image = scaled(image, min(1, _PICTURE_SIDE / min(image.size), 2 * _PICTURE_SIDE / max(image.size)))
    image.info.clear()
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return ImageReader(jpeg)


@cache
def _font() -> str:
    """The machine's own, which is embedded. With none, the viewer supplies one."""
    from reportlab.pdfbase.cidfonts import UnicodeCIDFont
    from reportlab.pdfbase.pdfmetrics import registerFont
    from reportlab.pdfbase.ttfonts import TTFError, TTFont

    for name in _FONTS:
        with suppress(TTFError):
            registerFont(TTFont(name, name))
            return name
    registerFont(UnicodeCIDFont("STSong-Light"))
    return "STSong-Light"


def _a4(lines: Sequence[str], picture: Any) -> bytes:
    from reportlab import rl_config
    from reportlab.lib.pagesizes import A4
    from reportlab.pdfgen.canvas import Canvas

    rl_config.useA85 = 0  # It would make each picture a quarter larger.
    canvas = Canvas(drawn := io.BytesIO(), pagesize=A4, initialFontName=_font())  # type: ignore[arg-type]
    top = A4[1] - _MARGIN
    for line in lines:
        for start in range(0, len(line) or 1, _LINE_LENGTH):
            canvas.drawString(_MARGIN, top, line[start : start + _LINE_LENGTH])
            top -= _LINE_HEIGHT
    if picture:
        width, height = picture.getSize()
        scale = min((A4[0] - 2 * _MARGIN) / width, (top - _MARGIN) / height, 1 / _DOTS_PER_POINT)
        canvas.drawImage(picture, _MARGIN, top - height * scale, width * scale, height * scale)
    canvas.save()
    return drawn.getvalue()
