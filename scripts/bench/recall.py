"""Recall over past conversations, with no model: the share of evidence turns among the ten returned.

The data folder holds `<set>.turns.jsonl` (conv, id, time, speaker, text) and `<set>.questions.jsonl`
(conv, question, evidence). Each conversation gets a home of its own.
"""

import json
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import fmean, median
from typing import Any

from kairos.config import Home, Settings
from kairos.db.schema import open_database
from kairos.llm.client import Models
from kairos.memory import Memory
from kairos.owner import Owner
from scripts.bench._progress import track

Rows = list[dict[str, Any]]
SETTINGS = Settings.model_construct(timezone="Asia/Shanghai")


def run(data: Path | None) -> dict[str, Any]:
    names = (
        sorted(path.name.removesuffix(".turns.jsonl") for path in data.glob("*.turns.jsonl")) if data else []
    )
    if not data or not names:
        sys.exit("give a folder that holds <set>.turns.jsonl and <set>.questions.jsonl")
    print(
        f"{'set':<12}{'questions':>10}{'recall@10':>11}{'even convs':>12}{'odd convs':>11}{'median ms':>11}"
    )
    figures = {}
    for name in names:
        row = figures[name] = _measure(
            _read(data / f"{name}.turns.jsonl"), _read(data / f"{name}.questions.jsonl")
        )
        print(
            f"{name:<12}{row['questions']:>10}{row['recall_at_10']:>11}"
            f"{row['even_half']!s:>12}{row['odd_half']!s:>11}{row['median_ms']:>11}"
        )
    return figures


def _read(path: Path) -> dict[str, Rows]:
    by_conversation = defaultdict(list)
    for line in filter(str.strip, path.read_text("utf-8-sig").split("\n")):
        row = json.loads(line)
        by_conversation[row["conv"]].append(row)
    return by_conversation


def _measure(turns: dict[str, Rows], questions: dict[str, Rows]) -> dict[str, Any]:
    halves: tuple[list[float], list[float]] = ([], [])
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        empty = Path(scratch, "empty.db")
        open_database(empty).close()
        for position, conversation in enumerate(track(sorted(questions), "conversations")):
            home = Home(Path(scratch, str(position))).create()
            shutil.copy(empty, home.database)
            with closing(open_database(home.database)) as db:
                memory = Memory(home, SETTINGS, db, Owner(db), Models(SETTINGS, db))
                with db.write():
                    ids = _tell(memory, turns[conversation])
                for question in questions[conversation]:
                    started = time.perf_counter()
                    found = {ids[each.text] for each in memory.recall.search(question["question"], 10)}
                    seconds.append(time.perf_counter() - started)
                    evidence = set(question["evidence"])
                    halves[position % 2].append(len(found & evidence) / len(evidence))
    even, odd = (round(fmean(half), 3) if half else None for half in halves)
    return {
        "recall_at_10": round(fmean(halves[0] + halves[1]), 3),
        "even_half": even,
        "odd_half": odd,
        "questions": len(seconds),
        "median_ms": round(1000 * median(seconds), 1),
    }


def _tell(memory: Memory, turns: Rows) -> dict[str, str]:
    """Returns each stored text's turn. A text that was said twice is credited to its first turn alone."""
    ids: dict[str, str] = {}
    for number, turn in enumerate(turns):
        text = f"{turn['speaker']}: {turn['text']}"
        at = datetime.fromisoformat(turn["time"]).replace(tzinfo=SETTINGS.zone).timestamp()
        memory.record("owner" if turn["speaker"] == turns[0]["speaker"] else "kairos", text, at, turn=number)
        memory.finish_turn(number, extract=True)
        ids.setdefault(text, turn["id"])
    return ids
