"""What the local classifier makes of a look. Each phrase gets an axis of its own, in place of a model."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

from kairos.archive.filing.local import STARTER_CATEGORIES, Example, classify
from kairos.archive.filing.local.rules import category_for, caveat, rules_in
from kairos.reading.content import Content
from kairos.sight.look import Look
from kairos.sight.phrases import Phrases, subjects

NAMES = [*STARTER_CATEGORIES, *subjects(), "柯基", "any picture", "one pose", "another pose"]
AXES = dict(zip(NAMES, np.eye(len(NAMES), dtype=np.float32), strict=True))
NOTHING = np.zeros(len(NAMES), np.float32)
PHRASES = Phrases(
    np.array([AXES[each] for each in subjects()]),
    {each: AXES[each] for each in STARTER_CATEGORIES},
    vague=NOTHING,
    blank=NOTHING,
)


def picture(*shown, text="", pose="one pose"):
    """Its cosine is 0.1 with each phrase in `shown`, and about 0.75 with a picture in another pose."""
    vector = 0.1 * sum(AXES[each] for each in shown) + 0.85 * AXES["any picture"] + 0.5 * AXES[pose]
    return Content(text, (), {}, look=Look(vector, PHRASES, lambda phrase: AXES.get(phrase, NOTHING)))


def label(reading, *examples, name=""):
    return classify(reading, name, examples, date(2025, 3, 9))


def placed(reading, *lines):
    item = SimpleNamespace(kind="image", name="", note="")
    return category_for(item, reading, rules_in("\n".join(f"- {line}" for line in lines)))


def test_the_look_decides_where_words_say_little_and_words_part_code_from_errors():
    assert label(Content("合计 3", (), {})).category == "待整理"
    assert label(picture("图表数据", text="合计 3")).category == "图表数据"
    assert label(picture("代码笔记", text="KeyError: 'name'")).category == "报错日志"
    assert label(picture("代码笔记", text="def load(path):")).category == "代码笔记"


def test_a_photo_is_titled_by_what_it_shows_else_by_its_day():
    assert label(picture("照片", "猫"), name="IMG_2041.jpg").title == "猫"
    assert label(picture("照片", "店铺门面", text="阿婆面馆")).title == "店铺门面 阿婆面馆"
    assert label(picture("照片", "猫"), name="年糕三岁.jpg").title == "年糕三岁"
    assert label(picture("照片")).title == "3月9日的照片"
    assert label(Content("", (), {})).title == "3月9日的图片"


def test_one_moved_cat_takes_the_next_cat_along_and_no_other_photo():
    moved = Example(picture("照片", "猫"), "年糕")
    assert label(picture("照片", "猫", pose="another pose"), moved).category == "年糕"
    assert label(picture("照片", "沙漠", pose="another pose"), moved).category == "照片"


@pytest.mark.parametrize(
    "rule",
    [
        "猫的照片放到甲类",
        "以后有猫的都放到甲类",
        "以后猫和狗的照片都归到甲类",
        "以后宠物照放到甲类",
        "以后动物的图片放到甲类",
    ],
)
def test_a_rule_about_looks_takes_the_photos_that_show_it(rule):
    assert placed(picture("照片", "猫"), rule) == "甲类"
    assert not placed(picture("照片", "沙漠"), rule)
    assert not placed(picture("购物", "猫"), rule)
    assert not placed(Content("猫", (), {}), rule)
    assert "kairos sight on" in caveat(rule, has_model=False, can_see=False)
    assert "按画面判断" in caveat(rule, has_model=False, can_see=False, has_sight=True)


def test_the_narrowest_rule_about_looks_wins_and_may_name_anything():
    rules = ("柯基的照片放到豆豆", "以后动物的照片放到动物", "以后照片放到生活")
    assert placed(picture("照片", "狗", "柯基"), *rules) == "豆豆"
    assert placed(picture("照片", "狗"), *rules) == "动物"
    assert placed(picture("照片", "山"), *rules) == "生活"


@pytest.mark.parametrize(
    "rule", ["以后我家猫的照片放到甲类", "以后不是猫的照片放到甲类", "以后工作相关的放到甲类"]
)
def test_a_rule_that_sight_cannot_judge_still_needs_a_model(rule):
    assert not placed(picture("照片", "猫"), rule)
    assert "需要模型" in caveat(rule, has_model=False, can_see=False, has_sight=True)
