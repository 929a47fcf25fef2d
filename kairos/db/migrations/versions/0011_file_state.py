"""An item whose file is absent or has changed is marked as such, and no longer counts as deleted."""

from alembic import op
from sqlalchemy import Column, Float, Text, text

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("archive_items", Column("missing_at", Float))
    op.add_column("archive_items", Column("altered", Text))
    op.add_column("archive_items", Column("stamp", Text))
    # What the owner deleted lies in the trash or is on its way there. The rest had only gone missing.
    op.execute(
        "UPDATE archive_items SET missing_at = deleted_at, deleted_at = NULL"
        " WHERE deleted_at IS NOT NULL AND target IS NULL AND path NOT LIKE 'archive/.trash/%'"
    )
    op.drop_index("ix_archive_by_category")
    op.drop_index("ix_archive_by_time")
    filed = "filed_by IS NOT NULL AND deleted_at IS NULL AND missing_at IS NULL"
    when = ["received_at", "filed_by", "deleted_at", "missing_at"]
    for name, columns, condition in (
        ("by_category", ["category", *when], filed),
        ("by_time", when, filed),
        ("missing", ["id"], "missing_at IS NOT NULL"),
        ("altered", ["altered"], "altered IS NOT NULL"),
    ):
        op.create_index(f"ix_archive_{name}", "archive_items", columns, sqlite_where=text(condition))
