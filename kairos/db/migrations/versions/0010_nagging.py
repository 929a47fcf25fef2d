"""A reminder can come again and again until it is answered."""

from alembic import op
from sqlalchemy import Column, Integer

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("reminders", Column("nag_every", Integer))
