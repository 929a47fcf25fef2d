"""What the routes answer, without a browser."""

import io
import re
import time
from datetime import datetime

from PIL import Image

from kairos.memory import Part
from kairos.owner.outbox import State
from kairos.reading.formats import MAX_BYTES
from kairos.web import archive as grid
from tests.pictures import screenshot
from tests.waiting import until


def listed(site, **query):
    """The numbers on every page."""
    numbers = []
    while True:
        answer = site.client.get("/archive/cards", params=query).json()
        numbers += map(int, re.findall(r'data-id="(\d+)"', answer["cards"]))
        if not answer["next"]:
            return numbers
        query |= answer["next"]


def line_of(site, part, text):
    rows = site.client.get("/memory", params={"part": part}).text.split('name="line" value="')[1:]
    return next(row[:16] for row in rows if f"<p>{text}</p>" in row)


def test_pages_of_a_category_a_month_and_the_trash_list_each_item_once(site, monkeypatch):
    monkeypatch.setattr(grid, "PAGE", 2)
    times = ["2024-01-31T23:59+08", "2024-02-01T00:00+08", "2024-02-29T23:59+08", "2024-03-01T00:00+08"]
    for at in times:
        site.file(at, category="A&B 出行", at=datetime.fromisoformat(at).timestamp())
    site.file("别的", at=datetime.fromisoformat(times[1]).timestamp())
    assert listed(site) == [4, 3, 5, 2, 1]
    assert listed(site, month="2024-02") == [3, 5, 2]
    category = site.app.archive.get(1).category
    assert listed(site, month="2024-02", category=category) == [3, 2]
    site.post("/archive/delete", ids="1 2 3 4")
    assert listed(site, trash=1) == [4, 3, 2, 1]
    assert listed(site, category=category) == listed(site, category=category, q="2024") == []
    site.post("/archive/restore", ids="2")
    assert listed(site) == [5, 2]


def test_undo_takes_back_its_own_change_and_not_a_later_one(site):
    number = site.file("正文")
    moved = site.post("/archive/move", ids=number, category="报销").json()
    assert site.post("/archive/move", ids=number, category="报销").json()["undo"] is None
    site.app.agenda.todos.add("后来的事", None)
    assert "已撤销" in site.post("/undo", entry=moved["undo"]).json()["receipt"]
    assert site.post("/undo", entry=moved["undo"]).status_code == 400
    assert site.post("/undo", entry=0).status_code == 400
    assert site.app.archive.get(number).category == "文章资料"
    assert site.app.agenda.todos.pending()


def test_a_picture_comes_as_it_is_or_as_jpeg_and_any_original_is_a_download(site):
    png, tiff = screenshot("one"), screenshot("two", format="TIFF")
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    site.file(png, "a.png"), site.file(tiff, "b.tiff"), site.file(svg, "图.svg")
    assert site.client.get("/items/1/picture").content == png
    assert Image.open(io.BytesIO(site.client.get("/items/2/picture").content)).format == "JPEG"
    assert [site.client.get(f"/items/3/{way}").status_code for way in ("picture", "thumbnail")] == [400, 400]
    original = site.client.get("/items/3/original")
    assert (original.content, original.headers["content-type"]) == (svg, "application/octet-stream")
    assert original.headers["content-disposition"].startswith("attachment")
    assert "sandbox" in original.headers["content-security-policy"]


def test_a_number_or_a_categorys_name_finds_its_items_here_and_in_the_chat(site):
    site.file("甲", category="出行"), site.file("乙", category="Code"), site.file("3号线", category="出行")
    site.post("/archive/delete", ids=site.file("丁"))
    found = {"#2": [2], "＃２": [2], "2号": [2], "#4": [], "#99": [], "出行": [3, 1], "code": [2]}
    assert {words: listed(site, q=words) for words in found} == found
    assert listed(site, q="#2", category="出行") == []
    assert "#2【Code】" in site.assistant.ask("/find 2号") and "#1【出行】" in site.assistant.ask(
        "/find 出行"
    )


