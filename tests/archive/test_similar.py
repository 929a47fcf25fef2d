"""Finding an item's like with no sight. The texts are model-written."""

import json

import pytest

from kairos.errors import Refusal
from tests.daemon import kairos

TAXI = "出租汽车发票 车号 {} 上车时间 下车时间 单价 里程 等候 金额 {} 元 请保留此票以便查询"
RECIPE = "番茄炒蛋的做法：鸡蛋打散，番茄切块，热锅倒油，先炒鸡蛋再下番茄，加盐出锅。"


def test_items_that_share_their_words_are_alike_and_others_are_not(desk, home):
    archive = desk.open()
    texts = (TAXI.format("A1", 23), RECIPE, TAXI.format("B7", 61), TAXI.format("C3", 15))
    first, recipe, second, deleted = (desk.filed(each).id for each in texts)
    archive.edit.delete([deleted])
    assert [(hit.item.id, hit.close) for hit in archive.similar.find(first)] == [(second, True)]
    assert not archive.similar.find(recipe)
    assert json.loads(kairos(home, "similar", f"#{second}", "--json").stdout)["id"] == first
    with pytest.raises(Refusal, match="已经删除"):
        archive.similar.find(deleted)


def test_the_chat_finds_the_like_of_the_item_in_view_or_of_a_named_one(assistant, wechat):
    assistant.start(model=None)
    for number, text in enumerate((TAXI.format("A1", 23), RECIPE, TAXI.format("B7", 61)), 1):
        wechat.send_file(text.encode(), "1.txt")
        assistant.hears(f"已存档 #{number}")
    assert assistant.ask("找类似的").startswith("和 #3 类似的：\n#1【")
    assert assistant.ask("有没有跟1号差不多的").startswith("和 #1 类似的：\n#3【")
    assert assistant.ask("/类似 2") == "没有和 #2 类似的。"
    assert "缺少编号" in assistant.ask("/similar")


@pytest.mark.parametrize(
    "words", ["找几张类似的图", "还有类似的吗", "帮我找一下和9号相似的", "9号还有差不多的吗"]
)
def test_the_ways_of_asking_for_the_like(world, words):
    assert world.done(words, world.after_a_picture) == "similar [9]"


@pytest.mark.parametrize("words", ["找一下类似合同的文件", "我和他差不多", "有点像"])
def test_other_words_about_likeness_are_not_that(world, words):
    assert "similar" not in world.done(words, world.after_a_picture)
