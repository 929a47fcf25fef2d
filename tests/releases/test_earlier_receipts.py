"""0.1.0 stored receipts as text. The migration turns them into data."""

from importlib import import_module

import pytest

receipt_of = import_module("kairos.db.migrations.versions.0006_receipts").receipt_of


@pytest.mark.parametrize(
    ("text", "change", "items", "category", "outcome"),
    [
        ("✓ 已移动 #1 #2 →【报销】", "move", [1, 2], "报销", "done"),
        ("已存档 #9【代码笔记】《见 #3》", "archive", [9], "代码笔记", "done"),
        ("✓ 提醒 #4：周五 10:00 交 #5 号楼水费", "reminder", [4], "", "done"),
        ("✓ 已记住：叫我小林", "remember", [], "", "done"),
        ("⚠ 这一步被打断，结果未知", "", [], "", "unknown"),
    ],
)
def test_a_stored_receipt_keeps_its_meaning(text, change, items, category, outcome):
    found = receipt_of(text)
    assert [found[name] for name in ("change", "items", "category", "outcome")] == [
        change,
        items,
        category,
        outcome,
    ]
    assert text.endswith(found["words"] + found["detail"])
