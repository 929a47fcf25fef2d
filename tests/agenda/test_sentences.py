"""Whole sentences, said on Wednesday 6 January at noon."""

import pytest

from kairos.errors import Refusal
from kairos.tools.registry import Call
from tests.calling import remind
from tests.when.test_future import table

REMINDERS = """
明天下午3点开会，提前半小时提醒我 | 1月7日 周四 14:30 开会（15:00）
提前一天提醒我1月10号妈妈生日 | 1月9日 周六 09:00 妈妈生日（1月10日 周日）
周五下午3点面试，前一天晚上8点提醒我 | 1月7日 周四 20:00 面试（1月8日 周五 15:00）
明天10点开会前10分钟提醒我 | 1月7日 周四 09:50 开会（10:00）
下周二10点体检（提前一天提醒） | 1月11日 周一 10:00 体检（1月12日 周二 10:00）
每周五下午3点周会，提前15分钟提醒我 | 每周五 14:45（下次 1月8日 周五 14:45） 周会（每周五 15:00）
明天下午3点开会，2点半提醒我 | 1月7日 周四 14:30 明天（1月7日）下午3点开会
明天上午提醒我下午3点开会 | 1月7日 周四 09:00 下午3点开会
明天上午提醒我3点开会 | 1月7日 周四 09:00 3点开会
明天晚上提醒我9点吃药 | 1月7日 周四 21:00 吃药
周五下班前17:30提醒我交表 | 1月8日 周五 17:30 周五下班前 交表
明天开会八点提醒我 | 1月7日 周四 08:00 明天（1月7日）开会
昨天的快递五点半提醒我取 | 1月6日 周三 17:30 昨天（1月5日）的快递 取
月底那天上午10点提醒我抄表 | 1月31日 周日 10:00 抄表
下周一当天9点提醒我交表 | 1月11日 周一 09:00 交表
后天晚上7点聚餐，提前一个小时跟我说一声 | 1月8日 周五 18:00 聚餐（19:00）
明早七点半叫我起床 | 1月7日 周四 07:30 起床
帮我定个明早6点半的闹钟 | 1月7日 周四 06:30 闹钟
麻烦明天早上8点提醒一下我带伞，谢谢 | 1月7日 周四 08:00 带伞
交房租，明天下午3点催我 | 1月7日 周四 15:00 交房租
明天9点 问老板叫我做什么 | 1月7日 周四 09:00 问老板叫我做什么
明天9点提醒我告诉老板周五休息 | 1月7日 周四 09:00 告诉老板周五休息
明天9点提醒我订下周三的票 | 1月7日 周四 09:00 订下周三（1月13日）的票
每晚9点提醒我准备明天的衣服 | 每天 21:00（下次 1月6日 周三 21:00） 准备明天的衣服
每天8点提醒我看未来三天天气 | 每天 08:00（下次 1月7日 周四 08:00） 看未来三天天气
明年最后一个月的1号提醒我年检 | 2028年12月1日 周五 09:00 年检
后天上午9点开会（纽约时间） | 1月8日 周五 22:00 开会
伦敦时间周五下午3点提醒我面试 | 1月8日 周五 23:00 面试
明天9点提醒我带伞，下午要下雨 | 1月7日 周四 09:00 带伞，下午要下雨
明天9点提醒我确认面试时间 | 1月7日 周四 09:00 确认面试时间
每天晚上8点提醒我跑步，持续30分钟 | 每天 20:00（下次 1月6日 周三 20:00） 跑步，持续30分钟
"""


@pytest.mark.parametrize(("sentence", "detail"), table(REMINDERS))
def test_a_whole_sentence_sets_what_it_says(desk, sentence, detail):
    assert desk.type(f"/remind {sentence}") == f"✓ 提醒 #1：{detail}"


DAYS = """
每天早上8点吃药，连续7天 | 到1月13日为止 | 7 8 9 10 11 12 13
每天早上8点吃药，共5次 | 共5次 | 7 8 9 10 11
每天早上8点吃药，到1月9号为止 | 到1月9日为止 | 7 8 9
每晚九点提醒我吃药，贴三天 | 到1月8日为止 | 6 7 8
接下来三天每晚9点吃药 | 到1月8日为止 | 6 7 8
每天晚上9点吃药，周末除外 | 周六、日除外 | 6 7 8 11 12 13 14 15
明天9点提醒我吃药，连续三天 | 到1月9日为止 | 7 8 9
明后两天早上8点提醒我吃药 | 到1月8日为止 | 7 8
1月10号到12号每天8点提醒我吃药 | 到1月12日为止 | 10 11 12
下周每天8点提醒我吃药，周三不用 | 周三除外，到1月17日为止 | 11 12 14 15 16
每隔一天8点提醒我吃药，从周六开始 | 每2天 | 9 11 13 15
"""


@pytest.mark.parametrize(("sentence", "words", "days"), table(DAYS))
def test_a_repeat_fires_on_the_days_that_were_named_and_no_others(desk, sentence, words, days):
    receipt = desk.type(f"/remind {sentence}")
    assert words in receipt and receipt.endswith("） 吃药")
    desk.start()
    assert [str(day) for day in range(6, 17) if desk.at(f"2027-01-{day:02} 21:00")] == days.split()


def test_leaving_out_holidays_says_that_weekends_go_too(desk):
    assert "休息日（周末和节假日）除外" in desk.type("/remind 每天早上8点打卡，节假日除外")


def test_the_last_time_says_so_and_leaves_the_list(desk):
    desk.type("/remind 每半小时提醒我看锅，提醒2次")
    assert desk.at("2027-01-06 12:30") == ["⏰ 提醒 #1：看锅"]
    assert desk.at("2027-01-06 13:00") == ["⏰ 提醒 #1：看锅\n（这是最后一次）"]
    assert desk.agenda.reminders.pending() == []


