"""Choosing what runs a face network."""

from collections.abc import Callable

from risorius.arrays import Floats
from risorius.runtime.sessions import SessionNetwork
from risorius_models.networks import network_path

# Takes float32 RGB (1, height, width, 3). The next call may overwrite the arrays that it returns,
# so each thread needs a network of its own.
Network = Callable[[Floats], dict[str, Floats]]


def load_network(name: str) -> Network:
    return SessionNetwork(network_path(name))
