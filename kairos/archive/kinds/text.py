"""Plain text."""

from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind, Progress
from kairos.archive.reading.content import Content
from kairos.errors import Refusal

_NAMES = {".txt", ".md", ".csv", ".log"}


def _recognise(data: bytes, suffix: str) -> str | None:
    # A .txt in another encoding counts as text, so that reading it tells the owner what is wrong.
    return (suffix or ".txt") if suffix in _NAMES or _is_text(data) else None


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return False


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    try:
        return Content(path.read_text(encoding="utf-8-sig").strip(), (), {}), 1
    except UnicodeDecodeError as error:
        raise Refusal("文本不是 UTF-8 编码。另存为 UTF-8 再发，才能搜到里面的字。") from error


TEXT = FileKind("text", "文本文件", _recognise, _read, needs_child=False)
