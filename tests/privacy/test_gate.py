"""Placeholders: what goes out, and what comes back."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from kairos.config import Settings
from kairos.llm.client import Models
from kairos.privacy.gate import PLACEHOLDER, Gate

PIECES = [
    "密码是",
    "门禁 ",
    "Tiger2026x",
    "8842#",
    "，",
    "\n",
    " ",
    "芝麻开门",
    "…",
    '"',
    "6222 0212 3456 7890 123",
]


@pytest.fixture
def gate(db):
    return Gate(db)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_what_is_hidden_comes_back_as_it_was(gate, text):
    assert gate.restored(gate.hidden({"texts": [text], "n": 1})) == {"texts": [text], "n": 1}


def test_a_placeholder_is_the_same_after_a_restart_and_is_not_hidden_again(db, gate):
    hidden = gate.hidden("wifi密码是 Tiger2026x")
    assert PLACEHOLDER.fullmatch(hidden.removeprefix("wifi密码是 "))
    assert Gate(db).hidden("wifi密码是 Tiger2026x") == hidden == gate.hidden(hidden)


@pytest.mark.parametrize(
    "later", ["试了 TIGER2026X 不行", "ｔｉｇｅｒ２０２６ｘ", "按8842就开", "摘录 Tiger20…", "…er2026x 后面"]
)
def test_a_secret_is_known_again_without_its_words(gate, later):
    assert not gate.stops(later)
    gate.hidden("wifi密码是 Tiger2026x，门禁 8842#")
    assert gate.stops(later)


@pytest.mark.parametrize("later", ["花了 8842 元", "电话 13888420000", "单价 3.8842"])
def test_a_short_code_is_not_seen_in_other_numbers(gate, later):
    gate.hidden("门禁 8842#")
    assert not gate.stops(later)


def test_a_page_cannot_make_a_word_secret_for_good_but_what_is_put_back_stays_hidden(gate):
    hidden = gate.hidden("暗号是明天开会")
    assert not gate.stops("明天开会吗")
    assert gate.restored(hidden.replace("〔", "[").replace("〕", "]")) == "暗号是明天开会"
    assert gate.stops("明天开会吗")


def test_a_secret_with_a_quote_in_it_survives_a_json_answer(db, model):
    class Answer(BaseModel):
        text: str

    model.answer = lambda request: json.dumps({"text": PLACEHOLDER.search(request.last)[0]})
    client = Models(Settings(model=model.section()), db).client("job", lambda: "门禁是 8842#")
    assert client.ask_json("抄下来。", '密码是 ab"c\\d12', Answer).text == 'ab"c\\d12'
    assert "8842" not in model.requests[0].text and "d12" not in model.requests[0].text
