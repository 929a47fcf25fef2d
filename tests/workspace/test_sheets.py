import zipfile

import pytest
from openpyxl import load_workbook

from kairos.errors import Refusal
from kairos.owner.outbox import State

TABLE = (
    '项目,金额,单号\r\n"咖啡,大杯",35.50,012345\r\n=cmd|x,"1,200",24332000000123456789\r\n\r\n合计,1235.5\r\n'
)


def test_an_xlsx_is_a_real_workbook_in_which_only_amounts_are_numbers(desk):
    assert "咖啡,大杯" in desk.ask("write_file", path="报销.XLSX", content=TABLE)
    desk.run("write_file", path="报销.XLSX", content=f"\ufeff{TABLE}")
    sheet = load_workbook(desk.folder / "报销.XLSX").active
    assert list(sheet.values) == [
        ("项目", "金额", "单号"),
        ("咖啡,大杯", 35.5, "012345"),
        ("=cmd|x", 1200, "24332000000123456789"),
        (None, None, None),
        ("合计", 1235.5, None),
    ]
    assert (sheet["A3"].data_type, sheet["B2"].number_format) == ("s", "0.00")
    assert '"咖啡,大杯",35.5,012345' in desk.run("read_file", path="报销.XLSX").text
    assert "都不保留" in desk.ask("write_file", path="报销.XLSX", content="甲")


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("a.xlsx", "| 甲 | 乙 |", "Markdown"),
        ("a.xlsx", "\n", "空的"),
        ("a.xlsx", "," * 300, "太大"),
        ("a.xls", "甲,乙", ".xlsx"),
        ("a.pdf", "正文", "写不了"),
    ],
)
def test_a_file_that_would_not_open_right_is_refused(desk, path, content, cause):
    with pytest.raises(Refusal, match=cause):
        desk.run("write_file", path=path, content=content)


def test_a_file_that_is_only_named_xlsx_is_said_to_be_unreadable(desk):
    desk.put("a.xlsx", "甲,乙")
    with pytest.raises(Refusal, match="不是能打开的 Excel"):
        desk.run("read_file", path="a.xlsx")


def test_a_csv_file_reaches_the_owner_with_one_bom_however_it_was_made(desk, owner):
    desk.run("write_file", path="a.csv", content="甲,1\n")
    assert (desk.folder / "a.csv").read_bytes() == "甲,1\n".encode("utf-8-sig")
    desk.put("b/a.csv", "乙,2\n")
    desk.put("c.csv", "丙,3\n".encode("gbk"))
    desk.run("send_file", path="b/a.csv")
    desk.run("send_file", path="a.csv", others=["b/a.csv", "c.csv"])
    single, several = owner.outbox.messages(State.WAITING)
    assert single.file.read_bytes() == "乙,2\n".encode("utf-8-sig")
    with zipfile.ZipFile(several.file) as packed:
        assert {name: packed.read(name) for name in packed.namelist()} == {
            "a.csv": "甲,1\n".encode("utf-8-sig"),
            "a (2).csv": "乙,2\n".encode("utf-8-sig"),
            "c.csv": "丙,3\n".encode("gbk"),
        }


@pytest.mark.parametrize(
    ("name", "written", "stored"),
    [
        ("a.csv", "=1+1,@a,+b,-2+c\n", "'=1+1,'@a,'+b,'-2+c\n"),
        ("a.CSV", '\ufeff=A1,"=F(""a"",1)", ＝2\r\n', '\'=A1,"\'=F(""a"",1)",\' ＝2\r\n'),
        ("a.tsv", "a,=b\t=c\n", "a,=b\t'=c\n"),
        ("a.csv", '-5,+3.5%,"-1,200",-,"a,=b\n=c",a=b', None),
        ("a.txt", "=1+1", None),
    ],
)
def test_a_cell_that_excel_would_run_is_written_as_text(desk, name, written, stored):
    desk.run("write_file", path=name, content=written)
    assert (desk.folder / name).read_bytes().decode("utf-8-sig") == (stored or written)


def test_a_change_to_a_csv_file_keeps_its_formulas_and_adds_none(desk):
    desk.put("a.csv", "1,=A1*2\n2,x\n")
    desk.run("edit_file", path="a.csv", old="x", new="=B1")
    assert (desk.folder / "a.csv").read_text() == "1,=A1*2\n2,'=B1\n"
    desk.run("write_file", path="a.csv", content="3,=A1*2\n4,=B2\n")
    assert (desk.folder / "a.csv").read_text() == "3,=A1*2\n4,'=B2\n"


def test_a_formula_is_live_only_if_it_is_asked_for_and_over_the_workbooks_own_cells(desk):
    live = ["=SUMIF(流水!B2:B7,A2,'流 水'!$C:$C)", '=IF(B2>0,ROUND(C2/B2,3),"无")', "=b2*1.5"]
    text = [
        '=HYPERLINK("http://a.example/"&A1)',
        "=cmd|x!A1",
        "='[b.xlsx]表'!A1",
        "=1+1",
        "=SUM(A1",
        "=A1(2)",
    ]
    content = "\n".join('"{}"'.format(each.replace('"', '""')) for each in live + text)
    desk.run("write_file", path="a.xlsx", content=content)
    assert {each.data_type for each in load_workbook(desk.folder / "a.xlsx").active["A"]} == {"s"}
    done = desk.run("edit_sheet", path="a.xlsx", at="A1", content=content, action="formula")
    cells = [(each.value, each.data_type) for each in load_workbook(desk.folder / "a.xlsx").active["A"]]
    assert cells == [(each, "f") for each in live] + [(each, "s") for each in text]
    assert "6 格以 = 开头的是文字" in done.receipt
