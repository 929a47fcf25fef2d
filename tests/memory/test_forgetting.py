"""Forgetting removes what was asked, and says what went. The sentences are model-written."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kairos.errors import Refusal
from kairos.memory import Part
from kairos.memory.same_fact import states
from tests.memory.conftest import recalled

SAME = {
    "我住在宁波": "我住宁波 | 主人说自己搬到宁波了 | 我在宁波住了十年 | 记住了，你住在宁波 | 我家在宁波",
    "不吃香菜": "我从来不吃香菜 | 香菜我不吃 | 点了外卖，主人提到不吃香菜 | 我是不吃香菜的"
    " | 他吃辣，我不吃香菜",
    "女儿对芒果过敏": "我女儿芒果严重过敏 | 老师问过，女儿对芒果过敏",
    "代码截图放到代码笔记分类": "以后代码截图都存到代码笔记",
    "车位是 B2-017": "我的车位是ｂ2-017",
    "I live in Ningbo": "The user lives in ningbo",
}
OTHER = {
    "我住在宁波": "陪妈妈去宁波看病，办了住院 | 我妈在宁波第一医院住院 | 我妈住在宁波 | 我在宁波住院了"
    " | 我不住在宁波 | 住在宁波的同事来了 | 入住宁波万豪 | 记住宁波的天气 | 我们老板住宁波",
    "不吃香菜": "和客户吃饭，他不吃香菜，聊了合同续签 | 张伟不吃香菜 | 我儿子很挑食，不吃香菜 | 买了香菜"
    " | 我觉得张伟不吃香菜 | 不吃辣，爱吃香菜",
    "女儿对芒果过敏": "我对芒果过敏 | 女儿对花生过敏 | 同事的女儿对芒果过敏",
    "截图不要删": "图片不要删 | 代码截图不要删",
    "车位是 B2-017": "车位是 B2-018",
}


def texts(memory, part):
    return [each.text for each in memory.entries(part)]


@pytest.fixture
def episodes(write):
    def episodes(*summaries):
        write(f"episodes/{date.today()}.jsonl", "".join(json.dumps({"summary": s}) + "\n" for s in summaries))

    return episodes


@pytest.mark.parametrize(("cases", "expected"), [(SAME, True), (OTHER, False)])
def test_a_text_states_a_fact_only_with_its_words_and_its_subject(cases, expected):
    pairs = [(text, fact) for fact, listed in cases.items() for text in listed.split(" | ")]
    assert [pair for pair in pairs if states(*pair) != expected] == []


@given(st.text("我他住在宁波的不了，。a1 ", max_size=12), st.text(max_size=12))
def test_a_fact_is_stated_by_its_own_sentence_and_never_without_its_words(before, after):
    assert states(f"{before}。我对芒果过敏。{after}", "对芒果过敏")
    assert not states(before + after, "对芒果过敏")


def test_what_merely_shares_a_word_stays_and_all_that_goes_is_listed(memory, say, episodes):
    episodes("陪妈妈去宁波看病，办了住院", "主人说自己搬到宁波了")
    say("我妈在宁波第一医院住院")
    say("上周搬完家了，以后就在甬城", "好，你现在住在宁波")
    memory.edit.remember("我住在宁波", key="a", source="chat", words="上周搬完家了，以后就在甬城")
    assert memory.edit.forget("我住在宁波", key="b").text.splitlines() == [
        "✓ 已忘掉：我住在宁波",
        "一并删掉：",
        "- 你说自己搬到宁波了",
        "聊天里一并忘掉的话：",
        "- 上周搬完家了，以后就在甬城",
        "- 相关的 1 条消息",
    ]
    assert texts(memory, Part.EPISODE) == ["陪妈妈去宁波看病，办了住院"]
    found = [each for each in recalled(memory, "宁波 甬城", 10) if each != "好的。"]
    assert sorted(found) == ["我妈在宁波第一医院住院", "陪妈妈去宁波看病，办了住院"]


def test_the_rest_of_a_message_can_still_be_recalled(memory, say):
    words = "我住在宁波鄞州区，女儿叫朵朵，她对芒果过敏"
    say(words)
    memory.edit.remember("我住在宁波鄞州区", key="a", source="chat", words=words)
    assert "朵朵" not in memory.edit.forget("我住在宁波鄞州区", key="b").text
    found = memory.recall.answer("朵朵 宁波").text
    assert "女儿叫朵朵，她对芒果过敏" in found and "鄞州" not in found
    memory.edit.undo("c")
    assert words in memory.recall.answer("朵朵").text


def test_erasing_on_the_page_spares_another_persons_episode_and_takes_the_copies(memory, write, episodes):
    episodes("和客户吃饭，他不吃香菜，聊了合同续签")
    write("CORE.md", "- 不吃香菜\n- 不吃香菜和葱\n")
    write("topics/饮食.md", "# 饮食\n\n- 主人不吃香菜\n- 爱喝粥\n")
    receipt = memory.edit.erase(memory.entries(Part.CORE)[0], key="a").on_page
    assert receipt == "✓ 已忘掉：不吃香菜\n一并删掉：\n- 你不吃香菜\n还留着，也提到了它：\n- 不吃香菜和葱"
    assert len(texts(memory, Part.EPISODE)) == 1 and texts(memory, Part.TOPIC) == ["爱喝粥"]


@pytest.mark.parametrize("line", ["我妈在宁波第一医院住院", "我妈住在宁波", "主人在宁波住院三天"])
def test_a_fact_that_is_not_stored_takes_no_other_line_with_it(memory, line):
    memory.edit.remember(line, key="a")
    with pytest.raises(Refusal, match="没有"):
        memory.edit.forget("我住在宁波", key="b")


def test_a_mere_mention_is_listed_and_can_be_forgotten_by_its_words(memory, say):
    say("张伟不吃香菜")
    with pytest.raises(Refusal, match=r"只是提到它.*\n- 张伟不吃香菜"):
        memory.edit.forget("不吃香菜", key="a")
    memory.edit.forget("张伟不吃香菜", key="b")
    assert "张伟" not in memory.recall.answer("香菜").text


def test_what_the_first_release_hid_stays_hidden_but_hides_nothing_new(memory, home, say):
    say("宁波那边住得还行")
    memory.edit.remember("我住在宁波", key="a")
    memory.edit.forget("我住在宁波", key="b")
    assert "还行" in memory.recall.answer("宁波").text
    with closing(sqlite3.connect(home.database)) as connection, connection:
        connection.execute("UPDATE memory_changes SET loose_until = 2, hidden = NULL WHERE key = 'b'")
    say("我妈怎么样", "她在宁波住院")
    found = memory.recall.answer("宁波").text
    assert "还行" not in found and "住院" in found


@pytest.mark.parametrize("part", [Part.CORE, Part.PROFILE, Part.TOPIC, Part.RULE])
def test_the_page_makes_the_checks_of_the_chat(memory, key, part):
    memory.edit.remember("我住在宁波", key=key(), part=Part.CORE)
    memory.edit.add(part, "爱喝粥", "杂事", key=key())
    for change in (
        lambda text: memory.edit.add(part, text, "杂事", key=key()),
        lambda text: memory.edit.revise(memory.entries(part)[-1], text, key=key()),
    ):
        with pytest.raises(Refusal, match="具体对象"):
            change("这种图放到报销")
    revised = memory.edit.revise(memory.entries(part)[-1], "我住在杭州", key=key())
    assert revised.text == "✓ 已改为：我住在杭州（取代：我住在宁波）"
    assert memory.edit.add(Part.CORE, "我搬到苏州了", key=key()).text.endswith("（取代：我住在杭州）")
    assert [text for each in Part for text in texts(memory, each)] == ["我搬到苏州了"]


FILES = {
    "CORE.md": "# 称呼\r\n1. 叫我小林\r\n2. 回答要短\r\n\r\n# 归档\r\n* 发票放到报销\r\n* 车票放到出行\r\n",
    "topics/装修.md": "# 装修\n\n- 瓷砖订了\n\n## 预算\n- 二十万\n- 不含家电\n",
    "profile.json": json.dumps(
        {"user": {"名字": "小林", "职业": "设计"}, "knowledge": ["会游泳", "养猫", "怕冷"]},
        ensure_ascii=False,
        indent=2,
    )
    + "\n",
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 11), st.booleans()), min_size=1, max_size=4))
def test_undoing_erasures_and_rewordings_gives_back_the_same_files(memory, write, key, steps):
    paths = {write(file, content): content.encode() for file, content in FILES.items()}
    for number, (choice, is_erased) in enumerate(steps):
        entries = [each for part in Part for each in memory.entries(part)]
        entry = entries[choice % len(entries)]
        if is_erased:
            memory.edit.erase(entry, key=key())
        else:
            memory.edit.revise(entry, f"改过 {number}", key=key())
    for _ in steps:
        memory.edit.undo(key())
    assert {path: path.read_bytes() for path in paths} == paths


@pytest.mark.parametrize("line", ["*.log 文件不要归档", "*_test.py 不用看", "-rf 不要用"])
def test_a_mark_that_belongs_to_the_text_is_kept(memory, write, line):
    assert memory.edit.remember(line, key="a").text == f"✓ 已记住：{line}"
    assert texts(memory, Part.CORE) == [line]
    write("CORE.md", f"{line}\n")
    assert texts(memory, Part.CORE) == [line]


@pytest.mark.parametrize(
    "lines",
    [
        ("图片不要删", "截图不要删"),
        ("图片放到相册", "截图放到杂图"),
        ("不要自动删文件", "不要删文件"),
        ("文件不要改", "文件不要"),
        ("图片要删", "截图不要删"),
    ],
)
def test_lines_that_differ_in_a_word_that_matters_both_stay(memory, lines):
    for line in lines:
        memory.edit.remember(line, key=line)
    assert texts(memory, Part.CORE) == list(lines)
