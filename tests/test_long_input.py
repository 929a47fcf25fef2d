"""Long or repetitive text gets an answer. Read in quadratic time or worse, these outlast the test's wait."""

import pytest
from pydantic import BaseModel

from kairos.llm.client import read_json
from kairos.llm.providers import ModelError
from kairos.tools.arguments import leading_numbers
from tests.assistant import label
from tests.servers.model import call

COMMANDS = [
    ("/move 1" + " " * 99_000 + "x", "已移动 #1《a》→【x】"),
    ("/move 1" + " ，" * 49_000 + "y", "已移动 #1《a》→【y】"),
    ("/find " + "@a " * 33_000, "搜索词太长"),
    ("/find " + "@a" * 33_000, "搜索词太长"),
    ("/delete " + "1-499 " * 16_000, "编号太多"),
    ("/cancel " + "1 " * 49_000, "编号太多"),
    ("/remember " + "按照" * 100 + "惯例办", "已记住"),
    ("/" + "a" * 99_000 + "/", "已存档"),
]


def test_a_command_of_any_length_is_answered(assistant):
    assistant.roles["filing"] = label("文章资料", "a")
    assistant.start().app.archive.intake.take_file(b"note", "a.txt", key="a", route=None, received_at=1.0)
    for typed, answer in COMMANDS:
        assert answer in assistant.ask(typed), typed[:20]


def test_numbers_are_read_across_any_run_of_separators():
    assert leading_numbers("1" + " ,、" * 30_000 + "＃ 2 rest") == ([1, 2], "rest")


@pytest.mark.parametrize("unit", ["{", "[", '{"a":', "\n/a"])
def test_a_model_that_repeats_itself_in_place_of_json_gave_a_bad_answer(unit):
    class Titled(BaseModel):
        title: str

    with pytest.raises(ModelError, match="没有给出可用的回答"):
        read_json(unit * 30_000, Titled)


def test_arguments_nested_without_end_are_garbled_like_any_others(assistant):
    nested = call("calculate")
    nested.message["tool_calls"][0]["function"]["arguments"] = "[" * 99_000
    assistant.script(nested, "算不了。")
    assert assistant.start().ask("算算") == "算不了。"
