"""The core holds orders only, and extraction is not called for nothing. The sentences are model-written."""

import time

import pytest

from kairos.memory import Part, actions, extraction
from kairos.memory.recall import ARCHIVE_POINTER
from kairos.tools.registry import Call
from tests.calling import Actions

FACTS = "我表姐叫林晓 | 班主任王老师的电话是 13800000000 | 女儿5岁，芒果过敏 | 主人住在宁波 | 不吃香菜"
FACTS += " | 我每周打羽毛球"
ORDERS = "叫我老王 | 女儿的作业截图放到作业本 | 回答不要用表情 | 金额都用人民币说 | 给老师写消息时语气要客气"


def texts(memory, part):
    return [each.text for each in memory.entries(part)]


@pytest.fixture
def remember(db, owner, memory, key):
    tools = Actions(db, owner, [actions], memory)
    return lambda words="", **arguments: tools.use("remember", arguments, Call(key(), words=words))


def test_a_plain_fact_stays_out_of_the_core_whoever_stores_it(memory, remember):
    for text in f"{FACTS} | {ORDERS}".split(" | "):
        remember(text=text)
    assert texts(memory, Part.PROFILE) == FACTS.split(" | ")
    assert texts(memory, Part.CORE) == ORDERS.split(" | ")
    assert "林晓" in memory.snapshot() and "林晓" not in memory.core()


def test_the_model_chooses_the_profile_or_a_topic_except_for_a_filing_rule(memory, remember):
    remember(text="周三晚上打羽毛球", fact=True)
    remember(text="瓷砖订了灰色的", topic="装修")
    remember(text="瓷砖换成白色的", replaces="瓷砖订了灰色的", fact=True)
    remember(text="装修截图放到房子分类", topic="装修")
    assert texts(memory, Part.PROFILE) == ["周三晚上打羽毛球"]
    assert texts(memory, Part.TOPIC) == ["瓷砖换成白色的"]
    assert texts(memory, Part.CORE) == ["装修截图放到房子分类"]


def test_the_owner_reads_you_and_can_quote_it_back(memory, remember):
    memory.recover()
    assert remember(text="主人住在宁波").text == "✓ 已记住：你住在宁波"
    assert "主人" not in memory.listing() + memory.why("宁波")
    assert memory.edit.forget("你住在宁波", key="a").text == "✓ 已忘掉：你住在宁波"
    assert remember(text="叫我主人").text == "✓ 已记住：叫我主人"


def test_nothing_weak_is_attached_and_recall_points_at_the_archive(memory, say):
    for words in ("这张照片放到报销", "有空看一下上次的文件", "那张发票有问题", "青禾项目下周上线"):
        say(words)
    assert memory.recall.notes_for("上次那张有狗的照片") == ""
    assert memory.recall.answer("有狗的照片").text.endswith(ARCHIVE_POINTER)
    notes = memory.recall.notes_for("上次说的青禾有进展吗")
    assert "青禾" in notes and "发票" not in notes


class TestAnOrdinaryDay:
    @pytest.fixture
    def memory(self, build, model):
        model.answer = lambda request: {"items": []}
        return build(model=model.section())

    @pytest.fixture
    def fall_quiet(self, memory):
        [step] = [each.step for each in memory.workers() if each.name == "extraction"]

        def fall_quiet():
            while step() == 0:
                pass

        return fall_quiet

    def test_nine_exchanges_cost_three_calls_and_each_is_read(
        self, memory, model, say, remember, fall_quiet, monkeypatch
    ):
        day = [
            "明天8点提醒我开会",
            "以后发票都放到报销",
            "这张发票多少钱？",
            "我对花生过敏，晚饭吃什么好？",
            "找一下上个月的车票",
            "帮我写一段请假的话",
            "老婆下个月去上海进修",
            "今天好累",
            "周五那个会改到几点了",
        ]
        for number, words in enumerate(day):
            say(words, at=time.time() - 1000 + number)
            if "以后" in words:
                remember(words, text="发票放到报销分类")
            fall_quiet()
        assert len(model.requests) == 2
        monkeypatch.setattr(extraction, "LONGEST_DELAY", 60)
        fall_quiet()
        assert len(model.requests) == 3
        assert [each for each in day if not any(each in request.said for request in model.requests)] == []

    @pytest.mark.parametrize(
        ("words", "waits"),
        [("代码的我想单独一类", True), ("以后能都放报销吗？", True), ("帮我看看这张是什么", False)],
    )
    def test_an_image_waits_for_extraction_only_behind_what_may_be_a_rule(self, memory, say, words, waits):
        say(words)
        assert memory.catch_up(time.time(), 0, rules_only=True) != waits

    def test_a_second_rule_that_remember_missed_is_still_read(self, memory, say, remember):
        words = "以后发票放到报销，车票放到出行"
        say(words)
        remember(words, text="发票放到报销分类")
        assert not memory.catch_up(time.time(), 0, rules_only=True)
        remember(words, text="车票放到出行分类")
        assert memory.catch_up(time.time(), 0, rules_only=True)
