"""Plain words for three names."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.execute("UPDATE turns SET state = 'set_aside' WHERE state = 'shelved'")
    op.execute("UPDATE model_calls SET role = 'scheduled_task' WHERE role = 'errand'")
    op.drop_index("ix_memory_passages_mining")
    op.execute("ALTER TABLE memory_passages RENAME COLUMN mining TO extraction")
    op.create_index("ix_memory_passages_extraction", "memory_passages", ["extraction"])
