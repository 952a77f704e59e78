"""Choosing what runs a network."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from risorius.arrays import Floats, Image
from risorius.runtime.compiled.cache import Blueprint, cached_program, load_compiled
from risorius.runtime.compiled.targets import X86_TARGETS, host_target
from risorius.runtime.sessions import SessionNetwork
from risorius_models.errors import ModelError
from risorius_models.networks import fetch_networks, network_path

# Takes uint8 (1, height, width, channels). The next call may overwrite the arrays that it returns,
# so each thread needs a network of its own.
Network = Callable[[Image], dict[str, Floats]]

# Each network that faces are found with, and whether it is rounded.
_IN_USE = ("detector_short", False), ("detector_full", True), ("mesh", False), ("mesh", True)


def load_network(name: str, *, rounded: bool = False) -> Network:
    """One of MediaPipe's. If `rounded`, it may be faster, and a few ten-thousandths off."""
    return load_graph(Blueprint.of_file(network_path(name), rounded=rounded))


def load_graph(network: Blueprint) -> Network:
    """Run by our compiled kernels where they are known to be faster, else by onnxruntime.

    RISORIUS_RUNTIME overrules that: "compiled", "onnxruntime", or an execution provider's name.
    """
    choice = os.environ.get("RISORIUS_RUNTIME") or "auto"
    if choice == "onnxruntime":
        return SessionNetwork(network.onnx())
    if choice.endswith("ExecutionProvider"):
        return SessionNetwork(network.onnx(), choice)
    if choice not in ("auto", "compiled"):
        raise ModelError(
            f"RISORIUS_RUNTIME is {choice!r}; expected auto, compiled, onnxruntime, "
            "or an execution provider such as CUDAExecutionProvider"
        )
    target = host_target()
    if target and (target in X86_TARGETS or choice == "compiled"):
        return load_compiled(network, target)
    if choice == "compiled":
        raise ModelError("RISORIUS_RUNTIME=compiled needs x86-64 with AVX2, or 64-bit ARM")
    return SessionNetwork(network.onnx())


def prepare_networks(wheel: Path | None = None, others: Iterable[Blueprint] = ()) -> None:
    """Put on disk all that loading needs, on any processor of this architecture."""
    fetch_networks(wheel)
    host = host_target()
    ours = [Blueprint.of_file(network_path(name), rounded=rounded) for name, rounded in _IN_USE]
    for network in (*ours, *others):
        for target in X86_TARGETS if host in X86_TARGETS else ():
            cached_program(network, target)
        load_graph(network)
