import re
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.when.pinning import pin_days
from tests.when.test_future import MOMENTS, NOW, table

PINNED = """
后天交房租 | 后天（1月8日）交房租
昨晚没睡好，明早要体检 | 昨晚（1月5日）没睡好，明早（1月7日）要体检
下周三下午见老王 | 下周三（1月13日）下午见老王
上周三买的 | 上周三（2026年12月30日）买的
下周出差 | 下周（1月11日那周）出差
这个周末搬家 | 这个周末（1月9日那个周末）搬家
下个月５号到期 | 下个月５号（2月5日）到期
三天后复查 | 三天后（1月9日）复查
每天跑步。明天休息 | 每天跑步。明天（1月7日）休息
从明天起每天跑步 | 从明天（1月7日）起每天跑步
下周一起吃饭 | 下周（1月11日那周）一起吃饭
"""


@pytest.mark.parametrize(("text", "expected"), table(PINNED))
def test_a_relative_day_gets_its_date(text, expected):
    assert pin_days(text, NOW) == expected


@pytest.mark.parametrize(
    "text",
    [
        "每晚告诉我明天的天气",
        "以后天天喝水",
        "如今天气冷了",
        "后天性近视",
        "买《明天你好》",
        "看一下周报",
        "看一下周末的安排",
        "周五不吃肉",
        "拆线三天后复查",
        "明天1月7日交",
        "今日头条的会员",
    ],
)
def test_words_that_name_no_single_day_are_left_alone(text):
    assert pin_days(text, NOW) == text


PIECES = "明天 后天 大 昨晚 下 上 这个 周 三 末 个月 5号 3天后 每 ， 。 （ ） 1 交房租 ㎏ 《 》 起"


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=8).map("".join), MOMENTS)
def test_pinning_only_adds_dates_and_a_week_later_changes_nothing(text, now):
    pinned = pin_days(text, now)
    assert re.sub(r"（(?:\d{4}年)?\d+月\d+日(?:那周|那个周末)?）", "", pinned) == text
    assert pin_days(pinned, now + timedelta(7)) == pinned
