"""OFD: invoices and official letters."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading.content import Content, Progress
from kairos.reading.opened import opened


def _recognise(data: bytes, suffix: str) -> str | None:
    if not data.startswith(b"PK"):
        return None
    from kairos.reading.packages import Package

    with suppress(Refusal):
        return ".ofd" if "OFD.xml" in Package(data) else None
    return None


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    from kairos.reading.embedded import read_pictures
    from kairos.reading.ofd import Ofd, text_of

    with opened(path, page, Ofd) as document:
        typed = text_of(document.texts(page))
        pictured = read_pictures(document.pictures(page), typed, progress)
    content = replace(pictured, text=f"{typed}\n{pictured.text}".strip())
    if not content.text and document.page_count > 1:
        content = replace(content, problem=f"第 {page + 1} 页没有读到文字。")
    return content, document.page_count


OFD = FileKind("ofd", "OFD 文件", _recognise, _read)
