"""E-mail with its attachments, and web pages saved as one file, which have the same format."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading.content import Content, Progress, joined, named, of_text
from kairos.reading.opened import opened

_NAMES = {".eml", ".mht", ".mhtml"}
_DISGUISES = {"", ".doc", ".xls"}
_MOST_ATTACHED_PAGES = 30
_HEADERS = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?MIME-Version:", re.IGNORECASE)


def _recognise(data: bytes, suffix: str) -> str | None:
    if suffix in _NAMES or (suffix in _DISGUISES and _HEADERS.match(data[:20_000])):
        return suffix or ".eml"
    return None


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    """The first page is the message, and each attachment is another."""
    from kairos.reading.mail import parse_mail

    with opened(path, page, parse_mail) as mail:
        if not mail.attachments:
            return mail.body, 1
        content = _attached(*mail.attachments[page - 1], progress) if page else named(mail.body, "正文")
        return content, 1 + len(mail.attachments)


def _attached(name: str, data: bytes, progress: Progress) -> Content:
    from kairos.archive.kinds import KINDS, identify

    try:
        kind = KINDS[identify(data, name).kind]
        if kind.read_page is None or kind is MAIL:
            raise Refusal("这种格式我读不了。")
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / "attachment").write_bytes(data)
            first, count = kind.read_page(file, 0, progress)
            parts = [first]
            for page in range(1, min(count, _MOST_ATTACHED_PAGES)):
                progress()
                parts.append(kind.read_page(file, page, progress)[0])
        content = joined(parts)
        if count > _MOST_ATTACHED_PAGES:
            content = replace(content, problem=f"附件 {name} 只读了前 {_MOST_ATTACHED_PAGES} 页。")
    except Refusal:
        content = of_text("", problem=f"附件 {name} 的内容没读出来。")
    return named(content, f"附件 {name}")


MAIL = FileKind("mail", "邮件", _recognise, _read)
