"""SQLite: the engine, its migrations, and text folded for searching."""

from kairos.db.engine import Database, metadata

__all__ = ["Database", "metadata"]
