"""What was read of a bill goes when its item is erased. XML invoices are read again, for their totals."""

from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.execute("UPDATE archive_items SET outdated = 1 WHERE kind = 'invoice_xml'")
    op.execute("DELETE FROM bills WHERE item NOT IN (SELECT id FROM archive_items)")
    with op.batch_alter_table("bills") as bills:
        bills.create_foreign_key("fk_bills_item", "archive_items", ["item"], ["id"], ondelete="CASCADE")
