"""Memos and own dates on the page."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import fits, press


@pytest.mark.parametrize("screen", ["phone"])
def test_a_memo_is_written_edited_and_the_edit_undone(site, page):
    page.goto(site.link)
    press(page, "写便签")
    page.locator("#writer textarea").fill("要带的\n<b>水壶</b>")
    press(page, "记下")
    expect(page.locator(".card h3")).to_have_text(["要带的"])
    assert fits(page)
    page.locator(".card a").click()
    press(page, "修改", within=".memo")
    page.keyboard.press("Enter")
    page.keyboard.type("被子")
    press(page, "保存", within=".memo")
    expect(page.locator("#text")).to_contain_text("被子")
    assert site.app.archive.text(1) == "要带的\n<b>水壶</b>\n被子"
    page.get_by_role("button", name="撤销").click()
    expect(page.locator("#text")).not_to_contain_text("被子")


def test_the_months_go_by_the_own_date(site):
    site.file("旧的", "Screenshot_20240503_091500.txt")
    site.file("新的")
    found = site.client.get("/archive/cards?month=2024-05").json()
    assert 'data-month="2024年5月"' in found["cards"] and found["cards"].count("<article") == 1
    assert "2024-05" in found["regions"]
