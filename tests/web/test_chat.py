"""The 对话 tab in real Chromium, beside WeChat and a scripted model."""

import pytest
from playwright.sync_api import expect

from kairos.owner import Route
from kairos.web.gate import HEADER
from tests.pictures import screenshot
from tests.servers.model import call
from tests.waiting import until
from tests.web.browsing import fits, held_up, in_chromium_only, on_a_phone
from tests.web.chatting import Chat

MARKUP = "<img src=x onerror=alert(1)> a*b*c\n回复 好 / 不（或 /yes 1、/no 1）"
KEY = "0123456789abcdef"


@pytest.fixture(autouse=True)
def _with_the_token(site):
    site.client.headers[HEADER] = site.token


@pytest.fixture
def chat(site, page):
    return Chat(page, site.link)


def news(page):
    """Has the tab catch up now, and waits until it has."""
    page.evaluate(
        """() => new Promise(done => {
            document.addEventListener("refreshed", () => done(), {once: true});
            document.dispatchEvent(new CustomEvent("changed"));
        })"""
    )


def test_each_reply_goes_where_its_message_came_from_and_stays_text(site, page, chat):
    site.assistant.script(MARKUP, "微信里的回答")
    chat.say("<b>你好</b>")
    expect(chat.answers.locator(".text")).to_have_js_property("textContent", MARKUP)
    assert site.assistant.ask("在吗") == "微信里的回答"
    assert "<b>你好</b>" in site.assistant.requests("chat")[-1].text
    page.reload()
    expect(page.locator(".text")).to_have_text(["<b>你好</b>", MARKUP])
    expect(page.locator(".message :is(img, b, button)")).to_have_count(0)
    assert site.assistant.wechat.texts == ["微信里的回答"]


def test_a_button_answers_its_own_question_once_and_goes_stale_when_it_is_answered_elsewhere(
    site, page, chat
):
    (file := site.app.home.workspace / "a.txt").touch()
    site.assistant.script(call("write_file", path="a.txt", content="第一行"), "写好了。")
    chat.say("写个文件")
    approval = chat.hears("第一行")
    questions = site.app.owner.questions
    later, last = (questions.ask("trial", text, None) for text in ("后来的问题", "最后的问题"))
    news(page)
    approval.get_by_role("button", name="同意", exact=True).dblclick()
    chat.hears("写好了")
    expect(page.locator(".choices .tag")).to_have_text(["已选：同意"])
    assert file.read_text("utf-8") == "第一行" and [each.id for each in questions.pending()] == [later, last]
    assert site.post("/chat/questions/1/no").status_code == 400

    site.assistant.wechat.say(f"/no {later}")
    expect(chat.hears("后来的问题")).to_contain_text("已选：不同意")
    assert "没有生效" in site.post(f"/chat/questions/{later}/yes").text
    expect(page.locator(".choices button")).to_have_count(2)
    expect(chat.mine).to_have_count(1)


def test_a_question_that_other_words_overtook_is_not_shown_as_refused(site, page, chat):
    (site.app.home.workspace / "a.txt").touch()
    site.assistant.script(call("write_file", path="a.txt", content="第一行"), "晴天。")
    chat.say("写个文件")
    approval = chat.hears("第一行")
    assert site.assistant.ask("今天天气怎么样") == "晴天。"
    news(page)
    expect(approval.locator(".tag")).to_have_text("已失效：你后来说了别的，没有执行")
    expect(chat.answers).to_have_count(1)
    assert "已经失效" in site.assistant.ask("/yes 1")


def test_a_bare_yes_answers_only_the_question_that_was_last_on_the_screen(site, page, chat):
    questions = site.app.owner.questions
    first, second = (questions.ask("trial", text, None) for text in ("先问的", "后问的"))
    news(page)
    chat.say("好")
    expect(chat.hears("后问的")).to_contain_text("已选：同意")
    site.app.owner.outbox.send("别的事")
    news(page)
    chat.say("好")
    chat.hears("好的。")
    assert (questions.get(first).state, questions.get(second).state) == ("open", "yes")


