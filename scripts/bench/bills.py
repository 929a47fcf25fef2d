"""Bills read with no model, through `kairos add` and `kairos bills --json`, against a `labels.jsonl`.

Each label has `file`, `kind` (`none` for a near-miss), `amount`, `date`, `seller` and `number`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.bench._progress import track

AT_ONCE = 10
DOCUMENTS = (".pdf", ".ofd", ".xml")
FIELDS = ("kind", "amount", "date", "seller", "number")


def run(data: Path | None) -> dict:
    if not data:
        sys.exit("usage: python -m scripts.bench bills DATA_FOLDER")
    lines = (data / "labels.jsonl").read_text(encoding="utf-8-sig").splitlines()
    labels = [json.loads(line) for line in lines if line.strip()]
    with tempfile.TemporaryDirectory() as home:
        files, added = [str(data / each["file"]) for each in labels], []
        for start in track(range(0, len(files), AT_ONCE), f"adding files, {AT_ONCE} at a time"):
            added += _kairos(home, "add", "--json", *files[start : start + AT_ONCE])
        listed = {each["id"]: each for each in _kairos(home, "bills", "--json")}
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

    def right(among: list[tuple[dict, dict]], *names: str) -> tuple[int, int]:
        return sum(all(_is_right(*pair, name) for name in names) for pair in among), len(among)

    return {
        "documents: amount, date and number right": right(documents, "amount", "date", "number"),
        **{f"pictures: {name} right": right(pictures, name) for name in FIELDS},
        "checked amounts that are wrong": (len(checked) - right(checked, "amount")[0], len(checked)),
        "near-misses given an amount": (
            sum(bool(read.get("amount")) for read in near_misses),
            len(near_misses),
        ),
        "bills counted under another": (sum(bool(read.get("duplicate_of")) for _, read in bills), len(bills)),
    }


def _is_right(label: dict, read: dict, name: str) -> bool:
    return read.get(name, "none" if name == "kind" else None) == label[name]


def _kairos(home: str, *arguments: str) -> list[dict]:
    command = [sys.executable, "-m", "kairos", "--home", home, *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    return [json.loads(line) for line in done.stdout.splitlines()]
