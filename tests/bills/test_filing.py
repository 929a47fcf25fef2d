"""Bills as they arrive: the receipt, copies, corrections, the company, and older items."""

import json
import sqlite3
from contextlib import closing

import pytest

from kairos.app import App
from kairos.bills.company import Company
from tests import daemon
from tests.assistant import label
from tests.bills import samples
from tests.bills.samples import BUYER, NUMBER, SELLER, TAX_ID, invoice_rows, invoice_xml, payment, pdf
from tests.pictures import screenshot
from tests.waiting import until


def amounts(assistant):
    return {each.bill.id: str(each.fields.amount) for each in assistant.app.bills.claims.expenses()}


def test_the_receipt_names_the_seller_the_amount_and_the_day(kairos):
    assert (
        kairos.send(pdf(invoice_rows()), "1.pdf")
        == "已存档 #1【票据账单】《南京青禾餐饮 ¥106.00》2025年3月5日"
    )
    assert kairos.app.archive.get(1).path.name == "0001-南京青禾餐饮 ¥106.00.pdf"
    named = kairos.send(invoice_xml("-30.00", "25312000000000000002", blue="N"), "客户聚餐退款.xml")
    assert named.endswith("《客户聚餐退款》-¥30.00 2025年3月5日\n这是红字发票，合计时会减掉。")
    assert kairos.ask("/bills").startswith("票据：2 张，共 ¥76.00")


def test_a_rule_about_invoices_holds_for_one_in_xml(kairos):
    kairos.ask("/remember 以后发票放到报销")
    kairos.ask("/remember 以后小票放到买菜")
    assert "【报销】" in kairos.send(invoice_xml())


def test_one_invoice_in_four_files_and_its_payment_count_once(kairos):
    kairos.send(screenshot(samples.as_text(invoice_rows()), width=1400), "1.png")
    assert "和 #1 是同一张，只算一次" in kairos.send(pdf(invoice_rows()), "1.pdf")
    assert "是同一张" in kairos.send(samples.ofd(), "1.ofd") and "是同一张" in kairos.send(invoice_xml())
    paid = kairos.send(pdf([[row] for row in payment()]), "1.pdf")
    assert "待核对" not in paid and "同一笔钱" in paid
    assert amounts(kairos) == {4: "106.00"}
    kairos.ask("/bill 5 单独算")
    kairos.ask("/delete 4")
    assert amounts(kairos) == {3: "106.00", 5: "106.00"}


def test_a_shared_number_or_a_shared_amount_alone_merges_nothing(kairos):
    kairos.send(invoice_xml(number="12345678"))
    kairos.send(invoice_xml("88.00", number="12345678"))
    kairos.send(invoice_xml(number="12345678", day="2024-01-01", seller="别家书店"))
    kairos.send(invoice_xml(number="87654321"))
    kairos.send(pdf([[row] for row in payment(payee="街角花店")]), "1.pdf")
    assert len(amounts(kairos)) == 5


def test_a_correction_changes_the_title_outlasts_a_new_reading_and_can_be_undone(kairos, home):
    kairos.send(pdf([[row] for row in payment()]), "1.pdf")
    assert (
        kairos.ask("/bill ＃1 金额 １,３９９ 日期 2025-02-01")
        == "✓ 已更正 #1：青禾餐饮 ¥1,399.00 2025年2月1日"
    )
    assert kairos.app.archive.get(1).title == "青禾餐饮 ¥1,399.00"
    kairos.close()
    with closing(sqlite3.connect(home.database)) as db, db:
        db.execute("UPDATE bills SET digest = '', reading = NULL")
    bills = kairos.restart().app.bills
    bills.catch_up()
    assert amounts(kairos) == {1: "1399.00"} and bills.claims.expenses()[0].fields.checked
    kairos.ask("/undo")
    assert amounts(kairos) == {1: "106.00"} and kairos.app.archive.get(1).title == "青禾餐饮 ¥106.00"


@pytest.mark.parametrize("change", ["金额 一千", "金额 1.234", "金额 9 日期 2025-02-30", "种类 门票", "随便"])
def test_a_bad_correction_changes_nothing(kairos, change):
    kairos.send(invoice_xml())
    assert "没有改" in kairos.ask(f"/bill 1 {change}") and amounts(kairos) == {1: "106.00"}


