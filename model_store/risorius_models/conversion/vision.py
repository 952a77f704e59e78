"""A bundle's convolutions as an ONNX graph, which runs as the face networks do."""

from collections.abc import Sequence

from risorius_models.conversion.graph import Graph
from risorius_models.parts import Convolution


def vision_graph(layers: Sequence[Convolution], height: int, width: int) -> bytes:
    """Grey bytes, as -1 to 1, give "map": the last layer by row, column and channel."""
    graph, shape = Graph(), (1, height, width, 1)
    values = graph.add("ScalePicture", "image", 1 / 128, -1.0)
    for layer in layers:
        pads, strides = [(layer.kernel.shape[2] - 1) // 2] * 4, [layer.stride] * 2
        sums = graph.add(
            "Conv", values, layer.kernel, layer.bias, pads=pads, strides=strides, group=1
        )
        values = graph.add("Relu", sums)
        height, width = height // layer.stride, width // layer.stride
    graph.add("Reshape", graph.add("Transpose", values, perm=[0, 2, 3, 1]), (-1,), name="map")
    size = height * width * len(layers[-1].kernel)
    return graph.serialize("vision", {"image": shape}, {"map": (size,)})
