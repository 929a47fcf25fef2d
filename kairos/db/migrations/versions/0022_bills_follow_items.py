"""What was read of a bill goes when its item is erased."""

from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.execute("DELETE FROM bills WHERE item NOT IN (SELECT id FROM archive_items)")
    with op.batch_alter_table("bills") as bills:
        bills.create_foreign_key("fk_bills_item", "archive_items", ["item"], ["id"], ondelete="CASCADE")
