from playwright.sync_api import expect

from tests.web.browsing import on_a_phone, visit

TAXI = "出租汽车发票 车号 {} 上车时间 下车时间 单价 里程 等候 金额 请保留此票以便查询"


@on_a_phone
def test_an_items_like_are_a_click_away_and_typing_leaves_them(site, page):
    site.file(TAXI.format("A1"), "周一打车.txt")
    site.file("番茄炒蛋的做法：鸡蛋打散，番茄切块，热锅倒油，加盐出锅。", "菜谱.txt")
    number = site.file(TAXI.format("B7"), "周五打车.txt")
    visit(page, site, f"/#{number}")
    link = page.get_by_role("link", name="类似的")
    expect(link).to_be_visible()
    assert page.evaluate(
        "(row => row.scrollWidth <= row.clientWidth)(document.querySelector('#detail .actions'))"
    )
    link.click()
    expect(page.locator("#found")).to_have_text(f"和 #{number} 类似的 1 项")
    expect(page.locator(".card h3")).to_have_text(["周一打车"])
    page.get_by_label("搜索").fill("番茄")
    expect(page.locator(".card h3")).to_have_text(["菜谱"])
