import re
import time

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st
from pathvalidate import is_valid_filename

from kairos.archive import FiledBy
from kairos.archive.filing import refiling
from kairos.archive.storage.names import clean_category, file_name, one_line, same_category
from kairos.errors import Refusal
from kairos.owner.receipts import text_of
from tests.archive.samples import label
from tests.waiting import until


@pytest.fixture
def archive(desk, model):
    model.answer = lambda request: label("票据账单", "车票")
    archive = desk.open(model=model.section())
    desk.filed("出租车发票 金额 35 元")
    desk.filed("水电费账单 合计 80 元")
    return archive


@pytest.mark.parametrize(
    ("correct", "files"),
    [
        (lambda a: a.edit.move([1, 2], "报销"), ["报销/0001-车票.txt", "报销/0002-车票.txt"]),
        (lambda a: a.edit.retitle(2, "水/电"), ["票据账单/0001-车票.txt", "票据账单/0002-水_电.txt"]),
        (lambda a: a.edit.annotate(1, "已报销"), ["票据账单/0001-车票.txt", "票据账单/0002-车票.txt"]),
        (lambda a: a.edit.delete([1, 2]), [".trash/票据账单/0001-车票.txt", ".trash/票据账单/0002-车票.txt"]),
        (lambda a: a.edit.rename_category("票据账单", "财务"), ["财务/0001-车票.txt", "财务/0002-车票.txt"]),
    ],
)
def test_a_correction_made_twice_is_taken_back_by_one_undo(desk, archive, correct, files):
    before = archive.get(1), archive.get(2), desk.files()
    assert correct(archive).text.startswith("✓ ") and correct(archive).text.startswith("✓ ")
    assert desk.files() == files
    assert (archive.get(1), archive.get(2)) != before[:2]
    desk.undo()
    assert (archive.get(1), archive.get(2), desk.files()) == before
    assert desk.owner.journal.latest() is None


def test_a_move_with_one_wrong_number_moves_nothing(desk, archive):
    for wrong in (3, 0, 10**30):
        with pytest.raises(Refusal, match=f"没有 #{wrong}"):
            archive.edit.move([1, wrong], "报销")
    with pytest.raises(Refusal, match="分类名"):
        archive.edit.move([1], "../")
    assert archive.categories() == {"票据账单": 2}


def test_a_move_overwrites_no_file_of_the_owners(desk, archive):
    desk.pool.stop(10)
    theirs = desk.home.archive / "报销" / "0001-车票.txt"
    theirs.parent.mkdir()
    theirs.write_bytes(b"mine")
    archive.edit.move([1], "报销")
    assert theirs.read_bytes() == b"mine" and archive.get(1).path.name == "0001-车票 (2).txt"


def test_titles_and_notes_are_searched_as_they_are_now(desk, archive):
    archive.edit.retitle(1, "去机场")
    archive.edit.annotate(2, "房东垫付")
    archive.edit.annotate(2, "房东垫付")
    assert (desk.found("机场"), desk.found("垫付"), archive.get(2).note) == ([1], [2], "房东垫付")
    desk.undo()
    assert (desk.found("机场"), desk.found("垫付")) == ([1], [])


def test_the_trash_keeps_an_item_thirty_days_and_its_number_is_never_given_again(desk, archive):
    desk.pool.stop(10)
    archive.edit.delete([1, 2])
    assert desk.found("元") == [] and archive.categories() == {}
    assert desk.send("出租车发票 金额 35 元").id == 1 and desk.found("元") == [1]
    for days, left in ((29, 2), (31, 1)):
        with time_machine.travel(time.time() + days * 86400):
            next(worker for worker in desk.open(work=False).workers() if worker.name == "folders").step()
        assert len(desk.files()) == left
    assert desk.files() == ["票据账单/0001-车票.txt"] and desk.send("新的").id == 3


def test_classifiers_follow_a_merge(desk, archive, model):
    archive.edit.move([2], "财务")
    assert "并入" in archive.edit.rename_category("票据账单", "财务").text
    assert desk.filed("停车费").category == "财务"
    assert "票据账单" not in model.requests[-1].last


def test_the_nearest_corrections_are_shown_to_the_model(desk, archive, model):
    archive.edit.move([1], "报销")
    desk.filed("出租车发票 金额 52 元")
    assert "【报销】出租车发票 金额 35 元" in model.requests[-1].last
    assert "水电费" not in model.requests[-1].last


def test_the_local_classifier_learns_a_new_category_from_a_move(desk):
    archive = desk.open()
    archive.edit.move([desk.filed("红烧肉做法 食材 五花肉 冰糖 生抽 步骤 焯水 小火慢炖").id], "菜谱")
    assert desk.filed("红烧排骨做法 食材 排骨 冰糖 生抽 步骤 焯水 小火慢炖").category == "菜谱"


def test_a_changed_rule_brings_an_offer_and_a_yes_moves_what_it_named(desk, archive, model, monkeypatch):
    monkeypatch.setattr(refiling, "QUIET_SECONDS", 0)
    desk.filed("出租车发票 金额 52 元")
    desk.filed("出租车发票 金额 70 元")
    archive.edit.move([4], "票据账单")

    def taxis(request):
        numbers = re.findall(r"#(\d+).*出租车", request.last)
        return {"moves": [{"id": number, "category": "报销"} for number in [*numbers, 4, 99, "?"]]}

    model.answer = taxis
    desk.core = "- 打车发票放到报销"
    desk.pool.wake()
    [question] = until(desk.owner.questions.pending)
    assert re.findall(r"#\d+", question.text) == ["#1", "#3"]
    assert archive.categories() == {"票据账单": 4}
    archive.edit.move([3], "出行")
    assert (
        text_of(desk.owner.questions.resolve(question.id, True, key="yes")) == "✓ 已移动 #1《车票》→【报销】"
    )
    assert [archive.get(n).category for n in (1, 2, 3, 4)] == ["报销", "票据账单", "出行", "票据账单"]
    desk.undo()
    assert archive.get(1).filed_by is FiledBy.TEXT


def test_a_change_that_is_not_about_filing_costs_no_call(desk, archive, model, monkeypatch):
    monkeypatch.setattr(refiling, "QUIET_SECONDS", 0)
    desk.pool.stop(10)
    desk.core = "- 称呼主人为老板"
    assert next(worker for worker in archive.workers() if worker.name == "refiling").step() is None
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("name", "known", "same"),
    [
        ("代碼 筆記", "代码笔记", True),
        ("聊天纪录截图", "聊天记录", True),
        ("票据/帐单", "票据账单", True),
        ("Receipts", "receipt", True),
        ("2025报销", "2026报销", False),
        ("语文作业", "英文作业", False),
        ("C++", "C#", False),
        ("🐱", "🐶", False),
    ],
)
def test_only_another_spelling_folds_into_a_category(name, known, same):
    assert (same_category(name, [known]) == known) is same


@given(st.text(st.characters() | st.sampled_from("./\\ CON：／"), max_size=300))
def test_any_text_makes_a_valid_visible_name_or_none(text):
    category = clean_category(text)
    assert not category or (is_valid_filename(category) and category[0] != ".")
    assert is_valid_filename(file_name(9, one_line(text, 60), ".png"))
