"""Shows a workbook's hidden rows and columns, which anydoc leaves out. A filter hides most of a sheet."""

import io
import re
import struct
import zipfile

from kairos.archive.reading.packages import Package

_HIDDEN = re.compile(rb"(<(?:\w+:)?(?:row|col)\b[^<>]*?)\shidden=[\"'](?:1|true)[\"']")
# For the ROW and COLINFO records of [MS-XLS]: the byte and the bit that hide one.
_HIDING_BITS = {0x0208: (12, 0x20), 0x007D: (8, 0x01)}


def unhidden_xlsx(data: bytes) -> bytes:
    package = Package(data)
    shown = {}
    for name in package.names():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            sheet, count = _HIDDEN.subn(rb"\1", package.read(name))
            if count:
                shown[name] = sheet
    if not shown:
        return data
    package, made = Package(data), io.BytesIO()
    with zipfile.ZipFile(made, "w") as copy:
        for name in package.names_as_written():
            copy.writestr(name, shown.get(name.lower()) or package.read(name))
    return made.getvalue()


def unhidden_xls(data: bytes) -> bytes:
    import olefile

    made = io.BytesIO(data)
    try:
        file = olefile.OleFileIO(made, write_mode=True)
        file.write_stream("Workbook", unhidden_records(file.openstream("Workbook").read()))
    except MemoryError:
        raise
    except Exception:  # olefile has many kinds. anydoc will say what is wrong with the file.
        return data
    return made.getvalue()


def unhidden_records(stream: bytes) -> bytes:
    records, position = bytearray(stream), 0
    while position + 4 <= len(records):
        kind, length = struct.unpack_from("<HH", records, position)
        position += 4
        offset, bit = _HIDING_BITS.get(kind, (length, 0))
        if offset < length and position + offset < len(records):
            records[position + offset] &= ~bit
        position += length
    return bytes(records)
