import re
import sqlite3
from contextlib import closing
from importlib import import_module

import pytest
from alembic import op
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.archive.passages import LONGEST_VIEW, excerpt
from kairos.errors import Refusal
from kairos.reading.content import joined, of_text
from tests.reading.documents import typed
from tests.reading.office_samples import docx, pptx, xlsx
from tests.servers.model import call
from tests.waiting import until

CLAUSE = "双方应当按照合同约定履行各自的义务。" * 50
PAGES = [f"条款{number}号{CLAUSE}" for number in range(1, 33)]
PAGES[19] += "提前退租的违约金为两个月租金。"
CONTRACT = joined([of_text(each) for each in PAGES])


def marks(shown):
    return [int(each) for each in re.findall(r"【第 (\d+) 页】", shown)]


def test_a_hit_names_the_page_or_sheet_that_holds_the_most_words(desk):
    archive = desk.open()
    desk.filed(typed("rent", "", "rent and deposit"), "a.pdf")
    desk.filed(xlsx(三月=[["水费"]], 四月=[["电费"]]), "a.xlsx")
    [hit] = archive.search("rent deposit")
    assert (hit.page, hit.snippet) == (3, "第 3 页：rent and deposit")
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["rent", "deposit"]
    assert archive.search("电费")[0].snippet.startswith("工作表「四月」：")


def test_a_question_gets_the_passage_from_the_middle_of_a_long_document(desk):
    archive = desk.open()
    desk.filed(pptx(*PAGES), "合同.pptx")
    shown = archive.view(1, "退租要付多少违约金？")
    assert "两个月租金" in shown and 20 in marks(shown) and "共 32 页" in shown and len(shown) < 3000
    assert marks(archive.view(1, "", pages="7-8")) == [7, 8]


def test_a_question_that_no_passage_answers_is_told_so():
    assert excerpt(CONTRACT, "陪产假").startswith("（没有段落对得上")


def test_the_model_is_given_the_passage_that_the_owner_asks_about_and_then_a_range(assistant, wechat):
    assistant.start()
    wechat.send_file(pptx(*PAGES), "合同.pptx")
    assistant.hears("已存档 #1")
    assistant.script(call("view_image", id=1), call("view_image", id=1, pages="3-32"), "两个月。")
    wechat.say("退租的违约金是多少")
    assistant.hears("两个月。")
    passages, pages = (request.last for request in assistant.requests("chat")[1:3])
    assert "两个月租金" in passages and 20 in marks(passages)
    assert marks(pages) == list(range(3, 11)) and "start=" in pages


@pytest.mark.parametrize("pages", ["20-21", "２０～２１", "第20页到第21页", "21，20", "20 21"])
def test_a_range_may_be_written_in_many_ways(pages):
    assert marks(excerpt(CONTRACT, "", pages)) == [20, 21]


def test_a_question_that_names_a_page_gets_that_page():
    assert marks(excerpt(CONTRACT, "第 9 页说了什么")) == [9]


@pytest.mark.parametrize(("pages", "cause"), [("33", "共 32 页"), ("0", "共 32 页"), ("最后", "写成")])
def test_a_wrong_range_says_what_is_right(pages, cause):
    with pytest.raises(Refusal, match=cause):
        excerpt(CONTRACT, "", pages)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 900, LONGEST_VIEW - 40, LONGEST_VIEW, 20_000]), max_size=6))
def test_reading_on_gives_every_character_once_and_never_too_many(lengths):
    content = joined([of_text("甲" * length) for length in (*lengths, 1)])
    start, count = 0, 0
    while True:
        shown = excerpt(content, "", start=start)
        assert len(shown) < LONGEST_VIEW + 100
        count += shown.count("甲")
        if not (more := re.search(r"start=(\d+)", shown)):
            break
        assert int(more[1]) > start
        start = int(more[1])
    assert count == sum(lengths) + 1


def test_what_an_earlier_version_could_not_read_is_read_in_silence_after_the_upgrade(desk, monkeypatch):
    desk.open()
    filed = [desk.filed(docx("押一付三"), "a.docx"), desk.filed("停车费发票".encode("gbk"), "b.txt")]
    filed.append(desk.filed(typed("one", "two"), "c.pdf"))
    desk.pool.stop(30)
    with closing(sqlite3.connect(desk.home.database)) as connection, connection:
        connection.execute("UPDATE archive_items SET kind = 'other' WHERE id = 1")
        connection.execute("UPDATE archive_items SET problem = '不是 UTF-8' WHERE id = 2")
        connection.execute("UPDATE archive_readings SET text = '', pages = '[]'")
        monkeypatch.setattr(op, "execute", connection.execute)
        for name in ("add_column", "create_index"):
            monkeypatch.setattr(op, name, lambda *arguments, **keywords: None)
        import_module("kairos.db.migrations.versions.0013_pages").upgrade()
    said = desk.said()
    archive = desk.open()
    until(lambda: archive.text(3))
    assert [archive.text(number) for number in (1, 2)] == ["押一付三", "停车费发票"]
    assert archive.search("two")[0].page == 2
    assert [archive.get(each.id) for each in filed] == filed and desk.said() == said