@in_chromium_only
def test_a_draft_outlasts_news_an_input_method_a_failed_send_and_a_reload(site, page, chat):
    chat.words.fill("/todo ")
    keys = page.context.new_cdp_session(page)
    keys.send("Input.imeSetComposition", {"text": "mao", "selectionStart": 3, "selectionEnd": 3})
    site.app.owner.outbox.send("有新消息")
    news(page)
    keys.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keys.send("Input.insertText", {"text": "猫粮"})
    chat.words.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})  # as Safari ends a composition
    news(page)
    expect(chat.mine).to_have_count(0)

    page.route("**/chat/say", lambda route: route.abort(), times=1)
    chat.send.click()
    expect(page.locator("#unsent")).to_contain_text("还没发出去")
    page.reload()
    expect(page.locator("#attached")).to_have_text("/todo 猫粮")
    chat.send.dblclick()
    chat.hears("猫粮")
    expect(chat.mine).to_have_count(1)


@in_chromium_only
def test_a_retry_after_a_lost_answer_sends_nothing_twice_and_keeps_what_was_typed_meanwhile(site, page, chat):
    page.route("**/chat", lambda route: route.abort())
    page.route("**/chat/say", lambda route: (route.fetch(), route.abort()), times=1)
    chat.words.fill("/todo 交房租")
    chat.send.click()
    expect(page.locator("#unsent")).to_be_visible()
    held = []
    page.route("**/chat/say", lambda route: held.append(route))
    chat.send.click()
    chat.words.press_sequentially("下一句")
    held[0].continue_()
    expect(page.locator("#attached li")).to_have_count(0)
    expect(chat.words).to_have_value("下一句")
    page.unroute("**/chat")
    chat.hears("交房租")
    expect(chat.mine).to_have_count(1)
    assert len(site.app.agenda.todos.pending()) == 1


