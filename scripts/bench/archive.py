"""Filing and search with no model, on a folder of labelled screenshots.

The folder's `labels.jsonl` gives each image's `file`, `category` and `queries`. Beside the folder,
`<folder>-described.jsonl` may ask for images as an owner would: `file`, `query` and `kind` (gist or look).
With `SIGLIP2_FOLDER` set to the model's published files, all is measured again with sight.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

from kairos.archive import Archive, Dependencies
from kairos.archive.contents import Contents
from kairos.archive.filing.classifiers import Classifiers
from kairos.archive.storage.catalog import Catalog
from kairos.config import Home, Settings
from kairos.db import Database
from kairos.db.schema import open_database
from kairos.owner import Owner
from kairos.reading.content import Content
from kairos.workers import WorkerPool
from scripts.bench._progress import report, track

NO_MODEL = Dependencies(None, None, None, str, lambda *_: True)
TARGETS = {"accuracy": 0.75, "accuracy_with_corrections": 0.85, "top5": 1.0, "top1": 0.9, "gist_top5": 0.85}
TARGETS |= {"sight_top5": 1.0, "sight_gist_top5": 0.9, "sight_look_top5": 0.9, "sight_image_seconds": 0.4}
TARGETS |= {"sight_accuracy": 0.9, "sight_half_vocabulary_cross_validated": 0.9}
TARGETS |= {"tall_recall": 0.98, "tall_doubled": 0, "tall_peak_mb": 1024}


@contextmanager
def scratch_home() -> Iterator[tuple[Home, Database]]:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder)).create()
        with closing(open_database(home.database)) as db:
            yield home, db


def run(data: Path | None) -> dict:
    from scripts.bench import _sight, _tall

    if data is None or not (data / "labels.jsonl").is_file():
        raise SystemExit("give a folder of images with a labels.jsonl")
    labels = _records(data / "labels.jsonl")
    figures = {}

    def note(measured: dict, prefix: str = "") -> None:
        for name, value in measured.items():
            figures[name := prefix + name] = value
            report({name: f"{value} (target {TARGETS[name]})" if name in TARGETS else value})

    with scratch_home() as (home, db), closing(Archive(home, Settings(), db, Owner(db), NO_MODEL)) as archive:
        started = time.monotonic()
        numbered = list(zip(_file(archive, [data / each["file"] for each in labels]), labels, strict=True))
        note({"images": len(labels), "seconds": round(time.monotonic() - started, 1)})
        note({"accuracy": _share([archive.get(n).category == each["category"] for n, each in numbered])})
        note(_search(archive, numbered))
        described = data.with_name(f"{data.name}-described.jsonl")
        note(_described(archive, numbered, described))
        if has_sight := _sight.turn_on(archive):
            note(_sight.look_at_all(archive), "sight_")
            note({"accuracy": _classified_anew(home, db, numbered)}, "sight_")
            note(_search(archive, numbered) | _described(archive, numbered, described), "sight_")
            note(_losses(archive, numbered, described), "sight_")
            note({"offered_for_absent": _sight.offered_for_absent(archive)}, "sight_")
            note(_sight.with_half_the_vocabulary(_with_looks(home, db, numbered)), "sight_")
        for number, each in numbered:
            archive.edit.move([number], each["category"])
        if has_sight:
            note({"accuracy_with_corrections": _classified_anew(home, db, numbered)}, "sight_")
            archive.sight.turn_off()
        note({"accuracy_with_corrections": _classified_anew(home, db, numbered)})
    note(_tall.measure(), "tall_")
    return figures


def _file(archive: Archive, paths: list[Path]) -> list[int]:
    failures: list[BaseException] = []
    numbers = [
        archive.intake.take_file(
            path.read_bytes(), path.name, key=str(path), route=None, received_at=time.time()
        ).id
        for path in paths
    ]
    archive.recover()
    pool = WorkerPool(archive.workers(), lambda _, error: failures.append(error))
    pool.start()
    for left in track(range(len(paths))[::-1], "reading and filing"):
        while not failures and max(archive.backlog(), archive.unread()) > left:
            time.sleep(0.2)
    pool.stop(5)
    if failures:
        raise failures[0]
    return numbers


def _search(archive: Archive, numbered: list[tuple[int, dict]]) -> dict:
    answers = [
        (query, number, [hit.item.id for hit in archive.search(query, limit=5, loose=True)])
        for number, each in numbered
        for query in each["queries"]
    ]
    return {
        "queries": len(answers),
        "top5": _share([number in found for _, number, found in answers]),
        "top1": _share([found[:1] == [number] for _, number, found in answers]),
        "missed": [query for query, number, found in answers if number not in found],
    }


def _described(archive: Archive, numbered: list[tuple[int, dict]], path: Path) -> dict:
    numbers = {each["file"]: number for number, each in numbered}
    outcomes: dict[str, list[bool]] = {}
    for each in _records(path) if path.is_file() else ():
        found = [hit.item.id for hit in archive.search(each["query"], limit=5, loose=True)]
        outcomes.setdefault(f"{each['kind']}_top5", []).append(numbers[each["file"]] in found)
    return {name: _share(each) for name, each in outcomes.items()}


def _losses(archive: Archive, numbered: list[tuple[int, dict]], path: Path) -> dict:
    """Of the pictures that the model alone ranks among the first five, those that Kairos then loses."""
    numbers = {each["file"]: number for number, each in numbered}
    lost: dict[str, list[str]] = {"lost_to_the_cut_off": [], "lost_to_the_fusion": []}
    for each in _records(path) if path.is_file() else ():
        query, number = each["query"], numbers[each["file"]]
        with mock.patch("kairos.archive.search.looks.LEAST_LEAD", -1):
            is_seen = number in archive.sight.matching(query)[:5]
        if is_seen and all(hit.item.id != number for hit in archive.search(query, limit=5, loose=True)):
            lost[f"lost_to_the_{'fusion' if number in archive.sight.matching(query) else 'cut_off'}"].append(
                query
            )
    return lost


def _records(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def _classified_anew(home: Home, db: Database, numbered: list[tuple[int, dict]]) -> float:
    """Once every image is a correction, this leaves one out: the classifier never counts an item's own."""
    catalog = Catalog(home, db)
    with closing(Contents(db, catalog)) as contents:
        classifiers = Classifiers(catalog, contents, NO_MODEL, Settings().zone)
        verdicts = [(classifiers.locally(catalog.get(number)), each) for number, each in numbered]
    return _share([verdict.label.category == each["category"] for verdict, each in verdicts])


def _with_looks(home: Home, db: Database, numbered: list[tuple[int, dict]]) -> list[tuple[Content, str]]:
    catalog = Catalog(home, db)
    with closing(Contents(db, catalog)) as contents:
        return [
            (contents.with_look(catalog.get(number), contents.stored(number)), each["category"])
            for number, each in numbered
        ]


def _share(outcomes: list[bool]) -> float:
    return round(sum(outcomes) / max(1, len(outcomes)), 3)
