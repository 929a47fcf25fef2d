"""What each way of saying a thing is read as. The sentences are model-written."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from kairos.plain import AgendaEntry, Items, Situation, read

NOW = datetime(2027, 3, 10, 14, 0, tzinfo=ZoneInfo("Asia/Shanghai"))
PILLS = AgendaEntry("reminder", 1, "吃降压药", NOW.replace(day=11, hour=8), repeats=True)
MEETING = AgendaEntry("reminder", 2, "开会", NOW.replace(day=12, hour=15))
RENT = AgendaEntry("reminder", 3, "交房租", has_rung=True)
CAT_FOOD = AgendaEntry("todo", 1, "买猫粮")
QUIET = Situation(NOW, agenda=(PILLS, MEETING, CAT_FOOD), categories=("报销", "出行", "代码笔记", "票据账单"))
AFTER_A_PICTURE = replace(QUIET, topic="items")
AFTER_A_RING = replace(QUIET, topic="reminder", entry=RENT, agenda=(RENT, *QUIET.agenda))
AFTER_SETTING = replace(QUIET, topic="reminder", entry=MEETING, last_change="reminder")
AFTER_A_RULE = replace(QUIET, topic="memory", last_memory="以后发票放到报销")


def pointed(items):
    if items.numbers:
        return ",".join(map(str, items.numbers))
    if items.latest or items.query:
        return f"latest{items.latest}" if items.latest else f"[{items.query}]"
    return f"view{items.in_view or 's'}" if items.position is None else f"at{items.position}"


def shown(text, situation):
    lines = [
        " ".join(filter(None, [each.command or "?", each.items and pointed(each.items), each.text.strip()]))
        for each in read(text, situation)
    ]
    return " & ".join(lines)


def misread(table, situation):
    """A row is a sentence, `>` and what it becomes. `remind` alone is handed the sentence."""
    wrong = []
    for row in table.strip().splitlines():
        sentences, _, wanted = row.strip().partition(" > ")
        for text in sentences.split(" | "):
            got = shown(text, situation)
            if got != wanted and not (wanted == "remind" and got.startswith("remind ") and "&" not in got):
                wrong.append(f"{text} > {got}")
    return wrong


REQUESTS = """
    明天8点提醒我开会 | 明早七点半叫我起床 > remind
    嗯那个明天下午三点提醒我一下去接孩子哈 | 提醒我周五交报告 > remind
    麻烦你明天８点提醒我开会，谢谢 > remind 明天８点提醒我开会
    能不能明天早上六点喊我起床 | 明天8点能提醒我开会吗 > remind
    可以帮我晚上九点提醒我吃药吗？ | 十分钟后叫我 > remind
    我明天下午三点有个会到时候提醒我 > remind
    明天下午3点开会，提前半小时提醒我 | 后天要体检，记得早上7点叫我 > remind
    老板说明天9点开会，8点半提醒我 > remind
    我妈明天到，早上8点提醒我去接她 | 每周五催我交周报，催到我交了为止 > remind
    明天8点，提醒我，带身份证 | 提醒我交房租 | 下班前提醒我打卡 | 1月10号提醒我妈妈生日 > remind
    晚上九点提醒我去酒吧 > remind 晚上九点提醒我去酒吧
    明天提醒我问他去哪 | 明天上午提醒我，找一下王总 > remind
    每天8点提醒我吃药，周末别提醒 | 明天9点提醒我把合同发给小王 > remind
    帮我定个明早7点的闹钟 > remind 明早7点 闹钟
    设个提醒，明天下午三点交房租 > remind 明天下午三点交房租
    明天8点提醒我开会，然后下午3点提醒我取快递 > remind 明天8点提醒我开会 & remind 明天下午3点提醒我取快递
    明早8点提醒我开会，10点提醒我取件 > remind 明早8点提醒我开会 & remind 明天10点提醒我取件
    每天早上8点提醒我吃药，中午提醒我喝水 > remind 每天早上8点提醒我吃药 & remind 每天中午提醒我喝水
    半小时后提醒我关火，5点提醒我取件 > remind 半小时后提醒我关火 & remind 5点提醒我取件
    明天8点提醒我开会，晚上10点提醒我早睡 | 加三个待办：买盐、交水费 > ?
    下周一那天9点提醒我交表 | 周五7点聚餐，提前半小时跟我说一声 | 未来三天每晚9点提醒我泡脚 > remind
    把开会那条取消掉 | 周五开会那个帮我取消 > cancel #2
    开会的时间改成四点 > change #2 四点
    加两个待办：买盐、交水费 | 记几条待办，买盐，交水费 > todo add 买盐 & todo add 交水费
    加两个待办：买盐和交水费 | 加两个待办 买盐 交水费 > todo add 买盐 & todo add 交水费
    加2条待办：1.买盐 2.交水费 > todo add 买盐 & todo add 交水费
    加两个待办：一个是买盐，一个是交水费 | 再加两个待办，买盐，还有交水费 > todo add 买盐 & todo add 交水费
    加两个待办：买盐、醋；周五，交水费 > todo add 买盐、醋 & todo add 周五，交水费
    加两个待办：给爸和妈打电话 | 加两个待办：周五 交水费 | 加三个待办：买盐、交水费 > ?
    把12号便签删了 | 删掉便签12 | 便签十二删了 | 删除12号备忘录 > delete 12
    刚才那步不算，撤回一下 > undo
    删掉9号，然后撤销 > ?
    恢复12号便签 > restore 12
    把便签12发我 > get 12
    12号便签放到出行 > move 12 出行
    删掉3—5号 | 删掉便签3到5 > delete 3,4,5
    把买猫粮改到周五 | 买猫粮的截止时间推迟到周五 > todo change 1 周五
    买猫粮的截止日期去掉 | 把待办1的截止时间删掉 > todo change 1 无
    待办给我看一下 > todo
    我都定过哪些提醒 > reminders
    你记着我什么 > memory
    把记忆里的车位删了 > forget 车位
    上一步不算 | 不对不对，撤回 > undo
    有没有说明书 > help
    取消吃药的提醒 | 把吃药那个提醒删了吧 | 吃药的提醒不要了 | 以后不用提醒我吃药了 | 取消1号提醒 > cancel #1
    把后天下午的提醒关掉 | 开会不用提醒了 | 删掉提醒２ | 取消第二个提醒 > cancel #2
    取消所有提醒 > cancel #1 #2
    取消提醒 | 取消明天的提醒 | 明天不用提醒我吃药了 | 取消健身的提醒 | 如果下雨就提醒我带伞 > ?
    把开会的提醒改到四点 | 把开会改成四点 | 2号提醒改到四点吧 > change #2 四点
    开会的提醒推迟半小时 > snooze #2 半小时
    加个待办 买猫粮 | 待办：买猫粮 > todo add 买猫粮
    帮我把买猫粮加到待办里 | 待办里加一条买猫粮 | 记个待办，买猫粮，谢谢 > todo add 买猫粮
    帮我记一下周五要交报告 > todo add 周五要交报告
    猫粮买好了 | 完成待办1 | 买猫粮那个待办做完了 | 把买猫粮划掉 | 我已经买了猫粮了 > todo done 1
    删掉买猫粮的待办 | 把买猫粮从待办里删掉 > todo delete 1
    我今天有什么安排 | 今天有啥事吗 | 看下今天的日程 > brief
    明天有什么安排 | 明天的简报 > reminders 明天
    这周都有哪些事 > reminders 这周
    最近有什么安排 > reminders & todo
    看看待办 | 我还有哪些待办 | 我的待办 | 还有什么事没做 > todo
    我有哪些提醒 | 看一下提醒列表 | 我设了什么提醒 > reminders
    找一下上个月的发票 | 帮我搜下上个月那张发票 | 上个月的发票在哪 | 有没有上个月的发票 > find 发票 @上个月
    找发票 | 把发票发我 | 发票帮我找一下 | 我之前存的发票呢 > find 发票
    搜一下 wifi 密码 > find wifi 密码
    找找上周三的打车发票 > find 打车 发票 @上周三
    找一下报销里的发票 > find 发票 @报销
    把9号发我 | 九号那张发我一下 | 发我＃９ | 把第9号图片发给我吧 | 能把9号发我吗 > get 9
    这张放到报销 | 把这张图挪到报销里面去 > move view1 报销
    呃这张，帮我归到报销分类吧 | 这张放报销 | 这张发票存到“报销” > move view1 报销
    这张放错了应该是报销 | 这张是出差打车的，放到报销 | 這張放到報銷 > move view1 报销
    刚才那两张挪到出行 > move view2 出行
    我刚发的两张图都放到出行 > move latest2 出行
    把3号和5号移到旅行 | 3、5号放到旅行 | 三号跟五号都放进旅行分类 > move 3,5 旅行
    3到5号放到报销 > move 3,4,5 报销
    9号放错了，挪到出行 > move 9 出行
    把盒马那张小票放到买菜 > move [盒马 小票] 买菜
    这张放到报销我明天要用 | 发票放到报销 | 把3号删了，不对是4号 | 除了3号，把这张删了 > ?
    这张放到报销然后明天九点提醒我交单子 > move view1 报销 & remind 明天九点提醒我交单子
    把9号发我然后删掉 > get 9 & ?
    最近三张都放报销 > move latest3 报销
    把9号从票据账单移到报销 > move 9 报销
    把报销改名叫公司报销 > rename 报销→公司报销
    把发票都放到报销 | 明天再把这张删了 | 3号放到5号再说 > ?
    后天的会取消了，把提醒删了吧 | 我不想要开会提醒了 > cancel #2
    8点提醒我开会下午3点提醒我接孩子 > remind 8点提醒我开会 & remind 下午3点提醒我接孩子
    我现在能吃辣了，把不吃辣那条忘掉吧 > forget 不吃辣
    3号放到报销，4号删掉 | 3号放报销4号删了 > move 3 报销 & delete 4
    这张放到报销，打印出来贴好 > move view1 报销 & ?
    把9号的标题改成十二月房租 | 9号改名叫十二月房租 | 给9号起个名字叫十二月房租 > title 9 十二月房租
    给9号加个备注：已报销 > note 9 已报销
    删掉9号 | 把９号删了吧 | 9号不要了 | 九号没用了，删掉 | 删除 #9 > delete 9
    最后一张删掉 > delete latest1
    恢复9号 | 把9号找回来 > restore 9
    记住我不吃香菜 | 我不吃香菜，记住 | 你要记住我不吃香菜 > remember 我不吃香菜
    记一下以后叫我老周 > remember 以后叫我老周
    记一下我妈生日是3月5号 | 我妈生日是3月5号，帮我记一下 > save 我妈生日是3月5号
    存一下车位B2-117 | 这段帮我存一下：车位B2-117 | 便签：车位B2-117 > save 车位B2-117
    幫我記一下，车位B2-117，谢谢 > save 车位B2-117
    车位B2-117 这个帮我存一下 | 加个便签 车位B2-117 | 记到备忘录里：车位B2-117 > save 车位B2-117
    把门禁8842记一下 | 保存 门禁8842 | 帮我存个门禁8842 > save 门禁8842
    记一下：周五要交报告 > save 周五要交报告
    记一下周五去物业把门禁改成8842# > save 周五去物业把门禁改成8842#
    记一下门禁8842#，然后明天8点提醒我交费 > save 门禁8842# & remind 明天8点提醒我交费
    便签9加上：带被子 | 在9号便签里补充一句，带被子 | 追加到便签9：带被子 > append 9 带被子
    把9号便签里的B2改成B3 | 便签9的“B2”换成“B3” > edit 9 B2 → B3
    把便签9改成：车位B3 > edit 9 车位B3
    我车位是多少 | 我车位是多少来着？ | 我车位在哪 | 告诉我我车位是几号 > lookup 我车位
    把这张图的文字发我 | 提取一下这张图里的文字 | 这张转文字 | 图里的字发给我 > text view1
    把9号的文字发我 | 9号里的文字提取出来发我 > text 9
    以后代码截图放到代码笔记 > remember 以后代码截图放到代码笔记
    以后带“盒马”的都放到买菜吧 > remember 以后带“盒马”的都放到买菜
    如果是代码的话，给它放到笔记分类 > remember 如果是代码的话，给它放到笔记分类
    忘掉我不吃香菜 | 把我不吃香菜这条忘掉 | 忘了我不吃香菜吧 > forget 我不吃香菜
    撤销 | 撤销刚才的操作 | 弄错了，撤回 | 帮我撤销一下上一步 > undo
    你能干什么 | 帮助 | 你都会些啥呀 | 这个怎么用？ > help
