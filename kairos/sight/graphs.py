"""SigLIP's two towers as ONNX graphs, written from the published weights. Both are plain transformers."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from kairos.reading.rounding import LARGEST_WEIGHT, RUNTIME_OPERATORS, quantised

Weights = Callable[[str], NDArray[np.float32]]
"""A published tensor by its name."""

_HEAD_WIDTH = 64
_EPSILON = 1e-6


def picture_tower(weights: Weights, layers: int) -> onnx.ModelProto:
    """From `patches`, a row for each square of the picture, to `vector`."""
    graph = _Graph(weights, "vision_model")
    kernel = graph.weight("embeddings.patch_embedding.weight")
    kernel = kernel.reshape(len(kernel), -1)
    positions = graph.weight("embeddings.position_embedding.weight")
    states = graph.node("MatMul", "patches", kernel.T)
    states = graph.node("Add", states, positions + graph.weight("embeddings.patch_embedding.bias"))
    for layer in range(layers):
        states = graph.layer(f"encoder.layers.{layer}", states)
    pooled = graph.pooled(graph.normalised("post_layernorm", states))
    return graph.finish("patches", (len(positions), kernel.shape[1]), pooled)


def text_tower(weights: Weights, layers: int) -> onnx.ModelProto:
    """From `tokens`, their rows of the token table, to `vector`."""
    graph = _Graph(weights, "text_model")
    positions = graph.weight("embeddings.position_embedding.weight")
    states = graph.node("Add", "tokens", positions)
    for layer in range(layers):
        states = graph.layer(f"encoder.layers.{layer}", states, last_row_only=layer == layers - 1)
    pooled = graph.linear("head", graph.normalised("final_layer_norm", states))
    return graph.finish("tokens", positions.shape, pooled)


class _Graph:
    """Each method adds nodes, and returns the name of their result. States have a row for each token."""

    def __init__(self, weights: Weights, tower: str) -> None:
        self._weights = weights
        self._tower = tower
        self._width = self.weight("embeddings.position_embedding.weight").shape[1]
        self._names = (f"t{number}" for number in count())
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_OPERATORS, 1)]
        self._model = helper.make_model(onnx.GraphProto(name=tower), opset_imports=versions, ir_version=9)

    def weight(self, name: str) -> NDArray[np.float32]:
        return self._weights(f"{self._tower}.{name}")

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = next(self._names)
        self._model.graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def layer(self, name: str, states: str, *, last_row_only: bool = False) -> str:
        normalised = asking = self.normalised(f"{name}.layer_norm1", states)
        if last_row_only:
            states, asking = (self.node("Gather", each, np.array([-1])) for each in (states, normalised))
        attended = self._attention(
            self.linear(f"{name}.self_attn.q_proj", asking),
            self.linear(f"{name}.self_attn.k_proj", normalised),
            self.linear(f"{name}.self_attn.v_proj", normalised),
        )
        states = self.node("Add", states, self.linear(f"{name}.self_attn.out_proj", attended))
        return self._feed_forward(f"{name}.mlp", f"{name}.layer_norm2", states)

    def pooled(self, states: str) -> str:
        """One learnt query attends to all the patches."""
        matrices = np.split(self.weight("head.attention.in_proj_weight"), 3)
        biases = np.split(self.weight("head.attention.in_proj_bias"), 3)
        sources = (self._constant(self.weight("head.probe")[0]), states, states)
        attended = self._attention(*map(self._product, sources, matrices, biases))
        return self._feed_forward(
            "head.mlp", "head.layernorm", self.linear("head.attention.out_proj", attended)
        )

    def normalised(self, name: str, states: str) -> str:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", states, scale, bias, epsilon=_EPSILON)

    def linear(self, name: str, states: str) -> str:
        return self._product(states, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def finish(self, source: str, shape: tuple[int, ...], pooled: str) -> onnx.ModelProto:
        graph = self._model.graph
        graph.node.append(helper.make_node("LpNormalization", [pooled], ["vector"]))
        graph.input.append(helper.make_tensor_value_info(source, TensorProto.FLOAT, shape))
        graph.output.append(helper.make_tensor_value_info("vector", TensorProto.FLOAT, (1, self._width)))
        return self._model

    def _feed_forward(self, name: str, norm: str, states: str) -> str:
        hidden = self.linear(f"{name}.fc1", self.normalised(norm, states))
        hidden = self.node("FastGelu", hidden, domain=RUNTIME_OPERATORS)
        return self.node("Add", states, self.linear(f"{name}.fc2", hidden))

    def _attention(self, queries: str, keys: str, values: str) -> str:
        def by_head(rows: str, order: tuple[int, ...]) -> str:
            split = self.node("Reshape", rows, np.array([0, -1, _HEAD_WIDTH]))
            return self.node("Transpose", split, perm=order)

        scores = self.node("MatMul", by_head(queries, (1, 0, 2)), by_head(keys, (1, 2, 0)))
        shares = self.node("Softmax", self.node("Mul", scores, np.array(_HEAD_WIDTH**-0.5, np.float32)))
        mixed = self.node(
            "Transpose", self.node("MatMul", shares, by_head(values, (1, 0, 2))), perm=(1, 0, 2)
        )
        return self.node("Reshape", mixed, np.array([0, -1]))

    def _product(self, states: str, matrix: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        """`states @ matrix.T + bias`, in whole numbers.

        The runtime takes one scale for all the rows. A few tokens have huge activations, which would round
        the others away, so each row is first divided by its own peak.
        """
        peaks = self.node("ReduceMax", self.node("Abs", states), np.array([-1]))
        levelled = self.node("Div", states, peaks)
        rounded, scales = quantised(matrix, LARGEST_WEIGHT)
        product = self.node("DynamicQuantizeMatMul", levelled, rounded.T, scales, domain=RUNTIME_OPERATORS)
        return self.node("Add", self.node("Mul", product, peaks), bias)

    def _constant(self, values: NDArray[Any]) -> str:
        name = next(self._names)
        self._model.graph.initializer.append(numpy_helper.from_array(values, name))
        return name
