"""The secrets that have a placeholder."""

from sqlalchemy import Boolean, Column, Integer, Table, Text

from kairos.db import metadata

known = Table(
    "secrets",
    metadata,
    Column("value", Text, primary_key=True),
    Column("tag", Text, nullable=False, unique=True),
    Column("is_sought", Boolean, nullable=False),
    Column("version", Integer, nullable=False, index=True),
)
