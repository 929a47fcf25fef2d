"""The archive: items, what was read in them, the messages that brought them, and the search index."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, Integer, Text, text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "archive_items",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("suffix", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("sha256", Text, nullable=False, index=True),
        Column("path", Text, nullable=False, index=True),
        Column("target", Text),
        Column("category", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("tags", JSON, nullable=False),
        Column("note", Text, nullable=False),
        Column("filed_by", Text),
        Column("owners_title", Boolean, nullable=False),
        Column("problem", Text, nullable=False),
        Column("remark", Text, nullable=False),
        Column("unread", Boolean, nullable=False),
        Column("core", Text, nullable=False),
        Column("second_look", Boolean, nullable=False),
        Column("route", Text),
        Column("received_at", Float, nullable=False),
        Column("filed_at", Float, index=True),
        Column("deleted_at", Float),
        Column("version", Integer, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    shelved = "filed_by IS NOT NULL AND deleted_at IS NULL"
    for name, columns, condition in (
        ("by_category", ["category", "received_at", "filed_by", "deleted_at"], shelved),
        ("by_time", ["received_at", "filed_by", "deleted_at"], shelved),
        ("corrected", ["version"], "filed_by = 'owner'"),
        ("links", ["name"], "kind = 'link'"),
        ("moving", ["id"], "target IS NOT NULL"),
        ("unread", ["id"], "unread = 1"),
        ("second_look", ["id"], "second_look = 1"),
        ("trash", ["deleted_at"], "deleted_at IS NOT NULL"),
    ):
        op.create_index(f"ix_archive_{name}", "archive_items", columns, sqlite_where=text(condition))
    op.create_table(
        "archive_readings",
        Column("id", Integer, primary_key=True),
        Column("codes", JSON, nullable=False),
        Column("signals", JSON, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table(
        "archive_arrivals",
        Column("key", Text, primary_key=True),
        Column("item", Integer, nullable=False, index=True),
        Column("repeated", Boolean, nullable=False),
        Column("awaiting", Text),
    )
    op.create_table(
        "archive_folded",
        Column("id", Integer, primary_key=True),
        Column("labels", Text, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.execute(
        "CREATE VIRTUAL TABLE archive_fts"
        " USING fts5(grams, content='', detail=none, columnsize=0, tokenize=ascii)"
    )
