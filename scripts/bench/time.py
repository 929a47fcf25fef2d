"""Reading Chinese time phrases, with no model.

The data folder holds `cases.jsonl`: `text`, `now` (local ISO time) and `expect` (an ISO date or time).
An answer is right when it equals `expect` to the day or to the second. A question is neither right nor wrong.
"""

import json
import sys
import time
from collections import Counter
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any
from zoneinfo import ZoneInfo

from kairos.errors import Refusal
from kairos.when.future import read
from scripts.bench._progress import track

ZONE = ZoneInfo("Asia/Shanghai")


def run(data: Path | None) -> dict[str, Any]:
    if data is None or not (data / "cases.jsonl").is_file():
        sys.exit("give a data folder that holds cases.jsonl")
    lines = (data / "cases.jsonl").read_text(encoding="utf-8-sig").splitlines()
    cases = [json.loads(line) for line in lines if line.strip()]
    if not cases:
        sys.exit("cases.jsonl is empty")
    outcomes: Counter[str] = Counter()
    seconds = []
    for case in track(cases, "phrases"):
        started = time.perf_counter()
        outcome, answer = judge(case)
        seconds.append(time.perf_counter() - started)
        outcomes[outcome] += 1
        if outcome != "right":
            print(f"{outcome:6} {case['text']} at {case['now']}: expected {case['expect']}, got {answer}")
    for outcome in ("right", "wrong", "asked", "unread"):
        print(f"{outcome:6} {outcomes[outcome]:4} {outcomes[outcome] / len(cases):6.1%}")
    return {
        "accuracy": round(outcomes["right"] / len(cases), 4),
        "silently_wrong": round(outcomes["wrong"] / len(cases), 4),
        "asked": round(outcomes["asked"] / len(cases), 4),
        "unread": round(outcomes["unread"] / len(cases), 4),
        "cases": len(cases),
        "median_ms": round(1000 * median(seconds), 2),
    }


def judge(case: dict[str, str]) -> tuple[str, str]:
    try:
        reading = read(case["text"], datetime.fromisoformat(case["now"]).replace(tzinfo=ZONE))
    except Refusal as question:
        return "asked", str(question)
    if reading is None:
        return "unread", "nothing"
    answer = reading.at.replace(tzinfo=None).isoformat()
    return "right" if answer.startswith(case["expect"]) else "wrong", answer
