"""A claim, from its first bill to its money."""

from datetime import datetime

import openpyxl
import pypdfium2
import pytest

from kairos.bills.arguments import expense_in, keys_in, query_in
from kairos.bills.company import company_in
from kairos.bills.printing import join
from kairos.errors import Refusal
from tests.bills.samples import invoice_rows, invoice_xml, payment, pdf, sheet, train
from tests.bills.test_month_end import packed
from tests.servers.model import call

NOW = datetime(2026, 1, 2)


@pytest.fixture
def month(kairos):
    kairos.send(invoice_xml("1060.00", "11111111", "2025-03-06", "南京远山酒店有限公司"))
    kairos.send(invoice_xml("30.00", "22222222", "2025-03-20", "街角咖啡有限公司"))
    kairos.send(sheet(payment("23.00", "滴滴出行", "2025-03-05")), "1.pdf")
    return kairos


def test_a_claim_is_put_together_packed_handed_in_paid_and_reopened(month):
    assert month.ask("/claim 2025年3月").startswith("✓ 已建好报销单1“2025年3月”：2 张，共 ¥1,090.00，还没交")
    assert month.ask("/claim 不报 咖啡") == "✓ #2 不报。报销单1“2025年3月”：1 张，共 ¥1,060.00，还没交"
    assert "2 张，共 ¥1,083.00" in month.ask("/claim 加上 3")
    assert month.ask("/bill 1 报销额 900").endswith("¥1,060.00 2025年3月6日（按 ¥900.00 报）")
    assert "没有改" in month.ask("/bill 1 报销额 1100")
    month.ask("/note 1 请客户吃饭")
    total, [pack] = packed(month, "/pack")
    assert "共 ¥923.00" in total and "原件/2025-03-06_南京远山酒店_1060.00.xml" in pack.namelist()
    _, _, hotel, last = openpyxl.load_workbook(pack.open("报销明细.xlsx")).active.values
    assert (hotel[4], hotel[8], last[4]) == (900, "请客户吃饭；票面 ¥1,060.00；按 ¥900.00 报", 923)
    assert "标为已交，共 ¥923.00" in month.ask("/claim 已交")
    assert "1 张你说了不报（#2）；2 张已经交上去了（#3 #1）" in month.ask("/bills 报销")
    assert "标为已报销，共 ¥923.00" in month.ask("/reimbursed 报销单")
    assert "3 张，共 ¥1,113.00" in month.ask("/bills")
    month.ask("/claim 改名 三月")
    assert month.ask("/claim") == "报销单1“三月”：2 张，共 ¥923.00，已报销"
    assert month.ask("/claim 重开").startswith("✓ 已重开报销单1“三月”：2 张，共 ¥923.00，还没交")
    month.ask("/undo")
    assert month.ask("/claim").endswith("已报销")


@pytest.mark.parametrize(
    "marking", ["/reimbursed", "/reimbursed 2025年3月", "/reimbursed 2025年", "/claim 已交"]
)
def test_a_marking_never_covers_a_bill_that_came_after_the_pack(month, marking):
    packed(month, "/pack 2025年3月")
    month.send(invoice_xml("7.00", "33333333", "2025-03-21"))
    month.ask("/bills 2025年3月 报销")
    assert "已把 #1 #2 标为" in month.ask(marking)
    assert month.ask("/bills 报销").startswith("待报销的票据：1 张，共 ¥7.00")


def test_a_bill_that_was_added_and_not_packed_is_still_to_claim(month):
    packed(month, "/pack 2025年3月")
    assert "再说一次“打包”" in month.ask("/claim 加上 3")
    assert "1 张不在打好的包里（#3）" in month.ask("/claim 已交")
    assert month.ask("/claim").endswith("2 张，共 ¥1,090.00，已交")


def test_a_list_becomes_a_claim_with_its_first_change_and_an_undo_brings_the_bill_back(month):
    month.ask("/bills 报销")
    assert "1 张，共 ¥1,060.00" in month.ask("/claim 去掉 2")
    assert "2 张" in month.ask("/bills 报销")
    month.ask("/undo")
    assert month.ask("/claim").startswith("还没有报销单")


