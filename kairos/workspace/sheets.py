"""Tables for Excel. A model reads and writes CSV text, and an `.xlsx` file is made from it."""

import csv
import io
import re
import unicodedata
from datetime import date, datetime
from pathlib import Path
from typing import Any

from kairos.errors import Refusal
from kairos.text.charsets import BOM
from kairos.text.patterns import regex

WIDEST_COLUMN = 50
MOST_COLUMNS = 200
MOST_CELLS = 200_000

# A leading zero or an eleventh digit makes it a phone, card or invoice number, which Excel would mangle.
_NUMBER = regex(r"-?(?:0|[1-9][0-9]{0,9}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3})(\.[0-9]{1,5})?")
# Only what computes from the workbook's own cells: a link or a command may have come from outside text.
_FUNCTIONS = (
    "(?:SUM|COUNT|AVERAGE)(?:IFS?)?|SUMPRODUCT|SUBTOTAL|PRODUCT|COUNTA|MIN|MAX|MEDIAN|LARGE|SMALL|RANK|STDEV"
    "|ROUND(?:UP|DOWN)?|INT|ABS|MOD|POWER|SQRT|PMT|IF|IFERROR|ISBLANK|ISNUMBER|AND|OR|NOT|[VH]?LOOKUP|INDEX"
    "|MATCH|ROW|TEXT|VALUE|LEFT|RIGHT|MID|LEN|DATE|DATEDIF|EDATE|EOMONTH|YEAR|MONTH|DAY|WEEKDAY|TODAY"
)
_FORMULA = regex(
    rf"""=(?=.*[A-Z]\$?[0-9:])(?:"[^"]*"|(?:'[^'\[\]\\/:.|]+'|\w{{1,31}})!|(?:{_FUNCTIONS})\(|TRUE|FALSE"""
    r"|\$?[A-Z]{1,3}(?:\$?[0-9]+|:\$?[A-Z]{1,3})(?![\w(.])|[0-9]+(?:\.[0-9]+)?|[-+*/^&%<>=(),: ])++",
    re.IGNORECASE,
)
_SHEET_NAME = regex(r"^# +([^,\t\n]+?) *,*$", re.MULTILINE)
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_STARTS_A_FORMULA = regex(r"\s*[=+\-@]")
_SIGNED_NUMBER_OR_DASH = regex(r"\s*(?:[-+][¥$]?[0-9][0-9,.]*(?:[eE][-+]?[0-9]+)?%?|-+)\s*")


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


def workbook_of(table: str, before: bytes | None) -> bytes:
    """A line such as `# 汇总` starts a sheet. The other sheets of `before` stay."""
    from openpyxl import Workbook

    unnamed, *named = _SHEET_NAME.split(table)
    book = opened(before) if before else Workbook()
    if not before:
        book.remove(book.worksheets[0])
    for name, text in [("Sheet1", unnamed), *zip(named[::2], named[1::2], strict=True)][
        keeps_other_sheets(table) :
    ]:
        write_sheet(book, name, rows_in(text))
    return saved(book)


def keeps_other_sheets(table: str) -> bool:
    return bool(_SHEET_NAME.match(table.lstrip()))


def write_sheet(
    book: Any, name: str, rows: list[list[str]], top: int = 1, left: int = 1, *, may_compute: bool = False
) -> None:
    """In the place of any sheet of that name. Its first row is the heading."""
    from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

    if len(name) > 31 or re.search(r"[\\/*?:\[\]]", name):
        raise Refusal("工作表的名字最多 31 个字，不能有 \\ / * ? : [ ]。")
    position = book.sheetnames.index(name) if name in book else None
    if position is not None:
        del book[name]
    sheet, thin = book.create_sheet(name, position), Side("thin", color="BFBFBF")
    for line, row in enumerate(rows, top):
        for column, text in enumerate(row, left):
            fill(cell := sheet.cell(line, column), text.strip(), may_widen=True, may_compute=may_compute)
            cell.alignment = Alignment(
                vertical="center", wrap_text=_width(text) > WIDEST_COLUMN or "\n" in text
            )
            cell.border = Border(left=thin, right=thin, top=thin, bottom=thin)
            if line == top:
                cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor="E7ECF2")
    sheet.freeze_panes = f"A{top + 1}"
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0


def opened(data: bytes, **how: bool) -> Any:
    from openpyxl import load_workbook

    return load_workbook(io.BytesIO(data), rich_text=not how, **how)


def saved(book: Any) -> bytes:
    book.save(file := io.BytesIO())
    return file.getvalue()


def formulas_in(sheet: Any) -> list[Any]:
    return [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


def text_in(data: bytes) -> str:
    """Each sheet as CSV, with row numbers and column letters. A formula shows its result, if it has one."""
    from openpyxl.utils import get_column_letter

    text = io.StringIO()
    books = (opened(data, read_only=True, data_only=values) for values in (True, False))
    for both in zip(*(each.worksheets for each in books), strict=True):
        for sheet in both:
            sheet.reset_dimensions()  # some programs state them wrongly
        pairs = enumerate(zip(*(each.iter_rows(values_only=True) for each in both), strict=True), 1)
        rows = [
            [number, *map(_shown, *pair)] for number, pair in pairs if any(e is not None for e in pair[1])
        ]
        letters = map(get_column_letter, range(1, max(map(len, rows), default=1)))
        text.write(f"# {both[0].title}\n")
        csv.writer(text, lineterminator="\n").writerows([["行", *letters], *rows])
    return text.getvalue()


def outline(data: bytes) -> str:
    book = opened(data)
    sizes = [
        f"{e.title} {sum(any(v is not None for v in row) for row in e.values)} 行" for e in book.worksheets
    ]
    cells = (cell for each in book.worksheets for row in each.iter_rows() for cell in row)
    if texts := sum(each.data_type == "s" and str(each.value).startswith("=") for each in cells):
        sizes.append(f"{texts} 格以 = 开头的是文字，不会计算")
    if any(each._charts for each in book.worksheets):
        sizes.append("图表的样式可能有变")
    return "，".join(sizes)


def _shown(value: Any, formula: Any) -> Any:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return getattr(formula, "text", formula) if value is None else value


def rows_in(table: str) -> list[list[str]]:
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


def fill(cell: Any, text: str, *, may_widen: bool, may_compute: bool) -> None:
    """A cell that has a number format keeps it."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    is_percent, shape = text.endswith("%"), cell.number_format
    if may_compute and _FORMULA.fullmatch(text) and text.count("(") == text.count(")"):
        cell.value, text = ILLEGAL_CHARACTERS_RE.sub("", text), "0" * 10  # as wide as a likely result
    elif shape != "@" and (number := _NUMBER.fullmatch(text.removesuffix("%"))):
        cell.value = float(number[0].replace(",", "") + "e-2" * is_percent)
        if shape == "General" or is_percent != ("%" in shape) or (number[1] and "." not in shape):
            decimals = re.sub("[0-9]", "0", number[1] or "")
            cell.number_format = ("#,##0" if "," in text else "0") + decimals + "%" * is_percent
    elif re.search("[yd]", shape) and (day := _day(text)):
        cell.value = day
    else:
        cell.value = ILLEGAL_CHARACTERS_RE.sub("", text) or None
        cell.data_type = "s" if text else "n"  # text that starts with = stays text
    if may_widen:
        column = cell.parent.column_dimensions[cell.column_letter]
        column.width = min(WIDEST_COLUMN, max(column.width, _width(text) + 2))


def _day(text: str) -> date | None:
    try:
        return date(*map(int, re.split("[-/年月]", text.removesuffix("日"))))
    except (TypeError, ValueError):
        return None


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
