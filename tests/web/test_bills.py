"""The 票据 tab in real Chromium."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.bills.samples import invoice_rows, invoice_xml, payment, pdf
from tests.waiting import until
from tests.web.browsing import fits, in_chromium_only, press


@in_chromium_only
@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_bill_is_corrected_beside_its_picture_and_the_claim_is_downloaded_and_marked(site, page):
    site.file(pdf(invoice_rows()), "1.pdf")
    site.file(invoice_xml("50.00", "12345678", "2025-04-01", "&lt;b&gt;书店"), "2.xml")
    site.file(pdf([[row] for row in payment("20.00", "街角花店")]), "3.pdf")
    until(lambda: len(site.app.bills.expenses()) == 3)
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
    expect(page.locator(".bill")).to_have_count(0)
    press(page, "撤销")
    expect(total).to_have_text("¥106.00")
