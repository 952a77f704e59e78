"""One unit of work: some sources into one table, with a report and annotations on request."""

import logging
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from time import monotonic

from risorius.decode import probe_video
from risorius.decode.video import USUAL_FPS
from risorius.errors import BadOption, ClientError, RisoriusError
from risorius.files.analysis import (
    AnalysisSettings,
    FileResult,
    Watcher,
    analyze_shots,
    error_result,
)
from risorius.files.report.overlay import AnnotatedVideo, annotate_photo
from risorius.files.report.page import render_report
from risorius.files.report.summary import Summary
from risorius.files.sources import ANNOTATED, Shot, Source, read_source
from risorius.files.tables.formats import Format
from risorius.files.tables.writer import Table
from risorius.options import Options
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.model import Model
from risorius_models.atomic import publish, staging
from risorius_models.errors import ModelError

INCOMPLETE = ".incomplete"
_PROGRESS_EVERY_S = 0.2
_MAX_ANNOTATED_FPS = 60.0

logger = logging.getLogger(__name__)
_local = threading.local()

Progress = Callable[[float], None]  # Takes the share of a job that is done.


@dataclass(frozen=True)
class Job:
    """It holds only names and settings, so it can be sent to another process or machine."""

    sources: tuple[Source, ...]
    table: Path | None  # None is standard output.
    format: Format
    settings: AnalysisSettings
    model: Path | None
    model_id: str
    report: bool = False
    annotate: bool = False

    @property
    def name(self) -> str:
        return self.sources[0].name if len(self.sources) == 1 else f"{len(self.sources)} inputs"

    @property
    def report_path(self) -> Path | None:
        wanted = self.report and self.sources[0].kind != "photos"
        return self.table.with_suffix(".html") if self.table and wanted else None

    @property
    def annotated_path(self) -> Path | None:
        suffix = ANNOTATED if self.sources[0].kind == "photos" else f"{ANNOTATED}.mp4"
        return self.table.with_suffix(suffix) if self.table and self.annotate else None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.table, self.report_path, self.annotated_path) if path]


@dataclass
class Outcome:
    frames: int = 0
    with_face: int = 0
    problems: list[str] = field(default_factory=list)


def load_analyzer(model: Path | None) -> Analyzer:
    _local.analyzer = analyzer = Analyzer(model)
    return analyzer


def attempt(job: Job, progress: Progress = lambda share: None) -> Outcome:
    """A worker's edge: whatever goes wrong with one job is its outcome."""
    try:
        analyzer = getattr(_local, "analyzer", None)
        if analyzer is None or analyzer.bundle.id != job.model_id:
            analyzer = load_analyzer(job.model)
        if analyzer.bundle.id != job.model_id:
            raise BadOption(f"the worker has model {analyzer.bundle.id}, not {job.model_id}")
        return _Run(job, analyzer, progress).run()
    except BrokenPipeError:  # Whoever waited for this job has gone.
        raise
    except (RisoriusError, ModelError, OSError) as error:
        return Outcome(problems=[f"{job.name}: {error}"])
    except Exception as error:
        logger.exception("%s failed", job.name)
        return Outcome(problems=[f"{job.name}: internal error: {error!r}"])


