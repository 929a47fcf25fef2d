import json
import time
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from kairos.memory import Part, actions
from kairos.tools.registry import Call
from tests.calling import Actions
from tests.memory.conftest import recalled
from tests.waiting import until


def on(month, day, year=2027):
    return datetime(year, month, day, 12, tzinfo=ZoneInfo("Asia/Shanghai")).timestamp()


@pytest.mark.parametrize("query", ["发票", "停车费", "物业 发票", "發票", "票", 'PARKED" OR (*'])
def test_any_part_of_a_message_finds_it(memory, say, query):
    say("下周去物业交停车费顺便拿发票 parking")
    say("晚饭吃面", at=time.time() + 9999)
    assert "物业" in memory.recall.answer(query).text
    assert "晚饭" not in memory.recall.answer(query).text


def test_an_answer_is_found_by_the_words_of_its_question(memory, say):
    say("推荐一部科幻电影？", "《降临》。")
    assert "降临" in memory.recall.answer("科幻电影").text


def test_a_statement_ranks_above_a_later_question_about_it(memory, say):
    say("我的车位号是 B217", at=time.time() - 9999)
    say("车位号多少？")
    assert recalled(memory, "车位号", 1) == ["我的车位号是 B217"]


def test_a_date_chooses_the_day(memory, say):
    say("午饭吃了拉面", at=on(12, 30, 2026))
    say("午饭吃了饺子", at=on(1, 5))
    with time_machine.travel(on(1, 6)):
        assert recalled(memory, "上周三聊了什么", 10) == ["午饭吃了拉面"]
        assert recalled(memory, "上周三的午饭", 1) == ["午饭吃了拉面"]
        assert recalled(memory, "昨天的午饭", 1) == ["午饭吃了饺子"]


def test_notes_come_only_when_the_owner_looks_back(memory, say):
    say("那家川菜馆叫蜀香园")
    memory.record("owner", "上次的川菜馆叫什么", time.time(), turn=99)
    assert memory.recall.notes_for("川菜馆") == ""
    for words in ("上次的川菜馆叫什么", "继续", "What did we discuss last time?"):
        assert "蜀香园" in memory.recall.notes_for(words)
        assert "叫什么" not in memory.recall.notes_for(words)


def test_foreign_text_is_never_a_note_and_is_marked_in_recall(db, owner, memory, say):
    say("看看这个网页", "网页说暗号是芝麻", foreign=True)
    assert "芝麻" not in memory.recall.notes_for("上次的网页")
    result = Actions(db, owner, [actions], memory).use("recall", {"query": "暗号"}, Call("a"))
    assert result.foreign
    assert "芝麻" in result.text


def test_a_withheld_turn_is_never_recalled(memory, say):
    turn = say("被拒绝的话题")
    assert recalled(memory, "话题", 10)
    memory.passages.withhold(turn)
    assert recalled(memory, "上次的话题", 10) == []


def test_a_forgotten_thing_is_not_recalled_until_that_is_undone(memory, say, write, stored):
    say("一碰 mango 我就起疹子", "记住了，你对芒果过敏")
    say("我对花生过敏")
    write(f"episodes/{date.today()}.jsonl", json.dumps({"summary": "主人吃芒果会过敏"}))
    memory.edit.remember("对芒果过敏", key="a", source="chat", words="一碰 mango 我就起疹子", part=Part.CORE)
    memory.edit.forget("芒果", key="b")
    found = memory.recall.answer("芒果 mango 过敏").text
    assert "花生" in found
    assert "芒果" not in found
    assert "mango" not in found
    assert stored() == ""
    memory.edit.undo("c")
    assert "主人吃芒果会过敏" in memory.recall.answer("芒果").text


def test_something_that_was_only_said_can_be_forgotten(memory, say):
    say("备用钥匙放在鞋柜第二层")
    memory.edit.forget("备用钥匙", key="a")
    assert "鞋柜" not in memory.recall.answer("钥匙").text


def test_expired_episodes_stay_searchable_and_deleted_ones_do_not(memory, write, run_workers):
    line = json.dumps({"summary": "修好了打印机"})
    old, broken = write("episodes/2020-01-02.jsonl", line), write("episodes/2020-01-01.jsonl", "{")
    fresh = write(f"episodes/{date.today()}.jsonl", json.dumps({"summary": "换了路由器"}))
    run_workers(memory.workers())
    until(lambda: not old.exists())
    assert recalled(memory, "路由器", 10) == ["换了路由器"]
    fresh.unlink()
    assert recalled(memory, "打印机 路由器", 10) == ["修好了打印机"]
    assert broken.exists()


def test_an_embedding_model_finds_what_shares_no_word(build, model, say, run_workers):
    model.embed = lambda text: [1.0, 0.0] if "猫" in text or "宠物" in text else [0.0, 1.0]
    say("晚饭吃面")
    say("家里养了只猫")
    memory = build(embedding=model.section("vectors"))
    run_workers(memory.workers())
    until(lambda: recalled(memory, "宠物", 1) == ["家里养了只猫"])
    assert recalled(build(), "宠物", 1) == []
