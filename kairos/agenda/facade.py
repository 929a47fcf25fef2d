"""The agenda as the rest of Kairos sees it."""

from kairos.agenda.brief import Brief
from kairos.agenda.dependencies import Dependencies
from kairos.agenda.events import Events
from kairos.agenda.firing import Firing
from kairos.agenda.ordering import Ordering
from kairos.agenda.reminders import Reminders
from kairos.agenda.rows import Rows
from kairos.agenda.todos import Todos
from kairos.agenda.wording import Wording
from kairos.config import Settings
from kairos.db import Database
from kairos.owner import Owner
from kairos.workers import Worker


class Agenda:
    def __init__(self, settings: Settings, db: Database, owner: Owner, dependencies: Dependencies) -> None:
        rows = Rows(db, owner.journal)
        self.wording = Wording(settings.zone)
        self.reminders = Reminders(rows, self.wording, dependencies)
        self.todos = Todos(rows, self.wording)
        self.events = Events(rows, self.reminders, owner, self.wording, dependencies.archive)
        self.brief = Brief(self.reminders, self.todos, self.events, self.wording, dependencies)
        self._firing = Firing(rows, owner, self.wording, self.brief, dependencies)
        self._workers = [
            Worker("reminders", self._firing.fire_due),
            Worker("tasks", self._firing.work, threads=2),
        ]
        if dependencies.todo_model:
            self._workers.append(Worker("todos", Ordering(rows, self.wording, dependencies.todo_model).step))

    def recover(self) -> None:
        self._firing.follow_zone()

    def workers(self) -> list[Worker]:
        return self._workers
