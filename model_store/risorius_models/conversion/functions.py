"""The layers that ONNX lacks, or that onnxruntime runs slowly, as functions of standard operators.

A runtime either knows a layer by its name or inlines its body. Feature maps are NCHW. A frame is a
(2, 3) affine map from the coordinates of a patch to those of the map that it is cut from.
"""

import onnx
import onnx.parser

DOMAIN = "risorius"
OPSET = 17

_TEXTS = [
    # Bytes, NHWC, to floats that start at `low`, NCHW.
    """
    ScalePicture (picture, gain, low) => (y) {
        planes = Transpose <perm = [0, 3, 1, 2]> (picture)
        levels = Cast <to = 1> (planes)
        scaled = Mul (levels, gain)
        y = Add (scaled, low)
    }
    """,
    # x + (1 - slope) relu(-x). With both products as depthwise convolutions, onnxruntime stays in
    # its blocked layout, which its own PRelu leaves. Slopes exceed 1, so max(x, slope x) is wrong.
    """
    ChannelPRelu <channels> (x, slope) => (y) {
        one = Constant <value_float = 1.0> ()
        shape = Shape (slope)
        minus_ones = ConstantOfShape <value = float[1] {-1}> (shape)
        gain = Sub (one, slope)
        negated = Conv <group: int = @channels> (x, minus_ones)
        below = Relu (negated)
        correction = Conv <group: int = @channels> (below, gain)
        y = Add (correction, x)
    }
    """,
    # Appends zero channels; a convolution for the same reason. `identity` is (out, in, 1, 1).
    """
    PadChannels (x, identity) => (y) {
        y = Conv (x, identity)
    }
    """,
    # The patch's x axis runs from point ends[0] to ends[1]. In those axes the patch covers the
    # bounding box of the points `subset`, enlarged by `margin`. `scale` gives feature-map units.
    """
    PatchFrame (mesh, ends, subset, scale, margin, size) => (frame) {
        zero = Constant <value = int64[1] {0}> ()
        one = Constant <value = int64[1] {1}> ()
        two = Constant <value = int64[1] {2}> ()
        half = Constant <value_float = 0.5> ()
        tiny = Constant <value_float = 1e-20> ()
        quarter_turn = Constant <value = float[2, 2] {0, 1, -1, 0}> ()
        flat = Slice (mesh, zero, two, one)
        points = Mul (flat, scale)
        pair = Gather (points, ends)
        start, end = Split (pair)
        direction = Sub (end, start)
        length = ReduceL2 (direction)
        divisor = Max (length, tiny)
        across = Div (direction, divisor)
        down = MatMul (across, quarter_turn)
        axes = Concat <axis = 0> (across, down)
        rotation = Transpose (axes)
        chosen = Gather (points, subset)
        level = MatMul (chosen, rotation)
        low = ReduceMin <axes = [0]> (level)
        high = ReduceMax <axes = [0]> (level)
        extent = Sub (high, low)
        covered = Mul (extent, margin)
        step = Div (covered, size)
        linear = Mul (rotation, step)
        twice_centre = Add (low, high)
        twice_corner = Sub (twice_centre, covered)
        level_corner = Mul (twice_corner, half)
        corner = MatMul (level_corner, axes)
        shift = Transpose (corner)
        frame = Concat <axis = 1> (linear, shift)
    }
    """,
    # Bilinear samples at `centres` (1, height, width, 3), each (column + 0.5, row + 0.5, 1).
    # `last` is the map's last column and row. A sample beyond it is exactly zero, whereas
    # GridSample fades over one pixel, so such samples are moved far outside.
    """
    SamplePatch (x, frame, centres, last) => (patch) {
        zero = Constant <value_float = 0.0> ()
        half = Constant <value_float = 0.5> ()
        one = Constant <value_float = 1.0> ()
        far = Constant <value_float = -8.0> ()
        matrix = Transpose (frame)
        mapped = MatMul (centres, matrix)
        at = Sub (mapped, half)
        before = Less (at, zero)
        beyond = Greater (at, last)
        outside = Or (before, beyond)
        middle = Mul (last, half)
        ratio = Div (at, middle)
        centred = Sub (ratio, one)
        grid = Where (outside, far, centred)
        patch = GridSample <align_corners = 1> (x, grid)
    }
    """,
    # Points (n, 2) of a patch, in crop pixels. `scale` (2, 3) multiplies the frame element-wise.
    """
    FromPatch (points, frame, scale) => (mapped) {
        column = Constant <value = int64[4] {0, 0, 0, 1}> ()
        one = Constant <value_float = 1.0> ()
        homogeneous = Pad (points, column, one)
        scaled = Mul (frame, scale)
        mapped = Gemm <transB = 1> (homogeneous, scaled)
    }
    """,
    # Lines up the values of the mesh, those of the refined points (n, 2), and the mean of the mesh
    # values in each row of `lids`, and picks from them by `order` (478, 3).
    """
    MergeLandmarks (mesh, refined, lids, order) => (landmarks) {
        flat = Constant <value = int64[1] {-1}> ()
        mesh_values = Reshape (mesh, flat)
        refined_values = Reshape (refined, flat)
        lid_depths = Gather (mesh_values, lids)
        iris_depths = ReduceMean <axes = [1], keepdims = 0> (lid_depths)
        values = Concat <axis = 0> (mesh_values, refined_values, iris_depths)
        landmarks = Gather (values, order)
    }
    """,
]

_HEADER = f'<domain: "{DOMAIN}", opset_import: ["": {OPSET}]>'
FUNCTIONS: dict[str, onnx.FunctionProto] = {
    function.name: function
    for function in (onnx.parser.parse_function(_HEADER + text) for text in _TEXTS)
}
