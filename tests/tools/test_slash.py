"""How a slash command is cut into an action's arguments."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.app import App
from kairos.errors import Refusal
from kairos.tools.arguments import leading_numbers
from kairos.tools.slash import Typed
from tests.calling import Actions


@pytest.fixture
def app(home):
    app = App(home)
    yield app
    app.close()


@pytest.mark.parametrize(
    "numbers", ["1-3", "１～３", "1到3", "#1,2、3", "1 2-3", "1 - 3", "1、2 和 3。", "1号和2号和3号"]
)
def test_a_range_of_numbers_is_the_same_to_every_command(app, numbers):
    typed = Actions.of(app).type
    for text in ("买盐", "买醋", "买糖", "买米"):
        typed(f"/todo {text}")
    assert typed(f"/todo done {numbers}").count("✓ 已完成") == 3
    assert [each.text for each in app.agenda.todos.pending()] == ["买米"]
    for command in ("/delete", "/remind done", "/cancel", "/restore"):
        assert list(app.commands.read(Typed(f"{command} {numbers}")).arguments["ids"]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("/move 报销 8 9", "/move 8 9 报销"),
        ("/title 6：体检报告", "/title 6 体检报告"),
        ("、restore 13", "/restore 13"),
    ],
)
def test_a_command_as_it_is_typed_on_a_phone_is_the_clean_one(app, typed, clean):
    assert app.commands.read(Typed(typed, latest=lambda: [1])) == app.commands.read(Typed(clean))


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("/delet 9", "是 /delete 吗"),
        ("/todo ？", "/todo done"),
        ("/rename 6 2026 年度体检", "/title 6"),
    ],
)
def test_a_mistyped_command_changes_nothing_and_gets_the_right_one(app, typed, advice):
    with pytest.raises(Refusal, match=advice):
        Actions.of(app).type(typed)


def test_a_pack_after_an_empty_list_names_no_bill(app):
    Actions.of(app).type("/bills 上月")
    with pytest.raises(Refusal, match=r"^[^#]*$"):
        Actions.of(app).type("/pack")


def test_a_verb_with_numbers_is_never_taken_for_a_new_todo(app):
    typed = Actions.of(app).type
    for text in ("/todo done 3-1", "/todo done", "/todo delete 1 或 2", "/todo change 1"):
        with pytest.raises(Refusal):
            typed(text)
    assert typed("/todo 完成3份报告") == "✓ 待办 #1：完成3份报告"


@pytest.mark.parametrize("period", ["上季度", "上半年", "2025-03", "2025", "3月到5月", "去年q2", "上周"])
def test_a_period_is_the_same_to_a_search_and_to_a_total(app, period):
    now = app.agenda.wording.now()
    search, total = (app.commands.read(Typed(each)) for each in (f"/find 发票 @{period}", f"/bills {period}"))
    found, query = (
        search.action.read(search.arguments, now)["since"],
        total.action.read(total.arguments, now)["query"],
    )
    assert (found.since, found.until) == (query.since, query.until) and search.arguments["query"] == "发票"


def test_no_two_actions_share_a_name_and_a_model_reaches_only_what_it_is_offered(app):
    from kairos.app import TOOLS, _module_of
    from kairos.tools.registry import Tool

    defined = {each for name in TOOLS for each in vars(_module_of(name)).values() if isinstance(each, Tool)}
    assert len({each.name for each in defined}) == len(defined)
    assert app.toolbox.called("undo", {"entry": 3}).arguments == {}
    with pytest.raises(Refusal):
        app.toolbox.called("agree", {"number": 1})


@given(
    st.lists(st.integers(1, 9999), min_size=1, max_size=6), st.sampled_from([" ", ",", "、", "，#", " ＃"])
)
def test_numbers_are_read_whatever_stands_between_them(numbers, between):
    assert leading_numbers(between.join(map(str, numbers)) + " 报销") == (numbers, "报销")
