"""One format for undoing stored fields, what code understood of a message, and plain names."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Column, column, select, table, update

revision = "0017"
down_revision = "0016"

journal = table("undo_journal", column("id"), column("kind"), column("data", JSON))


def upgrade() -> None:
    op.execute("UPDATE turns SET state = 'set_aside' WHERE state = 'shelved'")
    op.execute("UPDATE model_calls SET role = 'scheduled_task' WHERE role = 'errand'")
    op.drop_index("ix_memory_passages_mining")
    op.execute("ALTER TABLE memory_passages RENAME COLUMN mining TO extraction")
    op.create_index("ix_memory_passages_extraction", "memory_passages", ["extraction"])
    for name in ("heard", "messages"):
        op.add_column(name, Column("understood", JSON))
    connection = op.get_bind()
    for row in connection.execute(select(journal)).all():
        if data := _as_fields(row.kind, row.data):
            connection.execute(update(journal).where(journal.c.id == row.id).values(kind="fields", data=data))


def _as_fields(kind: str, data: Any) -> dict[str, Any] | None:
    """These entries did not keep the new values, so they check only what they checked before."""
    after = {}
    if kind == "archive.change":
        before = {f"item:{number}": old for number, old in data["items"].items()}
        before |= {} if data["renamed"] is None else {"value:archive.renamed": {"value": data["renamed"]}}
    elif kind == "archive.memo":
        thing = f"memo:{data['id']}"
        before = {thing: {"text": data["before"]} if "before" in data else {"is_kept": False}}
        after = {thing: {"digest": data["after"]}} if "before" in data else {}
    elif kind == "agenda":
        before = {(thing := f"{data['table']}:{data['id']}"): data["values"]}
        after = {} if data["firings"] is None else {thing: {"firings": data["firings"]}}
    elif kind == "bills.change":
        before = {
            f"bill:{number}": {f"said_{name}": old.get(name) or None for name in data["names"]}
            for number, old in data["before"].items()
        }
    elif kind == "bills.company":
        before = {"value:bills.company": {"value": data}}
    else:
        return None
    return {"before": before, "after": after}
