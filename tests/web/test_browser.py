"""The main jobs on the page, in a real browser."""

import io
import re

import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from kairos.memory import Part
from kairos.web import archive as grid
from tests.assistant import label
from tests.pictures import screenshot
from tests.web.browsing import fits, go_back, in_chromium_only, on_a_phone, on_both_screens, press

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@in_chromium_only
@on_both_screens
def test_the_link_logs_in_and_search_marks_the_match_and_opens_it(site, page):
    site.file("餐饮服务 电子发票 合计 128 元", "聚餐.txt", "票据账单")
    site.file("高铁 G7012 " + "long_identifier_" * 20, "车票" * 15 + ".txt", "出行")
    assert page.goto(site.url).status == 401
    page.goto(site.link)
    expect(page).to_have_url(f"{site.url}/")
    expect(page.locator(".card")).to_have_count(2)
    assert fits(page)

    page.get_by_label("搜索").press_sequentially("发票")
    expect(page.locator(".card h3")).to_have_text(["聚餐"])
    expect(page.locator("mark")).to_have_text("发票")
    page.locator(".card a").click()
    expect(page.locator("#detail")).to_contain_text("你指定的分类")
    press(page, "复制")
    assert page.evaluate("navigator.clipboard.readText()") == "餐饮服务 电子发票 合计 128 元"
    go_back(page)
    expect(page.locator("#detail")).to_be_hidden()
    page.get_by_label("搜索").fill("没有的词")
    expect(page.get_by_text("没有找到")).to_be_visible()


@in_chromium_only
@on_both_screens
def test_a_pasted_image_is_filed_and_appears_without_a_reload(site, page):
    site.assistant.roles["filing"] = label("代码笔记", "字典解包")
    page.goto(site.link)
    expect(page.get_by_text("还没有存档")).to_be_visible()
    page.evaluate(
        """bytes => navigator.clipboard.write([
            new ClipboardItem({"image/png": new Blob([new Uint8Array(bytes)], {type: "image/png"})})])""",
        list(screenshot("print(**row)")),
    )
    page.keyboard.press("ControlOrMeta+V")
    expect(page.locator(".card h3")).to_have_text(["字典解包"])
    expect(page.locator(".card img")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("#categories")).to_contain_text("代码笔记")


@on_both_screens
def test_several_items_move_together_and_undo_brings_them_back(site, page):
    for name in "甲乙丙":
        site.file(name, f"{name}.txt", "杂项")
    page.goto(site.link)
    page.get_by_role("link", name=re.compile("^杂项")).click()
    expect(page.locator("h1")).to_have_text("杂项")
    page.get_by_label("选择 #3").check()
    page.locator('.card[data-id="1"] a').click()
    expect(page.locator("#selection")).to_contain_text("已选 2 项")
    press(page, "移动")
    page.get_by_label("新分类").fill("报销")
    press(page, "移过去")
    expect(page.locator(".card h3")).to_have_text(["乙"])
    expect(page.locator("#selection")).to_be_hidden()
    assert len(list((site.app.home.archive / "报销").iterdir())) == 2

    press(page, "撤销")
    expect(page.locator(".card h3")).to_have_text(["丙", "乙", "甲"])
    assert site.app.archive.categories() == {"杂项": 3}


@on_both_screens
def test_a_memory_line_is_edited_and_keeps_its_history(site, page):
    site.app.memory.edit.remember(
        "代码截图存到开发备忘", key="1", source="chat", words="代码都放开发备忘吧", part=Part.CORE
    )
    page.goto(site.link)
    page.get_by_role("link", name="记忆").click()
    press(page, "修改")
    page.get_by_label("内容").fill("代码截图存到代码笔记")
    press(page, "保存")
    page.get_by_text(re.compile("^你在网页上写下")).click()
    expect(page.locator(".history p")).to_have_text(["代码截图存到代码笔记", "代码截图存到开发备忘"])
    expect(page.get_by_text("代码都放开发备忘吧")).to_be_visible()
    assert fits(page)
    assert [entry.text for entry in site.app.memory.entries(Part.CORE)] == ["代码截图存到代码笔记"]


