"""A copy of a workbook that anydoc reads whole and within bounds.

By itself it leaves out hidden sheets, rows and columns, gives Chinese dates as bare numbers, and builds a
grid of every cell between the first and the last.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from string import digits

from lxml import etree  # type: ignore[import-untyped]

from kairos.errors import Refusal
from kairos.reading.packages import BROKEN, Package
from kairos.text.patterns import regex

MOST_CELLS = 150_000
"""About as many as fill the text that is searchable. Each costs anydoc over a kilobyte."""

_DATE, _TIME, _DATE_AND_TIME = 14, 21, 22
# The built-in number formats of Chinese Excel, each with the international one that says the same.
_CHINESE_FORMATS = dict.fromkeys((*range(27, 37), *range(50, 59)), _DATE) | dict.fromkeys(
    (32, 33, 34, 35, 55, 56), _TIME
)
_LITERAL = regex(r'"[^"]*"|\[[^\]]*\]|[\\_*].')

_XLSB_HEAD = re.compile(rb"([\x80-\xff]?[\x00-\x7f])([\x80-\xff]{0,3}[\x00-\x7f])")


@dataclass(frozen=True)
class _Records:
    """The record types of a binary workbook."""

    hiding: dict[int, tuple[int, int]]
    """For a sheet, a row and a column: the byte and the bits that hide it."""
    style: int
    format: int
    cells: frozenset[int]
    unused: bytes
    """Written over a record's type, it makes a reader skip the record."""


_XLS = _Records(  # [MS-XLS]
    {0x85: (4, 0x03), 0x208: (12, 0x20), 0x7D: (8, 0x01)},
    0xE0,
    0x41E,
    frozenset({0x06, 0xBD, 0xFD, 0x203, 0x204, 0x205, 0x27E}),
    b"\xff\x7f",
)
_XLSB = _Records(  # [MS-XLSB]
    {156: (0, 0x03), 0: (11, 0x10), 60: (16, 0x01)}, 47, 44, frozenset(range(2, 12)), b"\x7f"
)


