import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from kairos.archive.filing.local import STARTER_CATEGORIES, UNSURE, Example, classify, nearest
from kairos.reading import signals
from kairos.reading.content import Content
from kairos.reading.ocr.lines import Phrase

TAXI = "出租汽车发票 车号 上车 下车 单价 里程 等候 金额 {}元"


def text(words):
    return Content(words, (), {})


def category(reading, *examples):
    return classify(reading, "", examples).category


def pictured(image, phrases=(), **marks):
    looks = signals.of_picture(image) | signals.of_layout([[each] for each in phrases], image) | marks
    return Content("\n".join(each.text for each in phrases), (), looks)


def photo(size=(1200, 900), tint=0):
    ramp = Image.linear_gradient("L").resize(size)
    bands = [Image.effect_noise(size, 40), ramp, ramp.transpose(Image.Transpose.FLIP_TOP_BOTTOM)]
    return Image.merge("RGB", bands[tint:] + bands[:tint])


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("def load(path):\n    return json.loads(path.read_text())", "代码笔记"),
        ("Traceback (most recent call last):\n    x = load(path)\nKeyError: 'name'", "报错日志"),
        ("增值稅電子普通發票\n價稅合計 １２８.５０", "票据账单"),
        ("昨天 21:03\n在吗\n你到家了吗\n对方撤回了一条消息", "聊天记录"),
        ("G7012 二等座 05车12F 检票口 6A", "出行"),
        ("券后 ¥59 包邮\n加入购物车 立即购买", "购物"),
        ("摘要\n本文研究了城市的历史，并且分析了它的发展。\n参考文献", "文章资料"),
        ("季度销售额 同比 12% 环比 3%\n数据来源", "图表数据"),
        ("蓝色的门", UNSURE),
        ("", UNSURE),
    ],
)
def test_words_tell_the_category(words, kind):
    assert category(text(words)) == kind


def test_a_poster_with_a_few_large_words_is_no_sticker():
    poster = Image.new("RGB", (3000, 3000), "white")
    assert category(pictured(poster, [Phrase("开业啦", 400, 2400, 2600, 2900)])) != "表情包"


def test_looks_tell_a_photo_from_a_sticker():
    assert category(pictured(photo())) == "照片"
    assert category(pictured(photo((240, 240)), animated=True)) == "表情包"
    assert (
        category(pictured(Image.new("RGB", (300, 300), "white"), [Phrase("我先走", 40, 240, 260, 290)]))
        == "表情包"
    )


def test_balloons_tell_a_chat_whatever_is_said():
    image, phrases = Image.new("RGB", (720, 1280), "#ededed"), []
    for row in range(8):
        left, top = (100, 340)[row % 2], 100 + 130 * row
        ImageDraw.Draw(image).rectangle((left, top, left + 280, top + 80), ("white", "#95ec69")[row % 2])
        phrases.append(Phrase("蓝色的门", left + 20, top + 25, left + 260, top + 55))
    assert category(pictured(image, phrases)) == "聊天记录"


def test_one_move_teaches_a_new_category_for_its_like_and_for_nothing_else():
    moved = Example(text(TAXI.format(23)), "打车报销")
    assert category(text(TAXI.format(41)), moved) == "打车报销"
    assert category(text("电费账单 缴费成功 交易单号 支付方式"), moved) == "票据账单"


def test_the_latest_of_two_moves_that_disagree_wins():
    moves = [Example(text(TAXI.format(23)), name) for name in ("新的", "旧的")]
    assert category(text(TAXI.format(41)), *moves) == "新的"


def test_varied_moves_of_one_kind_take_that_whole_kind_along():
    bills = ["增值税发票 纳税人 价税合计", "超市小票 收银 找零", "电费账单 缴费 户号"]
    moves = [Example(text(each), "财务") for each in bills]
    assert category(text("转账回单 流水号"), *moves) == "财务"
    assert category(text("转账回单 流水号"), *moves[:2]) == "票据账单"


def test_a_picture_with_no_words_follows_one_that_looks_like_it():
    moved = Example(pictured(photo()), "壁纸")
    assert category(pictured(photo()), moved) == "壁纸"
    assert category(pictured(photo(tint=1)), moved) == "照片"


def test_the_nearest_examples_leave_out_the_unrelated():
    far, near, unrelated = (Example(text(each), "甲") for each in ("发票抬头", TAXI, "hello world"))
    assert nearest(text(TAXI.format(9)), [unrelated, far, near], 5) == [near, far]


@pytest.mark.parametrize(
    ("words", "name", "title"),
    [
        ("随便什么", "十二月房租.png", "十二月房租"),
        ("中国移动 5G 12:30\n小区停水通知\n明天上午", "Screenshot_20261225.png", "小区停水通知"),
        ("Traceback (most recent call last):\nKeyError: 'name'", "微信图片_1.jpg", "KeyError: 'name'"),
    ],
)
def test_the_title_is_a_persons_name_for_the_file_or_its_telling_line(words, name, title):
    assert classify(text(words), name, []).title == title


@given(st.text(), st.text())
def test_any_text_gets_a_starter_category_and_a_short_title(words, name):
    label = classify(text(words), name, [])
    assert label.category in (*STARTER_CATEGORIES, UNSURE)
    assert label.title
