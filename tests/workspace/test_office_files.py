import io
from datetime import datetime
from functools import cache

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font

from kairos.errors import Refusal
from kairos.workspace import word
from tests.servers.model import call, calls
from tests.waiting import until

REPORT = """# 一月工作小结

## 进展

**结论：**按期完成，详见[看板](https://example.com/a)。<b>不是标签</b>

1. 签约 3 家
   - 其中续约 1 家
2. 回款 12 万

| 客户 | 金额 |
| --- | --- |
| 青禾 | **8 万** |
| 远帆 | 4 万 |

1. 下月重新编号

签字：________ 日期：________
"""


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


@cache
def lease():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "青禾公寓"
    document.add_heading("租赁合同", 0)
    paragraph = document.add_paragraph()
    for position, text in enumerate(["乙方：", "____", "，月租", "______", "元，付给青", "禾公寓。"]):
        run = paragraph.add_run(text)
        run.underline, run.bold = "_" in text, position == 0
    document.add_paragraph("签字：\t______")
    table = document.add_table(2, 2, "Table Grid")
    table.cell(0, 0).text, table.cell(1, 0).text = "电话", "押金"
    return saved(document)


def ledger():
    book = Workbook()
    sheet = book.active
    sheet.title = "明细"
    rows = [
        ("日期", "项目", "金额"),
        (datetime(2027, 1, 4), "房租", 3000),
        (datetime(2027, 1, 5), "水费", 50),
    ]
    for row in [*rows, ("合计", None, "=SUM(C2:C3)")]:
        sheet.append(row)
    sheet.merge_cells("A4:B4")
    sheet["C1"].font, sheet["C3"].number_format = Font(bold=True), "¥0.00"
    sheet.column_dimensions["C"].width = 30
    book.create_sheet("总览").append(["=明细!$C$4*2", "=C4"])
    return saved(book)


def test_markdown_becomes_a_word_document_in_which_outside_text_stays_text(desk):
    assert "1 个表格，还有 2 处横线没填" in desk.run("write_file", path="小结.docx", content=REPORT).receipt
    document = docx.Document(desk.folder / "小结.docx")
    assert [each.style.name for each in document.paragraphs[:2]] == ["Title", "Heading 2"]
    assert [each.text for each in document.paragraphs[2].runs if each.bold] == ["结论："]
    text = desk.run("read_file", path="小结.docx").text
    assert "看板（https://example.com/a）。<b>不是标签</b>\n1.\t签约 3 家\n•\t其中续约 1 家\n2.\t回款" in text
    assert "| 青禾 | 8 万 |" in text and "1.\t下月" in text


def test_blanks_and_cells_are_filled_in_the_format_that_they_had(desk):
    desk.put("租约.docx", lease())
    filling = {"path": "租约.docx", "old": "乙方：____，月租______元", "new": "乙方：林<晓>，月租3200元"}
    assert "+乙方：林<晓>，月租3200元" in desk.ask("edit_file", **filling)
    assert "还有 1 处横线没填" in desk.run("edit_file", **filling).receipt
    desk.run(
        "edit_file", path="租约.docx", old="| 押金 |  |", new="| 押金 | 6400 |\n| 车位 | 无 |\n另有约定。"
    )
    with pytest.raises(Refusal, match="2 处"):
        desk.run("edit_file", path="租约.docx", old="青禾", new="远帆")
    desk.run("edit_file", path="租约.docx", old="青禾", new="远帆", every=True)
    document = docx.Document(desk.folder / "租约.docx")
    runs = document.paragraphs[1].runs
    assert [each.text for each in runs if each.underline] == ["林<晓>", "3200"] and runs[0].bold
    assert [[e.text for e in row.cells] for row in document.tables[0].rows][1:] == [
        ["押金", "6400"],
        ["车位", "无"],
    ]
    assert document.sections[0].header.paragraphs[0].text == "远帆公寓"
    assert (
        document.paragraphs[1].text.endswith("付给远帆公寓。")
        and document.paragraphs[-1].text == "另有约定。"
    )


@given(st.integers(0, 40), st.integers(0, 20), st.text("甲方_ <&\n\t↵", max_size=8))
def test_a_document_reads_as_it_was_edited(start, length, new):
    text = word.text_in(data := lease())
    body, table = text.split("\n|", 1)
    wanted = f"{body[:start]}{new}{body[start + length :]}\n|{table}"
    assert word.text_in(word.reworded(data, wanted)) == wanted


def test_rows_and_columns_come_and_go_with_the_formulas_and_formats_following(desk):
    def edit(at, content="", action="set"):
        desk.run("edit_sheet", path="账.xlsx", at=at, content=content, action=action)
        return load_workbook(desk.folder / "账.xlsx")

    desk.put("账.xlsx", ledger())
    assert "行,A,B,C\n1,日期,项目,金额\n2,2027-01-04,房租,3000" in desk.run("read_file", path="账.xlsx").text
    book = edit("明细!4", "2027-01-06,=cmd|x,80.5", "insert")
    sheet = book["明细"]
    assert [each.value for each in sheet[4]] == [datetime(2027, 1, 6), "=cmd|x", 80.5]
    assert (sheet["B4"].data_type, sheet["C4"].number_format, sheet["C5"].value) == (
        "s",
        "¥0.00",
        "=SUM(C2:C4)",
    )
    assert (str(sheet.merged_cells), *next(book["总览"].values)) == ("A5:B5", "=明细!$C$5*2", "=C4")
    sheet = edit("明细!C", "经手人\n小林", "insert")["明细"]
    assert (sheet["C2"].value, sheet["D5"].value, sheet.column_dimensions["D"].width) == (
        "小林",
        "=SUM(D2:D4)",
        30,
    )
    assert edit("明细!2:3", action="delete")["明细"]["D3"].value == "=SUM(D2:D2)"
    assert edit("明细!E1", "备注")["明细"]["E1"].font.bold
    assert edit("汇总!A1", "占比\n12.5%")["汇总"]["A2"].value == 0.125
    assert edit("总览!", action="delete").sheetnames == ["明细", "汇总"]


