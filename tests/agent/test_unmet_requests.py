"""The requests and replies here are model-written."""

import pytest

from kairos.agent import unmet_requests
from tests.servers.model import call


@pytest.fixture
def unmet(world):
    def check(reply, changes, words, **how):
        return unmet_requests.unmet(reply, changes, words, world.read(words).stored("")["changes"], **how)

    return check


def pairs(text):
    return [tuple(line.strip().split(" > ")) for line in text.strip().splitlines()]


UNMET = """
    明早八点提醒我吃药 > 搞定
    明早八点提醒我吃药 > 好的。
    明早八点提醒我吃药 > 收到，包在我身上。
    10分钟后再提醒 > 没问题
    取消明天的提醒 > 好的，明天不会再响了。
    记一下我车停在B2 > 已处理。
    忘掉我的地址 > 这条信息已清除。
    把3号图放到旅行 > OK，3 号现在在旅行里了。
    把那张发票发我 > 给你，请查收～
    把 config.py 的端口改成 8080 > 现在是 8080。
    跑一下测试 > 12 个全过。
    每天提醒我喝水 > 好的。还需要别的吗？
    明天九点 > 好的，搞定！
    remind me at 8 > All set!
"""
MET = """
    提醒我交房租 > 好的，什么时候？
    把3号移到旅行 > 没有找到 3 号。
    我妈提醒我带伞 > 那就带上。
    不用提醒我了 > 好的。
    跑一下步好不好 > 很好。
    以后代码截图放到笔记 > 好的。
    记住了 > 那就好。
    帮我翻译：done > 完成
    工单怎么样了 > 已处理。
    把“提醒我”换个说法 > 知会我一声
    帮我算一下 23*47 > 算好了，是 1081。
"""


def test_a_request_for_a_change_cannot_be_answered_with_a_mere_yes(unmet):
    assert [pair for pair in pairs(UNMET) if not unmet(pair[1], [], pair[0])] == []
    assert [pair for pair in pairs(UNMET) if unmet(pair[1], ["reminder"], pair[0])] == []


def test_a_question_a_refusal_and_ordinary_chat_pass(unmet):
    assert [pair for pair in pairs(MET) if unmet(pair[1], [], pair[0])] == []


def test_a_denial_may_be_accepted_but_not_called_done(unmet):
    assert not unmet("好的。", [], "把结果写到 a.md", was_denied=True)
    assert unmet("写好了", [], "把结果写到 a.md", was_denied=True)


def test_the_owner_reads_that_nothing_was_done(assistant):
    assistant.start().script("搞定", "搞定")
    assert assistant.ask("提醒我吃药").startswith("搞定\n⚠ 其实没有设置或更改任何提醒")


def test_a_model_that_only_said_yes_gets_a_second_try(assistant):
    assistant.start().script("好的。", call("set_reminder", text="吃药", when="1小时后"))
    assert "✓ 提醒 #1" in assistant.ask("1小时后提醒我吃药")


def test_a_model_cannot_put_a_receipt_of_its_own_beside_a_real_one(assistant):
    assistant.start().script(call("set_reminder", text="吃药", when="1小时后"), "✓ 提醒 #2：后天 复诊")
    lines = assistant.ask("1小时后提醒我吃药，后天复诊").splitlines()
    assert [line[:7] for line in lines if line.startswith("✓")] == ["✓ 提醒 #1"]
