"""A trained GRU as an ONNX model that takes raw features and gives finished values.

Inputs: `values` (time, batch, features) and, if causal, `state` (layers, batch, units).
Outputs: `outputs` (time, batch, targets) and, if causal, `next_state`.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from risorius.arrays import Floats
from risorius_training.affect.gru import LAYERS, UNITS, Weights
from risorius_training.corpora.labels import kind_of

_OPSET, _IR_VERSION = 17, 8


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, op: str, *inputs: Any, to: Sequence[str] | int = 1, **attributes: Any) -> Any:
        """Append a node whose inputs are names or arrays; give the name or names of its outputs."""
        names = [f"{op}{len(self.nodes)}_{i}" for i in range(to)] if isinstance(to, int) else to
        self.nodes.append(helper.make_node(op, list(map(self._name, inputs)), names, **attributes))
        return names[0] if len(names) == 1 else names

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _add_layer(graph: _Graph, layer: Weights, values: str, state: str) -> tuple[str, str]:
    directions = len(layer["input"])
    values, state = graph.add(
        "GRU",
        *(values, layer["input"], layer["recurrent"], layer["bias"].reshape(directions, -1)),
        *("", state),
        to=2,
        hidden_size=UNITS,
        linear_before_reset=1,
        direction="forward" if directions == 1 else "bidirectional",
    )
    if directions == 1:
        return graph.add("Squeeze", values, [1]), state
    return graph.add(
        "Reshape", graph.add("Transpose", values, perm=[0, 2, 1, 3]), [0, 0, -1]
    ), state


def _add_head(graph: _Graph, weights: Weights, values: str, targets: Sequence[str]) -> None:
    parts = []
    for kind, group in groupby(range(len(targets)), lambda column: kind_of(targets[column])):
        columns = list(group)
        product = graph.add("MatMul", values, weights["head"][:, columns])
        raw = graph.add("Add", product, weights["bias"][columns])
        if kind == "expression":
            parts.append(graph.add("Softmax", raw, axis=-1))
        else:
            parts.append(graph.add("Clip", raw, -1.0, 1.0) if kind == "affect" else raw)
    graph.add("Concat", *parts, to=["outputs"], axis=-1)


def to_onnx(weights: Weights, mean: Floats, scale: Floats, targets: Sequence[str]) -> bytes:
    """The network saw (values - mean) / scale in training. The classes must be adjacent."""
    causal = len(weights["layers"][0]["input"]) == 1
    graph = _Graph()
    values = graph.add("Div", graph.add("Sub", "values", mean), scale)
    states = graph.add("Split", "state", to=LAYERS, axis=0) if causal else [""] * LAYERS
    next_states = []
    for layer, state in zip(weights["layers"], states, strict=True):
        values, next_state = _add_layer(graph, layer, values, state)
        next_states.append(next_state)
    _add_head(graph, weights, values, targets)
    inputs = {"values": ["time", "batch", len(mean)]}
    outputs = {"outputs": ["time", "batch", len(targets)]}
    if causal:
        graph.add("Concat", *next_states, to=["next_state"], axis=0)
        inputs["state"] = outputs["next_state"] = [LAYERS, "batch", UNITS]
    body = helper.make_graph(graph.nodes, "gru", _ports(inputs), _ports(outputs), graph.constants)
    model = helper.make_model(
        body, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
    )
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def _ports(shapes: dict[str, Any]) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]
