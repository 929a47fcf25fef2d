import io
import struct
from datetime import datetime

import pytest
from openpyxl import Workbook

from kairos.reading import office, workbooks
from kairos.reading.office import read_office
from tests.reading.office_samples import ods, xlsb, xlsx


def text_of(book):
    if isinstance(book, Workbook):
        book.save(saved := io.BytesIO())
        book = saved.getvalue()
    content = read_office(book, lambda: None)
    return content.text + content.problem


def test_hidden_sheets_rows_and_columns_are_read_and_an_empty_cell_keeps_its_place():
    book = Workbook()
    for row in [[None, "金额"], ["水费", 35], ["电费", 80]]:
        book.active.append(row)
    book.active.row_dimensions[2].hidden = book.active.column_dimensions["B"].hidden = True
    for name, state in {"底稿": "hidden", "参数": "veryHidden"}.items():
        book.create_sheet(name).sheet_state = state
        book[name]["A1"] = f"{name}里的字"
    assert text_of(book) == "Sheet\n\t金额\n水费\t35\n电费\t80\n底稿\n底稿里的字\n参数\n参数里的字"


def test_a_binary_workbook_gives_its_hidden_sheet_and_row_and_its_chinese_date():
    assert text_of(xlsb(46127, number_format=31)) == "2026-04-15"


def test_an_open_document_gives_its_hidden_sheet_and_row():
    assert text_of(ods("电费")).split()[-1] == "电费"


def test_an_old_workbook_is_changed_only_where_it_hides_or_has_a_chinese_date():
    def stream(sheet, row, built_in, custom):
        code = "yyyy年m月d日".encode("utf-16-le")
        records = [
            (0x41E, struct.pack("<HHB", 176, len(code) // 2, 1) + code),
            *((0xE0, struct.pack("<HH16x", 0, each)) for each in (built_in, custom, 10)),
            (0x85, struct.pack("<IBB", 99, sheet, 0)),
            (0x208, struct.pack("<12xB3x", row)),
            (0x203, b"\x20" * 14),
        ]
        return b"".join(struct.pack("<HH", kind, len(body)) + body for kind, body in records)

    assert workbooks.Workbook()._binary(stream(2, 0x21, 58, 176), workbooks._XLS) == stream(0, 1, 14, 14)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("yyyy年m月d日", "2026-04-15"),
        ('[DBNum1][$-804]m"月"d"日"', "2026-04-15"),
        ("m月d日 h时mm分", "2026-04-15 09:30:00"),
        ("h时mm分", "09:30:00"),
        ('0" days"', "46127 days"),
        ("[Red]#,##0", "46,127"),
    ],
)
def test_a_date_in_a_chinese_format_is_a_date(code, shown):
    book = Workbook()
    book.active["A1"] = datetime(2026, 4, 15, 9, 30)
    book.active["A1"].number_format = code
    assert text_of(book) == shown


def test_a_date_in_a_built_in_chinese_format_is_a_date():
    book = Workbook()
    for row, number in enumerate((31, 57, 58), 1):
        cell = book.active.cell(row, 1, 46127)
        cell.number_format = "0.00"
        cell._style.numFmtId = number
    assert text_of(book).split() == ["2026-04-15"] * 3


def test_cells_that_lie_far_apart_cost_nothing_for_what_is_between():
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "开头", "结尾"
    assert text_of(book) == "开头\n\t结尾"


def test_a_huge_workbook_gives_its_first_rows_and_says_so(monkeypatch):
    monkeypatch.setattr(office, "Workbook", lambda: workbooks.Workbook(cells_left=6))
    text = text_of(xlsx(甲=[[f"客户{n}", n] for n in range(3000)], 乙=[["别的"]]))
    assert "客户0\t0\n客户1\t1\n客户2\t2" in text and "客户9" not in text and "表格很大" in text
