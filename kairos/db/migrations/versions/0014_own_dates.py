"""An item has a date of its own, beside its arrival, and may be marked as holding a secret."""

from alembic import op
from sqlalchemy import Boolean, Column, Float, false, text

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("archive_items", Column("dated_at", Float, nullable=False, server_default="0"))
    op.add_column("archive_items", Column("undated", Boolean, nullable=False, server_default=false()))
    op.add_column("archive_items", Column("secret", Boolean, nullable=False, server_default=false()))
    # Reading every picture's EXIF would hold up the start, so a worker does that.
    op.execute("UPDATE archive_items SET dated_at = received_at, undated = (kind != 'link')")
    filed = "filed_by IS NOT NULL AND deleted_at IS NULL AND missing_at IS NULL"
    dated = ["dated_at", "filed_by", "deleted_at", "missing_at"]
    for name, columns, condition in (
        ("by_category_date", ["category", *dated], filed),
        ("by_date", dated, filed),
        ("undated", ["id"], "undated = 1"),
        ("memos", ["id"], "kind = 'memo'"),
    ):
        op.create_index(f"ix_archive_{name}", "archive_items", columns, sqlite_where=text(condition))
