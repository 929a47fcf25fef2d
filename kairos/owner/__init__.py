"""How any part reaches the owner: receipts, the outbox, questions and the undo journal."""

from kairos.db import Database
from kairos.owner.journal import Journal
from kairos.owner.log import Log
from kairos.owner.outbox import Kind, Outbox, Route
from kairos.owner.questions import Question, Questions
from kairos.owner.receipts import Receipt

__all__ = ["Journal", "Kind", "Outbox", "Owner", "Question", "Questions", "Receipt", "Route"]


class Owner:
    def __init__(self, db: Database) -> None:
        self.outbox = Outbox(db)
        self.questions = Questions(db, self.outbox)
        self.log = Log(db)
        self.journal = Journal(db)
