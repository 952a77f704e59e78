"""The bidirectional run, for recordings: each frame is answered up to one window late."""

from collections import deque
from collections.abc import Collection, Sequence
from typing import Any, Self, cast

import numpy as np

from risorius.arrays import Floats
from risorius.features import compute_features
from risorius.observation import Observation
from risorius.results import Result
from risorius.temporal.network import Network, between, networks_of, shared_features
from risorius_models.bundle import Bundle, Encoder


class BidirectionalRun:
    """One face in one network. Every frame that is pushed yields one row, in order."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._origin_s, self._slot = 0.0, 0
        self._slots: list[Floats] = []  # From the window's start; each is a time, then the values.
        self._waiting: deque[float] = deque()
        self._carried: Floats | None = None  # The second half of the window before.

    def push(self, values: Floats, timestamp: float) -> list[Floats]:
        rows = self.finish() if self.has_lapsed(timestamp) else []
        frame = np.concatenate([[timestamp], values])
        if not self._slots:
            self._origin_s, self._slot, self._slots = timestamp, 0, [frame]
        elif passed := self._passed(timestamp):
            self._slots += [*between(self._slots[-1], frame, passed), frame]
            self._slot += passed
        else:
            self._slots[-1] = frame
        self._waiting.append(timestamp)
        while len(self._slots) > self._network.settings.window:
            rows += self._run_window(last=False)
        return rows

    def has_lapsed(self, timestamp: float) -> bool:
        """Whether a frame at this time would be too far from the last to continue the run."""
        return bool(self._slots) and not 0 <= self._passed(timestamp) <= self._network.half

    def finish(self) -> list[Floats]:
        """The rows that are still owed. The next frame starts a fresh run."""
        rows = self._run_window(last=True) if self._slots else []
        self._slots, self._carried = [], None
        return rows

    def _passed(self, timestamp: float) -> int:
        return self._network.slot(timestamp - self._origin_s) - self._slot

    def _run_window(self, *, last: bool) -> list[Floats]:
        network, half = self._network, self._network.half
        slots = np.array(self._slots[: 2 * half])
        times, values = slots[:, 0], slots[:, None, 1:].astype(np.float32)
        outputs = network.session.run(None, {"values": values})[0][:, 0]
        if self._carried is not None:
            outputs[:half] += network.fade[half:, None] * (self._carried - outputs[:half])
        self._carried = outputs[half:]
        del self._slots[:half]
        due = []
        while self._waiting and (last or self._waiting[0] < times[half]):
            due.append(self._waiting.popleft())
        return list(np.column_stack([np.interp(due, times, column) for column in outputs.T]))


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