@pytest.mark.parametrize(
    ("at", "action", "cause"),
    [
        ("B2", "set", "表名!B3"),
        ("明细!第二行", "set", "at 要写成"),
        ("没有!2", "delete", "没有这个工作表"),
        ("明细!B4", "set", "合并"),
        ("明细!B2", "delete", "整行或整列"),
        ("明细!A999999", "set", "太远"),
        ("a/b!A1", "set", "名字"),
    ],
)
def test_a_doubtful_place_changes_nothing(desk, at, action, cause):
    file = desk.put("账.xlsx", before := ledger())
    with pytest.raises(Refusal, match=cause):
        desk.run("edit_sheet", path="账.xlsx", at=at, content="1", action=action)
    assert file.read_bytes() == before


def test_a_lease_is_filled_with_no_yes_and_its_original_stays(assistant):
    assistant.start().wechat.send_file(original := lease(), "租约.docx")
    assistant.hears("已存档 #1")
    path = "存档副本/0001-截图.docx"
    blanks = [("乙方：____", "乙方：林晓"), ("租______", "租3200"), ("\t______", "\t林晓")]
    filling = [("edit_file", {"path": path, "old": old, "new": new}) for old, new in blanks]
    assistant.script(call("copy_to_workspace", ids=[1]), call("read_file", path=path))
    assistant.script(calls(*filling, ("send_file", {"path": path, "name": "林晓/租约"})), "填好了。")
    assistant.wechat.say("乙方林晓，月租3200，填好发我")
    reply = assistant.hears("填好了").text
    assert reply.count("已修改") == 1 and "横线" not in reply and "存档为 #2" in reply
    assert "✓ 已修改 截图.docx" in reply and "已发送" not in reply
    assert assistant.wechat.shown[-2].text == "林晓_租约.docx"
    assert "乙方：林晓，月租3200元" in word.text_in(assistant.wechat.shown[-2].data)
    assert assistant.app.archive.get(1).path.read_bytes() == original
    assistant.script(calls(("send_file", {"path": path}), ("send_image", {"id": 1})), "都给你。")
    assistant.wechat.say("连空白的再发一次")
    assistant.hears("都给你")
    assert [each.text for each in assistant.wechat.shown[-3:-1]] == ["截图.docx"] * 2


def test_a_workbook_that_was_sent_gains_a_sheet_with_no_yes_and_is_found_again(assistant):
    sending = ("send_file", {"path": "合同台账.xlsx"})
    assistant.start().script(
        calls(("write_file", {"path": "合同台账.xlsx", "content": "# 合同\n甲方\n青禾"}), sending)
    )
    assistant.wechat.say("做个台账")
    assistant.hears("存档为 #1")
    assistant.script(calls(("write_file", {"path": "合同台账.xlsx", "content": "# 汇总\n份数,1"}), sending))
    assistant.wechat.say("加一个汇总sheet")
    assert "✓ 已修改 合同台账.xlsx（合同 2 行，汇总 1 行）" in assistant.hears("存档为 #2").text
    assert load_workbook(io.BytesIO(assistant.wechat.shown[-2].data)).sheetnames == ["合同", "汇总"]
    until(lambda: len(assistant.app.archive.search("合同台账")) == 2)
    (assistant.home.workspace / "合同台账.xlsx").write_bytes(ledger())
    assistant.script(call("edit_sheet", path="合同台账.xlsx", at="明细!C2", content="1"))
    assert "+2,2027-01-04,房租,1" in assistant.ask("再改一下")


def test_a_column_is_as_wide_as_its_longest_number():
    rows = ["门店|" + "十二月收入|" * 5 + "率", "-|" * 7, "滨江店|" + "162,500|" * 5 + "9%"]
    [table] = docx.Document(io.BytesIO(word.document_of("\n".join(f"|{each}" for each in rows)))).tables
    cell = table.cell(1, 1)
    assert cell.width.pt - 10.8 >= 7 * 0.6 * cell.paragraphs[0].runs[0].font.size.pt
    assert sum(each.width.cm for each in table.columns) < 14.7


def test_notes_come_once_after_all_receipts_and_the_model_is_not_given_them_to_repeat(assistant):
    reminders = [("set_reminder", {"text": each, "when": "每天9点"}) for each in ("吃药", "浇花")]
    sheets = [("write_file", {"path": "甲.xlsx", "content": "1"})]
    sheets += [
        ("edit_sheet", {"path": "甲.xlsx", "at": at, "content": "=A1*2", "action": "formula"})
        for at in ("B1", "C1")
    ]
    assistant.start().script(calls(*reminders, *sheets))
    *receipts, window, formulas = assistant.ask("照老样子办").splitlines()[1:]
    assert {each[0] for each in receipts} == {"✓"} and "拦下提醒" in window and "WPS" in formulas
    assert "WPS" not in assistant.requests("chat")[-1].text