"""
NO_REQUESTS = """
    你好 | 在吗 | 哈哈哈 | 今天好累 | 谢谢 | 好的 | 明天8点开会 | 晚上吃什么 | 做完了 | 交了 | 明天再说
    他让我提醒你明天开会 | 怎么设提醒 | 我妈每天六点叫我起床 | 今天早上同事提醒我带伞 | 谢谢你提醒我
    昨天你怎么没提醒我 | 明天8点会提醒我吗 | 你提醒我了吗 | 老板天天催我交报告 | 幸好你提醒我带伞
    我妈说，明天8点提醒我吃药 | 他说明天8点提醒我
    我让他到时候提醒我 | 小李明天三点提醒我 | 提醒我一下用英语怎么说
    我妈真啰嗦，每天晚上10点催我睡觉 | 这倒提醒我了 | 我定了个7点的闹钟
    闹钟早上七点没响，迟到了 | 闹钟六点就响了 | 闹钟八点半才响
    闹钟没响 | 我把闹钟关了 | 提醒功能真好用
    我明天要提醒他开会 | 会议推迟到三点了 | 明天的会取消了 | 航班改到下午了 | 早上叫我起床的是我家猫
    记下了 | 保存一下很麻烦 | 怎么存一下 | 写个总结，存一下
    保存一下这个脚本 | python脚本存一下 | 把report2024.xlsx保存一下 | 便签太多了 | 你叫什么 | 这张图的字好小
    每天早上提醒我吃药的是我妈 | 上周你提醒我交房租来着 | 把9号的备注删了 | 以后照片都存到硬盘里
    那天八点你提醒我开会 | 他到了会跟我说一声 | 明天到了跟我说一声 | 开会那个取消了 | 开会的时间改到四点了
    待办太多了 | 怎么加待办 | 猫粮还没买 | 该买猫粮了 | 猫粮好贵 | 猫粮买了吗 | 开会了
    这张放到哪了 | 这张可以删吗 | 这张照片真好看
    别删9号 | 不要把这张放到报销 | 我把他微信删了 | 删了还能恢复吗
    我把钥匙放到桌上了 | 把牛奶放到冰箱里 | 这张放大看看
    9号我要出差 | 9号发工资 | 他把那张图删了 | 我刚把这张删了
    老板说把这张删了 | 同事让我把发票放到报销 | 我已经把发票放到报销了 | 发票应该放到哪个分类
    记住了 | 你记住了吗 | 我记不住 | 记住单词好难 | 我忘了带钥匙 | 忘掉他吧 | 以后再说 | 以后钥匙放在门口
    他撤回了一条消息 | 撤销是什么意思 | 可以撤销吗 | 找工作好难 | 找到了 | 找你有事
