import threading
import time
from pathlib import Path

import pytest

from kairos.archive import FiledBy
from kairos.archive.filing import pool as filing
from kairos.errors import Refusal
from kairos.owner import Kind, Route
from tests.archive.samples import label, picture
from tests.servers.model import Failure
from tests.waiting import until

RULE = "- 代码截图放到代码笔记分类"


def by_the_rule(request):
    return label("代码笔记" if RULE in request.system else "开发备忘", "字典解包")


def test_an_image_is_filed_untouched_and_gets_one_receipt(desk, model):
    model.answer = by_the_rule
    desk.seeing(model)
    data = picture()
    item = desk.filed(data, key="m")
    assert desk.send(data, key="m").id == item.id
    assert desk.files() == ["开发备忘/0001-字典解包.png"]
    assert item.path.read_bytes() == data
    [receipt] = desk.messages()
    assert receipt.text == "已存档 #1【开发备忘】《字典解包》"
    assert (receipt.kind, receipt.route, receipt.about) == (Kind.RECEIPT, Route.WECHAT, (1,))
    assert [each.items for each in desk.owner.log.latest()] == [(item.id,)]


def test_a_file_added_without_a_route_sends_nothing(desk):
    desk.open()
    assert desk.filed("会议纪要", route=None).filed_by is FiledBy.LOCAL
    assert desk.messages() == desk.owner.log.latest() == []


def test_the_classifier_is_told_of_no_tool(desk, model):
    model.answer = by_the_rule
    desk.seeing(model)
    desk.filed()
    [request] = model.requests
    assert not request.tools and "read_memory" not in request.text
    assert "票据账单" in request.last and len(request.images) == 1


def test_a_rule_said_just_before_an_image_applies_to_it(desk, model):
    def reach_memory(received_at, timeout):
        assert 25 < timeout <= 30
        desk.core = RULE
        return True

    model.answer = by_the_rule
    desk.wait_for_memory = reach_memory
    desk.seeing(model)
    assert desk.filed().category == "代码笔记"


def test_with_no_model_a_rule_said_just_before_a_file_applies_to_it(desk):
    desk.wait_for_memory = lambda received_at, timeout: setattr(desk, "core", "- 发票放到报销")
    desk.open()
    assert desk.filed("出租车发票 金额 52 元").category == "报销"


@pytest.mark.parametrize(("core", "category", "calls"), [(RULE, "代码笔记", 2), ("", "开发备忘", 1)])
def test_words_that_reach_memory_late_bring_a_second_look_if_they_change_it(
    desk, model, core, category, calls
):
    heard = threading.Event()
    model.answer = by_the_rule
    desk.wait_for_memory = lambda *_: heard.is_set()
    archive = desk.seeing(model)
    assert desk.filed().category == "开发备忘"
    desk.core = core
    heard.set()
    until(lambda: not archive.get(1).second_look)
    until(lambda: desk.files() == [f"{category}/0001-字典解包.png"])
    assert len(model.requests) == len(desk.said()) == calls


def test_the_owners_move_during_filing_beats_the_classifier(desk, model):
    moved = threading.Event()
    model.answer = lambda request: moved.wait(30) and label("票据账单", "出租车票")
    archive = desk.seeing(model)
    desk.send()
    until(lambda: model.requests)
    archive.edit.move([1], "报销")
    moved.set()
    assert desk.when_filed(1).filed_by is FiledBy.OWNER
    assert desk.said() == ["已存档 #1【报销】《出租车票》"]
    assert desk.files() == ["报销/0001-出租车票.png"]
    desk.undo()
    desk.pool.wake()
    until(lambda: desk.files() == ["票据账单/0001-出租车票.png"])
    assert len(desk.said()) == 1


def test_the_pool_files_as_many_at_once_as_it_has_workers(desk, model):
    together = threading.Barrier(4, timeout=30)
    model.answer = lambda request: label("照片", f"第{together.wait()}张")
    archive = desk.seeing(model)
    for _ in range(8):
        desk.send()
    until(lambda: not archive.backlog())
    assert archive.categories() == {"照片": 8}
    assert len(model.requests) == len(desk.said()) == 8


@pytest.mark.parametrize(
    ("answered", "folder"),
    [
        ("../x", "x"),
        ("a/b", "a-b"),
        ("CON", "CON_"),
        ("..", "待整理"),
        (".trash", "trash"),
        ("【账单票据】", "票据账单"),
    ],
)
def test_any_category_from_a_model_is_one_safe_folder(desk, model, answered, folder):
    model.answer = lambda request: label(answered, "../../a:b\n" + "长" * 300, tags="甲、乙", summary=None)
    desk.seeing(model)
    item = desk.filed()
    assert item.path.parent == desk.home.archive / folder
    assert item.path.is_file() and item.tags == ("甲", "乙")


@pytest.mark.parametrize(
    "answer", ["这是一份文档。", "", '{"title": 1}', Failure.saying(400, "Content Exists Risk")]
)
def test_an_unusable_answer_ends_in_local_filing_and_says_so(desk, model, answer):
    model.answer = lambda request: answer
    desk.open(model=model.section())
    item = desk.filed("会议纪要")
    assert item.filed_by is FiledBy.LOCAL and item.path.is_file() and not item.second_look
    assert "本地分类" in desk.said()[0]


def test_a_wrong_key_is_named_in_the_receipt(desk, model):
    desk.open(model=model.section() | {"api_key": "sk-wrong"})
    assert desk.filed("会议纪要").filed_by is FiledBy.LOCAL
    assert "API key" in desk.said()[0]