ASKED = """
每天8点提醒我吃药，到寒假结束 | 到寒假结束
每天7点叫我起床，周末9点 | 周末9点
每天8点提醒我吃药，一天三次 | 分别是几点
明天9点提醒我开会，下午3点提醒我取件 | 下午3点提醒我取件
明天9点提醒我交报告，隔一小时一次 | 隔一小时一次
明天9点提醒我请假，共3天 | 共3天
明天9点吃药，共5次 | 多久提醒一次
明天下午3点的高铁，提前提醒我 | 提前多久
周五体检，提前两小时提醒我 | 是几点
下午1点开会，提前两小时提醒我 | 已经过了
明天体检，晚上10点提醒我别吃东西 | 哪一天
明天吃完饭晚上7点提醒我散步 | 哪一天
明天9点提醒我交表，如果下雨就后天 | 如果下雨就后天
明天9点提醒我交表，不行的话改到周五吧 | 不行的话
下班后提醒我明天8点开会 | 下班后
8点提醒我吃药，每天 | 每天
每周六8点爬山，周末除外 | 一次也
明天上午9点开会（迪拜时间） | 迪拜时间
明天8点提醒我吃药，9点出门 | 9点出门
提醒我买5号电池 | 什么时候
提醒我订周五的票 | 什么时候
"""


@pytest.mark.parametrize(("sentence", "question"), table(ASKED))
def test_words_about_time_that_cannot_be_used_are_asked_about(desk, sentence, question):
    with pytest.raises(Refusal, match=question):
        desk.type(f"/remind {sentence}")
    assert desk.agenda.reminders.pending() == []


SCHEDULES = """
0 8,20 26-31 12 * | 每年12月26至31日 08:00、20:00
0 9 1 jan-dec/3 * | 每年1、4、7、10月1日 09:00
*/15 9-17 * * 1,3 | 每周一、三 09:00至17:45 每15分钟
5,10 * L * * | 每月最后一天 每小时的5、10分
0 9 12 * 0 | 每月12日和每周日 09:00
每天9点到18点每小时 | 每天 09:00至18:00 每1小时
"""


@pytest.mark.parametrize(("when", "words"), table(SCHEDULES))
def test_a_schedule_is_shown_in_words(desk, when, words):
    desk.start(run_task=lambda task, key: task)
    assert desk.type(f"/remind {when} 喝水").startswith(f"✓ 提醒 #1：{words}（下次")
    task = {"text": "总结", "when": when, "kind": "task"}
    assert "*" not in desk.tools.approval("set_reminder", task, Call("key", tainted=True))


TODOS = """
春节车票 | 春节车票
3号电池买两节 | 3号电池买两节
清明上河图拼图 | 清明上河图拼图
7.5寸蛋糕 | 7.5寸蛋糕
每日站会纪要 | 每日站会纪要
10点读书会员续费 | 10点读书会员续费
3点面试题整理一下 | 3点面试题整理一下
两点建议写进周报 | 两点建议写进周报
10点读书 | 10点读书（1月6日 周三 22:00 截止）
晚上10点读书会 | 读书会（1月6日 周三 22:00 截止）
晚上10点读书 | 读书（1月6日 周三 22:00 截止）
3号交房租 | 交房租（2月3日 周三 截止）
年底总结 | 年底总结（12月31日 周五 截止）
下周交报告 | 交报告（1月17日 周日 截止）
交报告，截止周五 | 交报告（1月8日 周五 截止）
报告周五前交 | 报告周五前交（1月8日 周五 截止）
订后天的票 | 订后天（1月8日）的票
"""


@pytest.mark.parametrize(("sentence", "detail"), table(TODOS))
def test_a_todo_loses_none_of_its_words(desk, sentence, detail):
    assert desk.type(f"/todo {sentence}") == f"✓ 待办 #1：{detail}"


@pytest.mark.parametrize("sentence", ["每天背单词", "明天3点 交报告", "周五交报告，提前一天提醒我"])
def test_a_todo_with_a_time_that_it_cannot_keep_is_asked_about(desk, sentence):
    with pytest.raises(Refusal):
        desk.type(f"/todo {sentence}")


def test_a_todo_says_so_when_its_time_did_not_become_a_due_date(desk):
    assert desk.type("/todo 给妈妈明天打电话").endswith("（没有设截止时间）")


@pytest.mark.parametrize(
    ("words", "text", "when", "stored"),
    [
        ("", "吃药", "每天早上8点，连续7天", "到1月13日为止"),
        ("", "吃药，共5次", "每天早上8点", "共5次（下次 1月7日 周四 08:00） 吃药"),
        ("每天早上8点提醒我吃药，连续7天", "吃药", "每天8点", "到1月13日为止"),
        ("明天下午3点开会，提前半小时提醒我", "开会", "明天下午3点", "14:30 开会（15:00）"),
        ("明天下午3点开会，提前半小时提醒我", "开会（提前半小时）", "明天14:30", "14:30 开会（15:00）"),
        ("明天9点提醒我交表，催到我交了为止", "交表", "明天9点", "催一次"),
    ],
)
def test_a_condition_holds_wherever_the_model_puts_it_or_if_it_drops_it(desk, words, text, when, stored):
    assert stored in desk.tools.use("set_reminder", {"text": text, "when": when}, Call("k", words=words)).text


def test_a_task_keeps_today_for_the_day_on_which_it_runs(desk):
    desk.start(run_task=lambda task, key: task)
    receipt = remind(desk.tools, "查今天和下周三的天气", "明天8点", "task")
    assert receipt.text.endswith("查今天和下周三（1月13日）的天气")
