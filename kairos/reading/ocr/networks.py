"""The two networks in RapidOCR's package: one finds lines, and one reads them."""

import math
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kairos.files import write_atomically
from kairos.reading.blanks import rows_to_keep
from kairos.reading.formats import CACHE_VARIABLE
from kairos.reading.ocr.boxes import Quad, boxes_in

# The process runs at low priority, so the chat still gets a core when it wants one.
CORES = min(4, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)

_LINE_HEIGHT = 48


class Finder:
    def __init__(self) -> None:
        self._session = _session(_prepared("det"), CORES)

    def find(self, image: Image.Image) -> list[Quad]:
        pixels = np.asarray(image)
        rows = rows_to_keep(pixels, noise=8, gap=24)
        # The network takes sides that are multiples of 32.
        rows = np.pad(rows, (0, -len(rows) % 32), mode="edge")
        pixels = np.pad(pixels[rows], ((0, 0), (0, -image.width % 32), (0, 0)), mode="edge")
        quads = list(boxes_in(_run(self._session, pixels)[0, 0]))
        for quad in quads:
            quad[:, 1] = rows[quad[:, 1].astype(int)]
        return quads


class Speller:
    """Safe to share between threads. Each line gets one core, since it is too small to share out."""

    def __init__(self) -> None:
        self._session = _session(_prepared("rec"), 1)
        listed = self._session.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *listed.splitlines(), " "]

    def spell(self, line: Image.Image) -> tuple[float, str]:
        """How sure it is, from 0 to 1, and the text."""
        width = math.ceil(_LINE_HEIGHT * line.width / line.height)
        pixels = cv2.resize(np.asarray(line), (width, _LINE_HEIGHT))
        pixels = np.pad(pixels, ((0, 0), (0, max(0, _LINE_HEIGHT - width)), (0, 0)), constant_values=128)
        scores = _run(self._session, pixels)[0]
        best = scores.argmax(axis=1)
        # A character spans several steps, and 0 stands between two that are alike.
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._characters[each] for each in best[steps]).strip()
        chances = 1 / np.exp(scores[steps] - scores[steps, best[steps], None]).sum(axis=1)
        return (float(chances.mean()), text) if text else (0.0, "")


finder, speller = cache(Finder), cache(Speller)


def _model(step: str) -> Path:
    package = find_spec("rapidocr")
    assert package and package.origin
    return Path(package.origin).with_name("models") / f"PP-OCRv6_{step}_small.onnx"


def _prepared(step: str) -> bytes:
    """Stored if there is a folder for it: importing `onnx` to make it takes longer than a screenshot."""
    original, folder = _model(step), os.environ.get(CACHE_VARIABLE)
    made_from = Path(__file__).with_name("quantising.py").read_bytes() + b"%d" % original.stat().st_size
    prefix = f"{original.stem}-{zlib.crc32(made_from):08x}"
    for stored in Path(folder).glob(f"{original.stem}-*.onnx") if folder else ():
        with suppress(OSError):
            if stored.stem == f"{prefix}-{zlib.crc32(model := stored.read_bytes()):08x}":
                return model
            stored.unlink()
    from kairos.reading.ocr import quantising

    model = quantising.quantise(original) if step == "rec" else quantising.without_denormals(original)
    if folder:
        with suppress(OSError):  # A full disk costs only time.
            write_atomically(Path(folder, f"{prefix}-{zlib.crc32(model):08x}.onnx"), model)
    return model


def _session(model: bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # It plans for one size of input, and each has another.
    # Otherwise the finder's idle threads would spin while the lines are read.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _run(session: Any, rgb: NDArray[Any]) -> Any:
    """The networks take blue, green and red planes, from -1 to 1."""
    planes = rgb.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
    planes /= 127.5
    planes -= 1
    return session.run(None, {"x": planes})[0]
