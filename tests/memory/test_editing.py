import pytest

from kairos.errors import Refusal
from kairos.memory import Part, actions
from kairos.memory.folder import Folder
from kairos.tools.registry import Call
from tests.calling import Actions


def core(memory):
    return [entry.text for entry in memory.entries(Part.CORE)]


@pytest.fixture
def tools(db, owner, memory):
    return Actions(db, owner, [actions], memory)


def test_remembering_adds_one_line_and_keeps_the_other_twelve(tools, write):
    before = "# 我的\n".join(f"* 第{number}条\n" for number in range(12))
    path = write("CORE.md", before)
    done = tools.use("remember", {"text": "回答里不要用表情"}, Call("a"))
    assert done.text == "✓ 已记住：回答里不要用表情"
    assert path.read_text("utf-8") == before + "- 回答里不要用表情\n"


@pytest.mark.parametrize(
    "line", ["爱喝桂花拿铁☕", r"数据放在 C:\Users\小林\Kairos 的 \1 里", "#9 是发票", "1. 2. 步"]
)
def test_a_line_comes_back_intact_after_a_restart(memory, build, key, line):
    memory.edit.remember("旧的一条", key=key(), part=Part.CORE)
    receipt = memory.edit.remember(line, "旧的一条", key=key(), part=Part.CORE).text
    [kept] = core(build())
    assert kept == line.removeprefix("1. ")
    assert kept in receipt


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("代码截图放到代码笔记分类", "代码截图放到学习资料分类"),
        ("如果我截的图是代码的话，给它放到代码笔记分类", "以后代码类截图一律归入「学习」，不要再放代码笔记"),
        ("发票放到报销", "发票不要放到报销"),
        ("我住在苏州", "我搬到宁波了"),
        ("主人住在苏州", "主人已从苏州搬到宁波"),
        ("叫我老王", "以后称呼主人为王总"),
        ("我的工位在B区17号", "工位换到C区3号"),
        ("回复不超过100字", "回复控制在50字以内"),
        ("回复要带表情", "回复不要带表情"),
        ("不喜欢吃香菜", "喜欢吃香菜"),
        ("用中文回复", "以后用英文回复"),
    ],
)
def test_a_changed_rule_takes_the_old_ones_place_even_without_replaces(memory, key, old, new):
    memory.edit.remember(old, key=key(), part=Part.CORE)
    assert f"取代：{old.replace('主人', '你')}" in memory.edit.remember(new, key=key(), part=Part.CORE).text
    assert core(memory) == [new]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("发票截图放到报销分类", "车票截图放到报销分类"),
        ("代码截图放到代码笔记", "Python 代码截图放到 Python"),
        ("C++ 截图放到底层", "C 截图放到系统"),
        ("2025年的发票放到旧账", "2026年的发票放到报销"),
        ("发票不要放到购物", "发票放到报销"),
        ("我住在苏州", "妈妈住在宁波"),
        ("对芒果过敏", "对花生过敏"),
        ("七点叫我起床", "七点叫我吃药"),
        ("喜欢吃香菜", "不喜欢吃芹菜"),
    ],
)
def test_rules_that_only_look_alike_both_stay(memory, key, one, other):
    memory.edit.remember(one, key=key(), part=Part.CORE)
    memory.edit.remember(other, key=key(), part=Part.CORE)
    assert core(memory) == [one, other]


def test_the_model_is_shown_a_lookalike_that_code_cannot_judge(tools):
    tools.use("remember", {"text": "周报每周五下午发给李经理"}, Call("a"))
    assert "每周五" in tools.use("remember", {"text": "周报每周四下午发给李经理"}, Call("b")).text


@pytest.mark.parametrize(
    "quote", ["- 周报在周五发给 Li。", "周报在周五发给ＬＩ", "周五发给", "周报周五发给Li"]
)
def test_replaces_takes_a_rough_quotation(memory, key, quote):
    memory.edit.remember("周报在周五发给 Li", key=key(), part=Part.CORE)
    memory.edit.remember("不写周报了", quote, key=key(), part=Part.CORE)
    assert core(memory) == ["不写周报了"]


def test_an_ambiguous_quotation_changes_nothing_and_lists_the_choices(memory, write):
    write("CORE.md", "- 对芒果过敏\n- 对花生过敏\n")
    with pytest.raises(Refusal, match=r"(?s)芒果.*花生"):
        memory.edit.forget("过敏", key="a")
    assert len(core(memory)) == 2


def test_forgetting_a_rule_that_is_not_there_spares_its_lookalike(memory):
    memory.edit.remember("发票截图放到报销分类", key="a", part=Part.CORE)
    with pytest.raises(Refusal, match="没有"):
        memory.edit.forget("车票截图放到报销分类", key="b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("这种图放到代码笔记", "具体对象"),
        ("以后把刚才那类放到报销", "具体对象"),
        ("我的邮箱密码是 hunter2", "密码"),
        ("用 sk-abcdefgh12345678abcd 调接口", "密钥"),
        ("门锁密码８８６６２２", "密码"),
        ("保险箱口令是芝麻开门", "密码"),
        (" - ", "空"),
        ("长" * 301, "太长"),
    ],
)
def test_what_must_not_be_stored_is_refused_with_its_cause(memory, stored, text, cause):
    with pytest.raises(Refusal, match=cause):
        memory.edit.remember(text, key="a", part=Part.CORE)
    assert not stored()


@pytest.mark.parametrize(
    "text",
    ["密码管理器用的是 1Password", "token 上限是 4096", "IT tickets go to Work", "上面有二维码的图放到票据"],
)
def test_what_only_resembles_a_secret_or_a_pointer_is_stored(memory, text):
    memory.edit.remember(text, key="a", part=Part.CORE)
    assert core(memory) == [text]


