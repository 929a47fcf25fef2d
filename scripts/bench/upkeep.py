"""Rebuilding a lost index, `kairos backup` and `kairos doctor`, on generated screenshots.

It takes a number of files, 100,000 by default, and measures at a tenth of that too: equal times for a file
show that the work is linear. Each figure is a whole command, with its start-up.
With `RELEASE_FOLDER` set to a checkout of an earlier release, that rebuilds the smaller archive too.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from kairos.archive.filing.local import STARTER_CATEGORIES
from kairos.archive.storage.names import file_name
from scripts.bench._progress import progress, report, track
from scripts.bench.search import Texts
from tests.pictures import screenshot

SIZE = 100_000
CHECKOUT = Path(__file__).parents[2]
# Any command that opens the archive rebuilds it.
COMMANDS = {"rebuild": ("search", "发票"), "backup": ("backup",), "doctor": ("doctor",)}


def run(size: int | None) -> dict:
    size = size or SIZE
    figures, small = {}, max(1, size // 10)
    if release := os.environ.get("RELEASE_FOLDER"):
        figures["release"] = _measure(Path(release), [small], ["rebuild"], "release, ")
    figures |= _measure(CHECKOUT, [small, size], list(COMMANDS))
    if release:
        old, new = (each[f"rebuild {small}"]["ms_a_file"] for each in (figures["release"], figures))
        figures |= report({"rebuild_speed_up": round(old / new, 1)})
    return figures


def _measure(checkout: Path, sizes: list[int], names: list[str], prefix: str = "") -> dict:
    figures = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as home:
            picture_bytes = _fill(Path(home, "archive"), size)
            for name in names:
                progress(f"{prefix}{name}: {size:,} files of {picture_bytes // 1000} kB")
                seconds, cpu = _timed(checkout, home, COMMANDS[name])
                _check_index(Path(home, "kairos.db"), size)
                figure = {
                    "seconds": round(seconds, 1),
                    "ms_a_file": round(1000 * seconds / size, 3),
                    "cpu_ms_a_file": round(1000 * cpu / size, 3),
                }
                figures |= report({f"{name} {size}": figure}, prefix)
    return figures


def _fill(archive: Path, size: int) -> int:
    """One picture, made distinct by a number after its end. Returns its size."""
    texts, picture = Texts(), screenshot(["order 4417", "total 128.50"])
    for category in STARTER_CATEGORIES:
        (archive / category).mkdir(parents=True)
    for number in track(range(1, size + 1), "making files"):
        folder = archive / texts.random.choice(STARTER_CATEGORIES)
        (folder / file_name(number, texts.chinese(4), ".png")).write_bytes(picture + b"%d" % number)
    return len(picture)


def _timed(checkout: Path, home: str, arguments: tuple[str, ...]) -> tuple[float, float]:
    """Seconds, and CPU seconds. The command's own progress passes through."""
    started, cpu = time.monotonic(), sum(psutil.Process().cpu_times()[2:4])
    command = [sys.executable, "-m", "kairos", "--home", home, *arguments]
    done = subprocess.run(command, cwd=checkout, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    # A search that finds nothing exits with 1, and so does doctor with no login.
    if done.returncode and not (arguments[0] == "search" or "都和校验值一致" in done.stdout):
        sys.exit(f"{arguments[0]} failed:\n{done.stdout}")
    return time.monotonic() - started, sum(psutil.Process().cpu_times()[2:4]) - cpu


def _check_index(database: Path, size: int) -> None:
    with closing(sqlite3.connect(database)) as connection:
        found = connection.execute("SELECT count(*), max(id) FROM archive_items").fetchone()
    if found != (size, size):
        sys.exit(f"the index holds {found[0]} of {size} files")