def test_the_owner_can_say_what_is_a_bill_and_what_is_none(kairos):
    kairos.send(invoice_xml())
    kairos.send("手写的条子".encode(), "1.txt")
    kairos.ask("/bill 1 不是票据")
    kairos.ask("/bill 2 金额 20美元")
    assert kairos.ask("/bills").startswith("票据：1 张，共 20.00 美元")


def test_an_invoice_made_out_to_someone_else_is_pointed_out_at_once(kairos):
    assert "不对" in kairos.ask(f"/company {BUYER} {TAX_ID[:-1]}0")
    assert kairos.ask(f"/company {BUYER}税号{TAX_ID.lower()}") == f"✓ 已记下公司抬头：{BUYER}，税号 {TAX_ID}"
    assert "⚠" not in kairos.send(invoice_xml())
    assert "⚠ 这张票抬头是“个人”" in kairos.send(invoice_xml(number="12345678", buyer="个人"))
    other_id = invoice_xml(number="87654321").replace(TAX_ID.encode(), b"91320100000000000X")
    assert "⚠ 这张票税号是 91320100000000000X" in kairos.send(other_id)


def test_items_from_before_the_upgrade_are_read_in_silence(kairos, home, wechat):
    kairos.send(invoice_xml())
    kairos.close()
    with closing(sqlite3.connect(home.database)) as db, db:
        db.executescript("DELETE FROM bills; DELETE FROM state WHERE key LIKE 'bills.%'")
    kairos.restart()
    until(lambda: amounts(kairos) == {1: "106.00"})
    assert kairos.ask("/bills").startswith("票据：1 张") and len(wechat.shown) == 2


def test_a_model_reads_what_code_could_not_check_and_its_amount_stays_unchecked(assistant, wechat):
    assistant.roles.update(filing=label("票据账单", "午饭"), other={"kind": "支付", "amount": 108})
    assistant.start(vision=assistant.model.section("eyes"))
    wechat.send_file(invoice_xml("55.00"), "1.xml")
    assert assistant.hears("#1").text.endswith("《午饭》¥55.00 2025年3月5日")
    wechat.send_image(screenshot(payment()))
    until(lambda: amounts(assistant).get(2) == "108.00")
    listed = assistant.ask("/bills")
    assert "#2 青禾餐饮 ¥108.00 2025年3月4日（金额待核对，模型和文字识别" in listed
    assert "#2 2025年3月4日 青禾餐饮 ¥108.00 待核对" in listed
    assert len(assistant.requests("other")) == 1


def test_the_command_lists_and_packs_right_after_add(home, tmp_path):
    files = {"a.pdf": pdf(invoice_rows(capitals="", tax=""), code=f"01,32,,{NUMBER},106,20250305,,AB12")}
    files |= {
        "b.xml": invoice_xml(),
        "c.xml": invoice_xml("7", "12345678", "2025-04-01"),
        "d.xml": b"<a>1</a>",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    daemon.configure(home)
    assert daemon.kairos(home, "add", *(tmp_path / name for name in files)).returncode == 0
    listed = daemon.kairos(home, "bills", "--until", "2025-03-31", "--json", "--pack", tmp_path / "包.zip")
    shared = {"kind": "发票", "amount": "106.00", "currency": "CNY", "date": "2025-03-05", "seller": SELLER}
    shared |= {"number": NUMBER, "checked": True, "doubtful": False}
    shared |= {"part": None, "printed": "106.00", "state": "paid", "claim": None}
    assert list(map(json.loads, listed.stdout.splitlines())) == [
        {"id": 2, **shared, "duplicate_of": None},
        {"id": 1, **shared, "duplicate_of": 2},
    ]
    assert "1 张，共 ¥106.00" in listed.stderr and (tmp_path / "包.zip").read_bytes().startswith(b"PK")


def test_add_warns_of_a_copy_and_of_another_buyer_and_a_hit_shows_no_tags(home, tmp_path):
    files = {"a.xml": invoice_xml(), "b.xml": invoice_xml() + b"\n"}
    files["c.xml"] = invoice_xml("7", "12345678", seller="别家书店", buyer="个人")
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    daemon.configure(home)
    with closing(App(home)) as app:
        app.bills.set_company(Company(BUYER))
    warnings = daemon.kairos(home, "add", *(tmp_path / name for name in files)).stderr
    assert "#2 和 #1 是同一张" in warnings and "#3 ⚠ 这张票抬头是“个人”" in warnings
    with closing(App(home)) as app:
        [hit] = app.archive.search("别家书店")
    assert "别家书店" in hit.snippet and "<" not in hit.snippet + hit.item.summary
