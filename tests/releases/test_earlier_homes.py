"""Each folder here was written by one release, with `scripts/release_fixture.py`. None is ever changed."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import time_machine

from kairos import __version__
from kairos.app import App
from kairos.bills.query import Query
from kairos.config import Home, load_settings
from kairos.memory.entries import Part
from kairos.upkeep.doctor import examine
from kairos.upkeep.restore import restore
from tests.assistant import Assistant
from tests.bills.samples import BUYER
from tests.daemon import configure
from tests.waiting import until

RELEASES = {each.parent.name: each.parent for each in Path(__file__).parent.glob("*/facts.json")}


@pytest.fixture(params=sorted(RELEASES))
def release(request):
    return RELEASES[request.param]


@pytest.fixture
def facts(release):
    """The clock is put back, so that the question is still open and the trash still full."""
    facts = json.loads((release / "facts.json").read_bytes())
    with time_machine.travel(facts["made_at"] + 60):
        yield facts


@pytest.fixture(params=["home.zip", "backup.zip"])
def home(request, release, facts, tmp_path):
    home = Home(tmp_path / "old home").create()
    if request.param == "backup.zip":
        restore(home, release / "backup.zip", force=False)
    else:
        with zipfile.ZipFile(release / "home.zip") as file:
            file.extractall(home.root)
    assert load_settings(home).model.name == "chat"
    configure(home)  # The servers that it names are gone.
    return home


def test_this_release_has_left_a_home():
    assert __version__ in RELEASES


def test_all_that_an_earlier_release_stored_is_there(home, facts):
    with closing(App(home)) as app, closing(sqlite3.connect(home.database)) as connection:
        assert not [each for _, each in examine(home, app.checks, fix=False) if each.level == "problem"]
        rows = {
            name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in facts["rows"]
        }
        assert rows == facts["rows"]

        assert [hit.item.heading for hit in app.archive.search("35.00")] == ["#1【报销】《停车费发票》"]
        assert "35.00" in app.facts.answer("停车费多少钱").text
        assert [item.id for item in app.archive.browsing.trash()] == [3]
        for part, words in {
            Part.CORE: "叫我小林",
            Part.PROFILE: "芒果过敏",
            Part.TOPIC: "记账应用",
            Part.RULE: "改文件之前先读一遍",
            Part.EPISODE: "聊了过敏和青禾",
        }.items():
            assert any(words in entry.text for entry in app.memory.entries(part)), part
        assert "我对芒果过敏" in app.memory.why("芒果")
        assert {each.text for each in app.agenda.reminders.pending()} == {"交水费", "浇花"}
        assert [each.text for each in app.agenda.todos.pending()] == ["买猫粮"]
        assert [each.id for each in app.owner.questions.pending()] == [facts["question"]]


@pytest.mark.parametrize("release", sorted(RELEASES.keys() - {"0.1.0"}), indirect=True)
def test_a_memo_and_what_the_owner_said_of_a_bill_are_there(home):
    with closing(App(home)) as app:
        assert app.archive.get(4).secret and [hit.item.id for hit in app.archive.search("8842")] == [4]
        assert app.bills.corrections.company().name == BUYER
        app.bills.catch_up()
        assert app.bills.claims.select(Query(reimbursed=True)).totals() == {"CNY": 100}


def test_every_change_of_an_earlier_release_can_be_undone(home):
    with closing(App(home)) as app:
        _ = app.gateway
        while number := app.owner.journal.latest():
            assert app.owner.journal.take_back(f"undo {number}").text.startswith("✓")
        assert [app.archive.get(number).category for number in (1, 2, 3)] == ["票据账单", "代码笔记", "出行"]
        assert not app.archive.get(3).deleted_at
        assert (home.workspace / "清单.txt").read_text("utf-8") == "牛奶\n"
        assert not app.agenda.todos.pending() and "小林" not in app.memory.core()


def test_the_conversation_goes_on_where_an_earlier_release_left_it(home, facts, wechat, model):
    with closing(Assistant(home, wechat, model)) as assistant:
        assistant.start()
        assistant.script("草稿在工作区里。")
        wechat.say(f"/yes {facts['question']}", message_id=1)
        assistant.hears("买猫粮")  # the held message
        assistant.hears("草稿在工作区里")
        assert until((home.workspace / "草稿.txt").exists)
        assert "我对芒果过敏。" in assistant.requests("chat")[-1].text

        wechat.send_file(b"new", "new.txt", message_id=2)
        assistant.hears(f"#{facts['rows']['archive_items'] + 1}")
        assert not any("初次见面" in each.text for each in wechat.shown)
