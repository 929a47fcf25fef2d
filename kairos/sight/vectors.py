"""Vectors as they are stored, one byte for each number, and the search through all of an archive's."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kairos.reading.rounding import quantised

Vector = NDArray[np.float32]
"""Of length 1, so that the product of two is their cosine."""

_ROWS_AT_ONCE = 128  # As floats, they still fit in the processor's cache.
_NEWER = "SELECT serial, item, vector FROM archive_looks WHERE serial > ? AND length(vector) ORDER BY serial"


def record(width: int) -> np.dtype[Any]:
    return np.dtype([("scale", "<f4"), ("values", "i1", width)])


def packed(rows: Vector) -> bytes:
    records = np.empty(len(rows), record(rows.shape[1]))
    records["values"], records["scale"] = quantised(rows)
    return records.tobytes()


def restored(records: NDArray[Any]) -> Vector:
    rows: Vector = records["values"] * records["scale"][:, None]
    return rows


def unpacked(stored: bytes) -> Vector:
    vector: Vector = restored(_records([stored]))[0]
    return vector


class VectorIndex:
    """A copy of the stored vectors in the child process's memory: 77 MB for 100,000 pictures."""

    def __init__(self, database: Path) -> None:
        self._address = f"{database.as_uri()}?mode=ro"
        self._serial = 0
        self._row_of: dict[int, int] = {}
        self._items: list[int] = []
        self._blocks: list[NDArray[Any]] = []

    def nearest(self, wanted: Vector, least: float, limit: int) -> list[tuple[int, float]]:
        """The items whose product with `wanted` is at least `least`, best first. Some may be deleted."""
        self._catch_up()
        if not self._blocks:
            return []
        scores = np.concatenate(
            [(block["values"].astype(np.float32) @ wanted) * block["scale"] for block in self._blocks]
        )
        rows = np.flatnonzero(scores >= least)
        best = rows[np.argsort(-scores[rows], kind="stable")[:limit]].tolist()
        return [(self._items[row], float(scores[row])) for row in best if self._is_current(row)]

    def _is_current(self, row: int) -> bool:
        """An item whose file was replaced has a later row."""
        return self._row_of[self._items[row]] == row

    def _catch_up(self) -> None:
        with closing(sqlite3.connect(self._address, uri=True, timeout=30)) as connection:
            newer = connection.execute(_NEWER, (self._serial,))
            while rows := newer.fetchmany(_ROWS_AT_ONCE):
                serials, items, stored = zip(*rows, strict=True)
                self._serial = serials[-1]
                self._row_of.update((item, row) for row, item in enumerate(items, len(self._items)))
                self._items += items
                self._blocks.append(_records(list(stored)))


def _records(stored: list[bytes]) -> NDArray[Any]:
    return np.frombuffer(b"".join(stored), record(len(stored[0]) - 4))
