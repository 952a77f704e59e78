"""An ONNX graph under construction."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from risorius_models.conversion.functions import DOMAIN, FUNCTIONS, OPSET

Shapes = Mapping[str, tuple[int, ...]]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, kind: str, *inputs: str | ArrayLike, name: str = "", **attributes: Any) -> str:
        """Append a node, whose inputs are tensor names or constants, and name its output."""
        name = name or f"{kind}_{len(self._nodes)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        domain = DOMAIN if kind in FUNCTIONS else ""
        self._nodes.append(helper.make_node(kind, names, [name], domain=domain, **attributes))
        return name

    def serialize(self, name: str, inputs: Shapes, outputs: Shapes) -> bytes:
        """The ONNX file. Its inputs are bytes and its outputs floats."""
        ends = _declare(inputs, onnx.TensorProto.UINT8), _declare(outputs, onnx.TensorProto.FLOAT)
        graph = helper.make_graph(self._nodes, name, *ends, self._constants)
        used = {node.op_type for node in self._nodes}
        model = helper.make_model(
            graph,
            ir_version=8,
            opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(DOMAIN, 1)],
            functions=[function for kind, function in FUNCTIONS.items() if kind in used],
        )
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
        return bytes(model.SerializeToString())

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _declare(shapes: Shapes, kind: int) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(name, kind, shape) for name, shape in shapes.items()]
