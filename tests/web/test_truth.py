"""The page shows what is true."""

import time

from playwright.sync_api import expect

from kairos.web import archive as grid
from tests.calling import remind
from tests.web.browsing import card, held_up, press, sees_toast, visit


def test_select_all_covers_the_unloaded_cards_and_says_where_it_stops(site, page, monkeypatch):
    monkeypatch.setattr(grid, "PAGE", 4)
    monkeypatch.setattr(grid, "MOST_AT_ONCE", 12)
    site.memos(10), site.memos(4, "出行")
    page.add_init_script("IntersectionObserver.prototype.observe = () => {}")  # Scrolling loads nothing.
    visit(page, site)
    page.get_by_label("选择 #14").check()
    press(page, "全选")
    sees_toast(page, "一次最多处理 12 项")
    expect(page.locator("#selection")).to_contain_text("已选 12 项")

    page.get_by_role("link", name="杂项 10").click()
    expect(page.locator("h1")).to_have_text("杂项")
    page.get_by_label("选择 #10").check()
    press(page, "全选")
    expect(page.locator("#selection")).to_contain_text("已选 10 项")
    press(page, "删除")
    sees_toast(page, "已删除")
    assert site.app.archive.categories() == {"出行": 4}


def test_an_item_that_gets_an_older_date_hides_none_of_the_cards_between(site, page, monkeypatch):
    monkeypatch.setattr(grid, "PAGE", 4)
    numbers = site.memos(10)
    page.add_init_script("IntersectionObserver.prototype.observe = () => {}")  # Scrolling loads nothing.
    visit(page, site)
    expect(page.locator(".card")).to_have_count(4)
    with site.app.db.write():  # The first card, and the one that the page ended with.
        for number in (10, 7):
            site.app.archive.edit.apply("日期", {number: {"dated_at": 1.7e9}})
    expect(card(page, 10)).to_have_count(0)
    page.get_by_label("选择 #9").check()
    press(page, "全选")
    expect(page.locator("#selection output")).to_have_text(f"已选 {len(numbers)} 项")
    expect(page.locator(".card .facts b")).to_have_text([f"#{n}" for n in (9, 8, 6, 5, 4, 3, 2, 1, 10, 7)])


def test_select_all_in_a_search_leaves_out_close_matches_and_a_deleted_tick_blocks_nothing(
    site, page, monkeypatch
):
    for name in ("北京烤鸭甲", "北京烤鸭乙", "北京烤鸭丙", "北京的烤肉和烤鸭", "别的"):
        site.file(name, f"{name}.txt")
    visit(page, site)
    page.get_by_label("选择 #5").check()
    page.get_by_label("搜索").fill("北京烤鸭")
    expect(page.locator("#found")).to_contain_text("找到 3 项，另有 1 项相近")
    press(page, "全选")
    sees_toast(page, "1 项只是相近，没有选上")
    site.post("/archive/delete", ids=5)
    press(page, "移动")
    press(page, "出行", "#mover")
    sees_toast(page, "#5 已经删除了，没有移动")
    assert site.app.archive.categories() == {"出行": 3, "文章资料": 1}

    monkeypatch.setattr(grid, "MOST_FOUND", 2)
    page.get_by_label("搜索").fill("出行")
    expect(page.locator(".card")).to_have_count(2)
    page.locator(".card input").first.check()
    press(page, "全选")
    sees_toast(page, "只选了列出的 2 项")


def test_a_category_chosen_while_the_network_is_cut_never_shows_the_old_cards(site, page):
    site.file("甲", "甲.txt", "杂项"), site.file("乙", "乙.txt", "出行")
    visit(page, site)
    page.get_by_label("选择 #1").check()
    page.route("**/archive/*", lambda route: route.abort())
    page.get_by_role("link", name="出行 1").click()
    expect(page.get_by_text("没有加载出来")).to_be_visible()
    expect(page.locator("#heading")).to_be_hidden()
    expect(page.locator("#categories [aria-current]")).to_have_count(0)
    expect(page.locator(".card")).to_have_count(0)
    expect(page.locator("#selection")).to_be_hidden()
    page.unroute("**/archive/*")
    expect(page.locator("h1")).to_have_text("出行")
    expect(page.locator(".card h3")).to_have_text(["乙"])


