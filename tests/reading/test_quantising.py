import os
import subprocess
import sys
from collections import Counter

import numpy as np
import onnx
from onnx import numpy_helper

from kairos.reading.formats import CACHE_VARIABLE
from kairos.reading.ocr import networks as ocr_models
from kairos.reading.ocr import quantising
from kairos.reading.ocr.quantising import quantise


def test_every_block_of_the_shipped_network_is_quantised():
    """One that was exported differently would still be read right, but slowly."""
    path = ocr_models._model("rec")
    before, after = (
        Counter(node.op_type for node in model.graph.node)
        for model in (onnx.load(path), onnx.load_from_string(quantise(path)))
    )
    assert before["Erf"] and not after["Erf"]
    assert after["DynamicQuantizeMatMul"] == 2 * before["Erf"] + 1


def test_the_network_is_stored_once_and_made_again_if_its_file_is_damaged(tmp_path, monkeypatch):
    made = []
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    monkeypatch.setattr(quantising, "quantise", lambda path: made.append(path) or b"network")
    assert [ocr_models._prepared("rec"), ocr_models._prepared("rec"), len(made)] == [
        b"network",
        b"network",
        1,
    ]
    [stored] = tmp_path.iterdir()
    stored.write_bytes(b"netw0rk")
    assert [ocr_models._prepared("rec"), len(made)] == [b"network", 2]


def test_with_the_network_stored_ocr_imports_neither_onnx_nor_rapidocr(tmp_path):
    code = "import sys; from kairos.reading.ocr.lines import finder, speller; finder(); speller()"
    line = [sys.executable, "-c", f"{code}; print({{'onnx', 'rapidocr'}} & set(sys.modules))"]
    env = os.environ | {CACHE_VARIABLE: str(tmp_path)}
    assert [subprocess.check_output(line, env=env, text=True).strip() for _ in range(2)] == [
        "{'onnx'}",
        "set()",
    ]


def test_the_finder_has_no_denormal_weight_and_its_others_are_as_trained():
    path = ocr_models._model("det")
    before, after = (
        np.concatenate([numpy_helper.to_array(each).ravel() for each in model.graph.initializer])
        for model in (onnx.load(path), onnx.load_from_string(quantising.without_denormals(path)))
    )
    smallest = np.finfo(np.float32).smallest_normal
    assert abs(before[before != 0]).min() < smallest <= abs(after[after != 0]).min()
    assert abs(before - after).max() < 1e-12
