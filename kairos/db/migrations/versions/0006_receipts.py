"""Receipts become data. The only code that reads meaning out of the text that 0.1.0 stored is here."""

import json
import re
from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Connection, Integer, Text

revision = "0006"
down_revision = "0005"

_CHANGES = {
    "archive": "已存档",
    "undo": "已撤销",
    "reminder": "(?:已..?)?(?:提醒|定时任务|简报) #",
    "todo": "(?:已..?)?待办 #",
    "remember": "已记住|已合并记忆",
    "forget": "已忘掉",
    "move": "已移动|已把|【",
    "label": "已修改 #|已给",
    "delete": "已删除|已恢复",
    "send": "已发送",
}
_FAILED_OUTPUT = re.compile(r"（(?:退出码 -?\d+|被主人叫停|超过 \d+ 秒，已终止)）\Z")


def upgrade() -> None:
    connection = op.get_bind()
    _conversation(connection)
    _journal(connection)
    _memory(connection)
    _messages(connection)


def receipt_of(text: str, change: str | None = None) -> dict[str, Any]:
    """The fields of a receipt, from its text."""
    words = text.removeprefix("✓ ").removeprefix("⚠ ")
    guessed = next((name for name, start in _CHANGES.items() if re.match(start, words)), "")
    headline = re.split("[：《\n]", words)[0]
    return {
        "change": change or guessed,
        "words": headline,
        "items": [int(each) for each in re.findall(r"#(\d{1,15})", headline)],
        "detail": words[len(headline) :],
        "outcome": ("failed" if change else "unknown") if text.startswith("⚠ ") else "done",
        "category": "".join(re.findall("【([^】]+)】", headline)[-1:]),
        "foreign": words != headline,
        "marked": words != text,
    }


def _conversation(connection: Connection) -> None:
    run = connection.exec_driver_sql
    receipts = op.create_table(
        "receipts",
        Column("id", Integer, primary_key=True),
        Column("turn", Integer, index=True),
        Column("receipt", JSON, nullable=False),
        Column("told", Boolean, nullable=False),
    )
    of_calls = run("SELECT ended_at, receipt, change, turn, told FROM tool_calls WHERE receipt > ''").all()
    notes = run(
        "SELECT created_at, substr(content, 2, length(content) - 2) FROM messages WHERE source = 'note'"
        " UNION ALL SELECT at, text FROM heard WHERE kind = 'note'"
    )
    noted = [(at, text, None, None, True) for at, text in notes if text.startswith(("✓", "已存档"))]
    rows = [
        {"turn": turn, "receipt": receipt_of(text, change), "told": bool(told)}
        for _, text, change, turn, told in sorted(
            [*map(tuple, of_calls), *noted], key=lambda row: row[0] or 0
        )
    ]
    op.bulk_insert(receipts, rows)
    run("UPDATE tool_calls SET state = 'failed' WHERE state = 'done' AND receipt LIKE '⚠%'")
    results = run("SELECT turn, details, content FROM messages WHERE source = 'tool' AND content LIKE '%）'")
    for turn, details, content in results.all():
        if _FAILED_OUTPUT.search(content):
            this_call = (
                "name = 'run_shell' AND state = 'done' AND receipt IS NULL AND turn = ? AND call_id = ?"
            )
            run(
                f"UPDATE tool_calls SET state = 'failed' WHERE {this_call}",
                (turn, json.loads(details)["call_id"]),
            )
    with op.batch_alter_table("tool_calls") as table:
        table.drop_column("receipt")
        table.drop_column("told")
    op.add_column("turns", Column("warned", Boolean, nullable=False, server_default="0"))


def _journal(connection: Connection) -> None:
    op.add_column("undo_journal", Column("items", JSON))
    op.add_column("undo_journal", Column("request", Text))
    op.add_column("undo_journal", Column("cause", Text))
    op.create_index("ix_undo_journal_request", "undo_journal", ["request"])
    connection.exec_driver_sql(
        "UPDATE undo_journal SET"
        " cause = CASE WHEN outcome NOT LIKE '✓%' THEN substr(outcome, length(summary) + 8) END,"
        " outcome = CASE WHEN outcome LIKE '✓%' THEN 'done' ELSE 'refused' END"
        " WHERE outcome IS NOT NULL"
    )


def _memory(connection: Connection) -> None:
    op.add_column("memory_changes", Column("verb", Text, nullable=False, server_default=""))
    connection.exec_driver_sql(
        "UPDATE memory_changes SET verb = substr(summary, 1, instr(summary, '：') - 1),"
        " summary = substr(summary, instr(summary, '：') + 1)"
    )


def _messages(connection: Connection) -> None:
    run = connection.exec_driver_sql
    run("""UPDATE sends SET parts = replace(parts, '"letter"', '"message"')""")
    run(
        "UPDATE outbox SET key = 'unconfirmed:' || id"
        " WHERE key IS NULL AND kind = 'aside' AND text LIKE '有消息微信没有确认送达%'"
    )
    for table in ("sends", "outbox"):
        for number, text in run(
            f"SELECT id, text FROM {table} WHERE about = '[]' AND text LIKE '%#%【%'"
        ).all():
            about = list(dict.fromkeys(map(int, re.findall(r"#(\d{1,15})【", text))))
            run(f"UPDATE {table} SET about = ? WHERE id = ?", (json.dumps(about), number))
