"""What the parent asks of a worker. `run` executes there; the parent only builds and pickles.

The pipeline is reached through the package's lazy attributes, so the parent never loads it.
"""

from __future__ import annotations

import json
import math
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from pydantic_core import to_json

import risorius
from risorius.errors import BadBaseline, ClientError
from risorius.protocol import BaselineData
from risorius.results import Latency, Result

if TYPE_CHECKING:
    from risorius_models.bundle import Bundle

T_co = TypeVar("T_co", covariant=True)


class WorkerJob(Protocol[T_co]):
    def run(self, bench: Workbench) -> T_co: ...


@dataclass
class Workbench:
    """A worker's state."""

    analyzer: risorius.Analyzer = field(init=False)
    streams: dict[int, _OpenStream] = field(default_factory=dict)


@dataclass
class _OpenStream:
    stream: risorius.Stream
    first_face_id: int = 0
    faces_seen: int = 0
    handed_over: BaselineData | None = None
    resting_s: float | None = None  # A calibration that waits for its first face.
    resting_until: float = math.inf

    def own_id(self, face_id: int | None) -> int | None:
        """The tracker's id for the one that the client knows."""
        if face_id is None:
            return None
        if not 0 <= face_id - self.first_face_id < self.faces_seen + self.stream.options.max_faces:
            raise BadBaseline(f"this stream follows no face {face_id}")
        return face_id - self.first_face_id


class Loaded(NamedTuple):
    info: dict[str, Any]
    max_pixels: int


class Analysed(NamedTuple):
    """A result as JSON, and what the parent needs of it."""

    text: bytes
    latency_ms: Latency
    face_ids: list[int]
    calibrated: dict[int, BaselineData] | None = None  # Set when a calibration ends.


class Load(NamedTuple):
    bundle: Bundle
    max_pixels: int | None

    def run(self, bench: Workbench) -> Loaded:
        from risorius.decode import MAX_PIXELS

        max_pixels = self.max_pixels or MAX_PIXELS
        bench.analyzer = risorius.Analyzer(self.bundle, max_pixels=max_pixels)
        bench.analyzer.warm_up()
        return Loaded(bench.analyzer.info(), max_pixels)


class Analyze(NamedTuple):
    picture: bytes
    options: dict[str, Any]
    arrived: float
    baseline: bytes | None
    resting_photo: bytes | None

    def run(self, bench: Workbench) -> Analysed:
        began = time.monotonic()
        baseline = self._baseline(bench)
        result = bench.analyzer.analyze(self.picture, baseline=baseline, **self.options)
        return _analysed(result, self.arrived, began)

    def _baseline(self, bench: Workbench) -> risorius.Baseline | None:
        if self.resting_photo is not None:
            try:
                return bench.analyzer.baseline(self.resting_photo)
            except ClientError as error:
                raise type(error)(f"resting_photo: {error}") from None
        if self.baseline is None:
            return None
        try:
            saved = json.loads(self.baseline)
        except (ValueError, RecursionError) as error:
            raise BadBaseline(f"the baseline is not JSON: {error}") from None
        return risorius.Baseline.from_dict(saved)


class MakeBaseline(NamedTuple):
    picture: bytes

    def run(self, bench: Workbench) -> BaselineData:
        return bench.analyzer.baseline(self.picture).to_dict()


class Open(NamedTuple):
    """Opens a stream or, with the last four fields, goes on with one from a failed worker."""

    stream_id: int
    options: dict[str, Any]
    first_face_id: int
    everyone: BaselineData | None
    handed_over: BaselineData | None
    was_calibrating: bool

    def run(self, bench: Workbench) -> None:
        baseline = risorius.Baseline.from_dict(self.everyone) if self.everyone else None
        bench.streams[self.stream_id] = _OpenStream(
            bench.analyzer.stream(baseline=baseline, **self.options),
            self.first_face_id,
            handed_over=self.handed_over,
            # The face may have stopped resting by now, so the calibration ends unfinished.
            resting_until=-math.inf if self.was_calibrating else math.inf,
        )


class Close(NamedTuple):
    stream_id: int

    def run(self, bench: Workbench) -> None:
        bench.streams.pop(self.stream_id, None)


class Process(NamedTuple):
    stream_id: int
    frame: int
    timestamp: float
    arrived: float
    picture: bytes

    def run(self, bench: Workbench) -> Analysed:
        began = time.monotonic()
        state = bench.streams[self.stream_id]
        observation = state.stream.observe(self.picture, self.timestamp)
        if state.handed_over and observation.faces:
            baseline = risorius.Baseline.from_dict(state.handed_over)
            state.stream.set_baseline(baseline, observation.faces[0].id)
        state.handed_over = None
        result = state.stream.measure(observation)
        calibrated = self._finished_calibration(state, result)
        result["frame"] = self.frame
        for face in result["faces"]:
            state.faces_seen = max(state.faces_seen, face["id"] + 1)
            face["id"] += state.first_face_id
        return _analysed(result, self.arrived, began, calibrated)

    def _finished_calibration(
        self, state: _OpenStream, result: Result
    ) -> dict[int, BaselineData] | None:
        if state.resting_s is not None and result["faces"]:
            state.resting_until, state.resting_s = self.timestamp + state.resting_s, None
        if self.timestamp < state.resting_until:
            return None
        interrupted, state.resting_until = state.resting_until == -math.inf, math.inf
        return {
            face["id"] + state.first_face_id: state.stream.baseline(face["id"]).to_dict()
            for face in result["faces"]
            if face["calibrated"] and not interrupted
        }


class StartCalibration(NamedTuple):
    stream_id: int
    duration_s: float

    def run(self, bench: Workbench) -> None:
        state = bench.streams[self.stream_id]
        state.stream.calibrate(self.duration_s)
        state.resting_s, state.resting_until = self.duration_s, math.inf


class UseBaseline(NamedTuple):
    stream_id: int
    baseline: BaselineData
    face_id: int | None

    def run(self, bench: Workbench) -> None:
        state = bench.streams[self.stream_id]
        baseline = risorius.Baseline.from_dict(self.baseline)
        state.stream.set_baseline(baseline, state.own_id(self.face_id))
        state.handed_over = None


class ExportBaseline(NamedTuple):
    stream_id: int
    face_id: int | None

    def run(self, bench: Workbench) -> BaselineData:
        state = bench.streams[self.stream_id]
        return state.stream.baseline(state.own_id(self.face_id)).to_dict()


class Forget(NamedTuple):
    stream_id: int

    def run(self, bench: Workbench) -> None:
        stream = bench.streams[self.stream_id].stream
        stream.reset()
        bench.streams[self.stream_id] = _OpenStream(stream)


def _analysed(
    result: Result, arrived: float, began: float, calibrated: dict[int, BaselineData] | None = None
) -> Analysed:
    # The monotonic clock is the same in every process of a machine.
    latency_ms = result["latency_ms"]
    latency_ms["queue"] = round((began - arrived) * 1000, 3)
    latency_ms["total"] = round((time.monotonic() - arrived) * 1000, 3)
    text = to_json(result, inf_nan_mode="null")
    return Analysed(text, latency_ms, [face["id"] for face in result["faces"]], calibrated)
