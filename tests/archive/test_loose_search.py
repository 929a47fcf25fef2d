"""Search as the chat, the page and the terminal use it. The texts are model-written."""

import json
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import insert

from kairos.archive.search import index
from kairos.archive.search.spelling import Term, squeeze
from tests.daemon import kairos
from tests.waiting import until

TEXTS = {
    1: "望湖宾馆 结账单\n房费 ¥3,680.00 客房 Wi-Fi 密码见前台",
    2: "铁路12306 订单详情\nG7312 杭州东 上海虹桥\n二等座 05车厢 检票口 8A\n2026年5月3日",
    3: "会议室的wifi坏了，修理花了 450 元，师傅电话 13680000000",
    4: "⻔诊 ⼤厅在⻄侧 Раssword café",
    5: "java.lang.NullPointerExcepti0n 中华人民共和园居民身份证",
}


@pytest.fixture
def loose(desk):
    desk.open()
    for text in TEXTS.values():
        desk.filed(text)
    return lambda query: [(hit.item.id, hit.close) for hit in desk.archive.search(query, loose=True)]


def test_one_spelling_finds_the_other_as_an_exact_match_and_is_marked(desk, loose):
    expected = {
        "¥3,680.00": [1],
        "3680元": [1],
        "房费3680": [],
        "￥450.00": [3],
        "客房wifi密码": [1],
        "WI-FI": [3, 1],
        "136-8000-0000": [3],
        "门诊大厅在西侧": [4],
        "password": [4],
        "cafe\u0301": [4],
    }
    assert {query: sorted(desk.found(query), reverse=True) for query in expected} == expected
    [hit] = [each for each in desk.archive.search("3680") if each.item.id == 1]
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["3,680"]


def test_a_sentence_finds_what_holds_part_of_it_and_says_that_it_is_only_close(desk, loose):
    assert desk.found("上次住望湖宾馆的那个账单") == []
    assert loose("上次住望湖宾馆的那个账单")[0] == (1, True)
    assert loose("去虹桥的票") == [(2, True)]
    assert loose("修理 wifi") == [(3, False), (1, True)]


def test_a_query_that_shares_nothing_finds_nothing(loose):
    assert [loose(each) for each in ("熊猫吃竹子的照片", "那个东西", "的", "zebra ab", "水电")] == [
        [],
        [],
        [(3, False)],
        [],
        [],
    ]


def test_one_misread_character_does_not_hide_a_long_phrase(loose):
    assert loose("中华人民共和国居民身份证") == loose("NullPointerException") == [(5, True)]


def test_the_kind_of_a_thing_finds_it(loose):
    assert loose("火车票") == loose("找那张高铁票") == [(2, True)]


def test_a_rare_word_counts_more_than_two_common_ones(desk):
    desk.open()
    for text in ("琥珀", *(f"会议记录 第{each}次" for each in range(6))):
        desk.filed(text)
    assert desk.archive.search("会议的记录和琥珀", loose=True)[0].item.id == 1


def test_a_period_or_a_category_in_the_sentence_narrows_it(desk):
    def at(month, day):
        return datetime(2027, month, day, 12, tzinfo=ZoneInfo("Asia/Shanghai"))

    with time_machine.travel(at(6, 20)):
        archive = desk.open()
        for day, text in ((at(4, 28), "车票 5月3日"), (at(5, 9), "发票 甲"), (at(6, 2), "发票 乙")):
            desk.filed(text, received_at=day.timestamp())
        archive.edit.move([3], "报销")
        expected = {
            "上个月的发票": [2],
            "上个月存的东西": [2],
            "去年的发票": [],
            "报销里的发票": [3],
            "这个月报销的发票": [3],
            "报销的车票": [1],
            "5月3号的车票": [1],
        }
        assert {
            query: [each.item.id for each in archive.search(query, loose=True)] for query in expected
        } == expected


def test_json_is_exact_unless_loose_is_given_and_the_plain_output_is_loose(home, desk, loose):
    def printed(*more):
        return kairos(home, "search", "望湖宾馆的账单", *more).stdout

    assert printed("--json") == ""
    assert [
        (each["id"], each["close"]) for each in map(json.loads, printed("--json", "--loose").splitlines())
    ] == [(1, True)]
    assert "（相近）" in printed()


def test_the_chat_says_that_a_result_is_only_close(assistant):
    archive = assistant.start(model=None).app.archive
    archive.intake.take_file(TEXTS[1].encode(), "a.txt", key="a", route=None, received_at=time.time())
    until(lambda: not archive.backlog() and not archive.unread())
    assert assistant.ask("/find 住望湖宾馆的账单").startswith("没有完全对上的，这些比较相近：\n#1")
    assert assistant.ask("/find 望湖").startswith("#1")


def test_what_the_first_release_indexed_gains_the_other_spellings(desk, db):
    desk.open(work=False)
    number = desk.send().id
    with db.write() as connection:
        index.drop(connection, number)
        connection.execute(insert(index.folded), {"id": number, "labels": "\n", "body": "⻔票3,680"})
        connection.execute(insert(index.fts), {"rowid": number, "grams": index._document("\n", "⻔票3,680")})
    assert desk.found("门票3680") == [number]


@given(st.text("a1,-.0¥ 门⻔é", max_size=60), st.data())
def test_a_term_is_counted_wherever_its_text_stands_in_either_spelling(text, data):
    squeezed = squeeze(text)
    start = data.draw(st.integers(0, len(squeezed)))
    if part := squeezed[start : start + data.draw(st.integers(1, 20))]:
        term, indexed = Term(part), index._indexed([text])
        assert term.count(indexed) and term.pattern.search(squeezed)
        assert any(form in indexed for form in term.forms)
