"""Tables for Excel. A model reads and writes CSV text, and an `.xlsx` file is made from it."""

import csv
import io
import re
import unicodedata
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from kairos.errors import Refusal
from kairos.text.charsets import BOM

if TYPE_CHECKING:
    from openpyxl.cell import Cell

WIDEST_COLUMN = 50
MOST_COLUMNS = 200
MOST_CELLS = 200_000
MOST_UNPACKED_MEGABYTES = 50

# A leading zero or an eleventh digit makes it a phone, card or invoice number, which Excel would mangle.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,9}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3})(\.[0-9]{1,5})?")
_FORMULA = re.compile(r"=(?:[A-Za-z]+\(|[A-Z][0-9]+[-+*/])")
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER_OR_DASH = re.compile(r"\s*(?:[-+][¥$]?[0-9][0-9,.]*(?:[eE][-+]?[0-9]+)?%?|-+)\s*")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def for_excel(data: bytes) -> bytes:
    """A CSV file with a BOM, without which Chinese Excel reads UTF-8 as GBK. Other encodings stay."""
    try:
        return data if data.isascii() else data.decode("utf-8-sig").encode("utf-8-sig")
    except UnicodeDecodeError:
        return data


def formulas_as_text(path: Path, text: str, before: str = "") -> str:
    """In a CSV or TSV file, an apostrophe goes before each cell that Excel would run as a formula.

    A cell that the file held `before` stays as it is, since it may be the owner's own formula.
    """
    if not (delimiter := _DELIMITERS.get(path.suffix.lower())):
        return text
    cell = re.compile(rf'(?:"(?:[^"]|"")*+"?|[^{delimiter}\r\n{BOM}])[^{delimiter}\r\n]*')
    earlier = set(cell.findall(before))

    def as_text(found: re.Match[str]) -> str:
        written = found[0]
        value = unicodedata.normalize("NFKC", written.replace('"', ""))
        if (
            written in earlier
            or not _STARTS_A_FORMULA.match(value)
            or _SIGNED_NUMBER_OR_DASH.fullmatch(value)
        ):
            return written
        return f"\"'{written[1:]}" if written.startswith('"') else f"'{written}"

    return cell.sub(as_text, text)


def workbook_of(table: str) -> bytes:
    """One sheet, whose first row is the heading."""
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.worksheets[0]
    for line, row in enumerate(_rows(table), 1):
        for position, text in enumerate(row, 1):
            letter = get_column_letter(position)
            _fill(sheet[f"{letter}{line}"], text.strip())
            column = sheet.column_dimensions[letter]
            column.width = min(WIDEST_COLUMN, max(column.width, _width(text) + 2))
    for cell in sheet[1]:
        cell.font = Font(bold=True)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def table_in(path: Path) -> str:
    """The values of each sheet, as CSV."""
    from openpyxl import load_workbook

    text = io.StringIO()
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(each.file_size for each in packed.infolist()) > MOST_UNPACKED_MEGABYTES << 20:
                raise Refusal(f"{path.name} 太大（解压后上限 {MOST_UNPACKED_MEGABYTES} MB），请先拆小。")
        sheets = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets
        for sheet in sheets:
            text.write(f"# {sheet.title}\n" if len(sheets) > 1 else "")
            sheet.reset_dimensions()  # some programs state them wrongly
            csv.writer(text, lineterminator="\n").writerows(sheet.iter_rows(values_only=True))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise Refusal(f"{path.name} 不是能打开的 Excel 文件，可能加了密或者损坏了。") from None
    return text.getvalue()


def _rows(table: str) -> list[list[str]]:
    heading = table.lstrip().partition("\n")[0]
    if heading.startswith("|"):
        raise Refusal("表格要写成 CSV，不是 Markdown。")
    try:
        delimiter = "\t" if "\t" in heading else ","
        rows = [row or [""] for row in csv.reader(io.StringIO(table.strip("\n")), delimiter=delimiter)]
    except csv.Error:
        raise Refusal("表格不是正确的 CSV，请检查引号。") from None
    if not rows:
        raise Refusal("表格是空的。")
    columns = max(map(len, rows))
    if columns > MOST_COLUMNS or columns * len(rows) > MOST_CELLS:
        raise Refusal(f"表格太大（上限 {MOST_COLUMNS} 列、{MOST_CELLS} 格），请分成几个文件。")
    return rows


def _fill(cell: "Cell", text: str) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if _FORMULA.match(text):
        raise Refusal("手机预览不会算公式。请用 calculate 算出结果，写成数字。")
    if number := _NUMBER.fullmatch(text):
        decimals = number[1] or ""
        cell.value = float(text.replace(",", ""))
        cell.number_format = ("#,##0" if "," in text else "0") + re.sub("[0-9]", "0", decimals)
    elif text:
        cell.value = ILLEGAL_CHARACTERS_RE.sub("", text)
        cell.data_type = "s"  # text that starts with = stays text


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
