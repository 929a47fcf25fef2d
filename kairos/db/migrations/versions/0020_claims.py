"""A file may hold several bills, which are found by amount and number. Each is read again for its state."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Integer, Text, false

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.rename_table("bills", "bills_before")
    op.create_table(
        "bills",
        Column("item", Integer, primary_key=True),
        Column("part", Integer, primary_key=True),
        Column("reading", JSON),
        Column("digest", Text, nullable=False, server_default=""),
        Column("corrections", JSON, nullable=False, server_default="{}"),
        Column("is_new", Boolean, nullable=False, server_default=false(), index=True),
        Column("is_told", Boolean, nullable=False, server_default=false()),
        Column("number", Text, index=True),
        Column("amount", Text),
        Column("day", Text),
    )
    op.create_index("ix_bills_amount", "bills", ["amount", "day"])
    # Where a model's amount replaced OCR's, reading it again would lose it.
    op.execute(
        """INSERT INTO bills SELECT item, 0, reading,
            CASE json_extract(reading, '$.doubt')
                WHEN '模型和文字识别读出的金额不一样' THEN digest ELSE '' END,
            corrections, is_new, is_told, json_extract(reading, '$.number'),
            coalesce(json_extract(corrections, '$.amount'), json_extract(reading, '$.amount')),
            coalesce(json_extract(corrections, '$.day'), json_extract(reading, '$.day'), '')
        FROM bills_before"""
    )
    op.drop_table("bills_before")
    op.execute("DELETE FROM state WHERE key = 'bills.marker'")
