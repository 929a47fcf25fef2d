"""Kairos's reader against RapidOCR's defaults, on a folder of images with a `labels.jsonl`.

The two take turns on each image, so other load on the machine falls on both. Each is warmed up first.
Kairos's time includes decoding, QR codes, picture statistics and the pipe to its child process.
The even and the odd lines of the labels are also added up apart, so that one half can be kept out of tuning.
Last, other images are read one after another during the slowest, to see how long they wait for it.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil

from kairos.archive.kinds.image import IMAGE
from kairos.reading.reader import Reader
from kairos.text.folding import fold
from scripts.bench._progress import progress, report, track

WORDS = re.compile(r"[一-鿿]{3,4}|[A-Za-z_]{5,}|\d{6,}")


def run(data: Path | None) -> dict:
    if not data:
        sys.exit("usage: python -m scripts.bench ocr DATA_FOLDER")
    from rapidocr import RapidOCR

    lines = (data / "labels.jsonl").read_text(encoding="utf-8-sig").splitlines()
    labels = [json.loads(line) for line in lines if line.strip()]
    defaults = RapidOCR(params={"Global.log_level": "error"})
    with closing(Reader()) as reader:
        engines = {
            "kairos": lambda path: IMAGE.read(reader, path, True).text,
            "defaults": lambda path: " ".join(getattr(defaults(path), "txts", None) or ()),
        }
        for read in engines.values():
            read(data / labels[0]["file"])
        figures, rows = {}, []
        for half, some in (("even_half", labels[::2]), ("odd_half", labels[1::2])):
            new = [_compare(engines, data / each["file"], each["queries"]) for each in track(some, half)]
            if new:
                figures |= report({half: _totals(new)})
            rows += new
        figures |= report(_totals(rows))
        return figures | _behind_the_slowest(engines["kairos"], rows)


def _compare(engines: dict[str, Callable[[Path], str]], path: Path, queries: list[str]) -> dict:
    row, texts = {"path": path, "queries": len(queries)}, {}
    for name, read in engines.items():
        started, cpu = time.monotonic(), _cpu_seconds()
        texts[name] = read(path)
        row[name] = {"seconds": time.monotonic() - started, "cpu_seconds": _cpu_seconds() - cpu}
        row[name]["queries_read"] = sum(_bare(query) in _bare(texts[name]) for query in queries)
    ours = _bare(texts["kairos"])
    return row | {"shared": [_bare(word) in ours for word in WORDS.findall(texts["defaults"])]}


def _totals(rows: list[dict]) -> dict:
    """`agreement` is the share of the words that the defaults read which are in Kairos's text too."""
    ours, theirs = (
        {key: round(sum(row[name][key] for row in rows), 2) for key in rows[0][name]}
        for name in ("kairos", "defaults")
    )
    shared = [each for row in rows for each in row["shared"]]
    return {
        "images": len(rows),
        "queries": sum(row["queries"] for row in rows),
        "kairos": ours,
        "defaults": theirs,
        "speed_up": round(theirs["seconds"] / ours["seconds"], 2),
        "cpu_speed_up": round(theirs["cpu_seconds"] / ours["cpu_seconds"], 2),
        "words": len(shared),
        "agreement": round(sum(shared) / max(1, len(shared)), 3),
    }


def _behind_the_slowest(read: Callable[[Path], str], rows: list[dict]) -> dict:
    """An image's wait is the time that it took beyond its time alone."""
    slowest = max(rows, key=lambda row: row["kairos"]["seconds"])
    alone = {"file": slowest["path"].name, "seconds": round(slowest["kairos"]["seconds"], 1)}
    figures, waits = report({"slowest": alone}), []
    progress("reading other images during the slowest")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(read, slowest["path"])
        for row in (row for row in rows if row is not slowest):
            time.sleep(0.3)  # The slow one gets the process back, so that each image finds it at work.
            if slow.done():
                break
            started = time.monotonic()
            read(row["path"])
            waits.append(time.monotonic() - started - row["kairos"]["seconds"])
        slow.result()
    behind = {"images": len(waits), "longest_wait": round(max(waits), 1) if waits else None}
    return figures | report({"behind_the_slowest": behind})


def _bare(text: str) -> str:
    """Neither engine is reliable about spaces."""
    return "".join(fold(text).split())


def _cpu_seconds() -> float:
    own = psutil.Process()
    return sum(own.cpu_times()[:4]) + sum(sum(child.cpu_times()[:2]) for child in own.children())
