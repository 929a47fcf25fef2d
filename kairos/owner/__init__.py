"""How any part reaches the owner: the outbox, questions and the undo journal."""

from kairos.db import Database
from kairos.owner.journal import Journal
from kairos.owner.outbox import Kind, Outbox, Route
from kairos.owner.questions import Question, Questions

__all__ = ["Journal", "Kind", "Outbox", "Owner", "Question", "Questions", "Route"]


class Owner:
    def __init__(self, db: Database) -> None:
        self.outbox = Outbox(db)
        self.questions = Questions(db, self.outbox)
        self.journal = Journal(db)
