"""The 票据 tab in real Chromium."""

import zipfile

import pytest
from playwright.sync_api import expect

from kairos.bills.company import Company
from tests.bills.samples import BUYER, TRAVELLERS_MONTH, invoice_rows, invoice_xml, payment, pdf, sheet
from tests.waiting import until
from tests.web.browsing import fits, in_chromium_only, press


@in_chromium_only
@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_bill_is_corrected_beside_its_picture_and_the_claim_is_downloaded_and_marked(site, page):
    site.file(pdf(invoice_rows()), "1.pdf")
    site.file(invoice_xml("50.00", "12345678", "2025-04-01", "&lt;b&gt;书店"), "2.xml")
    site.file(pdf([[row] for row in payment("20.00", "街角花店", status="有退款")]), "3.pdf")
    until(lambda: len(site.app.bills.claims.expenses()) == 3)
    page.goto(site.link)
    page.get_by_role("link", name="票据", exact=True).click()
    total = page.locator("#total b")
    expect(total).to_have_text("¥176.00")
    expect(page.locator(".bill .words p").first).to_have_text("<b>书店")
    expect(page.locator(".months span")).to_have_text(["¥126", "¥50"])

    press(page, "修改", ".bill:has-text('待核对')")
    expect(page.locator(".editing .editor img")).not_to_have_js_property("naturalWidth", 0)
    assert fits(page)
    page.locator(".editing").get_by_label("金额").fill("30")
    press(page, "保存", ".editing")
    expect(total).to_have_text("¥186.00")
    expect(page.locator(".amount small")).to_have_count(0)

    page.get_by_role("link", name="2025-03").click()
    page.get_by_role("link", name="待报销").click()
    expect(total).to_have_text("¥106.00")
    with page.expect_download() as download:
        page.get_by_role("link", name="打包下载").click()
    assert download.value.suggested_filename == "报销_2025年3月_1张.zip"
    with zipfile.ZipFile(download.value.path()) as pack:
        assert pack.namelist() == ["报销明细.xlsx", "打印用.pdf", "原件/2025-03-05_南京青禾餐饮_106.00.pdf"]
    press(page, "这些报销了")
    expect(total).to_have_text("—")
    press(page, "撤销")
    expect(total).to_have_text("¥106.00")


@in_chromium_only
@pytest.mark.parametrize("screen", ["phone"])
def test_a_months_mixed_bills_become_the_right_claim_by_ticks(site, page):
    for data, name in TRAVELLERS_MONTH:
        site.file(data, name)
    site.file(invoice_xml("88.00", "44444444", "2025-03-09", buyer="别家贸易有限公司"), "9.xml")
    site.app.bills.set_company(Company(BUYER))
    until(lambda: not site.app.bills.scanner.unread() and len(site.app.bills.claims.expenses()) == 9)
    page.goto(site.link)
    page.get_by_role("link", name="票据", exact=True).click()
    page.get_by_role("link", name="待报销").click()
    page.get_by_label("时间").fill("2025年第一季度")
    press(page, "查看")
    expect(page.locator("#total header small")).to_contain_text("2025-03-31")
    press(page, "全选")
    page.locator(".bill:has-text('咖啡') .tick input").uncheck()
    page.locator(".bill:has-text('滴滴') .tick input").check()
    assert fits(page)
    press(page, "建报销单")
    expect(page.locator("#claims [aria-current]")).to_contain_text("报销单1")
    expect(page.locator("#total b")).to_have_text("¥1,479.00")
    with page.expect_download():
        page.get_by_role("link", name="打包下载").click()
    expect(page.locator("#toast")).to_contain_text("是不是私人消费")
    for button, stage in (("交上去了", "已交"), ("到账了", "已报销"), ("重开", "还没交")):
        page.get_by_role("button", name=button, exact=True).press("Enter")
        expect(page.locator("#claims small")).to_have_text(f"¥1,479.00 · {stage}")
    page.get_by_label("报销单的名字").fill("春季出差")
    page.keyboard.press("Enter")
    expect(page.locator("#claims")).to_contain_text("春季出差")


def test_what_is_marked_is_what_the_period_and_the_view_show(site):
    site.file(invoice_xml("50.00", "12345678", "2025-04-01"), "1.xml")
    site.file(invoice_xml("70.00", "12345679", "2025-05-01"), "2.xml")
    until(lambda: len(site.app.bills.claims.expenses()) == 2)
    assert "¥70.00" in site.post("/claims/paid", view="open", period="2号").json()["receipt"]
    shown = [site.client.get("/bills", params={"view": each}).text for each in ("open", "paid")]
    assert [('id="bill-1"' in each, 'id="bill-2"' in each) for each in shown] == [
        (True, False),
        (False, True),
    ]


@in_chromium_only
def test_the_editor_confirms_what_was_typed_empties_a_field_and_has_a_way_back(site, page):
    site.file(invoice_xml(), "1.xml")
    site.file(sheet(payment()), "2.pdf")
    site.file(sheet(payment("29.10", "街角花店")), "3.pdf")
    until(lambda: len(site.app.bills.claims.expenses()) == 2)
    page.goto(site.link)
    page.get_by_role("link", name="票据", exact=True).click()
    total = page.locator("#total b")
    press(page, "修改", "#bill-3")
    page.locator(".editing").get_by_label("金额").fill("29.00")
    press(page, "金额没错", ".editing")
    expect(total).to_have_text("¥135.00")
    press(page, "修改", "#bill-3")
    page.locator(".editing").get_by_label("日期").fill("")
    press(page, "保存", ".editing")
    expect(page.locator("#bill-3")).to_contain_text("没有日期")
    press(page, "修改", "#bill-1")
    press(page, "#2 单独算")
    expect(total).to_have_text("¥241.00")
    press(page, "修改", "#bill-2")
    press(page, "不是票据", ".editing")
    expect(total).to_have_text("¥135.00")
    page.get_by_text("不是票据的 1 项").click()
    press(page, "是票据", "#not-bills")
    expect(total).to_have_text("¥241.00")
