"""Carrying out one job: its frames through the pipeline, into staged files, and into place."""

import hashlib
import math
import sys
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, BinaryIO

from risorius.decode import probe_video
from risorius.decode.timing import USUAL_FPS
from risorius.errors import BadBaseline, ClientError
from risorius.files.analysis import (
    FileResult,
    Watcher,
    analyze_shots,
    error_result,
)
from risorius.files.batch.folder import pack_rows
from risorius.files.batch.task import PROGRESS_EVERY_S, Outcome, Progress
from risorius.files.outputs import Destination, Record
from risorius.files.provenance import (
    describe_inputs,
    provenance,
)
from risorius.files.report.overlay import annotate_photo
from risorius.files.report.pages import save_page
from risorius.files.report.recording import render_report
from risorius.files.report.video import annotated_video
from risorius.files.sources import Shot, Source, read_source
from risorius.files.summaries.notes import Notes
from risorius.files.summaries.trace import Tracer, extras_of
from risorius.files.tables.writer import Table
from risorius.options import Options
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.model import Model
from risorius_models.atomic import staging

if TYPE_CHECKING:
    from risorius.files.batch.job import Job

INCOMPLETE = ".incomplete"


def execute(job: "Job", analyzer: Analyzer, progress: Progress) -> Outcome:
    if job.destination is None:
        return _Run(job, analyzer, progress).to_standard_output()
    with staging(job.destination.path) as folder:
        if job.is_finished():  # By another run, meanwhile.
            return Outcome(skipped=True)
        job.destination.check(job.files)
        if job.in_study and [given.face for given in job.settings.baselines] == [None]:
            # Someone who is alone throughout needs no resemblance to be the sheet's person.
            with suppress(_NotAlone):
                on_trust = _Run(job, analyzer, progress, on_trust=True)
                return on_trust.to_files(job.destination, folder)
        return _Run(job, analyzer, progress).to_files(job.destination, folder)


class _NotAlone(Exception):
    pass


