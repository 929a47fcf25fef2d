"""The page can do what the chat can."""

import pytest
from playwright.sync_api import expect

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from tests.calling import remind
from tests.waiting import until
from tests.web.browsing import on_a_phone, press, sees_toast, visit


@on_a_phone
def test_a_repeat_that_has_not_rung_is_snoozed_by_any_time_with_the_receipt_of_the_chat(site, page):
    remind(site.app, "例会", "每周五9点")
    in_the_chat = site.assistant.ask("/snooze 1 2小时")
    site.assistant.ask("/undo")
    visit(page, site, "/agenda")
    press(page, "修改")
    page.get_by_label("时间").fill("2小时")
    press(page, "推迟")
    assert "11:00" in in_the_chat
    expect(page.locator("#toast span")).to_have_text(in_the_chat)
    expect(page.locator(".editing")).to_have_count(0)


def test_a_note_is_edited_and_removed_and_each_is_one_undo(site, page):
    archive = site.app.archive
    archive.edit.annotate(site.file("正文"), "还没报销")
    visit(page, site, "/#1")
    press(page, "修改", "#note")
    page.get_by_label("全部备注").fill("已报销\n找小王")
    press(page, "保存")
    expect(page.locator(".note")).to_have_text("已报销 找小王")
    press(page, "撤销")
    expect(page.locator(".note")).to_have_text("还没报销")
    press(page, "清除备注")
    sees_toast(page, "✓ 已清除 #1《笔记》的备注")
    assert archive.get(1).note == ""


def test_the_trash_is_searched_and_what_is_found_restored(site, page):
    for text in ("高铁车票", "番茄炒蛋", "地铁线路"):
        site.file(text, f"{text}.txt")
    site.app.archive.edit.delete([1, 2])
    visit(page, site, "/?q=炒蛋")
    page.get_by_role("link", name="在回收站里找").click()
    expect(page.locator(".card h3")).to_have_text(["番茄炒蛋"])
    page.get_by_label("搜索").fill("铁")
    expect(page.locator(".card h3")).to_have_text(["高铁车票"])
    page.get_by_label("选择 #1").check()
    press(page, "恢复")
    expect(page.get_by_text("只找了回收站")).to_be_visible()
    assert not site.app.archive.get(1).deleted_at


def test_an_item_is_read_again_and_a_failure_gets_no_tick(site, page, monkeypatch):
    def refuse(*_):
        raise Refusal("读不了。")

    with monkeypatch.context() as broken:
        broken.setattr(FileKind, "read", refuse)
        site.file("会议纪要")
        until(lambda: site.app.archive.get(1).filed_at)
        visit(page, site, "/#1")
        press(page, "重新识别")
        sees_toast(page, "⚠ 又读了一遍 #1。只存了原件")
    page.get_by_role("button", name="重新识别").press("Enter")
    sees_toast(page, "✓ 已重新识别 #1")
    expect(page.locator("#text")).to_have_text("会议纪要")
    assert site.app.archive.search("纪要")

    site.app.archive.memos.save("车位", key="memo")
    with pytest.raises(Refusal, match="不能重新识别"):
        site.app.archive.read_again(2)
