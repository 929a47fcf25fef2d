from collections import Counter

import onnx

from kairos.reading.ocr import networks as ocr_models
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
