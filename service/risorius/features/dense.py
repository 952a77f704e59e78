"""Dense layers, run on one input at a time."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from risorius.arrays import Floats
from risorius.jit import kernel
from risorius.runtime.compiled.targets import host_target
from risorius.runtime.pages import on_huge_pages


class DenseLayers:
    """The first layer, which costs most, only narrows the input; it and the last are linear."""

    def __init__(self, weights: Sequence[Floats], biases: Sequence[Floats]) -> None:
        self._layers = [*zip(map(_pack, weights), biases, strict=True)]

    def __call__(self, values: Floats) -> Floats:
        for i, (rows, bias) in enumerate(self._layers):
            values = _dense(values, rows, bias, 0 < i < len(self._layers) - 1)
        return values


def _pack(weights: Floats) -> Floats:
    """A row for each output. Reading them is the whole cost, so float16 bits if that is exact."""
    rows = np.ascontiguousarray(weights.T)
    with np.errstate(over="ignore"):
        halves = rows.astype(np.float16)
    # Code for an older processor has no instruction that widens them.
    for_this_processor = numba.config.CPU_NAME is None and numba.config.CPU_FEATURES is None
    widens = host_target() and for_this_processor and numba.config.ENABLE_AVX
    packed = halves.view(np.uint16) if widens and np.array_equal(halves, rows) else rows
    return on_huge_pages(packed) if packed.nbytes > 1 << 20 else packed


@kernel
def _dense(inputs: Floats, rows: Floats, bias: Floats, rectify: bool) -> Floats:
    """inputs @ rows.T + bias. BLAS would wake a thread on every core for one input."""
    out = np.empty((len(inputs), len(bias)), np.float32)
    last = len(bias) - 1
    for n in range(len(inputs)):
        for j in range(0, len(bias), 4):  # Four outputs share each read of an input.
            k, m, p = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a, b, c, d = bias[j], bias[k], bias[m], bias[p]
            for i in range(inputs.shape[1]):
                x = inputs[n, i]
                a += x * _widen(rows[j, i])
                b += x * _widen(rows[k, i])
                c += x * _widen(rows[m, i])
                d += x * _widen(rows[p, i])
            out[n, j], out[n, k], out[n, m], out[n, p] = a, b, c, d
    return np.maximum(out, np.float32(0)) if rectify else out


@intrinsic  # type: ignore[untyped-decorator]
def _widen(typing: Any, weight: Any) -> Any:
    """A float32 as it is, or the bits of a float16, a type that numba lacks, as a float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if weight == numba.float32:
            return values[0]
        return builder.fpext(builder.bitcast(values[0], ir.HalfType()), ir.FloatType())

    return numba.float32(weight), generate
