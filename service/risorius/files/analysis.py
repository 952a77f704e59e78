"""One source's shots through the `Analyzer`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NotRequired, cast

from typing_extensions import TypedDict

from risorius.arrays import Image
from risorius.decode import decode_picture
from risorius.errors import BadBaseline, BadOption, ClientError
from risorius.files.observing import observe_shots, picture_of
from risorius.files.sources import Kind, Shot, Source, Span, read_source
from risorius.options import FaceChoice, Options
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.calibration import HindsightBaseline
from risorius.pipeline.front_end import Observation
from risorius.pipeline.hindsight import Hindsight
from risorius.pipeline.regression import Predictor
from risorius.pipeline.stream import Stream
from risorius.results import Event, FaceResult, Latency, Notice

_REST_LOOK_EVERY_S = 0.1


class FileResult(TypedDict):
    """A `Result` with where it came from. `size` is the picture's width and height."""

    type: str
    source: str
    frame: int
    timestamp: float
    faces: list[FaceResult]
    size: NotRequired[list[int]]
    latency_ms: NotRequired[Latency]
    notices: NotRequired[list[Notice]]
    events: NotRequired[list[Event]]
    code: NotRequired[str]  # These two where `type` is "error".
    message: NotRequired[str]


class GivenBaseline(NamedTuple):
    baseline: Baseline
    face: FaceChoice | None = None  # By default, whoever resembles it.
    origin: str = ""


@dataclass(frozen=True)
class AnalysisSettings:
    options: Options = field(default_factory=lambda: Options.parse({}))
    span: Span = field(default_factory=Span)
    baselines: tuple[GivenBaseline, ...] = ()
    hindsight: bool = False
    cores: int = 1  # That a video may have. It changes no result.

    def stream(self, analyzer: Analyzer) -> Stream:
        stream = analyzer.stream(**dict(self.options))
        for given in self.baselines:
            stream.set_baseline(given.baseline, given.face)
        return stream

    def reads_twice(self, kind: Kind) -> bool:
        wanted = self.hindsight and not self.baselines and self.options.calibration != "off"
        return wanted and kind != "photos"


def one_baseline(
    baseline: Baseline | None, face: FaceChoice | None, origin: str = ""
) -> tuple[GivenBaseline, ...]:
    if baseline is None and face is not None:
        raise BadOption("the baseline's face is chosen, but there is no baseline")
    return () if baseline is None else (GivenBaseline(baseline, face, origin),)


Reader = Callable[[], Iterable[Shot]]
Watcher = Callable[[Image, FileResult], None]


def analyze_shots(
    analyzer: Analyzer,
    kind: Kind,
    read: Reader,
    settings: AnalysisSettings,
    watch: Watcher | None = None,
) -> Iterator[FileResult]:
    """A result for every shot, in order. `watch` sees each picture with its AUs.

    An unreadable picture gives an error result. A fault in a video is raised after the results
    of the frames before it, and so is a baseline that found nobody.
    """
    if settings.hindsight and kind == "camera":
        raise BadOption("hindsight needs a recording; a camera or a pipe cannot be read twice")
    baselines = _rests(analyzer, kind, read(), settings) if settings.reads_twice(kind) else {}
    measured = _measure(analyzer, kind, read(), settings, baselines, watch)
    looks_ahead = settings.hindsight and kind != "photos"
    model = Hindsight.of(analyzer.bundle, settings.options.outputs) if looks_ahead else None
    if model is None:
        yield from (result for result, _ in measured)
        return
    try:
        for result, observation in measured:
            yield from cast("list[FileResult]", model.push(cast("Any", result), observation))
    except ClientError:
        yield from cast("list[FileResult]", model.finish())
        raise
    yield from cast("list[FileResult]", model.finish())


def error_result(name: str, frame: int, timestamp: float, error: ClientError) -> FileResult:
    return {
        "type": "error",
        "source": name,
        "frame": frame,
        "timestamp": timestamp,
        "faces": [],
        "code": error.code,
        "message": str(error),
    }


