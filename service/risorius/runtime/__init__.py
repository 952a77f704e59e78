"""Running the networks."""

from risorius.runtime.loading import Network, load_network, prepare_networks
from risorius.runtime.sessions import open_session

__all__ = ["Network", "load_network", "open_session", "prepare_networks"]
