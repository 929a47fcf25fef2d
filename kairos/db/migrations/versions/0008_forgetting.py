"""A forgetting lists what it hides. Those of 0.1.0 go on hiding all that they hid until now."""

from alembic import op
from sqlalchemy import JSON, Column, Integer

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("memory_changes", Column("hidden", JSON))
    op.add_column("memory_changes", Column("kept", JSON))
    op.add_column("memory_changes", Column("loose_until", Integer, nullable=False, server_default="0"))
    op.execute(
        "UPDATE memory_changes SET loose_until = (SELECT coalesce(max(id), 0) FROM memory_passages)"
        " WHERE forgotten IS NOT NULL"
    )