class _Run:
    """`on_trust` gives the baseline to the first face, and stops at any sign of a second."""

    def __init__(
        self, job: "Job", analyzer: Analyzer, progress: Progress, *, on_trust: bool = False
    ) -> None:
        self._job, self._analyzer, self._progress = job, analyzer, progress
        first, model, options = job.sources[0], Model(analyzer.bundle), job.settings.options
        mixed = len(job.sources) > 1 or (first.kind == "photos" and bool(first.pictures))
        self._table = Table(job.format, model, options, with_source=mixed)
        drawn = ("landmarks",) if job.annotate else ()
        self._only_drawn = job.annotate and "landmarks" not in self._table.options.outputs
        options = Options.parse({**dict(options), "outputs": self._table.options.outputs + drawn})
        self._settings = replace(job.settings, options=options)
        self._on_trust = on_trust
        if on_trust:
            first_face = job.settings.baselines[0]._replace(face=0)
            self._settings = replace(self._settings, baselines=(first_face,))
        self._tracer = None
        if job.report or (job.destination and job.destination.root):
            extras = extras_of(model, options)
            self._tracer = Tracer(model.targets, extras, photos=first.kind == "photos")
        self._notes = Notes()
        self._outcome = Outcome()
        self._broke_off = False
        self._readings = sum(1 + job.settings.reads_twice(each.kind) for each in job.sources)
        self._readings_done = 0
        self._told_at = 0.0

    def to_standard_output(self) -> Outcome:
        self._write(sys.stdout.buffer, None)
        sys.stdout.buffer.flush()
        return self._outcome

    def to_files(self, destination: Destination, staged: Path) -> Outcome:
        job, outcome, table = self._job, self._outcome, staged / destination.path.name
        # Taken now, so that an input which changes during the run is not counted as finished.
        fingerprint = job.fingerprint()
        record = {**provenance(job.model.id, job.settings), "format": job.format}
        with self._annotator(staged) as watch, table.open("wb") as file:
            self._write(file, watch)
        if not outcome.frames:
            return outcome
        record["inputs"] = describe_inputs(job.sources)
        path = destination.path.with_name(table.name + INCOMPLETE)
        incomplete = Destination.of_table(path, destination.root)
        if self._broke_off:
            with staging(path) as alone:
                table.rename(alone / path.name)
                incomplete.publish(alone, record)
            outcome.problems[-1] += f" (the rows so far are in {path})"
            return outcome
        attachment = self._summarise(destination, staged, record)
        if destination.root and not outcome.problems:
            record["fingerprint"] = fingerprint
        outcome.removed = destination.publish(staged, record, attachment)
        outcome.published = True
        incomplete.withdraw()
        return outcome

    def _summarise(self, destination: Destination, staged: Path, record: Record) -> bytes | None:
        """Stage the report, and add to `record` what a folder's or a study's tables need."""
        job = self._job
        if self._tracer is None:
            return None
        trace = self._tracer.finish()
        if job.report_path:
            annotated = job.annotated_path.name if job.annotated_path else None
            page = render_report(trace, job.name, self._about(record), annotated)
            save_page(staged / job.report_path.name, page)
        if destination.root:
            record["table"] = destination.path.relative_to(destination.root).as_posix()
            record["rows"] = pack_rows(trace, job.name)
        if not job.in_study:
            return None
        data = trace.to_bytes()
        record["trace"] = hashlib.sha256(data).hexdigest()
        return data

    def _write(self, file: BinaryIO, watch: Watcher | None) -> None:
        with closing(self._results(watch)) as results:  # Their threads end here, come what may.
            self._table.write(file, results)

    def _results(self, watch: Watcher | None) -> Generator[FileResult, None, None]:
        alone = len(self._job.sources) == 1
        for source in self._job.sources:
            frame, timestamp = -1, 0.0
            read = partial(self._read, source)
            try:
                for result in analyze_shots(
                    self._analyzer, source.kind, read, self._settings, watch
                ):
                    frame, timestamp = result["frame"], result["timestamp"]
                    yield self._noted(result)
            except BadBaseline as error:
                self._broke_off = alone
                remedy = "; in a study, give the row a face" * self._job.in_study
                self._outcome.problems.append(f"{source.name}: {error}{remedy}")
            except ClientError as error:
                self._broke_off = alone
                fault = self._noted(error_result(source.name, frame + 1, timestamp, error))
                if self._outcome.frames or not alone:
                    yield fault
        self._outcome.notes = [] if self._broke_off else self._notes.sentences()

    def _noted(self, result: FileResult) -> FileResult:
        if self._on_trust and _has_company(result):
            raise _NotAlone
        if result["type"] == "error":
            self._outcome.problems.append(f"{result['source']}: {result['message']}")
        else:
            self._outcome.frames += 1
            self._outcome.with_face += bool(result["faces"])
            self._notes.add(result)
        if self._tracer:
            self._tracer.add(result)
        if self._only_drawn:
            for face in result["faces"]:
                del face["landmarks"]
        return result

    def _read(self, source: Source) -> Iterator[Shot]:
        span, length_s = self._settings.span, None
        for shot in read_source(source, span, self._settings.cores):
            if monotonic() - self._told_at > PROGRESS_EVERY_S:
                self._told_at = monotonic()
                length_s = length_s or min(self._rate_and_length(source)[1], span.end_s or math.inf)
                share = (
                    shot.index / len(source.pictures)
                    if source.pictures
                    else (shot.timestamp - span.start_s) / max(length_s - span.start_s, 1e-3)
                )
                self._progress((self._readings_done + min(share, 1)) / self._readings)
            yield shot
        self._readings_done += 1

    def _rate_and_length(self, source: Source) -> tuple[float, float]:
        wanted = self._settings.span.fps
        if source.kind == "video":
            with suppress(ClientError, OSError):  # Reading will say what is wrong.
                fps, duration_s = probe_video(source.path)
                return min(fps, wanted or fps), duration_s or math.inf
        return wanted or USUAL_FPS, math.inf

    def _annotator(self, staged: Path) -> AbstractContextManager[Watcher | None]:
        job, source = self._job, self._job.sources[0]
        if job.annotated_path is None:
            return nullcontext()
        path = staged / job.annotated_path.name
        faces = self._analyzer.targets, job.settings.options.max_faces
        if source.kind == "photos":
            return nullcontext(partial(annotate_photo, path, *faces))
        original = source.path if source.kind == "video" else None
        return annotated_video(path, original, self._rate_and_length(source)[0], *faces)

    def _about(self, record: Record) -> str:
        settings, options = self._settings, self._settings.options
        baseline = "learned as it went" if options.calibration == "auto" else "none"
        if settings.baselines or settings.reads_twice(self._job.sources[0].kind):
            baseline = "given" if settings.baselines else "from the whole video"
        return (
            f"Risorius {record['version']}, model {record['model']}. Baseline: {baseline}. "
            f"Smoothing: {'on' if options.smoothing else 'off'}."
        )


def _has_company(result: FileResult) -> bool:
    unfollowed = any(notice["code"] == "more_faces" for notice in result.get("notices", ()))
    return unfollowed or any(face["id"] for face in result["faces"])
