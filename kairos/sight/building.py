"""Turns the published files into the smaller ones that Kairos runs, one tensor at a time."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from kairos.sight import graphs
from kairos.sight.layout import PICTURE_TOWER, TEXT_TOWER, TOKEN_TABLE, TOKENIZER, WEIGHTS
from kairos.sight.vectors import packed, record

_TOKENS = "text_model.embeddings.token_embedding.weight"
_ROWS_AT_ONCE = 8000


def build(name: str, published: Path, target: Path, progress: Callable[[], None]) -> None:
    """Write one of `layout.BUILT` into `target`."""
    weights, path = _Weights(published / WEIGHTS, progress), target / name
    if name == PICTURE_TOWER:
        path.write_bytes(graphs.picture_tower(weights.get, weights.layers("vision")).SerializeToString())
    elif name == TEXT_TOWER:
        path.write_bytes(graphs.text_tower(weights.get, weights.layers("text")).SerializeToString())
    elif name == TOKEN_TABLE:
        _write_token_table(weights, path)
    else:
        shutil.copyfile(published / TOKENIZER, path)


class _Weights:
    def __init__(self, path: Path, progress: Callable[[], None]) -> None:
        self._path = path
        self._progress = progress
        with safe_open(path, "numpy") as file:
            self._names: list[str] = file.keys()
            self.tokens, self.width = file.get_slice(_TOKENS).get_shape()

    def layers(self, tower: str) -> int:
        return sum(each.startswith(tower) and each.endswith("layer_norm1.bias") for each in self._names)

    def get(self, name: str, rows: slice = slice(None)) -> NDArray[np.float32]:
        self._progress()
        # Opened anew each time: what was read through an open file stays in this process's memory.
        with safe_open(self._path, "numpy") as file:
            return np.asarray(file.get_slice(name)[rows], np.float32)


def _write_token_table(weights: _Weights, path: Path) -> None:
    """Half of the weights. A phrase needs a few of its rows, so it stays on disk and out of the graph."""
    header = {"descr": record(weights.width).descr, "fortran_order": False, "shape": (weights.tokens,)}
    with path.open("wb") as table:
        np.lib.format.write_array_header_1_0(table, header)
        for start in range(0, weights.tokens, _ROWS_AT_ONCE):
            table.write(
                packed(weights.get(_TOKENS, slice(start, min(weights.tokens, start + _ROWS_AT_ONCE))))
            )
