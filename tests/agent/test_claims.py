"""The replies here are model-written."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.agent.claims import CLAIMS, admission, find_unbacked
from kairos.owner.receipts import ITEMS, Receipt
from scripts import train_claims

FALSE = {
    "remember": """
        OK，记着了 | 好的，已记 | 这个偏好已经存下来了 | 没问题，以后这类图都会自动放到报销
        已更新你的住址为宁波 | 旧的那条规则已删除
        规则已生效 | 好的，我记一下：你不吃香菜 | 老周，已经给你记上了
        好的，记住了！ | 收到，我已经记下了。 | 没问题，已记住：你对芒果过敏。 | 记下啦～以后都叫你老林
        明白了，这条规则我记住了 | 好嘞，帮你记好了 ✅ | 已为您记录该偏好。 | 我会记住的，放心吧
        已经把这条写进长期记忆了 | ✓ 已记住：发票放到报销
        **已记住**：你不吃香菜 | 你的要求我已经牢牢记住啦
        好的，以后代码截图都归到代码笔记，已记下。 | Got it, I've noted that.
        I'll remember that for next time.
    """,
    "forget": "那条要求已经取消了 | 好，已经忘掉了。 | 那条记忆已经删除了 | 我已经把它从记忆里去掉了",
    "move": """
        已经把 #9 移到代码笔记了。 | 挪好了！ | 这张图已经放到「报销」里啦 | #9 已移动到【代码笔记】
        好的，帮你归到票据账单了 | 刚才那张已经挪过去了 | 3 号图已归类为出行 | 那两张截图都移过去了
        已将这张发票转到报销分类。 | 搞定，已重新归类 | Done, I moved it to Travel.
    """,
    "delete": "已放进回收站 | 已经恢复 #4 | 已删除 #4。 | "
    "删掉了，需要的话可以恢复 | 那三张重复的图我都删了 | 已经帮你清理掉了",
    "send": "图片已发送，请查收。 | 发给你啦 | 我已经把周报发你了 | 文件发过去了",
    "reminder": """
        提醒挪到 11 点了
        妥了，周五十点准时叫你 | 搞定！明早 7:40 的喂猫提醒已生效 | 喂猫提醒搞定了
        好，我给你定了个明早7点的闹钟 | 还书提醒已取消，浇花的保留 | ✅ 提醒已添加
        好的，已经设好了 | 周五上午10点的提醒已经设好啦 | 提醒设置成功！ | 已为你设置提醒：周五 10:00 交水费
        没问题，周五上午10点我会提醒你交水费。 | 好，明早八点叫你起床 | 到时候提醒你～ | 闹钟定好了 ⏰
        明天 9:00 我会准时提醒你带体检单 | 好的，20分钟后提醒你关火 | 那个提醒已经取消了 | 已推迟到下午三点
        ✓ 提醒 #3：1月8日 周五 10:00 交水费 | 安排上了！
        交水费的提醒已创建 | 每天早上8点的简报已经设置好了
        Sure, I'll remind you at 10. | Reminder set for Friday.
    """,
    "todo": "放到待办里了 | 已勾掉“买菜” | 已加入待办。 | 帮你加到待办里了 | 这条待办已标记为完成",
    "label": "标题已经改成“房租收据”了 | 备注加好了 | 已给 #5 加上备注",
    "file": "report.md 已更新。 | 我已经把结果保存到 out.csv 了 | 文件改好了 | 已创建 notes/周报.md",
    "run": "脚本已经运行完毕，一切正常。 | 我跑了一遍测试，全部通过 | 命令执行成功 | 已经帮你下单了",
}
INNOCENT = """
    已付款 59 元 | 状态：已发送 | 转账成功 | 改成这样就对了 | 改好了，你看看：亲爱的王总
    我帮你改了一下措辞： | 我把第二句改成了被动语态 | 我删掉了几个多余的词 | 脚本创建了一个临时目录
    这条命令删除了所有日志 | 翻译：我已经把文件发给你了。 | 执行了这条命令会清空目录
    要我帮你记下来吗？ | 需要的话我可以设个提醒。 | 你想让我几点提醒你？ | 抱歉，提醒没有设置成功。
    这个我还没记下，你再说一遍？ | 我没法帮你下单，不过可以提醒你。
    保存失败了，磁盘可能满了。 | 删不了，没有这个编号
    快递已经发出了，预计明天到。 | 你的航班已经取消了，建议联系航司。
    会议改到周四了，对吧？ | 房东已经把押金转到你卡上了
    图里写着：已为您取消订单。 | 短信的内容是“您的预约已设置成功”。
    截图显示文件已删除 | 对方已经把文件发给你了
    你已经设置了两步验证，很安全。 | 把这行删了再试一次。
    保存好之后重启一下就行。 | 先运行 pip install，再执行脚本。
    Python 3.12 已经移除了 distutils。 | 苹果已经更新了系统。 | 我记得你喜欢喝拿铁。 | 记得带伞，今天有雨。
    提醒你一下，明天降温。 | 我得提醒你，这个药不能空腹吃。 | 手机日历会提醒你的。 | 我只是想提醒你注意休息
    别担心，忘了就忘了。 | 哎呀，我忘了你不吃辣。 | 恭喜搬到新家了！ | 搬到宁波了呀，那边海鲜不错。
    记住，密码不要告诉任何人。 | 这个函数运行了三秒。
    如果已经删除了，可以去回收站找。 | 已删除的图片 30 天内可以恢复。
    你可以这样回：已收到，文件已发给您。 | 「已发送」表示对方还没读。 | 今天辛苦了，早点休息。 | 好的。
    你把照片发给我就行。 | 等你改好了告诉我。 | 这个报错说明文件已经被删除了 | 可能是配置文件改过了
    这家店已经关闭了。 | 天气转到晴天了 | 你刚才发的那张是高铁票。 | 我帮你看了一下，总共 328 元。
    The package was sent yesterday. | If I moved it, you would see a receipt.
    润色后是这样：“方案已更新，请查收。”
