"""The page keeps the owner's place."""

import pytest
from playwright.sync_api import expect

from kairos.web import archive as grid
from tests.web.browsing import card, go_back, press, sees_toast, visit


@pytest.fixture(autouse=True)
def _short_pages(monkeypatch):
    monkeypatch.setattr(grid, "PAGE", 10)


def test_a_reload_and_back_return_to_the_same_card(site, page):
    site.memos(70)
    site.memos(1, "出行")
    visit(page, site)
    while not card(page, 20).count():
        count = page.locator(".card").count()
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        page.locator(".card").nth(count).wait_for()
    card(page, 20).evaluate("card => card.scrollIntoView({block: 'center'})")
    page.wait_for_function("() => history.state?.place.scrollY === scrollY")
    page.reload()
    expect(card(page, 20)).to_be_in_viewport()
    for link, heading in (("出行 1", "出行"), ("日程", "日程")):
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator("h1")).to_have_text(heading)
        site.memos(10, heading)
        go_back(page)
        expect(card(page, 20)).to_be_in_viewport()


def test_a_list_is_at_the_same_row_after_a_reload_and_after_back(site, page):
    for number in range(30):
        site.app.agenda.todos.add(f"事情 {number}", None)
    visit(page, site, "/agenda")
    page.locator("#todo-28").scroll_into_view_if_needed()
    page.reload()
    expect(page.locator("#todo-28")).to_be_in_viewport()
    page.get_by_role("link", name="记忆").click()
    page.get_by_label("新的一条").wait_for()
    go_back(page)
    expect(page.locator("#todo-28")).to_be_in_viewport()


def test_a_search_is_one_step_back_and_keeps_the_ticks_and_a_category_keeps_the_month(site, page):
    for text, category, at in (("苹果", "杂项", 1.7e9), ("香蕉", "杂项", 1.7e9), ("橘子", "杂项", None)):
        site.file(text, f"{text}.txt", category, at)
    visit(page, site)
    page.get_by_label("月份").select_option("2023-11")
    page.get_by_role("link", name="杂项 3").click()
    expect(page.locator("h1")).to_have_text("杂项")
    expect(page.locator(".card h3")).to_have_text(["香蕉", "苹果"])

    page.get_by_label("选择 #1").check()
    for words in ("苹果", "香蕉"):
        page.get_by_label("搜索").fill(words)
        expect(page.locator(".card h3")).to_have_text([words])
    page.get_by_label("选择 #2").check()
    expect(page.locator("#selection")).to_contain_text("已选 2 项（1 项不在这里）")
    go_back(page)
    expect(page.get_by_label("搜索")).to_have_value("")
    expect(page.locator(".card :checked")).to_have_count(2)
    page.get_by_role("link", name="回收站").click()
    expect(page.locator("#selection")).to_be_hidden()


def test_stepping_goes_on_from_an_item_that_was_moved_and_past_the_loaded_cards(site, page):
    site.memos(13)
    page.add_init_script("IntersectionObserver.prototype.observe = () => {}")  # Scrolling loads nothing.
    visit(page, site, "/?category=杂项")
    card(page, 6).locator("a").click()
    press(page, "移动", "#detail")
    press(page, "代码笔记", "#mover")
    expect(card(page, 6)).to_have_count(0)
    press(page, "下一项")
    expect(page.locator("#item-5")).to_be_attached()
    for number in (4, 3, 2, 1):
        page.keyboard.press("ArrowRight")
        expect(page.locator(f"#item-{number}")).to_be_attached()
    page.keyboard.press("ArrowRight")
    sees_toast(page, "后面没有了")
    go_back(page)
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator("h1")).to_have_text("杂项")
