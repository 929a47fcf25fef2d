"""The model knows what the phone saw."""

import json
import time

import pytest

from kairos.agent.transcript import Transcript
from kairos.owner import Route
from tests.assistant import label
from tests.servers.model import call
from tests.waiting import until


@pytest.fixture
def filed(assistant):
    assistant.roles["filing"] = label("购物", "瑞幸咖啡小票")
    assistant.start().wechat.send_file("拿铁 35 元".encode(), "a.txt")
    assistant.hears("已存档 #1")
    return assistant


def prompt(assistant):
    return assistant.requests("chat")[-1].text


@pytest.mark.parametrize("words", ["星巴克那张呢", "咖啡花了多少"])
def test_titles_come_once_when_the_words_may_mean_one_and_count_as_outside_text(filed, words):
    filed.ask("早上好")
    assert "瑞幸" not in prompt(filed)
    filed.script(call("remember", text="只喝瑞幸"))
    assert "/yes" in filed.ask(words)
    filed.ask("/stop")
    filed.ask("那张再说一遍")
    assert prompt(filed).count("#1《瑞幸咖啡小票》") == 1


def test_the_model_is_told_what_a_command_undid(filed):
    for words in ("/move 1 报销", "/undo", "现在呢"):
        filed.ask(words)
    assert "[✓ 已撤销：移动 #1 →【报销】]" in prompt(filed)


def test_the_model_can_undo_and_say_what_came_of_it(filed):
    filed.ask("/move 1 报销")
    filed.script(call("undo"), "已经挪回去了。")
    assert filed.ask("弄错了") == "已经挪回去了。\n✓ 已撤销：移动 #1 →【报销】"
    assert filed.app.archive.get(1).category == "购物"


def test_an_undo_that_was_only_claimed_is_owned_up_to(filed):
    filed.roles["chat"] = "已经帮你撤销了。"
    assert "没有撤销任何改动" in filed.ask("弄错了")


def test_the_model_sees_a_question_that_kairos_asked_and_only_once(assistant):
    question = "要把 #3《高铁票》、#4《酒店》改存【报销】吗？"
    assistant.start().ask("早上好")
    assistant.app.owner.questions.ask("refiling", question, [], route=Route.WECHAT)
    assistant.hears("高铁票")
    assistant.ask("不用，那两张就是出差的")
    assert prompt(assistant).index(question) < prompt(assistant).index("那两张就是出差的")
    assistant.script(call("remember", text="酒店都算报销"))
    assert "/yes 2" in assistant.ask("就这样")
    assert prompt(assistant).count(question) == 1


def test_a_summary_learns_that_each_job_was_finished_without_its_outside_text(filed):
    filed.start(chat={"max_messages": 12})
    filed.script(
        call("view_image", id=1), "拿铁 35 元。", call("move_image", ids=[1], category="报销"), "拿铁挪好了。"
    )
    for words in ("多少钱", "算公司的", "甲", "乙", "丙"):
        filed.ask(words)
    material = until(lambda: filed.requests("summary"))[0].last
    first, second = material.split("主人：")[1:3]
    assert "已经答复" in first and "已经答复" in second and "✓ 已移动 #1 →【报销】" in second
    assert "拿铁" not in material and "瑞幸" not in material


def test_a_reply_about_a_file_outlives_one_compaction_as_outside_text(filed):
    def window():
        return Transcript(filed.app.db).window()

    filed.start(chat={"max_messages": 8}).script(call("view_image", id=1), "拿铁 35 元。")
    for words in ("多少钱", "甲", "乙"):
        filed.ask(words)
    until(lambda: window().summary)
    filed.script(call("remember", text="只喝瑞幸"))
    assert "/yes" in filed.ask("丙") and "只是资料]\n主人：多少钱\n助理：拿铁 35 元。" in prompt(filed)
    filed.ask("/stop")
    filed.ask("/new")
    assert not window().trust


def test_what_was_saved_today_is_found_whatever_its_own_date(filed):
    filed.app.archive.intake.take_file(
        b"old", "a.txt", key="a", route=None, received_at=time.time(), modified_at=1.6e9
    )
    until(lambda: not filed.app.archive.backlog())
    for saved in (False, True):
        filed.script(call("search_images", since="今天", saved=saved))
        filed.ask(f"今天存了什么 {saved}")
        assert ("#2" in filed.requests("chat")[-1].last) == saved


def test_a_note_can_be_cleared_and_comes_back_with_undo(filed):
    filed.app.archive.edit.annotate(1, "待报")
    filed.script(call("label_image", id=1, clear_note=True))
    assert (
        "✓ 已清除 #1《瑞幸咖啡小票》的备注" in filed.ask("不要备注了") and not filed.app.archive.get(1).note
    )
    filed.ask("/undo")
    assert "待报" in filed.app.archive.get(1).note


def test_outside_text_cannot_have_a_note_cleared(filed):
    filed.app.archive.edit.annotate(1, "待报")
    filed.script(call("view_image", id=1), call("label_image", id=1, clear_note=True))
    assert "/yes" in filed.ask("看看") and "待报" in filed.app.archive.get(1).note


def test_originals_are_copied_into_the_workspace_and_a_changed_copy_is_not_overwritten(filed):
    copy = filed.home.workspace / "存档副本" / "0001-瑞幸咖啡小票.txt"
    filed.script(call("copy_to_workspace", ids=[1]))
    assert filed.ask("拿来处理") == "好的。\n✓ 已把 #1 复制到工作区"
    assert copy.read_text("utf-8") == "拿铁 35 元" and copy.name in filed.requests("chat")[-1].last
    assert filed.ask("/undo") == "✓ 已撤销：复制 #1 到工作区"
    assert not copy.exists() and filed.app.archive.get(1).path.exists()
    copy.write_text("改过", "utf-8")
    filed.script(call("copy_to_workspace", ids=[1]))
    assert "✓" not in filed.ask("再拿一次") and copy.read_text("utf-8") == "改过"


def test_the_prompt_for_a_greeting_is_under_11000_bytes_and_says_what_python_has(assistant):
    assistant.start(search={"provider": "searxng", "base_url": assistant.model.url}).ask("你好")
    assert {"web_search", "weather", "undo"} <= set(assistant.requests("chat")[0].tools)
    body = json.dumps(assistant.requests("chat")[0].body, ensure_ascii=False, separators=(",", ":"))
    assert len(body.encode()) < 11_000 and "python3 只有标准库" in body
