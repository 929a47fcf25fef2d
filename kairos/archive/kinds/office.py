"""Word, Excel and PowerPoint in their old and new formats, WPS's and OpenDocument's, RTF and EPUB."""

from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading.content import Content, Progress

_NAMES = {
    *(".doc", ".docx", ".docm", ".dot", ".dotx", ".wps", ".wpt", ".odt", ".rtf"),
    *(".xls", ".xlsx", ".xlsm", ".xlsb", ".xlt", ".xltx", ".et", ".ett", ".ods"),
    *(".ppt", ".pptx", ".pptm", ".pps", ".ppsx", ".pot", ".potx", ".dps", ".dpt", ".odp"),
    ".epub",
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_STREAMS = {"PowerPoint Document": ".ppt", "WordDocument": ".doc", "Workbook": ".xls"}
_MEMBERS = {
    "word/document.xml": ".docx",
    "xl/workbook.xml": ".xlsx",
    "xl/workbook.bin": ".xlsb",
    "ppt/presentation.xml": ".pptx",
    "META-INF/container.xml": ".epub",
}
_OPEN_DOCUMENTS = {b"text": ".odt", b"spreadsheet": ".ods", b"presentation": ".odp"}


def _recognise(data: bytes, suffix: str) -> str | None:
    """It only glances at the container: the parsers run in the child process."""
    if data.startswith(b"{\\rtf"):
        implied = ".rtf"
    elif data.startswith(_COMPOUND_FILE):
        streams = (each for name, each in _STREAMS.items() if name.encode("utf-16-le") in data)
        implied = "" if suffix == ".msg" else next(streams, "")
    elif data.startswith(b"PK"):
        try:
            implied = _implied_by_members(data)
        except Refusal:
            return None
    else:
        return None
    return suffix if suffix in _NAMES else implied or None


def _implied_by_members(data: bytes) -> str:
    from kairos.reading.packages import Package

    package = Package(data)
    for name, suffix in _OPEN_DOCUMENTS.items():
        if b"application/vnd.oasis.opendocument." + name in data[:100]:
            return suffix
    return next((suffix for name, suffix in _MEMBERS.items() if name in package), "")


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    from kairos.reading.office import read_office

    return read_office(path.read_bytes(), progress), 1


OFFICE = FileKind("office", "文档", _recognise, _read)
