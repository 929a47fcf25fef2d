"""Later messages that move an event or call it off, with no model, through the real app's chat.

    python -m scripts.bench changes [FILE or FOLDER]

Each line of the `*.jsonl` files, by default those in `data/changes`, is a JSON object:

    notice   A message with one event. It arrives on Thursday 2026-12-31 at 10:00 in Asia/Shanghai.
    change   A message that arrives ten minutes later.
    at       The event's time after it, as "2027-01-14 15:00", or null if it is called off.

A question about a change is answered 好, unless the event was to stay. Each pair counts as one of `FIGURES`.
A question that proposes the wrong change leaves the event stale, since the owner would say no. A pair whose
notice gives no event is counted apart.
"""

import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

import time_machine

from kairos.app import App
from scripts.bench._progress import track
from scripts.bench._requests_world import ZONE
from scripts.bench.facts import NOW, running, say

DATA = Path(__file__).parent / "data" / "changes"
FIGURES = "right at once", "right after a 好", "needless question", "stale", "wrongly changed", "not noticed"
AT_ONCE, AFTER_YES, NEEDLESS, STALE, WRONG, UNNOTICED = FIGURES


def run(data: Path | None) -> dict:
    files = [data] if data and data.is_file() else sorted((data or DATA).glob("*.jsonl"))
    lines = [line for each in files for line in each.read_text("utf-8-sig").splitlines() if line.strip()]
    counts: Counter[str] = Counter()
    for pair in map(json.loads, track(lines, "sending")):
        with time_machine.travel(datetime.fromisoformat(NOW)) as clock, running() as app:
            say(app, pair["notice"])
            clock.shift(600)
            verdict, receipt = play(app, pair)
        counts[verdict] += 1
        if verdict != AT_ONCE:
            print(f"{verdict}: {pair['notice']} > {pair['change']} wanted {pair['at']}, got {receipt!r}")
    for name in FIGURES:
        print(f"{name:<20}{counts[name]:>4} of {len(lines)}")
    return {name: (counts[name], len(lines)) for name in FIGURES}


def play(app: App, pair: dict) -> tuple[str, str]:
    def times() -> set[str]:
        coming = (each.at for each in app.agenda.events.coming() if each.at)
        return {f"{datetime.fromtimestamp(each, ZONE):%Y-%m-%d %H:%M}" for each in coming}

    def is_right() -> bool:
        return (pair["at"] in times() and (stays or not was & times())) if pair["at"] else not times()

    if not (was := times()):
        return UNNOTICED, ""
    sent, stays = say(app, pair["change"]), pair["at"] in was
    receipt = "\n".join(each.text for each in sent)
    asked = [
        each.question for each in sent if each.question and re.search("要把.*(改到|去掉).*吗", each.text)
    ]
    if is_right():
        return NEEDLESS if asked else AT_ONCE, receipt
    if not was <= times():
        return WRONG, receipt
    if asked:
        say(app, f"/yes {asked[0]}")  # With no channel, no question is in view for a bare 好.
    return AFTER_YES if is_right() else STALE, receipt
