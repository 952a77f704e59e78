"""Each TensorFlow Lite operation of the face networks, as ONNX nodes.

This covers the operations and options that these three files use, not the format at large.
"""

from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from risorius_models.conversion.graph import Graph
from risorius_models.conversion.tflite_file import LiteModel, Operation, Tensor

Node = tuple[str, list[Any], dict[str, Any]]  # Operator, inputs, attributes.

INPUT = "image"
_AFFINE = np.ix_([0, 1], [0, 1, 3])  # The part of a 4x4 matrix that moves points in the plane.


class Translation:
    """A model's operations, added to `graph`. Feature maps keep their names and become NCHW.

    The model takes RGB from `low` to 1; the graph takes BGR bytes, as OpenCV gives them.
    """

    def __init__(self, model: LiteModel, low: float) -> None:
        self.graph = Graph()
        self._producers = {operation.output.name: operation for operation in model.operations}
        scaled = self.graph.add("ScalePicture", INPUT, (1 - low) / 255, low)
        self._names = {model.input.name: scaled}
        self._input = model.input

    def tensor(self, tensor: Tensor) -> str:
        """The ONNX name of a tensor, after adding whatever it still needs."""
        if tensor.name not in self._names:
            self._names[tensor.name] = self._translate(self._producers[tensor.name])
        return self._names[tensor.name]

    def reshaped(self, tensor: Tensor, shape: tuple[int, ...], name: str = "") -> str:
        """A tensor's values, in TensorFlow Lite's order, in another shape."""
        producer = self._producers[tensor.name]
        if producer.kind in ("RESHAPE", "STRIDED_SLICE"):  # The one slice keeps everything.
            return self.reshaped(producer.inputs[0], shape, name)
        values = self.tensor(tensor)
        if len(tensor.shape) == 4:
            values = self.graph.add("Transpose", values, perm=[0, 2, 3, 1])
        return self.graph.add("Reshape", values, shape, name=name)

    def _translate(self, operation: Operation) -> str:
        kind, inputs, attributes = getattr(self, f"_{operation.kind.lower()}")(operation)
        name = operation.output.name
        if not getattr(operation.options, "FusedActivationFunction", int)():
            return self.graph.add(kind, *inputs, name=name, **attributes)
        return self.graph.add("Relu", self.graph.add(kind, *inputs, **attributes), name=name)

    def _made_by(self, tensor: Tensor, kind: str) -> tuple[Tensor, NDArray[Any]]:
        """The input and the constant of the operation behind a tensor, to fold into its user."""
        operation = self._producers[tensor.name]
        assert operation.kind == kind
        return operation.inputs[0], _value(operation.inputs[1])

    def _convolution(self, operation: Operation, kernel: NDArray[Any], group: int) -> Node:
        source, _, bias = operation.inputs
        stride = operation.options.StrideH()
        pads = [0, 0, 0, 0]
        if operation.options.Padding() == tflite.Padding.SAME:
            reach = (operation.output.shape[1] - 1) * stride + kernel.shape[2]
            total = max(reach - source.shape[1], 0)
            pads = [total // 2] * 2 + [total - total // 2] * 2
        elif source is not self._input and self._producers[source.name].kind == "PAD":
            source, widths = self._made_by(source, "PAD")
            pads = widths[1:3].T.ravel().tolist()
        if source is self._input:
            kernel = kernel[:, ::-1]
        attributes = {"strides": [stride] * 2, "pads": pads, "group": group}
        return "Conv", [self.tensor(source), kernel, _value(bias)], attributes

    def _conv_2d(self, operation: Operation) -> Node:
        return self._convolution(operation, _value(operation.inputs[1]).transpose(0, 3, 1, 2), 1)

    def _depthwise_conv_2d(self, operation: Operation) -> Node:
        kernel = _value(operation.inputs[1]).transpose(3, 0, 1, 2)
        return self._convolution(operation, kernel, len(kernel))

    def _prelu(self, operation: Operation) -> Node:
        slope = _value(operation.inputs[1]).reshape(-1, 1, 1, 1)
        return "ChannelPRelu", [self.tensor(operation.inputs[0]), slope], {"channels": len(slope)}

    def _relu(self, operation: Operation) -> Node:
        return "Relu", [self.tensor(operation.inputs[0])], {}

    def _add(self, operation: Operation) -> Node:
        return "Add", [self.tensor(term) for term in operation.inputs], {}

    def _pad(self, operation: Operation) -> Node:
        source = operation.inputs[0]
        identity = np.eye(operation.output.shape[3], source.shape[3])[:, :, None, None]
        return "PadChannels", [self.tensor(source), identity], {}

    def _max_pool_2d(self, operation: Operation) -> Node:
        attributes = {"kernel_shape": [2, 2], "strides": [2, 2]}
        return "MaxPool", [self.tensor(operation.inputs[0])], attributes

    def _resize_bilinear(self, operation: Operation) -> Node:
        inputs = [self.tensor(operation.inputs[0]), "", [1.0, 1.0, 2.0, 2.0]]
        return "Resize", inputs, {"mode": "linear", "coordinate_transformation_mode": "half_pixel"}

    def _depth_to_space(self, operation: Operation) -> Node:
        return "DepthToSpace", [self.tensor(operation.inputs[0])], {"blocksize": 2, "mode": "DCR"}

    def _concatenation(self, operation: Operation) -> Node:
        parts = [self.reshaped(part, part.shape) for part in operation.inputs]
        return "Concat", parts, {"axis": operation.options.Axis()}

    def _landmarks2transformmatrix(self, operation: Operation) -> Node:
        mesh, scale = self._made_by(operation.inputs[0], "MUL")
        options = operation.options
        inputs = [
            self.reshaped(mesh, (-1, 3)),
            [options["left_rotation_idx"], options["right_rotation_idx"]],
            options["subset_idxs"],
            scale,
            [options["scale_x"], options["scale_y"]],
            [float(options["output_width"]), float(options["output_height"])],
        ]
        return "PatchFrame", inputs, {}

    def _transformtensorbilinear(self, operation: Operation) -> Node:
        source, frame = operation.inputs
        rows, columns = np.indices(operation.output.shape[1:3]) + 0.5
        centres = np.stack([columns, rows, np.ones_like(rows)], axis=-1)[None]
        last = [source.shape[2] - 1.0, source.shape[1] - 1.0]
        return "SamplePatch", [self.tensor(source), self.tensor(frame), centres, last], {}

    def _transformlandmarks(self, operation: Operation) -> Node:
        points = self.reshaped(operation.inputs[0], (-1, 2))
        frame, scale = self._made_by(operation.inputs[1], "MUL")
        return "FromPatch", [points, self.tensor(frame), scale[0][_AFFINE]], {}


def _value(tensor: Tensor) -> NDArray[Any]:
    assert tensor.value is not None
    return tensor.value
