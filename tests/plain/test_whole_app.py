"""Plain requests through the real app: with no model, one that is down, and one that only says yes."""

import re
import threading
import time
from itertools import count

import pytest
import time_machine

from kairos.archive.search.looks import Sight
from kairos.memory import Part
from tests.calling import without_titles
from tests.pictures import screenshot
from tests.servers.model import Failure, call
from tests.waiting import until

INVOICE = "电子发票 发票号码 {} 价税合计 58.00 纳税人"
_serial = count()


@pytest.fixture
def kairos(assistant):
    return assistant.start(model=None)


def save(assistant, text):
    """Returns the item's category."""
    number = len(assistant.app.archive.browse()) + len(assistant.app.archive.browsing.trash()) + 1
    assistant.wechat.send_file(text.format(next(_serial)).encode(), "1.txt")
    return category(assistant, number)


def category(assistant, number):
    return re.search(rf"已存档 #{number}【(.+?)】", assistant.hears(f"已存档 #{number}【").text)[1]


def test_the_story_runs_with_no_key(kairos, wechat, home):
    def code():
        return screenshot([f"def unpack_{next(_serial)}(row):", "    return dict(**row)"], dark=True)

    wechat.send_image(code())
    assert category(kairos, 1) == "代码笔记"
    said = "如果我截的图是代码的话，给它放到开发备忘分类"
    wechat.say(said)
    wechat.send_image(code())
    assert category(kairos, 2) == "开发备忘"
    assert "⚠" not in kairos.hears(f"✓ 已记住：{said}").text
    assert "#1【代码笔记】" in kairos.hears("要不要也挪过去").text
    assert without_titles(kairos.ask("好")) == "✓ 已移动 #1 →【开发备忘】"

    kairos.ask("以后代码截图放到笔记")
    assert "放到编程" in kairos.ask("还是放到编程分类吧")
    assert (home.memory / "CORE.md").read_text("utf-8").count("放到") == 1
    kairos.hears("这 2 项要不要也挪过去")
    assert without_titles(kairos.ask("好的")) == "✓ 已移动 #1 #2 →【编程】"
    wechat.send_image(code())
    assert category(kairos, 3) == "编程"
    assert without_titles(kairos.ask("放错了，应该是代码笔记")) == "✓ 已移动 #3 →【代码笔记】"
    assert kairos.ask("撤销").startswith("✓ 已撤销")
    assert kairos.app.archive.get(3).path.parent.name == "编程"


def test_a_memo_is_deleted_by_number_or_as_the_one_in_view(kairos):
    save(kairos, "车位 停车费 {}")
    assert "✓" not in kairos.ask("把这条便签删了")
    kairos.ask("记一下：车位在电梯旁边")
    for words in ("把这条便签删了", "把2号便签删了"):
        assert kairos.ask(words).startswith("✓ 已删除 #2")
        assert without_titles(kairos.ask("恢复便签2")) == "✓ 已恢复 #2"


def test_a_rule_that_code_cannot_follow_says_so(kairos):
    assert "需要模型" in kairos.ask("以后猫的照片放到宠物")
    assert "需要模型" in kairos.ask("/记住 超过五百的发票放到大额")
    assert kairos.ask("/记住 以后发票放到报销") == "✓ 已记住：以后发票放到报销"
    assert save(kairos, INVOICE) == "报销"
    on_page = kairos.app.memory.edit.add(Part.CORE, "风景照片放到旅行分类", key="page")
    assert "需要模型" in on_page.on_page


def test_a_text_model_is_told_that_a_rule_about_looks_needs_one_that_sees(assistant):
    assistant.start().script(call("remember", text="猫的照片放到宠物分类"), "好。")
    assert "需要能看图的模型" in assistant.ask("以后猫的照片放到宠物")


def test_this_one_is_what_was_last_seen_and_a_doubt_is_asked_about(kairos, wechat):
    save(kairos, INVOICE + " 滴滴")
    save(kairos, INVOICE + " 酒店")
    assert without_titles(kairos.ask("这张放到差旅")) == "✓ 已移动 #2 →【差旅】"
    kairos.ask("找一下滴滴")
    assert without_titles(kairos.ask("这张放到报销")) == "✓ 已移动 #1 →【报销】"
    assert without_titles(kairos.ask("/移动 住宿")) == "✓ 已移动 #2 →【住宿】"
    kairos.ask("找一下发票")
    assert "拿不准" in kairos.ask("把这张删了")
    assert "✓" not in kairos.ask("/移动 九号 报销")
    assert without_titles(kairos.ask("刚才那两张挪到2027")) == "✓ 已移动 #2 #1 →【2027】"
    assert not kairos.app.archive.browsing.trash()


def test_words_right_behind_a_file_mean_that_file(kairos, wechat):
    save(kairos, INVOICE)
    wechat.send_file("会议纪要".encode(), "纪要.txt")
    wechat.say("/移动 工作")
    kairos.hears("》→【工作】")


def test_a_reminder_is_set_put_off_and_finished_in_plain_words(kairos, wechat):
    assert kairos.ask("十分钟后提醒我交房租").startswith("✓ 提醒 #1")
    assert "✓" not in kairos.ask("交了")
    with time_machine.travel(time.time() + 601):
        kairos.ask("帮助")
        until(kairos.app.agenda.reminders.just_fired)
        wechat.say("过半小时再提醒我")
        kairos.hears("✓ 已推迟提醒 #1")
    with time_machine.travel(time.time() + 2500):
        wechat.say("看看待办")
        until(kairos.app.agenda.reminders.just_fired)
        wechat.say("交了")
        kairos.hears("✓ 已完成提醒 #1")


