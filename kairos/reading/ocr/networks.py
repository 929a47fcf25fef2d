"""The two networks in RapidOCR's package: one finds lines, and one reads them."""

import math
import os
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

# The process runs at low priority, so the chat still gets a core when it wants one.
CORES = min(4, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)

_LINE_HEIGHT = 48


class Finder:
    def __init__(self) -> None:
        from rapidocr.ch_ppocr_det.utils import DBPostProcess

        self._session = _session(_model("det").read_bytes(), CORES)
        self._boxes = DBPostProcess(box_thresh=0.5, unclip_ratio=1.6, use_dilation=True)

    def find(self, image: Image.Image) -> list[NDArray[np.float32]]:
        """The four corners of each line, clockwise from the top left."""
        margins = ((0, -image.height % 32), (0, -image.width % 32), (0, 0))
        pixels = np.pad(np.asarray(image), margins, mode="edge")
        return list(self._boxes(_run(self._session, pixels), pixels.shape[:2])[0])


class Speller:
    """Safe to share between threads. Each line gets one core, since it is too small to share out."""

    def __init__(self) -> None:
        from kairos.reading.ocr.quantising import quantise

        self._session = _session(quantise(_model("rec")), 1)
        listed = self._session.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *listed.splitlines(), " "]

    def spell(self, line: Image.Image) -> tuple[float, str]:
        """How sure it is, from 0 to 1, and the text."""
        width = math.ceil(_LINE_HEIGHT * line.width / line.height)
        pixels = cv2.resize(np.asarray(line), (width, _LINE_HEIGHT))
        pixels = np.pad(pixels, ((0, 0), (0, max(0, _LINE_HEIGHT - width)), (0, 0)), constant_values=128)
        chances = _run(self._session, pixels)[0]
        best = chances.argmax(axis=1)
        # A character spans several steps, and 0 stands between two that are alike.
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._characters[each] for each in best[steps]).strip()
        return (float(chances[steps, best[steps]].mean()), text) if text else (0.0, "")


finder, speller = cache(Finder), cache(Speller)


def _model(step: str) -> Path:
    return Path(str(files("rapidocr")), "models", f"PP-OCRv6_{step}_small.onnx")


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