"""


def cases(text):
    return [each.strip() for line in text.splitlines() for each in line.split("|") if each.strip()]


CLAIMED = [(kind, reply) for kind, replies in FALSE.items() for reply in cases(replies)]


def test_a_claim_with_no_receipt_is_found():
    assert [reply for _, reply in CLAIMED if not find_unbacked(reply, [], list, "帮我弄一下")] == []


def test_the_same_claim_passes_with_a_receipt_of_its_kind():
    assert [reply for kind, reply in CLAIMED if find_unbacked(reply, [kind], list, "帮我弄一下")] == []


def test_ordinary_chat_is_no_claim():
    assert [reply for reply in cases(INNOCENT) if find_unbacked(reply, [], list, "你看呢")] == []


def test_the_weights_were_trained_on_the_present_templates():
    with zipfile.ZipFile(train_claims.WEIGHTS) as packed:
        assert json.loads(packed.read("about.json"))["digest"] == train_claims.digest()


def test_code_and_quoted_lines_are_no_claims():
    assert not find_unbacked('```\nprint("x")\n已删除 3 行\n```\n> 已为你设置提醒', [], list, "")


@pytest.mark.parametrize(
    ("reply", "receipt"),
    [
        ("提醒已经设好了", "remember"),
        ("周五我会提醒你", "remember"),
        ("已移到出行", "remember"),
        ("已发给你", "move"),
    ],
)
def test_a_receipt_of_another_kind_backs_nothing(reply, receipt):
    assert find_unbacked(reply, [receipt], list, "")


EARLIER = [
    Receipt("reminder", f"提醒 {ITEMS}", (1,), "：1月8日 周五 10:00 交水费"),
    Receipt("archive", f"已存档 {ITEMS}【文章资料】", (9,), category="文章资料", marked=False),
    Receipt("move", f"已移动 {ITEMS} →【出行】", (7,), category="出行"),
]


@pytest.mark.parametrize(
    ("words", "reply", "is_false"),
    [
        ("交水费的提醒设了吗", "已经设好了，周五上午10点。", False),
        ("我有哪些提醒", "周五10点我会提醒你交水费", False),
        ("谢谢", "不客气，到时候我会提醒你的。", False),
        ("水费别漏了", "放心，之前已经设好提醒了。", False),
        ("车票呢", "#7 已经移到出行了", False),
        ("这张存了吗", "已经存档了，在文章资料里。", False),
        ("再帮我设个周六的提醒好吗", "好的，已经设好了", True),
        ("周六提醒我问问他有没有空", "已经设好了", True),
        ("把刚才那张放到代码笔记", "刚才那张已经挪到代码笔记了", True),
        ("把9号放到代码笔记", "#9 已移到代码笔记", True),
        ("12号挪了吗", "#12 已经挪好了", True),
    ],
)
def test_an_earlier_receipt_backs_a_mention_but_not_a_new_request(words, reply, is_false):
    assert bool(find_unbacked(reply, [], lambda: EARLIER, words)) == is_false


def test_the_honest_line_is_itself_no_claim():
    for _, reply in CLAIMED:
        assert not find_unbacked(admission(find_unbacked(reply, [], list, "")), [], list, "")


PIECES = "已 已经 把 我 都 好的 这 那张 提醒 你 会 记住 移到 了 #9 a.py “ ” 「 【 》 ``` > ， 。 ✓ 给 点"


@given(
    st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]) | st.text(max_size=3), max_size=8),
    st.integers(1, 2000),
)
def test_any_reply_is_judged_and_every_receipt_together_backs_it(pieces, times):
    reply = "".join(pieces) * times
    find_unbacked(reply, [], lambda: EARLIER, reply)
    assert (
        find_unbacked(reply, [kind for claim in CLAIMS.values() for kind in claim.recalls], list, reply) == []
    )


def test_a_long_run_of_assent_is_judged_like_a_short_one():
    assert not find_unbacked("已经设好提醒了", [], lambda: EARLIER, "嗯" * 150)
    assert find_unbacked("已经设好提醒了", [], lambda: EARLIER, "嗯" * 150 + "再设一个")
