"""Gives a reading its pages, and marks the items that can now be read better, to be read again."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, false, text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("archive_readings", Column("pages", JSON, nullable=False, server_default="[]"))
    op.add_column("archive_items", Column("outdated", Boolean, nullable=False, server_default=false()))
    op.create_index("ix_archive_outdated", "archive_items", ["id"], sqlite_where=text("outdated = 1"))
    op.execute(
        "UPDATE archive_items SET outdated = 1 WHERE kind IN ('other', 'pdf') OR suffix = '.tiff'"
        " OR kind = 'text' AND (problem != '' OR suffix NOT IN ('.txt', '.md', '.csv', '.log'))"
    )