def test_scrolling_loads_every_page_and_deleted_items_wait_in_the_trash(site, page, monkeypatch):
    monkeypatch.setattr(grid, "PAGE", 2)
    for number in range(1, 6):
        site.file(f"第 {number} 份", f"{number}.txt", at=1_700_000_000 + number * 864_000)
    page.goto(site.link)
    expect(page.locator(".card h3")).to_have_text(list("54321"))
    expect(page.locator("#grid > h2")).to_have_text(["2024年1月", "2023年12月", "2023年11月"])
    page.get_by_label("选择 #4").click()
    page.get_by_label("选择 #2").click(modifiers=["Shift"])
    press(page, "删除")
    expect(page.locator(".card h3")).to_have_text(list("51"))
    page.get_by_role("link", name="回收站").click()
    expect(page.locator(".card h3")).to_have_count(3)
    page.locator('.card[data-id="3"] a').click()
    press(page, "恢复", "#detail")
    expect(page.locator("#toast")).to_contain_text("已恢复 #3")
    press(page, "撤销", "#detail")
    expect(page.locator("#toast")).to_contain_text("已撤销：恢复 #3")


@in_chromium_only
def test_dropped_markup_stays_text_and_a_refused_file_is_named(site, page):
    site.assistant.roles["filing"] = label("文章资料", "<b>粗</b>") | {"summary": MARKUP, "tags": ["<b>"]}
    page.goto(site.link)
    dropped = page.evaluate_handle(
        """markup => {
            const files = new DataTransfer();
            files.items.add(new File([markup], "a.html"));
            files.items.add(new File([], "<b>.png"));
            return files;
        }""",
        MARKUP,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator("#unsaved")).to_contain_text("<b>.png：文件是空的")
    expect(page.locator(".card h3")).to_have_text("<b>粗</b>")
    page.get_by_label("搜索").fill("<script>")
    expect(page.locator("mark").first).to_have_text("<script>")
    page.locator(".card a").click()
    expect(page.locator("#text")).to_have_text(MARKUP)
    with page.expect_download() as download:
        page.get_by_role("link", name="原件").click()
    assert download.value.suggested_filename.startswith("0001-")
    expect(page.locator("main :is(script, img), h2 b, h3 b, .tag b")).to_have_count(0)
    expect(page).to_have_title("存档 · Kairos")


@on_a_phone
def test_reminders_and_todos_are_added_changed_and_finished(site, page):
    page.goto(site.link)
    page.get_by_role("link", name="日程").click()
    page.get_by_label("新提醒").fill("交房租")
    press(page, "提醒我")
    expect(page.locator("#toast")).to_contain_text("没看出是什么时候")
    expect(page.get_by_label("新提醒")).to_have_value("交房租")
    page.get_by_label("新提醒").fill("每周五9点 交房租")
    press(page, "提醒我")
    press(page, "修改")
    page.get_by_label("时间").fill("上午10点")
    press(page, "保存")
    expect(page.locator("#reminders")).to_contain_text("每周五 10:00")
    page.get_by_role("link", name="待办 0").click()
    page.get_by_label("新待办").fill("写报告")
    page.keyboard.press("Enter")
    press(page, "完成")
    expect(page.get_by_text("没有待办")).to_be_visible()
    assert fits(page)


@in_chromium_only
def test_status_shows_a_login_code_that_scans_until_the_login_is_done(site, page):
    wechat = site.assistant.wechat
    wechat.auto_confirm = False
    (site.app.home.secrets / "ilink-login.json").unlink()
    app = site.assistant.restart().app
    link = app.open_page()
    page.emulate_media(color_scheme="dark")
    page.goto(link)
    page.get_by_role("link", name="状态").click()
    code = Image.open(io.BytesIO(page.get_by_label("登录二维码").screenshot()))
    assert zxingcpp.read_barcode(code).text == app.counters.link().qr
    wechat.auto_confirm = True
    expect(page.get_by_text("微信已连接")).to_be_visible()
    expect(page.get_by_label("登录二维码")).to_have_count(0)
