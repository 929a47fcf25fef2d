"""The kinds of file. Each module says how its kind is recognised, read and shown.

A module imports its heavy libraries inside its functions, since every command loads this package.
"""

import re
from dataclasses import dataclass
from pathlib import PurePath

from kairos.archive.kinds.file_kind import FileKind
from kairos.archive.kinds.html import HTML
from kairos.archive.kinds.image import IMAGE
from kairos.archive.kinds.invoice_xml import INVOICE_XML
from kairos.archive.kinds.mail import MAIL
from kairos.archive.kinds.memo import MEMO
from kairos.archive.kinds.ofd import OFD
from kairos.archive.kinds.office import OFFICE
from kairos.archive.kinds.pdf import PDF
from kairos.archive.kinds.text import TEXT
from kairos.archive.kinds.video import VIDEO
from kairos.archive.kinds.zip import ZIP
from kairos.errors import Refusal
from kairos.reading import formats

LINK = FileKind("link", "网页", is_address=True, icon="link")
OTHER = FileKind("other", "文件", lambda data, suffix: suffix or ".bin")
KINDS = {
    each.name: each
    for each in (PDF, IMAGE, OFD, OFFICE, ZIP, VIDEO, MEMO, HTML, MAIL, INVOICE_XML, TEXT, LINK, OTHER)
}
"""A file is of the first kind that recognises it."""


@dataclass(frozen=True)
class Format:
    kind: str
    suffix: str


def identify(data: bytes, name: str) -> Format:
    """The name only lends its suffix to a file whose bytes do not imply one."""
    if not data:
        raise Refusal("文件是空的，没有存档。")
    formats.check_size(len(data))
    named = PurePath(name).suffix.lower()
    if not re.fullmatch(r"\.[a-z0-9]{1,12}", named):
        named = ""
    return next(
        Format(each.name, suffix) for each in KINDS.values() if (suffix := each.recognise(data, named))
    )
