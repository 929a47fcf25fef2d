"""What every part shares: small values, the outbox, questions, the undo journal, model calls, vectors."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("state", Column("key", Text, primary_key=True), Column("value", JSON))
    op.create_table(
        "outbox",
        Column("id", Integer, primary_key=True),
        Column("key", Text, unique=True),
        Column("route", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("file", Text),
        Column("about", JSON, nullable=False),
        Column("question", Integer),
        Column("state", Text, nullable=False, index=True),
        Column("position", Integer, nullable=False, server_default="0"),
        Column("pushed", Boolean, nullable=False),
        Column("created_at", Float, nullable=False),
    )
    op.create_table(
        "questions",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("action", JSON, nullable=False),
        Column("route", Text, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("feedback", Text, nullable=False),
        Column("answered_by", Text),
        Column("expires_at", Float, nullable=False),
    )
    op.create_table(
        "undo_journal",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("data", JSON, nullable=False),
        Column("undone_by", Text, index=True),
        Column("outcome", Text),
        Column("created_at", Float, nullable=False),
    )
    op.create_table(
        "model_calls",
        Column("id", Integer, primary_key=True),
        Column("role", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("started_at", Float, nullable=False, index=True),
        Column("seconds", Float, nullable=False),
        Column("prompt_tokens", Integer, nullable=False),
        Column("cached_tokens", Integer, nullable=False),
        Column("completion_tokens", Integer, nullable=False),
        Column("fault", Text),
    )
    op.create_table(
        "vectors",
        Column("collection", Text, primary_key=True),
        Column("id", Integer, primary_key=True),
        Column("model", Text, nullable=False),
        Column("vector", LargeBinary, nullable=False),
    )
