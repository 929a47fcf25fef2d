"""PDFs. `reading/pdf_page.py` reads a page."""

import re
import threading
from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading import formats
from kairos.reading.content import Content, Progress
from kairos.reading.opened import opened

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

    from kairos.reading.pdf_page import Document

    try:
        with opened(path, page, Document) as document:
            return document.read(page, progress), min(len(document.pages), formats.MAX_PAGES)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Refusal("PDF 有密码。去掉密码再发，才能搜到里面的字。") from error
        raise Refusal("PDF 损坏，打不开。请重新导出再发。") from error


PDF = FileKind("pdf", "PDF", _recognise, read_pdf)
