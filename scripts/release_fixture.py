"""Writes `tests/releases/<version>/`: a home and a backup of this release.

Run `python -m scripts.release_fixture` once before a release, and never again for that version. It drives
the real commands and daemon between the loopback servers, with a scripted model.
"""

import json
import sqlite3
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

from kairos import __version__
from kairos.config import Home
from tests.assistant import Assistant, label
from tests.bills.samples import BUYER, TAX_ID, invoice_xml
from tests.daemon import Daemon, kairos
from tests.pictures import screenshot
from tests.servers.ilink import IlinkServer
from tests.servers.model import ModelServer, call
from tests.waiting import until

RELEASES = Path(__file__).parents[1] / "tests" / "releases"
PICTURES = (
    ("票据账单", "停车费发票", "电子发票\n停车费 35.00 元"),
    ("代码笔记", "字典解包", "row = dict(**other)"),
    ("出行", "去苏州的车票", "上海 到 苏州\n检票口 12A"),
)
SAID = "我对芒果过敏。我在做一个叫青禾的记账应用。以后改文件之前先读一遍。"
MINED = [
    {
        "kind": "insight",
        "text": "对芒果过敏",
        "quote": "我对芒果过敏",
        "confidence": 0.9,
        "reason": "自己说的",
    },
    {
        "kind": "background",
        "title": "青禾",
        "purpose": "主人的记账应用",
        "text": "青禾是主人在做的记账应用",
        "quote": "我在做一个叫青禾的记账应用",
    },
    {"kind": "lesson", "title": "改文件", "text": "改文件之前先读一遍", "quote": "以后改文件之前先读一遍"},
    {"kind": "episode", "text": "聊了过敏和青禾", "tags": ["青禾"]},
]


def main() -> None:
    folder = RELEASES / __version__
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, IlinkServer() as wechat, ModelServer() as model:
        home = Home(Path(scratch, "home").resolve()).create()
        assistant = Assistant(home, wechat, model)
        assistant.configure(memory={"quiet_seconds": 0.3}, embedding={"name": "sense"})
        with Daemon(home) as daemon:
            file_pictures(assistant)
            remember(assistant)
            plan_the_day(assistant)
            keep_a_memo_and_a_bill(assistant)
            change_things(assistant)
            question = leave_things_open(assistant)
            assert daemon.stop() == 0, daemon.output
        backup = Path(scratch, "backup.zip")
        run(home, "backup", backup)
        (folder / "backup.zip").write_bytes(backup.read_bytes())
        pack(home, folder / "home.zip")
        facts = {"made_at": time.time(), "question": question, "rows": row_counts(home)}
        (folder / "facts.json").write_text(json.dumps(facts, indent=2) + "\n", encoding="utf-8")
    print(f"{folder}: {sum(each.stat().st_size for each in folder.iterdir()) // 1024} KB")


def file_pictures(assistant: Assistant) -> None:
    for number, (category, title, text) in enumerate(PICTURES, 1):
        assistant.roles["filing"] = label(category, title)
        assistant.wechat.send_image(screenshot(text, width=400))
        assistant.hears(f"#{number}【{category}】")


def remember(assistant: Assistant) -> None:
    assert "✓" in assistant.ask("/remember 叫我小林")
    assistant.roles["extraction"] = lambda request: {"items": MINED if SAID in request.last else []}
    assistant.script("明白。")
    assistant.ask(SAID)
    until(lambda: list(assistant.home.memory.glob("episodes/*.jsonl")))


def plan_the_day(assistant: Assistant) -> None:
    for line in ("/remind 3天后 交水费", "/remind 每周日晚上8点 浇花", "/todo 买猫粮"):
        assert "✓" in assistant.ask(line)


def keep_a_memo_and_a_bill(assistant: Assistant) -> None:
    assert "#4" in assistant.ask("/save 门禁密码 8842#")
    assistant.roles["filing"] = label("票据账单", "聚餐发票")
    assistant.wechat.send_file(invoice_xml(), "发票.xml")
    assistant.hears("#5【票据账单】")
    for line in (f"/company {BUYER} {TAX_ID}", "/bill 5 金额 100", "/reimbursed 5"):
        assert "✓" in assistant.ask(line)


def change_things(assistant: Assistant) -> None:
    """Each leaves an entry to undo."""
    (assistant.home.workspace / "清单.txt").write_bytes("牛奶\n".encode())
    assistant.script(call("write_file", path="清单.txt", content="牛奶\n鸡蛋\n"), "加好了。")
    assistant.ask("清单里加上鸡蛋")
    assistant.wechat.say("好")
    assistant.hears("加好了")
    run(assistant.home, "delete", 3)
    run(assistant.home, "move", 1, "报销")


def leave_things_open(assistant: Assistant) -> int:
    assistant.script(call("write_file", path="草稿.txt", content="你好\n"))
    (assistant.home.workspace / "草稿.txt").touch()
    question = int(assistant.ask("写一份草稿").rpartition("/no ")[2].rstrip("）"))
    assistant.wechat.cap = 0
    assistant.wechat.say("/todo")
    until(lambda: scalar(assistant.home, "SELECT count(*) FROM outbox WHERE state = 'held'"))
    return question


def run(home: Home, *arguments: object) -> None:
    ran = kairos(home, *arguments)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def scalar(home: Home, query: str) -> int:
    with closing(sqlite3.connect(home.database)) as connection:
        return connection.execute(query).fetchone()[0]


def row_counts(home: Home) -> dict[str, int]:
    tables = ("archive_items", "memory_changes", "reminders", "todos", "messages", "undo_journal")
    return {table: scalar(home, f"SELECT count(*) FROM {table}") for table in tables}


def pack(home: Home, path: Path) -> None:
    """The folder as it lies, which no backup code has touched. Its keys are the loopback servers'."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for each in sorted(home.root.rglob("*")):
            if each.is_file() and not any(map(each.is_relative_to, (home.logs, home.models))):
                assert str(home.root).encode() not in each.read_bytes(), f"{each} names this machine's path"
                file.write(each, each.relative_to(home.root))


if __name__ == "__main__":
    main()
