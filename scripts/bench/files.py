"""What `kairos add` costs for a file, and for one ten times as large. Not on Windows.

Each file goes into a new home. The CPU time is of all processes, less that of adding a file of one word;
the memory is the peak of the largest process. `found` says whether a search finds the file's last marker.
"""

import io
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from openpyxl import Workbook
from PIL import Image

from kairos.config import Home
from scripts.bench._progress import report
from tests.daemon import command_line, configure, kairos
from tests.pictures import draw, encode
from tests.reading import office_samples as samples
from tests.reading.documents import typed
from tests.reading.drawn_pdfs import Sheet, text

MARKER = "Landmark"
_MARKED_ROW = 4000
"""Within the part of a long text that is searchable."""
# The peak of a process counts what it had before its `exec`, so a small process starts the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10))
"""


def _lines(count: int) -> list[str]:
    marked = min(count - 1, _MARKED_ROW)
    return [f"{MARKER if n == marked else 'Entry'} {n} paid to the shop on the corner" for n in range(count)]


def _rows(count: int) -> list[list[object]]:
    return [
        [line[:14], date(2026, 1, 1) + timedelta(n % 365), f"客户{n}", *(n * k % 9973 for k in range(12))]
        for n, line in enumerate(_lines(count))
    ]


def _tall_pdf(count: int) -> bytes:
    drawn = "".join(text(line, y=14 * (count - n)) for n, line in enumerate(_lines(count)))
    return Sheet((595, 14 * count + 30)).pdf(drawn)


def _two_cells(row: int) -> bytes:
    book = Workbook()
    book.active["A1"] = "first"
    book.active.cell(row, row // 64, MARKER)
    book.save(made := io.BytesIO())
    return made.getvalue()


def _csv(count: int) -> bytes:
    return "\n".join(",".join(map(str, row)) for row in _rows(count)).encode()


def _png(megapixels: int) -> bytes:
    width = round((megapixels * 1e6) ** 0.5)
    ground = Image.new("RGBA", (width, width), "white")
    return encode(draw([MARKER], size=width // 30, ground=ground))


def _ofd_page(count: int) -> bytes:
    page = "".join(samples.placed(line, 10, 5 * n) for n, line in enumerate(_lines(count)))
    return samples.zipped(samples.ofd_members(page))


def _ofd_pages(count: int) -> bytes:
    return samples.zipped(samples.ofd_members(*(samples.placed(line, 10, 5) for line in _lines(count))))


def _html(count: int) -> bytes:
    rows = ("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in _rows(count))
    return f"<html><table>{''.join(rows)}".encode()


CASES: dict[str, tuple[Callable[[int], bytes], int]] = {
    "lines on one page.pdf": (_tall_pdf, 280),
    "pages.pdf": (lambda count: typed(*_lines(count)), 200),
    "rows of 15 cells.xlsx": (lambda count: samples.xlsx(账单=_rows(count)), 5000),
    "rows between two cells.xlsx": (_two_cells, 104_857),
    "rows of 15 cells.csv": (_csv, 45_000),
    "rows of 15 cells.html": (_html, 25_000),
    "paragraphs.docx": (lambda count: samples.docx(*_lines(count)), 10_000),
    "slides.pptx": (lambda count: samples.pptx(*_lines(count)), 100),
    "lines on one page.ofd": (_ofd_page, 100_000),
    "pages.ofd": (_ofd_pages, 200),
    "megapixels.png": (_png, 11.9),
}


def run(data: Path | None) -> dict:
    """With `ONLY` set, the cases whose names hold it."""
    least = _add("word.txt", MARKER.encode())["cpu_seconds"]
    figures = {}
    for name, (make, usual) in CASES.items():
        for size in (usual, 10 * usual) if os.environ.get("ONLY", "") in name else ():
            cost = _add(name, make(size))
            cost["cpu_seconds"] = round(cost["cpu_seconds"] - least, 1)
            figures |= report({f"{size:,} {name}": cost})
    return figures


def _add(name: str, data: bytes) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        configure(home := Home(Path(folder, "home")).create())
        (file := Path(folder, f"file{Path(name).suffix}")).write_bytes(data)
        line = [sys.executable, "-c", _MEASURE, *command_line(home, "add", file)]
        *_, used = subprocess.run(line, capture_output=True, encoding="utf-8").stdout.splitlines()
        seconds, megabytes = map(float, used.split())
        with closing(sqlite3.connect(home.database)) as db:
            [problem] = db.execute("SELECT problem FROM archive_items").fetchone() or ["not filed"]
        return {
            "file_mb": round(len(data) / 2**20, 1),
            "cpu_seconds": seconds,
            "peak_mb": round(megabytes),
            "found": bool(kairos(home, "search", MARKER, "--json").stdout.strip().startswith("{")),
            "problem": problem,
        }
