"""Filing rules with no model. The items' texts are model-written."""

from types import SimpleNamespace

import pytest

from kairos.archive.filing.local.rules import category_for, caveat, rules_in
from kairos.reading.content import Content

TEXTS = {
    "invoice": "电子发票 发票号码 0417 停车费 价税合计 20.00",
    "receipt": "盒马鲜生 收银 实收 73.50 找零 谢谢惠顾",
    "train": "车次 G101 二等座 检票口 12 北京南站",
    "flight": "航班 MU5101 登机口 23 经济舱",
    "chat": "聊天记录 发票开了吗 你发我一下 对方正在输入 按住说话 撤回了一条消息",
    "code": "def total(rows):\n    return sum(each.price for each in rows)",
}


def placed(*lines):
    rules = rules_in("主人的长期要求（必须遵守）：" + "".join(f"\n- {line}" for line in lines))
    item = SimpleNamespace(kind="image", name="", note="")
    found = {name: category_for(item, Content(text, (), {}), rules) for name, text in TEXTS.items()}
    return {name: category for name, category in found.items() if category}


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ("以后发票放到甲类目", "invoice"),
        ("我发的发票都归到“甲类目”分类里", "invoice"),
        ("发票别放票据账单了，放到甲类目", "invoice"),
        ("以後發票放到甲类目，不要放票据账单", "invoice"),
        ("账单一律存到甲类目", "invoice receipt"),
        ("以后火车票和机票放甲类目", "train flight"),
        ("和代码相关的截图放到甲类目文件夹", "code"),
        ("如果我截的图是代码的话，给它放到甲类目分类", "code"),
        ("聊天记录放到甲类目", "chat"),
        ("带“盒马”的放到甲类目", "receipt"),
        ("以后带盒马的小票都放到甲类目", "receipt"),
        ("含“停车费”或“MU5101”的放到甲类目", "invoice flight"),
        ("凡是有停车费字样的截图放进甲类目", "invoice"),
    ],
)
def test_a_rule_holds_for_a_known_kind_or_for_words_in_the_item(rule, names):
    assert placed(rule) == dict.fromkeys(names.split(), "甲类目")
    assert not caveat(rule, has_model=False, can_see=False)


def test_the_most_specific_rule_wins_and_then_the_last():
    rules = ("带“盒马”的放到买菜", "发票放到报销", "账单放到旧账", "票据放到开销，车票放到差旅")
    assert placed(*rules) == {"receipt": "买菜", "invoice": "报销", "train": "差旅"}
    assert placed(*rules[2:])["invoice"] == "开销"


@pytest.mark.parametrize(
    "rule",
    [
        "猫的照片放到宠物",
        "以后有猫的都放到宠物",
        "超过500的发票放到大额",
        "以后发票放到报销，停车的除外",
        "不含“盒马”的小票放到其他",
        "发票不要放到票据账单",
        "发票按月份分类",
    ],
)
def test_a_rule_that_code_cannot_follow_moves_nothing_and_says_so(rule):
    assert placed(rule) == {}
    assert "需要模型" in caveat(rule, has_model=False, can_see=False)
    assert not caveat(rule, has_model=True, can_see=True)


def test_a_rule_about_looks_keeps_its_subject():
    (rule,) = rules_in("以后猫的照片放到宠物")
    assert (rule.subject, rule.category, rule.needs_model) == ("猫的照片", "宠物", True)


@pytest.mark.parametrize("line", ["我不吃香菜", "合同放在书房", "以后叫我老王"])
def test_other_lines_are_no_rules(line):
    assert not rules_in(line) and not caveat(line, has_model=False, can_see=False)
