"""Words that come right after a file."""

import pytest

from kairos.plain.intent import only_asks


def test_a_question_reaches_the_model_and_only_a_remark_becomes_the_note(assistant):
    assistant.start().wechat.send_file("停车费 35 元".encode(), "停车.txt")
    assistant.hears("#1")
    assistant.script("35 元。")
    assert assistant.ask("这张是多少钱") == "35 元。"
    assistant.wechat.send_file("过路费 20 元".encode(), "过路.txt")
    assistant.hears("#2")
    assistant.ask("出差时交的")
    assert [assistant.app.archive.get(number).note for number in (1, 2)] == ["", "出差时交的"]


@pytest.mark.parametrize(
    "text",
    [
        "多少钱？",
        "这是啥",
        "能报销吗",
        "哪天到期",
        "一共几笔",
        "贵不贵",
        "帮我看看，写的什么",
        "怎么用啊",
    ],
)
def test_a_question_says_nothing_to_keep(text):
    assert only_asks(text)


@pytest.mark.parametrize(
    "text",
    [
        "哪吒电影票",
        "不知道是谁的",
        "还没报销呢",
        "几个同事聚餐",
        "如何炖肉的教程",
        "出差打车的，多少钱？",
        "这张",
    ],
)
def test_a_remark_is_kept_even_with_a_question_word_in_it(text):
    assert not only_asks(text)
