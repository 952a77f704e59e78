"""A TensorFlow Lite file as a list of operations and float32 constants."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers
from numpy.typing import NDArray

_DTYPES = {
    tflite.TensorType.FLOAT32: "<f4",
    tflite.TensorType.FLOAT16: "<f2",
    tflite.TensorType.INT32: "<i4",
}


def _names(enumeration: type) -> dict[int, str]:
    return {value: name for name, value in vars(enumeration).items() if isinstance(value, int)}


_OPERATORS = _names(tflite.BuiltinOperator)
_OPTIONS = _names(tflite.BuiltinOptions)
_INDEX_VECTORS = _names(tflite.SparseIndexVector)


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    value: NDArray[Any] | None


@dataclass(frozen=True)
class Operation:
    kind: str
    inputs: list[Tensor]
    output: Tensor
    options: Any  # A dict for custom operations, else the schema's options table or None.


@dataclass(frozen=True)
class LiteModel:
    input: Tensor
    operations: list[Operation]
    outputs: list[Tensor]


def read_model(data: bytes) -> LiteModel:
    model = tflite.Model.GetRootAsModel(data, 0)
    graph = model.Subgraphs(0)
    tensors = [_read_tensor(model, graph.Tensors(i)) for i in range(graph.TensorsLength())]
    operations = []
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        kind = _read_kind(model.OperatorCodes(operator.OpcodeIndex()))
        inputs = [tensors[i] for i in operator.InputsAsNumpy()]
        if kind in ("DEQUANTIZE", "DENSIFY"):  # Done already, by _read_tensor.
            tensors[operator.Outputs(0)] = inputs[0]
        else:
            output = tensors[operator.Outputs(0)]
            operations.append(Operation(kind, inputs, output, _read_options(operator)))
    outputs = [tensors[i] for i in graph.OutputsAsNumpy()]
    return LiteModel(tensors[graph.Inputs(0)], operations, outputs)


def _read_kind(code: Any) -> str:
    if code.CustomCode():
        return str(code.CustomCode().decode())
    return _OPERATORS[code.BuiltinCode()]


def _read_options(operator: Any) -> Any:
    if operator.CustomOptionsLength():
        return flexbuffers.Loads(operator.CustomOptionsAsNumpy().tobytes())
    if operator.BuiltinOptions() is None:
        return None
    return _read_union(_OPTIONS[operator.BuiltinOptionsType()], operator.BuiltinOptions())


def _read_union(type_name: str, table: Any) -> Any:
    value = getattr(tflite, type_name)()
    value.Init(table.Bytes, table.Pos)
    return value


def _read_tensor(model: Any, tensor: Any) -> Tensor:
    shape = tuple(tensor.Shape(i) for i in range(tensor.ShapeLength()))
    buffer = model.Buffers(tensor.Buffer())
    value = None
    if buffer.DataLength():
        value = buffer.DataAsNumpy().view(_DTYPES[tensor.Type()])
        if value.dtype.kind == "f":
            value = value.astype(np.float32)
        if tensor.Sparsity():
            value = _densify(value, shape, tensor.Sparsity())
        value = value.reshape(shape)
    return Tensor(tensor.Name().decode(), shape, value)


def _densify(values: NDArray[Any], shape: tuple[int, ...], sparsity: Any) -> NDArray[Any]:
    """Expand a pointwise kernel stored as compressed sparse rows, one per output channel."""
    last = sparsity.DimMetadata(sparsity.DimMetadataLength() - 1)
    starts = _read_union(_INDEX_VECTORS[last.ArraySegmentsType()], last.ArraySegments())
    columns = _read_union(_INDEX_VECTORS[last.ArrayIndicesType()], last.ArrayIndices())
    rows = np.repeat(np.arange(shape[0]), np.diff(starts.ValuesAsNumpy()))
    dense = np.zeros((shape[0], shape[-1]), np.float32)
    dense[rows, columns.ValuesAsNumpy()] = values
    return dense
