"""Memos, in the looser words that people use."""

from tests.archive.test_memos import DOOR, alone, seen_by_models  # noqa: F401


def test_an_edit_after_its_reason_keeps_both_codes_from_the_model(assistant):
    assistant.start().ask(DOOR)
    assert "✓ 已修改 #1" in assistant.ask("3号门换了，把便签1里的8842改成9931")
    assert "9931#" in assistant.app.archive.text(1)
    assistant.ask("你好")
    assert "8842" not in seen_by_models(assistant) and "9931" not in seen_by_models(assistant)


def test_a_memo_that_turns_secret_keeps_a_title_that_makes_sense(alone):  # noqa: F811
    alone.ask("/save 我车位在B3层137号")
    assert "《我车位在B3层137号》" in alone.ask("/append 1 地库门密码 556677")


def test_how_something_went_is_answered_from_its_memo(alone):  # noqa: F811
    alone.ask("/save 红烧肉做法：小火炖40分钟")
    assert "小火炖40分钟" in alone.ask("红烧肉怎么做来着")
