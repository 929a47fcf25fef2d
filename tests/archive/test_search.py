from contextlib import closing
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kairos.archive import Scope
from kairos.archive.search import exact as search
from kairos.errors import Refusal
from tests.archive.samples import label
from tests.daemon import kairos
from tests.waiting import until
from tests.web.conftest import Site

TEXT = '訂單號 20261225001234\n合计 ¥128.50 用Ｃ＋＋写的 Get_User_By_Id 和增值税发\n票 say "NEAR" OR a*b 100%'


def at(*moment):
    return datetime(*moment, tzinfo=ZoneInfo("Asia/Shanghai")).timestamp()


def test_any_part_is_found_whatever_its_width_case_or_script(desk):
    desk.open()
    desk.filed(TEXT)
    desk.filed("别的 12850 C get user 1225 2026")
    queries = [
        "订单",
        "單號",
        "1225001",
        "128.50",
        "１２８．５",
        "c++",
        "get_user_by_id",
        "r_B",
        "发票",
        "發票",
    ]
    queries += ['"NEAR"', "OR a*b", "0%", "税", "“增值税”"]
    assert {query: desk.found(query) for query in queries} == {query: [1] for query in queries}
    for query in ["订单 OR 别的", "128_50", "订*", '"', "NOT", "\0", "\ud800"]:
        assert desk.found(query) == ([1] if query == '"' else [])


def test_holding_every_piece_of_a_word_is_not_holding_the_word(desk):
    desk.open()
    desk.filed("停车，车费")
    assert desk.found("停车费") == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    st.text(st.sampled_from("ab1+\"'*^-:ßﬁ…發发㈱ \n") | st.characters(codec="utf-8"), min_size=2), st.data()
)
def test_every_substring_of_a_note_finds_it_and_is_marked(desk, note, data):
    archive = desk.opened[0] if desk.opened else desk.open(work=False)
    number = desk.send().id
    archive.edit.annotate(number, note)
    start = data.draw(st.integers(0, len(note) - 2))
    part = note[start : data.draw(st.integers(start + 2, len(note)))]
    if any(each.isalnum() for each in part):
        hits = {hit.item.id: hit for hit in archive.search(part, limit=1000)}
        assert hits[number].marks


def test_a_hit_shows_the_original_words_round_the_match(desk):
    archive = desk.open()
    desk.filed("开头\n" + "… ﬁ 填充 " * 300 + "請開增值稅發票給我" + "。" * 100)
    [hit] = archive.search("发票")
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["發票"]
    assert hit.snippet[0] == hit.snippet[-1] == "…"


def test_a_match_in_the_title_outranks_any_number_of_newer_ones(desk, model, monkeypatch):
    monkeypatch.setattr(search, "RANKED", 2)
    model.script(label("票据账单", "房租发票"))
    model.answer = lambda request: label("文章资料")
    archive = desk.open(model=model.section())
    for text in ("十二月", "提到发票", "也提到发票", "又提到发票"):
        desk.filed(text)
    assert [hit.item.id for hit in archive.search("发票", limit=1)] == [1]


@pytest.mark.parametrize("small_scope", [0, 2000])
def test_search_and_browsing_filter_by_category_and_the_owners_days(desk, monkeypatch, small_scope):
    monkeypatch.setattr(search, "_SMALL_SCOPE", small_scope)
    archive = desk.open(work=False)
    for moment in (at(2025, 11, 30, 23, 59), at(2025, 12, 1, 0, 1), at(2025, 12, 1, 0, 1), at(2026, 2, 3)):
        number = desk.send(received_at=moment).id
        archive.edit.annotate(number, "发票")
        archive.edit.move([number], "报销" if number % 2 else "出行")
    assert sorted(desk.found("发票", Scope("报销"))) == [1, 3]
    assert desk.found("发票", Scope("报销", date(2025, 12, 1), date(2025, 12, 1))) == [3]
    assert [item.id for item in archive.browse(limit=2)] == [4, 3]
    assert [item.id for item in archive.browse(after=(archive.get(3).received_at, 3))] == [2, 1]
    assert list(archive.browsing.months().items()) == [
        (date(2026, 2, 1), 1),
        (date(2025, 12, 1), 2),
        (date(2025, 11, 1), 1),
    ]
    with pytest.raises(Refusal, match="没有【旅游】"):
        archive.search("发票", Scope("旅游"))


