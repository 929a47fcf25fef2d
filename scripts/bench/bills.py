"""Bills read with no model, through `kairos add` and `kairos bills --json`, against a `labels.jsonl`.

Each label has `file`, `kind` (`none` for a near-miss), `amount`, `date`, `seller` and `number`.
With no folder, it measures what one more bill and a total cost among 300 bills and among 3,000.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from statistics import median

from kairos.app import App
from kairos.bills.fields import BillKind, Fields
from kairos.bills.ledger import Ledger
from kairos.bills.query import Query
from kairos.config import Home
from scripts.bench._progress import track

AT_ONCE = 10
DOCUMENTS = (".pdf", ".ofd", ".xml")
SELLERS = ("青禾餐饮", "街角花店", "远山酒店", "松果数码", "木棉家居")
SIZES = (300, 3000)
FIELDS = ("kind", "amount", "date", "seller", "number")


def run(data: Path | None) -> dict:
    if not data:
        return {
            f"{count}, {spread}": _growth(count, spread) for spread in ("varied", "equal") for count in SIZES
        }
    lines = (data / "labels.jsonl").read_text(encoding="utf-8-sig").splitlines()
    labels = [json.loads(line) for line in lines if line.strip()]
    with tempfile.TemporaryDirectory() as home:
        files, added = [str(data / each["file"]) for each in labels], []
        for start in track(range(0, len(files), AT_ONCE), f"adding files, {AT_ONCE} at a time"):
            added += _kairos(home, "add", "--json", *files[start : start + AT_ONCE])
        listed = {each["id"]: each | {"amount": each["printed"]} for each in _kairos(home, "bills", "--json")}
    by_source = {each["source"]: listed.get(each["id"], {}) for each in added}
    pairs = [(label, by_source.get(str(data / label["file"]), {})) for label in labels]
    for label, read in pairs:
        if wrong := [name for name in FIELDS if not _is_right(label, read, name)]:
            print(label["file"], "; ".join(f"{name} {read.get(name)}, not {label[name]}" for name in wrong))
    figures = _figures(pairs)
    for name, (count, of) in figures.items():
        print(f"{name:<52}{count:>3} of {of}")
    return figures


def _figures(pairs: list[tuple[dict, dict]]) -> dict[str, tuple[int, int]]:
    bills = [(label, read) for label, read in pairs if label["kind"] != "none"]
    documents = [pair for pair in bills if pair[0]["file"].lower().endswith(DOCUMENTS)]
    pictures = [pair for pair in bills if pair not in documents]
    near_misses = [read for label, read in pairs if label["kind"] == "none"]
    checked = [(label, read) for label, read in pairs if read.get("checked")]
    wrong = [read for label, read in pairs if read.get("amount") and read["amount"] != label["amount"]]

    def right(among: list[tuple[dict, dict]], *names: str) -> tuple[int, int]:
        return sum(all(_is_right(*pair, name) for name in names) for pair in among), len(among)

    return {
        "documents: amount, date and number right": right(documents, "amount", "date", "number"),
        **{f"pictures: {name} right": right(pictures, name) for name in FIELDS},
        "checked amounts that are wrong": (len(checked) - right(checked, "amount")[0], len(checked)),
        "wrong amounts with no mark": (sum(not read.get("doubtful") for read in wrong), len(wrong)),
        "right amounts with a mark": (
            sum(read.get("doubtful", 0) for _, read in bills) - sum(r["doubtful"] for r in wrong),
            len(bills) - len(wrong),
        ),
        "near-misses given an amount": (
            sum(bool(read.get("amount")) for read in near_misses),
            len(near_misses),
        ),
        "bills counted under another": (sum(bool(read.get("duplicate_of")) for _, read in bills), len(bills)),
    }


def _growth(count: int, spread: str) -> dict[str, float]:
    """Invoices and payments in turn over a year. The times are this process's own, in milliseconds."""
    with tempfile.TemporaryDirectory() as folder, closing(App(Home(Path(folder)).create())) as app:
        ledger, costs = Ledger(app.db, app.archive.originals, app.settings.zone, lambda number: None), []
        for at in track(range(count + 30), f"{count} {spread} bills"):
            fields = Fields(
                (BillKind.INVOICE, BillKind.PAYMENT)[at % 2],
                Decimal(2500 + at * (spread == "varied")) / 100,
                day=date(2025, 1, 1) + timedelta(at * 7 % 365),
                seller=SELLERS[at % 5],
            )
            item = app.archive.intake.take_file(
                b"%d" % at, "a.txt", key=str(at), route=None, received_at=time.time()
            )
            started = time.process_time()
            ledger.store(item.id, [fields], "read")
            if at >= count:
                app.bills.describe(replace(item, unread=False))
                costs.append(time.process_time() - started)
        started = time.process_time()
        app.bills.claims.select(Query())
        figures = {
            "receipt": round(1000 * median(costs), 1),
            "total": round(1000 * (time.process_time() - started)),
        }
    print(f"{count:>5} {spread:<7} {figures}")
    return figures


def _is_right(label: dict, read: dict, name: str) -> bool:
    return read.get(name, "none" if name == "kind" else None) == label[name]


def _kairos(home: str, *arguments: str) -> list[dict]:
    command = [sys.executable, "-m", "kairos", "--home", home, *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    return [json.loads(line) for line in done.stdout.splitlines()]
