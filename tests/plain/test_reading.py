"""What ways of saying a thing are read as. The sentences are model-written."""

import pytest

from kairos import plain
from kairos.plain.model import model
from scripts import train

READ = """
    明天8点提醒我开会 | 麻烦你明天8点提醒我开会，谢谢 | 明天8点能提醒我开会吗 > set_reminder 明天8点提醒我开会
    明天8点题醒我开会 > set_reminder 明天8点提醒我开会
    嗯那个明天下午三点提醒我一下去接孩子哈 > set_reminder 明天下午三点提醒我去接孩子
    晚上九点提醒我去酒吧 > set_reminder 晚上九点提醒我去酒吧
    明天9点提醒我把合同发给小王 > set_reminder 明天9点提醒我把合同发给小王
    马上定个周六7点的闹钟 > set_reminder 周六7点 闹钟
    新加一个下周二交房租的日程 > set_reminder 下周二交房租
    明早8点提醒我开会，10点提醒我取件 > set_reminder 明早8点提醒我开会 & set_reminder 明天10点提醒我取件
    每天8点提醒我吃药，中午提醒我喝水 > set_reminder 每天8点提醒我吃药 & set_reminder 每天中午提醒我喝水
    把开会的提醒改到四点 | 把开会改成四点 | 2号提醒改到四点吧 > edit_reminder 2 四点
    开会的提醒推迟半小时 > snooze 2 半小时
    取消吃药的提醒 | 以后不用提醒我吃药了 | 取消1号提醒 > cancel_reminders [1]
    明天不用提醒我吃药了 > skip 1 明天
    加个待办 买盐 | 待办：买盐 | 帮我把买盐加到待办里 > add_todo 买盐
    加两个待办：买盐、交水费 | 再加两个待办，买盐，还有交水费 > add_todo 买盐 & add_todo 交水费
    猫粮买好了 | 完成待办1 | 把买猫粮划掉 > finish_todos [1]
    删掉买猫粮的待办 | 把买猫粮从待办里删掉 > delete_todos [1]
    把买猫粮改到周五 > edit_todo 1 周五
    我今天有什么安排 > show_brief
    明天有什么安排 > list_reminders 明天
    看看待办 | 还有什么事没做 > list_todos
    找一下上个月的发票 | 帮我找找上个月的发票 > find 发票 上个月 上个月
    找发票 | 把发票发我 | 我之前存的发票呢 > find 发票
    找一下报销里的发票 > find 发票 报销
    把9号发我 | 九号那张发我一下 | 发我＃９ > send_items [9]
    这张放到报销 | 這張放到報銷 | 这张放错了应该是报销 | 把9号从票据账单移到报销 > move [9] 报销
    把3号和5号移到旅行 | 三号跟五号都放进旅行分类 > move [3, 5] 旅行
    3号放到报销，4号删掉 | 3号放报销4号删了 > move [3] 报销 & delete [4]
    5号改名叫小满身份证 放到证件 > retitle [5] 小满身份证 & move [5] 证件
    把报销改名叫公司报销 > rename_category 报销 公司报销
    给9号备注已报销 > annotate [9] 已报销
    这是小满的身份证 > describe [9] 小满的身份证
    删掉3—5号 | 删掉便签3到5 > delete [3, 4, 5]
    恢复9号 | 把9号找回来 > restore [9]
    找类似的 | 帮我找一下和9号相似的 > similar [9]
    存一下车位B2-117 | 幫我記一下，车位B2-117，谢谢 | 车位B2-117 这个帮我存一下 > add_memo 车位B2-117
    记一下周五要交报告 > add_memo 周五要交报告
    记一下：把9号删了 > add_memo 把9号删了
    记一下以后发票放到报销 > add_memo 以后发票放到报销 & remember 以后发票放到报销
    便签9加上：带被子 > append_memo [9] 带被子
    把便签9里的B2改成B3 | 便签9的“B2”换成“B3” > edit_memo [9] B3 B2
    我车位是多少 > look_up 我车位是多少
    把9号的文字发我 | 这张转文字 > send_text [9]
    记住我不吃辣 | 我不吃辣，记住 > remember 我不吃辣
    以后带“盒马”的都放到买菜吧 > remember 以后带“盒马”的都放到买菜
    忘掉我不吃香菜 | 把我不吃香菜这条忘掉 > forget 我不吃香菜
    撤销 | 弄错了，撤回 > undo
    你能干什么 | 帮助 > show_help
"""
NO_REQUESTS = """
    你好 | 哈哈哈 | 今天好累 | 谢谢 | 明天8点开会 | 晚上吃什么 | 做完了 | 怎么设提醒 | 谢谢你提醒我
    我妈每天六点叫我起床 | 昨天你怎么没提醒我 | 你提醒我了吗 | 老板天天催我交报告 | 他说明天8点提醒我
    闹钟早上七点没响，迟到了 | 提醒功能真好用 | 我明天要提醒他开会 | 航班改到下午了 | 记下了 | 记住了
    猫粮还没买 | 该买猫粮了 | 猫粮买了吗 | 这张可以删吗 | 这张照片真好看 | 这张放大看看 | 别删9号
    不要把这张放到报销 | 我把他微信删了 | 删了还能恢复吗 | 把牛奶放到冰箱里 | 9号发工资 | 老板说把这张删了
    吃药的提醒不要给我关掉 | 以后再说 | 以后照片都存到硬盘里 | 撤销是什么意思 | 把3号删了，不对是4号
    把这句翻成英文：以后请叫我船长 | 译成日语：明天8点提醒我开会 | 润色一下：记住我不吃香菜
"""


