"""What the owner has typed is kept, and the rest of the page stays current around it."""

import re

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


def test_entries_typed_while_the_first_is_being_refused_are_all_kept(site, page):
    visit(page, site, "/agenda")
    fields = page.get_by_label("新提醒")
    with held_up(page, "**/reminders/add") as wait:
        fields.press_sequentially("交房租\n")
        wait()
        fields.press_sequentially("明天九点 买菜\n还没写完")
    expect(page.locator("#reminders .row")).to_have_count(1)
    expect(fields).to_have_count(2)
    page.reload()
    expect(fields.first).to_have_value("还没写完")
    expect(refused := page.locator("[data-refusal*=没看出是什么时候] input")).to_have_value("交房租")
    refused.fill("后天九点 交房租")
    refused.press("Enter")
    expect(page.locator("#reminders .words p")).to_have_text(["买菜", "交房租"])
    page.reload()
    expect(fields).to_have_value("还没写完")


def test_a_memo_outlasts_escape_another_tab_and_a_reload_until_it_is_saved(site, page):
    visit(page, site)
    press(page, "写便签")
    (text := page.locator("#writer textarea")).fill("车位 B2")
    page.keyboard.press("Escape")
    page.wait_for_function("() => !history.state?.sheet")
    page.get_by_role("link", name="状态").click()
    page.get_by_role("link", name="存档").click()
    press(page, "写便签")
    expect(text).to_have_value("车位 B2")
    press(page, "记下")
    card(page, 1).locator("a").click()
    press(page, "修改", ".memo")
    page.keyboard.type("-117")
    page.reload()
    expect(page.locator(".memo textarea")).to_be_visible()
    expect(page.locator(".memo textarea")).to_have_value("车位 B2-117")
    expect(text).to_have_value("")


def test_after_a_cut_in_the_network_the_files_that_were_not_saved_are_named_and_sent_again(site, page):
    files = [{"name": f"{n}.txt", "mimeType": "", "buffer": f"第 {n} 份".encode()} for n in range(6)]
    visit(page, site)
    page.route(re.compile(r"add\?name=[2-5]"), lambda route: route.abort())
    page.locator("#files").set_input_files(files)
    expect(unsaved := page.locator("#unsaved")).to_contain_text("存好了 2 个，这 4 个没有存上")
    expect(unsaved.locator("li")).to_contain_text([f"{n}.txt：连不上" for n in range(2, 6)])
    expect(unsaved.locator("details")).to_contain_text("0.txt、1.txt")
    page.unroute_all()
    press(page, "再传一次")
    expect(page.locator(".card")).to_have_count(6)
    expect(unsaved).to_be_hidden()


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
