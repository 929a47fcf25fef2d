"""What anydoc leaves out of a workbook. Hidden rows and columns are shown, and hidden sheets counted."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator

from kairos.reading.packages import Package

_HIDDEN = re.compile(rb"(<(?:\w+:)?(?:row|col)\b[^<>]*?)\shidden=[\"'](?:1|true)[\"']")
_INDEX = "xl/workbook.xml"
_HIDDEN_SHEET = re.compile(rb"<(?:\w+:)?sheet\b[^<>]*?\sstate=[\"'](?:hidden|veryHidden)")
# For the ROW and COLINFO records of [MS-XLS]: the byte and the bit that hide one.
_HIDING_BITS = {0x0208: (12, 0x20), 0x007D: (8, 0x01)}
_SHEET = 0x0085  # Its fifth byte is 0 for one that is visible.


def unhidden(data: bytes) -> tuple[bytes, int]:
    """With the rows that a filter hides, which are often most of a sheet; and how many sheets stay hidden."""
    return _unhidden_xlsx(data) if data.startswith(b"PK") else _unhidden_xls(data)


def _unhidden_xlsx(data: bytes) -> tuple[bytes, int]:
    package = Package(data)
    hidden = len(_HIDDEN_SHEET.findall(package.read(_INDEX))) if _INDEX in package else 0
    shown = {}
    for name in package.names():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            sheet, count = _HIDDEN.subn(rb"\1", package.read(name))
            if count:
                shown[name] = sheet
    if not shown:
        return data, hidden
    package, made = Package(data), io.BytesIO()
    with zipfile.ZipFile(made, "w") as copy:
        for name in package.names_as_written():
            copy.writestr(name, shown.get(name.lower()) or package.read(name))
    return made.getvalue(), hidden


def _unhidden_xls(data: bytes) -> tuple[bytes, int]:
    import olefile

    made = io.BytesIO(data)
    try:
        file = olefile.OleFileIO(made, write_mode=True)
        stream = file.openstream("Workbook").read()
        file.write_stream("Workbook", unhidden_records(stream))
    except MemoryError:
        raise
    except Exception:  # olefile has many kinds. anydoc will say what is wrong with the file.
        return data, 0
    return made.getvalue(), hidden_sheets(stream)


def hidden_sheets(stream: bytes) -> int:
    return sum(kind == _SHEET and len(body) > 4 and stream[body[4]] != 0 for kind, body in _records(stream))


def unhidden_records(stream: bytes) -> bytes:
    shown = bytearray(stream)
    for kind, body in _records(stream):
        offset, bit = _HIDING_BITS.get(kind, (len(body), 0))
        if offset < len(body):
            shown[body[offset]] &= ~bit
    return bytes(shown)


def _records(stream: bytes) -> Iterator[tuple[int, range]]:
    """The type of each, and where its body lies."""
    position = 0
    while position + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, position)
        yield kind, range(position + 4, min(position + 4 + length, len(stream)))
        position += 4 + length