def test_the_marker_tells_what_changed_since(desk):
    archive = desk.open(work=False)
    desk.send()
    desk.send()
    marker = archive.catalog.version()
    assert archive.browsing.changed_since(marker) == []
    archive.edit.delete([1])
    assert [item.id for item in archive.browsing.changed_since(marker)] == [1]


def test_meaning_finds_what_words_do_not_and_follows_a_change_of_model(desk, model):
    model.embed = lambda text: [1, 0] if "打车" in text or "出租" in text else [0, 1]
    desk.open(embedding=model.section("small"))
    desk.filed("出租汽车专用")
    desk.filed("会议纪要")
    until(lambda: desk.found("打车") == [1])
    desk.pool.stop(10)
    model.embed = lambda text: [0, 0, 1] if "打车" in text or "会议" in text else [0, 1, 0]
    archive = desk.open(embedding=model.section("large"))
    until(lambda: desk.found("打车") == [2])
    archive.edit.delete([2])
    assert desk.found("打车") == []


def test_text_past_the_limit_is_filed_and_the_receipt_says_what_cannot_be_found(desk, monkeypatch):
    monkeypatch.setattr("kairos.archive.contents.MAX_TEXT", 10_000)
    desk.open()
    desk.filed("开头" + "字" * 10_000 + "结尾")
    assert (desk.found("开头"), desk.found("结尾")) == ([1], [])
    assert "前 1 万字" in desk.said()[0]


def test_the_spellings_of_a_date_find_each_other_and_no_other_date(desk):
    desk.open()
    same = ["2026年3月1日", "2026年03月01日", "2026-03-01 12:30", "2026/3/1 12:30", "2026.3.1", "3月1号"]
    for text in [*same, "2025年3月1日", "2026/3/15", "2026年11月1日", "单价 3.1，比分 3-1"]:
        desk.filed(f"到期 {text}")
    for query in ["2026年3月1日", "2026-03-01", "２０２６／０３／０１", "20260301"]:
        assert sorted(desk.found(query)) == [1, 2, 3, 4, 5, 6], query
    assert sorted(desk.found("3月1日")) == [1, 2, 3, 4, 5, 6, 7]
    assert sorted(desk.found("2026年3月")) == [1, 2, 3, 4, 5, 8]
    assert desk.found("2026-01-01") == []
    hit = next(each for each in desk.archive.search("3月15日"))
    assert [hit.snippet[slice(*mark)] for mark in hit.marks] == ["2026/3/15"]


def test_a_date_in_chinese_numerals_and_in_figures_find_each_other(desk):
    desk.open()
    same = ["二〇二七年一月二十日", "二零二七年一月二十号", "2027年一月二十日", "一月二十日", "2027-01-20"]
    for text in [*same, "二〇二六年一月二十日", "二〇二七年十一月二十日", "二〇二七年一月二十一日"]:
        desk.filed(f"落款 {text}")
    for query in ["2027/1/20", "二〇二七年一月二十日"]:
        assert sorted(desk.found(query)) == [1, 2, 3, 4, 5], query
    assert sorted(desk.found("1月20日")) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("number", ["2026年12月18日", "1,280,000.50", "13800138000"])
def test_a_snippet_has_all_of_a_number_or_none_of_it(desk, number):
    desk.open()
    for gap in range(0, 40, 4):
        desk.archive.memos.save(f"{number}{'甲' * gap}青禾{'乙' * gap}{number}", key=str(gap))
    snippets = [hit.snippet for hit in desk.archive.search("青禾")]
    assert {each.count(number) for each in snippets} == {0, 1, 2}
    assert not any(map(str.isdigit, "".join(snippets).replace(number, "")))


def test_a_search_that_finds_nothing_names_the_sheet_that_was_cut(assistant, home, monkeypatch):
    monkeypatch.setattr("kairos.archive.contents.MAX_TEXT", 10_000)
    sheet = "\n".join(["青禾,1", *["其他,2"] * 2500, "远山酒店,3"])
    assistant.start(model=None, web={"port": 0}).wechat.send_file(sheet.encode(), "流水.csv")
    assistant.hears("只有前 1 万字能搜到")
    gap = "#1 只读了一部分，其余的搜不到。"
    assert gap in assistant.ask("/find 远山酒店") and gap in assistant.ask("/lookup 远山酒店多少钱")
    assert gap in kairos(home, "search", "远山酒店").stderr
    with closing(Site(assistant).client) as page:
        assert gap in page.get("/archive/cards", params={"q": "远山酒店"}).json()["notes"]
    assert gap not in assistant.ask("/find 青禾")
