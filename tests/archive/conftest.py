import time
from itertools import count

import pytest

from kairos.archive import Archive, Dependencies
from kairos.config import Settings
from kairos.llm.client import Models
from kairos.owner import Route
from kairos.owner.outbox import State
from tests.archive.samples import picture
from tests.waiting import until

_keys = count(1)


class Desk:
    """An archive with what the rest of Kairos gives it, and an owner who sends it things."""

    def __init__(self, home, db, owner, run_workers):
        self.home, self.db, self.owner, self._run_workers = home, db, owner, run_workers
        self.core = ""
        self.wait_for_memory = lambda received_at, timeout: True
        self.opened = []
        self.pool = None

    def open(self, work=True, **sections):
        settings = Settings(timezone="Asia/Shanghai", **sections)
        models = Models(settings, self.db)
        dependencies = Dependencies(
            text_model=models.client("filing", lambda: self.core),
            vision_model=models.client("filing", lambda: self.core, "vision"),
            embedding=models.endpoint("embedding"),
            core=lambda: self.core,
            wait_for_memory=lambda *arguments: self.wait_for_memory(*arguments),
        )
        self.archive = Archive(self.home, settings, self.db, self.owner, dependencies)
        self.opened.append(self.archive)
        if work:
            self.work()
        return self.archive

    def work(self, reading=True):
        """Without `reading`, no OCR runs in the background: it would only slow the test."""
        self.archive.recover()
        self.pool = self._run_workers([w for w in self.archive.workers() if reading or w.name != "reading"])

    def seeing(self, model, **sections):
        self.open(work=False, vision=model.section("eyes"), **sections)
        self.work(reading=False)
        return self.archive

    def send(self, data=None, name="", route=Route.WECHAT, key=None, received_at=None):
        if isinstance(data, str):
            data, name = data.encode(), name or "笔记.txt"
        key = key or f"message-{next(_keys)}"
        data = picture() if data is None else data
        return self.archive.intake.take_file(
            data, name, key=key, route=route, received_at=received_at or time.time()
        )

    def filed(self, *arguments, **more):
        return self.when_filed(self.send(*arguments, **more).id)

    def when_filed(self, number):
        until(lambda: self.archive.get(number).filed_at, timeout=120)
        return self.archive.get(number)

    def messages(self):
        return self.owner.outbox.messages(State.WAITING)

    def said(self):
        return [message.text for message in self.messages()]

    def found(self, query, *scope):
        return [hit.item.id for hit in self.archive.search(query, *scope)]

    def files(self):
        return sorted(
            p.relative_to(self.home.archive).as_posix() for p in self.home.archive.rglob("*") if p.is_file()
        )

    def undo(self):
        return self.owner.journal.take_back(f"undo-{next(_keys)}").text


@pytest.fixture
def desk(home, db, owner, run_workers):
    desk = Desk(home, db, owner, run_workers)
    yield desk
    for archive in desk.opened:
        archive.close()
