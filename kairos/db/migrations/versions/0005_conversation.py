"""The gateway's and the conversation's tables."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, Integer, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _gateway()
    _conversation()


def _gateway() -> None:
    op.create_table(
        "inbox",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("route", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("attachment", Text, nullable=False),
        Column("quoted_id", Text, nullable=False),
        Column("quoted_text", Text, nullable=False),
        Column("question", Integer),
        Column("item", Integer),
        Column("state", Text, nullable=False, index=True),
        Column("sent_at", Float, nullable=False),
        Column("received_at", Float, nullable=False),
    )
    op.create_table(
        "sends",
        Column("id", Integer, primary_key=True),
        Column("route", Text, nullable=False, index=True),
        Column("client_id", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("parts", JSON, nullable=False),
        Column("about", JSON, nullable=False),
        Column("question", Integer),
        Column("state", Text, nullable=False),
        Column("message_id", Text, index=True),
        Column("started_at", Float, nullable=False),
    )


def _conversation() -> None:
    op.create_table(
        "heard",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False, index=True),
        Column("text", Text, nullable=False),
        Column("route", Text, nullable=False),
        Column("at", Float, nullable=False),
    )
    op.create_table(
        "turns",
        Column("id", Integer, primary_key=True),
        Column("state", Text, nullable=False, index=True),
        Column("routes", JSON, nullable=False),
        Column("halt", Text),
        Column("question", Integer),
        Column("plan", JSON),
        Column("corrections", Integer, nullable=False),
        Column("reviews", Integer, nullable=False),
        Column("heard_at", Float, nullable=False),
        Column("ended_at", Float),
    )
    op.create_table(
        "messages",
        Column("id", Integer, primary_key=True),
        Column("turn", Integer, nullable=False, index=True),
        Column("source", Text, nullable=False),
        Column("content", Text, nullable=False),
        Column("shortened", Text),
        Column("details", JSON),
        Column("trust", Integer, nullable=False),
        Column("hidden", Boolean, nullable=False),
        Column("prompt", Integer),
        Column("created_at", Float, nullable=False),
    )
    op.create_table("prompts", Column("id", Integer, primary_key=True), Column("text", Text, nullable=False))
    op.create_table(
        "tool_calls",
        Column("id", Integer, primary_key=True),
        Column("turn", Integer, nullable=False, index=True),
        Column("step", Integer, nullable=False),
        Column("call_id", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("arguments", JSON),
        Column("state", Text, nullable=False),
        Column("question", Integer),
        Column("change", Text),
        Column("receipt", Text),
        Column("told", Boolean, nullable=False),
        Column("started_at", Float),
        Column("ended_at", Float),
    )
