"""One more thing costs what the first did. Work is counted, not timed."""

import sys
from contextlib import closing
from datetime import date, timedelta
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.app import App
from kairos.memory import statements
from tests.calling import Actions

FEW, MANY = 10, 60


def calls_in(job):
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event == "call"

    sys.setprofile(note)
    try:
        job()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    "commands",
    [
        ["/remember {name}的工号是{n}"],
        ["/save 通知：{day}下午3点开{name}家长会，请准时参加"],
        ["/save {name}", "/move {n} {name}"],
    ],
)
def test_one_more_costs_little_more_in_a_full_home(home, commands):
    with closing(App(home)) as app:

        def add(n):
            name = "".join(chr(0x4E00 + n * step % 20000) for step in (7, 1009, 5003))
            for each in commands:
                Actions.of(app).type(each.format(n=n, name=name, day=date.today() + timedelta(2 + n)))

        costs = [calls_in(partial(add, n)) if n in (FEW, MANY) else add(n) for n in range(1, MANY + 1)]
    assert costs[MANY - 1] - costs[FEW - 1] < 20 * (MANY - FEW)


_WORDS = [
    "我",
    "不",
    "不要",
    "吃",
    "香菜",
    "截图",
    "发票",
    "放到",
    "报销",
    "住在",
    "宁波",
    "叫我",
    "的",
    "，",
    "以后",
]
_LINES = st.lists(st.sampled_from(_WORDS), min_size=1, max_size=5).map("".join)


@given(st.lists(_LINES, min_size=10, max_size=10))
def test_lines_that_repeat_or_contradict_each_other_are_always_compared(lines):
    for new in lines:
        for old in lines:
            if statements.says_the_same(new, old) or statements.contradicts(new, old):
                assert statements.keys(new) & statements.keys(old)
