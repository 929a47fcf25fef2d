"""A failed model call keeps the words that the owner was told, since its fault alone names no proxy."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("model_calls", Column("explanation", Text))