def test_writes_need_approval_only_while_outside_text_is_in_the_prompt(tools, memory):
    memory.edit.remember("叫我老王", key="a", part=Part.CORE)
    assert tools.approval("remember", {"text": "叫我小王"}, Call("b")) is None
    asked = tools.approval("remember", {"text": "叫我小王"}, Call("b", tainted=True))
    assert asked.startswith("记住：叫我小王（取代：叫我老王）\n要这样改记忆吗？")
    assert tools.approval("forget", {"text": "老王"}, Call("c", tainted=True)).startswith("忘掉：叫我老王\n")
    assert core(memory) == ["叫我老王"]


def test_a_replayed_call_gives_the_same_receipt_and_one_journal_entry(tools, owner):
    for entries, name in enumerate(["remember", "forget"], 1):
        first, again = (tools.use(name, {"text": "叫我老王"}, Call(name)) for _ in range(2))
        assert first == again
        assert owner.journal.latest() == entries


@pytest.mark.parametrize("written", [False, True])
def test_a_crash_on_either_side_of_the_file_write_is_made_good_once(
    memory, build, owner, monkeypatch, written
):
    memory.edit.remember("叫我老王", key="a", part=Part.CORE)
    apply = Folder.apply

    def crash(folder, edit):
        if written:
            apply(folder, edit)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Folder, "apply", crash)
        memory.edit.remember("叫我小王", key="b", part=Part.CORE)
    build().recover()
    assert core(memory) == ["叫我小王"]
    owner.journal.take_back("u")
    assert core(memory) == ["叫我老王"]


def test_undo_walks_back_through_the_memory_changes_alone(memory, owner):
    memory.edit.remember("叫我老王", key="a", part=Part.CORE)
    memory.edit.forget("老王", key="b")
    moved = owner.journal.record("move", "移动", 1)
    assert memory.edit.undo("c").text == "✓ 已撤销：忘掉：叫我老王"
    assert core(memory) == ["叫我老王"]
    memory.edit.undo("d")
    assert core(memory) == []
    assert owner.journal.latest() == moved
    with pytest.raises(Refusal):
        memory.edit.undo("e")


def test_undo_does_not_put_an_old_rule_beside_one_edited_by_hand(memory, write):
    memory.edit.remember("叫我老王", key="a", part=Part.CORE)
    memory.edit.remember("叫我小王", key="b", part=Part.CORE)
    write("CORE.md", "- 叫我王总\n")
    with pytest.raises(Refusal, match="又改过"):
        memory.edit.undo("c")
    assert core(memory) == ["叫我王总"]


def test_the_commands_list_trace_and_forget_with_no_model(memory, tools, key):
    tools.type("/记住 我住在苏州")
    tools.use("remember", {"text": "主人住在宁波"}, Call(key(), words="我上周搬家了，宁波"))
    assert "你住在宁波" in tools.type("/memory ")
    for text in ("why", "WHY 宁波", "为什么：宁波"):
        story = tools.type("/memory " + text)
        assert "我上周搬家了，宁波" in story
        assert "我住在苏州" in story
    assert tools.type("/forget 宁波") == "✓ 已忘掉：你住在宁波"
    assert memory.core() == ""


@pytest.mark.parametrize("part", Part)
def test_a_page_can_edit_any_part_but_not_over_a_concurrent_change(memory, key, part):
    memory.edit.add(part, "第一版", "装修", key=key())
    [seen] = memory.entries(part)
    memory.edit.revise(seen, "第二版", key=key())
    with pytest.raises(Refusal, match="刚被改过"):
        memory.edit.revise(seen, "迟到的", key=key())
    [now] = memory.entries(part)
    assert [event.text for event in memory.changes.histories([now])[0]] == ["第二版", "第一版"]
    memory.edit.erase(now, key=key())
    assert memory.entries(part) == []
    memory.edit.undo(key())
    assert memory.entries(part) == [now]


@pytest.mark.parametrize(
    "text", ["这个周末去爬山", "那个月我在出差", "这个学期周三没课", "这个星期五交报告", "这些年我一直在教书"]
)
def test_a_line_that_begins_with_a_time_does_not_point_at_the_conversation(memory, text):
    memory.edit.remember(text, key="a", part=Part.CORE)
    assert text[:4] in memory.core()


@pytest.mark.parametrize("text", ["这个月饼很好吃", "这个周报放到工作", "那个放到报销"])
def test_a_thing_whose_name_begins_like_a_time_is_still_a_pointer(memory, text):
    with pytest.raises(Refusal, match="具体对象"):
        memory.edit.remember(text, key="a", part=Part.CORE)


@pytest.mark.parametrize("replaces", ["", "报错截图放到编程"])
def test_a_change_to_one_of_two_rules_on_a_line_keeps_the_other_and_can_be_undone(memory, write, replaces):
    write("CORE.md", f"- {(both := '代码截图放到编程；报错截图放到编程')}\n")
    memory.edit.remember("报错截图放到报错日志", replaces, key="a")
    assert [each.text for each in memory.entries(Part.CORE)] == ["代码截图放到编程", "报错截图放到报错日志"]
    memory.edit.undo("b")
    assert [each.text for each in memory.entries(Part.CORE)] == [both]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("代码截图以后放到编程，报错的也放编程", 2),
        ("发票放到报销，其他的放到杂项", 1),
        ("发票放到报销，不要放账单", 1),
    ],
)
def test_rules_that_stand_alone_get_a_line_each(memory, text, count):
    memory.edit.remember(text, key="a")
    assert len(memory.entries(Part.CORE)) == count
