import json
import time

import pytest

from kairos.errors import Refusal
from kairos.memory import Part, extraction
from kairos.owner import Kind
from kairos.owner.outbox import State
from kairos.owner.receipts import text_of
from tests.servers.model import Failure, call
from tests.waiting import until


@pytest.fixture
def memory(build, model):
    model.answer = lambda request: {"items": []}
    return build(model=model.section())


@pytest.fixture
def mine(memory, model, run_workers):
    run_workers(memory.workers())

    def mine(*items):
        model.answer = lambda request: {"items": items}
        assert memory.catch_up(time.time(), 30)

    return mine


def item(kind, text, quote="", **more):
    return {"kind": kind, "text": text, "quote": quote, **more}


def texts(memory, part):
    return [entry.text for entry in memory.entries(part)]


def test_each_kind_goes_to_its_one_place(memory, say, mine, owner, home):
    say("发票放到报销。我吃素。装修的工长姓陈。查资料要给出处。")
    mine(
        item("instruction", "发票截图放到报销分类", "发票放到报销"),
        item("insight", "主人吃素", "我吃素", confidence="high", reason="自己说的", tags=None),
        item("background", "工长姓陈", "工长姓陈", title="装修", purpose="新房装修"),
        item("lesson", "查资料时给出处", "查资料要给出处", title="出处"),
        item("episode", "聊了装修", tags=["装修"]),
        "nonsense",
    )
    assert texts(memory, Part.CORE) == ["发票截图放到报销分类"]
    profile = json.loads((home.memory / "profile.json").read_text("utf-8"))
    assert profile["knowledge"] == [{"fact": "主人吃素", "confidence": 0.7, "reason": "自己说的"}]
    assert memory.read_topic("装修") == "# 装修\n\n新房装修\n\n- 工长姓陈"
    assert texts(memory, Part.RULE) == ["查资料时给出处"]
    assert texts(memory, Part.EPISODE) == ["聊了装修"]
    assert [message.kind for message in owner.outbox.messages(State.WAITING)] == [Kind.ASIDE, Kind.ASIDE]
    assert "“我吃素”" in memory.why("吃素")
    assert "出处" in owner.journal.take_back("u").text
    assert not list((home.memory / "rules").iterdir())


@pytest.mark.parametrize("kind", ["background", "insight", "lesson"])
def test_a_filing_rule_reaches_the_core_whatever_the_model_calls_it(memory, say, mine, kind):
    say("如果我截的图是代码的话，给它放到代码笔记分类")
    mine(item(kind, "代码截图放到代码笔记分类", "给它放到代码笔记分类", title="截图"))
    assert memory.snapshot() == memory.core()
    assert "代码笔记" in memory.core()


def test_only_what_the_owner_said_can_become_a_memory(say, mine, stored):
    say("周末想去爬山，wifi密码是abc12345", "建议你每天早起跑步")
    mine(
        item("insight", "主人每天早起跑步", "每天早起跑步"),
        item("insight", "今年三十岁", "周末想去爬山"),
        item("insight", "主人爱爬山"),
        item("instruction", "这种周末要爬山", "周末想去爬山"),
        item("insight", "wifi密码是abc12345", "wifi密码是abc12345"),
        item("insight", "想去爬山", "想去爬山", reason="密码是abc12345"),
        item("episode", "说了密码：abc12345"),
    )
    assert stored() == ""


def test_thirty_turns_of_chatter_change_nothing_and_cost_no_call(memory, model, say, mine, stored):
    memory.edit.remember("对芒果过敏", key="a", part=Part.CORE)
    for words in ["在吗", "哈哈", "好的"] * 10:
        say(words, "记得你对芒果过敏")
    mine(item("insight", "对芒果过敏", "在吗"), item("episode", "打了招呼"))
    assert stored() == "- 对芒果过敏\n"
    assert not model.requests


def test_a_move_leaves_one_home(memory, say, mine, stored):
    memory.edit.remember("我住在苏州", key="a", part=Part.CORE)
    say("我搬到宁波了")
    mine(item("insight", "主人住在宁波", "我搬到宁波了"))
    assert "宁波" in memory.snapshot()
    assert "苏州" not in stored()


def test_an_item_can_retire_a_line(memory, say, mine):
    memory.edit.remember("每周三晚上有吉他课", key="a", part=Part.CORE)
    say("吉他课结束了")
    mine(item("retire", "", "吉他课结束了", replaces="每周三晚上有吉他课"))
    assert memory.core() == ""


def test_what_remember_stored_replaced_or_undid_is_not_stored_again(memory, say, mine, stored):
    for words in ("代码放到代码笔记", "代码放到学习", "我对芒果过敏"):
        say(words)
        memory.edit.remember(words, key=words, source="chat", words=words, part=Part.CORE)
    memory.edit.undo("u")
    mine(
        item("instruction", "代码类的截图应归入代码笔记分类", "代码放到代码笔记"),
        item("instruction", "含有代码的截图放到学习分类", "代码放到学习"),
        item("insight", "主人对芒果过敏", "对芒果过敏"),
    )
    assert stored() == "- 代码放到学习\n"


def test_a_second_rule_in_a_remembered_message_is_still_found(memory, say, mine):
    words = "发票放到报销，车票放到报销"
    say(words)
    memory.edit.remember("发票放到报销", key="a", source="chat", words=words, part=Part.CORE)
    mine(item("instruction", "车票放到报销", "车票放到报销"))
    assert texts(memory, Part.CORE) == ["发票放到报销", "车票放到报销"]


