"""The pack's workbook: a row for each bill, and a sum for each currency."""

import io
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from kairos.bills.company import Company
from kairos.bills.query import Query
from kairos.bills.selection import Selection
from kairos.bills.wording import amount_of, caution, differences, route_of
from kairos.text.charsets import without_controls

_COLUMNS = {
    "序号": 8,
    "日期": 14,
    "种类": 10,
    "商家": 34,
    "金额": 14,
    "币种": 8,
    "发票号码": 26,
    "购买方": 32,
    "备注": 30,
    "原件": 48,
}
_AMOUNT = "E"
_MONEY = "#,##0.00"


def workbook(chosen: Selection, files: Sequence[Sequence[str]], company: Company) -> bytes:
    """`files` has the names of each expense's originals."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "报销明细"
    _append(sheet, list(_COLUMNS))
    for position, (expense, names) in enumerate(zip(chosen.expenses, files, strict=True), 1):
        fields = expense.fields
        notes = dict.fromkeys(each.item.note for each in expense.members)
        printed = f"票面 {amount_of(fields)}" * (expense.claimed != fields.amount)
        remarks = "；".join(
            filter(
                None, (*notes, printed, *differences(expense), caution(fields), company.objection_to(fields))
            )
        )
        facts = [
            fields.day,
            fields.kind,
            fields.seller or route_of(fields),
            expense.claimed,
            fields.currency,
            fields.number,
        ]
        _append(sheet, [position, *facts, fields.buyer, remarks, "\n".join(names) or "没有票据"])
    # Values and not formulas: the preview in WeChat does not calculate, and would show an empty cell.
    for currency, total in replace(chosen, query=Query(to_claim=True)).totals().items():
        _append(sheet, ["合计", None, None, None, total, currency])
    for row in (sheet[1], *sheet.iter_rows(min_row=len(files) + 2)):
        for cell in row:
            cell.font = Font(bold=True)
    for letter, width in zip(ascii_uppercase, _COLUMNS.values(), strict=False):
        sheet.column_dimensions[letter].width = width
    for cell in sheet[_AMOUNT][1:]:
        cell.number_format = _MONEY
    sheet.freeze_panes = "A2"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.page_setup.paperSize, sheet.page_setup.fitToPage = sheet.PAPERSIZE_A4, True
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _append(sheet: Any, values: Sequence[object]) -> None:
    """Text stays text: a seller that starts with = is no formula, and 20 digits are no number."""
    from openpyxl.styles import Alignment

    sheet.append([without_controls(each) or None if isinstance(each, str) else each for each in values])
    for cell in sheet[sheet.max_row]:
        side = "right" if cell.column_letter == _AMOUNT else "left"
        cell.alignment = Alignment(horizontal=side, vertical="center", wrap_text=True, indent=1)
        if isinstance(cell.value, str):
            cell.data_type, cell.number_format = "s", "@"
