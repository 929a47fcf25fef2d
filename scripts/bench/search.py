"""Search and browsing times at 10,000 and 100,000 items of generated text.

With `SIGLIP2_FOLDER` set, the larger archive is measured again with sight, on random vectors.
"""

import keyword
import random
import statistics
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from kairos.archive import Archive, Scope
from kairos.archive.filing.local import STARTER_CATEGORIES
from kairos.archive.search import index
from kairos.archive.storage.items import items, looks, readings
from kairos.config import Settings
from kairos.db import Database
from kairos.owner import Owner
from kairos.sight.vectors import packed
from scripts.bench import _sight
from scripts.bench._progress import report, track
from scripts.bench.archive import NO_MODEL, scratch_home

SIZES = (10_000, 100_000)
ROUNDS = 100
_SECONDS_APART = 1000
_VECTOR_WIDTH = 768


class Texts:
    """Screenshot-like text: Chinese words in Zipf's proportions, with amounts, order numbers and code."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        common = [
            bytes([row, cell]).decode("gb2312") for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF)
        ]
        self.words = [
            "".join(self.random.choices(common, k=self.random.randint(2, 3))) for _ in range(30_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def chinese(self, count: int) -> str:
        return "".join(self.random.choices(self.words, cum_weights=self._weights, k=count))

    def page(self) -> str:
        code = ["_".join(self.random.choices(keyword.kwlist, k=3)) for _ in range(self.random.randint(0, 10))]
        figures = [f"{self.random.random() * 1000:.2f}", str(self.random.getrandbits(60))]
        return "\n".join([self.chinese(self.random.randint(20, 160)), *figures, *code])


def run(data: Path | None) -> dict:
    texts, figures, filled = Texts(), {}, 0
    with scratch_home() as (home, db):
        archive = Archive(home, Settings(), db, Owner(db), NO_MODEL)
        index.upgrade(db)
        for size in SIZES:
            fill(db, texts, range(filled + 1, size + 1))
            print(f"{size:,} items, 95th percentile in ms")
            figures[str(size)], filled = measure(archive, texts, size), size
        if _sight.turn_on(archive):
            fill_looks(db, range(1, filled + 1))
            archive.search("先载入模型", loose=True)
            print(f"{filled:,} items with sight, 95th percentile in ms")
            figures[f"{filled} with sight"] = measure(archive, texts, filled)
        archive.close()
    return figures


def fill(db: Database, texts: Texts, numbers: range) -> None:
    blank = dict.fromkeys(("name", "sha256", "note", "problem", "remark", "core"), "")
    blank |= dict.fromkeys(("owners_title", "unread", "second_look"), False)
    blank |= {"kind": "image", "suffix": ".png", "tags": [], "filed_by": "local"}
    rows, read = [], []
    with db.write() as connection:
        for number in track(numbers, "making items"):
            title, summary, text = texts.chinese(4), texts.chinese(10), texts.page()
            category = texts.random.choices(STARTER_CATEGORIES[:6], (40, 30, 20, 9, 0.9, 0.1))[0]
            at = time.time() - (SIZES[-1] - number) * _SECONDS_APART
            row = {"id": number, "version": number, "received_at": at, "filed_at": at, "category": category}
            rows.append(blank | row | {"title": title, "summary": summary, "path": f"archive/{number}.png"})
            read.append({"id": number, "text": text, "codes": [], "signals": {}})
            index.put(connection, number, labels=[title, "", summary], body=[text])
        connection.execute(insert(items), rows)
        connection.execute(insert(readings), read)


def fill_looks(db: Database, numbers: range) -> None:
    chance = np.random.default_rng(1)
    with db.write() as connection:
        for number in track(numbers, "making vectors"):
            vector = chance.standard_normal((1, _VECTOR_WIDTH), np.float32)
            row = {"item": number, "sha256": "", "vector": packed(vector / np.linalg.norm(vector))}
            connection.execute(insert(looks), row)


def measure(archive: Archive, texts: Texts, size: int) -> dict[str, float]:
    pick = texts.random

    def substring() -> str:
        text, length = archive.text(pick.randint(1, size)), pick.randint(2, 12)
        return text[(start := pick.randrange(len(text) - length)) : start + length]

    def common() -> str:
        return pick.choice(texts.words[:10])

    def sentence() -> str:
        return f"{texts.chinese(2)}的那张{texts.chinese(2)}"

    def a_week() -> Scope:
        day = archive.browsing.day_of(archive.get(pick.randint(1, size)))
        return Scope("", day, day + timedelta(days=6))

    def a_position() -> tuple[float, int]:
        item = archive.get(pick.randint(1, size))
        return item.received_at, item.id

    def a_category() -> Scope:
        return Scope(pick.choice(STARTER_CATEGORIES[:6]))

    search = archive.search
    cases: dict[str, Callable[[], Callable[[], object]]] = {
        "any substring": lambda: partial(search, substring()),
        "a very common word": lambda: partial(search, common()),
        "two words": lambda: partial(search, f"{texts.chinese(1)} {texts.chinese(1)}"),
        "an identifier": lambda: partial(search, "_".join(pick.choices(keyword.kwlist, k=3))),
        "an order number": lambda: partial(search, archive.text(pick.randint(1, size)).split()[2]),
        "common word, one week": lambda: partial(search, common(), a_week()),
        "common word, one category": lambda: partial(search, common(), a_category()),
        "loose: a sentence": lambda: partial(search, sentence(), loose=True),
        "loose: a sentence, one category": lambda: partial(search, sentence(), a_category(), loose=True),
        "loose: a sentence, one week": lambda: partial(search, sentence(), a_week(), loose=True),
        "a page of a category": lambda: partial(archive.browse, a_category(), after=a_position()),
    }
    figures = {}
    for name, make in track(cases.items(), "kinds of search"):
        figures |= report({name: _p95([make() for _ in range(ROUNDS)])})
    return figures


def _p95(calls: list[Callable[[], object]]) -> float:
    times = []
    for call in calls:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return round(statistics.quantiles(times, n=20)[-1] * 1000, 1)
