"""A memo: text that the owner asked to keep. Its front matter says so, even after the index is lost."""

from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading.content import Content, Progress, of_text
from kairos.text.charsets import decode_start, decode_text

_FRONT_MATTER = "---\nkairos: memo\n---\n"


def memo_bytes(text: str) -> bytes:
    return f"{_FRONT_MATTER}{text}\n".encode()


def memo_text(data: bytes) -> str | None:
    """None for bytes that are no text."""
    decoded = decode_text(data)
    return decoded.plain.removeprefix(_FRONT_MATTER).strip() if decoded else None


def _recognise(data: bytes, suffix: str) -> str | None:
    start = decode_start(data, 2**16) if suffix == ".md" else None
    return suffix if start and start.plain.startswith(_FRONT_MATTER) else None


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    if (text := memo_text(path.read_bytes())) is None:
        raise Refusal("这条便签的文件已经不是文本了。")
    return of_text(text), 1


MEMO = FileKind("memo", "便签", _recognise, _read, needs_child=False, icon="pen")