def test_a_trip_goes_by_the_days_of_its_tickets_and_the_month_takes_the_rest(month):
    month.send(sheet(train("上海虹桥", "南京南", 1, "130.00", 1)), "1.pdf")
    month.send(
        sheet(train("上海虹桥", "南京南", 5, "140.00", 2), train("南京南", "上海虹桥", 7, "150.00", 3)),
        "1.pdf",
    )
    started = month.ask("/claim 南京出差")
    assert "报销单1“南京出差”：3 张，共 ¥1,350.00" in started and "1 张不是发票或车票（#3）" in started
    assert "没找到去杭州的车票" in month.ask("/claim 杭州出差")
    month.ask("/bills 2025年3月 报销")
    rest, _ = packed(month, "/pack")
    packed(month, "/pack 1")
    assert "2 张，共 ¥160.00" in rest and "3 张在别的报销单里（#1 #5.1 #5.2）" in rest
    _, [pack] = packed(month, "/pack 报销单1")
    with pypdfium2.PdfDocument(pack.read("打印用.pdf")) as printout:
        assert len(printout) == 3 and len(pack.namelist()) == 4
    month.ask("/claim 已交 南京出差")
    month.ask("/claim 已交 2025年3月")
    month.ask("/bills 咖啡")
    assert month.ask("/reimbursed 报销单").startswith("是哪一单")


def test_a_trip_holds_its_rides_and_nights_though_their_invoices_came_later(month):
    rides = ["远山出行-行程单", "申请日期：2025-03-12 行程起止日期：2025-03-02 至 2025-03-03"]
    month.send(sheet([*rides, "共1笔行程，合计41.37元", "上车时间 起点 终点"]), "1.pdf")
    month.send(invoice_xml("41.37", "33333333", "2025-03-12", "远山出行有限公司"))
    month.send(pdf([*invoice_rows(), ["备注", "入住日期:2025-03-02"]]), "1.pdf")
    assert "2 张，共 ¥147.37" in month.ask("/claim 2025年3月2日到2025年3月3日 南京那趟")
    assert "1 张，共 ¥23.00" in month.ask("/bills 没发票的")


def test_an_expense_with_no_document_is_counted_claimed_and_undone(kairos):
    assert kairos.ask("/spent 2025年3月8号打车35") == "✓ 已记一笔 #1：打车 ¥35.00 2025年3月8日"
    assert "已经记过" in kairos.ask("/spent 2025-03-08 打车 35元")
    assert "1 张，共 ¥35.00" in kairos.ask("/bills 2025年3月 打车")
    _, [pack] = packed(kairos, "/pack 1")
    assert list(openpyxl.load_workbook(pack.open("报销明细.xlsx")).active.values)[1][-1] == "没有票据"
    kairos.ask("/undo"), kairos.ask("/undo")
    assert kairos.ask("/bills") == "没有找到票据。"


def test_a_model_makes_several_corrections_and_a_claim(month):
    month.start()
    steps = (
        call("handle_bills", action="更正", text="1号金额916 2号金额1080"),
        call("handle_bills", action="建报销单", text="1 2"),
    )
    month.script(*steps, "好了。")
    assert "2 张，共 ¥1,996.00" in month.ask("改一下再建个单")


def test_fields_are_emptied_and_take_what_people_write(month):
    assert "7-11 1,060.00 港币" in month.ask("/bill 1 商家 7-11 币种 港元")
    assert month.ask("/bill 1 商家 无 日期 无 币种 RMB") == "✓ 已更正 #1：发票 ¥1,060.00"
    assert "没有改" in month.ask("/bill 1 日期 2099-01-01")
    assert month.ask("/bill 1号2号3号没错").count("✓") == 3
    assert company_in("Acme Co., Ltd.").name == "Acme Co., Ltd."


