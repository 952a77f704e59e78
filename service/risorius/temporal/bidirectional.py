"""The bidirectional run: each frame is answered up to one window late."""

from collections import deque

import numpy as np

from risorius.arrays import Floats
from risorius.temporal.network import Network, between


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