"""


def test_the_many_ways_to_ask_are_read():
    assert misread(REQUESTS, QUIET) == []


@pytest.mark.parametrize("situation", [QUIET, AFTER_A_PICTURE, AFTER_SETTING, AFTER_A_RULE])
def test_chatter_questions_and_other_peoples_words_run_no_command(situation):
    texts = [text for row in NO_REQUESTS.strip().splitlines() for text in row.strip().split(" | ")]
    assert [(text, shown(text, situation)) for text in texts if shown(text, situation).strip("?")] == []


def test_words_after_a_ring_answer_it():
    table = """
        交了 | 房租交了 | 已经交啦 | 做完了 | 搞定 | 好了 | 嗯交完了，谢谢 > remind done 3
        过半小时再提醒我 | 现在走不开，过半小时再叫我 > snooze #3 过半小时
        推迟十分钟 | 再等十分钟 | 再给我十分钟 > snooze #3 十分钟
        在开会，一小时后再叫我 | 一小时后再提醒我交房租 > snooze #3 一小时后
        等会儿吧，十分钟后再叫我 | 等一下，十分钟后再提醒我 > snooze #3 十分钟后
        等会儿再提醒我 | 晚点再说 > snooze #3
        别催了 | 不用提醒了 > cancel
        半小时后提醒我收衣服 > remind
    """
    assert misread(table, AFTER_A_RING) == []
    assert [
        text for text in ("还没交", "交了吗", "吃了", "不想交了", "好烦") if read(text, AFTER_A_RING)
    ] == []


def test_a_pronoun_means_what_was_just_spoken_of():
    assert (
        misread("把它删了 | 删了吧 > delete view1\n放错了，应该是出行 > move view1 出行", AFTER_A_PICTURE)
        == []
    )
    assert misread("把它删了 | 取消吧 > cancel #2\n改到4点 > change #2 4点", AFTER_SETTING) == []
    assert misread("还是放到公司分类吧 > remember 以后发票放到公司", AFTER_A_RULE) == []
    assert read("把它删了", QUIET) == read("改到4点", QUIET) == []
    assert read("第二张发我", AFTER_A_PICTURE)[0].items == Items(position=1)


def test_a_reminder_ahead_of_another_event_leaves_the_last_one_alone():
    table = "提前两天提醒我4月20号交年费 > remind\n提前半小时提醒我 > change #2 提前半小时"
    assert misread(table, AFTER_SETTING) == []


def test_a_time_alone_completes_the_reminder_that_lacked_one():
    assert shown("明天九点", replace(QUIET, previous="提醒我交房租")) == "remind 明天九点提醒我交房租"
    assert shown("明天九点", replace(QUIET, previous="他提醒我交房租")) == ""
