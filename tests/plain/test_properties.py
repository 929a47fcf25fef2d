"""What holds for any message."""

from hypothesis import given
from hypothesis import strategies as st

from kairos.archive.rule_sentences import read_rules
from kairos.plain.reading import LONGEST_LOST

DESTROYING = ["取消吃药的提醒", "删掉12号", "把这张删了", "忘掉我不吃香菜", "删掉买猫粮的待办"]
CHANGES = [
    *DESTROYING,
    "明天8点提醒我开会",
    "加个待办买牛奶",
    "把3号和5号挪到出行",
    "把9号的标题改成房租",
    "记住我不吃辣",
    "以后发票放到报销",
    "撤销",
]
PIECES = [
    *"把这那张号#09十两百第到删了的我找发点每再不吗，。“”-　aİ㍿\n",
    "放到",
    "提醒",
    "待办",
    "记一下",
    "以后",
    "明天",
]
scenes = st.sampled_from(["quiet", "after_a_picture", "after_setting"])
jumbles = st.lists(st.sampled_from([*PIECES, *CHANGES]), max_size=14).map("".join)


@given(st.one_of(jumbles, st.text(max_size=200)), scenes)
def test_any_text_is_read_with_no_error_and_a_long_one_is_never_dropped(world, text, scene):
    understood = world.read(text, getattr(world, scene))
    assert understood.requests or not understood.question
    assert len(text) <= LONGEST_LOST or understood.is_kept or world.changes(text, getattr(world, scene))
    assert all(each.subject and each.category for each in read_rules(text))


@given(
    st.sampled_from(CHANGES),
    st.sampled_from(["", "嗯", "呃，", "那个，", "对了 ", "麻烦你", "请", "帮我"]),
    st.sampled_from(["", "吧", "，谢谢", "。", "！", "～", "[抱拳]", "🙏"]),
)
def test_fillers_and_courtesies_change_nothing(world, text, before, after):
    scene = world.after_a_picture
    assert world.changes(before + text + after, scene) == world.changes(text, scene) != []


@given(
    st.sampled_from(DESTROYING),
    st.sampled_from(
        [
            "他说{}",
            "小王：{}",
            "怎么{}",
            "“{}”是什么意思",
            "别{}",
            "不要{}",
            "{}了吗",
            "{}？",
            "{}，算了",
            "如果{}呢",
        ]
    ),
    scenes,
)
def test_nothing_is_destroyed_by_words_that_are_reported_questioned_or_refused(world, text, frame, scene):
    assert not world.changes(frame.format(text), getattr(world, scene))


@given(st.integers(1, 15), st.sampled_from(["删掉{}号", "把{}号发我", "{}号放到报销"]))
def test_a_number_means_the_same_in_every_script(world, number, frame):
    chinese = "十" * (number > 9) + ["", *"一二三四五六七八九"][number % 10]
    wide = "".join(chr(ord(each) + 0xFEE0) for each in str(number))
    for written in (number, chinese, wide):
        assert [each.arguments["ids"] for each in world.read(frame.format(written)).requests] == [[number]]
