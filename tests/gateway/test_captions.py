"""Words that come right after a file."""

import pytest


def sent(assistant, text, number):
    assistant.wechat.send_file(text.encode(), "scan.txt")
    assistant.hears(f"#{number}")
    return lambda: assistant.app.archive.get(number)


def test_a_question_reaches_the_model_and_only_words_about_the_file_become_its_note(assistant):
    parking = sent(assistant.start(), "停车费 35 元", 1)
    assistant.script("35 元。")
    assert assistant.ask("这张是多少钱") == "35 元。"
    toll = sent(assistant, "过路费 20 元", 2)
    assert assistant.ask("这是出差时交的").startswith("✓ 已把这句话记到 #2")
    assert (parking().note, toll().note) == ("", "出差时交的")


def test_a_caption_betters_the_title_and_the_category_and_can_be_undone(assistant):
    assistant.start(model=None).ask("以后带“身份证”的放到证件")
    item = sent(assistant, "姓名 性别 民族 出生", 1)
    before = item()
    assert assistant.ask("这是小满的身份证") == "✓ 已把这句话记到 #1【证件】《小满的身份证》"
    assistant.ask("撤销")
    assert (item().title, item().category, item().note) == (before.title, before.category, "")


@pytest.mark.parametrize("text", ["晚上想吃火锅", "燃气卡号 30215577"])
def test_words_about_something_else_are_not_attached(assistant, text):
    item = sent(assistant.start(model=None), "Traceback KeyError", 1)
    assistant.ask(text)
    assert not item().note
