"""The vector of each picture, for sight."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, Text

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "archive_looks",
        Column("serial", Integer, primary_key=True),
        Column("item", Integer, nullable=False, unique=True),
        Column("sha256", Text, nullable=False),
        Column("vector", LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
