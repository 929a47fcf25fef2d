"""The secrets that have a placeholder, the owner's own mark on an item, and the items still to be checked."""

from alembic import op
from sqlalchemy import Boolean, Column, Integer, Text, text, true

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "secrets",
        Column("value", Text, primary_key=True),
        Column("tag", Text, nullable=False, unique=True),
        Column("is_sought", Boolean, nullable=False),
        Column("version", Integer, nullable=False, index=True),
    )
    op.add_column("archive_items", Column("marked_secret", Boolean))
    # Checking every item's text would hold up the start, so a worker does that.
    op.add_column("archive_items", Column("unchecked", Boolean, nullable=False, server_default=true()))
    op.create_index("ix_archive_unchecked", "archive_items", ["id"], sqlite_where=text("unchecked = 1"))
