"""Running the networks."""

from risorius.runtime.compiled.cache import Blueprint
from risorius.runtime.loading import Network, load_graph, load_network, prepare_networks
from risorius.runtime.sessions import open_session

__all__ = ["Blueprint", "Network", "load_graph", "load_network", "open_session", "prepare_networks"]
