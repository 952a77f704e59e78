"""All that summaries and reports need of a recording, in about 120 bytes a face and frame."""

import io
import json
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, get_args

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.files.analysis import FileResult
from risorius.files.summaries.notes import Notes
from risorius.options import Options
from risorius.pipeline.events import EventDetector
from risorius.pipeline.model import Model
from risorius.results import Event, Flag

FLAGS: tuple[str, ...] = get_args(Flag)
AFFECT = "valence", "arousal"
_TOLERANCE_S = 0.001  # As frames are chosen by --start and --end.
_PAUSE_S, _PAUSE_STEPS = 1.0, 4  # A longer wait for the next frame is a pause in the recording.
_FRAME, _FLAGS, _CALIBRATED, _BOX, _VALUES = 0, 1, 2, slice(3, 7), slice(7, None)


class Sightings:
    """One face's frames, in order."""

    def __init__(self, rows: Floats, frames: Ints | None = None) -> None:
        self.rows = rows
        self.frames = rows[:, _FRAME].astype(np.intp) if frames is None else frames
        self.flags = rows[:, _FLAGS]  # A bit for each of `FLAGS`.
        self.calibrated = rows[:, _CALIBRATED]
        self.boxes = rows[:, _BOX]
        self.values = rows[:, _VALUES]

    def __len__(self) -> int:
        return len(self.rows)

    def within(self, frames: range) -> "Sightings":
        part = slice(*np.searchsorted(self.frames, [frames.start, frames.stop]))
        return Sightings(self.rows[part], self.frames[part])

    def usable(self) -> "Sightings":
        return Sightings(self.rows[self.flags == 0]) if self.flags.any() else self

    def usual_box(self) -> list[float]:
        box: list[float] = np.median(self.boxes, axis=0).tolist()
        return box

    def flag_counts(self) -> dict[str, int]:
        bits = self.flags[self.flags != 0].astype(int)
        counts = {flag: int(np.count_nonzero(bits >> i & 1)) for i, flag in enumerate(FLAGS)}
        return {flag: count for flag, count in counts.items() if count}


@dataclass
class Trace:
    """Frames are numbered by their place in `times`. Values are the `targets`, then `extras`."""

    targets: list[str]
    extras: list[str]
    size: list[int]
    times: Floats
    faces: dict[int, Sightings]
    events: dict[int, list[Event]]  # Each face's ended episodes and blinks, by onset.
    notes: Notes
    photos: list[str]  # For unrelated photos, each frame's file.

    @property
    def frames(self) -> range:
        return range(len(self.times))

    @cached_property
    def step_s(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    @cached_property
    def durations(self) -> Floats:
        """How long each frame stands for. One before a pause stands for a usual step."""
        steps = np.diff(self.times, append=np.inf)
        durations: Floats = np.where(
            steps > max(_PAUSE_S, _PAUSE_STEPS * self.step_s), self.step_s, steps
        )
        return durations

    @property
    def end_s(self) -> float:
        return round(float(self.times[-1]) + self.step_s, 6)

    def between(self, start_s: float, end_s: float | None) -> range:
        bounds = np.array([start_s, np.inf if end_s is None else end_s]) - _TOLERANCE_S
        return range(*np.searchsorted(self.times, bounds))

    def to_bytes(self) -> bytes:
        about = [self.targets, self.extras, self.size, self.photos, self.notes.runs]
        text = json.dumps([*about, list(self.events.items())])
        faces = {str(face_id): face.rows for face_id, face in self.faces.items()}
        file = io.BytesIO()
        about_bytes = np.frombuffer(text.encode(), np.uint8)
        np.savez(file, allow_pickle=False, about=about_bytes, times=self.times, **faces)
        return file.getvalue()

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(io.BytesIO(path.read_bytes())) as saved:
            targets, extras, size, photos, notes, events = json.loads(saved["about"].tobytes())
            times = saved["times"]
            faces = {int(key): Sightings(saved[key]) for key in saved if key.isdigit()}
        notes = Notes(len(times), notes)
        return cls(targets, extras, size, times, faces, dict(events), notes, photos)


def extras_of(model: Model, options: Options) -> list[str]:
    classes = model.temporal.classes if model.temporal and "expression" in options.outputs else ()
    return [*AFFECT * ("affect" in options.outputs), *(f"expression_{name}" for name in classes)]


class Tracer:
    def __init__(self, targets: Sequence[str], extras: Sequence[str], *, photos: bool) -> None:
        self._targets, self._extras = list(targets), list(extras)
        self._detector = None if photos else EventDetector()
        self._times = array("d")
        self._rows: dict[int, array[float]] = {}
        self._events: list[Event] = []
        self._photos: list[str] = []
        self._size = [0, 0]
        self._notes = Notes()

    def add(self, result: FileResult) -> None:
        for face in result["faces"]:
            flags = sum(1 << FLAGS.index(flag) for flag in set(face["flags"]))
            row = self._rows.setdefault(face["id"], array("f"))
            row.extend([len(self._times), flags, face["calibrated"], *face["box"]])
            row.extend(face["aus"].values())
            if "affect" in face:
                row.extend([face["affect"]["valence"], face["affect"]["arousal"]])
            row.extend(face.get("expression", {}).values())
        self._times.append(result["timestamp"])
        self._size = result.get("size", self._size)
        self._notes.add(result)
        if self._detector:
            self._keep(self._detector.update(result["timestamp"], result["faces"]))
        else:
            self._photos.append(result["source"])

    def finish(self) -> Trace:
        self._keep(self._detector.finish() if self._detector else [])
        width = _VALUES.start + len(self._targets) + len(self._extras)
        faces = {
            face_id: Sightings(np.frombuffer(rows, np.float32).reshape(-1, width))
            for face_id, rows in sorted(self._rows.items())
        }
        events: dict[int, list[Event]] = {face_id: [] for face_id in faces}
        for event in sorted(self._events, key=lambda event: (event["onset"], event["au"])):
            events[event["face_id"]].append(event)
        about = self._targets, self._extras, self._size
        return Trace(*about, np.array(self._times), faces, events, self._notes, self._photos)

    def _keep(self, events: list[Event]) -> None:
        self._events += (event for event in events if event["type"] in ("au_ended", "blink"))