def test_one_undo_takes_back_a_whole_message_and_a_part_that_failed_is_named(kairos):
    save(kairos, INVOICE)
    assert kairos.ask("这张放到报销，然后明天9点提醒我交单子").count("✓") == 2
    kairos.ask("撤销")
    assert kairos.app.archive.get(1).category == "票据账单" and not kairos.app.agenda.reminders.pending()
    done, failed = kairos.ask("1号放到报销，另外提醒我交单子").splitlines()
    assert done.startswith("✓") and failed.startswith("⚠ 其余的没有做")


def test_what_is_not_understood_gets_one_line_with_an_example(kairos):
    answer = kairos.ask("怎么让你提醒我")
    assert "\n" not in answer and "明天8点提醒我开会" in answer


def test_help_is_short_and_true_for_its_mode(assistant):
    without = assistant.start(model=None).ask("你能干什么")
    assert "kairos init" in without and "/plan" not in without and len(without.splitlines()) <= 10
    with_model = assistant.start().ask("/help")
    assert "kairos init" not in with_model and "/plan" in with_model
    assert "/resend" in assistant.ask("/help 命令")


def test_in_an_outage_a_reminder_is_set_now_and_not_again_later(assistant, model):
    assistant.start().roles["chat"] = Failure.saying(503, "busy")
    assert assistant.ask("明天8点提醒我开会").startswith("✓ 提醒 #1")
    assert "留着" in assistant.ask("讲个笑话")
    assert assistant.ask("加个待办 买猫粮").startswith("✓ 待办 #1")
    assistant.roles["chat"] = "从前有座山。"
    assistant.wechat.say("在吗")
    assistant.hears("从前有座山")
    last = assistant.requests("chat")[-1].text
    assert "讲个笑话" in last and "提醒我开会" not in last and "提醒 #1" in last
    assert len(assistant.app.agenda.reminders.pending()) == 1


def test_a_working_model_goes_first(assistant):
    assistant.start().script("是上午还是晚上？")
    assert assistant.ask("明天8点提醒我开会") == "是上午还是晚上？"
    assert not assistant.app.agenda.reminders.pending()


def test_code_does_what_a_model_twice_only_agreed_to_if_it_can_be_undone(assistant):
    assistant.start()
    save(assistant, INVOICE)
    assert (
        without_titles(assistant.ask("这张放到报销")) == "模型没有动手，我直接办了：\n✓ 已移动 #1 →【报销】"
    )
    assert len(assistant.requests("chat")) == 2
    assert "✓ 提醒 #1" in assistant.ask("明早八点提醒我吃药")
    assert "⚠ 其实没有发出" in assistant.ask("把1号发我")
    # The model may have spoken of any item since.
    assert "⚠ 其实没有删除" in assistant.ask("把这张删了")


@pytest.mark.parametrize("words", ["做完了", "交了"])
def test_a_reminder_that_was_put_off_can_be_finished_before_it_rings_again(kairos, wechat, words):
    kairos.ask("十分钟后提醒我交房租")
    assert "✓" not in kairos.ask("做完了")
    with time_machine.travel(time.time() + 601):
        kairos.ask("帮助")
        until(kairos.app.agenda.reminders.just_fired)
        wechat.say("过半小时再提醒我")
        kairos.hears("✓ 已推迟提醒 #1")
        assert "✓" not in kairos.ask("好了")
        assert kairos.ask(words).startswith("✓ 已完成提醒 #1")
    assert not kairos.app.agenda.reminders.current()


def test_a_new_text_leaves_the_time_alone_even_if_it_names_one(kairos):
    agenda = kairos.app.agenda
    kairos.ask("明天8点提醒我交房租")
    kairos.ask("加个待办 买猫粮")
    due_at = agenda.reminders.get(1).due_at
    assert "交水电费" in kairos.ask("把提醒1的内容改成交水电费")
    assert "✓" in kairos.ask("把交水电费的提醒内容改为准备10点的会")
    assert (agenda.reminders.get(1).text, agenda.reminders.get(1).due_at) == ("准备10点的会", due_at)
    kairos.ask("把待办1的内容改成买狗粮")
    assert agenda.todos.get(1).text == "买狗粮"


def test_the_words_that_a_deletion_suggests_bring_the_item_back(kairos):
    save(kairos, INVOICE)
    words = re.search("“(.+)”", kairos.ask("删掉1号"))[1]
    assert words == "恢复1号" and without_titles(kairos.ask(words)) == "✓ 已恢复 #1"


def test_a_bare_help_needs_no_model_even_if_there_is_one(assistant):
    assert "【提醒" in assistant.start().ask("帮助")
    assert not assistant.requests("chat")
    assert assistant.ask("帮助我写一首诗") == "好的。"


def test_the_chat_goes_on_while_a_bare_description_waits_for_sight(kairos, wechat, monkeypatch):
    save(kairos, INVOICE)
    kairos.ask("/move 1 杂物")
    may_answer = threading.Event()
    monkeypatch.setattr(Sight, "matching", lambda *_: may_answer.wait(150) and [])
    wechat.say("杂物里的发票")
    try:
        assert "买猫粮" in kairos.ask("/todo 买猫粮")
    finally:
        may_answer.set()
    until(lambda: "#1【杂物】" in wechat.texts[-1])
