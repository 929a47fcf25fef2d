"""Totals, the pack and what has been reimbursed."""

import io
import zipfile
from datetime import datetime

import openpyxl
import pypdfium2
import pytest

from kairos.bills import facade
from kairos.bills.arguments import query_in
from kairos.bills.query import Query
from kairos.errors import Refusal
from tests.bills.samples import NUMBER, invoice_rows, invoice_xml, payment, pdf
from tests.servers.model import call
from tests.waiting import until

FILES = [
    (pdf(invoice_rows()), "1.pdf"),
    (invoice_xml(), "1.xml"),
    (invoice_xml("0.10", "00345678", "2025-03-20", "=HYPERLINK(a)/../书"), "1.xml"),
    (invoice_xml("500.00", "22345678", "2025-04-01"), "1.xml"),
    (pdf([[row] for row in payment("0.20", "街角花店")]), "1.pdf"),
]


@pytest.fixture
def month(kairos):
    for data, name in FILES:
        kairos.send(data, name)
    return kairos


def packed(assistant, words):
    """The total, and each zip."""
    seen = len(assistant.wechat.shown)
    assistant.wechat.say(words)
    until(lambda: any("已打包" in each.text for each in assistant.wechat.shown[seen:]))
    total, *rest = assistant.wechat.shown[seen:]
    return total.text, [zipfile.ZipFile(io.BytesIO(each.data)) for each in rest if each.kind == "file"]


def test_totals_go_by_the_bills_own_date_and_say_what_is_unsure(month):
    assert month.ask("/bills 2025年3月 按种类").splitlines() == [
        "2025年3月的票据：3 张，共 ¥106.30",
        "发票 2 张 ¥106.10",
        "支付 1 张 ¥0.20",
        "没算：1 张重复（#1）",
    ]
    assert "2025年3月 3 张 ¥106.30\n2025年4月 1 张 ¥500.00" in month.ask("/bills 按月")
    month.ask("/bill 3 币种 港币")
    assert "共 ¥606.20 + 0.10 港币" in month.ask("/bills")
    assert "2 张，共 ¥606.00" in month.ask("/bills 青禾")


def test_the_pack_holds_a_sheet_the_originals_and_a_printout(month):
    total, [pack] = packed(month, "/pack 2025年3月")
    assert total.startswith("报销单1“2025年3月”：2 张，共 ¥106.10") and "1 张不是发票或车票（#5）" in total
    originals = {name: pack.read(name) for name in pack.namelist() if name.startswith("原件/")}
    assert originals == {
        "原件/2025-03-05_南京青禾餐饮_106.00.xml": FILES[1][0],
        "原件/2025-03-20_=HYPERLINK(a)_.._书_0.10.xml": FILES[2][0],
    }
    _, first, second, last = openpyxl.load_workbook(pack.open("报销明细.xlsx")).active.rows
    assert (first[6].value, second[6].value, second[3].data_type) == (NUMBER, "00345678", "s")
    assert (first[4].value, last[0].value, last[4].value) == (106, "合计", 106.1)
    with pypdfium2.PdfDocument(pack.read("打印用.pdf")) as printout:
        invoice, stand_in = (page.get_textpage().get_text_bounded() for page in printout)
    assert "价税合计" in invoice and "本页是摘要" in stand_in


def test_a_claim_is_the_category_if_there_is_one_less_what_is_reimbursed_or_trashed(month):
    month.ask("/move 1 3 4 5 报销")
    month.ask("/delete 3")
    month.ask("/reimbursed 4")
    said = month.ask("/bills 报销")
    assert said.startswith("待报销的票据：2 张，共 ¥106.20") and "1 张已报销（#4）" in said
    assert month.ask("/reimbursed") == "✓ 已把 #5 #2 标为已报销，共 ¥106.20"
    assert "没有打包" in month.ask("/pack 报销")
    month.ask("/undo")
    until(lambda: not month.app.bills.scanner.read_next())
    assert month.ask("/bills 报销") == said


def test_a_large_pack_comes_in_parts_that_each_open(month, monkeypatch):
    monkeypatch.setattr(facade, "LARGEST_PART", 40_000)
    _, parts = packed(month, "/pack 2 3 4 5")
    names = [name for part in parts for name in part.namelist()]
    assert len(parts) > 1 and all(len(part.fp.getvalue()) <= 40_000 and not part.testzip() for part in parts)
    assert sum(name.startswith("原件/") for name in names) == 4 and names[0] == "报销明细.xlsx"


def test_a_model_gets_the_total_from_code_and_packs_what_it_showed(month):
    month.start()
    month.script(call("sum_bills", query="2025-04"), lambda request: request.last)
    assert "1 张，共 ¥500.00" in month.ask("四月花了多少")
    month.script(call("handle_bills", action="打包"), "好了。")
    month.wechat.say("打包")
    total, file = month.hears("1 张，共 ¥500.00，还没交\n#4"), month.hears(".zip")
    assert total.at < file.at and "✓ 已打包 1 张" in month.hears("好了。").text


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("上月", "2024-12-01", "2024-12-31"),
        ("２０２４－１０", "2024-10-01", "2024-10-31"),
        ("2023年10月到12月", "2023-10-01", "2023-12-31"),
        ("2024-02-03至2024-02-29 报销", "2024-02-03", "2024-02-29"),
        ("上季度", "2024-10-01", "2024-12-31"),
        ("去年上半年", "2024-01-01", "2024-06-30"),
        ("2024", "2024-01-01", "2024-12-31"),
    ],
)
def test_a_period_is_read_as_people_write_it(text, since, until):
    query = query_in(text, datetime(2025, 1, 15))
    assert (str(query.since), str(query.until), query.words) == (since, until, ())


@pytest.mark.parametrize("text", ["没报销过", "还没有报过", "未报销"])
def test_a_denial_asks_for_what_is_still_to_claim(text):
    assert query_in(text, datetime(2025, 1, 15)) == Query(to_claim=True)


@pytest.mark.parametrize("text", ["2024-13", "2024年2月30日", "3月 5月", "下个月", "长" * 300])
def test_a_period_that_cannot_be_is_refused(text):
    with pytest.raises(Refusal):
        query_in(text, datetime(2025, 1, 15))