@pytest.mark.parametrize(
    ("text", "day", "what", "amount", "currency"),
    [
        ("12月30号打车35", "2025-12-30", "打车", "35.00", "CNY"),
        ("昨天 3个人午饭花了１２８块5", "2026-01-01", "3个人午饭", "128.50", "CNY"),
        ("30号打车花了42块5", "2025-12-30", "打车", "42.50", "CNY"),
        ("1号午饭28", "2026-01-01", "午饭", "28.00", "CNY"),
        ("2号线地铁4元", "2026-01-02", "2号线地铁", "4.00", "CNY"),
        ("小费 5美元", "2026-01-02", "小费", "5.00", "USD"),
        ("20元停车费", "2026-01-02", "停车费", "20.00", "CNY"),
    ],
)
def test_an_expense_is_read_from_its_words(text, day, what, amount, currency):
    found = expense_in(text, NOW)
    assert (str(found.day), found.seller, str(found.amount), found.currency) == (day, what, amount, currency)


@pytest.mark.parametrize("text", ["打车", "上个月打车35", "2月30号打车35"])
def test_an_expense_needs_an_amount_and_one_day(text):
    with pytest.raises(Refusal):
        expense_in(text, NOW)


def test_bills_trips_and_claims_are_named_as_people_name_them():
    assert keys_in("4号5号和＃7.2、9-10 金额 1.5") == (["4", "5", "7.2", "9", "10"], "金额 1.5")
    assert query_in("#2024 #2025", NOW).keys == query_in("2024 2025", NOW).keys == ("2024", "2025")
    for text in ("南京出差", "上次去南京出差的", "上个月的南京出差", "出差去南京"):
        assert (query_in(text, NOW).trip, query_in(text, NOW).words) == ("南京", ())
    assert query_in("2号报销单", NOW).claim == query_in("报销单 2", NOW).claim == 2


def test_the_printout_embeds_its_font(month):
    _, [pack] = packed(month, "/pack 1")
    with pypdfium2.PdfDocument(pack.read("打印用.pdf")) as printout:
        fonts = [pypdfium2.raw.FPDFTextObj_GetFont(each) for each in printout[0].get_objects()]
        assert fonts and all(pypdfium2.raw.FPDFFont_GetIsEmbedded(each) == 1 for each in fonts)


def test_the_printout_draws_a_seal_that_was_a_signature_field(tmp_path):
    seal = b"1 0 0 rg 0 0 50 50 re f"
    (tmp_path / "a.pdf").write_bytes(
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 100 100]/Annots[4 0 R]>>endobj\n"
        b"4 0 obj<</Type/Annot/Subtype/Widget/FT/Sig/T(s)/F 132/Rect[25 25 75 75]/AP<</N 5 0 R>>>>endobj\n"
        b"5 0 obj<</Subtype/Form/BBox[0 0 50 50]/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>" % (len(seal), seal)
    )
    (tmp_path / "b.pdf").write_bytes(pdf(invoice_rows()))
    join(str(tmp_path / "out.pdf"), [str(tmp_path / "a.pdf"), str(tmp_path / "b.pdf")])
    with pypdfium2.PdfDocument(tmp_path / "out.pdf") as printout:
        assert printout[0].render(draw_annots=False).to_pil().convert("RGB").getpixel((50, 50)) == (255, 0, 0)


def test_the_question_before_erasing_says_what_becomes_of_a_claim(month):
    month.ask("/claim 2025年3月")
    assert "报销单" not in month.ask("/erase 3")
    assert "之后是 报销单1“2025年3月”：1 张，共 ¥30.00，还没交" in month.ask("/erase 1")
    assert "报销单1“2025年3月”没有别的票据，会一起删掉。" in month.ask("/erase 1 2")


def test_a_request_with_nothing_to_act_on_is_told_so_and_kept_only_if_it_may_be_a_note(kairos):
    for words in ("交上去了", "把2号也加上", "交给财务了"):
        assert kairos.ask(words) == "没有对得上的票据或报销单，什么都没动。"
    assert not kairos.app.archive.browse()
    assert kairos.ask("作业交上去了").startswith("已存档 #1【便签】《作业交上去了》\n只是存了下来")