class _Run:
    def __init__(self, job: Job, analyzer: Analyzer, progress: Progress) -> None:
        self._job, self._analyzer, self._progress = job, analyzer, progress
        first = job.sources[0]
        mixed = len(job.sources) > 1 or (first.kind == "photos" and bool(first.pictures))
        options = job.settings.options
        self._table = Table(job.format, Model(analyzer.bundle), options, with_source=mixed)
        drawn = ("landmarks",) if job.annotate else ()
        self._only_drawn = job.annotate and "landmarks" not in self._table.options.outputs
        options = Options.parse({**dict(options), "outputs": self._table.options.outputs + drawn})
        self._settings = replace(job.settings, options=options)
        self._summary = Summary(analyzer.targets, one_face=options.max_faces == 1)
        self._outcome = Outcome()
        self._broke_off = False
        self._readings = 0
        self._told_at = 0.0

    def run(self) -> Outcome:
        job = self._job
        if job.table is None:
            self._table.write(sys.stdout.buffer, self._results(None))
            sys.stdout.buffer.flush()
            return self._outcome
        incomplete = job.table.with_name(job.table.name + INCOMPLETE)
        with staging(job.table) as folder:
            with self._annotator(folder) as watch, (folder / job.table.name).open("wb") as file:
                self._table.write(file, self._results(watch))
            if not self._outcome.frames:
                return self._outcome
            if self._broke_off:
                publish(folder / job.table.name, incomplete)
                self._outcome.problems[-1] += f" (the rows so far are in {incomplete})"
                return self._outcome
            if job.report_path:
                (folder / job.report_path.name).write_text(self._report(), encoding="utf-8")
            for path in reversed(job.paths):
                publish(folder / path.name, path)
        incomplete.unlink(missing_ok=True)
        return self._outcome

    def _results(self, watch: Watcher | None) -> Iterator[FileResult]:
        for source in self._job.sources:
            frame, timestamp = -1, 0.0
            read = partial(self._read, source)
            try:
                for result in analyze_shots(
                    self._analyzer, source.kind, read, self._settings, watch
                ):
                    frame, timestamp = result["frame"], result["timestamp"]
                    yield self._noted(result)
            except ClientError as error:
                self._broke_off = len(self._job.sources) == 1
                fault = self._noted(error_result(source.name, frame + 1, timestamp, error))
                if self._outcome.frames or not self._broke_off:
                    yield fault

    def _noted(self, result: FileResult) -> FileResult:
        if result["type"] == "error":
            self._outcome.problems.append(f"{result['source']}: {result['message']}")
        else:
            self._outcome.frames += 1
            self._outcome.with_face += bool(result["faces"])
        if self._job.report_path:
            self._summary.add(result)
        if self._only_drawn:
            for face in result["faces"]:
                del face["landmarks"]
        return result

    def _read(self, source: Source) -> Iterator[Shot]:
        readings = sum(1 + self._settings.reads_twice(each.kind) for each in self._job.sources)
        length_s = min(self._rate_and_length(source)[1], self._settings.span.end_s or math.inf)
        for shot in read_source(source, self._settings.span):
            if monotonic() - self._told_at > _PROGRESS_EVERY_S:
                self._told_at = monotonic()
                share = (
                    shot.index / len(source.pictures)
                    if source.pictures
                    else shot.timestamp / length_s
                )
                self._progress((self._readings + min(share, 1)) / readings)
            yield shot
        self._readings += 1

    def _rate_and_length(self, source: Source) -> tuple[float, float]:
        wanted = self._settings.span.fps
        if source.kind == "video":
            with suppress(ClientError, OSError):  # Reading will say what is wrong.
                fps, duration_s = probe_video(source.path)
                return min(fps, wanted or fps), duration_s or math.inf
        return wanted or USUAL_FPS, math.inf

    @contextmanager
    def _annotator(self, folder: Path) -> Iterator[Watcher | None]:
        job, source = self._job, self._job.sources[0]
        if job.annotated_path is None:
            yield None
            return
        path = folder / job.annotated_path.name
        faces = self._analyzer.targets, job.settings.options.max_faces
        if source.kind == "photos":
            yield partial(annotate_photo, path, *faces)
            return
        fps = min(self._rate_and_length(source)[0], _MAX_ANNOTATED_FPS)
        with closing(AnnotatedVideo(path, fps, *faces)) as video:
            yield video.add

    def _report(self) -> str:
        self._summary.finish()
        settings, options = self._settings, self._settings.options
        baseline = "learned as it went" if options.calibration == "auto" else "none"
        if settings.baseline or settings.reads_twice(self._job.sources[0].kind):
            baseline = "given" if settings.baseline else "from the whole video"
        smoothing = "on" if options.smoothing else "off"
        about = (
            f"Risorius, model {self._job.model_id}. Baseline: {baseline}. Smoothing: {smoothing}."
        )
        return render_report(self._summary, self._job.name, about)
