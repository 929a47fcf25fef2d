from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from kairos.agenda import Agenda, Dependencies
from kairos.config import Settings
from kairos.gateway.commands import agenda as agenda_commands
from kairos.gateway.commands.registry import Commands, Request, parse
from kairos.llm.client import Models
from kairos.owner import Owner
from kairos.owner.outbox import State
from kairos.tools import agenda as agenda_tools
from kairos.tools.registry import Toolbox
from kairos.tools.services import Services
from tests.calling import typed


class Desk:
    """An agenda on a server in UTC, whose clock the test sets. It starts on a Wednesday at noon."""

    def __init__(self, db, clock):
        self.db, self.clock = db, clock
        self.core = ""
        self.transcript, self.filed = [], []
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
            "on_fire": lambda *line: self.transcript.append(line),
            "filed_between": lambda start, end: self.filed,
            "unsorted": lambda: self.unsorted,
            "has_second_route": False,
            "reply_window": False,
        }
        self.owner = Owner(self.db)
        self.agenda = Agenda(settings, self.db, self.owner, Dependencies(**dependencies | given))
        self.agenda.recover()
        self.tools = Toolbox(Services(self.agenda), [agenda_tools])

    def go(self, when):
        self.clock.move_to(datetime.fromisoformat(when).replace(tzinfo=self.zone).timestamp())

    def type(self, text):
        name, rest = parse(text)
        with self.db.write():
            return typed(Commands(Services(self.agenda), [agenda_commands]), name, Request(rest, text))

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
