import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.errors import Refusal
from kairos.memory import MemoryLine, Part, file_formats, folder, statements
from kairos.memory.entries import Edit
from kairos.owner.outbox import State
from tests.waiting import until

PROFILE = {
    "user": {"name": "小林", "age": None},
    "preferences": {"饮品": ["拿铁", "乌龙"]},
    "projects": [{"name": "装修"}],
    "knowledge": [{"fact": "会弹琴", "confidence": 0.4, "reason": "提过一次", "seen": 1}],
    "version": 3,
}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff- 叫我老王\r\n- 3.5寸的图放到硬件\r\n",
        "# 核心\n\n* 叫我老王  \n\n\n+ 3.5寸的图放到硬件",
        "核心\n===\n1. 叫我老王\n2、3.5寸的图放到硬件\n---\n",
        "＃标题\r－叫我老王\r\u3000（2）3.5寸的图放到硬件\r",
        "叫我老王\n3.5寸的图放到硬件\n",
    ],
)
def test_however_the_core_is_saved_it_reads_the_same(memory, write, content):
    write("CORE.md", "- 叫我老王\n- 3.5寸的图放到硬件\n")
    clean = memory.core()
    write("CORE.md", content)
    assert memory.core() == clean
    memory.edit.remember("对芒果过敏", key="a", part=Part.CORE)
    assert memory.core() == clean + "\n- 对芒果过敏"


def test_a_write_keeps_the_bom_and_the_line_endings(memory, write):
    path = write("CORE.md", "\ufeff# 核心\r\n* 叫我老王\r\n")
    memory.edit.remember("对芒果过敏", key="a", part=Part.CORE)
    assert path.read_bytes() == "\ufeff# 核心\r\n* 叫我老王\r\n- 对芒果过敏\r\n".encode()


@given(st.text(), st.text(min_size=1), st.sampled_from(["CORE.md", "topics/a.md", "episodes/a.jsonl"]))
def test_adding_a_line_to_any_file_adds_just_that_line_once(content, text, file):
    try:
        new = MemoryLine(file, statements.storable(text))
    except Refusal:
        return
    before = file_formats.parse(file, content)
    after = file_formats.edited(content, Edit(None, new))
    assert file_formats.parse(file, after) == (before if new in before else (*before, new))
    assert file_formats.edited(after, Edit(None, new)) == after


_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["fact", "1", "2"]), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from([*file_formats.SECTIONS, "other"]), _JSON))
def test_any_profile_takes_a_new_entry_and_gives_it_up_with_the_rest_untouched(profile):
    content = json.dumps(profile)
    before = file_formats.parse("profile.json", content)
    added = file_formats.edited(content, Edit(None, new := MemoryLine("profile.json", "主人喜欢桂花拿铁")))
    assert file_formats.parse("profile.json", added) == (*before, new)
    assert file_formats.edited(added, Edit(None, new)) == added
    assert file_formats.parse("profile.json", file_formats.edited(added, Edit(new, None))) == before
    assert json.loads(added).get("other") == profile.get("other")


@given(st.text(), st.sampled_from(["CORE.md", "episodes/a.jsonl"]), st.data())
def test_removing_a_line_from_any_file_leaves_the_others(content, file, data):
    content += '\n{"summary": "一行"}\n'
    before = file_formats.parse(file, content)
    gone = data.draw(st.sampled_from(before))
    after = file_formats.parse(file, file_formats.edited(content, Edit(gone, None)))
    assert after == tuple(each for each in before if each != gone)


@pytest.mark.parametrize("confidence", [0.4, "0.4", "Low", "低"])
def test_a_low_confidence_shows_however_it_is_written(memory, write, confidence):
    write("profile.json", json.dumps({"knowledge": [{"fact": "会弹琴", "confidence": confidence}]}))
    assert "会弹琴（不确定）" in memory.snapshot()


def test_a_save_in_the_middle_of_a_write_loses_neither(memory, write, monkeypatch):
    real, saves = folder.write_atomically, ["- 手写的\n"]

    def interrupted(path, data):
        real(path, data)
        if saves:
            write("CORE.md", saves.pop())

    monkeypatch.setattr(folder, "write_atomically", interrupted)
    memory.edit.remember("对芒果过敏", key="a", part=Part.CORE)
    assert memory.core().endswith("- 手写的\n- 对芒果过敏")