@in_chromium_only
def test_pasted_and_dropped_files_are_filed_and_a_refused_one_stays_with_its_words(site, page, chat):
    page.evaluate(
        """bytes => navigator.clipboard.write([
            new ClipboardItem({"image/png": new Blob([new Uint8Array(bytes)], {type: "image/png"})})])""",
        list(screenshot(["hello"])),
    )
    chat.words.press("Control+V")
    expect(page.locator("#attached img")).to_be_visible()
    dropped = page.evaluate_handle(
        """() => {
            const files = new DataTransfer();
            files.items.add(new File([], "<b>.png"));
            files.items.add(new File(["会议记录"], "记录.txt"));
            return files;
        }"""
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    chat.words.fill("看看这些")
    chat.send.click()
    expect(page.locator("#unsent")).to_contain_text("<b>.png：文件是空的")
    chat.hears("已存档 #1"), chat.hears("已存档 #2")
    expect(page.locator("#attached li")).to_have_text(["<b>.png", "看看这些"])

    page.get_by_label("不发这个").last.click()
    expect(chat.words).to_have_value("看看这些")
    page.get_by_label("不发这个").click()
    site.assistant.script(call("send_image", id=1), "在这里。")
    chat.send.click()
    chat.hears("在这里")
    expect(chat.answers.locator("img")).not_to_have_js_property("naturalWidth", 0)
    assert "图片 #1" in site.assistant.requests("chat")[0].text and not site.assistant.wechat.shown


def test_lines_entered_during_an_upload_follow_it_one_by_one(site, page, chat):
    chat.pick("记录.txt", "会议记录".encode())
    with held_up(page, "**/chat/attach?*") as wait:
        chat.words.press_sequentially("/todo 写报告\n")
        wait()
        chat.words.press_sequentially("/todo 买菜\n还没写完")
    expect(chat.mine.locator(".bubble")).to_have_text(["记录.txt", "/todo 写报告", "/todo 买菜"])
    expect(chat.words).to_have_value("还没写完")


@on_a_phone
def test_a_long_answer_opens_at_its_start_with_its_markdown_drawn_and_nothing_of_it_run(site, page, chat):
    table = "| 车次 | 说明 |\n| :-: | --: |\n" + f"| G13 | {'很长的说明' * 9} |\n" * 25
    hostile = "<b>x</b> ![图](http://127.0.0.1:9/a.png) [点](javascript:alert(1))"
    site.assistant.script(
        f"**注意：**口令是 a*b*_c_\\#\n\n{table}\n```\n{'x = 1; ' * 40}\n```\n3. 甲\n7. 乙\n\n{hostile}"
    )
    chat.say("比一比")
    drawn = chat.hears("G13").locator(".markdown")
    expect(start := drawn.locator("p").first).to_have_text("注意：口令是 a*b*_c_\\#")
    expect(start.locator("strong")).to_be_in_viewport()
    expect(drawn.locator("tr")).to_have_count(26)
    expect(drawn.locator("li").last).to_have_attribute("value", "7")
    expect(drawn.locator("b, img, [href^=javascript]")).to_have_count(0)
    for wide in drawn.locator("table, pre").all():
        assert wide.evaluate("each => each.scrollWidth > each.clientWidth && each.clientWidth < innerWidth")
    assert fits(page)
    page.reload()
    expect(start).to_be_in_viewport()


def test_an_offer_that_is_answered_here_is_not_asked_again_in_wechat(site):
    owner = site.app.owner
    owner.questions.on_yes("offer", lambda question: "设好了")
    answered, _ = (owner.questions.ask("offer", text, None) for text in ("要提醒交房租吗", "要提醒开会吗"))
    until(lambda: len(site.app.counters.read().held) == 2)
    site.post(f"/chat/questions/{answered}/yes")
    until(lambda: "设好了" in site.client.get("/chat").text)
    assert "要提醒交房租吗" in site.client.get("/chat").text
    site.assistant.wechat.say("/usage")
    until(lambda: "要提醒开会吗" in "".join(site.assistant.wechat.texts))
    assert "交房租" not in "".join(site.assistant.wechat.texts)


def test_earlier_messages_come_on_request_and_news_does_not_move_the_reader(site, page):
    with site.app.db.write():
        for number in range(60):
            site.app.owner.outbox.send(f"第{number}句", route=Route.PAGE)
    page.goto(site.link)
    expect(unseen := page.get_by_label("有新消息")).to_be_visible()
    chat = Chat(page, site.link)
    expect(chat.answers.last).to_be_in_viewport()
    expect(chat.answers).to_have_count(50)
    (earlier := page.get_by_text("更早的消息")).scroll_into_view_if_needed()
    place = (read := chat.hears("第10句").locator(".bubble")).bounding_box()
    earlier.click()
    expect(chat.answers).to_have_count(60)
    assert read.bounding_box() == pytest.approx(place, abs=1)
    (read := chat.hears("第12句")).scroll_into_view_if_needed()
    place = read.bounding_box()
    site.app.owner.outbox.send("新的", route=Route.PAGE)
    with page.expect_response("**/chat/seen"):
        news(page)
    assert read.bounding_box() == pytest.approx(place, abs=1)
    page.get_by_role("link", name="日程").click()
    page.wait_for_url("**/agenda")
    expect(unseen).to_have_count(0)


def test_bad_messages_are_refused_and_a_file_is_stored_once_under_its_key(site):
    for fields in ({"text": "你好"}, {"key": KEY, "text": " \n"}, {"key": KEY, "text": "a" * 100_001}):
        assert site.post("/chat/say", **fields).status_code == 400
    for _ in range(2):
        site.client.post(
            "/chat/attach", params={"key": KEY, "name": "a.txt"}, content=b"notes"
        ).raise_for_status()
    shown = until(lambda: "已存档 #1" in (shown := site.client.get("/chat").text) and shown)
    assert shown.count("<article") == 2


def test_only_the_pages_own_files_are_served(site):
    (file := site.app.home.spool / "页.html").write_text("<script>1</script>")
    for route in (Route.PAGE, Route.TERMINAL):
        site.app.owner.outbox.send(file.name, route=route, file=file)
    served, other = (site.client.get(f"/chat/files/{number}") for number in (1, 2))
    assert served.headers["content-type"] == "application/octet-stream" and other.status_code == 400
    file.unlink()
    assert "已经不在了" in site.client.get("/chat").text
