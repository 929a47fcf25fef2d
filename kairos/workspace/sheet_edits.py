"""Changes to the cells, rows and columns of a workbook. The rest keeps its format and its formulas."""

from copy import copy
from typing import Any, Literal

from kairos.errors import Refusal
from kairos.text.patterns import regex
from kairos.workspace import sheets

Action = Literal["set", "formula", "insert", "delete"]
_PLACE = regex(r"([A-Z]{0,3})([1-9]\d{0,5})?(?::([A-Z]{0,3})([1-9]\d{0,5})?)?")
_REFERENCE = regex(r"(?:(?P<sheet>.+)!)?(?P<cells>[$A-Z\d]+(?::[$A-Z\d]+)?)")
_END = regex(r"(\$?)([A-Z]{1,3})?(\$?)(\d+)?")


def edited(data: bytes, at: str, content: str, action: Action) -> bytes:
    from openpyxl.utils import column_index_from_string

    book = sheets.opened(data)
    name, _, cells = at.replace("！", "!").rpartition("!")
    name = name.strip("' ")
    if not name and len(book.worksheets) > 1:
        raise Refusal("这个文件有几个工作表，at 要写成 表名!B3。")
    if name and name not in book and action not in ("set", "formula"):
        raise Refusal("没有这个工作表。先用 read_file 看看。")
    if not (place := _PLACE.fullmatch(cells.strip().upper())) or not (name or place[0]):
        raise Refusal("at 要写成 B3、行号 5 或 5:7、列号 C，前面可以加 表名!。")
    column, row = column_index_from_string(place[1] or "A"), int(place[2] or 1)
    rows = sheets.rows_in(content) if content.strip() else [[""]]
    if name and name not in book:
        sheets.write_sheet(book, name, rows, row, column, may_compute=action == "formula")
        return sheets.saved(book)
    sheet, is_columns = book[name] if name else book.worksheets[0], bool(place[1]) and not place[2]
    if column > sheets.MOST_COLUMNS or row > sheet.max_row + 1000:
        raise Refusal("这个位置离表里的内容太远。")
    if action == "delete" and not place[0]:
        if len(book.worksheets) == 1:
            raise Refusal("不能删掉唯一的工作表。")
        _shift(sheet, False, 1, -sheet.max_row)
        book.remove(sheet)
    elif action == "delete":
        if place[1] and place[2]:
            raise Refusal("delete 只删整行或整列。要清空一格，用 set，content 留空。")
        first = column if is_columns else row
        last = column_index_from_string(place[3] or place[1]) if is_columns else int(place[4] or row)
        _shift(sheet, is_columns, min(first, last), -abs(last - first) - 1)
    else:
        if action == "insert":
            _shift(sheet, is_columns, *((column, max(map(len, rows))) if is_columns else (row, len(rows))))
        _set(sheet, rows, row, column, is_columns or column > sheet.max_column, action == "formula")
    return sheets.saved(book)


def _set(sheet: Any, rows: list[list[str]], top: int, left: int, is_columns: bool, may_compute: bool) -> None:
    """A new cell looks like its neighbour."""
    for row, texts in enumerate(rows, top):
        for column, text in enumerate(texts, left):
            cell = sheet.cell(row, column)
            if type(cell).__name__ == "MergedCell":
                if text.strip():
                    raise Refusal(f"{cell.coordinate} 在合并的单元格里，请写它左上角的那一格。")
                continue
            if cell.value is None and not cell.has_style:
                above = row - 1 if row > 2 else row + 1  # The first row is the heading.
                like = sheet.cell(row, max(column - 1, 1)) if is_columns else sheet.cell(above, column)
                cell._style = copy(like._style)
                if is_columns:
                    cell.number_format = "General"
            sheets.fill(cell, text.strip(), may_widen=is_columns, may_compute=may_compute)


def _shift(sheet: Any, is_columns: bool, start: int, by: int) -> None:
    """Inserts or, below zero, deletes. openpyxl moves the cells, but nothing that refers to them."""
    from openpyxl.formula import Tokenizer
    from openpyxl.utils import column_index_from_string, get_column_letter

    def moved(cells: str, own: int = 0) -> str:
        """A total at `own` takes in what is inserted between its range and itself."""
        ends = [_END.fullmatch(each) for each in cells.split(":")]
        parts = [list(each.groups("")) for each in ends if each]
        at = 1 if is_columns else 3
        if len(parts) < len(ends) or not all(each[at] and (each[3] or parts[1:]) for each in parts):
            return cells
        first, last = (
            column_index_from_string(e[at]) if is_columns else int(e[at]) for e in (parts[0], parts[-1])
        )
        grows = by > 0 and len(parts) > 1 and last + 1 == start <= own
        first = first if first < start else max(first + by, start)
        last = last if last < start and not grows else max(last + by, start - 1)
        for part, number in zip(parts, (first, last), strict=False):
            part[at] = get_column_letter(max(number, 1)) if is_columns else str(number)
        return "#REF!" if last < first else ":".join(map("".join, parts))

    for cell in (each for one in sheet.parent for each in sheets.formulas_in(one)):
        if not isinstance(cell.value, str):
            raise Refusal("表里有数组公式，增删行列会算错，没有改。")
        tokens, is_here = Tokenizer(cell.value).items, cell.parent is sheet
        for token in (each for each in tokens if each.subtype == "RANGE"):
            found = _REFERENCE.fullmatch(token.value)
            if found and (found["sheet"] or cell.parent.title).strip("'") == sheet.title:
                own = (cell.column if is_columns else cell.row) if is_here else start
                token.value = token.value[: found.start("cells")] + moved(found["cells"], own)
        cell.value = "=" + "".join(each.value for each in tokens)
    merged = [str(each) for each in sheet.merged_cells.ranges]
    for each in merged:
        sheet.merged_cells.remove(each)
    getattr(sheet, f"{'insert' if by > 0 else 'delete'}_{'cols' if is_columns else 'rows'}")(start, abs(by))
    for each in filter(lambda cells: cells != "#REF!", map(moved, merged)):
        sheet.merge_cells(each)
    sizes = sheet.column_dimensions if is_columns else sheet.row_dimensions
    for key, size in [(each, sizes.pop(each)) for each in list(sizes)]:
        if (place := moved(f"{key}:{key}").partition(":")[0]) != "#REF!":
            size.index = place if is_columns else int(place)
            if is_columns and size.min:
                size.min, size.max = (n := column_index_from_string(place)), n + size.max - size.min
            sizes[size.index] = size
