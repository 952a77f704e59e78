"""From a converted ONNX graph to steps.

A feature map becomes one step for each row, with the Add and the activation that follow a layer
fused into it. Operators that only move values (Transpose, Reshape, Concat, DepthToSpace) cost
nothing at run time: they are applied here, to arrays of addresses.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from risorius.arrays import Floats, Ints
from risorius.runtime.compiled import convolution, geometry, integers, layers
from risorius.runtime.compiled.emitter import Kernel
from risorius.runtime.compiled.schedule import Address, Memory, Step
from risorius.runtime.compiled.targets import Target

_MARGIN_PIXELS = 2  # The widest padding of any convolution.
_ZEROS = 1 << 14  # Floats; more than any row.
# Reading more weights than this costs more than widening them, so they stay float16 if they fit.
_MANY_WEIGHTS = 8192
# In a layer no higher than this, weights outweigh rows: its rows run back to back to share them.
_FEW_ROWS = 12
_WORTH_NARROWING = 1024  # Weights. With fewer, making integers costs more than it saves.

_ACTIVATIONS: dict[str, layers.Activation] = {"Relu": "relu", "ChannelPRelu": "prelu"}
_MOVES = ("Transpose", "Reshape", "Concat", "DepthToSpace", "FromPatch", "MergeLandmarks")

Operands = list[Step | Address | Floats]


@dataclass(frozen=True)
class FeatureMap:
    rows: list[Step]
    width: int
    depth: int


@dataclass(frozen=True)
class Scattered:
    """A tensor as the offsets of its values in memory, and the steps that put them there."""

    offsets: Ints
    steps: list[Step]


class Lowering:
    def __init__(self, model: onnx.ModelProto, target: Target) -> None:
        graph = model.graph
        self.memory = Memory()
        self._target = target
        self._zero_row = Address(self.memory.reserve(_ZEROS, margin=_ZEROS))
        self._nodes = {node.output[0]: node for node in graph.node}
        self._constants = {item.name: numpy_helper.to_array(item) for item in graph.initializer}
        self._shapes = {
            value.name: tuple(size.dim_value for size in value.type.tensor_type.shape.dim)
            for value in (*graph.input, *graph.value_info, *graph.output)
        }
        self._frames: dict[str, Step] = {}
        self.input_shape = self._shapes[graph.input[0].name]
        self._maps = {graph.node[0].output[0]: self._scale_picture(graph.node[0])}
        for name, node in self._nodes.items():  # In order, so that nothing recurses deeply.
            if node.op_type in _ACTIVATIONS:
                self._map(name)
        self.outputs = {
            value.name: (self._gather(self._scattered(value.name)), self._shapes[value.name])
            for value in graph.output
        }

    def _scale_picture(self, node: onnx.NodeProto) -> FeatureMap:
        _, height, width, channels = self.input_shape
        gain, low = (self._constants[name].item() for name in node.input[1:])
        kernel = layers.InputRow(width * channels, gain, low)
        rows: list[Operands] = [[np.array([y], np.int32)] for y in range(height)]
        return _feature_map(kernel, rows, width, channels)

    def _map(self, name: str) -> FeatureMap:
        if name not in self._maps:
            node = self._nodes[name]
            lower = self._patch if node.op_type == "SamplePatch" else self._layer
            self._maps[name] = lower(node)
        return self._maps[name]

    def _layer(self, node: onnx.NodeProto) -> FeatureMap:
        _, channels, height, width = self._shapes[node.output[0]]
        depth = math.ceil(channels / self._target.lanes) * self._target.lanes
        activation = _ACTIVATIONS.get(node.op_type, "none")
        gains, residual = [], None
        if activation == "prelu":
            gains = [_padded(self._constants[node.input[1]].ravel() - 1, depth)]
        if activation != "none":
            node = self._nodes[node.input[0]]
        if node.op_type == "Add":
            terms = (self._nodes[name] for name in node.input)
            other, node = sorted(terms, key=lambda term: term.op_type in ("Conv", "Resize"))
            residual = self._map(
                (other.input if other.op_type == "PadChannels" else other.output)[0]
            )
        ending = layers.Ending(width, depth, residual.depth if residual else 0, activation)
        lower = {"Conv": self._convolution, "MaxPool": self._max_pool, "Resize": self._upsample}
        kernel, rows = lower[node.op_type](node, self._map(node.input[0]), ending)
        for y in range(height):
            rows[y] += ([residual.rows[y]] if residual else []) + gains
        made = _feature_map(kernel, rows, width, depth)
        if node.op_type == "Conv" and height <= _FEW_ROWS:
            for row in made.rows:
                row.together = made.rows
        return made

    def _convolution(
        self, node: onnx.NodeProto, source: FeatureMap, ending: layers.Ending
    ) -> tuple[Kernel, list[Operands]]:
        weights, bias = (self._constants[name] for name in node.input[1:])
        top, left, *_ = _attribute(node, "pads")
        size = weights.shape[2]
        window = layers.Window(size, _attribute(node, "strides")[0], left, source.depth)
        weights, bias = _padded(weights, ending.depth), _padded(bias, ending.depth)
        rows: Operands = [*[self._zero_row] * top, *source.rows, *[self._zero_row] * size]
        starts = range(0, self._shapes[node.output[0]][2] * window.stride, window.stride)
        windows = [rows[y : y + size] for y in starts]
        kernel: Kernel
        packed: Operands
        if _attribute(node, "group") > 1:
            kernel = layers.Depthwise(ending, window)
            packed = [weights.transpose(2, 3, 0, 1).ravel()]
        elif narrow := self._narrowing(source, window, ending):
            kernel, packed = self._in_integers(weights, window, ending, narrow)
            windows = [[Step(narrow, read, narrow.size)] for read in windows]
        else:
            kernel, packed = self._in_floats(weights, window, ending)
        return kernel, [[*read, *packed, bias] for read in windows]

    def _narrowing(
        self, source: FeatureMap, window: layers.Window, ending: layers.Ending
    ) -> integers.Narrow | None:
        """How to turn a convolution's rows into integers, if that pays."""
        n_weights = window.size**2 * source.depth * ending.depth
        pays = self._target.integers and ending.width > 1 and n_weights >= _WORTH_NARROWING
        return integers.Narrow.of(window, source.width, self._target.lanes) if pays else None

    def _in_floats(
        self, weights: Floats, window: layers.Window, ending: layers.Ending
    ) -> tuple[Kernel, Operands]:
        by_row = _by_row(weights, window)
        half = weights.size > _MANY_WEIGHTS and (weights.astype(np.float16) == weights).all()
        tilings = convolution.plan_tiles(ending, self._target.lanes, self._target.registers)
        product = convolution.Product(ending, window, by_row.shape[2], tilings)
        kernel = convolution.FloatConvolution(product, bool(half))
        return kernel, [kernel.pack(by_row, self._target.lanes)]

    def _in_integers(
        self, weights: Floats, window: layers.Window, ending: layers.Ending, narrow: integers.Narrow
    ) -> tuple[Kernel, Operands]:
        by_row = _by_row(weights, window)
        by_row = np.pad(by_row, [(0, 0), (0, 0), (0, by_row.shape[2] % 2)])  # Whole pairs.
        # One register holds products until they are added.
        tilings = convolution.plan_tiles(ending, self._target.lanes, self._target.registers - 1)
        product = convolution.Product(ending, window, by_row.shape[2], tilings)
        kernel = integers.IntegerConvolution(product, narrow)
        return kernel, [*kernel.pack(by_row, self._target.lanes)]

    def _max_pool(
        self, node: onnx.NodeProto, source: FeatureMap, ending: layers.Ending
    ) -> tuple[Kernel, list[Operands]]:
        pairs = zip(source.rows[::2], source.rows[1::2], strict=True)
        return layers.MaxPool(ending), [list(pair) for pair in pairs]

    def _upsample(
        self, node: onnx.NodeProto, source: FeatureMap, ending: layers.Ending
    ) -> tuple[Kernel, list[Operands]]:
        rows = [source.rows[0], *source.rows, source.rows[-1]]
        pairs = [(y, y + side) for y in range(1, len(rows) - 1) for side in (-1, 1)]
        return layers.Upsample(ending), [[rows[near], rows[far]] for near, far in pairs]

    def _patch(self, node: onnx.NodeProto) -> FeatureMap:
        source, frame = self._map(node.input[0]), self._frame(node.input[1])
        centres = self._constants[node.input[2]][0]
        first, second, *_ = (self.memory.pin(row) for row in source.rows)
        width, size = centres.shape[1], (source.width, len(source.rows))
        kernel = geometry.SamplePatch(width, source.depth, size, second - first)
        rows: list[Operands] = [[Address(first), frame, row] for row in centres]
        patch = _feature_map(kernel, rows, width, source.depth)
        for row in patch.rows:
            row.after = source.rows
        return patch

    def _frame(self, name: str) -> Step:
        if name not in self._frames:
            mesh_name, *others = self._nodes[name].input
            ends, subset, scale, margin, size = (self._constants[other] for other in others)
            mesh = self._scattered(mesh_name)
            points = self._gather(Scattered(mesh.offsets[[*ends, *subset], :2], mesh.steps))
            kernel = geometry.PatchFrame(len(subset), scale.item(), tuple(margin), tuple(size))
            self._frames[name] = Step(kernel, [points], size=6)
        return self._frames[name]

    def _scattered(self, name: str) -> Scattered:
        node, shape = self._nodes[name], self._shapes[name]
        if node.op_type not in _MOVES:
            source = self._map(name)
            starts = np.array([self.memory.pin(row) for row in source.rows])
            channels, rows, columns = np.indices(shape[1:])
            return Scattered((starts[rows] + columns * source.depth + channels)[None], source.rows)
        if node.op_type == "Concat":
            return _joined([self._scattered(part) for part in node.input], _attribute(node, "axis"))
        values = self._scattered(node.input[0])
        match node.op_type:
            case "Transpose":
                offsets = values.offsets.transpose(_attribute(node, "perm"))
            case "DepthToSpace":
                blocks = values.offsets.reshape(2, 2, shape[1], shape[2] // 2, shape[3] // 2)
                offsets = blocks.transpose(2, 3, 0, 4, 1)
            case "FromPatch":
                frame, scale = self._frame(node.input[1]), self._constants[node.input[2]]
                operands: Operands = [self._gather(values), frame, scale]
                values = self._pinned(Step(geometry.FromPatch(shape[0]), operands, 2 * shape[0]))
                offsets = values.offsets
            case "MergeLandmarks":
                values = self._landmark_values(node, values)
                offsets = values.offsets[self._constants[node.input[3]]]
            case _:
                offsets = values.offsets
        return Scattered(offsets.reshape(shape), values.steps)

    def _landmark_values(self, node: onnx.NodeProto, mesh: Scattered) -> Scattered:
        parts = [mesh, self._scattered(node.input[1])]
        for lid in self._constants[node.input[2]]:
            depths = self._gather(Scattered(mesh.offsets.ravel()[lid], mesh.steps))
            parts.append(self._pinned(Step(geometry.Mean(len(lid)), [depths], size=1)))
        return _joined(parts, axis=None)

    def _pinned(self, step: Step) -> Scattered:
        return Scattered(self.memory.pin(step) + np.arange(step.size), [step])

    def _gather(self, values: Scattered) -> Step:
        offsets = values.offsets.ravel().astype(np.int32)
        kernel = geometry.Gather(len(offsets))
        return Step(kernel, [Address(0), offsets], len(offsets), after=values.steps)


def _feature_map(kernel: Kernel, rows: list[Operands], width: int, depth: int) -> FeatureMap:
    steps = [Step(kernel, operands, width * depth, _MARGIN_PIXELS * depth) for operands in rows]
    return FeatureMap(steps, width, depth)


def _by_row(weights: Floats, window: layers.Window) -> Floats:
    """(outputs, channels, size, size) weights as (outputs, size, taps), to match a row's layout."""
    by_pixel = _padded(weights.swapaxes(0, 1), window.depth).transpose(1, 2, 3, 0)
    taps = (window.size - 1) * window.depth + weights.shape[1]
    return by_pixel.reshape(len(weights), window.size, -1)[..., :taps]


def _joined(parts: list[Scattered], axis: int | None) -> Scattered:
    offsets = np.concatenate([part.offsets for part in parts], axis)
    return Scattered(offsets, [step for part in parts for step in part.steps])


def _padded(array: Floats, length: int) -> Floats:
    return np.pad(array, [(0, length - len(array))] + [(0, 0)] * (array.ndim - 1))


def _attribute(node: onnx.NodeProto, name: str) -> Any:
    return helper.get_node_attr_value(node, name)
