"""What a bill's fields mean for search, corrections and the pack."""

from tests.bills.samples import invoice_xml, payment, pdf
from tests.bills.test_month_end import packed


def test_an_invoice_is_found_and_listed_under_its_own_date(kairos):
    kairos.send(invoice_xml(day="2025-03-05"), "1.xml")
    found = kairos.ask("/find 2025年3月的青禾")
    assert found.startswith("#1") and "3月5日" in found
    kairos.ask("#1 日期是2025年4月1日")
    assert kairos.ask("/find 青禾 @2025-04").startswith("#1")
    assert kairos.ask("/find 青禾 @2025-03").startswith("没有找到")
    kairos.ask("/undo")
    assert kairos.ask("/find 青禾 @2025-03").startswith("#1")


def test_the_day_that_an_invoice_was_sent_still_finds_it_as_close(kairos):
    kairos.send(invoice_xml(day="2025-03-05"), "1.xml")
    found = kairos.ask("/find 青禾 @今天")
    assert "相近" in found and "#1" in found


def test_a_red_letter_invoice_still_subtracts_after_a_correction_with_no_sign(kairos):
    kairos.send(invoice_xml("-200.00"), "1.xml")
    assert "-¥180.00" in kairos.ask("#1 金额是 180")
    assert "共 -¥180.00" in kairos.ask("/bills")


def test_a_pack_names_the_payment_that_a_grouped_sum_hid(kairos):
    kairos.send(invoice_xml(), "1.xml")
    kairos.send(pdf([[row] for row in payment("0.20", "街角花店")]), "1.pdf")
    kairos.ask("/bills 按月")
    packed(kairos, "/pack")
    assert any("⚠ 包里的 #2 不是发票或车票" in each.text for each in kairos.wechat.shown)


def test_a_kind_of_photo_makes_a_rule_and_a_certain_photo_does_not(world):
    for words in ("猫的照片放到宠物", "鸽子的照片放到小鸟"):
        assert world.changes(words) == ["remember"]
    for words in ("把猫的照片放到宠物", "昨天的照片放到旅行", "刚才的照片放到宠物"):
        assert "remember" not in world.changes(words)
