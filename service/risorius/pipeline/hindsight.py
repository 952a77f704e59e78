"""A recording's results, held back until the bidirectional networks have answered them."""

from collections import deque
from collections.abc import Collection, Sequence
from typing import Any, Self, cast

from risorius.arrays import Floats
from risorius.features import compute_features
from risorius.pipeline.front_end import Observation
from risorius.results import Result
from risorius.temporal.bidirectional import BidirectionalRun
from risorius.temporal.network import Network, networks_of, shared_features
from risorius_models.bundle import Bundle, Encoder


class _Held:
    """A result, and how many rows it still waits for."""

    def __init__(self, result: Result) -> None:
        self.result, self.owed = result, 0


class Hindsight:
    """Holds back one video's results, and rewrites their outputs once later frames are known."""

    def __init__(
        self, networks: Sequence[Network], outputs: Collection[str], encoder: Encoder | None
    ) -> None:
        self._networks, self._outputs, self._encoder = networks, outputs, encoder
        self._features, self._columns = shared_features(networks)
        self._held: deque[_Held] = deque()
        # Both by face id and network index.
        self._runs: dict[tuple[int, int], BidirectionalRun] = {}
        self._owed: dict[tuple[int, int], deque[tuple[_Held, dict[str, Any]]]] = {}

    @classmethod
    def of(cls, bundle: Bundle, outputs: Collection[str]) -> Self | None:
        """None if the bundle has no bidirectional network for any of `outputs`."""
        networks = networks_of(bundle, "bidirectional")
        wanted = [network for network in networks if network.heads.keys() & set(outputs)]
        return cls(wanted, outputs, bundle.encoder) if wanted else None

    def push(self, result: Result, observation: Observation) -> list[Result]:
        """Take a frame's result, and give back, in order, those that are now final."""
        timestamp, held = result["timestamp"], _Held(result)
        self._held.append(held)
        self._close([key for key, run in self._runs.items() if run.has_lapsed(timestamp)])
        descriptors = {face.id: face.descriptor for face in observation.faces}
        for face in result["faces"]:
            [values] = compute_features(
                descriptors[face["id"]][None], self._features, self._encoder
            )
            for index, columns in enumerate(self._columns):
                key = face["id"], index
                if key not in self._runs:
                    self._runs[key] = BidirectionalRun(self._networks[index])
                    self._owed[key] = deque()
                held.owed += 1
                self._owed[key].append((held, cast("dict[str, Any]", face)))
                self._fill(key, self._runs[key].push(values[columns], timestamp))
        return self._release()

    def finish(self) -> list[Result]:
        self._close(list(self._runs))
        return self._release()

    def _close(self, keys: list[tuple[int, int]]) -> None:
        for key in keys:
            self._fill(key, self._runs.pop(key).finish())
            del self._owed[key]

    def _fill(self, key: tuple[int, int], rows: list[Floats]) -> None:
        for row in rows:
            held, face = self._owed[key].popleft()
            face.update(self._networks[key[1]].describe(row, self._outputs))
            held.owed -= 1

    def _release(self) -> list[Result]:
        ready = []
        while self._held and not self._held[0].owed:
            ready.append(self._held.popleft().result)
        return ready