def test_a_short_outage_is_waited_out(desk, model, monkeypatch):
    monkeypatch.setattr(filing, "FIRST_RETRY", 0.01)
    model.script(Failure.saying(503, "busy"), Failure.saying(429, "slow down"), label("报销"))
    desk.open(model=model.section())
    desk.filed("出租车票")
    assert desk.said() == ["已存档 #1【报销】《标题》"]


def test_after_a_long_outage_the_model_looks_again_at_what_the_owner_left_alone(desk, model, monkeypatch):
    monkeypatch.setattr(filing, "OUTAGE_TIMEOUT", 0.05)
    monkeypatch.setattr(filing, "FIRST_RETRY", 0.01)
    model.answer = lambda request: Failure.saying(503, "down")
    archive = desk.open(model=model.section())
    desk.filed("第一份")
    desk.filed("第二份")
    assert all("连不上" in text and "再看一遍" in text for text in desk.said())
    archive.edit.move([1], "我的")
    model.answer = lambda request: label("报销")
    until(lambda: archive.get(2).category == "报销")
    assert archive.get(1).category == "我的"
    assert "#2" in desk.said()[2] and "【报销】" in desk.said()[2]


@pytest.mark.parametrize("data", [b"", picture()[:40]])
def test_a_broken_image_is_refused_and_takes_no_number(desk, data):
    desk.open(work=False)
    with pytest.raises(Refusal):
        desk.send(data, "坏.png")
    assert desk.files() == [] and desk.send().id == 1


def test_a_link_that_cannot_be_fetched_is_kept_and_says_why(desk, model):
    archive = desk.open()
    for key in "ab":
        archive.intake.take_link(model.url, key=key, route=Route.WECHAT, received_at=time.time())
        item = desk.when_filed(1)
    assert model.url in item.path.read_text(encoding="utf-8")
    assert ["只存了链接" in text for text in desk.said()] == [True, True]
    assert desk.found("127.0.0.1") == [1]


def test_a_link_is_saved_as_its_readable_text(desk, monkeypatch):
    from kairos.reading.fetch import Page

    monkeypatch.setattr(
        "kairos.archive.contents.fetch_page", lambda url: Page(url, "桂花糕做法", "糯米粉三百克")
    )
    archive = desk.open()
    for key in "ab":
        archive.intake.take_link(
            "https://example.com/a", key=key, route=Route.WECHAT, received_at=time.time()
        )
        item = desk.when_filed(1)
    assert item.title == "桂花糕做法" and "糯米粉三百克" in item.path.read_text(encoding="utf-8")
    assert desk.found("糯米") == [1]
    assert desk.said()[1].startswith("已存档过 #1")


@pytest.mark.parametrize("renamed", [False, True])
def test_a_move_cut_short_by_a_crash_is_finished_at_the_next_start(desk, monkeypatch, renamed):
    archive = desk.open(work=False)
    desk.send("会议纪要")
    rename = Path.rename

    def crash(path, target):
        if renamed:
            rename(path, target)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", crash)
        archive.workers()[0].step()
    assert desk.said() == []
    desk.open()
    item = desk.when_filed(1)
    assert item.path.read_text(encoding="utf-8") == "会议纪要"
    assert len(desk.files()) == len(desk.said()) == 1


def test_idle_workers_write_nothing(desk):
    archive = desk.open()
    desk.filed("会议纪要")
    desk.pool.stop(10)
    with desk.db.read() as watcher:
        before = watcher.exec_driver_sql("PRAGMA data_version").scalar()
        for worker in archive.workers():
            worker.step()
        assert watcher.exec_driver_sql("PRAGMA data_version").scalar() == before


def test_a_file_that_another_program_holds_is_filed_now_and_moved_when_it_is_free(desk, model, monkeypatch):
    def held(path, target):
        raise PermissionError

    model.answer = lambda request: label("报销")
    monkeypatch.setattr("kairos.archive.facade.SCAN_SECONDS", 0.02)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", held)
        desk.seeing(model)
        assert desk.filed().path.is_file() and desk.said() == ["已存档 #1【报销】《标题》"]
    until(lambda: desk.files() == ["报销/0001-标题.png"])


def test_the_text_model_stands_in_for_a_vision_model_that_is_down(desk, model, monkeypatch):
    monkeypatch.setattr(filing, "OUTAGE_TIMEOUT", 0.05)
    monkeypatch.setattr(filing, "FIRST_RETRY", 0.01)
    model.answer = lambda request: Failure.saying(503, "down") if request.images else label("文章资料")
    archive = desk.open(model=model.section(), vision={"name": "eyes"})
    assert desk.filed().filed_by is FiledBy.TEXT
    assert "再看一遍" in desk.said()[0]
    model.answer = lambda request: label("照片")
    until(lambda: archive.get(1).filed_by is FiledBy.VISION)
    assert [request.model for request in model.requests].count("chat") == 1


@pytest.mark.parametrize("answered", ["分类", "无", "null", "N/A", "这是代码，应该放到代码笔记", "长" * 25])
def test_a_blank_or_a_sentence_from_a_model_makes_no_category(desk, model, answered):
    model.answer = lambda request: label(answered, "标题")
    desk.open(model=model.section())
    assert desk.filed("会议纪要").filed_by is FiledBy.LOCAL


@pytest.mark.parametrize(("given", "title"), [("《房租》", "房租"), ("《三体》读后感", "《三体》读后感")])
def test_only_brackets_round_a_whole_title_are_dropped(desk, model, given, title):
    model.answer = lambda request: label("文章资料", given)
    archive = desk.seeing(model)
    assert desk.filed().title == title
    archive.edit.retitle(1, given)
    assert archive.get(1).title == title