def rows(table):
    return [row.strip().partition(" > ")[::2] for row in table.strip().splitlines()]


def test_the_weights_were_trained_on_todays_wordings():
    assert model().digest == train.digest(), "run `python -m scripts.train`"


def test_the_many_ways_to_ask_are_done_at_once(world):
    wanted = {text: done for texts, done in rows(READ) for text in texts.split(" | ")}
    assert {text: world.done(text, world.after_a_picture) for text in wanted} == wanted


@pytest.mark.parametrize("scene", ["quiet", "after_a_picture", "after_setting"])
def test_chatter_questions_and_other_peoples_words_change_nothing_unasked(world, scene):
    texts = [text for row, _ in rows(NO_REQUESTS) for text in row.split(" | ")]
    assert [text for text in texts if world.changes(text, getattr(world, scene))] == []


def test_a_pronoun_means_what_was_just_spoken_of(world):
    assert world.done("把它删了", world.after_a_picture) == "delete [9]"
    assert world.done("把它删了", world.after_setting) == "cancel_reminders [2]"
    assert world.done("还是7点吧", world.after_setting) == "edit_reminder 2 7点"
    assert world.done("把它删了") == world.done("改到4点") == ""


@pytest.mark.parametrize("text", ["9号那张看着碍眼，给我处理掉删了它吧", "会不开了，开会那个提醒你给撤了"])
def test_what_destroys_is_shown_and_asked_about_unless_a_template_fits(world, text):
    understood = world.read(text)
    assert understood.requests and "#" in understood.question


@pytest.mark.parametrize(
    "text",
    [
        "各位家长好，明天下午四点半提前放学，请准时来接，收到请回复",
        "【丰巢】凭取件码 52881307 到南门柜取件，超时收费",
        "小王：把3号删了\n我：好的\n小王：明天8点提醒我开会",
        "rsync -av --delete src/ backup/",
        "燃气卡号 30215577",
        "明天8点提醒我" + "很长的一段话，" * 40,
    ],
)
def test_what_is_no_request_is_kept_and_gives_no_orders(world, text):
    understood = world.read(text, world.after_a_picture)
    assert understood.is_kept and not understood.is_sure


def test_every_example_that_is_offered_is_read_as_its_intent(world):
    examples = {name: each.example for name, each in model().intents.items() if each.example}
    unread = {
        name
        for name, example in examples.items()
        if not world.read(example, world.after_a_picture).is_a(name)
    }
    # These need a reminder that has rung, one for that day, or an event.
    assert unread <= {"snooze", "skip", "remind_of", "close_events"}


def test_a_bare_number_or_category_is_a_search(world):
    assert [world.done(each) for each in ("#2", "2号", "便签", "找便签")] == [
        "find #2",
        "find 2号",
        "find 便签",
        "find 便签",
    ]


def test_all_of_a_kind_are_shown_before_they_are_changed(world):
    understood = world.read("取消所有提醒")
    assert [each.arguments["ids"] for each in understood.requests] == [
        [1],
        [2],
    ] and "开会" in understood.question


def test_a_habit_of_someone_else_or_a_quotation_sets_no_reminder(world):
    for words in ("我室友天天定八个闹钟 一个都叫不醒她", "学生跟我说“老师你明天记得提醒我交作业”，真好笑"):
        assert not world.changes(words)


def test_small_talk_reaches_a_model_unread_and_no_request_does(world):
    talk = ["你好", "今天有点累", "你觉得这个周末去哪玩比较好", "帮我写一段请假的话", "哈哈，谢谢你"]
    examples = [each.example for each in model().intents.values() if each.example and each.name != "how"]
    others = [
        "帮助",
        "记一下：今天有点累",
        "【丰巢】您的包裹已到小区东门柜",
        "明天8点叫我，谢谢你啊真是太好了",
    ]
    said = [*talk, *examples, *others]
    assert [each for each in said if plain.is_only_talk(each, world.app.toolbox)] == talk
