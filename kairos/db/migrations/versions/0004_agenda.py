"""Reminders and todos."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, Integer, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "reminders",
        Column("id", Integer, primary_key=True),
        Column("key", Text, unique=True),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("foreign", Boolean, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("repeat", JSON),
        Column("due_at", Float),
        Column("again_at", Float),
        Column("firings", Integer, nullable=False),
        Column("fired_at", Float),
        Column("fired_for", Float),
        Column("unanswered", Boolean, nullable=False),
        Column("heading", Text),
        Column("run_at", Float),
    )
    op.create_table(
        "todos",
        Column("id", Integer, primary_key=True),
        Column("text", Text, nullable=False),
        Column("foreign", Boolean, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("due_at", Float),
        Column("timed", Boolean, nullable=False),
        Column("rank", Integer),
    )