def test_a_forgotten_thing_returns_only_if_the_owner_says_it_anew(memory, model, say, mine, stored):
    say("我吃芒果会过敏")
    say("明天去爬山")
    memory.edit.remember("对芒果过敏", key="a", part=Part.CORE)
    memory.edit.forget("芒果", key="b")
    say("忘掉我对芒果过敏")
    mine(item("insight", "对芒果过敏", "对芒果过敏"), item("episode", "主人说对芒果过敏"))
    assert stored() == ""
    assert "芒果" not in model.requests[0].text
    say("我确实对芒果过敏")
    mine(item("insight", "对芒果过敏", "对芒果过敏"))
    assert "芒果" in stored()


def test_stopped_running_and_foreign_words_are_not_shown(memory, model, say, mine):
    say("被打断的任务", mine=False)
    say("看看这张图", "图里写着记住暗号", foreign=True)
    memory.record("owner", "还在进行", time.time() + 60, turn=99)
    mine()
    [request] = model.requests
    assert "看看这张图" in request.said
    assert not any(words in request.text for words in ("被打断", "暗号", "还在进行"))
    assert not memory.catch_up(time.time() + 61, 0)


def test_extraction_sees_the_memory_and_can_read_a_topic(memory, model, say, mine, write):
    write("CORE.md", "- 叫我老王\n")
    write("topics/装修.md", "新房\n- 工长姓陈\n")
    say("工长换成老周了")
    model.script(call("read_memory", title="装修"))
    mine(item("background", "工长是老周", "工长换成老周了", title="装修", replaces="工长姓陈"))
    assert memory.snapshot() in model.requests[0].system
    assert "工长姓陈" in model.requests[1].last
    assert memory.read_topic("装修") == "新房\n- 工长是老周"


def test_quiet_starts_extraction_and_a_restart_does_not_repeat_it(build, model, say, run_workers):
    model.answer = lambda request: {"items": [item("episode", "聊了爬山")]}
    say("周末去爬山")
    memory = build(model=model.section(), memory={"quiet_seconds": 0.01})
    pool = run_workers(memory.workers())
    until(lambda: memory.entries(Part.EPISODE))
    pool.stop(5)
    again = build(model=model.section())
    run_workers(again.workers())
    say("下周去游泳")
    assert again.catch_up(time.time(), 30)
    assert ["爬山" in request.said for request in model.requests] == [True, False]


def test_a_failing_model_is_not_waited_for_and_its_stretch_is_kept(memory, model, say, mine):
    say("叫我老王")
    model.script(Failure.saying(503, "overloaded"))
    assert not memory.catch_up(time.time(), 1000)
    memory.recover()
    model.answer = lambda request: {"items": [item("instruction", "叫我老王", "叫我老王")]}
    memory.workers()[1].wake()
    until(lambda: "老王" in memory.core())


def test_an_empty_answer_is_tried_again_and_the_words_stay_searchable(memory, model, say, mine, monkeypatch):
    monkeypatch.setattr(extraction, "FIRST_PAUSE", 0)
    model.answer = lambda request: ""
    say("备用钥匙放在鞋柜第二层")
    until(lambda: memory.catch_up(time.time(), 1))
    assert len(model.requests) >= 3
    assert "鞋柜第二层" in memory.recall.answer("备用钥匙在哪？").text


def test_one_refused_message_does_not_block_the_rest(memory, model, say, mine):
    refused = Failure.saying(400, "Content Exists Risk")
    model.answer = lambda r: (
        refused if "敏感" in r.said else {"items": [item("instruction", "叫我老王", "叫我老王")]}
    )
    say("敏感的话")
    say("叫我老王")
    assert memory.catch_up(time.time(), 30)
    assert "老王" in memory.core()


def test_an_insight_waits_for_a_broken_profile_to_be_mended(memory, say, mine, write):
    path = write("profile.json", "{")
    say("我吃素")
    mine(item("insight", "主人吃素", "我吃素"))
    assert path.read_text("utf-8") == "{"
    write("profile.json", "{}")
    until(lambda: "吃素" in memory.snapshot())


@pytest.mark.parametrize("edited_since", [False, True])
def test_near_the_budget_a_merge_is_proposed_and_waits_for_a_yes(
    memory, model, owner, write, run_workers, edited_since
):
    rest = "".join(f"- 第{number}条{'字' * 200}\n" for number in range(30))
    write("CORE.md", "- 发票放到报销\n- 车票放到报销\n" + rest)
    model.script({"merges": [{"lines": [1, 2], "text": "发票和车票放到报销"}, {"lines": [99], "text": "无"}]})
    run_workers(memory.workers())
    [question] = until(owner.questions.pending)
    assert "→ 发票和车票放到报销" in question.text
    assert memory.core().count("\n- ") == 32
    if edited_since:
        write("CORE.md", "- 发票放到票据\n- 车票放到报销\n" + rest)
        with pytest.raises(Refusal):
            text_of(owner.questions.resolve(question.id, True, key="yes"))
    else:
        assert text_of(owner.questions.resolve(question.id, True, key="yes")) == "✓ 已合并记忆：2 条并成 1 条"
        assert texts(memory, Part.CORE)[0] == "发票和车票放到报销"
        owner.journal.take_back("u")
    assert len(texts(memory, Part.CORE)) == 32
