from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.when.past import span

WEDNESDAY = datetime(2027, 1, 6, 12, tzinfo=ZoneInfo("Asia/Shanghai"))


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("昨天说的", "2027-01-05", 1),
        ("大前天", "2027-01-03", 1),
        ("上周三", "2026-12-30", 1),
        ("上個禮拜天", "2027-01-03", 1),
        ("上上周", "2026-12-21", 7),
        ("上周末", "2027-01-02", 2),
        ("周五", "2027-01-01", 1),
        ("早上周一例会", "2027-01-04", 1),
        ("上个月", "2026-12-01", 31),
        ("上个月十五号", "2026-12-15", 1),
        ("３月５号", "2026-03-05", 1),
        ("去年十一月", "2026-11-01", 30),
        ("2月29日", "2024-02-29", 1),
        ("2025-7-1", "2025-07-01", 1),
        ("三天前", "2027-01-03", 1),
        ("两个月前", "2026-11-01", 30),
        ("最近三天", "2027-01-03", 4),
        ("去年", "2026-01-01", 365),
        ("Last Wednesday", "2026-12-30", 1),
        ("on 5 March, 2025", "2025-03-05", 1),
        ("in May 2025", "2025-05-01", 31),
        ("2 days ago", "2027-01-04", 1),
    ],
)
def test_a_phrase_names_its_days(text, first, days):
    start, end = span(text, WEDNESDAY)
    assert (start.date().isoformat(), (end - start).days) == (first, days)


@pytest.mark.parametrize(
    "text", ["发票", "下周三", "下下周一", "每周三", "2月30号", "13月", "2030年1月1日", "may I"]
)
def test_what_is_no_past_date_names_nothing(text):
    assert span(text, WEDNESDAY) is None


@given(st.text("上下这个周月年日号天前去最近末一二两十0139-", max_size=10))
def test_any_text_gives_nothing_or_days_that_have_begun(text):
    if found := span(text, WEDNESDAY):
        assert found[0] <= WEDNESDAY
        assert found[0] < found[1]
