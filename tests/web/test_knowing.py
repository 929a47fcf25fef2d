"""The page shows what Kairos has read in the items: answers, facts and the day's matters."""

from datetime import timedelta

from playwright.sync_api import expect

from tests.bills.samples import invoice_xml
from tests.waiting import until
from tests.web.browsing import BROWSER, press, sees_toast, visit

PARCEL = "【丰巢】您的顺丰快件已存放至东门丰巢柜，取件码88231907。"


def ticket(site):
    """Files a ticket for the day after tomorrow."""
    day = site.app.archive.browsing.today() + timedelta(2)
    number = site.file(
        f"【12306】您已购{day.month}月{day.day}日G13次7车12A号，北京南站09:00开，到上海虹桥站。"
    )
    until(lambda: site.app.agenda.events.of([number]))
    return number


def test_an_empty_page_leads_to_things_to_try_and_a_used_one_opens_on_today(site, page):
    visit(page, site)
    expect(page.locator(".first-steps > *")).to_have_count(4)
    expect(page.locator("#today")).to_be_hidden()
    page.get_by_role("link", name="记一下").click()
    expect(page.get_by_label("消息", exact=True)).to_have_value("记一下：车停在地下二层")

    ticket(site), site.file(PARCEL), site.file(invoice_xml(), "1.xml")
    until(lambda: site.app.bills.claims.expenses())
    site.post("/claims/start", query="#3")
    for text in ("今天 交报告", "下个月5号 还书"):
        site.post("/todos/add", text=text)
    page.get_by_role("link", name="存档").click()
    expect(today := page.locator("#today section")).to_contain_text(
        ["7车12A", "88231907", "交报告", "¥106.00 · 还没交", "排在2025年3月5日"]
    )
    expect(today.filter(has_text="还书")).to_have_count(0)

    page.get_by_label("搜索").fill("上海")
    expect(page.locator("#found")).to_be_visible()
    expect(page.locator("#answer")).to_be_hidden()
    page.get_by_label("搜索").fill("顺丰的取件码是多少")
    expect(page.locator("#answer")).to_contain_text("88231907")
    expect(today.first).to_be_hidden()
    page.get_by_role("link", name="打开 #2").click()
    press(page, "复制取件码")
    sees_toast(page, "已复制")
    assert BROWSER != "chromium" or page.evaluate("navigator.clipboard.readText()") == "88231907"
    press(page, "更正取件码")
    page.get_by_label("取件码", exact=True).fill("88231901")
    press(page, "保存", "#facts")
    sees_toast(page, "已更正 #2 的取件码：88231901")
    expect(page.locator("#facts .shown p")).to_have_text(["东门丰巢柜", "88231901"])
    expect(page.locator("#answer")).to_contain_text("88231901")
    expect(today.nth(1)).to_contain_text("88231901")


def test_answers_events_and_reminders_follow_a_corrected_fact_and_its_undo(site):
    number, agenda = ticket(site), site.app.agenda
    site.assistant.ask(f"/event remind {number}")

    def correct(wrong, right):
        return site.post(f"/items/{number}/fact", wrong=wrong, right=right)

    def known():
        [reminder] = agenda.reminders.pending()
        answer = site.assistant.ask("/lookup 去上海的车几点")
        assert reminder.text == answer
        return f"{agenda.wording.local(reminder.next_at):%H:%M}", answer

    first = known()
    seat, clock = correct("7车12A号", "7车12F号"), correct("09:00", "19:00")
    ringing, answer = known()
    assert (first[0], ringing) == ("07:00", "17:00") and "19:00" in answer and "7车12F" in answer
    assert "别处改过" in correct("09:00", "10:00").text and "不像时间" in correct("19:00", "随便").text
    assert "又有变动" in site.post("/undo", entry=seat.json()["undo"]).text
    assert known() == (ringing, answer) and "09:00" in site.app.archive.text(number)
    site.assistant.restart()
    site.assistant.ask("/undo"), site.assistant.ask("/undo")
    agenda = site.assistant.app.agenda
    assert clock.status_code == 200 and known() == first


def test_the_pages_undo_takes_back_the_whole_change(site):
    number = ticket(site)
    site.assistant.ask(f"/event remind {number}")
    closed = site.post("/events/close", ids=number).json()
    assert not site.app.agenda.reminders.pending()
    site.post("/undo", entry=closed["undo"])
    assert site.app.agenda.events.coming() and site.app.agenda.reminders.pending()


def test_a_fact_that_only_a_model_found_is_listed_and_can_be_corrected(site):
    site.assistant.roles["facts"] = {"facts": [{"label": "暗号", "value": "芝麻开们"}]}
    site.assistant.ask("/usage")
    site.assistant.wechat.send_file("到了说芝麻开们就行，电话 13800138000".encode(), "留言.txt")
    until(lambda: "复制暗号" in site.client.get("/items/1").text)
    site.post("/items/1/fact", wrong="13800138000", right="138 0013 8001")
    site.post("/items/1/fact", wrong="芝麻开们", right="芝麻开门吧")
    listed = site.app.facts.corrections.listed(site.app.archive.get(1))
    assert listed == {"芝麻开门吧": "暗号", "138 0013 8001": "电话"}
