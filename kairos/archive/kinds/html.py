"""Saved web pages, and the tables that banks export as HTML named `.xls`."""

import re
from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading.content import Content, Progress, of_text
from kairos.text.charsets import NOT_TEXT, decode_text

_NAMES = {".html", ".htm", ".xhtml", ".shtml"}
_DISGUISES = {"", ".xls", ".xlsx", ".doc", ".et", ".wps"}
_START = re.compile(rb"[^<\w]*(?:<[?!][^>]*>\s*)*<(?:html|head|meta|body|table|style|div)\b", re.IGNORECASE)
_OF_A_PAGE = re.compile(rb"<(?:!doctype|html|head|title|meta|body|table|div|p|br|li|h[1-6])\b", re.IGNORECASE)


def _recognise(data: bytes, suffix: str) -> str | None:
    start = data[:2000].replace(b"\0", b"")  # UTF-16
    if suffix in _NAMES:
        # A bare snippet is source code, and so is kept as text.
        return suffix if _OF_A_PAGE.search(data[:100_000].replace(b"\0", b"")) else None
    return (suffix or ".html") if suffix in _DISGUISES and _START.match(start) else None


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    from kairos.reading.markup import text_in_html

    if decoded := decode_text(path.read_bytes()):
        return of_text(text_in_html(decoded.plain)), 1
    raise Refusal(f"网页{NOT_TEXT}。打印成 PDF 再发，才能搜到里面的字。")


HTML = FileKind("html", "网页文件", _recognise, _read)
