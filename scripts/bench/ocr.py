"""Kairos's reader against RapidOCR's defaults, on a folder of images with a `labels.jsonl`.

The two take turns on each image, so other load on the machine falls on both. Each is warmed up first.
Kairos's time includes decoding, QR codes, picture statistics and the pipe to its child process.
"""

import json
import re
import sys
import time
from pathlib import Path

import psutil

from kairos.archive.kinds import identify
from kairos.archive.reading.reader import Reader
from kairos.db.fulltext import fold

WORDS = re.compile(r"[一-鿿]{3,4}|[A-Za-z_]{5,}|\d{6,}")


def run(data: Path | None) -> dict:
    if not data:
        sys.exit("usage: python -m scripts.bench ocr DATA_FOLDER")
    from rapidocr import RapidOCR

    lines = (data / "labels.jsonl").read_text(encoding="utf-8-sig").splitlines()
    labels = [json.loads(line) for line in lines if line.strip()]
    reader, defaults = Reader(), RapidOCR(params={"Global.log_level": "error"})
    engines = {
        "kairos": lambda path: reader.read(path, identify(path.read_bytes(), path.name), urgent=True).text,
        "defaults": lambda path: " ".join(getattr(defaults(path), "txts", None) or ()),
    }
    figures = {name: {"seconds": 0.0, "cpu_seconds": 0.0, "queries_read": 0} for name in engines}
    shared: list[bool] = []
    try:
        for read in engines.values():
            read(data / labels[0]["file"])
        for label in labels:
            texts = {}
            for name, read in engines.items():
                started, cpu = time.monotonic(), _cpu_seconds()
                texts[name] = read(data / label["file"])
                text = _bare(texts[name])
                figures[name]["seconds"] += time.monotonic() - started
                figures[name]["cpu_seconds"] += _cpu_seconds() - cpu
                figures[name]["queries_read"] += sum(_bare(query) in text for query in label["queries"])
            ours = _bare(texts["kairos"])
            shared += [_bare(word) in ours for word in WORDS.findall(texts["defaults"])]
    finally:
        reader.close()
    figures = {name: {key: round(value, 1) for key, value in each.items()} for name, each in figures.items()}
    queries = sum(len(label["queries"]) for label in labels)
    speed_up = round(figures["defaults"]["seconds"] / figures["kairos"]["seconds"], 2)
    print(f"{'':10}{'seconds':>10}{'CPU':>10}{'queries read':>16}")
    for name, each in figures.items():
        read = f"{each['queries_read']} of {queries}"
        print(f"{name:10}{each['seconds']:10.1f}{each['cpu_seconds']:10.1f}{read:>16}")
    print(f"{speed_up} times as fast, on {len(labels)} images")
    agreement = round(sum(shared) / max(1, len(shared)), 3)
    print(f"{agreement:.1%} of the {len(shared)} words that the defaults read are in Kairos's text too")
    return {
        "images": len(labels),
        "queries": queries,
        "speed_up": speed_up,
        "agreement": agreement,
        **figures,
    }


def _bare(text: str) -> str:
    """Neither engine is reliable about spaces."""
    return "".join(fold(text).split())


def _cpu_seconds() -> float:
    own = psutil.Process()
    return sum(own.cpu_times()[:4]) + sum(sum(child.cpu_times()[:2]) for child in own.children())
