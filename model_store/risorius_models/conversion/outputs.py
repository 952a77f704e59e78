"""What each converted network gives back."""

import math

import numpy as np

from risorius_models.conversion.graph import Shapes
from risorius_models.conversion.layers import INPUT, Translation
from risorius_models.conversion.tflite_file import LiteModel, read_model

# The mesh's "hidden" output: these activations, each flattened by row, column and channel.
# Bundles are trained on them.
HIDDEN_TENSORS = (
    "p_re_lu_17",  # Trunk, 3x3x128.
    "p_re_lu_30",  # Lips, 2x2x128.
    "p_re_lu_43",  # Eye on the picture's left, 2x2x128.
    "p_re_lu_63",  # Eye on the picture's right, 2x2x128.
)

_IRIS_POINTS = 5
_LID_POINTS = 16


def convert(name: str, data: bytes) -> bytes:
    """The ONNX file of the network `name`, from its TensorFlow Lite file."""
    model = read_model(data)
    translation = Translation(model, low=0.0 if name == "mesh" else -1.0)
    for operation in model.operations:  # In order, so that no translation recurses deeply.
        if operation.kind in ("PRELU", "ADD"):
            translation.tensor(operation.output)
    add_outputs = _add_mesh_outputs if name == "mesh" else _add_detector_outputs
    outputs = add_outputs(model, translation)
    return translation.graph.serialize(name, {INPUT: model.input.shape}, outputs)


def _add_detector_outputs(model: LiteModel, translation: Translation) -> Shapes:
    boxes, scores = model.outputs
    shapes = {"boxes": boxes.shape[1:], "scores": scores.shape[1:2]}
    translation.reshaped(boxes, shapes["boxes"], "boxes")
    translation.reshaped(scores, shapes["scores"], "scores")
    return shapes


def _add_mesh_outputs(model: LiteModel, translation: Translation) -> Shapes:
    translation.reshaped(model.outputs[-1], (1,), "presence")
    return {
        "landmarks": (_add_landmarks(model, translation), 3),
        "presence": (1,),
        "hidden": (_add_hidden(model, translation),),
    }


def _add_hidden(model: LiteModel, translation: Translation) -> int:
    tensors = {operation.output.name: operation.output for operation in model.operations}
    chosen = [tensors[name] for name in HIDDEN_TENSORS]
    parts = [translation.reshaped(tensor, (-1,)) for tensor in chosen]
    translation.graph.add("Concat", *parts, name="hidden", axis=0)
    return sum(math.prod(tensor.shape) for tensor in chosen)


def _add_landmarks(model: LiteModel, translation: Translation) -> int:
    """The mesh, with x and y overwritten by the lip and eye heads, followed by the irises."""
    mesh, *heads, _ = model.outputs
    lips, *eyes = (
        operation.options["subset_idxs"]
        for operation in model.operations
        if operation.kind == "Landmarks2TransformMatrix"
    )
    mesh_values = math.prod(mesh.shape)
    order = np.arange(mesh_values + 3 * len(eyes) * _IRIS_POINTS).reshape(-1, 3)
    irises = range(mesh_values // 3, len(order))
    refined_points = [*lips, *eyes[0], *eyes[1], *irises]
    for index, point in enumerate(refined_points):
        order[point, :2] = mesh_values + 2 * index + np.arange(2)
    depths = mesh_values + 2 * len(refined_points) + np.arange(len(eyes))
    order[irises, 2] = np.repeat(depths, _IRIS_POINTS)
    lids = [3 * np.array(eye[:_LID_POINTS]) + 2 for eye in eyes]

    graph = translation.graph
    refined = graph.add("Concat", *(translation.reshaped(head, (-1, 2)) for head in heads), axis=0)
    points = translation.reshaped(mesh, (-1, 3))
    graph.add("MergeLandmarks", points, refined, lids, order, name="landmarks")
    return len(order)
