import pytest

from kairos.gateway.yes_no import is_yes_to_all, yes_or_no

MEANINGS = {
    True: ["好", "嗯，可以", "好呀！", "好的好的", "👌", "ＯＫ", "继续吧"],
    False: ["不", "不用了", "先不要", "算了吧", "N", "不，不行"],
    None: ["", "好？", "好吗", "好不好", "好了", "是不是", "可以不", "不是这个", "好，但是先备份", "不对"],
}


@pytest.mark.parametrize(("text", "meaning"), [(text, key) for key in MEANINGS for text in MEANINGS[key]])
def test_only_a_plain_yes_or_no_is_an_answer(text, meaning):
    assert yes_or_no(text) is meaning
    assert not is_yes_to_all(text)


@pytest.mark.parametrize(
    "text",
    [
        "都同意",
        "好的以后别问了直接写",
        "全部同意！",
        "可以，后面的都不用再问我了",
        "别问了，直接改吧",
        "Yes to all",
    ],
)
def test_a_yes_may_ask_for_no_more_questions(text):
    assert yes_or_no(text) is True and is_yes_to_all(text)


@pytest.mark.parametrize(
    "text",
    [
        "别问了",
        "都不同意",
        "不是都同意",
        "都同意？",
        "别直接写",
        "好的，别写了",
        "直接写到桌面上",
        "算了别问了",
    ],
)
def test_words_that_only_resemble_it_are_no_yes(text):
    assert not yes_or_no(text)
