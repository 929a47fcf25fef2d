"""Each web search, with the addresses that it returned."""

from alembic import op
from sqlalchemy import JSON, Column, Float, Integer

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "web_searches",
        Column("id", Integer, primary_key=True),
        Column("at", Float, nullable=False, index=True),
        Column("addresses", JSON, nullable=False),
    )
