"""What was read of each bill, and the owner's corrections."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Integer, Text, false

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "bills",
        Column("item", Integer, primary_key=True),
        Column("reading", JSON),
        Column("digest", Text, nullable=False, server_default=""),
        Column("corrections", JSON, nullable=False, server_default="{}"),
        Column("is_new", Boolean, nullable=False, server_default=false()),
        Column("is_told", Boolean, nullable=False, server_default=false()),
    )
