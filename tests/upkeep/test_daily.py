import subprocess
import sys
import time

import pytest
import time_machine

from kairos.owner.outbox import State
from kairos.upkeep import daily, snapshots
from kairos.upkeep.daily import DAY, DailyUpkeep
from tests.waiting import until


@pytest.fixture
def start(app, monkeypatch):
    """Starts the rounds as a daemon would, that many days from now, and returns what is newly said."""
    monkeypatch.setattr(daily, "FIRST_PAUSE", 0)

    def start(days):
        with time_machine.travel(time.time() + days * (DAY + 1)):
            DailyUpkeep(app.home, app.db, app.owner.outbox, app.checks).step()
        messages = app.owner.outbox.messages(State.WAITING)
        app.owner.outbox.mark([each.id for each in messages], State.CONFIRMED)
        return "".join(each.text for each in messages)

    return start


def test_choices_such_as_having_no_model_bring_no_message(start, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no sandbox
    assert start(0) == ""


def test_a_problem_is_told_once_and_again_only_if_it_grows_or_returns(app, start):
    first, second = (app.archive.get(number).path for number in (1, 2))
    original = first.read_bytes()
    first.write_bytes(b"rot")
    assert "#1" in start(0)
    assert start(0) == start(1) == ""
    second.write_bytes(b"more rot")
    assert start(1) == ""  # A restart runs only the quick checks.
    assert "#2" in start(2)
    first.write_bytes(original)
    assert start(3) == ""
    first.write_bytes(b"rot")
    assert "#1" in start(4)


def test_there_is_one_snapshot_a_day_and_a_week_of_them(app, start):
    start(0)
    first = snapshots.newest(app.home)
    start(0.5)
    assert list(first.parent.iterdir()) == [first]
    for day in range(1, 8):
        start(day)
    assert len(list(first.parent.iterdir())) == 7 and not first.exists()


def test_a_snapshot_that_fails_is_told(app, start):
    app.home.backups.mkdir()
    snapshots.folder(app.home).touch()
    assert "每日快照：没有做成" in start(0)


def test_nothing_is_checked_or_loaded_in_the_first_seconds(app):
    assert DailyUpkeep(app.home, app.db, app.owner.outbox, pytest.fail).step() > 5
    code = "import sys, kairos.upkeep.daily; sys.exit('kairos.upkeep.snapshots' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_daemon_tells_of_a_new_problem_in_wechat_and_calls_no_model_for_it(assistant, monkeypatch):
    monkeypatch.setattr(daily, "FIRST_PAUSE", 0)
    (assistant.home.workspace / "a.py").write_text("print(missing)\n", encoding="utf-8")
    assistant.start()
    until(lambda: snapshots.newest(assistant.home))
    assistant.wechat.say("/status")
    assert "a.py:1" in assistant.hears("自检发现了新问题").text
    assert not assistant.model.requests