@dataclass
class Workbook:
    """Of `.xlsx`, `.xlsb` or `.xls`."""

    cells_left: int = MOST_CELLS
    is_cut: bool = False
    _formats: dict[int, int] = field(default_factory=_CHINESE_FORMATS.copy)
    _strings_used: int = 0

    def copy_of(self, data: bytes) -> bytes:
        if not data.startswith(b"PK"):
            return self._compound(data)
        package, made = Package(data), io.BytesIO()
        with zipfile.ZipFile(made, "w") as copy:
            # Sheets in their order, and then the strings that they use.
            for name in sorted(
                package.names_as_written(), key=lambda each: ("trings" in each, len(each), each)
            ):
                try:
                    copy.writestr(name, self._part(name.lower(), package.read(name)))
                except etree.XMLSyntaxError as error:
                    raise Refusal(BROKEN) from error
        return made.getvalue()

    def _part(self, name: str, data: bytes) -> bytes:
        if re.fullmatch(r"xl/(workbook|styles|worksheets/[^/]+)\.bin", name):
            return self._binary(data, _XLSB)
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            root = self._sheet(data)
        elif name == "xl/sharedstrings.xml" and self.is_cut:
            last = next(islice(_elements(data, "si"), self._strings_used, None), None)
            if last is None:
                return data
            root = _ending_with(last)
        elif name in ("xl/workbook.xml", "xl/styles.xml"):
            root = etree.fromstring(data, etree.XMLParser(resolve_entities=False))
            for sheet in root.iter("{*}sheet"):
                sheet.attrib.pop("state", None)
            for each in root.iterfind("{*}numFmts/{*}numFmt"):
                self._note_format(_number(each.get("numFmtId")), each.get("formatCode", ""))
            for style in root.iter("{*}xf"):
                style.set("numFmtId", str(self._plain(_number(style.get("numFmtId")))))
        else:
            return data
        return bytes(etree.tostring(root, encoding="utf-8"))

    def _sheet(self, data: bytes) -> etree._Element:
        """With nothing hidden, and without the rows and columns that hold nothing."""
        from openpyxl.utils import get_column_letter

        for root in _elements(data, "row", "worksheet"):
            if (row := root).getparent() is None:
                break
            row.attrib.clear()
            row[:] = [cell for cell in row if len(cell) or "r" not in cell.attrib]
            if len(row) and self.cells_left <= 0:
                self.is_cut, root = True, _ending_with(row)
                break
            self.cells_left -= len(row)
        else:
            raise Refusal(BROKEN)
        etree.strip_elements(root, "{*}cols", "{*}mergeCells", "{*}dimension")
        used = {cell.get("r", "").rstrip(digits) for cell in root.iter("{*}c")} - {""}
        in_order = sorted(used, key=lambda each: (len(each), each))
        columns = {old: get_column_letter(new) for new, old in enumerate(in_order, 1)}
        for rows in root.iterfind("{*}sheetData"):
            rows[:] = filter(len, rows)
            for number, row in enumerate(rows, 1):
                for cell in row:
                    if column := cell.get("r", "").rstrip(digits):
                        cell.set("r", f"{columns[column]}{number}")
                    if cell.get("t") == "s":
                        self._strings_used = max(self._strings_used, _number(cell.findtext("{*}v")))
        return root

    def _note_format(self, number: int, code: str) -> None:
        """anydoc takes `yyyy年m月d日` for a date only if the characters are in quotation marks."""
        signs = _LITERAL.sub("", code).lower()
        self._formats.pop(number, None)
        if re.search("[yd]|aaa", signs) and "general" not in signs:
            self._formats[number] = _DATE_AND_TIME if "h" in signs else _DATE
        elif re.search("h[时点]", signs):
            self._formats[number] = _TIME

    def _plain(self, number: int) -> int:
        return self._formats.get(number, number)

    def _compound(self, data: bytes) -> bytes:
        import olefile

        made = io.BytesIO(data)
        try:
            file = olefile.OleFileIO(made, write_mode=True)
            file.write_stream("Workbook", self._binary(file.openstream("Workbook").read(), _XLS))
        except MemoryError:
            raise
        except Exception:  # olefile has many kinds. anydoc will say what is wrong with the file.
            return data
        return made.getvalue()

    def _binary(self, stream: bytes, records: _Records) -> bytes:
        """Of the same length, since records point at each other."""
        copy = bytearray(stream)
        for kind, start, body in (_xls_records if records is _XLS else _xlsb_records)(stream):
            offset, bits = records.hiding.get(kind, (len(body), 0))
            if offset < len(body):
                copy[body[offset]] &= ~bits
            elif kind in records.cells:
                self.is_cut |= self.cells_left <= 0
                self.cells_left -= max(1, len(body) // 6 - 1) if kind == 0xBD else 1  # a run of numbers
                if self.is_cut:
                    copy[start : start + len(records.unused)] = records.unused
            elif kind == records.format and len(body) > 6:
                code = stream[body.start + 5 + (records is _XLSB) : body.stop]
                is_wide = records is _XLSB or stream[body[4]] & 1
                number = struct.unpack_from("<H", stream, body.start)[0]
                self._note_format(number, code.decode("utf-16-le" if is_wide else "latin-1", "replace"))
            elif kind == records.style and len(body) > 4:
                number = struct.unpack_from("<H", stream, body[2])[0]
                struct.pack_into("<H", copy, body[2], self._plain(number))
        return bytes(copy)


def _elements(data: bytes, *tags: str) -> Iterator[etree._Element]:
    """Each as it ends, so that the rest need not be parsed."""
    wanted = [f"{{*}}{each}" for each in tags]
    return (each for _, each in etree.iterparse(io.BytesIO(data), tag=wanted, resolve_entities=False))


def _ending_with(element: etree._Element) -> etree._Element:
    """The root, without what the parser has read ahead."""
    parent = element.getparent()
    del parent[parent.index(element) + 1 :]
    return element.getroottree().getroot()


def _number(text: str | None) -> int:
    return int(text) if text and re.fullmatch(r"\s*\d{1,9}\s*", text) else 0


def _xls_records(stream: bytes) -> Iterator[tuple[int, int, range]]:
    """The type of each, where it starts, and where its body lies."""
    position = 0
    while position + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, position)
        yield kind, position, range(position + 4, min(position + 4 + length, len(stream)))
        position += 4 + length


def _xlsb_records(stream: bytes) -> Iterator[tuple[int, int, range]]:
    """Here the type and the length are each written in seven bits a byte."""
    position = 0
    while head := _XLSB_HEAD.match(stream, position):
        kind, length = (sum((b & 0x7F) << 7 * at for at, b in enumerate(each)) for each in head.groups())
        yield kind, position, range(head.end(), min(head.end() + length, len(stream)))
        position = head.end() + length
