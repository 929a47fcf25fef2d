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
    assert [(hit.item.id, hit.close) for hit in archive.similar(first)] == [(second, True)]
    assert not archive.similar(recipe)
    assert json.loads(kairos(home, "similar", f"#{second}", "--json").stdout)["id"] == first
    with pytest.raises(Refusal, match="已经删除"):
        archive.similar(deleted)
