"""The agenda as the rest of Kairos sees it."""

from kairos.agenda.surroundings import Surroundings
from kairos.config import Settings
from kairos.db import Database
from kairos.owner import Owner, Route
from kairos.workers import Worker


class Agenda:
    def __init__(self, settings: Settings, db: Database, owner: Owner, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def offer_reminder(self, what: str, iso: str, route: Route) -> tuple[str, int] | None:
        return None

    def recover(self) -> None:
        pass

    def workers(self) -> list[Worker]:
        return []
