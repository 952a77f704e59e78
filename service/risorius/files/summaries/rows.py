"""The rows of `summary.csv` and `events.csv`, the same for a folder and for a study."""

import csv
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from risorius.arrays import Floats
from risorius.files.sheets import as_text
from risorius.files.summaries.trace import Sightings, Trace
from risorius.pipeline.events import BLINK, LONGEST_BLINK_STEP_S, limits_of
from risorius.results import Event

LEAST_FPS_FOR_BLINKS = 14.5  # Slower video steps over many of them.
LEAST_S_FOR_A_RATE = 10.0
WHO = ["source", "person", "face", "face_id"]
COUNTS = ["start", "end", "seconds", "frames", "face_frames", "flagged_frames", "usable_frames"]
COUNTS += ["usable_share", "calibrated_share", "blinks", "blinks_per_minute"]
EVENT_COLUMNS = ["au", "blink", "onset", "apex", "offset", "peak", "whole"]
STATISTICS = "mean", "peak", "active", "events"

Cells = dict[str, Any]


@dataclass
class Stretch:
    """One face, or none, over some of a trace's frames."""

    trace: Trace
    frames: range
    face_id: int | None

    @cached_property
    def seen(self) -> Sightings:
        if self.face_id is None:
            return Sightings(np.empty((0, 7)))
        return self.trace.faces[self.face_id].within(self.frames)

    @cached_property
    def usable(self) -> Sightings:
        return self.seen.usable()

    @cached_property
    def weights(self) -> Floats:
        """Of the usable frames: their durations, or all alike where they have none."""
        durations: Floats = self.trace.durations[self.usable.frames]
        return durations if durations.any() else np.ones(len(durations))

    @cached_property
    def events(self) -> list[Event]:
        """Those that begin here, so that stretches side by side share none."""
        if self.face_id is None or not self.frames:
            return []
        events, onset = self.trace.events[self.face_id], itemgetter("onset")
        first_s, last_s = self.trace.times[[self.frames[0], self.frames[-1]]]
        first, stop = (
            bisect_left(events, first_s, key=onset),
            bisect_right(events, last_s, key=onset),
        )
        return events[first:stop]

    @cached_property
    def watched(self) -> Floats:
        """The steps from one usable frame to the next that were short enough to show a blink."""
        frames = self.usable.frames
        steps: Floats = np.diff(self.trace.times[frames])[np.diff(frames) == 1]
        return steps[steps <= LONGEST_BLINK_STEP_S] if BLINK in self.trace.targets else steps[:0]

    @property
    def misses_blinks(self) -> bool:
        return bool(len(self.watched) < LEAST_FPS_FOR_BLINKS * self.watched.sum())

    def summary(self) -> Cells:
        """Flagged frames are counted, and left out of everything else."""
        seen, usable, frames = self.seen, self.usable, self.frames
        cells: Cells = {
            "face_id": self.face_id,
            "seconds": round(float(self.trace.durations[frames.start : frames.stop].sum()), 3),
            "frames": len(frames),
            "face_frames": len(seen),
            "flagged_frames": len(seen) - len(usable),
            "usable_frames": len(usable),
            "usable_share": round(len(usable) / max(len(frames), 1), 4),
        }
        if len(usable):
            cells["calibrated_share"] = round(float(usable.calibrated.mean()), 4)
            cells |= self._blinks() | self._measures()
        return cells

    def notes(self) -> list[str]:
        notes = self.trace.notes.sentences(self.frames)
        if self.misses_blinks:
            notes.append("below 15 frames a second, many blinks are missed")
        return notes

    def event_rows(self, labels: Cells) -> Iterator[Cells]:
        for event in self.events:
            kind = {"blink": int(event["type"] == "blink"), "whole": int(event["whole"])}
            yield {**labels, **event, **kind}

    def _blinks(self) -> Cells:
        if not len(self.watched):
            return {}
        count = sum(event["type"] == "blink" for event in self.events)
        seconds = float(self.watched.sum())
        has_rate = (
            seconds + self.trace.step_s >= LEAST_S_FOR_A_RATE - 1e-3 and not self.misses_blinks
        )
        rate = round(60 * count / seconds, 2) if has_rate else None
        return {"blinks": count, "blinks_per_minute": rate}

    def _measures(self) -> Cells:
        targets, values = self.trace.targets, self.usable.values
        shares = self.weights / self.weights.sum()
        is_active = values[:, : len(targets)] >= [limits_of(au).active for au in targets]
        columns = {
            "mean": np.einsum("i,ij", shares, values),
            "peak": values[:, : len(targets)].max(axis=0).astype(float),
            "active": np.einsum("i,ij", shares, is_active),
        }
        cells = {
            f"{name}_{statistic}": value
            for statistic, column in columns.items()
            for name, value in zip(
                targets + self.trace.extras, column.round(4).tolist(), strict=False
            )
        }
        if len(self.frames) > 1:
            counts = Counter(event["au"] for event in self.events)
            cells |= {f"{au}_events": counts[au] for au in targets}
        return cells


def stretches(trace: Trace, frames: range, ids: Iterable[int] | None = None) -> list[Stretch]:
    """One for each face, among `ids`, that is seen in `frames`; or one without a face."""
    every = (Stretch(trace, frames, face_id) for face_id in (trace.faces if ids is None else ids))
    return [stretch for stretch in every if len(stretch.seen)] or [Stretch(trace, frames, None)]


def whole_recording(trace: Trace, name: str) -> Iterator[tuple[Cells, Stretch]]:
    """Each face of a video, or of each photo, with the cells that say which it is."""
    parts = [(photo, range(n, n + 1)) for n, photo in enumerate(trace.photos)]
    for source, frames in parts or [(name, trace.frames)]:
        span = {} if parts else {"start": float(trace.times[0]), "end": trace.end_s}
        for stretch in stretches(trace, frames):
            yield {"source": source, "face": stretch.face_id, **span}, stretch


def measure_columns(targets: Sequence[str], extras: Sequence[str]) -> list[str]:
    of_targets = [f"{au}_{statistic}" for au in targets for statistic in STATISTICS]
    return [*of_targets, *(f"{name}_mean" for name in extras)]


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    for row in rows:
        writer.writerow(
            as_text(cell, is_path=name in ("source", "path")) if isinstance(cell, str) else cell
            for name, cell in zip(columns, map(row.get, columns), strict=True)
        )


def save_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        write_rows(file, columns, rows)
