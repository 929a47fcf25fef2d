from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
import time_machine

from kairos.agenda import Agenda, Dependencies, actions
from kairos.config import Settings
from kairos.llm.client import Models
from kairos.owner import Owner
from kairos.owner.outbox import State
from tests.calling import Actions


class Desk:
    """An agenda on a server in UTC, whose clock the test sets. It starts on a Wednesday at noon."""

    def __init__(self, db, clock):
        self.db, self.clock = db, clock
        self.core = ""
        self.filed = []
        self.unsorted = 0
        self.start()
        self.go("2027-01-06 12:00")

    def start(self, zone="Asia/Shanghai", model=None, **given):
        self.zone = ZoneInfo(zone)
        settings = Settings(timezone=zone, model=model.section() if model else {})
        models = Models(settings, self.db)
        dependencies = {
            "brief_model": models.client("brief", lambda: self.core),
            "todo_model": models.client("todos", lambda: self.core),
            "run_task": None,
            "archive": SimpleNamespace(
                filed_between=lambda start, end: self.filed,
                categories=lambda: {"待整理": self.unsorted},
                originals=SimpleNamespace(kept=list),
            ),
            "weather": SimpleNamespace(own_city=str),
            "may_be_held": False,
        }
        self.owner = Owner(self.db)
        self.agenda = Agenda(settings, self.db, self.owner, Dependencies(**dependencies | given))
        self.agenda.recover()
        self.tools = Actions(self.db, self.owner, [actions], self.agenda)

    def go(self, when):
        self.clock.move_to(datetime.fromisoformat(when).replace(tzinfo=self.zone).timestamp())

    def type(self, text):
        return self.tools.type(text)

    @property
    def transcript(self):
        """What the conversation is told of, other than the receipts."""
        with self.db.read() as connection:
            notes = connection.exec_driver_sql(
                "SELECT text, kind = 'foreign' FROM heard WHERE text NOT LIKE '✓%'"
            )
            return list(map(tuple, notes))

    def work(self):
        for worker in self.agenda.workers():
            while worker.step() == 0:
                pass

    def sent(self):
        """The messages queued since the last call."""
        messages = self.owner.outbox.messages(State.WAITING)
        if messages:
            self.owner.outbox.mark([each.id for each in messages], State.CONFIRMED)
        return [each.text for each in messages]

    def at(self, when):
        self.go(when)
        self.work()
        return self.sent()

    def undo(self):
        return self.owner.journal.take_back(f"undo {self.owner.journal.latest()}").text


@pytest.fixture
def desk(db):
    with time_machine.travel(datetime(2027, 1, 6, tzinfo=ZoneInfo("UTC")), tick=False) as clock:
        yield Desk(db, clock)
