import pytest

from kairos.gateway.yes_no import yes_or_no

MEANINGS = {
    True: ["好", "嗯，可以", "好呀！", "好的好的", "👌", "ＯＫ", "继续吧"],
    False: ["不", "不用了", "先不要", "算了吧", "N", "不，不行"],
    None: ["", "好？", "好吗", "好不好", "好了", "是不是", "可以不", "不是这个", "好，但是先备份", "不对"],
}


@pytest.mark.parametrize(("text", "meaning"), [(text, key) for key in MEANINGS for text in MEANINGS[key]])
def test_only_a_plain_yes_or_no_is_an_answer(text, meaning):
    assert yes_or_no(text) is meaning
