import pytest

from kairos import plain


@pytest.mark.parametrize(
    "text", ["把这句翻成英文：以后请叫我船长", "译成日语：明天8点提醒我开会", "润色一下：记住我不吃香菜"]
)
def test_a_sentence_that_is_to_be_translated_or_polished_is_no_request(text):
    assert plain.read(text) == []


def test_a_polite_form_of_address_is_no_reminder():
    assert "reminder" not in [each.change for each in plain.read("见面的话麻烦你叫我船长")]
