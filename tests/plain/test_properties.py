"""What holds for any message."""

from hypothesis import given
from hypothesis import strategies as st

from kairos.archive.rule_sentences import read_rules
from kairos.plain import example_for, read
from kairos.plain.grammar import FAMILIES, LONGEST_MESSAGE
from tests.plain.test_grammar import AFTER_A_PICTURE, AFTER_A_RING, AFTER_A_RULE, AFTER_SETTING, QUIET

CHANGES = [
    "明天8点提醒我开会",
    "取消吃药的提醒",
    "加个待办买牛奶",
    "这张放到报销",
    "把3号和5号挪到出行",
    "删掉12号",
    "把9号的标题改成房租",
    "记住我不吃香菜",
    "忘掉我的地址",
    "以后发票放到报销",
    "撤销",
]
PIECES = [
    *"把这那张号#09十两百第到删了的我找发点每再不吗，。“”-　aİ㍿",
    "放到",
    "提醒",
    "待办",
    "记住",
    "以后",
    "明天",
]
changes = st.sampled_from(CHANGES)
situations = st.sampled_from([QUIET, AFTER_A_PICTURE, AFTER_A_RING, AFTER_A_RULE, AFTER_SETTING])
jumbles = st.lists(st.sampled_from([*PIECES, *CHANGES]), max_size=10).map("".join)


def commands(text, situation):
    return [each for each in read(text, situation) if each.command]


@given(st.one_of(jumbles, st.text(max_size=40)), situations)
def test_any_text_gives_commands_or_questions_and_never_an_error(text, situation):
    assert all(bool(each.command) != bool(each.question) for each in read(text, situation))
    assert all(each.subject and each.category for each in read_rules(text))
    assert example_for(text)


@given(
    changes,
    st.lists(
        st.sampled_from(["嗯", "呃，", "那个，", "对了 ", "你好，", "麻烦你", "请", "帮我"]), max_size=3
    ),
    st.lists(
        st.sampled_from(["吧", "哈", "，谢谢", "。", "！", "～", "[抱拳]", "🙏", "，好吗？"]), max_size=2
    ),
)
def test_fillers_and_courtesies_change_nothing(request, before, after):
    assert read("".join([*before, request, *after]), QUIET) == read(request, QUIET) != []


@given(
    changes,
    st.sampled_from(
        [
            "他说{}",
            "我妈说，{}",
            "小王：{}",
            "老板让我{}",
            "怎么{}",
            "“{}”是什么意思",
            "别{}",
            "{}了吗",
            "{}？",
            "{}，算了",
        ]
    ),
    situations,
)
def test_a_request_that_is_reported_questioned_or_refused_changes_nothing(request, frame, situation):
    assert not [each for each in commands(frame.format(request), situation) if each.change]


@given(st.integers(1, 99), st.sampled_from(["删掉{}号", "把{}号发我", "{}号放到报销"]))
def test_a_number_means_the_same_in_every_script(number, frame):
    tens, units = divmod(number, 10)
    digits = ["", *"一二三四五六七八九"]
    chinese = (digits[tens] if tens > 1 else "") + ("十" if tens else "") + digits[units]
    wide = "".join(chr(ord(each) + 0xFEE0) for each in str(number))
    for written in (number, chinese, wide):
        assert [each.items.numbers for each in read(frame.format(written), QUIET)] == [(number,)]


@given(changes, st.characters())
def test_a_text_past_the_limit_is_not_read(request, padding):
    assert read(request + padding * LONGEST_MESSAGE, QUIET) == []


def test_every_example_that_is_offered_works():
    assert all(commands(each.example, QUIET) for each in FAMILIES if each.example)
