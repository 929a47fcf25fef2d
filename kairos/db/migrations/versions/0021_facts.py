"""The facts and the events that were read in each item."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, Text

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "facts",
        Column("item", Integer, ForeignKey("archive_items.id", ondelete="CASCADE"), primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("found", JSON, nullable=False),
    )
    op.create_index("ix_facts_by_kind", "facts", ["kind", "item"])
    op.create_table(
        "events",
        Column("id", Integer, primary_key=True),
        Column(
            "item", Integer, ForeignKey("archive_items.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        *(Column(name, Text, nullable=False) for name in ("kind", "what", "verb", "detail", "state")),
        Column("at", Float),
        Column("timed", Boolean, nullable=False),
        Column("lead", Integer, nullable=False),
        Column("until", Float, nullable=False, index=True),
        Column("first", Integer),
        sqlite_autoincrement=True,
    )
    # Nothing can act on such an offer now. Its item is read again, and its event then shows in the agenda.
    op.execute("UPDATE questions SET state = 'expired' WHERE kind = 'reminder' AND state = 'open'")
