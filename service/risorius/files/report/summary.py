"""What a report shows, gathered frame by frame in memory that hardly grows."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from risorius.arrays import Floats
from risorius.files.analysis import FileResult
from risorius.pipeline.events import BLINK, EventFinder
from risorius.results import FaceResult

MAX_BINS = 1600
LEAST_FPS_FOR_BLINKS = 14.5  # Slower video steps over many of them.


@dataclass(slots=True)
class Bin:
    """The frames of a short stretch of time."""

    start_s: float
    frames: int
    usable: int
    total: Floats
    highest: Floats
    after_gap: bool

    def absorb(self, later: Self) -> None:
        self.frames += later.frames
        self.usable += later.usable
        self.total = self.total + later.total
        self.highest = np.maximum(self.highest, later.highest)


class Lane:
    """One face's part in the video."""

    def __init__(self) -> None:
        self.bins: dict[int, Bin] = {}
        self.finder = EventFinder()
        self.frames = 0
        self.usable = 0
        self.calibrated = 0
        self.usable_s = 0.0
        self.flags: Counter[str] = Counter()
        self._last: tuple[int, int] | None = None  # The frame's count and the face's id.
        self._usable_at: float | None = None

    def add(self, face: FaceResult, count: int, timestamp: float, bin_number: int) -> None:
        after_gap = self._last != (count - 1, face["id"])
        self._last = count, face["id"]
        usable = not face["flags"]
        self.frames += 1
        self.usable += usable
        self.calibrated += face["calibrated"]
        self.flags.update(face["flags"])
        if after_gap or not usable:
            self.finder.interrupt()
        elif self._usable_at is not None:
            self.usable_s += timestamp - self._usable_at
        self._usable_at = timestamp if usable else None
        if usable:
            self.finder.add(timestamp, face["aus"])
        aus = np.array(list(face["aus"].values()))
        self._put(bin_number, Bin(timestamp, 1, usable, aus, aus, after_gap))

    def halve(self) -> None:
        bins, self.bins = self.bins, {}
        for number, part in bins.items():
            self._put(number // 2, part)

    def _put(self, number: int, part: Bin) -> None:
        if number in self.bins:
            self.bins[number].absorb(part)
        else:
            self.bins[number] = part


class Summary:
    """With `one_face`, successive tracks share a lane; otherwise each id has its own."""

    def __init__(self, targets: tuple[str, ...], *, one_face: bool) -> None:
        self.targets = targets
        self.one_face = one_face
        self.lanes: dict[int, Lane] = {}
        self.frames = self.with_face = self.usable = 0
        self.start_s = self.end_s = 0.0
        self.bin_s = 1 / 128

    def add(self, result: FileResult) -> None:
        self.end_s = result["timestamp"]
        if not self.frames:
            self.start_s = self.end_s
        self.frames += 1
        self.with_face += bool(result["faces"])
        self.usable += any(not face["flags"] for face in result["faces"])
        while (number := int((self.end_s - self.start_s) / self.bin_s)) >= MAX_BINS:
            self.bin_s *= 2
            for lane in self.lanes.values():
                lane.halve()
        for face in result["faces"]:
            key = 0 if self.one_face else face["id"]
            if key not in self.lanes:
                self.lanes[key] = Lane()
            self.lanes[key].add(face, self.frames, self.end_s, number)

    def finish(self) -> None:
        for lane in self.lanes.values():
            lane.finder.interrupt()
            lane.finder.events.sort(key=lambda event: event.onset_s)

    @property
    def step_s(self) -> float:
        return (self.end_s - self.start_s) / max(self.frames - 1, 1)

    def blinks_a_minute(self, lane: Lane) -> float | None:
        """Per minute of usable video; None where blinks cannot be counted."""
        if BLINK not in self.targets or not lane.usable_s or self.step_s > 1 / LEAST_FPS_FOR_BLINKS:
            return None
        return 60 * sum(event.is_blink for event in lane.finder.events) / lane.usable_s
