"""Runs the built model. Each tower is loaded when it is first used."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from kairos.sight.layout import PICTURE_TOWER, TEXT_TOWER, TOKEN_TABLE, TOKENIZER
from kairos.sight.vectors import Vector, restored

SIDE = 224
_PATCH = 16
_TOKENS = 64
_PADDING, _END = 0, 1


class Towers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def of_picture(self, image: Image.Image) -> Vector:
        """An RGB image, which is squeezed into a square as in the model's training."""
        pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR), np.float32) / 127.5 - 1
        across = SIDE // _PATCH
        squares = pixels.reshape(across, _PATCH, across, _PATCH, 3).transpose(0, 2, 4, 1, 3)
        vector: Vector = self._picture_tower.run(None, {"patches": squares.reshape(across**2, -1)})[0][0]
        return vector

    def of_text(self, text: str) -> Vector:
        """The model was trained on lower case, padded to a fixed length, and attends to the padding too."""
        tokens = [*self._tokenizer.encode(text.lower())[: _TOKENS - 1], _END]
        rows = self._token_table[tokens + [_PADDING] * (_TOKENS - len(tokens))]
        vector: Vector = self._text_tower.run(None, {"tokens": restored(rows)})[0][0]
        return vector

    @cached_property
    def _picture_tower(self) -> Any:
        return _session(self._folder / PICTURE_TOWER)

    @cached_property
    def _text_tower(self) -> Any:
        return _session(self._folder / TEXT_TOWER)

    @cached_property
    def _token_table(self) -> Any:
        return np.load(self._folder / TOKEN_TABLE, mmap_mode="r")

    @cached_property
    def _tokenizer(self) -> Any:
        from sentencepiece import SentencePieceProcessor

        # As bytes: on Windows it cannot open a path with Chinese in it.
        return SentencePieceProcessor(model_proto=(self._folder / TOKENIZER).read_bytes())


def _session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
