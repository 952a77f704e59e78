"""The face networks as machine code, made by llvmlite from the same ONNX graphs.

The networks are small, so a general runtime spends much of its time moving activations through
memory. Here every shape is fixed at compile time, and one kernel call makes one row of one layer
from a few rows of the layer before, while those are still in the cache.

    lowering.py     the ONNX graph -> steps, each a kernel with its operands
    schedule.py     the steps -> their order, and where their results lie
    layers.py       kernels for depthwise convolution, pooling and resizing
    convolution.py  the kernel for convolution over all channels
    integers.py     the same in 16-bit integers
    geometry.py     kernels for the mesh's lip and eye patches
    emitter.py      the notation in which kernels are written
    targets.py      the instruction sets
    compiler.py     all of the above -> a Program
    program.py      a Program on disk, and its execution: one call, without the GIL
    cache.py        compiling and linking each network only once
"""
