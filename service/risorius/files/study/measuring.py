"""From the recordings' traces to the rows of the sheet."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.files.batch.job import Job
from risorius.files.outputs import Record
from risorius.files.report.pages import save_page
from risorius.files.study.design import Design, DesignRow
from risorius.files.study.elan import render_elan
from risorius.files.study.seats import Seats
from risorius.files.summaries.rows import (
    COUNTS,
    EVENT_COLUMNS,
    WHO,
    Cells,
    Stretch,
    measure_columns,
    stretches,
)
from risorius.files.summaries.trace import Trace

ELAN = "elan"
_MOST_BINS = 40


@dataclass
class Measured:
    """One row of the sheet, and one face."""

    row: DesignRow
    cells: Cells
    events: list[Cells] = field(default_factory=list)
    flags: dict[str, int] = field(default_factory=dict)
    who: Any = None  # Whom it counts for in the report; None if another face stands for the row.
    course: Floats | None = None  # (bins, measures)


@dataclass
class TracedRecording:
    name: str
    job: Job | None
    record: Record
    measured: list[Measured]


class Findings:
    """`fates` has each recording's finished job, or why there is none."""

    def __init__(
        self, design: Design, fates: dict[Path, Job | str], targets: list[str], extras: list[str]
    ) -> None:
        self.design, self.targets, self.extras = design, targets, extras
        ours = {"row", "path", *WHO, *COUNTS, *EVENT_COLUMNS, "faces", "note"}
        ours.update(measure_columns(targets, extras))
        typed = [design.columns["baseline"]] if "baseline" in design.columns else []
        self._carried = {
            f"sheet_{title}" if title.lower() in ours or title in ours else title: title
            for title in (*design.carried, *typed)
        }
        self._fates = fates
        self.bin_edges = self._bin_edges()
        self.recordings: list[TracedRecording] = []

    @property
    def summary_columns(self) -> list[str]:
        measures = measure_columns(self.targets, self.extras)
        return ["row", "path", *WHO, *self._carried, *COUNTS, *measures, "faces", "note"]

    @property
    def event_columns(self) -> list[str]:
        return ["row", "path", *WHO, *self._carried, "start", "end", *EVENT_COLUMNS]

    @property
    def measured(self) -> list[Measured]:
        every = (each for recording in self.recordings for each in recording.measured)
        return sorted(every, key=lambda each: each.row.line)

    def measure(self, staged: Path, folder: Path) -> None:
        """Reads a trace at a time, and stages its ELAN file, which will lie within `folder`."""
        for path, rows in self.design.by_recording().items():
            job, name = self._fates[path], rows[0].source.name
            if isinstance(job, str) or not job.destination:
                why = str(job).removeprefix(f"{name}: ")
                failed = [Measured(row, {**self._labels(row), "note": why}) for row in rows]
                self.recordings.append(TracedRecording(name, None, {}, failed))
                continue
            record, trace = job.destination.read(), Trace.load(job.destination.attachment)
            del record["rows"]
            seats, alone = Seats(trace), job.settings.options.max_faces == 1
            measured = [each for row in rows for each in self._of_row(row, trace, seats, alone)]
            self.recordings.append(TracedRecording(name, job, record, measured))
            if job.sources[0].kind == "video":
                within = Path(ELAN, record["table"]).with_suffix(".eaf")
                names = {m.cells["face_id"]: m.row.person for m in measured if m.who is not None}
                text = render_elan(trace, names, path, (folder / within).parent, record["created"])
                (staged / within).parent.mkdir(parents=True, exist_ok=True)
                save_page(staged / within, text)

    def _of_row(
        self, row: DesignRow, trace: Trace, seats: Seats, alone: bool
    ) -> Iterator[Measured]:
        frames = trace.between(row.start_s or 0.0, row.end_s)
        found = stretches(trace, frames, seats.faces(row.face, frames))
        is_one_person = alone or bool(row.person) or row.face is not None
        main = max(found, key=lambda stretch: len(stretch.usable))
        for stretch in found:
            labels = self._labels(row) | {"face_id": stretch.face_id}
            if row.face is None:
                labels["face"] = stretch.face_id
            if not trace.photos:
                end_s = max(trace.end_s, row.start_s or 0.0) if row.end_s is None else row.end_s
                labels |= {"start": row.start_s or 0.0, "end": end_s}
            notes = [*_doubts(row, stretch, len(found) if is_one_person else 1), *stretch.notes()]
            n_faces = len(found) if stretch.face_id is not None else 0
            cells = labels | stretch.summary() | {"faces": n_faces, "note": "; ".join(notes)}
            events = list(stretch.event_rows(labels))
            measured = Measured(row, cells, events, stretch.seen.flag_counts())
            if stretch is main or not is_one_person:
                measured.who = row.who if is_one_person else (row.source.path, stretch.face_id)
                measured.course = self._course(stretch, row.start_s or 0.0)
            yield measured

    def _labels(self, row: DesignRow) -> Cells:
        carried = {name: row.cells[title] for name, title in self._carried.items()}
        typed = row.cells[self.design.columns["path"]]
        who = {"source": row.source.name, "person": row.person, "face": row.face}
        return {
            "row": row.line,
            "path": typed,
            **who,
            **carried,
            "start": row.start_s,
            "end": row.end_s,
        }

    def _bin_edges(self) -> Floats:
        """Seconds from a row's start, up to the median row's end; no finer than the frames."""
        lengths: list[float] = []
        steps = []
        for path, rows in self.design.by_recording().items():
            if isinstance(job := self._fates[path], Job) and job.destination:
                trace = Trace.load(job.destination.attachment)
                if trace.step_s:
                    steps.append(trace.step_s)
                    ends = (min(row.end_s or np.inf, trace.end_s) for row in rows)
                    lengths += (end - (r.start_s or 0) for end, r in zip(ends, rows, strict=True))
        length_s = float(np.median(lengths)) if lengths else 0.0
        n_bins = min(int(length_s / np.quantile(steps, 0.9) + 1e-3), _MOST_BINS) if steps else 0
        return np.linspace(0, length_s, n_bins + 1) if n_bins > 1 else np.empty(0)

    def _course(self, stretch: Stretch, start_s: float) -> Floats | None:
        if not len(self.bin_edges) or not len(stretch.usable) or stretch.trace.photos:
            return None
        times = stretch.trace.times[stretch.usable.frames] - start_s + 1e-3
        bounds = np.searchsorted(times, self.bin_edges)
        values = stretch.usable.values[: bounds[-1]]
        sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0, dtype=float)])
        counts = np.diff(bounds)[:, None]
        course: Floats = np.diff(sums[bounds], axis=0) / np.where(counts, counts, np.nan)
        return course.astype(np.float32)


def flag_totals(measured: list[Measured]) -> Counter[str]:
    return sum((Counter(each.flags) for each in measured), Counter())


def _doubts(row: DesignRow, stretch: Stretch, n_faces: int) -> Iterator[str]:
    trace = stretch.trace
    if not stretch.frames:
        yield f"no frame lies between the start and the end; the last is at {trace.times[-1]:.2f} s"
    elif row.end_s and not trace.photos and row.end_s > trace.end_s + trace.step_s:
        yield f"the recording ends at {trace.end_s:.2f} s, before this row does"
    if n_faces > 1:
        yield f"{n_faces} faces share this row, and the report takes the one seen most"
    if stretch.frames and row.face is not None and trace.faces:
        if stretch.face_id is None:
            yield f"no face was found as {row.face}"
        elif len(trace.faces) == 1 and row.face in ("left", "right", "top", "bottom"):
            yield f"only one face was found, and it was taken for {row.face}"
