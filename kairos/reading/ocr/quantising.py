"""Makes each network about twice as fast, by rounding its weights.

The reader does its large products in 8-bit numbers. Nearly all of its work is in blocks of two 1×1
convolutions round a GELU, and in the last layer, which scores every character. The runtime's own quantised
convolution is slow, so those become matrix products. In 8 bits the finder would lose words.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from kairos.reading.rounding import LARGEST_WEIGHT, RUNTIME_OPERATORS, quantised

_BLOCK = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]
_LAST_LAYER = ["MatMul", "Add", "Softmax"]
_NEGLIGIBLE = 1e-15


def without_denormals(path: Path) -> bytes:
    """Training left many weights all but zero, and an Intel processor multiplies those 100 times slower.

    The runtime's own switch for this would hold only on the thread that builds the session.
    """
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if (values := numpy_helper.to_array(tensor)).dtype == np.float32:
            tensor.CopyFrom(numpy_helper.from_array(values * (abs(values) > _NEGLIGIBLE), tensor.name))
    return bytes(model.SerializeToString())


def quantise(path: Path) -> bytes:
    """Its output is the scores before the softmax, which is needed for few of them."""
    model = onnx.load(path)
    graph = _Graph(model.graph)
    nodes = graph.rewritten()
    used = {name for node in nodes for name in node.input}
    weights = [tensor for name, tensor in graph.weights.items() if name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, path.stem, model.graph.input, model.graph.output, weights))
    model.opset_import.append(helper.make_opsetid(RUNTIME_OPERATORS, 1))
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.weights = {each.name: each for each in graph.initializer}
        self._old: list[NodeProto] = []
        self._new: list[NodeProto] = []
        # The export is strewn with copies, which would hide the blocks.
        originals: dict[str, str] = {}
        for node in graph.node:
            node.input[:] = [originals.get(name, name) for name in node.input]
            if node.op_type == "Identity" and node.output[0] != graph.output[0].name:
                originals[node.output[0]] = node.input[0]
            else:
                self._old.append(node)

    def rewritten(self) -> list[NodeProto]:
        operators, at = [node.op_type for node in self._old], 0
        while at < len(operators):
            if operators[at : at + len(_BLOCK)] == _BLOCK:
                self._block(self._old[at : at + len(_BLOCK)])
                at += len(_BLOCK)
            elif operators[at : at + len(_LAST_LAYER)] == _LAST_LAYER:
                product, bias, softmax = self._old[at : at + 3]
                self._product(
                    product.input[0], self._weight(product).T, self._weight(bias), softmax.output[0]
                )
                at += 3
            else:
                self._new.append(self._old[at])
                at += 1
        return self._new

    def _block(self, nodes: Sequence[NodeProto]) -> None:
        widen, first_bias, *_, narrow, second_bias = nodes
        result = second_bias.output[0]
        rows, wide, active, narrowed = (f"{result}/{step}" for step in range(4))
        self._new.append(helper.make_node("Transpose", [widen.input[0]], [rows], perm=(0, 2, 3, 1)))
        self._product(rows, self._weight(widen), self._weight(first_bias), wide)
        self._new.append(helper.make_node("Gelu", [wide], [active], domain=RUNTIME_OPERATORS))
        self._product(active, self._weight(narrow), self._weight(second_bias), narrowed)
        self._new.append(helper.make_node("Transpose", [narrowed], [result], perm=(0, 3, 1, 2)))

    def _product(self, rows: str, matrix: NDArray[Any], bias: NDArray[Any], result: str) -> None:
        rounded, scales = quantised(matrix, LARGEST_WEIGHT)
        names = [f"{result}/{part}" for part in ("matrix", "scales", "bias")]
        parts: list[NDArray[Any]] = [rounded.T, scales, bias]
        for name, values in zip(names, parts, strict=True):
            self.weights[name] = numpy_helper.from_array(values, name)
        inputs = [rows, names[0], names[1], "", names[2]]  # The fourth would be the matrix's zero point.
        self._new.append(
            helper.make_node("DynamicQuantizeMatMul", inputs, [result], domain=RUNTIME_OPERATORS)
        )

    def _weight(self, node: NodeProto) -> NDArray[Any]:
        return numpy_helper.to_array(self.weights[node.input[1]]).squeeze()
