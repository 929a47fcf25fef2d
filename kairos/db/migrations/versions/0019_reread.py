"""Marks the items that can now be read better, to be read again: workbooks, and what was past a limit."""

from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.execute(
        "UPDATE archive_items SET outdated = 1"
        " WHERE kind IN ('office', 'pdf', 'ofd', 'html', 'mail') AND problem != ''"
        " OR kind = 'office' AND suffix IN ('.xls', '.xlsx', '.xlsm', '.xlsb', '.xlt', '.xltx', '.et')"
    )
