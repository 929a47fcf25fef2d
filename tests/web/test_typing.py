"""What the owner has typed is kept, and the rest of the page stays current around it."""

from playwright.sync_api import expect

from kairos.memory import Part
from tests.bills.samples import invoice_xml
from tests.calling import remind
from tests.waiting import until
from tests.web.browsing import card, held_up, press, sees_toast, visit


def catch_up(page):
    """Without waiting for the next poll."""
    page.evaluate("document.dispatchEvent(new CustomEvent('changed'))")


def test_a_half_typed_note_outlasts_a_drag_a_step_a_retitle_and_a_move(site, page):
    site.file("甲的正文", "甲.txt"), site.file("乙的正文", "乙.txt")
    visit(page, site)
    card(page, 2).locator("a").click()
    note = page.get_by_label("备注")
    note.fill("写到一半")
    page.locator("#text").hover()
    page.mouse.down()
    page.locator("figure").hover()
    page.mouse.up()
    press(page, "下一项")
    expect(page.locator("#detail h2")).to_have_text("甲")
    expect(note).to_have_value("")
    press(page, "上一项")
    expect(note).to_have_value("写到一半")

    press(page, "修改")
    page.get_by_label("标题").fill("新标题")
    press(page, "保存")
    expect(page.locator("#detail h2")).to_have_text("新标题")
    press(page, "移动", "#detail")
    press(page, "代码笔记", "#mover")
    expect(page.locator(".place b")).to_have_text("代码笔记")
    page.mouse.click(3, 3)
    expect(page.locator("#detail")).to_be_hidden()
    card(page, 2).locator("a").click()
    expect(note).to_have_value("写到一半")


def test_todos_typed_while_the_first_is_being_saved_are_kept(site, page):
    visit(page, site, "/agenda")
    field = page.get_by_label("新待办")
    with held_up(page, "**/todos/add") as wait:
        field.press_sequentially("写报告\n")
        wait()
        field.press_sequentially("买菜\n还没写完")
    expect(page.locator("#todos .row")).to_have_count(2)
    assert {each.text for each in site.app.agenda.todos.pending()} == {"写报告", "买菜"}
    expect(field).to_have_value("还没写完")


def test_a_new_time_keeps_a_text_that_was_changed_in_the_chat_and_other_rows_follow(site, page):
    reminders = site.app.agenda.reminders
    remind(site.app, "交房租", "2099-01-02 09:00")
    visit(page, site, "/agenda")
    press(page, "修改")
    page.locator("#reminder-1").get_by_label("时间").fill("2099-01-03 10:00")
    remind(site.app, "更早的事", "2098-01-01 09:00")
    catch_up(page)
    expect(page.locator("#reminders .row")).to_have_count(2)
    with held_up(page, "**/agenda"):
        site.assistant.ask("/change 1 交水电费")
        press(page, "保存")
        sees_toast(page, "已修改")
    assert reminders.get(1).text == "交水电费"
    expect(page.locator("#reminder-1 .words")).to_contain_text("10:00")


def test_an_edit_does_not_overwrite_what_the_chat_added_meanwhile(site, page):
    site.app.archive.memos.save("要带的", key="1")
    visit(page, site, "/#1")
    press(page, "修改", ".memo")
    page.keyboard.type("水壶")
    site.assistant.ask("/append 1 被子")
    press(page, "保存")
    sees_toast(page, "刚在别处改过")
    expect(page.locator(".memo textarea")).to_have_value("要带的水壶")
    press(page, "取消")
    expect(page.locator("#text")).to_contain_text("被子")


def test_a_memory_line_being_reworded_stays_when_it_is_erased_elsewhere(site, page):
    memory = site.app.memory
    memory.edit.add(Part.CORE, "回答要简短", key="1")
    visit(page, site, "/memory")
    press(page, "修改")
    page.keyboard.type("，不用表格")
    memory.edit.erase(memory.entries(Part.CORE)[0], key="2")
    memory.edit.add(Part.CORE, "发票放到报销", key="3")
    catch_up(page)
    expect(page.locator(".words > p", has_text="发票放到报销")).to_be_visible()
    expect(page.locator(".editing textarea")).to_have_value("回答要简短，不用表格")


def test_a_bills_editor_keeps_what_a_button_did_not_save_while_the_list_follows(site, page):
    site.file(invoice_xml("50.00", "12345678", "2025-04-01", "书店"), "1.xml")
    until(lambda: site.app.bills.claims.expenses())
    visit(page, site, "/bills")
    press(page, "修改")
    seller = page.locator("#bill-1").get_by_label("商家")
    seller.fill("新华书店")
    site.file(invoice_xml("20.00", "87654321", "2025-05-01", "花店"), "2.xml")
    site.app.bills.corrections.correct(["1"], {"amount": "60.00"})
    press(page, "标为已报销")
    expect(page.locator(".bill")).to_have_count(2)
    expect(page.locator("#bill-1").get_by_label("金额")).to_have_value("60.00")
    expect(seller).to_have_value("新华书店")
    press(page, "保存")
    expect(page.locator("#bill-1 .words p")).to_have_text("新华书店 已报销")
    expect(page.locator("#total b")).to_have_text("¥80.00")
