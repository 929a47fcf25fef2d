"""The memory's tables: changes to its files, and the passages that it mines and searches."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "memory_changes",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("source", Text, nullable=False),
        Column("words", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("edits", JSON, nullable=False),
        Column("forgotten", JSON, index=True),
        Column("state", Text, nullable=False, index=True),
        Column("undo", Integer),
        Column("at", Float, nullable=False),
    )
    op.create_table(
        "memory_passages",
        Column("id", Integer, primary_key=True),
        Column("speaker", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("at", Float, nullable=False, index=True),
        Column("turn", Integer),
        Column("file", Text),
        Column("is_foreign", Boolean, nullable=False),
        Column("withheld", Boolean, nullable=False),
        Column("mining", Text, nullable=False, index=True),
    )
    op.execute("CREATE VIRTUAL TABLE memory_fts USING fts5(terms, content='', tokenize='porter unicode61')")
