import time
from contextlib import closing

import pytest

from kairos.db import watch as watching
from kairos.db.schema import open_database


@pytest.fixture
def idle(tmp_path, monkeypatch):
    """A database, its watch after a quiet minute, the changes that it has passed on, and its clock."""
    clock, changes = [time.monotonic()], []
    monkeypatch.setattr(watching, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    with (
        closing(open_database(tmp_path / "kairos.db")) as db,
        closing(watching.Watch(db.path, lambda: changes.append(clock[0]))) as watch,
    ):
        assert watch.step() == watching.POLL_INTERVAL
        clock[0] += 60
        assert watch.step() == watching.IDLE_POLL_INTERVAL
        changes.clear()
        yield db, watch, changes, clock


def test_another_processes_commit_is_noticed_and_ends_the_idling(idle):
    db, watch, changes, _ = idle
    db.set("key", 1)
    assert watch.step() == watching.POLL_INTERVAL and len(changes) == 1


def test_an_own_commit_ends_the_idling_at_once_and_wakes_the_workers_after_the_reply(idle):
    db, watch, changes, clock = idle
    db.on_commit = watch.note_commit
    db.set("key", 1)
    assert watch.worker.signals[0].is_set()
    assert watch.step() == pytest.approx(watching.SETTLE_SECONDS) and not changes
    clock[0] += 0.21
    watch.step()
    assert len(changes) == 1


def test_commits_that_never_pause_still_wake_the_workers(idle):
    db, watch, changes, clock = idle
    db.on_commit = watch.note_commit
    for number in range(20):
        db.set("key", number)
        clock[0] += 0.05
        watch.step()
    assert len(changes) == 2
