"""Marks the items whose reading failed for a cause that may pass, so that they are read again."""

from alembic import op
from sqlalchemy import Boolean, Column, false, text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("archive_items", Column("read_failed", Boolean, nullable=False, server_default=false()))
    op.create_index("ix_archive_read_failed", "archive_items", ["id"], sqlite_where=text("read_failed = 1"))
    # Release 0.1.0 kept the cause only as words.
    op.execute(
        "UPDATE archive_items SET read_failed = 1"
        " WHERE kind != 'link' AND problem LIKE '只存了原件%' AND (problem LIKE '%两次中途退出%'"
        " OR problem LIKE '%logs/kairos.log%' OR problem LIKE '%不在存档文件夹里%')"
    )
