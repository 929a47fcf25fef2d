"""Plain text."""

from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading.content import Content, Progress, of_text
from kairos.reading.formats import MAX_TEXT
from kairos.text.charsets import NOT_TEXT, decode_start

_NAMES = {".txt", ".md", ".csv", ".log"}
_ENOUGH = 5 * MAX_TEXT
"""Bytes that hold more characters than are kept, in any encoding."""


def _recognise(data: bytes, suffix: str) -> str | None:
    # A .txt in another encoding counts as text, so that reading it tells the owner what is wrong.
    return (suffix or ".txt") if suffix in _NAMES or decode_start(data, _ENOUGH) else None


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    if decoded := decode_start(path.read_bytes(), _ENOUGH):
        return of_text(decoded.plain.strip()), 1
    raise Refusal(f"它{NOT_TEXT}，或者夹着二进制内容。另存为 UTF-8 再发，才能搜到里面的字。")


TEXT = FileKind("text", "文本文件", _recognise, _read, needs_child=False)