def resting_baseline(
    analyzer: Analyzer, source: Source, span: Span, face: FaceChoice | None = None
) -> Baseline:
    """The baseline of a person who rests throughout a photo, a folder of photos or a clip."""
    frames = (
        (picture_of(shot), None if source.kind == "photos" else shot.timestamp)
        for shot in read_source(source, span)
    )
    try:
        return analyzer.baseline_of(frames, face)
    except ClientError as error:
        raise BadBaseline(f"{source.name}: {error}") from None


def baseline_from_elsewhere(
    analyzer: Analyzer, source: Source, span: Span, face: FaceChoice | None
) -> Baseline:
    """`face` is the person's place in another recording. It counts here only among several."""
    if face is not None and source.kind != "camera":
        with suppress(BadBaseline):
            return resting_baseline(analyzer, source, span)
    return resting_baseline(analyzer, source, span, face)


def observations(
    analyzer: Analyzer, kind: Kind, shots: Iterable[Shot], settings: AnalysisSettings
) -> Iterator[Observation]:
    """A first reading, which passes over faults: the second reports them."""
    with suppress(ClientError):
        for seen in observe_shots(analyzer, settings.stream, kind, shots, cores=settings.cores):
            if isinstance(seen.observation, Observation):
                yield seen.observation


def _measure(
    analyzer: Analyzer,
    kind: Kind,
    shots: Iterable[Shot],
    settings: AnalysisSettings,
    baselines: dict[int, Baseline],
    watch: Watcher | None,
) -> Iterator[tuple[FileResult, Observation]]:
    stream = with_faces = None
    any_calibrated = False
    for shot, stream, observation in observe_shots(
        analyzer, settings.stream, kind, shots, cores=settings.cores, keep_pictures=bool(watch)
    ):
        if isinstance(observation, ClientError):
            nothing = Observation(shot.index, shot.timestamp, [], frozenset(), (0, 0, 0))
            yield error_result(shot.name, shot.index, shot.timestamp, observation), nothing
            continue
        for face in observation.faces:
            if face.id in baselines:
                stream.give(baselines.pop(face.id), face)
        measured = stream.measure(observation)
        result: FileResult = {
            "type": "result",
            "source": shot.name,
            "frame": shot.index,
            "timestamp": shot.timestamp,
            "size": list(observation.size),
            "faces": measured["faces"],
            "latency_ms": measured["latency_ms"],
        }
        if "notices" in measured:
            result["notices"] = measured["notices"]
        if "events" in measured:
            result["events"] = measured["events"]
        if result["faces"]:
            with_faces = stream
            any_calibrated = any_calibrated or any(face["calibrated"] for face in result["faces"])
        if watch and not isinstance(picture := shot.picture, OSError):
            watch(decode_picture(picture) if isinstance(picture, bytes) else picture, result)
        yield result, observation
    if stream is None:
        raise BadOption("there is no frame between the start and the end")
    if with_faces and not (kind == "photos" and any_calibrated):
        with_faces.check_baselines()


def _rests(
    analyzer: Analyzer, kind: Kind, shots: Iterable[Shot], settings: AnalysisSettings
) -> dict[int, Baseline]:
    """Each track's baseline. Tracking is deterministic, so a second reading meets the same ids."""
    predictor = Predictor(analyzer.bundle)
    learners: dict[int, HindsightBaseline] = {}
    due_s = 0.0
    for observation in observations(analyzer, kind, shots, settings):
        if observation.timestamp < due_s:
            continue
        due_s = observation.timestamp + _REST_LOOK_EVERY_S
        for face in observation.faces:
            if not face.flags:
                if face.id not in learners:
                    learners[face.id] = HindsightBaseline(analyzer.bundle, predictor)
                learners[face.id].add(face)
    found = {face_id: learner.result() for face_id, learner in learners.items()}
    return {face_id: baseline for face_id, baseline in found.items() if baseline}
