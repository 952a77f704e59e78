"""What the parent asks of a worker. `run` executes there; the parent only builds and pickles.

The pipeline is reached through the package's lazy attributes, so the parent never loads it.
"""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, field
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import orjson

import risorius
from risorius.errors import BadBaseline, ClientError
from risorius.options import FaceChoice
from risorius.protocol import BaselineData, CalibrationEnded
from risorius.results import Latency, Region, Result

if TYPE_CHECKING:
    from risorius_models.bundle import Bundle

T_co = TypeVar("T_co", covariant=True)

TIMES = tuple(Latency.__annotations__)
_times_of = itemgetter(*TIMES)


class WorkerJob(Protocol[T_co]):
    def run(self, bench: Workbench) -> T_co: ...


class Still(WorkerJob[T_co], Protocol):
    """A job that belongs to no stream."""

    @property
    def pictures(self) -> list[bytes]: ...


@dataclass
class Workbench:
    """A worker's state."""

    analyzer: risorius.Analyzer = field(init=False)
    streams: dict[int, risorius.Stream] = field(default_factory=dict)
    # These streams' landmarks go from their arrays to JSON, without the lists of a result.
    with_landmarks: set[int] = field(default_factory=set)


class Analysed(NamedTuple):
    """A result as JSON, and what the parent needs of it."""

    text: bytes
    times_ms: tuple[float, ...]  # As `TIMES` names them.
    face_ids: list[int]
    calibrated: CalibrationEnded | None = None


class Load(NamedTuple):
    bundle: Bundle
    max_pixels: int

    def run(self, bench: Workbench) -> dict[str, Any]:
        bench.analyzer = risorius.Analyzer(self.bundle, max_pixels=self.max_pixels)
        bench.analyzer.warm_up()
        return bench.analyzer.info()


class Analyze(NamedTuple):
    picture: bytes
    options: dict[str, Any]
    arrived: float
    baseline: bytes | None
    resting_photo: bytes | None
    resting_face: FaceChoice | None

    @property
    def pictures(self) -> list[bytes]:
        return [self.picture, self.resting_photo] if self.resting_photo else [self.picture]

    def run(self, bench: Workbench) -> Analysed:
        began = time.perf_counter()
        baseline = self._baseline(bench)
        result = bench.analyzer.analyze(self.picture, baseline=baseline, **self.options)
        return _analysed(result, self.arrived, began)

    def _baseline(self, bench: Workbench) -> risorius.Baseline | None:
        if self.resting_photo is not None:
            try:
                return bench.analyzer.baseline(self.resting_photo, self.resting_face)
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
    face: FaceChoice | None

    @property
    def pictures(self) -> list[bytes]:
        return [self.picture]

    def run(self, bench: Workbench) -> BaselineData:
        return bench.analyzer.baseline(self.picture, self.face).to_dict()


class Open(NamedTuple):
    """Opens a stream or, with `restoring`, goes on with one from another process."""

    stream_id: int
    options: dict[str, Any]
    first_face_id: int
    restoring: list[WorkerJob[None]]
    live: bool

    def run(self, bench: Workbench) -> None:
        outputs = [name for name in self.options["outputs"] if name != "landmarks"]
        options: dict[str, Any] = self.options | {"outputs": outputs}
        stream = bench.streams[self.stream_id] = bench.analyzer.stream(live=self.live, **options)
        if "landmarks" in self.options["outputs"]:
            bench.with_landmarks.add(self.stream_id)
        stream.reset(self.first_face_id)
        for job in self.restoring:
            job.run(bench)


class Close(NamedTuple):
    stream_id: int

    def run(self, bench: Workbench) -> None:
        bench.streams.pop(self.stream_id, None)
        bench.with_landmarks.discard(self.stream_id)


class Process(NamedTuple):
    picture: bytes
    stream_id: int
    frame: int
    timestamp: float
    arrived: float
    region: Region | None

    def run(self, bench: Workbench) -> Analysed:
        began = time.perf_counter()
        stream = bench.streams[self.stream_id]
        observation = stream.observe(self.picture, self.timestamp, region=self.region)
        result = stream.measure(observation)
        result["frame"] = self.frame
        if self.stream_id in bench.with_landmarks:
            for face, seen in zip(result["faces"], observation.faces, strict=True):
                face["landmarks"] = seen.landmarks.astype(float, "C").round(2)  # type: ignore[typeddict-item]
        return _analysed(result, self.arrived, began, _ended_calibration(stream))


class StartCalibration(NamedTuple):
    stream_id: int
    duration_s: float
    face: FaceChoice | None

    def run(self, bench: Workbench) -> None:
        bench.streams[self.stream_id].calibrate(self.duration_s, self.face)


class UseBaseline(NamedTuple):
    stream_id: int
    baseline: BaselineData
    face: FaceChoice | None = None

    def run(self, bench: Workbench) -> None:
        baseline = risorius.Baseline.from_dict(self.baseline)
        bench.streams[self.stream_id].set_baseline(baseline, self.face)


class ExportBaseline(NamedTuple):
    stream_id: int
    face: FaceChoice | None

    def run(self, bench: Workbench) -> BaselineData:
        return bench.streams[self.stream_id].baseline(self.face).to_dict()


class Forget(NamedTuple):
    stream_id: int

    def run(self, bench: Workbench) -> None:
        bench.streams[self.stream_id].reset()


def _ended_calibration(stream: risorius.Stream) -> CalibrationEnded | None:
    if (ended := stream.take_calibration()) is None:
        return None
    return {
        "type": "calibrated",
        "baselines": {str(face_id): b.to_dict() for face_id, b in ended.baselines.items()},
        "refused": {str(face_id): reason for face_id, reason in ended.refused.items()},
    }


def _analysed(
    result: Result, arrived: float, began: float, calibrated: CalibrationEnded | None = None
) -> Analysed:
    # This clock is the same in every process of a machine.
    latency_ms = result["latency_ms"]
    latency_ms["queue"] = round((began - arrived) * 1000, 3)
    latency_ms["total"] = round((time.perf_counter() - arrived) * 1000, 3)
    text = orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY)
    return Analysed(
        text, _times_of(latency_ms), [face["id"] for face in result["faces"]], calibrated
    )
