"""The causal run, for streams and single pictures: one step of the network per frame."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np

from risorius.arrays import Floats
from risorius.temporal.network import Network, between, networks_of, shared_features
from risorius_models.bundle import Bundle


class CausalRun:
    """One face in one network. The two overlapping windows are a batch of two.

    Every frame of a slot steps from the state that the slot before left, so it is answered at
    once from its own values; the state after the slot's last frame is kept.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self._session = network.session
        (*_, width), (layers, _, units) = (port.shape for port in self._session.get_inputs())
        self._values = np.zeros((1, 2, width), np.float32)
        self._outputs = np.zeros((1, 2, len(network.settings.targets)), np.float32)
        self._before, self._after = np.zeros((2, layers, 2, units), np.float32)
        # Bound once, so that no array is converted or allocated per frame.
        self._binding = self._session.io_binding()
        for bind, name, array in (
            (self._binding.bind_input, "values", self._values),
            (self._binding.bind_input, "state", self._before),
            (self._binding.bind_output, "outputs", self._outputs),
            (self._binding.bind_output, "next_state", self._after),
        ):
            bind(name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
        self._blends = np.column_stack([network.fade, 1 - network.fade])
        self._origin_s, self._slot = 0.0, 0
        self._latest: Floats | None = None

    def step(self, values: Floats, timestamp: float) -> Floats:
        network = self._network
        passed = network.slot(timestamp - self._origin_s) - self._slot
        if self._latest is None or not 0 <= passed <= network.half:
            self._origin_s, self._slot = timestamp, 0
            self._before[:] = 0
        elif passed:
            for guess in between(self._latest, values, passed):
                self._next_slot()
                self._run(guess)
            self._next_slot()
        self._latest = values
        self._run(values)
        blend: Floats = self._blends[self._slot % len(self._blends)].dot(self._outputs[0])
        return blend

    def _next_slot(self) -> None:
        self._slot += 1
        self._before[:] = self._after
        halves, age = divmod(self._slot, self._network.half)
        if age == 0:
            self._before[:, halves % 2] = 0

    def _run(self, values: Floats) -> None:
        self._values[:] = values
        self._session.run_with_iobinding(self._binding)


class TemporalTrack:
    """One face's state."""

    def __init__(self, parts: Sequence[tuple[Network, Floats]], outputs: Collection[str]) -> None:
        self._parts = [(network, columns, CausalRun(network)) for network, columns in parts]
        self._outputs = outputs

    def step(self, values: Floats, timestamp: float) -> dict[str, Any]:
        """The outputs for this frame, given the values of `TemporalModel.features`."""
        result: dict[str, Any] = {}
        for network, columns, run in self._parts:
            result |= network.describe(run.step(values[columns], timestamp), self._outputs)
        return result


class TemporalModel:
    """A bundle's causal networks. None is opened until a track needs it."""

    def __init__(self, networks: Sequence[Network]) -> None:
        self.features, columns = shared_features(networks)
        self._parts = list(zip(networks, columns, strict=True))
        heads = {name: head for network in networks for name, head in network.heads.items()}
        self.outputs = tuple(heads)
        self.classes = tuple(heads.get("expression", ()))

    @classmethod
    def of(cls, bundle: Bundle) -> Self | None:
        networks = networks_of(bundle, "causal")
        return cls(networks) if networks else None

    def track(self, outputs: Collection[str] | None = None) -> TemporalTrack:
        """A fresh track that gives those of `outputs` that this model has; by default all."""
        wanted = set(self.outputs if outputs is None else outputs)
        return TemporalTrack(
            [part for part in self._parts if wanted & part[0].heads.keys()], wanted
        )