def test_writers_at_the_same_time_lose_nothing(build):
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda number: build().edit.remember(f"第{number}条", key=str(number), part=Part.CORE),
                range(12),
            )
        )
    assert len(build().entries(Part.CORE)) == 12


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "gbk"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_a_file_from_chinese_windows_is_read_and_keeps_its_encoding(memory, write, mark, encoding):
    path = write("CORE.md", f"{mark}- 叫我老王\r\n".encode(encoding))
    assert "叫我老王" in memory.snapshot()
    memory.edit.remember("对芒果过敏", key="a", part=Part.CORE)
    assert path.read_bytes() == f"{mark}- 叫我老王\r\n- 对芒果过敏\r\n".encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-32", "utf-16-le"])
def test_a_file_in_another_encoding_is_named_and_left_alone(memory, write, owner, run_workers, encoding):
    path = write("CORE.md", "- 叫我老王\n".encode(encoding))
    assert memory.snapshot() == ""
    with pytest.raises(Refusal, match=r"CORE\.md 不是 UTF-8"):
        memory.edit.remember("对芒果过敏", key="a", part=Part.CORE)
    run_workers(memory.workers())
    assert "CORE.md" in until(lambda: owner.outbox.messages(State.WAITING))[0].text
    assert path.read_bytes() == "- 叫我老王\n".encode(encoding)


def test_a_broken_profile_is_reported_with_its_line_and_never_overwritten(memory, write):
    path = write("profile.json", '{\n"user": {}，\n}')
    assert "profile.json 第 2 行" in memory.problems()[0]
    with pytest.raises(Refusal):
        memory.edit.add(Part.PROFILE, "会弹琴", key="a")
    memory.edit.remember("叫我老王", key="b", part=Part.CORE)
    assert path.read_text("utf-8") == '{\n"user": {}，\n}'


def test_another_agents_folder_works_when_copied_in(memory, write):
    path = write("profile.json", json.dumps(PROFILE))
    write("rules/git.md", "# Git\n提交前先跑测试\n")
    write(
        "episodes/2020-01-02.jsonl",
        '{"summary": "修好了打印机", "tags": ["硬件"], "timestamp": "2020-01-02 09:30"}',
    )
    write("README.md", "不是记忆")
    memory.recover()
    for line in ("name：小林", "饮品：拿铁、乌龙", "装修", "会弹琴（不确定）", "提交前先跑测试"):
        assert line in memory.snapshot()
    assert "不是记忆" not in memory.snapshot()
    assert "2020-01-02 09:30" in memory.recall.answer("硬件").text
    for text in ("小林", "会弹琴", "装修"):
        memory.edit.forget(text, key=text)
        assert text not in memory.snapshot()
        memory.edit.undo(f"undo {text}")
    assert json.loads(path.read_text("utf-8")) == PROFILE


def test_only_the_snapshot_has_the_topic_index(memory, write):
    write("CORE.md", "- 叫我老王\n")
    write("topics/装修.md", "# 装修\n\n新房的进度\n\n- 工长姓陈\n")
    assert "装修" not in memory.core()
    assert "read_memory" not in memory.core()
    assert "装修：新房的进度" in memory.snapshot()
    assert memory.core() in memory.snapshot()
    assert "工长" not in memory.snapshot()
    assert "工长姓陈" in memory.read_topic("《装修》")
    with pytest.raises(Refusal, match="现有的主题：装修"):
        memory.read_topic("../CORE")


@pytest.mark.parametrize("title", ["../../x", "a/b", "CON", "..", "", "C:\\x", "长" * 300])
def test_no_title_leads_out_of_its_folder(memory, home, title):
    memory.edit.add(Part.TOPIC, "一行", title, key="a")
    assert [path.parent for path in home.root.parent.rglob("*.md")] == [home.memory / "topics"]
    assert [entry.text for entry in memory.entries(Part.TOPIC)] == ["一行"]


def test_starter_rules_are_copied_once_and_stay_deleted(memory, home):
    memory.recover()
    assert len(memory.entries(Part.RULE)) == 4
    shutil.rmtree(home.memory / "rules")
    memory.recover()
    assert memory.snapshot() == ""


@pytest.mark.parametrize("bullet", ["・", "▪ ", "○ ", "– ", "① ", "一、", "（二）", "- [ ] ", "* [x] "])
def test_the_bullets_of_a_chinese_keyboard_and_of_note_apps_are_no_part_of_the_line(bullet):
    assert [entry.text for entry in file_formats.parse("CORE.md", f"{bullet}回答要短\n")] == ["回答要短"]
