"""The page fits a screen of 320 px."""

import io

from PIL import Image
from playwright.sync_api import expect

from kairos.memory import Part
from tests.bills.samples import invoice_rows, invoice_xml, pdf
from tests.calling import remind
from tests.waiting import until
from tests.web.browsing import card, fits, go_back, on_a_phone, press, visit

pytestmark = on_a_phone


def blank(width, height):
    Image.new("RGB", (width, height), "white").save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def is_whole_and_uncovered(locator):
    expect(locator).to_be_in_viewport(ratio=0.99)
    return locator.evaluate(
        """each => {
            const {right, top, height} = each.getBoundingClientRect();
            return each.contains(document.elementFromPoint(right - 8, top + height / 2));
        }"""
    )


def is_wider_than(picture, pixels):
    return until(lambda: (picture.bounding_box() or {"width": 0})["width"] > pixels)


def test_a_tall_screenshot_opens_readable_and_an_invoice_is_enlarged_on_both_tabs(site, page):
    site.file(pdf(invoice_rows()), "发票.pdf")
    site.file(blank(400, 2400), "长图.png")
    until(lambda: (invoice := site.app.archive.get(1)).dated_at < invoice.received_at)
    visit(page, site, "/#2")
    assert is_wider_than(page.locator("figure img"), 240)
    press(page, "下一项")
    page.locator("#item-1 figure img").click()
    assert is_wider_than(page.locator("#viewer img"), 600)
    press(page, "关闭大图")
    expect(page.locator("#detail")).to_be_visible()

    expect(page.locator(".top p")).to_contain_text("2025年3月5日")
    expect(page.locator(".top p")).not_to_contain_text("00:00")

    for month, amount in enumerate(("50000.00", "10.00", "20.00", "30.00", "40.00", "50.00"), 1):
        site.file(invoice_xml(amount, f"1234567{month}", f"2024-0{month}-01", "书店"), f"{month}.xml")
    until(lambda: len(site.app.bills.claims.expenses()) == 7)
    page.goto(f"{site.url}/bills")
    expect(latest := page.locator(".months rect").last).to_have_attribute("y", "0%")
    page.locator(".months a").first.scroll_into_view_if_needed()
    expect(latest).not_to_have_attribute("y", "0%")
    press(page, "修改", "#bill-1")
    page.locator(".editor img").click()
    assert is_wider_than(page.locator("#viewer img"), 600)


def test_back_closes_one_sheet_at_a_time_and_focus_returns_to_the_card(site, page):
    Image.new("RGBA", (400, 300)).save(clear := io.BytesIO(), "PNG")
    site.file(clear.getvalue(), "透明.png")
    visit(page, site, "/status")
    page.get_by_role("link", name="存档").click()
    opened = page.locator("dialog[open]")

    def back_leaves(count):
        expect(opened).to_have_count(count + 1)
        go_back(page)
        expect(opened).to_have_count(count)

    press(page, "写便签")
    back_leaves(0)
    card(page, 1).locator("a").dblclick()
    press(page, "移动", "#detail")
    back_leaves(1)
    page.locator("figure img").click(position={"x": 250, "y": 20})
    for picture in ("figure img", "#viewer img"):
        expect(page.locator(picture)).to_have_css("background-color", "rgb(180, 184, 181)")
    back_leaves(1)
    back_leaves(0)
    expect(card(page, 1).locator("a")).to_be_focused()
    go_back(page)
    expect(page).to_have_title("状态 · Kairos")


def test_the_tabs_the_chips_the_selection_bar_and_the_mover_are_in_reach(site, page):
    longest = "很长的分类名" * 4
    for category in ("出行", "照片", "代码笔记", "聊天记录"):
        site.memos(2, category)
    [number] = site.memos(1, longest)
    visit(page, site, f"/?category={longest}")
    card(page, number).locator("input").check()
    assert fits(page)
    for each in page.locator("#tabs a, .side [aria-current], .side .trash, #selection button:visible").all():
        assert is_whole_and_uncovered(each), each.inner_text()
    assert page.locator(".side .trash").bounding_box()["width"] < 44
    press(page, "移动")
    assert is_whole_and_uncovered(page.get_by_role("button", name="移过去"))


def test_among_many_reminders_an_editor_and_the_todos_are_in_reach_and_a_draft_is_kept(site, page):
    for day in range(10, 25):
        remind(site.app, f"事情 {day}", f"2099-01-{day} 09:00")
    site.app.agenda.todos.add("写报告", None)
    visit(page, site, "/agenda")
    page.locator("#reminder-9 [data-edit]").evaluate(
        "button => { scrollBy(0, button.getBoundingClientRect().bottom - 580); button.click(); }"
    )
    assert is_whole_and_uncovered(page.locator(".editing").get_by_role("button", name="保存"))
    box = page.locator(".editing").get_by_role("button", name="推迟").bounding_box()
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    expect(receipt := page.locator("#toast")).to_be_visible()
    assert receipt.bounding_box()["y"] < 100 < 320 < box["y"]
    press(page, "关掉提示")
    expect(receipt).to_be_hidden(timeout=3000)
    page.get_by_role("link", name="待办 1").click()
    expect(page.locator("#todo-1")).to_be_in_viewport()

    page.get_by_label("新待办").fill("写到一半")
    page.get_by_role("link", name="状态").click()
    expect(page).to_have_title("状态 · Kairos")
    page.go_back()
    expect(page.get_by_label("新待办")).to_have_value("写到一半")
    press(page, "添加")
    expect(page.locator("#todo-2")).to_be_visible()
    page.reload()
    expect(page.get_by_label("新待办")).to_have_value("")


def test_the_habits_have_chinese_headings_which_a_new_line_can_name(site, page):
    visit(page, site, "/memory?part=rules")
    expect(page.locator("h2.group")).to_have_text(["诚实", "谨慎", "说话方式", "用工具"])
    assert is_whole_and_uncovered(page.locator(".side [aria-current]"))
    page.get_by_label("标题").fill("说话方式")
    page.get_by_label("新的一条").fill("少用感叹号")
    press(page, "记住")
    expect(page.locator(".words > p", has_text="少用感叹号")).to_be_visible()
    expect(page.locator("#toast")).not_to_contain_text("style")
    assert [each.file for each in site.app.memory.entries(Part.RULE) if "感叹号" in each.text] == [
        "rules/style.md"
    ]