def test_an_upload_is_told_for_as_long_as_it_runs_and_duplicates_are_counted_apart(site, page):
    files = [
        {"name": f"{n}.txt", "mimeType": "text/plain", "buffer": f"第 {n} 份".encode()} for n in range(5)
    ]
    for each in files[:4]:
        site.file(each["buffer"])
    page.clock.install()
    visit(page, site)
    with held_up(page, "**/archive/add?*") as wait:
        page.locator("#files").set_input_files(files[:4])
        wait()
        page.clock.fast_forward(60_000)
        sees_toast(page, "正在上传 1 / 4")
    expect(page.locator("#toast span")).to_have_text("4 个文件已存档过，没有再存")
    page.locator("#files").set_input_files(files)
    expect(page.locator("#toast span")).to_have_text("✓ 已收到 1 个文件 4 个文件已存档过，没有再存")


def test_a_long_title_or_category_is_refused_whole_and_a_missing_original_is_named(site, page):
    site.file("正文", "原题.txt")
    visit(page, site, "/#1")
    press(page, "修改")
    page.get_by_label("标题").fill("长" * 65)
    press(page, "保存")
    sees_toast(page, "标题太长（65 字，上限 60 字）")
    expect(page.get_by_label("标题")).to_have_value("长" * 65)
    assert "分类名太长" in site.post("/archive/move", ids=1, category="长" * 25).text
    assert site.app.archive.get(1).heading == "#1【文章资料】《原题》"

    site.app.archive.get(1).path.unlink()
    page.get_by_role("link", name="原件").click()
    sees_toast(page, "文件不在存档文件夹里了")


def test_a_search_inside_a_category_offers_the_rest(site, page):
    site.file("苹果", "苹果.txt", "杂项"), site.file("车票", "车票.txt", "出行")
    visit(page, site, "/?category=杂项&q=车票")
    expect(page.get_by_text("只找了这个分类")).to_be_visible()
    narrowest = {"q": "没有", "category": "出行", "month": "2025-03"}
    assert "只找了这个分类里的这个月" in site.client.get("/archive/cards", params=narrowest).json()["notes"]
    page.get_by_role("link", name="在全部存档里找").click()
    expect(page.locator(".card h3")).to_have_text(["车票"])


def test_a_second_tap_is_not_taken_by_what_moved_under_it(site, page):
    reminders = site.app.agenda.reminders
    for day in (1, 2, 3):
        remind(site.app, f"事情 {day}", f"2099-01-0{day} 09:00")
    now = time.time()
    page.clock.set_fixed_time(now)
    visit(page, site, "/agenda")
    box = page.locator("#reminder-1").get_by_label("取消提醒").bounding_box()

    def tap(after):
        page.clock.set_fixed_time(now + after)
        page.mouse.click(box["x"] + 10, box["y"] + 10)

    tap(0)
    expect(page.locator("#reminder-1")).to_have_count(0)
    tap(0.5)
    press(page, "撤销")
    expect(page.locator("#reminders .row")).to_have_count(3)
    tap(2)
    # The daemon knows before the page does. Until its answer is in and the rows have moved, no place is sure.
    expect(page.get_by_role("button", name="撤销", exact=True)).to_be_visible()
    expect(page.locator("#reminder-1")).to_have_count(0)
    assert [each.id for each in reminders.pending()] == [2, 3]

    for seconds, name in ((10, "取消"), (20, "保存")):
        page.clock.set_fixed_time(now + seconds - 5)
        press(page, "修改", "#reminder-2")
        page.keyboard.type("改")
        box = page.locator(".editing").get_by_role("button", name=name, exact=True).bounding_box()
        tap(seconds)
        expect(page.locator(".editing")).to_have_count(0)
        page.evaluate("document.addEventListener('click', () => (window.wasTaken = true))")
        page.evaluate("window.wasTaken = false")
        tap(seconds + 0.2)
        assert not page.evaluate("window.wasTaken")
    assert [each.text for each in reminders.pending()] == ["事情 2改", "事情 3"]