def test_bad_input_is_refused_with_its_cause(site):
    site.file("正文")
    get, post, send = site.client.get, site.post, site.client.post
    cases = [
        (get("/items/7"), "没有 #7"),
        (get("/items/" + "9" * 30), "不是编号"),
        (get("/archive/cards?month=十月"), "看不懂月份"),
        (get("/archive/cards?q=" + "a" * 600), "搜索词太长"),
        (get("/memory?part=../secrets"), "没有"),
        (post("/archive/move", ids="1 x", category="照片"), "不是编号"),
        (post("/archive/move", ids="1 7", category="照片"), "没有 #7"),
        (post("/archive/move", ids="1", category=".."), "当不了分类名"),
        (post("/archive/delete", ids=" ".join(map(str, range(1, 600)))), "最多"),
        (post("/archive/delete"), "没有给出 ids"),
        (post("/memory/add", text="a" * 2**20), "内容太大"),
        (post("/reminders/add", text="交房租"), "什么时候"),
        (send("/archive/add?name=a.png", content=b""), "空的"),
        (send("/archive/add?name=a.png", content=screenshot("cut")[:200]), "图片损坏"),
        (send("/archive/add?name=a.bin", content=bytes(MAX_BYTES + 1)), "文件太大"),
    ]
    for answer, cause in cases:
        assert answer.status_code == 400 and cause in answer.text, (answer.url, answer.text)
    assert site.app.archive.categories() == {"文章资料": 1}


def test_an_upload_sends_nothing_to_wechat_and_a_second_copy_is_told(site):
    def upload():
        return site.client.post("/archive/add", params={"name": "../会议.txt"}, content="周会").json()[
            "receipt"
        ]

    assert upload() == "✓ 已收到 #1"
    until(lambda: site.app.archive.get(1).filed_at)
    assert upload().startswith("已存档过 #1")
    assert not site.app.owner.outbox.messages(*State)


def test_every_part_of_the_memory_can_be_added_to_reworded_erased_and_put_back(site):
    def texts(part):
        return [entry.text for entry in site.app.memory.entries(part)]

    for part, word in zip(Part, ("苹果", "咖啡", "装修", "备份", "爬山"), strict=True):
        site.post("/memory/add", part=part, title="../家里", text=f"{word}甲")
        stale = line_of(site, part, f"{word}甲")
        site.post("/memory/revise", part=part, line=stale, text=f"{word}乙")
        assert "刚被改过" in site.post("/memory/revise", part=part, line=stale, text="覆盖").text
        erased = site.post("/memory/erase", part=part, line=line_of(site, part, f"{word}乙")).json()
        assert not any(word in text for text in texts(part))
        site.post("/undo", entry=erased["undo"])
        assert f"{word}乙" in texts(part)


def test_a_broken_memory_file_is_named_on_the_page(site, home):
    (home.memory / "profile.json").write_text("{[", encoding="utf-8")
    [problem] = site.app.memory.problems()
    assert re.search(r'class="warning">[^<]*profile\.json', site.client.get("/memory").text), problem


def test_a_new_time_alone_leaves_a_reminder_from_an_image_marked_as_outside_text(site):
    reminders = site.app.agenda.reminders
    reminders.put("图里的话", time.time() + 3600, key="image")
    site.post("/reminders/change", id=1, text="图里的话", when="2099-01-02 09:00")
    assert reminders.get(1).foreign and reminders.get(1).due_at > time.time() + 86400


def test_status_shows_held_messages_questions_and_token_use(site):
    with site.app.db.write():
        site.app.owner.outbox.send("该交房租了")
        site.app.owner.outbox.mark([1], State.HELD)
        site.assistant.wechat.down = True
    site.app.owner.questions.open("plan", "要这样做吗", {}, route="wechat")
    reported = {"prompt_tokens": 1200, "cached_tokens": 1000, "completion_tokens": 34}
    site.app.models.usage.record("chat", "any", time.time(), reported, None)
    shown = site.client.get("/status").text
    for words in ("暂存的消息", "该交房租了", "/yes 1", "<b>1,234</b>", "输入 1,200（缓存 1,000），输出 34"):
        assert words in shown
